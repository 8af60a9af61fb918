//! Looks beside a match that lacks a part for files that a download has renamed.

use std::{fs, path::Path};

use bevy_tickreel::player::{Demo, Report};
use tickreel_review::renamed_parts::{self, original_match};

/// Names the files beside `path` that would be parts of its match but for their names. It reads the folder and those
/// files, so it must not run in a frame.
pub(crate) fn hint(path: &Path, report: &Report) -> Option<String> {
    let header = report.header().filter(|_| report.lacks_parts() || report.starts_late())?;
    let folder = path.parent()?;
    let entries = fs::read_dir(Path::new(".").join(folder)).ok()?.map_while(Result::ok);
    let own_match = original_match(path);
    let namesakes =
        entries.map(|entry| folder.join(entry.file_name())).filter(|file| original_match(file) == own_match);
    let has_same_header =
        |file: &Path| file.is_file() && Demo::open_file(file).is_ok_and(|demo| demo.header() == header);
    renamed_parts::hint(path, namesakes.collect(), has_same_header)
}

#[cfg(test)]
mod tests {
    use bevy_tickreel::player::{Checks, PartSource, verify_match};
    use tickreel_suite::parts::Parts;

    use super::*;

    #[test]
    fn a_part_that_a_download_renamed_is_named() {
        let folder = tempfile::tempdir().unwrap();
        Parts::plain().save(folder.path());
        let first = folder.path().join("match.reel");
        let hint_now = || hint(&first, &verify_match(&PartSource::find(&first), &Checks::new()).unwrap());
        assert_eq!(hint_now(), None);
        fs::rename(folder.path().join("match.part2.reel"), folder.path().join("Match.part2 (1).reel")).unwrap();
        assert!(hint_now().unwrap().contains("Match.part2 (1).reel"));
    }
}
