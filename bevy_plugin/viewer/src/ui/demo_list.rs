//! Draws the list of a folder's demos, and the button that goes to it.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_tickreel::Playback;
use tickreel_review::{Tone, words};

use super::{
    demo_list_input::{Demos, OpenRow, is_offered},
    fields::HoldsFocus,
    list::{self, List, Row, Rows},
    notices::ListState,
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{Look, Slot, button, filler, row, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    folder::{DemoList, Entry},
    presence::Presence,
    schedule::Show,
    session::Session,
    text::shorten,
};

const ROW_HEIGHT: f32 = 48.0;

#[derive(Component)]
enum Part {
    Page,
    Button,
}

#[derive(Component)]
enum Words {
    Folder,
    Filter,
    Status,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(click).add_systems(Update, (mount, show, show_rows).chain().in_set(Show::Update));
}

fn mount(fonts: Res<ViewerFonts>, slots: Query<(Entity, &Slot), Added<Slot>>, mut commands: Commands) {
    for (entity, slot) in &slots {
        let words = theme::line(&fonts.regular, 13.0, theme::TEXT, "Demos");
        match slot {
            Slot::ListButton => {
                commands.entity(entity).insert((Part::Button, button(ViewerAction::ListDemos, Look::FLAT, words)));
            }
            Slot::DemoList => _ = commands.entity(entity).insert(page(&fonts)),
            _ => {}
        }
    }
}

fn page(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let page = Node {
        display: Display::None,
        position_type: PositionType::Absolute,
        width: percent(100),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        row_gap: px(8),
        padding: UiRect::axes(px(16), px(12)),
        overflow: Overflow::clip(),
        ..default()
    };
    let fixed = Node { flex_shrink: 0.0, ..default() };
    // A text that is too long is clipped at its start, since a path and a filter both matter most at their end.
    let tail = |text| {
        let window =
            Node { overflow: Overflow::clip_x(), min_width: px(0), justify_content: JustifyContent::End, ..default() };
        (window, children![(fixed.clone(), text)])
    };
    let line = |words, name, font, size| (words, Name::new(name), theme::line(font, size, theme::TEXT, ""));
    let field = Node {
        height: px(28),
        flex_shrink: 0.0,
        padding: UiRect::horizontal(px(8)),
        border: UiRect::all(px(1)),
        border_radius: BorderRadius::all(px(6)),
        ..row(0.0)
    };
    let field = (field, BackgroundColor(theme::PANEL), BorderColor::all(theme::ACCENT));
    let status = (Words::Status, Name::new("list status"), theme::paragraph(&fonts.regular, 12.0, theme::DIM, ""));
    let rows = Node { flex_grow: 1.0, flex_basis: px(0), min_height: px(0), ..default() };
    (
        (Part::Page, HoldsFocus, Name::new("demo list"), page, BackgroundColor(theme::BACKGROUND), GlobalZIndex(114)),
        children![
            (fixed.clone(), children![tail(line(Words::Folder, "list folder", &fonts.bold, 14.0))]),
            (field, children![tail(line(Words::Filter, "list filter", &fonts.regular, 13.0))]),
            (fixed.clone(), status),
            (Demos, list::bundle("demos", ROW_HEIGHT, rows)),
        ],
    )
}

fn show(
    (list, presence, session, playback): (Res<DemoList>, Res<Presence>, Res<Session>, Res<Playback>),
    mut notices: ResMut<ListState>,
    mut parts: Query<(&Part, &mut Node, Option<&mut Look>)>,
    mut texts: Query<(&Words, &mut Text, &mut TextColor)>,
) {
    notices.is_shown = list.is_shown;
    notices.why_empty = list.is_vacant().then(|| list.why_empty());
    for (part, mut node, look) in &mut parts {
        let shown = match part {
            Part::Page => list.is_shown,
            // Without a demo or a message, the window has the list already, or there is nothing to list.
            Part::Button => is_offered(&list, &presence) && (session.has_demo(&playback) || session.notice.is_some()),
        };
        set_shown(&mut node, shown);
        if let Some(mut look) = look {
            look.set_if_neq(Look::lit_if(list.is_shown));
        }
    }
    for (words, mut text, mut colour) in texts.iter_mut().filter(|_| list.is_shown) {
        let (words, shade) = match words {
            Words::Folder => (shorten(&list.folder.to_string_lossy(), 500), theme::TEXT),
            Words::Filter if list.filter.is_empty() => {
                ("|Type to filter by player, map, date or name".into(), theme::FAINT)
            }
            Words::Filter => (format!("{}|", shorten(&list.filter, 100)), theme::TEXT),
            Words::Status => (status(&list), if list.listing.cut.is_some() { theme::CAUTION } else { theme::DIM }),
        };
        set_text(&mut text, &words);
        colour.set_if_neq(TextColor(shade));
    }
}

fn status(list: &DemoList) -> String {
    let listing = &list.listing;
    if listing.entries.is_empty() {
        return "Looking for demos…".into();
    }
    let unreadable = listing.entries.len() - listing.entries.partition_point(|entry| !entry.is_unreadable);
    let mut all = words::count((listing.entries.len() - unreadable) as u64, "demo");
    if unreadable > 0 {
        all += &format!(" and {}", words::count(unreadable as u64, "unreadable file"));
    }
    let mut text = match list.filter.trim() {
        "" => format!("{all}, newest first. Times are UTC."),
        _ => format!("{} of {all}.", list.rows.len()),
    };
    if let Some(cut) = &listing.cut {
        text += &format!(" The list may be incomplete: {cut}.");
    }
    if !listing.is_done {
        text += " Reading…";
    } else if listing.partly_read > 0 {
        text +=
            &format!(" Players and maps may be missing for {} that could not be read in full.", listing.partly_read);
    }
    text
}

fn show_rows(
    (demos, fonts): (Res<DemoList>, Res<ViewerFonts>),
    list: Single<(Entity, &mut List, &ComputedNode), With<Demos>>,
    mut rows: Rows<Arc<Entry>>,
    mut commands: Commands,
) {
    let (entity, mut list, node) = list.into_inner();
    let numbers = list.in_view(node, demos.rows.len(), Some(demos.selected).filter(|row| *row < demos.rows.len()));
    let items = numbers.map(|number| (number, demos.rows[number].clone())).collect();
    list.show(entity, items, &mut rows, &mut commands, |row, entry| _ = row.insert(cells(entry, &fonts)));
}

/// Each fact has a text of its own, so that a name in a right-to-left script cannot reorder the others.
fn cells(entry: &Entry, fonts: &ViewerFonts) -> impl Bundle + use<> {
    let text = |font, size, colour, words: &str| {
        // An empty text would still have a gap beside it.
        let display = if words.is_empty() { Display::None } else { Display::Flex };
        (Node { display, flex_shrink: 0.0, ..default() }, theme::line(font, size, colour, words))
    };
    let clipped =
        |share: f32| Node { max_width: percent(share), min_width: px(0), overflow: Overflow::clip_x(), ..default() };
    let column = Node { flex_direction: FlexDirection::Column, row_gap: px(2), ..default() };
    let tone = match entry.tone {
        Tone::Bad => theme::BAD,
        Tone::Caution => theme::CAUTION,
        Tone::Neutral | Tone::Good => theme::DIM,
    };
    let title = if entry.date.is_empty() { &entry.name } else { &entry.date };
    let name = if entry.date.is_empty() { "" } else { &entry.name };
    let first = children![
        text(&fonts.regular, 13.0, theme::TEXT, title),
        // Before whatever the demo chooses, which could push it out of view.
        text(&fonts.regular, 12.0, theme::WITHHELD, &entry.labels),
        (clipped(50.0), children![text(&fonts.bold, 13.0, theme::TEXT, &entry.maps)]),
        text(&fonts.regular, 13.0, theme::DIM, &entry.game),
    ];
    let second = children![
        (filler(), children![text(&fonts.regular, 12.0, theme::DIM, &entry.details)]),
        (
            Node { justify_content: JustifyContent::End, ..clipped(50.0) },
            children![text(&fonts.regular, 12.0, theme::FAINT, name)]
        ),
    ];
    let facts =
        Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), overflow: Overflow::clip_x(), ..column.clone() };
    let end = Node { width: px(84), flex_shrink: 0.0, align_items: AlignItems::End, ..column };
    (
        Name::new("demo row"),
        children![
            (facts, children![(row(10.0), first), (row(10.0), second)]),
            (
                end,
                children![
                    text(&fonts.regular, 13.0, theme::TEXT, &entry.length),
                    text(&fonts.regular, 12.0, tone, entry.ending)
                ]
            ),
        ],
    )
}

fn click(click: On<Clicked>, rows: Query<&Row<Arc<Entry>>>, list: Res<DemoList>, mut commands: Commands) {
    if click.button == PointerButton::Primary
        && let Ok(Row(_, entry)) = rows.get(click.entity)
        && let Some(row) = list.rows.iter().position(|other| other.path == entry.path)
    {
        commands.trigger(OpenRow(row));
    }
}
