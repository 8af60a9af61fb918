//! What opens and closes the list of demos, and what keys do in it.

use std::path::Path;

use bevy::{input::keyboard::Key, prelude::*};
use bevy_tickreel::prelude::*;

use super::{
    fields::{self, FieldInput, Typed},
    list::List,
};
use crate::{
    action::{ViewerAction, is_playing},
    folder::{DemoList, OpenFolder},
    keys::ViewerKeys,
    open::OpenDemo,
    presence::Presence,
    session::Session,
    state::{Field, ViewerState},
};

/// On the list's node.
#[derive(Component)]
pub struct Demos;

/// Opens the demo in this row of the list.
#[derive(Event)]
pub struct OpenRow(pub usize);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(open_folder).add_observer(toggle).add_observer(take).add_observer(open_row);
}

/// Whether there is a list to go to. Inside a game there is none until the game names a folder.
pub fn is_offered(list: &DemoList, presence: &Presence) -> bool {
    !presence.in_game || list.chosen.is_some()
}

fn open_folder(
    folder: On<OpenFolder>,
    presence: Res<Presence>,
    (mut list, session, mut keys): (ResMut<DemoList>, Res<Session>, ResMut<ViewerKeys>),
    mut commands: Commands,
) {
    if !is_offered(&list, &presence) {
        keys.bind_if_free('o', ViewerAction::ListDemos);
    }
    list.chosen = Some(folder.0.clone());
    if session.is_listing {
        list.start(None);
    } else {
        commands.trigger(ViewerAction::ListDemos);
    }
}

fn toggle(
    action: On<ViewerAction>,
    (playback, presence): (Res<Playback>, Res<Presence>),
    (mut list, mut session, mut state): (ResMut<DemoList>, ResMut<Session>, ResMut<ViewerState>),
    mut commands: Commands,
) {
    if *action != ViewerAction::ListDemos || !is_offered(&list, &presence) {
        return;
    }
    if session.is_listing {
        state.field = None;
        return list.close(&mut session, &mut commands);
    }
    if playback.demo().is_none() {
        // A demo that is still opening would take the list away again.
        if session.has_demo(&playback) {
            session.close(&mut commands);
        }
        session.notice = None;
    }
    list.start(session.path.as_deref().filter(|_| !session.is_remote).and_then(Path::parent));
    session.is_listing = true;
    state.focus(Field::Filter);
    list.has_paused = playback.player().is_some_and(is_playing);
    if list.has_paused {
        commands.queue(PlaybackCommand::Pause);
    }
}

fn take(
    input: On<FieldInput>,
    session: Res<Session>,
    (mut list, mut state): (ResMut<DemoList>, ResMut<ViewerState>),
    view: Query<&List, With<Demos>>,
    mut commands: Commands,
) {
    if input.field != Field::Filter {
        return;
    }
    let (row, page) = (list.selected, view.single().map_or(1, |view| view.page.max(1)));
    match &input.typed {
        Typed::Text(text) if text == "?" && list.filter.is_empty() => {
            return commands.trigger(ViewerAction::ToggleHelp);
        }
        Typed::Text(text) => fields::append(&mut list.filter, text),
        Typed::Command(_) => return,
        Typed::Key { key, is_command } => match key {
            Key::Backspace if !is_command => drop(list.filter.pop()),
            Key::Backspace | Key::Escape if !list.filter.is_empty() => list.filter.clear(),
            Key::Escape if session.is_listing => return commands.trigger(ViewerAction::ListDemos),
            // There is nothing behind this list to go back to, but Esc also leaves full screen.
            Key::Escape => {
                state.field = None;
                return commands.trigger(ViewerAction::Dismiss);
            }
            Key::Enter => return commands.trigger(OpenRow(row)),
            Key::ArrowDown => return list.select(row + 1),
            Key::ArrowUp => return list.select(row.saturating_sub(1)),
            Key::PageDown => return list.select(row + page),
            Key::PageUp => return list.select(row.saturating_sub(page)),
            Key::Home => return list.select(0),
            Key::End => return list.select(usize::MAX),
            _ => return,
        },
    }
    list.refilter();
}

fn open_row(row: On<OpenRow>, mut list: ResMut<DemoList>, mut state: ResMut<ViewerState>, mut commands: Commands) {
    let Some(path) = list.rows.get(row.0).map(|entry| entry.path.clone()) else { return };
    list.select(row.0);
    list.chosen = Some(list.folder.clone());
    state.field = None;
    commands.trigger(OpenDemo::new(path));
}
