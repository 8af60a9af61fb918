//! The keyboard: shortcuts, and the text fields.
//!
//! One system takes keys for all of them, in order, so that `g 1842 Enter` works even when it all arrives within one frame.

use bevy::{
    input::keyboard::{Key, KeyboardFocusLost, KeyboardInput},
    prelude::*,
    window::{Ime, PrimaryWindow},
};
use bevy_tickreel::{player::Moment, prelude::*};

use super::{
    pointer::{Pressed, PressedElsewhere},
    theme::{self, ViewerFonts},
    widgets::{Look, card, centred, row, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    camera::{ViewerCamera, commands::CameraKeys},
    clipboard::{self, Pasted},
    keys::{ViewerKeys, latin_letter},
    log::Log,
    presence::{Presence, Shown},
    schedule::{Show, ViewerSystems},
    state::{Field, ViewerState},
};

const CHARS_MAX: usize = 100;

#[derive(Resource, Default)]
struct GoTo {
    text: String,
    /// Whether the user pressed Enter on a text that is neither a tick nor a time.
    refused: bool,
}

#[derive(Component)]
struct GoToCard;

#[derive(Component)]
struct GoToNote;

/// The text of a field.
#[derive(Component)]
struct Content(Field);

/// On a card in which a press leaves the keyboard focus where it is.
#[derive(Component)]
pub struct HoldsFocus;

/// Input for a field that another module keeps and draws. A web page has no such field.
#[derive(Event)]
#[cfg_attr(target_family = "wasm", allow(dead_code))]
pub struct FieldInput {
    pub field: Field,
    pub typed: Typed,
}

#[cfg_attr(target_family = "wasm", allow(dead_code))]
pub enum Typed {
    /// Typed, composed or pasted text, which may have control characters.
    Text(String),
    /// A key that types no text, and whether Control or Command is down.
    Key { key: Key, is_command: bool },
    /// A letter, with Control or Command.
    Command(char),
}

/// The modifier keys that are down. They are tracked from the same events as the other keys, to keep their order.
#[derive(Default)]
struct Modifiers {
    command: bool,
    alt: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<GoTo>()
        .add_observer(focus)
        .add_observer(|_: On<PressedElsewhere>, mut state: ResMut<ViewerState>| state.field = None)
        .add_observer(start_empty)
        .add_observer(paste)
        .add_systems(Update, read_keys.in_set(ViewerSystems::Input))
        .add_systems(Update, (show_fields, show_go_to).in_set(Show::Update));
}

pub(super) fn field(which: Field, fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        height: px(28),
        flex_grow: 1.0,
        min_width: px(0),
        padding: UiRect::horizontal(px(8)),
        border: UiRect::all(px(1)),
        border_radius: BorderRadius::all(px(6)),
        ..row(0.0)
    };
    // A text that is too long is clipped at its start, so that its end stays in view.
    let window =
        Node { overflow: Overflow::clip_x(), min_width: px(0), justify_content: JustifyContent::End, ..default() };
    let name = Name::new(format!("{which:?} text"));
    let text = (
        Content(which),
        name,
        Node { flex_shrink: 0.0, ..default() },
        theme::line(&fonts.regular, 13.0, theme::TEXT, ""),
    );
    let parts = (which, Name::new(format!("{which:?} field")), Look(theme::BACKGROUND, theme::PANEL));
    (parts, node, children![(window, Pickable::IGNORE, children![text])])
}

pub(super) fn go_to(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(8),
        width: px(330),
        padding: UiRect::all(px(12)),
        ..default()
    };
    let note = (GoToNote, Name::new("GoTo note"), theme::line(&fonts.regular, 12.0, theme::DIM, ""));
    let content = children![theme::line(&fonts.bold, 13.0, theme::TEXT, "Go to"), field(Field::GoTo, fonts), note];
    (centred(AlignItems::End), GlobalZIndex(115), children![(GoToCard, HoldsFocus, card(node), content)])
}

