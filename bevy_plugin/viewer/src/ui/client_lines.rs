//! The client's inputs, log and marks around the playhead. There are only as many rows as fit.

use std::time::Duration;

use bevy::{picking::hover::Hovered, prelude::*, ui_widgets::observe, window::PrimaryWindow};
use bevy_tickreel::{Playback, player::Timecode};
use tickreel_review::client::{LABEL, Line, LineKind};

use super::{
    pointer::{Pressed, Scrolled, logical_rect},
    theme::{self, ViewerFonts},
    tooltip::Tooltip,
    widgets::{Look, row, set_shown, set_text},
};
use crate::{
    client::{ClientView, GoTo},
    schedule::Show,
    text::shorten,
};

const ROW_HEIGHT: f32 = 17.0;
const ROWS_MAX: usize = 6;
/// More than fits a row. The tooltip has the rest.
const ROW_CHARS_MAX: usize = 200;
/// A notch of the wheel moves by two rows, so that a list of three loses none.
const WHEEL_PIXELS_PER_ROW: f32 = 40.0;

#[derive(Component, Default)]
struct List {
    /// The index of the first line in view, with what the wheel has left over.
    first: f32,
    /// The playhead's tick when the user scrolled. The list follows the playhead again once that moves.
    scrolled_at: Option<u64>,
}

/// A row, with its place from the top and the index of its line.
#[derive(Component)]
struct Row(usize, Option<usize>);

#[derive(Component, Clone, Copy)]
enum Cell {
    Time,
    Kind,
    Unheard,
    Text,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(jump).add_systems(Update, (fill, show_full_line).chain().in_set(Show::Update));
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let cell = |cell: Cell, colour| {
        let width = if matches!(cell, Cell::Kind) { px(42) } else { auto() };
        (cell, Node { width, flex_shrink: 0.0, ..default() }, theme::line(&fonts.mono, 11.0, colour, ""))
    };
    let line = |place| {
        let node = Node { height: px(ROW_HEIGHT), flex_shrink: 0.0, padding: UiRect::horizontal(px(6)), ..row(8.0) };
        (
            (Row(place, None), Name::new("client row"), Look::FLAT, Node { overflow: Overflow::clip(), ..node }),
            children![
                cell(Cell::Time, theme::DIM),
                cell(Cell::Kind, theme::CLIENT),
                cell(Cell::Unheard, theme::CAUTION),
                (Name::new("client text"), cell(Cell::Text, theme::TEXT)),
            ],
        )
    };
    let node = Node {
        flex_direction: FlexDirection::Column,
        flex_grow: 1.0,
        flex_basis: px(0),
        min_height: px(0),
        overflow: Overflow::clip(),
        ..default()
    };
    let rows: Vec<_> = (0..ROWS_MAX).map(line).collect();
    (List::default(), Name::new("client lines"), node, observe(scroll), Children::spawn(SpawnIter(rows.into_iter())))
}

/// Says that the client had been showing one tick for this long, so that the moment is later than its tick.
pub(super) fn silence(unheard: Duration) -> String {
    format!("server unheard for {:.1} s", unheard.as_secs_f64())
}

fn kind_of(line: &Line) -> &'static str {
    match line.kind {
        LineKind::Mark => "○ mark",
        LineKind::Input => "input",
        LineKind::Log => "log",
        LineKind::Other => "game",
    }
}

