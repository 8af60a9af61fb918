//! `tickreel open`

use std::{fs, path::Path};

use tickreel_recorder::{Header, Recorder, TickRate};
use tickreel_suite::golden;

use crate::support::{Folder, Run};

fn record(folder: &Folder, name: &str, game: &str, build: &str) {
    let header = Header::new(game, "dm_box", TickRate::hz(10)).with_build(build);
    let mut recorder = Recorder::builder(header).file(folder.path(name)).start().unwrap();
    recorder.advance(0, |_| {});
    recorder.finish().wait().unwrap();
}

fn dry_run(folder: &Folder) -> Run {
    folder.run("open a.reel --viewers viewers.toml --dry-run --json")
}

#[test]
fn the_viewer_that_names_the_build_most_exactly_is_chosen() {
    let list = fs::read(golden::path("../v2/viewers/viewers.toml")).unwrap();
    for (game, build, line, program) in [
        ("arena", "2.0", Some(2), "arena-viewer"),
        ("arena", "", Some(2), "arena-viewer"),
        ("Arena", "1.1", Some(6), "builds/1/arena-viewer"),
        ("arena", "1.4.2", Some(11), "arena-1.4/arena"),
        ("arena", "1.5-RC1", Some(11), "arena-1.4/arena"),
        ("arena", "1.10", Some(18), "arena-1.10"),
        ("*", "*", None, &format!("tickreel-view{}", std::env::consts::EXE_SUFFIX)),
    ] {
        let folder = Folder::new();
        folder.write("viewers.toml", &list);
        record(&folder, "a.reel", game, build);
        let found = dry_run(&folder).exits(0).json();
        assert_eq!((found["line"].as_u64(), found["build"].as_str()), (line, Some(build)));
        let found = Path::new(found["program"].as_str().unwrap());
        assert!(found.ends_with(program), "{found:?}");
        assert!(found.is_absolute() || !program.contains('/'), "{found:?}");
    }
}

#[test]
fn a_missing_build_is_named_with_those_that_are_there() {
    let folder = Folder::new();
    folder.write("viewers.toml", "[[viewer]]\ngame = 'arena'\nbuild = ['1', '2.*']\nprogram = 'a'");
    record(&folder, "a.reel", "arena", "3\u{1b}[2J");
    dry_run(&folder).exits(0).complains(r#"no viewer for build "3\u{1b}[2J" of "arena", only for "1", "2.*""#);
}

#[test]
fn a_list_as_people_save_it_works_or_names_its_mistake() {
    let folder = Folder::new();
    record(&folder, "a.reel", "arena", "1");
    let typed = "\u{feff}\r\n[[Viewer]]\r\nGame = 'arena'\r\n\r\nBUILD = 1\r\nProgram = 'é'";
    for bytes in [typed.into(), typed.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        folder.write("viewers.toml", bytes);
        assert_eq!(dry_run(&folder).quiet().json()["program"], "é");
    }
    for (text, message) in [
        ("[viewer]\ngame = 'a'", "line 1: start each viewer with the line [[viewer]]"),
        ("\n[[viewer]]\ngame = 'a'", "the viewer on line 2: it needs `program`"),
        ("[[viewer]]\nprogram = 'a'", "it needs `game`"),
        ("[[viewer]]\ngame = 'a'\nGame = 'b'", "it has `game` twice"),
        ("[[viewer]]\nbiuld = '1'", "`biuld` is unknown"),
        ("[[viewer]]\nargs = '--a --b'", "`args` must be a list"),
        ("[[viewer]]\ngame = 'a'\nprogram = 'a'\nbuild = '*.1'", "can only end a build"),
        ("[[viewer]]\nprogram = \"C:\\new\\test\"", "single quotes"),
        ("[[viewer]]\nprogram = \"C:\\Games\"", "line 2: it is not TOML"),
    ] {
        folder.write("viewers.toml", text);
        dry_run(&folder).exits(2).complains("viewers.toml: ").complains(message);
    }
    folder.run("open a.reel --viewers none.toml").exits(2).complains("none.toml: cannot read");
}

/// These start shell scripts as viewers.
#[cfg(unix)]
mod starting {
    use std::{os::unix::fs::symlink, process::Command};

    use super::*;

    /// A folder with a config folder, and a copy of the command that has no `tickreel-view` beside it.
    fn home(list: &str) -> Folder {
        let folder = Folder::new();
        fs::create_dir_all(folder.path(".config/tickreel/work")).unwrap();
        fs::create_dir(folder.path("bin")).unwrap();
        folder.write(".config/tickreel/viewers.toml", list);
        // Another process does the copying, since a file that this one has had open for writing may still be held by a
        // child that another test is starting, and then it cannot be run.
        let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_tickreel")).arg(folder.path("tickreel")).status();
        assert!(copied.unwrap().success());
        folder
    }

    fn open(folder: &Folder, args: &[&str]) -> Run {
        let mut command = Command::new(folder.path("tickreel"));
        command.arg("open").args(args).current_dir(folder.path(""));
        command.env_clear().env("HOME", folder.path("")).env("PATH", folder.path("bin")).output().unwrap().into()
    }

    #[test]
    fn a_viewer_gets_only_what_the_user_gave() {
        let folder = home(
            r#"[[viewer]]
            game = "$(touch pwned)"
            program = "/bin/sh"
            args = ["-c", 'printf "%s\n" "$PWD" "$@"', "sh", "--demo={demo}", "{build}"]
            dir = "work""#,
        );
        let name = "--size {demo} ;.reel";
        record(&folder, name, "$(touch pwned)", "--frames /");
        let top = folder.path("").canonicalize().unwrap();
        let run = open(&folder, &[&format!("./{name}"), "--", "--at", "1:30"]).quiet();
        assert_eq!(
            run.out,
            format!("{0}/.config/tickreel/work\n--demo={0}/{name}\n{{build}}\n--at\n1:30\n", top.display())
        );
    }

    #[test]
    fn the_generic_viewer_stands_in_and_a_list_beside_the_demo_is_ignored() {
        let folder = home("[[viewer]]\ngame = 'arena'\nbuild = 1\nprogram = './gone'");
        folder.write("viewers.toml", "[[viewer]]\ngame = 'arena'\nprogram = '/bin/false'");
        symlink("/bin/false", folder.path("gone")).unwrap();
        record(&folder, "1.reel", "arena", "1");
        record(&folder, "2.reel", "arena", "2");
        open(&folder, &["2.reel"]).exits(2).complains("build \"2\"").complains("cargo install");

        symlink("/bin/echo", folder.path("bin/tickreel-view")).unwrap();
        open(&folder, &["2.reel"]).exits(0).complains("no viewer for build \"2\" of \"arena\"").prints("/2.reel\n");
        open(&folder, &["1.reel"]).exits(0).complains("build \"1\" of \"arena\" is missing").prints("/1.reel\n");
        folder.run("cut 2.reel --from 0 -o 2.zip").exits(0);
        open(&folder, &["2.zip"]).exits(0).complains("build \"2\"").prints("/2.zip\n");

        symlink("/bin/false", folder.path("tickreel-view")).unwrap();
        open(&folder, &["2.reel"]).exits(1).complains("tickreel-view failed");
    }
}
