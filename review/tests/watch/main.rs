//! What the browser's player is given.

mod motion;
mod scan;
mod stretch;
mod support;
mod waiting;
