//! Which key does what.

use bevy::{
    input::keyboard::{Key, KeyboardInput},
    prelude::*,
};

use crate::{action::ViewerAction, text::IN_PAGE};

/// A key, identified by the character that it types or by its name, so that `?` is `?` on every keyboard layout. Letter
/// case does not matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortcut(Key);

impl From<char> for Shortcut {
    fn from(character: char) -> Self {
        Key::Character(character.to_string().into()).into()
    }
}

impl From<Key> for Shortcut {
    fn from(key: Key) -> Self {
        Self(match key {
            Key::Character(text) if text == " " => Key::Space,
            Key::Character(text) => Key::Character(text.to_lowercase().into()),
            named => named,
        })
    }
}

impl Shortcut {
    /// Whether a line of the help sheet, such as `N, M`, has this key.
    fn is_named_in(&self, input: &str) -> bool {
        input.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(&self.name()))
    }

    fn name(&self) -> String {
        match &self.0 {
            Key::Character(text) => text.to_uppercase(),
            Key::ArrowLeft => "←".into(),
            Key::ArrowRight => "→".into(),
            Key::ArrowUp => "↑".into(),
            Key::ArrowDown => "↓".into(),
            Key::PageUp => "PgUp".into(),
            Key::PageDown => "PgDn".into(),
            Key::Escape => "Esc".into(),
            named => format!("{named:?}"),
        }
    }
}

/// The key bindings. Change them at any time; the help sheet and the tooltips follow.
///
/// ```
/// # use bevy_tickreel_viewer::{ViewerAction, ViewerKeys};
/// let mut keys = ViewerKeys::default();
/// keys.unbind(ViewerAction::LoopStart);
/// keys.bind('i', ViewerAction::LoopStart);
/// keys.describe("W A S D", "Move the camera");
/// ```
#[derive(Resource, Clone, Debug)]
pub struct ViewerKeys {
    bindings: Vec<(Shortcut, ViewerAction)>,
    /// The game's own lines of the help sheet: an input and its effect.
    game_controls: Vec<(String, String)>,
    digits_choose_players: bool,
}

/// Each action with its description, its default named key and its default characters, in the help sheet's order.
const DEFAULTS: [(ViewerAction, &str, Option<Key>, &str); 38] = [
    (ViewerAction::TogglePause, "Play or pause", Some(Key::Space), "k"),
    (ViewerAction::JumpBack, "Back 5 seconds", Some(Key::ArrowLeft), "j"),
    (ViewerAction::JumpForward, "Forward 5 seconds", Some(Key::ArrowRight), "l"),
    (ViewerAction::StepBack, "Back one tick", None, ","),
    (ViewerAction::StepForward, "Forward one tick", None, "."),
    (ViewerAction::Slower, "Slower", Some(Key::ArrowDown), "<"),
    (ViewerAction::Faster, "Faster", Some(Key::ArrowUp), ">"),
    (ViewerAction::NormalSpeed, "Normal speed", Some(Key::Backspace), ""),
    (ViewerAction::PreviousMark, "Previous mark", Some(Key::PageUp), "["),
    (ViewerAction::NextMark, "Next mark", Some(Key::PageDown), "]"),
    (ViewerAction::Start, "Go to the start", Some(Key::Home), ""),
    (ViewerAction::End, "Go to the end", Some(Key::End), ""),
    (ViewerAction::GoLive, "Go live", None, "v"),
    (ViewerAction::GoTo, "Go to a tick or time", None, "g"),
    (ViewerAction::LoopStart, "Loop from here", None, "a"),
    (ViewerAction::LoopEnd, "Loop to here", None, "b"),
    (ViewerAction::ClearLoop, "Clear the loop", None, "x"),
    (ViewerAction::ToggleSave, "Save a clip or video", None, if IN_PAGE { "" } else { "e" }),
    (ViewerAction::NextCamera, "Next camera", None, "m"),
    (ViewerAction::GameCamera, "The game's camera", None, "r"),
    (ViewerAction::NextPlayer, "Next player; with Shift, previous", Some(Key::Tab), ""),
    (ViewerAction::PreviousPlayer, "Previous player", None, ""),
    (ViewerAction::ToggleCameras, "Choose a camera and a player", None, ""),
    (ViewerAction::CopyView, "Copy this view's flags", None, "0"),
    (ViewerAction::Bookmarks, "Bookmarks: add and list", None, if IN_PAGE { "" } else { "n" }),
    (ViewerAction::ListDemos, "List the folder's demos", None, if IN_PAGE { "" } else { "o" }),
    (ViewerAction::Search, "Search the log", None, "/"),
    (ViewerAction::TogglePanel, "Channels and log", None, "p"),
    (ViewerAction::ToggleClient, "Hide or show a client's recording", None, "y"),
    (ViewerAction::GoToClientReport, "Go to the client's bug report", None, ""),
    (ViewerAction::CloseClient, "Close the client's recording", None, ""),
    (ViewerAction::ToggleIntegrity, "What was checked", None, "i"),
    (ViewerAction::CopyHash, "Copy the final hash", None, "c"),
    (ViewerAction::ToggleUi, "Hide the controls", None, "h"),
    (ViewerAction::ToggleFullscreen, "Full screen", None, "f"),
    (ViewerAction::ToggleHelp, "Show the keys", None, "?"),
    (ViewerAction::Dismiss, "Close", Some(Key::Escape), ""),
    (ViewerAction::CloseDemo, "Close the demo", None, ""),
];

