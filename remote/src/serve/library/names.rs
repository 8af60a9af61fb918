//! What a file's name says: whether it may be served, and whether it is a host's match.

use tickreel_files as files;
use tickreel_format::RecordingId;
use tickreel_player::PartSource;

use crate::serve::plain_path::is_plain;

/// The folders of a host or a desk whose names or contents can tell of an accusation.
const PRIVATE_FOLDERS: [&str; 5] = ["clips", "evidence", "ledgers", "cases", "holds"];

/// Whether a name could be a demo's.
pub(super) fn is_servable(name: &str) -> bool {
    is_plain(name) && files::has_extension(name.as_ref(), "reel")
}

/// Whether a file is one that a host wrote into its `matches` folder, there or where `push` has put it. `served` is the
/// last step of the served folder's own path.
///
/// The file must lie directly in `matches`, apart from the recording's folder that `push` adds. A folder that only
/// happens to be named `matches` may hold whole hosts' folders.
pub(super) fn is_hosts_match(served: Option<&str>, name: &str) -> bool {
    let mut folders = name.rsplit('/').skip(1).peekable();
    folders.next_if(|folder| folder.parse::<RecordingId>().is_ok());
    let mut folders = folders.chain(served);
    folders.next() == Some("matches") && folders.all(|folder| !PRIVATE_FOLDERS.contains(&folder))
}

/// The name of the part with this number of the match that the file `name` belongs to.
pub fn name_of_part(name: &str, number: u32) -> String {
    PartSource::file(name).path_of_part(number).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use tickreel_suite::game::Match;

    use super::*;

    #[test]
    fn only_a_hosts_matches_are_matches_wherever_they_were_pushed() {
        let id = Match::plain(1).evidence.recording_id().to_string();
        let is_match = |served, name: &str| is_hosts_match(served, &name.replace("ID", &id));
        for name in ["matches/a.reel", "matches/ID/a.reel", "eu/matches/ID/a.part2.reel", "matches/matches/ID/a.reel"] {
            assert!(is_match(None, name) && is_match(Some("fleet"), name), "{name}");
        }
        for name in ["a.reel", "ID/a.reel"] {
            assert!(is_match(Some("matches"), name) && !is_match(Some("fleet"), name) && !is_match(None, name));
        }
        for name in [
            "evidence/ID/a.reel",
            "clips/a.reel",
            "exports/ID/a.reel",
            "matches/evidence/ID/a.reel",
            "matches/exports/ID/a.reel",
            "matches/ID/ID/a.reel",
            "evidence/matches/a.reel",
            "cases/7/matches/ID/a.reel",
        ] {
            assert!(!is_match(None, name) && !is_match(Some("matches"), name), "{name}");
        }
        assert!(!is_match(Some("evidence"), "matches/a.reel"));
    }

    #[test]
    fn every_other_folder_of_a_host_is_private() {
        assert!(files::HOST_SUBFOLDERS.iter().all(|name| *name == "matches" || PRIVATE_FOLDERS.contains(name)));
    }
}
