//! tickreel's host and player as a C library. `include/tickreel.h` is generated from this crate's docs, and
//! `docs/c.md` is the manual.
//!
//! # Safety
//!
//! Every function has the same contract: a pointer is null, or valid for the call and of the size that is given with it;
//! text ends in a NUL byte; and one thread at a time uses a host or a player, until it is freed.

mod arguments;
mod demo;
mod host;
mod log;
mod player;
mod position;
mod status;
mod verify;

use std::ffi::c_char;

pub use self::{host::*, log::*, player::*, position::*, status::*, verify::*};

/// The library's version, such as "0.1.0". A program that was built against an earlier one works with it.
#[unsafe(no_mangle)]
pub extern "C" fn tickreel_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
