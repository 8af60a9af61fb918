//! Takes pasted text: into a text field, or else as something to check the demo against.

use bevy::prelude::*;
use bevy_tickreel::Playback;
use tickreel_review::{Trust, given::Given};
use web_sys::ClipboardEvent;

use super::dom::{is_for_viewer, listen};
use crate::{
    clipboard::Pasted,
    integrity::Integrity,
    later::in_next_frame,
    presence::{Presence, Shown},
    session::{Notice, Session},
    state::ViewerState,
    text::sentence,
    toast::Toast,
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(check_against);
    listen("paste", |event: ClipboardEvent| {
        let data = event.clipboard_data().filter(|_| is_for_viewer(&event));
        if let Some(text) = data.and_then(|data| data.get_data("text/plain").ok()) {
            in_next_frame(|world| world.trigger(Pasted(text)));
        }
    });
}

fn check_against(
    pasted: On<Pasted>,
    (playback, presence, state): (Res<Playback>, Res<Presence>, Res<ViewerState>),
    (mut session, mut integrity, mut toast): (ResMut<Session>, ResMut<Integrity>, ResMut<Toast>),
) {
    if state.field.is_some() || presence.shown != Shown::Controls {
        return;
    }
    let notice = match Given::find("", pasted.0.as_bytes()) {
        Err(refusal) => Notice::next_step("Cannot use the pasted text", &sentence(&refusal.to_string())),
        // Only the demo tells whether bare digits are a key or a hash.
        Ok(_) if playback.demo().is_none() => Notice::next_step("No demo is open", "Open one, and then paste again."),
        Ok(given) => {
            let more = Trust::of_given(given.iter().map(|each| (each, "")), playback.demo());
            integrity.change_trust(|trusted| {
                trusted.final_hash = more.final_hash.or(trusted.final_hash);
                trusted.evidence = more.evidence.or(trusted.evidence.take());
                trusted.public_keys.extend(more.public_keys);
            });
            Notice::next_step("Pasted", "The badge shows whether the demo matches it.")
        }
    };
    session.tell(notice, &playback, &mut toast);
}
