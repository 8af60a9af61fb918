//! Takes pasted text: into a text field, or else as something to check the demo against.

use std::path::Path;

use bevy::prelude::*;
use bevy_tickreel::{Playback, player::Digest};
use web_sys::ClipboardEvent;

use super::dom::{is_for_viewer, listen};
use crate::{
    clipboard::Pasted,
    integrity::Integrity,
    later::in_next_frame,
    open::content::Content,
    presence::{Presence, Shown},
    session::{Notice, Session},
    state::ViewerState,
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
    let has_demo = session.has_demo(&playback);
    let no_file = Path::new("");
    // Bare digits are a hash. They could be a public key too, but the text of its file starts with a label.
    let notice = if let Ok(hash) = pasted.0.parse::<Digest>() {
        integrity.change_trust(|trusted| trusted.final_hash = Some(hash));
        let next = if has_demo { "The badge shows whether the demo matches it." } else { "Now drop its demo here." };
        Notice::next_step("Final hash loaded", next)
    } else if let Content::Check(check) = Content::of(no_file, pasted.0.as_bytes()) {
        check.apply(no_file, has_demo, &mut integrity)
    } else {
        // The text is not repeated, since it may be a secret.
        Notice::next_step("Cannot use the pasted text", "Paste a whole final hash, evidence or a public key.")
    };
    session.tell(notice, &playback, &mut toast);
}
