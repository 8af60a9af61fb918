//! `tickreel config`, and the layers that the host's commands share.

use serde_json::json;

use crate::support::{Folder, Run};

#[test]
fn each_value_names_the_last_layer_that_set_it() {
    let folder = Folder::new();
    folder.write("a.toml", "ring_seconds = 1\nring_mib = 2\nchunk_kib = 3\n");
    let run = |args: &str| {
        let mut command = folder.command(args);
        Run::from(command.env("TICKREEL_RING_MIB", "20").env("TICKREEL_CHUNK_KIB", "30").output().unwrap()).quiet()
    };
    let all = run("config --replay-chunk-kib 300 --config a.toml --json").json();
    assert_eq!(all["ring_seconds"], json!({"value": 1, "layer": "file", "origin": "file a.toml, line 1"}));
    let found =
        ["ring_mib", "chunk_kib", "keep_days", "enabled"].map(|name| [&all[name]["value"], &all[name]["layer"]]);
    assert_eq!(json!(found), json!([[20, "environment"], [300, "flag"], ["off", "default"], [true, "default"]]));
    run("config --replay-chunk-kib=300")
        .prints("# flag --replay-chunk-kib")
        .prints("# environment variable TICKREEL_RING_MIB");
}

#[test]
fn the_plain_output_is_a_config_file_that_gives_the_same_values() {
    let folder = Folder::new();
    folder.write("a.toml", folder.run("config --replay-dir a\"\\é#\u{202e} --replay-keep-days 0.5").quiet().out);
    let again = folder.run("config --config a.toml --json").quiet();
    assert!(!again.out.contains('\u{202e}'));
    assert!(again.json()["dir"]["value"] == "a\"\\é#\u{202e}" && again.json()["keep_days"]["value"] == 0.5);
    assert!(again.json().as_object().unwrap().values().all(|setting| setting["layer"] == "file"));
}

#[test]
fn a_wrong_setting_exits_2_and_makes_nothing() {
    let folder = Folder::new();
    for command in ["config", "host", "list", "prune", "hold a b", "release a"] {
        let run = folder.run(&format!("{command} --replay-ring-secs 5")).exits(2);
        assert_eq!(run.complains("the nearest is --replay-ring-seconds").out, "");
        folder.run(&format!("{command} --config absent.toml")).exits(2).complains("absent.toml");
    }
    assert_eq!(folder.names().len(), 0);
}

#[test]
fn other_commands_refuse_the_hosts_flags() {
    for args in ["keygen key --replay-dir a", "--replay-dir a keygen key", "record list --tick-rate 1 --replay-dir a"] {
        Folder::new().run(args).exits(2).complains("unexpected argument '--replay-dir'");
    }
}

#[test]
fn a_secret_key_is_never_shown() {
    let folder = Folder::new();
    folder.run("keygen key").exits(0);
    let key = String::from_utf8(folder.read("key")).unwrap();
    let digits = &key.trim().rsplit(':').next().unwrap()[..32];
    let runs = [
        folder.run("config --replay-key-file key").quiet(),
        folder.run("config --config key").exits(2),
        folder.host("--replay-key-file key", &key),
    ];
    assert!(runs.iter().all(|run| !run.out.contains(digits) && !run.err.contains(digits)), "{runs:?}");
}
