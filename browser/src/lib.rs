//! tickreel demos in a web browser, a worker or node, where nothing may block. On other targets this crate is empty.
// The rest of the docs comes after this line, since its links lead nowhere on other targets.
#![cfg(target_family = "wasm")]
//!
//! [`open_url`] and [`open_files`] give sources that never wait. One that lacks some bytes starts to fetch them, and
//! answers [not ready](tickreel_player::ErrorKind::NotReady).
//!
//! | To | Use |
//! |---|---|
//! | open a match as it is now | [`open`] |
//! | follow a match that may still be running | [`Live`] |
//! | play it | a [`DemoPlayer`](tickreel_player::DemoPlayer), which buffers by itself |
//! | drive a [`Reader`](tickreel_player::Reader) or a [`Verification`](tickreel_player::Verification) | [`resume`] |
//! | call code that expects reads to wait | [`repeat`] |
//! | record to the browser's storage | `storage`, with the feature `record` |

mod blob;
mod cache;
mod event_loop;
mod file;
mod http;
mod live;
mod read_ahead;
mod source;
#[cfg(feature = "record")]
pub mod storage;
mod waiting;

pub use event_loop::breathe;
pub use live::{Live, open};
pub use source::{open_files, open_url};
pub use waiting::{arrival, repeat, resume};