fn start_empty(action: On<ViewerAction>, mut go_to: ResMut<GoTo>) {
    if *action == ViewerAction::GoTo {
        *go_to = default();
    }
}

/// A press in a field gives it the keyboard focus. A press anywhere else, except on the field's card, removes the focus.
fn focus(
    press: On<Pressed>,
    fields: Query<&Field>,
    (cards, parents): (Query<(), With<HoldsFocus>>, Query<&ChildOf>),
    mut state: ResMut<ViewerState>,
) {
    let mut family = std::iter::once(press.entity).chain(parents.iter_ancestors(press.entity));
    if press.entity == press.original_event_target() && !family.any(|node| cards.contains(node)) {
        state.field = fields.get(press.entity).ok().copied();
    }
}

fn read_keys(
    mut keys: MessageReader<KeyboardInput>,
    mut focus_lost: MessageReader<KeyboardFocusLost>,
    mut composed: MessageReader<Ime>,
    mut held: Local<Modifiers>,
    (presence, camera): (Res<Presence>, Res<ViewerCamera>),
    state: ResMut<ViewerState>,
    mut commands: Commands,
) {
    state.map_unchanged(|state| &mut state.typed).set_if_neq(camera.is_flying());
    for input in keys.read() {
        match input.logical_key {
            Key::Control | Key::Super | Key::Meta => held.command = input.state.is_pressed(),
            Key::Alt => held.alt = input.state.is_pressed(),
            // Control with Alt counts as no modifier: Windows reports AltGr so, which types brackets on many layouts.
            _ if input.state.is_pressed() && !presence.is_absent() => {
                commands.run_system_cached_with(take_key, (input.clone(), held.command != held.alt, held.command))
            }
            _ => {}
        }
    }
    if focus_lost.read().count() > 0 {
        *held = default();
    }
    for event in composed.read() {
        if let Ime::Commit { value, .. } = event {
            commands.run_system_cached_with(type_text, value.clone());
        }
    }
}

fn take_key(
    In((input, modified, command)): In<(KeyboardInput, bool, bool)>,
    (keys, presence): (Res<ViewerKeys>, Res<Presence>),
    camera: CameraKeys,
    playback: Res<Playback>,
    (mut state, mut go_to, mut log): (ResMut<ViewerState>, ResMut<GoTo>, ResMut<Log>),
    mut commands: Commands,
) {
    let Some(field) = state.field else {
        if camera.are_for_flight() {
            state.typed = true;
            return;
        }
        // Behind a lone message the game is being played, so only the keys that close the message are taken.
        let applies = |action: &ViewerAction| {
            presence.shown == Shown::Controls || matches!(action, ViewerAction::Dismiss | ViewerAction::CloseDemo)
        };
        if let Some(action) = keys.action_for(&input).filter(|_| !modified).filter(applies) {
            commands.trigger(camera.with_shift(action));
        } else if !modified {
            camera.take_unbound(&input, &keys, &mut commands);
        }
        return;
    };
    state.typed = true;
    go_to.refused = false;
    let text = match field {
        Field::GoTo => &mut go_to.text,
        Field::Search => &mut log.search,
        Field::Note | Field::Filter => return pass_on(field, &input, modified && command, &mut commands),
    };
    match &input.logical_key {
        Key::Backspace if modified => text.clear(),
        Key::Backspace => drop(text.pop()),
        Key::Escape => {
            text.clear();
            state.field = None;
        }
        Key::Enter if field == Field::GoTo && !text.is_empty() => {
            match text.parse::<Moment>().ok().zip(playback.demo()) {
                Some((moment, demo)) => {
                    commands.queue(PlaybackCommand::Seek(moment.tick_in(demo)));
                    state.field = None;
                }
                None => go_to.refused = true,
            }
        }
        Key::Enter | Key::Tab => state.field = None,
        _ if modified && command => {
            if latin_letter(&input) == Some('v') {
                commands.queue(clipboard::paste);
            }
        }
        _ => commands.run_system_cached_with(type_text, input.text.as_deref().unwrap_or_default().to_owned()),
    }
}

