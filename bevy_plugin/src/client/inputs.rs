//! Turns Bevy's input messages into readable lines. A key is named by its place, and the text that it types is never read.

use std::time::Duration;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_input::{
    ButtonState,
    gamepad::{GamepadAxis, GamepadButtonStateChangedEvent, GamepadEvent},
    keyboard::{KeyCode, KeyboardInput},
    mouse::{MouseButtonInput, MouseMotion, MouseWheel},
    touch::{TouchInput, TouchPhase},
};
use bevy_window::WindowFocused;

use super::{ClientRecordPlugin, lines::Lines};

/// How often the motion of mice, sticks and fingers is summed up in a line. More would bury the other lines.
const MOTION_INTERVAL: Duration = Duration::from_millis(250);
/// How many sticks and fingers are followed at once.
const MOVING_MAX: usize = 32;

/// The keys that are recorded even if the game does not list them. Shift, Alt, Space and Backspace are not among them, since they show
/// the shape of a password.
fn is_harmless(key: KeyCode) -> bool {
    use KeyCode::*;
    matches!(key, ArrowUp | ArrowDown | ArrowLeft | ArrowRight | Escape | Enter | Tab | PageUp | PageDown)
        || matches!(key, F1 | F2 | F3 | F4 | F5 | F6 | F7 | F8 | F9 | F10 | F11 | F12)
}

/// The input messages. An app may lack any type of them.
#[derive(SystemParam)]
pub(super) struct Inputs<'w, 's> {
    keys: Option<MessageReader<'w, 's, KeyboardInput>>,
    buttons: Option<MessageReader<'w, 's, MouseButtonInput>>,
    motions: Option<MessageReader<'w, 's, MouseMotion>>,
    wheels: Option<MessageReader<'w, 's, MouseWheel>>,
    gamepads: Option<MessageReader<'w, 's, GamepadEvent>>,
    gamepad_buttons: Option<MessageReader<'w, 's, GamepadButtonStateChangedEvent>>,
    touches: Option<MessageReader<'w, 's, TouchInput>>,
    focuses: Option<MessageReader<'w, 's, WindowFocused>>,
    /// The keys whose press was recorded. Only their release is, so a key from a password does not show by being let go late.
    held: Local<'s, Vec<KeyCode>>,
    motion: Local<'s, Motion>,
    summed_at: Local<'s, Duration>,
}

/// The motion that is not in a line yet.
#[derive(Default)]
pub(super) struct Motion {
    mouse: Vec2,
    wheel: Vec2,
    axes: Vec<((Entity, GamepadAxis), f32)>,
    fingers: Vec<(u64, Vec2)>,
}

fn read<'a, M: Message>(reader: &'a mut Option<MessageReader<M>>) -> impl Iterator<Item = &'a M> {
    reader.as_mut().map(MessageReader::read).into_iter().flatten()
}

impl Inputs<'_, '_> {
    /// Reads this frame's keys, and records them if there are `lines`. Returns whether the report key was pressed.
    pub fn read_keys(&mut self, settings: &ClientRecordPlugin, mut lines: Option<&mut Lines>) -> bool {
        let mut is_reported = false;
        if lines.is_none() {
            self.held.clear();
        }
        for input in read(&mut self.keys).filter(|input| !input.repeat) {
            let (key, is_down) = (input.key_code, input.state.is_pressed());
            // A report key that types is part of the text while the player types.
            is_reported |= is_down && Some(key) == settings.report_key && (lines.is_some() || is_harmless(key));
            let Some(lines) = &mut lines else { continue };
            let was_held = self.held.contains(&key);
            self.held.retain(|held| *held != key);
            if is_down && (is_harmless(key) || settings.keys.contains(&key)) {
                self.held.push(key);
                lines.add(format!("key {key:?} down"));
            } else if !is_down && was_held {
                lines.add(format!("key {key:?} up"));
            }
        }
        is_reported
    }

    /// Drops this frame's inputs from all devices but the keyboard. They can type too, on a keyboard on the screen.
    pub fn skip_devices(&mut self) {
        read(&mut self.buttons).count();
        read(&mut self.motions).count();
        read(&mut self.wheels).count();
        read(&mut self.gamepads).count();
        read(&mut self.gamepad_buttons).count();
        read(&mut self.touches).count();
        read(&mut self.focuses).count();
        *self.motion = default();
    }

    /// Records this frame's inputs from all devices but the keyboard. `pointer` is in logical pixels of the primary window.
    pub fn read_devices(&mut self, pointer: Option<Vec2>, now: Duration, lines: &mut Lines) {
        let motion = &mut *self.motion;
        for input in read(&mut self.focuses) {
            lines.add(format!("window {} the focus", if input.focused { "gets" } else { "loses" }));
        }
        for input in read(&mut self.buttons) {
            lines.add(format!("mouse {:?} {}{}", input.button, word(input.state), place(" at", pointer)));
        }
        for input in read(&mut self.motions) {
            motion.mouse += input.delta;
        }
        for input in read(&mut self.wheels) {
            motion.wheel += Vec2::new(input.x, input.y);
        }
        for input in read(&mut self.gamepads) {
            match input {
                GamepadEvent::Connection(input) => {
                    let change = if input.connected() { "connected" } else { "disconnected" };
                    lines.add(format!("gamepad {} {change}", input.gamepad));
                }
                GamepadEvent::Axis(input) => set_latest(&mut motion.axes, (input.entity, input.axis), input.value),
                GamepadEvent::Button(_) => {}
            }
        }
        for input in read(&mut self.gamepad_buttons) {
            lines.add(format!("gamepad {} {:?} {}", input.entity, input.button, word(input.state)));
        }
        for input in read(&mut self.touches) {
            let change = match input.phase {
                TouchPhase::Moved => {
                    set_latest(&mut motion.fingers, input.id, input.position);
                    continue;
                }
                TouchPhase::Started => " down at",
                TouchPhase::Ended => " up at",
                TouchPhase::Canceled => " cancelled at",
            };
            motion.fingers.retain(|(id, _)| *id != input.id);
            lines.add(format!("touch {}{}", input.id, place(change, Some(input.position))));
        }
        if now.saturating_sub(*self.summed_at) >= MOTION_INTERVAL {
            *self.summed_at = now;
            std::mem::take(motion).describe(pointer, lines);
        }
    }
}

impl Motion {
    fn describe(self, pointer: Option<Vec2>, lines: &mut Lines) {
        if self.mouse != Vec2::ZERO {
            lines.add(format!("mouse moves{}{}", place(" by", Some(self.mouse)), place(" to", pointer)));
        }
        if self.wheel != Vec2::ZERO {
            lines.add(format!("wheel turns by {:.1}, {:.1}", self.wheel.x, self.wheel.y));
        }
        for ((gamepad, axis), value) in self.axes {
            lines.add(format!("gamepad {gamepad} {axis:?} {value:.2}"));
        }
        for (id, position) in self.fingers {
            lines.add(format!("touch {id}{}", place(" moves to", Some(position))));
        }
    }
}

fn set_latest<K: PartialEq, V>(moving: &mut Vec<(K, V)>, key: K, value: V) {
    if let Some((_, latest)) = moving.iter_mut().find(|(known, _)| *known == key) {
        *latest = value;
    } else if moving.len() < MOVING_MAX {
        moving.push((key, value));
    }
}

fn word(state: ButtonState) -> &'static str {
    if state.is_pressed() { "down" } else { "up" }
}

fn place(preposition: &str, point: Option<Vec2>) -> String {
    point.map_or_else(String::new, |point| format!("{preposition} {:.0}, {:.0}", point.x, point.y))
}
