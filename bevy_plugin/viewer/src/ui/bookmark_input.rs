//! What keys and dropped files do to the bookmarks.

use bevy::{input::keyboard::Key, prelude::*};
use bevy_tickreel::{player::Demo, prelude::*};

use super::fields::{FieldInput, Typed};
use crate::{
    action::ViewerAction,
    bookmarks::{self, Bookmark, Bookmarks, Draft, OpenBookmarks},
    open::OpenDemo,
    presence::{Presence, Shown},
    session::{Notice, Session, name_of},
    state::{Field, ViewerState},
    toast::Toast,
};

/// The row of the card's list that the keys act on; `None` while they go to the note.
#[derive(Resource, Default)]
pub struct Selected(pub Option<usize>);

/// Something that the user asks of one bookmark.
#[derive(Event)]
pub struct Ask(pub Verb, pub Bookmark);

#[derive(Component, Clone, Copy)]
pub enum Verb {
    Jump,
    Edit,
    Delete,
}

/// How many rows PgUp and PgDn move the selection.
const PAGE_ROWS: usize = 5;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Selected>()
        .add_observer(open_card)
        .add_observer(take)
        .add_observer(ask)
        .add_observer(open_file);
}

pub fn is_inside(demo: &Demo, bookmark: &Bookmark) -> bool {
    demo.ticks().is_some_and(|ticks| ticks.contains(&bookmark.tick))
}

fn open_card(
    action: On<ViewerAction>,
    (playback, presence, session): (Res<Playback>, Res<Presence>, Res<Session>),
    (mut bookmarks, mut selected, mut state): (ResMut<Bookmarks>, ResMut<Selected>, ResMut<ViewerState>),
) {
    if *action == ViewerAction::Bookmarks
        && presence.shown == Shown::Controls
        && !session.is_listing
        && let Some(player) = playback.player().filter(|player| player.demo().ticks().is_some())
    {
        bookmarks.start_draft(player.target(), None);
        selected.0 = None;
        state.focus(Field::Note);
    }
}

fn take(
    input: On<FieldInput>,
    (mut bookmarks, mut selected, mut state): (ResMut<Bookmarks>, ResMut<Selected>, ResMut<ViewerState>),
    mut commands: Commands,
) {
    if input.field != Field::Note {
        return;
    }
    let is_blocked = bookmarks.obstacle().is_some();
    let last = bookmarks.status.bookmarks.len().checked_sub(1);
    let chosen = selected.0.and_then(|row| bookmarks.status.bookmarks.get(row)).cloned();
    let Some(draft) = &mut bookmarks.draft else { return };
    let (key, is_command) = match &input.typed {
        // The card still takes the keys, so that a note typed without looking does not run as shortcuts.
        Typed::Text(_) if is_blocked && !draft.is_changed() => return,
        Typed::Text(text) => {
            selected.0 = None;
            return draft.insert(text);
        }
        Typed::Command('z') => return bookmarks.undo_deletion(),
        Typed::Command(_) => return,
        Typed::Key { key, is_command } => (key, *is_command),
    };
    draft.is_cut = false;
    let is_editing = draft.editing.is_some();
    let step = if matches!(key, Key::PageUp | Key::PageDown) { PAGE_ROWS } else { 1 };
    match (key, chosen) {
        (Key::Escape, _) if is_editing => *draft = Draft::new(draft.tick, None),
        (Key::Escape, _) => {
            bookmarks.draft = None;
            state.field = None;
        }
        (Key::Enter, _) if is_editing => {
            let tick = draft.tick;
            bookmarks.start_draft(tick, None);
        }
        (Key::Enter, Some(bookmark)) => commands.trigger(Ask(Verb::Jump, bookmark)),
        (Key::Enter, None) => {
            let change = (!is_blocked || draft.is_changed()).then(|| draft.to_change());
            bookmarks.draft = None;
            state.field = None;
            if let Some(change) = change {
                bookmarks.change(change);
            }
        }
        (Key::F2, Some(bookmark)) => commands.trigger(Ask(Verb::Edit, bookmark)),
        // A Mac's only key for deleting is Backspace.
        (Key::Delete | Key::Backspace, Some(bookmark)) => commands.trigger(Ask(Verb::Delete, bookmark)),
        (Key::ArrowDown | Key::PageDown, _) if !is_editing => {
            selected.0 = last.map(|last| selected.0.map_or(0, |row| last.min(row + step)));
        }
        (Key::ArrowUp | Key::PageUp, _) if !is_editing => {
            selected.0 = selected.0.map_or(last, |row| (row > 0).then(|| row.saturating_sub(step)));
        }
        (Key::Home, Some(_)) => selected.0 = Some(0),
        (Key::End, Some(_)) => selected.0 = last,
        (Key::Backspace, _) if is_command => draft.before.clear(),
        (Key::Backspace, _) => drop(draft.before.pop()),
        (Key::Delete, _) => drop(draft.delete_after_caret()),
        (Key::ArrowLeft, _) => draft.move_left(),
        (Key::ArrowRight, _) => draft.move_right(),
        (Key::Home, _) => draft.move_to_start(),
        (Key::End, _) => draft.move_to_end(),
        _ => {}
    }
}

fn ask(
    ask: On<Ask>,
    playback: Res<Playback>,
    (mut bookmarks, mut selected): (ResMut<Bookmarks>, ResMut<Selected>),
    (mut state, mut toast): (ResMut<ViewerState>, ResMut<Toast>),
    mut commands: Commands,
) {
    let (Ask(verb, bookmark), Some(player)) = (ask.event(), playback.player()) else { return };
    match verb {
        Verb::Jump if is_inside(player.demo(), bookmark) => {
            commands.queue(PlaybackCommand::Seek(bookmark.tick));
            bookmarks.close_draft();
            state.field = None;
        }
        // A seek would stop at the demo's start or end, which the user would take for the bookmark's moment.
        Verb::Jump => toast.show(format!("Tick {} is outside what is open of this match", bookmark.tick)),
        _ if bookmarks.status.obstacle.is_some() => {}
        Verb::Edit => {
            let draft = bookmarks.draft.as_ref();
            if draft.and_then(|draft| draft.editing.as_ref()) != Some(bookmark) {
                let tick = draft.map_or(player.target(), |draft| draft.tick);
                bookmarks.start_draft(tick, Some(bookmark.clone()));
            }
            selected.0 = None;
        }
        Verb::Delete => {
            bookmarks.delete(bookmark.clone());
            // No other row is selected in its place, or a key that repeats would delete them all.
            selected.0 = None;
        }
    }
}

/// Adds a dropped file's bookmarks to the open demo's, or else opens the demo that it lies beside.
fn open_file(
    file: On<OpenBookmarks>,
    playback: Res<Playback>,
    (mut bookmarks, mut session, mut toast): (ResMut<Bookmarks>, ResMut<Session>, ResMut<Toast>),
    mut commands: Commands,
) {
    let problem = match (playback.demo(), bookmarks::demo_beside(&file.0)) {
        (Some(demo), _) => match bookmarks.add_from(&file.0, demo) {
            Ok(report) => return toast.show(report),
            Err(sentence) => sentence,
        },
        (None, Some(demo)) => return commands.trigger(OpenDemo::new(demo)),
        (None, None) => {
            "It holds bookmarks, and their demo is not beside it. Open the demo, then drop it again.".into()
        }
    };
    session.tell(Notice::next_step(&format!("Cannot use {}", name_of(&file.0)), &problem), &playback, &mut toast);
}
