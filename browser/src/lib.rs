//! tickreel demos in a web browser.

#![cfg(target_family = "wasm")]