fn pass_on(field: Field, input: &KeyboardInput, is_command: bool, commands: &mut Commands) {
    let typed = match (latin_letter(input).filter(|_| is_command), &input.text) {
        (Some('v'), _) => return commands.queue(clipboard::paste),
        (Some(letter), _) => Typed::Command(letter),
        (None, Some(text)) if !is_command && !text.chars().any(char::is_control) => Typed::Text(text.to_string()),
        (None, _) => Typed::Key { key: input.logical_key.clone(), is_command },
    };
    commands.trigger(FieldInput { field, typed });
}

fn paste(pasted: On<Pasted>, mut commands: Commands) {
    commands.run_system_cached_with(type_text, pasted.0.clone());
}

fn type_text(
    In(typed): In<String>,
    state: Res<ViewerState>,
    mut go_to: ResMut<GoTo>,
    mut log: ResMut<Log>,
    mut commands: Commands,
) {
    let text = match state.field {
        Some(Field::GoTo) => &mut go_to.text,
        Some(Field::Search) => &mut log.search,
        Some(field @ (Field::Note | Field::Filter)) => {
            return commands.trigger(FieldInput { field, typed: Typed::Text(typed) });
        }
        None => return,
    };
    append(text, &typed);
}

/// Adds typed or pasted text to a field of one line, as far as there is room.
pub fn append(text: &mut String, typed: &str) {
    let room = CHARS_MAX.saturating_sub(text.chars().count());
    text.extend(typed.chars().filter(|c| !c.is_control()).take(room));
}

fn show_fields(
    (state, go_to, log): (Res<ViewerState>, Res<GoTo>, Res<Log>),
    mut window: Single<&mut Window, With<PrimaryWindow>>,
    mut boxes: Query<(&Field, &mut BorderColor)>,
    mut texts: Query<(&Content, &mut Text, &mut TextColor)>,
    mut ime_before: Local<Option<bool>>,
) {
    // The input method is switched only on a change, since the game may have text fields of its own.
    let takes_words = [Field::Search, Field::Note, Field::Filter].map(Some).contains(&state.field);
    if takes_words && ime_before.is_none() {
        *ime_before = Some(std::mem::replace(&mut window.ime_enabled, true));
    } else if let Some(enabled) = ime_before.take_if(|_| !takes_words) {
        window.ime_enabled = enabled;
    }
    for (field, mut border) in &mut boxes {
        let active = if *field == Field::GoTo && go_to.refused { theme::BAD } else { theme::ACCENT };
        border.set_if_neq(BorderColor::all(if state.field == Some(*field) { active } else { theme::LINE }));
    }
    for (Content(field), mut text, mut colour) in &mut texts {
        let typed = if *field == Field::GoTo { &go_to.text } else { &log.search };
        let (words, shade) = match (state.field == Some(*field), typed.is_empty()) {
            (true, _) => (format!("{typed}|"), theme::TEXT),
            (false, false) => (typed.clone(), theme::TEXT),
            (false, true) => ("Search the log".into(), theme::FAINT),
        };
        set_text(&mut text, &words);
        colour.set_if_neq(TextColor(shade));
    }
}

fn show_go_to(
    (state, go_to): (Res<ViewerState>, Res<GoTo>),
    mut card: Single<&mut Node, With<GoToCard>>,
    note: Single<(&mut Text, &mut TextColor), With<GoToNote>>,
) {
    set_shown(&mut card, state.field == Some(Field::GoTo));
    let (words, shade) = match go_to.refused {
        true => ("Not a tick (1842) or a time (1:30, 90s)", theme::BAD),
        false => ("A tick (1842) or a time (1:30, 90s), then Enter", theme::DIM),
    };
    let (mut text, mut colour) = note.into_inner();
    set_text(&mut text, words);
    colour.set_if_neq(TextColor(shade));
}
