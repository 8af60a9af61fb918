//! `*` and `?` in arguments, which the command expands on Windows and leaves to the shell elsewhere.

use std::fs;

use crate::support::{Folder, chat_line};

fn demos(names: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("ban.json", folder.record("first", chat_line(7)).quiet().out);
    for name in names {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, folder.read("first"));
    }
    folder
}

#[cfg(not(windows))]
#[test]
fn a_pattern_that_the_shell_has_left_is_a_files_name() {
    demos(&["a.reel"]).run("info *.reel").exits(2).complains("*.reel");
}

#[cfg(windows)]
#[test]
fn a_pattern_gives_the_matching_paths_in_order() {
    let folder =
        demos(&["b.reel", "A.REEL", "-c.reel", ".hidden.reel", "eu/m/[1]+é.reel", "us/m/22.reel", "us/x.reel"]);
    let paths = |pattern: &str| -> Vec<String> {
        let path =
            |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["path"].as_str().unwrap().into();
        folder.run(&format!("verify {pattern} --json")).exits(0).out.lines().map(path).collect()
    };
    assert_eq!(paths("*.reel"), ["./-c.reel", "A.REEL", "b.reel"]);
    assert_eq!(paths(r"*\m\*.reel b.re?l"), ["eu/m/[1]+é.reel", "us/m/22.reel", "b.reel"]);
    assert_eq!(paths("eu/m/[1]+?.*"), ["eu/m/[1]+é.reel"]);
    assert_eq!(paths(r".\.h*"), ["./.hidden.reel"]);

    let verbatim = folder.path("us").canonicalize().unwrap();
    for name in ["x.reel", "*.reel"] {
        assert!(folder.command("verify").arg(verbatim.join(name)).output().unwrap().status.success());
    }
    folder.run("verify b.reel *.none").exits(2).complains("*.none: no file matches");
}

#[cfg(windows)]
#[test]
fn a_pattern_can_fill_single_arguments_and_flags() {
    let folder = demos(&["a.reel", "b.reel"]);
    folder.run("diff *.reel").quiet();
    folder.run("info a*").quiet();
    folder.run("info *.reel").exits(2).complains("b.reel");
    folder.run("verify --evidence *.json *.reel").quiet();
    folder.run("verify *.reel --evidence=*.json").quiet();
    folder.write("other.json", folder.read("ban.json"));
    folder.run("verify a.reel --evidence *.json").exits(2).complains("--evidence takes one path, and *.json matches 2");
}

#[test]
fn only_paths_are_expanded() {
    let folder = demos(&["a.reel"]);
    folder.run("record b.reel --input in.jsonl --tick-rate 10 --map *.reel --game=a.ree?").quiet();
    let info = folder.run("info b.reel --json").json();
    assert_eq!([&info["map"], &info["game"]], ["*.reel", "a.ree?"]);
}
