//! Draws the log as a virtual list: there are only as many rows as fit, and a row keeps its line while that is in view.

use bevy::{picking::hover::Hovered, prelude::*, ui_widgets::observe, window::PrimaryWindow};
use bevy_tickreel::{player::Timecode, prelude::*};

use super::{
    fields,
    pointer::{Clicked, Pressed, Scrolled, logical_rect},
    theme::{self, ViewerFonts},
    tooltip::{Hint, Tooltip},
    widgets::{Look, filler, row, set_shown, set_text, small_button},
};
use crate::{
    log::{self, Line, Log, Origin},
    schedule::Show,
    state::Field,
    survey::Survey,
    text::shorten,
};

const ROW_HEIGHT: f32 = 40.0;
/// The fraction of the rows that show lines after the playhead.
const AHEAD: f32 = 0.3;
/// Lines are cut to this length, which is more than fits a row, so that no time goes into shaping text that is clipped.
/// The tooltip has the rest.
const ROW_CHARS_MAX: usize = 200;

#[derive(Component, Default)]
struct Rows {
    count: usize,
    /// The index of the first line in view.
    first: usize,
    /// The scrolling left over after whole rows, as a fraction of a row.
    wheel: f32,
}

#[derive(Component)]
struct Row {
    line: Option<Line>,
    /// The text entities for the line's time, origin and text.
    texts: [Entity; 3],
}

#[derive(Component)]
enum Control {
    Bytes,
    Follow,
}

#[derive(Component)]
struct Status;

pub(super) fn plugin(app: &mut App) {
    app.add_observer(jump).add_systems(
        Update,
        (spawn_rows, fill, show_controls, show_full_line).chain().after(log::follow).in_set(Show::Update),
    );
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let words = |colour, text| theme::line(&fonts.regular, 12.0, colour, text);
    let bytes = |_: On<Clicked>, mut log: ResMut<Log>| log.bytes_choice = Some(!log.shows_bytes());
    let follow = |_: On<Clicked>, mut log: ResMut<Log>| log.scrolled_to = None;
    let bytes = (
        Control::Bytes,
        Hint("List channels of plain bytes too".into()),
        small_button("bytes", words(theme::TEXT, "Bytes"), bytes),
    );
    let follow = (Control::Follow, small_button("follow", words(theme::ACCENT, "Back to the playhead"), follow));
    let line = |top: f32| Node { flex_shrink: 0.0, padding: UiRect::horizontal(px(12)).with_top(px(top)), ..row(8.0) };
    let status = (Status, Name::new("log status"), filler(), words(theme::DIM, ""));
    let rows = Node { flex_grow: 1.0, flex_basis: px(0), min_height: px(0), overflow: Overflow::clip(), ..default() };
    (
        Node {
            flex_direction: FlexDirection::Column,
            flex_grow: 1.0,
            flex_basis: px(0),
            min_height: px(0),
            ..default()
        },
        children![
            (line(10.0), children![fields::field(Field::Search, fonts), bytes]),
            (Node { height: px(30), ..line(0.0) }, children![status, follow]),
            (Rows::default(), Name::new("log"), rows, observe(scroll)),
        ],
    )
}

fn spawn_rows(fonts: Res<ViewerFonts>, list: Single<(Entity, &mut Rows, &ComputedNode)>, mut commands: Commands) {
    let (entity, mut rows, node) = list.into_inner();
    let count = (node.size().y * node.inverse_scale_factor() / ROW_HEIGHT) as usize;
    if count == rows.count || node.is_empty() {
        return;
    }
    rows.count = count;
    commands.entity(entity).despawn_children();
    for _ in 0..count {
        let time = commands.spawn(theme::line(&fonts.mono, 11.0, theme::DIM, "")).id();
        let origin = commands.spawn(theme::line(&fonts.regular, 11.0, theme::DIM, "")).id();
        let text =
            commands.spawn((Name::new("log text"), theme::paragraph(&fonts.regular, 12.0, theme::TEXT, ""))).id();
        let cell =
            Node { flex_direction: FlexDirection::Column, max_height: px(32), overflow: Overflow::clip(), ..default() };
        let left = commands
            .spawn((Node { width: px(74), flex_shrink: 0.0, ..cell.clone() }, Pickable::IGNORE))
            .add_children(&[time, origin])
            .id();
        let right = Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), ..cell };
        let right = commands.spawn((right, Pickable::IGNORE)).add_child(text).id();
        let node = Node {
            display: Display::None,
            position_type: PositionType::Absolute,
            width: percent(100),
            height: px(ROW_HEIGHT),
            padding: UiRect::horizontal(px(12)),
            ..row(8.0)
        };
        let row = Row { line: None, texts: [time, origin, text] };
        commands.spawn((row, Name::new("log row"), Look::FLAT, node, ChildOf(entity))).add_children(&[left, right]);
    }
}