fn fill(
    playback: Res<Playback>,
    view: Res<ClientView>,
    list: Single<(&mut List, &ComputedNode)>,
    mut rows: Query<(&mut Row, &mut Node, &mut Look, &Children)>,
    mut cells: Query<(&Cell, &mut Text, &mut TextColor)>,
) {
    let (mut list, size) = list.into_inner();
    let Some(placed) = view.placed.as_ref().filter(|_| !view.is_folded) else {
        list.scrolled_at = None;
        return;
    };
    let (lines, now) = (&placed.beside.lines, view.playhead(&playback));
    let count = (((size.size().y * size.inverse_scale_factor() + 1.0) / ROW_HEIGHT) as usize).clamp(1, ROWS_MAX);
    let played = lines.partition_point(|line| line.tick <= now);
    if list.scrolled_at != Some(now) {
        list.scrolled_at = None;
        // A mark on this tick stays in view, however many lines follow it while the server is silent.
        let mark = placed.marks.iter().rfind(|index| lines[**index].tick == now).map(|index| index + 1);
        list.first = (mark.unwrap_or(played) + count / 3).saturating_sub(count) as f32;
    }
    list.first = list.first.clamp(0.0, lines.len().saturating_sub(count) as f32);

    for (mut row, mut node, mut look, children) in &mut rows {
        row.1 = Some(list.first as usize + row.0).filter(|index| row.0 < count && *index < lines.len());
        set_shown(&mut node, row.1.is_some());
        let Some(index) = row.1 else { continue };
        let line = &lines[index];
        look.set_if_neq(if index + 1 == played { Look(theme::CLIENT_LIT, theme::HOVER) } else { Look::FLAT });
        let mut cells = cells.iter_many_mut(children);
        while let Some((cell, mut text, mut colour)) = cells.fetch_next() {
            let words = match cell {
                Cell::Time => format!("{:.2}", Timecode::new(placed.timeline.time_of(line.tick))),
                Cell::Kind => kind_of(line).into(),
                Cell::Unheard => {
                    line.unheard.map(|time| format!("+{:.1} s unheard", time.as_secs_f64())).unwrap_or_default()
                }
                Cell::Text => {
                    colour.set_if_neq(TextColor(if index < played { theme::TEXT } else { theme::DIM }));
                    shorten(&line.text, ROW_CHARS_MAX)
                }
            };
            set_text(&mut text, &words);
        }
    }
}

/// A line in full, for a tooltip. It starts with the label, since a tooltip lies outside the panel.
pub(super) fn in_full(line: &Line) -> String {
    let unheard = line.unheard.map(|time| format!(", {}", silence(time))).unwrap_or_default();
    format!("{LABEL}, tick {}{unheard}\n{}", line.tick, shorten(&line.text, 2 * ROW_CHARS_MAX))
}

fn show_full_line(
    window: Single<&Window, With<PrimaryWindow>>,
    view: Res<ClientView>,
    rows: Query<(&Row, &Hovered, &ComputedNode, &UiGlobalTransform)>,
    mut tooltip: ResMut<Tooltip>,
) {
    for (row, _, node, transform) in rows.iter().filter(|(_, hovered, ..)| hovered.get()) {
        let is_cut = node.content_size().x > node.size().x;
        if let Some(line) = line_of(row, &view).filter(|line| is_cut || line.unheard.is_some()) {
            tooltip.0 = Some((in_full(line), logical_rect(node, transform, &window)));
        }
    }
}

fn line_of<'a>(row: &Row, view: &'a ClientView) -> Option<&'a Line> {
    view.placed.as_ref()?.beside.lines.get(row.1?)
}

fn scroll(wheel: On<Scrolled>, playback: Res<Playback>, view: Res<ClientView>, mut list: Single<&mut List>) {
    list.first += wheel.pixels / WHEEL_PIXELS_PER_ROW;
    list.scrolled_at = Some(view.playhead(&playback));
}

/// Goes to a line on the press, not the click: while playing, the row may hold another line by the release.
fn jump(
    press: On<Pressed>,
    rows: Query<&Row>,
    view: Res<ClientView>,
    mut list: Query<&mut List>,
    mut commands: Commands,
) {
    let row = rows.get(press.entity).ok().filter(|_| press.button == PointerButton::Primary);
    if let Some((line, mut list)) = row.and_then(|row| line_of(row, &view)).zip(list.single_mut().ok()) {
        commands.trigger(GoTo(line.tick));
        // The line stays under the pointer, even if many more share its tick.
        list.scrolled_at = Some(line.tick);
    }
}
