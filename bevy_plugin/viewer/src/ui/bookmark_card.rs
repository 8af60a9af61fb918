//! The card in which the user types a note and finds the list of bookmarks, and the button that opens it.

use bevy::{input::keyboard::Key, prelude::*};
use bevy_tickreel::{
    Playback,
    player::{Demo, Timecode},
};
use tickreel_review::words;

use super::{
    bookmark_input::{Ask, Selected, Verb, is_inside},
    fields::{FieldInput, HoldsFocus, Typed},
    list::{self, List, Row, Rows},
    pointer::Clicked,
    theme::{self, ViewerFonts},
    tooltip::Hint,
    widgets::{Look, Slot, button, button_node, card, centred, filler, row, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    bookmarks::{Bookmark, Bookmarks, Draft, NOTE_CHARS_MAX},
    schedule::Show,
    state::{Field, ViewerState},
    text::shorten,
};

const ROW_HEIGHT: f32 = 30.0;
const ROWS_MAX: usize = 6;
/// More of a note than this would not fit a row. The row's tooltip has the rest.
const ROW_CHARS_MAX: usize = 90;
/// How many characters of the note show on each side of the caret.
const NEAR_CARET: usize = 160;
/// On a lower stage, the list gets the room of the line that names the file.
const ROOMY_HEIGHT: f32 = 300.0;

#[derive(Component, PartialEq)]
enum Part {
    Card,
    Field,
    List,
    Save,
    Undo,
    Place,
}

#[derive(Component)]
enum Words {
    Heading,
    Note,
    Keys,
    Place,
}

/// A bookmark as its row shows it.
#[derive(PartialEq)]
struct Item {
    bookmark: Bookmark,
    /// `None` if the bookmark is outside the demo.
    time: Option<String>,
    can_change: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(click).add_systems(Update, (mount, show, show_rows).chain().in_set(Show::Update));
}

fn mount(fonts: Res<ViewerFonts>, slots: Query<(Entity, &Slot), Added<Slot>>, mut commands: Commands) {
    for (entity, slot) in &slots {
        let flag = theme::line(&fonts.regular, 16.0, theme::TEXT, "⚑");
        match slot {
            Slot::BookmarkButton => {
                _ = commands.entity(entity).insert(button(ViewerAction::Bookmarks, Look::FLAT, flag));
            }
            Slot::BookmarkCard => _ = commands.entity(entity).insert(bundle(&fonts)),
            _ => {}
        }
    }
}

fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(8),
        width: px(560),
        min_width: px(0),
        max_height: percent(100),
        padding: UiRect::all(px(12)),
        overflow: Overflow::clip(),
        ..default()
    };
    let fixed = Node { flex_shrink: 0.0, ..default() };
    let field = Node {
        padding: UiRect::axes(px(8), px(4)),
        border: UiRect::all(px(1)),
        border_radius: BorderRadius::all(px(6)),
        flex_direction: FlexDirection::Column,
        ..fixed.clone()
    };
    let small =
        |words, name| (words, Name::new(name), fixed.clone(), theme::paragraph(&fonts.regular, 12.0, theme::DIM, ""));
    let heading = (Words::Heading, Name::new("bookmark heading"), theme::line(&fonts.bold, 13.0, theme::TEXT, ""));
    let note = (Words::Note, Name::new("bookmark note"), theme::paragraph(&fonts.regular, 13.0, theme::TEXT, ""));
    let content = children![
        (
            Node { flex_shrink: 0.0, height: px(24), ..row(4.0) },
            children![
                (filler(), children![heading]),
                (Part::Undo, small_button(fonts, "undo deletion", "Undo delete")),
                (Part::Save, small_button(fonts, "save bookmark", "Save"))
            ]
        ),
        (Part::Field, field, BackgroundColor(theme::BACKGROUND), BorderColor::all(theme::ACCENT), children![note]),
        small(Words::Keys, "bookmark keys"),
        (Part::List, list::bundle("bookmark list", ROW_HEIGHT, Node { min_height: px(ROW_HEIGHT), ..default() })),
        (Part::Place, small(Words::Place, "bookmark place")),
    ];
    let card = (Part::Card, HoldsFocus, Name::new("bookmark card"), card(node), content);
    (centred(AlignItems::End), GlobalZIndex(115), children![card])
}

