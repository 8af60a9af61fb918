//! What recording needs of the page or worker that it runs in: the time, its errors, and word that the page is going away.

use std::{
    io,
    time::{Duration, SystemTime},
};

use js_sys::{Date, Reflect};
use wasm_bindgen::prelude::*;
use web_sys::DomException;

use crate::event_loop::message_of;

pub(super) fn wall_time() -> SystemTime {
    from_unix_ms(Date::now())
}

/// A time before 1970, or one that is no number, becomes the start of 1970.
pub(super) fn from_unix_ms(ms: f64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(ms as u64)
}

/// A change in whether the player can see the page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    /// The page is hidden. On a phone, this is often the last event before the page is killed.
    Hidden,
    /// The page is being closed or left, and will run no further task.
    Leaving,
    /// The player has come back to a page that the browser kept.
    Shown,
}

/// Calls `handler` at every change from now on. A worker hears of none.
pub(super) fn watch(handler: fn(Change)) {
    let Some(window) = web_sys::window() else { return };
    let listen = |event, listener: Box<dyn Fn()>| {
        let _ = window.add_event_listener_with_callback(event, Closure::wrap(listener).into_js_value().unchecked_ref());
    };
    let document = window.document();
    let on_visibility = move || {
        if document.as_ref().is_some_and(web_sys::Document::hidden) {
            handler(Change::Hidden);
        }
    };
    listen("visibilitychange", Box::new(on_visibility));
    listen("pagehide", Box::new(move || handler(Change::Leaving)));
    listen("pageshow", Box::new(move || handler(Change::Shown)));
}

/// The global object's property at this path; `None` if the browser does not offer it here.
pub(super) fn global<T: JsCast>(path: &[&str]) -> io::Result<Option<T>> {
    let mut value = JsValue::from(js_sys::global());
    for name in path {
        value = Reflect::get(&value, &(*name).into()).map_err(io_error)?;
        if value.is_undefined() || value.is_null() {
            return Ok(None);
        }
    }
    Ok(Some(value.unchecked_into()))
}

/// Puts an exception from the browser's storage into words that say what to do about it.
pub(super) fn io_error(exception: JsValue) -> io::Error {
    use io::ErrorKind::{AlreadyExists, PermissionDenied, StorageFull, Unsupported};

    let Some(exception) = exception.dyn_ref::<DomException>() else {
        return io::Error::other(format!("the browser's storage failed: {}", message_of(&exception)));
    };
    match exception.name().as_str() {
        "QuotaExceededError" => io::Error::new(StorageFull, "the browser's storage for this site is full"),
        "SecurityError" => io::Error::new(
            PermissionDenied,
            "the browser denies this page its storage, as it does in a sandboxed frame or when site data is blocked",
        ),
        "ConstraintError" => AlreadyExists.into(),
        "VersionError" => io::Error::new(Unsupported, "this site's demos were stored by a newer version of tickreel"),
        "InvalidStateError" => io::Error::other("the browser has closed the storage, as when site data is cleared"),
        name => io::Error::other(format!("the browser's storage failed: {name}: {}", exception.message())),
    }
}
