//! What an object's key says. No key is used as a path: a path is built only from the parts that are recognised here,
//! each of which is a name that a host gives.

use tickreel_format::RecordingId;
use tickreel_host::archive::{DemoName, is_demo_folder};

use crate::layout;

const SERVER_BYTES_MAX: usize = 32;

/// The kinds of object that `push` writes for a host's folder.
#[derive(Debug, PartialEq, Eq)]
pub enum Key<'a> {
    /// A demo or an evidence file. The host's folder may have been anywhere below the one that was pushed.
    File {
        subfolder: &'a str,
        name: &'a str,
    },
    LedgerPiece {
        server: &'a str,
        digits: &'a str,
        offset: u64,
    },
    Change {
        series: &'a str,
        number: u64,
    },
    Pointer,
}

impl<'a> Key<'a> {
    /// `None` for any other key.
    pub fn parse(key: &'a str) -> Option<Self> {
        // A key that an archive in a folder, or on Windows, could not have is none that `push` has made.
        let is_plain = |step: &str| !step.is_empty() && !step.starts_with('.') && !step.contains(['\\', ':']);
        if !key.split('/').all(is_plain) || key.contains(char::is_control) {
            return None;
        }
        if let Some((series, number)) = layout::parse_change(key) {
            return Some(Self::Change { series, number });
        }
        match key.split('/').collect::<Vec<_>>()[..] {
            [layout::INDEX, "hashes" | "recordings", _, _] => Some(Self::Pointer),
            [layout::LEDGERS, folder, piece] => {
                let (stem, digits) = folder.rsplit_once('-').filter(|(_, digits)| layout::is_short_hash(digits))?;
                // A ledger that was restored beside another of its name has the digits in its own name too.
                let stem = stem.strip_suffix(digits).and_then(|stem| stem.strip_suffix('-')).unwrap_or(stem);
                let server = stem.strip_prefix("server-").filter(|server| is_server(server))?;
                Some(Self::LedgerPiece { server, digits, offset: layout::parse_number(piece.strip_suffix(".lines")?)? })
            }
            [.., subfolder, recording, name] => {
                let is_recording = recording == "unknown" || recording.parse::<RecordingId>().is_ok();
                (is_recording && is_file(subfolder, name)).then_some(Self::File { subfolder, name })
            }
            _ => None,
        }
    }
}

fn is_server(name: &str) -> bool {
    (1..=SERVER_BYTES_MAX).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Whether a host could have a demo or an evidence file of this name in this subfolder.
pub fn is_file(subfolder: &str, name: &str) -> bool {
    match (subfolder, name.strip_suffix(".json")) {
        ("evidence", Some(stem)) => DemoName::parse(&format!("{stem}.reel")).is_some(),
        ("cases", Some(stem)) => stem.split_once('-').is_some_and(|(recording, hash)| {
            recording.len() == 10 && layout::is_hex(recording) && layout::is_short_hash(hash)
        }),
        _ => is_demo_folder(subfolder) && DemoName::parse(name).is_some(),
    }
}