fn small_button(fonts: &ViewerFonts, name: &'static str, words: &str) -> impl Bundle + use<> {
    let words = theme::line(&fonts.regular, 12.0, theme::ACCENT, words);
    (Name::new(name), Look(Color::NONE, theme::TRACK), Node { height: px(24), ..button_node() }, children![words])
}

pub fn time_of(demo: &Demo, tick: u64) -> String {
    format!("{:.2}", Timecode::new(demo.time_of(tick)))
}

fn show(
    (playback, state): (Res<Playback>, Res<ViewerState>),
    (bookmarks, selected): (Res<Bookmarks>, Res<Selected>),
    mut parts: Query<(&Part, &mut Node)>,
    mut texts: Query<(&Words, &mut Text, &mut TextColor)>,
) {
    let open = bookmarks.draft.as_ref().zip(playback.demo());
    let (status, obstacle) = (&bookmarks.status, bookmarks.obstacle());
    let can_type = obstacle.is_none() || open.is_some_and(|(draft, _)| draft.is_changed());
    for (part, mut node) in &mut parts {
        let shown = match part {
            Part::Card => open.is_some(),
            Part::Field | Part::Save => can_type,
            Part::List => !status.bookmarks.is_empty(),
            Part::Undo => bookmarks.can_undo(),
            Part::Place => state.stage.height() >= ROOMY_HEIGHT || status.bookmarks.is_empty(),
        };
        set_shown(&mut node, shown);
        if *part == Part::List {
            let height = px(status.bookmarks.len().min(ROWS_MAX) as f32 * ROW_HEIGHT);
            node.map_unchanged(|node| &mut node.height).set_if_neq(height);
        }
    }
    let Some((draft, demo)) = open else { return };
    for (words, mut text, mut colour) in &mut texts {
        let (words, shade) = match words {
            Words::Heading => (heading(draft, demo, can_type), theme::TEXT),
            Words::Note => (around_caret(draft, selected.0.is_none()), theme::TEXT),
            Words::Keys => match (&status.unsaved, obstacle) {
                (Some(cause), _) => (format!("Not saved yet. {}", shorten(cause, 400)), theme::BAD),
                (None, Some(obstacle)) => (shorten(obstacle, 400), theme::CAUTION),
                _ if draft.is_cut => (format!("A note ends at {NOTE_CHARS_MAX} characters."), theme::CAUTION),
                _ => (keys(draft, selected.0.is_some(), !status.bookmarks.is_empty()).into(), theme::DIM),
            },
            Words::Place => (place(&bookmarks), theme::FAINT),
        };
        set_text(&mut text, &words);
        colour.set_if_neq(TextColor(shade));
    }
}

fn heading(draft: &Draft, demo: &Demo, can_type: bool) -> String {
    match &draft.editing {
        _ if !can_type => "⚑ No bookmark can be added".into(),
        Some(bookmark) if is_inside(demo, bookmark) => {
            format!("⚑ Edit your bookmark at {}", time_of(demo, bookmark.tick))
        }
        Some(bookmark) => format!("⚑ Edit your bookmark on tick {}", bookmark.tick),
        None => format!("⚑ Your bookmark at {}", time_of(demo, draft.tick)),
    }
}

fn around_caret(draft: &Draft, has_caret: bool) -> String {
    let (hidden, before) =
        words::split_at_chars(&draft.before, draft.before.chars().count().saturating_sub(NEAR_CARET));
    let (lead, caret) = (if hidden.is_empty() { "" } else { "…" }, if has_caret { "|" } else { " " });
    format!("{lead}{}{caret}{}", shorten(before, NEAR_CARET), shorten(&draft.after, NEAR_CARET))
}

