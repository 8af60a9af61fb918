//! Any file name in a host's folder, where demos, holds and retention's notes are all known by their names.

#![no_main]

use std::fs;

use libfuzzer_sys::fuzz_target;
use tickreel_host::{Config, Folder};

fuzz_target!(|name: &str| {
    if name.contains(['/', '\\']) {
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let folders = ["", "matches", "holds"].map(|folder| root.path().join(folder));
    folders.iter().try_for_each(fs::create_dir_all).unwrap();
    for folder in folders {
        // The file system refuses some names.
        drop(fs::write(folder.join(name), ""));
    }
    // No disk has this much room, so retention acts on whatever it finds.
    let config = Config::layers().set("dir", root.path()).set("min_free_mib", "1000000000").load().unwrap();
    drop(Folder::new(&config).prune());
});
