//! Whether the viewer is in the window. Inside a game it comes with a demo, and leaves the window as it found it.

use bevy::{
    prelude::*,
    window::{CursorGrabMode, CursorOptions, PrimaryWindow},
};
use bevy_tickreel::prelude::*;

use crate::{
    args::ViewerArgs,
    schedule::{BeforeLast, Show},
    session::Session,
    state::ViewerState,
    toast::Toast,
};

#[derive(Resource)]
pub(crate) struct Presence {
    /// Whether the app is a game, which has the window to itself while no demo is open.
    pub in_game: bool,
    /// Whether the game's picture is scaled to the stage.
    pub fits_game: bool,
    pub shown: Shown,
}

/// Exists if the user can save clips and videos.
#[derive(Resource)]
pub(crate) struct OffersSaving;

/// How much of the viewer is in the window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    Nothing,
    /// Only a message, such as why a demo did not open. The game runs behind it.
    Notice,
    /// The controls, which the user may have hidden.
    Controls,
}

impl Presence {
    pub fn new(in_game: bool, fits_game: bool) -> Self {
        Self { in_game, fits_game, shown: if in_game { Shown::Nothing } else { Shown::Controls } }
    }

    pub fn is_absent(&self) -> bool {
        self.shown == Shown::Nothing
    }
}

pub(crate) fn plugin(app: &mut App) {
    if app.world().resource::<Presence>().in_game {
        app.add_observer(drop_notice)
            .add_systems(Update, follow_playback.in_set(Show::Gather))
            .add_systems(BeforeLast, free_cursor);
    }
}

/// Removes a message about a demo when that is closed, or the message would keep the viewer in the window.
fn drop_notice(reset: On<StateReset>, mut session: ResMut<Session>) {
    if reset.tick.is_none() {
        session.notice = None;
    }
}

fn follow_playback(
    (playback, session, args): (Res<Playback>, Res<Session>, Res<ViewerArgs>),
    (mut presence, mut state, mut toast): (ResMut<Presence>, ResMut<ViewerState>, ResMut<Toast>),
    mut windows: Query<&mut Window, With<PrimaryWindow>>,
) {
    let shown = match &session.notice {
        _ if session.has_demo(&playback) || session.is_listing => Shown::Controls,
        Some(_) => Shown::Notice,
        None => Shown::Nothing,
    };
    if shown == presence.shown {
        return;
    }
    presence.shown = shown;
    if shown != Shown::Controls {
        state.close_overlays();
        state.hidden = args.hide_ui;
        *toast = default();
        if let Some((mode, mut window)) = state.window_mode_before.take().zip(windows.single_mut().ok()) {
            window.mode = mode;
        }
    }
}

/// Frees and shows the cursor while there is something to click, and then gives the game the cursor that it last set.
fn free_cursor(
    presence: Res<Presence>,
    state: Res<ViewerState>,
    mut cursor: Single<&mut CursorOptions, With<PrimaryWindow>>,
    mut of_game: Local<Option<(bool, CursorGrabMode)>>,
) {
    const FREE: (bool, CursorGrabMode) = (true, CursorGrabMode::None);

    let now = (cursor.visible, cursor.grab_mode);
    // A system does not see its own changes, so a change is the game's.
    if let Some((visible, grab_mode)) = of_game.as_mut().filter(|_| cursor.is_changed()) {
        // The game may have set one field alone, and then the other still holds the viewer's value.
        match now {
            (false, CursorGrabMode::None) => *visible = false,
            (true, CursorGrabMode::Confined | CursorGrabMode::Locked) => *grab_mode = now.1,
            _ => (*visible, *grab_mode) = now,
        }
    }
    let is_needed = match presence.shown {
        Shown::Nothing => false,
        Shown::Notice => true,
        Shown::Controls => !state.hidden || state.sheet.is_some(),
    };
    let wanted = if is_needed {
        of_game.get_or_insert(now);
        FREE
    } else {
        of_game.take().unwrap_or(now)
    };
    if wanted != now {
        cursor.visible = wanted.0;
        cursor.grab_mode = wanted.1;
    }
}