/// The actions whose default keys give way to a key that the game describes, since a game that is older than the action
/// may be using its key.
const GIVING_WAY: [ViewerAction; 8] = {
    use ViewerAction::*;
    [NextCamera, GameCamera, NextPlayer, CopyView, Bookmarks, ListDemos, ToggleSave, ToggleClient]
};

fn default_bindings() -> impl Iterator<Item = (Shortcut, ViewerAction)> {
    DEFAULTS.into_iter().flat_map(|(action, _, named, characters)| {
        let keys = named.map(Shortcut::from).into_iter().chain(characters.chars().map(Shortcut::from));
        keys.map(move |key| (key, action))
    })
}

impl Default for ViewerKeys {
    fn default() -> Self {
        Self { bindings: default_bindings().collect(), game_controls: Vec::new(), digits_choose_players: true }
    }
}

impl ViewerKeys {
    /// Makes `key` do `action`, instead of what it did. An action can have several keys.
    pub fn bind(&mut self, key: impl Into<Shortcut>, action: ViewerAction) {
        let key = key.into();
        self.bindings.retain(|(bound, _)| *bound != key);
        self.bindings.push((key, action));
    }

    /// Frees all of an action's keys. For [`ViewerAction::NextPlayer`], that includes 1 to 9.
    pub fn unbind(&mut self, action: ViewerAction) {
        self.bindings.retain(|(_, bound)| *bound != action);
        self.digits_choose_players &= action != ViewerAction::NextPlayer;
    }

    /// Adds one of the game's own controls to the help sheet. If `input` has E, M, N, O, R, Y, Tab or a digit as a word
    /// of its own, as in `"Q / E"`, the viewer leaves that key to the game, unless the game has bound it to another action.
    pub fn describe(&mut self, input: &str, effect: &str) {
        let words = || input.split(|c: char| !c.is_alphanumeric());
        for given in default_bindings().filter(|(key, action)| GIVING_WAY.contains(action) && key.is_named_in(input)) {
            self.bindings.retain(|binding| *binding != given);
        }
        self.digits_choose_players &= !words().any(|word| matches!(word.as_bytes(), [b'1'..=b'9']));
        self.game_controls.push((input.into(), effect.into()));
    }

