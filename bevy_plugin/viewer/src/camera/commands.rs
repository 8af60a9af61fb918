//! What the camera's keys and buttons do, and how the help sheet lists them.

use bevy::{
    ecs::system::SystemParam,
    input::keyboard::{Key, KeyboardInput},
    prelude::*,
};
use bevy_tickreel::Playback;

use super::{map::MapCamera, roster::encode, state::ViewerCamera, subject::Subject};
use crate::{
    action::ViewerAction,
    camera_flags,
    camera_view::{CameraMode, CameraView},
    clipboard,
    keys::ViewerKeys,
    state::{Sheet, ViewerState},
    text::IN_PAGE,
    toast::Toast,
};

/// Watches the player at this index of the roster.
#[derive(Event)]
struct WatchNth(usize);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(act).add_observer(|nth: On<WatchNth>, mut camera: ResMut<ViewerCamera>| {
        if let Some(entity) = camera.roster.get(nth.0).map(|player| player.entity) {
            camera.watch(entity);
        }
    });
}

/// The camera's part in reading a key press.
#[derive(SystemParam)]
pub(crate) struct CameraKeys<'w> {
    camera: Res<'w, ViewerCamera>,
    map: Option<Res<'w, MapCamera>>,
    buttons: Res<'w, ButtonInput<MouseButton>>,
    held: Res<'w, ButtonInput<Key>>,
}

impl CameraKeys<'_> {
    /// Whether the key may have been pressed for flying. The button's press may be in this very frame, and not yet read.
    pub fn are_for_flight(&self) -> bool {
        let steers = self.camera.is_available() && (self.map.is_some() || self.camera.mode() != CameraMode::Game);
        self.camera.is_flying() || (steers && self.buttons.just_pressed(MouseButton::Right))
    }

    /// Turns "next player" around while Shift is held.
    pub fn with_shift(&self, action: ViewerAction) -> ViewerAction {
        let is_shifted = self.held.pressed(Key::Shift) || self.held.just_released(Key::Shift);
        if is_shifted && action == ViewerAction::NextPlayer { ViewerAction::PreviousPlayer } else { action }
    }

    /// Takes a key that is bound to no action: 1 to 9 choose a player.
    pub fn take_unbound(&self, input: &KeyboardInput, keys: &ViewerKeys, commands: &mut Commands) {
        // A held key that is bound also arrives here, since most actions do not repeat. On AZERTY, - is on the 6.
        if input.repeat {
            return;
        }
        // By the key's place, since some layouts type digits only with Shift.
        let place = format!("{:?}", input.key_code);
        let digit = place.strip_prefix("Digit").and_then(|digit| digit.parse::<usize>().ok());
        if let Some(index) = digit.and_then(|digit| digit.checked_sub(1)).filter(|_| keys.digits_choose_players()) {
            commands.trigger(WatchNth(index));
        }
    }
}

fn act(
    action: On<ViewerAction>,
    playback: Res<Playback>,
    (mut camera, mut state, mut toast): (ResMut<ViewerCamera>, ResMut<ViewerState>, ResMut<Toast>),
    mut commands: Commands,
) {
    let Some(tick) = playback.tick().filter(|_| camera.is_available()) else { return };
    match *action {
        ViewerAction::NextCamera => {
            let later = CameraMode::ALL.into_iter().skip_while(|mode| *mode != camera.mode()).skip(1);
            let next = later.into_iter().find(|mode| camera.offers(*mode));
            camera.set_mode(next.unwrap_or(CameraMode::Game));
            if state.hidden {
                toast.show(camera.mode().label().into());
            }
        }
        ViewerAction::GameCamera => camera.set_mode(CameraMode::Game),
        ViewerAction::NextPlayer => camera.step(true),
        ViewerAction::PreviousPlayer => camera.step(false),
        ViewerAction::ToggleCameras => state.toggle_sheet(Sheet::Cameras),
        ViewerAction::CopyView => {
            commands.queue(clipboard::copy(flags_of(&camera.view(), tick), |result| match result {
                Ok(()) if IN_PAGE => "Copied this view's parameters for a link".into(),
                Ok(()) => "Copied this view's flags".into(),
                Err(cause) => format!("Cannot copy: {cause}"),
            }));
        }
        _ => {}
    }
}

/// The flags that show a view at a tick, or in a page the link's parameters.
fn flags_of(view: &CameraView, tick: u64) -> String {
    let view = CameraView { player: view.player.as_deref().map(encode), ..view.clone() };
    let moment = (if IN_PAGE { "tick" } else { "at" }, tick.to_string());
    let flags = std::iter::once(moment).chain(camera_flags::of_view(&view));
    let dashes = if IN_PAGE { "" } else { "--" };
    Vec::from_iter(flags.map(|(name, value)| format!("{dashes}{name}={value}"))).join(if IN_PAGE { "&" } else { " " })
}

impl ViewerCamera {
    /// Whether the user can choose this mode. Those that watch a player need one.
    pub(crate) fn offers(&self, mode: CameraMode) -> bool {
        !mode.watches_player() || !self.roster.is_empty() || self.mode().watches_player()
    }

    /// Watches the next or the previous player. From an absent one it goes on from where they were in the order.
    fn step(&mut self, is_forward: bool) {
        let now = match &self.subject {
            Subject::Known(known) if self.mode().watches_player() => Some(&known.last.order),
            _ => None,
        };
        let mut players = self.roster.iter();
        let next = match is_forward {
            true => players.find(|player| Some(&player.order) > now).or(self.roster.first()),
            false => players.rfind(|player| Some(&player.order) < now).or(self.roster.last()),
        };
        if let Some(entity) = next.map(|player| player.entity) {
            self.watch(entity);
        }
    }

    /// The keys as the help sheet lists them: with the mouse's lines, or without the camera's keys if it is off.
    pub(crate) fn keys_for_help(&self, keys: &ViewerKeys) -> ViewerKeys {
        let mut keys = keys.clone();
        if !self.is_enabled() {
            use ViewerAction::*;
            for action in [NextCamera, GameCamera, NextPlayer, PreviousPlayer, ToggleCameras, CopyView] {
                keys.unbind(action);
            }
            return keys;
        }
        let has_digits = keys.digits_choose_players();
        let lines = [
            has_digits.then_some(("1–9", "Watch that player")),
            Some(("Drag", if self.is_flat() { "Pan, or turn an orbit" } else { "Turn the camera" })),
            Some(("Wheel", if self.is_flat() { "Zoom" } else { "Zoom; in flight, speed" })),
            Some(("Right button + WASD QE", "Fly")),
        ];
        keys.describe_first(lines.into_iter().flatten());
        keys
    }
}
