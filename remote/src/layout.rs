//! Where things are in a bucket. `docs/fleet.md` specifies it.

use tickreel_format::{Digest, RecordingId};

/// The folder of pointers to the demos with this final hash. Cut and redacted copies share one.
pub(crate) fn by_hash(hash: Digest) -> String {
    format!("index/hashes/{hash}")
}

/// The folder of pointers to the demos of this recording.
pub(crate) fn by_recording(id: RecordingId) -> String {
    format!("index/recordings/{id}")
}
