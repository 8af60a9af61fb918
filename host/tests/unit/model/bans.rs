//! Rule 3: each ban ends in evidence, or in a hold on the part that has its tick.

use std::path::{Path, PathBuf};

use tickreel_format::RecordingId;
use tickreel_player::Demo;

use super::disk::holds;
use crate::{HostEvent, SavedClip};

pub struct Ban {
    pub clip: SavedClip,
    pub recording: RecordingId,
    pub tick: u64,
    /// Whether it names an earlier tick.
    pub is_late: bool,
    /// Whether the settings ask for its tick to be in a match file.
    pub is_wanted: bool,
}

/// Checks bans that have had the time to settle, and says how each ended. `matches` has every match file that was ever
/// written.
pub fn check(bans: &[Ban], root: &Path, matches: &[(PathBuf, Demo)], events: &[HostEvent]) -> Vec<&'static str> {
    let all_holds = holds(root);
    let told: Vec<_> = events.iter().map(HostEvent::to_string).collect();
    let outcome = |ban: &Ban| {
        let name = ban.clip.label();
        let is_held =
            |path: &Path| path.exists() && all_holds.iter().any(|(demo, hold)| path.ends_with(demo) && hold == name);
        let has_tick = |demo: &Demo| {
            if ban.is_late {
                demo.header().recording_id() == ban.recording
                    && demo.ticks().is_some_and(|ticks| ticks.contains(&ban.tick))
            } else {
                // A file may have only half of a tick, and the ban's mark shows which half.
                demo.marks().any(|mark| mark.label() == name)
            }
        };
        let parts: Vec<_> = matches.iter().filter(|(_, demo)| has_tick(demo)).map(|(path, _)| path).collect();
        match ban.clip.result().unwrap_or_else(|| panic!("{name} has no result")) {
            Ok(evidence) => {
                assert!(evidence.ticks().unwrap().contains(&ban.tick) && evidence.moment() == Some(ban.tick), "{name}");
                let Some(path) = evidence.path() else {
                    assert!(
                        parts.iter().any(|part| is_held(part)),
                        "{name} has evidence that is not held in {parts:?}"
                    );
                    return "evidence from the match";
                };
                assert!(is_held(path) && has_tick(&Demo::open_file(path).unwrap()), "{name}: {path:?}");
                "evidence"
            }
            Err(error) => {
                if parts.iter().any(|part| is_held(part)) {
                    return "stand-in";
                }
                // A tick that is in no part is a loss under the first rule. A disk that hangs until the process ends
                // can take no hold, and the host must say so.
                let is_told = told.iter().any(|line| line.contains(&format!("may not be held as \"{name}\"")));
                assert!(parts.is_empty() || !ban.is_wanted || is_told, "{name} ({error}) is not held in {parts:?}");
                "nothing to hold"
            }
        }
    };
    bans.iter().map(outcome).collect()
}
