//! The WebAssembly inside the npm package and the checker. Only the scripts beside it call this, so none of it is promised.
//!
//! The scripts check the types of arguments. No exported method is `async`, because wasm-bindgen would keep its object
//! borrowed until it ends, and a second call would fail. Such a method clones what it needs, and returns a promise.

#![cfg(target_family = "wasm")]

#[cfg(feature = "read")]
mod checker;
#[cfg(feature = "read")]
mod demo;
mod failure;
#[cfg(feature = "read")]
mod input;
#[cfg(feature = "record")]
mod record;
#[cfg(feature = "read")]
mod task;
#[cfg(feature = "read")]
mod trust;
#[cfg(feature = "read")]
mod verify;
#[cfg(feature = "read")]
mod watch;

use wasm_bindgen::prelude::*;

/// Gives a panic its message. Otherwise JavaScript would only be told "unreachable".
#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_val(failure::Failure::new("internal", format_args!("a bug in tickreel: {panic}")).into())
    }));
}