    /// Adds lines to the help sheet, before the game's own.
    pub(crate) fn describe_first<'a>(&mut self, lines: impl Iterator<Item = (&'a str, &'a str)>) {
        self.game_controls.splice(..0, lines.map(|(input, effect)| (input.into(), effect.into())));
    }

    pub(crate) fn digits_choose_players(&self) -> bool {
        self.digits_choose_players
    }

    /// Binds `key` to `action`, unless the game has given either of them a binding.
    pub(crate) fn bind_if_free(&mut self, key: impl Into<Shortcut>, action: ViewerAction) {
        let key = key.into();
        let is_games =
            GIVING_WAY.contains(&action) && self.game_controls.iter().any(|(input, _)| key.is_named_in(input));
        if !is_games && !self.bindings.iter().any(|(bound, does)| *bound == key || *does == action) {
            self.bindings.push((key, action));
        }
    }

    pub(crate) fn action_for(&self, input: &KeyboardInput) -> Option<ViewerAction> {
        let bound = |key: Shortcut| self.bindings.iter().find(|(bound, _)| *bound == key).map(|(_, action)| *action);
        let action = bound(input.logical_key.clone().into()).or_else(|| bound(latin_letter(input)?.into()))?;
        let repeats = (ViewerAction::JumpBack..=ViewerAction::StepForward).contains(&action)
            || matches!(action, ViewerAction::PreviousMark | ViewerAction::NextMark);
        (repeats || !input.repeat).then_some(action)
    }

    fn names(&self, action: ViewerAction) -> Vec<String> {
        self.bindings.iter().filter(|(_, bound)| *bound == action).map(|(key, _)| key.name()).collect()
    }

    /// An action's tooltip, such as `Back 5 seconds (← or J)`.
    pub(crate) fn hint(&self, action: ViewerAction) -> String {
        let words = DEFAULTS.iter().find(|(own, ..)| *own == action).map_or("", |(_, words, ..)| words);
        self.with_keys(words, action)
    }

    /// `words`, followed by the keys of `action` in brackets if it has any.
    pub(crate) fn with_keys(&self, words: &str, action: ViewerAction) -> String {
        match self.names(action) {
            names if names.is_empty() => words.into(),
            names => format!("{words}  ({})", names.join(" or ")),
        }
    }

    /// The key names and the description for each line of the help sheet.
    pub(crate) fn sheet(&self) -> impl Iterator<Item = (Vec<String>, &str)> {
        let bound = DEFAULTS.into_iter().map(|(action, words, ..)| (self.names(action), words));
        bound
            .filter(|(names, _)| !names.is_empty())
            .chain(self.game_controls.iter().map(|(input, effect)| (vec![input.clone()], &**effect)))
    }
}

/// The ASCII character that a key types or, on a layout without Latin letters, the key's letter on an English layout.
pub(crate) fn latin_letter(input: &KeyboardInput) -> Option<char> {
    let Key::Character(typed) = &input.logical_key else { return None };
    let place = format!("{:?}", input.key_code);
    let letter = if typed.is_ascii() { typed.chars().next() } else { place.strip_prefix("Key")?.chars().next() };
    letter.map(|letter| letter.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use bevy::input::ButtonState;

    use super::*;

    fn press(keys: &ViewerKeys, typed: &str, key_code: KeyCode, repeat: bool) -> Option<ViewerAction> {
        let (logical_key, state, window) = (Key::Character(typed.into()), ButtonState::Pressed, Entity::PLACEHOLDER);
        keys.action_for(&KeyboardInput { key_code, logical_key, state, text: None, repeat, window })
    }

    #[test]
    fn keys_work_in_any_case_and_layout_and_only_moves_repeat() {
        let keys = ViewerKeys::default();
        assert_eq!(press(&keys, "K", KeyCode::KeyV, false), Some(ViewerAction::TogglePause));
        assert_eq!(press(&keys, "л", KeyCode::KeyK, false), Some(ViewerAction::TogglePause));
        assert_eq!(press(&keys, "k", KeyCode::KeyK, true), None);
        assert_eq!(press(&keys, ".", KeyCode::Period, true), Some(ViewerAction::StepForward));
    }

    #[test]
    fn a_key_that_the_game_describes_is_taken_from_the_cameras() {
        let mut keys = ViewerKeys::default();
        keys.describe("Mouse", "Aim");
        assert_eq!(press(&keys, "m", KeyCode::KeyM, false), Some(ViewerAction::NextCamera));
        assert!(keys.digits_choose_players());
        keys.describe("M, 1–4", "Map and weapons");
        assert_eq!((press(&keys, "m", KeyCode::KeyM, false), keys.digits_choose_players()), (None, false));
    }

    #[test]
    fn rebinding_moves_a_key_and_the_hints_follow() {
        let mut keys = ViewerKeys::default();
        keys.unbind(ViewerAction::LoopStart);
        keys.bind('K', ViewerAction::LoopStart);
        assert_eq!(press(&keys, "a", KeyCode::KeyA, false), None);
        assert_eq!(press(&keys, "k", KeyCode::KeyK, false), Some(ViewerAction::LoopStart));
        assert_eq!(keys.hint(ViewerAction::TogglePause), "Play or pause  (Space)");
    }
}
