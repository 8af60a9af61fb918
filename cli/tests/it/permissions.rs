//! A copy with private channels is no more readable than its source.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};

use tickreel_player::{Demo, Edit};

use crate::support::{Folder, Run, long_match};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// `demos/m.reel`, whose chat is private, and its evidence, both with this mode.
fn private_match(mode: u32) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("demos")).unwrap();
    folder.write("demos/m.json", folder.record("demos/m.reel --audience chat=staff", long_match()).quiet().out);
    for (name, mode) in [("demos", 0o755), ("demos/m.reel", mode), ("demos/m.json", mode)] {
        fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
    }
    folder
}

fn run_with_umask(folder: &Folder, umask: u32, args: &str) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("umask {umask:o}; exec \"$0\" {args}"), env!("CARGO_BIN_EXE_tickreel")]);
    let run = Run::from(shell.current_dir(folder.path("")).output().unwrap()).exits(0);
    assert!(!run.err.contains("others may read it"), "{}", run.err);
    run
}

#[test]
fn a_private_copy_takes_its_sources_permissions_and_a_public_one_the_usual() {
    for (source, umask) in [(0o600, 0o022), (0o640, 0o022), (0o644, 0o022), (0o644, 0o027)] {
        let folder = private_match(source);
        for (args, expected) in [
            ("cut --to 300", source),
            ("recover", source),
            ("redact --keep staff", source),
            ("report --audience staff", source),
            ("redact", 0o666),
            ("report", 0o666),
        ] {
            run_with_umask(&folder, umask, &format!("{args} demos/m.reel -o out"));
            assert_eq!(mode(&folder.path("out")), expected & !umask, "{args} of {source:o}");
            fs::remove_file(folder.path("out")).unwrap();
        }
        assert_eq!(folder.names(), ["demos", "in.jsonl"]);
    }
}

#[test]
fn the_library_saves_copies_by_the_same_rule() {
    let folder = private_match(0o600);
    let demo = Demo::open_file(folder.path("demos/m.reel")).unwrap();
    Edit::new().cut(0..=300).save(&demo, folder.path("private.reel")).unwrap();
    Edit::new().redact().save(&demo, folder.path("public.reel")).unwrap();
    assert_eq!(mode(&folder.path("private.reel")), 0o600);
    assert_eq!(mode(&folder.path("public.reel")), mode(&folder.path("in.jsonl")));
}

#[cfg(feature = "remote")]
#[test]
fn pushing_to_a_folder_keeps_demos_and_evidence_as_private_as_they_were() {
    for (source, folder_mode, expected) in [(0o640, 0o755, 0o640), (0o644, 0o755, 0o644), (0o644, 0o700, 0o600)] {
        let folder = private_match(source);
        fs::set_permissions(folder.path("demos"), Permissions::from_mode(folder_mode)).unwrap();
        let pushed = crate::host::parse_lines(&run_with_umask(&folder, 0o022, "push demos archive --json").out);
        let modes: Vec<_> = pushed.iter().map(|line| mode(Path::new(line["url"].as_str().unwrap()))).collect();
        assert_eq!(modes, [expected; 2]);
    }
}
