//! The headers and limits that the server and its clients agree on beyond plain HTTP. `docs/live.md` specifies them.
//!
//! A *piece* is a range of a demo's bytes that is named in the URL's query and not by a `Range` header, so that a CDN can
//! cache it for good while the demo still grows.

/// The header that identifies one file as one audience sees it. A piece's URL holds this ID, so its answer never changes.
pub(crate) const ID: &str = "tickreel-id";
/// The header that is [`LIVE`] while more bytes may follow those of this answer.
pub(crate) const STATE: &str = "tickreel-state";
pub(crate) const LIVE: &str = "live";
/// The largest piece that one request gets.
pub(crate) const PIECE_BYTES_MAX: u64 = 4 << 20;
/// The header that repeats the request's `from`, so that a client can detect a cache that ignores the query.
pub(crate) const FROM: &str = "tickreel-from";
/// The prefix under which staff have the same routes as the public. Nothing below it is served without the token.
pub(crate) const STAFF_PATH: &str = "/staff";
/// The header that says for whom an answer was made: [`STAFF`], or else the public.
pub(crate) const ACCESS: &str = "tickreel-access";
pub(crate) const STAFF: &str = "staff";
/// How tickreel names itself in its requests.
pub(crate) const USER_AGENT: &str = concat!("tickreel/", env!("CARGO_PKG_VERSION"));
