//! Any status file, of a server and of a push, with its writer alive and gone: it is judged, and its text is printable.

#![no_main]

use std::{
    fs::{self, File},
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use libfuzzer_sys::fuzz_target;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tickreel_host::status::{FolderStatus, Problem};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fuzz_target!(|file: &[u8]| {
    // The first line gets a correct checksum, so as to reach the parser.
    let line = file.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
    let checksum: String = Sha256::digest(line)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    let summed = [line, b"\n", checksum.as_bytes()].concat();
    // A reader waits for a living writer to replace a record that is damaged or its last, which would slow fuzzing.
    let mut is_running = false;
    for (bytes, is_locked) in [(file, false), (&summed, false), (&summed, true)] {
        let locks = [".status/server-main.status", ".pushed/push-0.status"].map(|name| {
            let path = FOLDER.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, bytes).unwrap();
            File::create(path.with_extension("lock")).unwrap()
        });
        if is_locked && is_running {
            locks[0].lock().unwrap();
        }
        let status = FolderStatus::read(FOLDER.path(), SystemTime::UNIX_EPOCH + Duration::from_secs(1)).unwrap();
        assert!(status.servers().len() == 1 && status.pushes().len() == 1);
        assert_eq!(status.is_well(), status.problems().is_empty());
        for problem in [status.problems(), status.notices()].concat() {
            assert!(Problem::KINDS.contains(&problem.kind()) && !problem.message().contains(char::is_control));
        }
        serde_json::to_string(&status).unwrap();
        is_running = status.problems().iter().any(|problem| problem.message().contains("without shutting down"));
    }
});
