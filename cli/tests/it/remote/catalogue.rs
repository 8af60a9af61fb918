//! `find --catalogue` gives what `find` gives.

use std::fs;

use tickreel_recorder::Mark;
use tickreel_suite::{awkward::awkward_demos, growing::GrowingFile, http, scripted::Script, wait_until};

use super::serve;
use crate::support::Folder;

fn outcome(folder: &Folder, args: &str) -> (Option<i32>, String, String) {
    let run = folder.run(&format!("find {args}"));
    (run.code, run.out, run.err)
}

fn banned() -> Vec<u8> {
    let ban = Mark::new("ban", "").with_subject("acct-2").with_audience("staff");
    Script::new(1_772_323_200, &[("acct-2", "Große Eule")]).mark(9, ban).bytes()
}

#[test]
fn results_warnings_and_exit_codes_are_the_same_with_a_new_and_a_filled_catalogue() {
    let folder = Folder::new();
    let mut conditions =
        ["", "--player ada", "--player 5", "--player GROSSE", "--map DUNES", "--subject acct-2", "--date 2026-03-01Z"]
            .map(String::from)
            .to_vec();
    for (nth, demo) in awkward_demos().into_iter().enumerate() {
        fs::create_dir_all(folder.path(&format!("demos/{nth}"))).unwrap();
        // One of the split matches loses its second part.
        for (name, bytes) in demo.files.iter().filter(|(name, _)| nth != 5 || name != "match.part2.reel") {
            folder.write(&format!("demos/{nth}/{name}"), bytes);
        }
        if let Some(evidence) = demo.evidence.filter(|_| [2, 5].contains(&nth)) {
            folder.write(&format!("{nth}.json"), evidence.to_json());
            conditions.push(format!("--evidence {nth}.json"));
            conditions.extend(evidence.final_hash().map(|hash| format!("--hash {hash}")));
        }
    }
    folder.write("demos/banned.reel", banned());
    folder.write("demos/empty.reel", "");
    folder.write("demos/other.reel", "this is not a demo at all, whatever its name says");
    folder.run("redact demos/0/match.reel -o demos/redacted.reel").exits(0);
    let mut live = GrowingFile::create(&folder.path("demos/live.reel"), &banned());
    live.grow_to(50);
    conditions.extend(["--one-file", "--date never"].map(String::from));

    let plain = outcome(&folder, "demos");
    assert!(["damaged", "redacted", "parts", "unfinished"].iter().all(|state| plain.1.contains(state)), "{}", plain.1);
    assert_eq!(outcome(&folder, "demos --catalogue cache"), plain);
    for condition in conditions {
        let args = format!("demos --json {condition}");
        assert_eq!(outcome(&folder, &format!("{args} --catalogue cache")), outcome(&folder, &args), "{condition}");
    }
    live.grow_to(100);
    folder.write("demos/0/match.reel", banned());
    fs::remove_file(folder.path("demos/banned.reel")).unwrap();
    let args = "demos --json --subject acct-2";
    assert_eq!(outcome(&folder, &format!("{args} --catalogue cache")), outcome(&folder, args));
}

/// How much `find` reads from files, by the kernel's count.
#[cfg(target_os = "linux")]
fn bytes_read_by(folder: &Folder, args: &str) -> u64 {
    // A shell's count includes the children that it has waited for.
    let script = format!("\"$0\" find {args} >/dev/null && cat /proc/$$/io");
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_tickreel")]).current_dir(folder.path("")).output();
    let counts = String::from_utf8(output.unwrap().stdout).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
fn it_uses_the_catalogue_of_a_running_server() {
    let (folder, demos) = (Folder::new(), awkward_demos());
    for nth in 0..20 {
        fs::create_dir_all(folder.path(&format!("demos/{nth}"))).unwrap();
        for (name, file) in &demos[[0, 4][nth % 2]].files {
            folder.write(&format!("demos/{nth}/{name}"), file);
        }
    }
    let (_running, server) = serve(&folder, "demos --catalogue cache");
    wait_until("the server has read all", || http::get(server, "/", &[]).text().matches("<article").count() == 20);
    #[cfg(target_os = "linux")]
    if std::path::Path::new("/proc/self/io").exists() {
        let files = (0..20).flat_map(|nth| &demos[[0, 4][nth % 2]].files);
        let bytes: u64 = files.map(|(_, file)| file.len() as u64).sum();
        assert!(bytes_read_by(&folder, "demos") > bytes);
        assert!(bytes_read_by(&folder, "demos --catalogue cache") < bytes / 3);
    }
    folder.write("demos/1/new.reel", banned());
    for args in ["demos --player bo", "demos/1 --json"] {
        assert_eq!(outcome(&folder, &format!("{args} --catalogue cache")), outcome(&folder, args));
    }
    assert!(http::get(server, "/?player=eule", &[]).text().contains("1/new.reel"));
}

#[test]
fn a_damaged_catalogue_is_replaced_and_another_file_is_not() {
    let folder = Folder::new();
    folder.write("a.reel", banned());
    folder.write("cache.sqlite", "not a database");
    assert_eq!(outcome(&folder, ". --catalogue cache.sqlite"), outcome(&folder, "."));
    let before = folder.read("a.reel");
    for command in ["find", "serve --listen 0"] {
        folder.run(&format!("{command} . --catalogue a.reel")).exits(2).complains("a.reel: cannot use this catalogue");
    }
    assert_eq!((folder.read("a.reel"), folder.names()), (before, vec!["a.reel".into(), "cache.sqlite".into()]));
}
