//! The WebAssembly inside the npm package and the checker. Only the scripts beside it call this, so none of it is promised.

#![cfg(target_family = "wasm")]
