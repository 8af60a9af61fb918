//! Where things are in a bucket. `docs/fleet.md` specifies it.

use tickreel_format::{Digest, RecordingId};

pub(crate) const INDEX: &str = "index";

/// The folder of pointers to the demos with this final hash. Cut and redacted copies share one.
pub(crate) fn by_hash(hash: Digest) -> String {
    format!("{INDEX}/hashes/{hash}")
}

/// The folder of pointers to the demos of this recording.
pub(crate) fn by_recording(id: RecordingId) -> String {
    format!("{INDEX}/recordings/{id}")
}
