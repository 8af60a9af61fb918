//! The file beside a bug report, which says who added it and what it covers. `docs/desk-bug-reports.md` specifies it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tickreel_player::RecordingId;

pub const VERSION: u32 = 1;
/// Several times what the most spans and the longest names take.
pub const FACTS_BYTES_MAX: usize = 64 << 10;

/// Times are seconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub version: u32,
    pub added: u64,
    /// The account that added it.
    pub by: String,
    /// What the file was called on that person's computer.
    pub file_name: String,
    /// Who the recording says that the player is. Both are empty if it does not say.
    pub player_id: String,
    pub player_name: String,
    pub spans: Vec<Span>,
    /// Where its match was last seen, from the served folder and with a `/` at its end. Empty for the served folder itself.
    #[serde(default)]
    pub folder: String,
    /// Since when the desk has found none of its matches.
    pub unmatched_since: Option<u64>,
}

/// A stretch of one server's recording that the report covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub recording_id: RecordingId,
    pub first_tick: u64,
    pub last_tick: u64,
}

impl Facts {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        if bytes.len() > FACTS_BYTES_MAX {
            return Err(format!("it is larger than {FACTS_BYTES_MAX} bytes"));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let invalid = |error| format!("it is not valid: {error}");
        let Versioned { version } = serde_json::from_slice(json).map_err(invalid)?;
        if version != VERSION {
            return Err(format!("it has version {version}, and this tickreel reads only version {VERSION}"));
        }
        serde_json::from_slice(json).map_err(invalid)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec_pretty(self).expect("strings and numbers are valid JSON");
        json.push(b'\n');
        json
    }
}

impl Span {
    /// Whether a demo of this recording, with these ticks, has any tick of the span.
    pub fn overlaps(&self, recording: RecordingId, ticks: Option<&RangeInclusive<u64>>) -> bool {
        self.recording_id == recording
            && ticks.is_some_and(|ticks| self.first_tick <= *ticks.end() && *ticks.start() <= self.last_tick)
    }
}