fn keys(draft: &Draft, is_in_list: bool, has_list: bool) -> &'static str {
    match draft.editing {
        Some(_) => "Enter saves the note, and Esc leaves it as it was.",
        None if is_in_list => "Enter goes there, F2 edits, Delete deletes, Esc closes.",
        None if has_list => "Type a note, then Enter. Esc cancels, and ↓ goes to the list.",
        None => "Type a note, then Enter. Esc cancels.",
    }
}

fn place(bookmarks: &Bookmarks) -> String {
    let status = &bookmarks.status;
    if status.file_name.is_empty() {
        return "Bookmarks are your own notes, and no part of the demo.".into();
    }
    let count = words::count(status.bookmarks.len() as u64, "bookmark");
    let retention = " The server deletes old demos here, bookmarked or not: tickreel hold keeps one.";
    let retention = if status.is_hosted { retention } else { "" };
    format!("{count}, kept beside the demo in {}.{retention}", shorten(&status.file_name, 100))
}

fn show_rows(
    (playback, fonts): (Res<Playback>, Res<ViewerFonts>),
    (bookmarks, selected): (Res<Bookmarks>, Res<Selected>),
    list: Single<(Entity, &mut List, &ComputedNode), With<Part>>,
    mut rows: Rows<Item>,
    mut commands: Commands,
) {
    let Some(demo) = playback.demo() else { return };
    let ((entity, mut list, node), all) = (list.into_inner(), &bookmarks.status.bookmarks);
    let items = list.in_view(node, all.len(), selected.0).map(|number| {
        let bookmark = all[number].clone();
        let time = is_inside(demo, &bookmark).then(|| time_of(demo, bookmark.tick));
        (number, Item { bookmark, time, can_change: bookmarks.status.obstacle.is_none() })
    });
    list.show(entity, items.collect(), &mut rows, &mut commands, |row, Item { bookmark, time, can_change }| {
        let ink = if time.is_some() { theme::TEXT } else { theme::FAINT };
        let time = theme::line(&fonts.mono, 12.0, theme::DIM, time.as_deref().unwrap_or("outside"));
        let note = theme::line(&fonts.regular, 13.0, ink, &shorten(&bookmark.note, ROW_CHARS_MAX));
        let unshrinking = Node { flex_shrink: 0.0, ..default() };
        row.insert((Verb::Jump, Name::new("bookmark row"))).with_children(|row| {
            row.spawn((Node { min_width: px(60), ..unshrinking.clone() }, time));
            let hint = format!("Your bookmark on tick {}\n{}", bookmark.tick, shorten(&bookmark.note, NOTE_CHARS_MAX));
            row.spawn((filler(), Hint(hint), children![(unshrinking, note)]));
            if *can_change {
                row.spawn((Verb::Edit, small_button(&fonts, "edit bookmark", "Edit")));
                row.spawn((Verb::Delete, small_button(&fonts, "delete bookmark", "Delete")));
            }
        });
    });
}

fn click(
    mut click: On<Clicked>,
    (verbs, parts): (Query<&Verb>, Query<&Part>),
    (rows, parents): (Query<&Row<Item>>, Query<&ChildOf>),
    (mut bookmarks, mut selected): (ResMut<Bookmarks>, ResMut<Selected>),
    mut commands: Commands,
) {
    if click.button != PointerButton::Primary {
        return;
    }
    let family = std::iter::once(click.entity).chain(parents.iter_ancestors(click.entity));
    if let Some((verb, Row(_, item))) = verbs.get(click.entity).ok().zip(rows.iter_many(family).next()) {
        commands.trigger(Ask(*verb, item.bookmark.clone()));
        return click.propagate(false);
    }
    match parts.get(click.entity) {
        Ok(Part::Undo) => bookmarks.undo_deletion(),
        Ok(Part::Field) => selected.0 = None,
        Ok(Part::Save) => {
            selected.0 = None;
            commands
                .trigger(FieldInput { field: Field::Note, typed: Typed::Key { key: Key::Enter, is_command: false } });
        }
        _ => {}
    }
}
