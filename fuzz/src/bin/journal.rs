//! Any journal: it can be read, and a line that is added to it is found.

#![no_main]

use std::{fs, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use tickreel_host::{Config, Folder};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fuzz_target!(|file: &[u8]| {
    fs::write(FOLDER.path().join("journal.jsonl"), file).unwrap();
    let folder = Folder::new(&Config::layers().set("dir", FOLDER.path()).load().unwrap());
    let cases = folder.cases().unwrap();
    for case in cases.all() {
        let _ = (case.opening(), case.exhibit());
        for (_, link) in case.links() {
            // The desk names a file after the hash.
            assert!(link.hash().starts_with(link.label()) && link.hash().bytes().all(|byte| byte.is_ascii_hexdigit()));
            let _ = case.is_revoked(link);
        }
        let exhibits = case.exhibits().iter().chain(case.links().map(|(_, link)| link.exhibit()));
        let paths = exhibits.flat_map(|exhibit| exhibit.demos().chain(exhibit.evidence_file()));
        assert!(paths.into_iter().all(|path| path.is_relative() && path.components().count() == 2));
    }
    if let Some(case) = cases.all().first() {
        let noted = folder.add_case_note(case.name(), "fuzz", "note").unwrap();
        assert_eq!(noted.history().len(), case.history().len() + 1);
    }
});