fn fill(
    playback: Res<Playback>,
    (log, survey): (Res<Log>, Res<Survey>),
    mut list: Single<&mut Rows>,
    mut rows: Query<(&mut Row, &mut Node, &mut Look)>,
    mut texts: Query<(&mut Text, &mut TextColor)>,
) {
    let Some(player) = playback.player() else { return };
    let lines = log.lines().unwrap_or_default();
    let played = lines.partition_point(|line| line.place.0 <= player.target());
    let end = match log.scrolled_to {
        Some(place) => lines.partition_point(|line| line.place <= place),
        None => played + (list.count as f32 * AHEAD).round() as usize,
    };
    list.first = end.min(lines.len()).saturating_sub(list.count);
    let shown = &lines[list.first..lines.len().min(list.first + list.count)];

    // A row keeps its line if that is still in view, since shaping new text is the expensive part.
    let place_of = |row: &Row| row.line.as_ref().and_then(|line| shown.iter().position(|other| other == line));
    let held: Vec<usize> = rows.iter().filter_map(|(row, ..)| place_of(row)).collect();
    let mut new = (0..shown.len()).filter(|number| !held.contains(number));
    let kind_colours = theme::mark_kinds(survey.kinds.iter().map(|kind| &*kind.name));
    for (mut row, mut node, mut look) in &mut rows {
        let number = place_of(&row).or_else(|| new.next());
        set_shown(&mut node, number.is_some());
        let Some(number) = number else {
            row.line = None;
            continue;
        };
        let line = &shown[number];
        if row.line.as_ref() != Some(line) {
            row.line = Some(line.clone());
        }
        node.reborrow().map_unchanged(|node| &mut node.top).set_if_neq(px(number as f32 * ROW_HEIGHT));
        look.set_if_neq(Look::lit_if(list.first + number + 1 == played));

        let (origin, colour) = match &line.origin {
            Origin::Channel(name) => {
                (shorten(name, 16), survey.tally.channels.iter().position(|c| c.name == *name).map(theme::channel))
            }
            Origin::Mark(kind) => (format!("◆ {}", shorten(kind, 14)), kind_colours.get(survey.kind_of(kind)).copied()),
            Origin::Gap => ("gap".into(), Some(theme::CAUTION)),
            Origin::Withheld => ("withheld".into(), Some(theme::CAUTION)),
        };
        let time = format!("{:.2}", Timecode::new(player.demo().time_of(line.place.0)));
        let ink = if list.first + number < played { theme::TEXT } else { theme::DIM };
        let cells =
            [(time, theme::DIM), (origin, colour.unwrap_or(theme::DIM)), (shorten(&line.text, ROW_CHARS_MAX), ink)];
        for (entity, (words, colour)) in row.texts.into_iter().zip(cells) {
            if let Ok((mut text, mut shade)) = texts.get_mut(entity) {
                set_text(&mut text, &words);
                shade.set_if_neq(TextColor(colour));
            }
        }
    }
}

fn show_controls(
    log: Res<Log>,
    mut controls: Query<(&Control, &mut Node, &mut Look)>,
    mut status: Single<&mut Text, With<Status>>,
) {
    for (control, mut node, mut look) in &mut controls {
        match control {
            Control::Bytes => drop(look.set_if_neq(Look::lit_if(log.shows_bytes()))),
            Control::Follow => set_shown(&mut node, log.scrolled_to.is_some()),
        }
    }
    let words = match (log.lines(), log.total(), log.search.trim().is_empty()) {
        (None, _, true) => "Reading…".into(),
        (None, _, false) => "Searching…".into(),
        (_, Some(0), true) => "Nothing to list".into(),
        (_, _, true) if log.scrolled_to.is_some() => String::new(),
        (_, _, true) => "Click a line to go there".into(),
        (_, Some(0), false) => "No match".into(),
        (_, Some(1), false) => "1 match".into(),
        (_, Some(count), false) => format!("{count} matches"),
        (Some(lines), None, false) => format!("{} matches or more", lines.len()),
    };
    set_text(&mut status, &words);
}

/// Shows the whole line in the tooltip if the hovered row cuts it off.
fn show_full_line(
    window: Single<&Window, With<PrimaryWindow>>,
    rows: Query<(&Row, &Hovered, &ComputedNode, &UiGlobalTransform)>,
    nodes: Query<&ComputedNode>,
    mut tooltip: ResMut<Tooltip>,
) {
    for (row, _, node, transform) in rows.iter().filter(|(_, hovered, ..)| hovered.get()) {
        let overflows = nodes.get(row.texts[2]).is_ok_and(|text| text.size().y > node.size().y);
        if let Some(line) = row.line.as_ref().filter(|line| overflows || line.text.chars().count() > ROW_CHARS_MAX) {
            tooltip.0 = Some((line.text.clone(), logical_rect(node, transform, &window)));
        }
    }
}

fn scroll(wheel: On<Scrolled>, mut list: Single<&mut Rows>, mut log: ResMut<Log>) {
    list.wheel += wheel.pixels / ROW_HEIGHT;
    let steps = list.wheel.trunc();
    list.wheel -= steps;
    let lines = log.lines().unwrap_or_default();
    if steps != 0.0 && lines.len() > list.count && list.count > 0 {
        list.first = list.first.saturating_add_signed(steps as isize).min(lines.len() - list.count);
        log.scrolled_to = Some(lines[list.first + list.count - 1].place);
    }
}

/// Seeks to a line on the press, not the click: while playing, the row may hold another line by the release.
fn jump(press: On<Pressed>, rows: Query<&Row>, mut log: ResMut<Log>, mut commands: Commands) {
    if let Some(line) =
        rows.get(press.entity).ok().and_then(|row| row.line.as_ref()).filter(|_| press.button == PointerButton::Primary)
    {
        commands.queue(PlaybackCommand::Seek(line.place.0));
        log.scrolled_to = None;
    }
}
