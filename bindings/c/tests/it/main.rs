//! Calls the exported functions as C would. `.ci/c` does the same from C, C++ and C#.

// Each test passes pointers to its own locals, or nulls.
#![allow(clippy::undocumented_unsafe_blocks)]

mod allocations;
mod misuse;
mod playing;
mod recording;
mod settings;
#[cfg(target_os = "linux")]
mod signals;
mod support;
mod verifying;
