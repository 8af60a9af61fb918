//! Makes the canvas behave as a part of a page: its size, the browser's shortcuts, full screen, and its spoken label.

use std::cell::Cell;

use bevy::{
    prelude::*,
    window::{PrimaryWindow, WindowMode},
};
use bevy_tickreel::{Playback, player::Timecode};
use wasm_bindgen::prelude::*;

use super::dom::{document, listen};
use crate::{
    action::is_playing,
    args::ViewerArgs,
    integrity::Integrity,
    later::in_next_frame,
    presence::{Presence, Shown},
    schedule::Show,
    session::Session,
    warnings::Warnings,
};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(extends = web_sys::Event)]
    type KeyboardEvent;

    /// `None` for the key events that a browser makes up when it fills in a form.
    #[wasm_bindgen(method, getter)]
    fn key(this: &KeyboardEvent) -> Option<String>;

    #[wasm_bindgen(method, js_name = getModifierState)]
    fn is_held(this: &KeyboardEvent, modifier: &str) -> bool;
}

thread_local! {
    /// Whether the canvas is the viewer's. While the game is played, all keys are the game's business.
    static HAS_CONTROLS: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn plugin(app: &mut App) {
    // A game that is also played lays out its own page.
    if !app.world().resource::<Presence>().in_game {
        let has_own_size = app.world().resource::<ViewerArgs>().size.is_some();
        let mut windows = app.world_mut().query_filtered::<&mut Window, With<PrimaryWindow>>();
        for mut window in windows.iter_mut(app.world_mut()) {
            window.fit_canvas_to_parent |= !has_own_size && window.canvas.is_none();
        }
        app.add_systems(Update, label.in_set(Show::Finish));
    }
    let note_controls = |presence: Res<Presence>| HAS_CONTROLS.set(presence.shown == Shown::Controls);
    app.add_systems(Update, note_controls.in_set(Show::Gather));

    // winit cancels the default action of every key that reaches the canvas, so the browser's keys must not reach it.
    listen("keydown", |event: KeyboardEvent| {
        if HAS_CONTROLS.get() && is_browsers_key(&event) {
            event.stop_propagation();
        }
    });
    // The browser leaves full screen on Esc without asking, and Bevy does not notice.
    listen("fullscreenchange", |_: web_sys::Event| {
        if HAS_CONTROLS.get() && document().is_some_and(|document| document.fullscreen_element().is_none()) {
            in_next_frame(|world| {
                for mut window in world.query_filtered::<&mut Window, With<PrimaryWindow>>().iter_mut(world) {
                    window.mode = WindowMode::Windowed;
                }
            });
        }
    });
}

/// Whether a key is one of the browser's shortcuts, such as F5, Tab, Ctrl+L or Alt+Left.
fn is_browsers_key(event: &KeyboardEvent) -> bool {
    let Some(key) = event.key() else { return false };
    let is_function_key = key.strip_prefix('F').is_some_and(|number| number.parse::<u8>().is_ok());
    // AltGr, which Windows reports as Control with Alt, and a Mac's Option key type characters such as brackets.
    let is_typed_with_alt =
        event.is_held("Alt") && key.chars().count() == 1 && !key.chars().all(|c| c.is_ascii_alphabetic());
    match &*key {
        // The text fields track the modifiers, and Ctrl+Backspace clears a field.
        "Control" | "Alt" | "Meta" | "Backspace" => false,
        "Tab" => true,
        _ if is_function_key || event.is_held("Meta") => true,
        _ => event.is_held("Control") != event.is_held("Alt") && !is_typed_with_alt,
    }
}

/// Tells screen readers, which cannot read a canvas, what is open, where it is paused, and what the badge says.
fn label(
    (playback, session, integrity, warnings): (Res<Playback>, Res<Session>, Res<Integrity>, Res<Warnings>),
    window: Single<&Window, With<PrimaryWindow>>,
    mut last: Local<String>,
) {
    let mut lines = vec![session.file_name().unwrap_or("No demo".into())];
    if let Some(player) = playback.player() {
        let time = Timecode::new(player.demo().time_of(player.target()));
        lines.push(match is_playing(player) {
            _ if player.is_catching_up() => "Seeking".into(),
            true if player.keeps_up() => "Playing live".into(),
            true => "Playing".into(),
            false => format!("Paused at {time}, tick {}", player.target()),
        });
        lines.push(integrity.finding.label());
    }
    lines.extend(session.notice.iter().flat_map(|notice| [notice.heading.clone(), notice.sentence.clone()]));
    lines.push(warnings.text());
    let text = lines.join("\n").trim_end().to_owned();
    if text == *last {
        return;
    }
    let selector = window.canvas.as_deref().unwrap_or("canvas");
    if let Some(canvas) = document().and_then(|document| document.query_selector(selector).ok().flatten()) {
        _ = canvas.set_attribute("role", "application");
        _ = canvas.set_attribute("aria-label", &text);
        *last = text;
    }
}
