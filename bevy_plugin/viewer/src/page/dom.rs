//! Small helpers for the browser's objects.

use wasm_bindgen::{convert::FromWasmAbi, prelude::*};

/// Listens for events of this type anywhere in the page, for as long as it lives, and before the canvas gets them. It
/// does nothing in a worker.
pub(super) fn listen<E: FromWasmAbi + 'static>(event_type: &str, listener: impl Fn(E) + 'static) {
    let Some(window) = web_sys::window() else { return };
    let listener = Closure::<dyn Fn(E)>::new(listener).into_js_value();
    _ = window.add_event_listener_with_callback_and_bool(event_type, listener.unchecked_ref(), true);
}

pub(super) fn document() -> Option<web_sys::Document> {
    web_sys::window()?.document()
}

/// Whether the event is on a canvas or on nothing in particular, and not on one of the page's own controls.
pub(super) fn is_for_viewer(event: &web_sys::Event) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    target.is_none_or(|element| matches!(&*element.tag_name(), "CANVAS" | "BODY" | "HTML"))
}
