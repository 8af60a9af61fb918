//! What a feed is read from: a file on a disk, or an object in a bucket.

use std::io;

use tickreel_player::Source;

use super::{Identity, Stamp};

/// An open file or object. It stays the same one when another takes its name.
pub trait Original: Source {
    /// Its path or URL, for the log.
    fn label(&self) -> String;

    /// The identity that it had just before it was opened.
    fn identity(&self) -> Identity;

    /// The stamp of whatever has its name now.
    fn stamp_at_name(&self) -> io::Result<Stamp>;

    /// Whether a read could give other bytes than an earlier read of the same place gave.
    fn can_be_overwritten(&self) -> bool;
}
