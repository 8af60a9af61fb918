//! The keys of the index, the ledgers and the journals in a bucket. `docs/fleet.md` specifies them. A *pointer* is a small
//! object that holds the key of a folder of demos.

#[cfg(feature = "push")]
mod history;

use tickreel_format::{Digest, RecordingId};

#[cfg(feature = "push")]
pub(crate) use self::history::*;

pub(crate) const INDEX: &str = "index";
#[cfg(any(feature = "push", feature = "serve"))]
pub(crate) const LEDGERS: &str = "ledgers";
#[cfg(any(feature = "push", feature = "serve"))]
pub(crate) const JOURNALS: &str = "journals";
/// The folders of the index, which hold nothing but pointers.
#[cfg(feature = "serve")]
pub(crate) const INDEX_FOLDERS: [&str; 2] = ["index/hashes", "index/recordings"];

/// The folder of pointers to the demos with this final hash. Cut and redacted copies have the original's hash.
pub(crate) fn by_hash(hash: Digest) -> String {
    format!("{INDEX}/hashes/{hash}")
}

/// The folder of pointers to the demos of this recording.
pub(crate) fn by_recording(id: RecordingId) -> String {
    format!("{INDEX}/recordings/{id}")
}

/// The folder of pointers, ledgers or journals that a key lies in, if any, with its slash. It may be at any depth, since each
/// region of a fleet may push to a URL of its own.
#[cfg(feature = "serve")]
pub(crate) fn bookkeeping_folder(key: &str) -> Option<&str> {
    let starts = std::iter::once(0).chain(key.match_indices('/').map(|(slash, _)| slash + 1));
    let mut folders =
        starts.flat_map(|start| INDEX_FOLDERS.into_iter().chain([LEDGERS, JOURNALS]).map(move |name| (start, name)));
    let is_there =
        |(start, name): &(usize, &str)| key[*start..].strip_prefix(name).is_some_and(|it| it.starts_with('/'));
    folders.find(is_there).map(|(start, name)| &key[..=start + name.len()])
}
