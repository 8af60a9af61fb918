//! Any config file or ledger.

#![no_main]

use std::{fs, sync::LazyLock, time::SystemTime};

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use tickreel_host::{Config, Folder, audit::Audit, verify_ledger};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fuzz_target!(|file: &[u8]| {
    let path = FOLDER.path().join("ledgers/a.ledger");
    fs::create_dir_all(FOLDER.path().join("ledgers")).and_then(|()| fs::write(&path, file)).unwrap();
    // No key file, or it would open whatever path the input spells.
    if let Ok(config) = Config::layers().file(&path).args(["game", "--replay-key-file="]).load() {
        assert!(config.settings().iter().all(|setting| !setting.value().is_empty()));
    }
    let alone = verify_ledger(&path, &[], None);
    let audit = Audit::new(FOLDER.path(), &[], None, SystemTime::now()).unwrap();
    assert_eq!(format!("{alone:?}"), format!("{:?}", audit.ledgers()[0].1));
    // The folder has no demos, so a whole ledger has a line and notes a deletion.
    if let Ok(report) = alone {
        assert!(report.present() == 0 && !(report.is_whole() && report.deleted().is_empty()));
    }
    drop(Folder::new(&Config::layers().set("dir", FOLDER.path()).load().unwrap()).list());
});
