//! Copying and pasting text.
//!
//! In a page this does not use Bevy's clipboard, which reports a refused copy as done, and throws if the page is not on
//! HTTPS.

use bevy::prelude::*;

use crate::toast::Toast;

/// The user has pasted this text.
#[derive(Event)]
pub(crate) struct Pasted(pub String);

/// Copies `text`, and shows the toast that `report` makes of the outcome.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn copy(text: String, report: fn(Result<(), String>) -> String) -> impl FnOnce(&mut World) {
    move |world| {
        let result = world.resource_mut::<bevy::clipboard::Clipboard>().set_text(text);
        world.resource_mut::<Toast>().show(report(result.map_err(|error| error.to_string())));
    }
}

/// Copies `text`, and shows the toast that `report` makes of the outcome.
#[cfg(target_family = "wasm")]
pub(crate) fn copy(text: String, report: fn(Result<(), String>) -> String) -> impl FnOnce(&mut World) {
    move |_| {
        wasm_bindgen_futures::spawn_local(async move {
            let clipboard = web_sys::window().map(|window| window.navigator().clipboard());
            let is_copied = match clipboard.filter(|clipboard| !clipboard.is_undefined()) {
                Some(clipboard) => wasm_bindgen_futures::JsFuture::from(clipboard.write_text(&text)).await.is_ok(),
                None => false,
            };
            let words = report(if is_copied { Ok(()) } else { Err("the browser does not allow it here".into()) });
            crate::later::in_next_frame(move |world| world.resource_mut::<Toast>().show(words));
        });
    }
}

/// Triggers [`Pasted`] with the clipboard's text, if it has any. A page cannot ask for that, and is sent an event instead.
pub(crate) fn paste(world: &mut World) {
    if cfg!(not(target_family = "wasm"))
        && let Some(Ok(text)) = world.resource_mut::<bevy::clipboard::Clipboard>().fetch_text().poll_result()
    {
        world.trigger(Pasted(text));
    }
}
