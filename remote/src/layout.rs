//! The keys of the index in a bucket. `docs/fleet.md` specifies them. A *pointer* is a small object that holds the key of
//! a folder of demos.

use tickreel_format::{Digest, RecordingId};

pub(crate) const INDEX: &str = "index";

/// The folder of pointers to the demos with this final hash. Cut and redacted copies have the original's hash.
pub(crate) fn by_hash(hash: Digest) -> String {
    format!("{INDEX}/hashes/{hash}")
}

/// The folder of pointers to the demos of this recording.
pub(crate) fn by_recording(id: RecordingId) -> String {
    format!("{INDEX}/recordings/{id}")
}
