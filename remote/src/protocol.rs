//! What the server and its clients agree on beyond plain HTTP. `docs/live.md` specifies it.

/// Names one view of one recording, for the URLs whose answers never change.
pub(crate) const ID: &str = "tickreel-id";
/// [`LIVE`] while more may come after the bytes of this answer.
pub(crate) const STATE: &str = "tickreel-state";
pub(crate) const LIVE: &str = "live";
/// The most that one request for a piece gets.
pub(crate) const PIECE_BYTES_MAX: u64 = 4 << 20;
/// Repeats the `from` that a piece was asked for with.
pub(crate) const FROM: &str = "tickreel-from";
