//! Any config file or ledger.

#![no_main]

use std::{fs, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use tickreel_host::{Config, Folder, verify_ledger};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fuzz_target!(|file: &[u8]| {
    let path = FOLDER.path().join("ledgers/a.ledger");
    fs::create_dir_all(FOLDER.path().join("ledgers")).and_then(|()| fs::write(&path, file)).unwrap();
    // No key file, or it would open whatever path the input spells.
    if let Ok(config) = Config::layers().file(&path).args(["game", "--replay-key-file="]).load() {
        assert!(config.settings().iter().all(|setting| !setting.value().is_empty()));
    }
    drop(verify_ledger(&path, &[], None));
    drop(Folder::new(&Config::layers().set("dir", FOLDER.path()).load().unwrap()).list());
});
