//! Layers, their order, and errors that say what to write instead.

use std::{fs, path::Path};

use tickreel_host::{Config, ConfigLayers, ErrorKind, Header, Host, Offence, Origin, TickRate};
use tickreel_recorder::SecretKey;

fn value(config: &Config, name: &str) -> (String, Origin) {
    let setting = config.settings().iter().find(|setting| setting.name() == name).unwrap();
    (setting.value(), setting.origin().clone())
}

fn from_file(bytes: impl AsRef<[u8]>) -> Result<Config, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("replay.toml"), bytes).unwrap();
    Config::layers().file(folder.path().join("replay.toml")).load().map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(layers: ConfigLayers, parts: &[&str]) {
    let error = layers.load().unwrap_err();
    assert!(error.kind() == ErrorKind::Config && parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn later_layers_win_and_each_value_knows_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("replay.toml");
    fs::write(&path, "ring_seconds = 100\nring_mib = 1_000\nbudget_mib = 0.5e3\ndir = 'demos'").unwrap();
    let layers = Config::layers().args(["+map", "x", "--replay-ring-seconds", "300"]).file(&path);
    let layers = layers.env([
        ("TICKREEL_RING_SECONDS", "200"),
        ("TICKREEL_RING_MIB", "20"),
        ("TICKREEL_DIR", ""),
        ("PATH", "/"),
    ]);
    let config = layers.set("budget_mib", "1").set("keyframe_seconds", "3").load().unwrap();
    assert_eq!(value(&config, "ring_seconds"), ("300".into(), Origin::Flag("--replay-ring-seconds".into())));
    assert_eq!(value(&config, "ring_mib"), ("20".into(), Origin::Environment("TICKREEL_RING_MIB".into())));
    assert_eq!(value(&config, "budget_mib"), ("500".into(), Origin::File(path, 3)));
    assert_eq!(value(&config, "keyframe_seconds"), ("3".into(), Origin::Game));
    assert_eq!(value(&config, "fsync"), ("\"segment\"".into(), Origin::Default));
    assert_eq!(config.dir(), folder.path().join("demos"));
}

#[test]
fn flags_are_picked_out_of_the_games_own() {
    let args = "--port 7 --replay-record-empty map.bsp --replay-enabled off --replay-dir=a=b --replays -- --replay-x"
        .split(' ');
    let config = Config::layers().args(args.clone()).load().unwrap();
    assert_eq!(
        (value(&config, "record_empty").0, config.is_enabled(), config.dir()),
        ("true".into(), false, Path::new("a=b"))
    );
    assert_eq!(Config::other_args(args), ["--port", "7", "map.bsp", "--replays", "--", "--replay-x"]);
    assert_refused(Config::layers().args(["--replay-dir", "--port"]), &["flag --replay-dir", "needs a single value"]);
}

#[test]
fn a_flag_or_a_variable_can_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, none] = ["a", "b", "none"].map(|name| folder.path().join(name));
    fs::write(&a, "server = 'a'").and(fs::write(&b, "server = 'b'")).unwrap();
    let layers = Config::layers().optional_file(&none);
    assert!(layers.clone().load().is_ok());
    let layers = layers.env([("TICKREEL_CONFIG", &a)]);
    assert_eq!(value(&layers.clone().load().unwrap(), "server").0, "\"a\"");
    assert_eq!(value(&layers.args([Path::new("--replay-config"), &b]).load().unwrap(), "server").0, "\"b\"");
    assert_refused(Config::layers().file(&none), &["cannot read the config file", "none"]);
}

#[test]
fn an_unknown_key_is_named_with_its_layer_and_the_nearest() {
    let error = from_file("\nring_secs = 5").unwrap_err();
    assert!(error.ends_with("line 2: there is no setting \"ring_secs\"; the nearest is ring_seconds"), "{error}");
    assert_refused(
        Config::layers().env([("TICKREEL_BUDGET", "1")]),
        &["variable TICKREEL_BUDGET", "is TICKREEL_BUDGET_MIB"],
    );
    for (typo, meant) in [
        ("directory", "dir"),
        ("keyfile", "key-file"),
        ("compresion", "compression"),
        ("postroll", "post-roll-seconds"),
    ] {
        let flag = format!("--replay-{typo}");
        assert_refused(
            Config::layers().args([&flag, "1"]),
            &[&format!("flag {flag}:"), &format!("is --replay-{meant}")],
        );
    }
}

#[test]
fn a_bad_value_is_named_with_its_layer_and_what_is_allowed() {
    for (flag, allowed) in [
        ("chunk-kib=9000", "from 1 to 8192; the nearest is 8192"),
        ("ring-seconds=-1", "the nearest is 0"),
        ("ring-seconds=NaN", "a number from 0"),
        ("ring-seconds=inf", "the nearest is 86400"),
        ("ring-seconds=5m", "without a unit"),
        ("compression=2.5", "a whole number from 1 to 19, or off"),
        ("fsync=segmnt", "the nearest is segment"),
        ("enabled=maybe", "true or false"),
        ("server=../x", "letters from a to z"),
        ("dir=", "a path"),
    ] {
        let name = flag.split('=').next().unwrap();
        let parts = [&format!("flag --replay-{name}: {} is", name.replace('-', "_")), allowed];
        assert_refused(Config::layers().args([format!("--replay-{flag}")]), &parts);
    }
}

#[test]
fn a_file_works_as_people_save_it() {
    let text = "# ours\r\n\r\n  Ring-Seconds = \"90\"  \r\nFSYNC = 'Chunk'\r\ncompression = false";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
    {
        let config = from_file(bytes).unwrap();
        assert_eq!(
            ["ring_seconds", "fsync", "compression"].map(|name| value(&config, name).0),
            ["90", "\"chunk\"", "\"off\""]
        );
    }
    for (text, cause) in [
        ("dir = \"C:\\demos\"", "single quotes"),
        ("dir = \"C:\\temp\"", "single quotes"),
        ("```toml\nring_mib = 1\n```", "Markdown fence"),
        ("ring_mib\u{a0}= 1", "no-break"),
        ("dir = “x”", "curly quotes"),
        ("d\0i\0r\0", "needs a byte order mark"),
        ("[replay]\ndir = 'x'", "in no [table]"),
        ("dir = ['x']", "needs a single value"),
        ("ring_mib = 1\nRING_MIB = 2", "line 2: ring_mib is set twice"),
        ("\n\nfsync = chunk", "line 3: it is not TOML"),
        (&"#".repeat(70_000), "larger than 64 KiB"),
        (&format!("dir = {}", "[".repeat(60_000)), "it is not TOML"),
    ] {
        let error = from_file(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_it_prints_reads_back_and_the_manual_has_every_default() {
    let printed = |config: &Config| {
        config.settings().iter().map(|each| format!("{} = {}\n", each.name(), each.value())).collect::<String>()
    };
    let config =
        Config::layers().set("dir", std::env::temp_dir().join("a \"b\"\\ 好")).set("keep_days", "0.5").load().unwrap();
    assert_eq!(printed(&from_file(printed(&config)).unwrap()), printed(&config));
    let manual = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/operating.md")).unwrap();
    for setting in Config::default().settings() {
        assert!(manual.contains(&format!("| `{}` | `{}` |", setting.name(), setting.value())), "{setting:?}");
    }
}

#[test]
fn a_secret_in_the_wrong_place_is_never_repeated() {
    let text = SecretKey::generate().unwrap().to_file_text();
    let digits = text.trim().rsplit(':').next().unwrap();
    let mut errors = vec![from_file(&text).unwrap_err(), from_file(format!("{digits} = 1")).unwrap_err()];
    for name in ["KEY_FILE", "KEY", "CONFIG", "SERVER", "DIR"] {
        for secret in [&*text, digits] {
            errors.push(Config::layers().env([(format!("TICKREEL_{name}"), secret)]).load().unwrap_err().to_string());
        }
    }
    assert!(errors.iter().all(|error| !error.contains(&digits[..16])), "{errors:?}");
    assert_refused(Config::layers().set("key_file", "missing.key"), &["key_file missing.key: cannot read it"]);
}

#[test]
fn the_recorder_takes_every_value_that_the_config_does() {
    for extreme in ["-1e30", "1e30"] {
        let folder = tempfile::tempdir().unwrap();
        let mut layers = Config::layers().set("dir", folder.path());
        for setting in Config::default().settings() {
            let error = Config::layers().set(setting.name(), extreme).load().err().map(|error| error.to_string());
            if let Some((_, nearest)) = error.as_ref().and_then(|error| error.split_once("the nearest is ")) {
                layers = layers.set(setting.name(), nearest);
            }
        }
        let mut host = Host::start(layers.load().unwrap());
        host.begin(Header::new("game", "map", TickRate::hz(u32::MAX)));
        host.advance(u64::MAX - 1, |_| {});
        let clip = host.save_evidence(Offence::ban("1"));
        host.shut_down();
        assert!(clip.result().unwrap().is_ok(), "{clip:?}");
    }
}

#[test]
fn off_touches_nothing_and_asks_for_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let layers =
        Config::layers().set("dir", folder.path().join("x")).set("enabled", "false").set("key_file", "missing");
    let mut host = Host::start(layers.load().unwrap());
    host.begin(Header::new("game", "map", TickRate::hz(64)));
    host.advance(0, |_| panic!("no keyframe is wanted"));
    host.join("7", "Ada");
    host.tend();
    assert_eq!(host.save_evidence(Offence::ban("1")).result().unwrap().unwrap_err().kind(), ErrorKind::Recording);
    assert_eq!(host.console("replay status").unwrap(), "recording is off");
    assert!(!host.is_recording() && host.next_event().is_none() && !Config::off().is_enabled());
    drop(host);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn settings_are_typed_and_a_tool_can_override_the_folder_and_the_key() {
    use tickreel_host::{Origin, SettingValue};

    let flags = ["--replay-budget-mib=1.5", "--replay-queue-mib=0.5", "--replay-dir=a", "--replay-key-file=missing"];
    let layers = Config::layers().args(flags);
    assert!(layers.clone().set("enabled", "false").load().is_ok());
    assert!(layers.clone().set("enabled", "false").read_key(true).load().is_err());
    let config = layers.read_key(false).load().unwrap().with_dir("--b ");

    assert_eq!(config.queue_bytes(), 512 << 10);
    assert_eq!(config.dir().to_str(), Some("--b "));
    assert_eq!(config.setting("dir").unwrap().origin(), &Origin::Override);
    let budget = config.setting("Budget-MiB").unwrap();
    assert_eq!((budget.typed_value(), &*budget.flag()), (&SettingValue::Number(1.5), "--replay-budget-mib"));
    for setting in config.settings() {
        assert_eq!(serde_json::to_string(setting.typed_value()).unwrap(), setting.value());
    }
}

#[test]
fn the_variables_of_a_kubernetes_service_are_passed_over() {
    for service in ["TICKREEL", "TICKREEL_SERVE", "TICKREEL_DIR", "TICKREEL_EU_1"] {
        let variables = [
            ("SERVICE_HOST", "127.0.0.1"),
            ("SERVICE_PORT", "80"),
            ("SERVICE_PORT_HTTP_ALT", "80"),
            ("PORT", "tcp://127.0.0.1:80"),
            ("PORT", "udp://[::1]:80"),
            ("PORT_80_TCP", "tcp://127.0.0.1:80"),
            ("PORT_80_TCP_PROTO", "tcp"),
            ("PORT_80_UDP_PORT", "80"),
            ("PORT_80_SCTP_ADDR", "127.0.0.1"),
        ];
        let layers = Config::layers().env(variables.map(|(name, value)| (format!("{service}_{name}"), value)));
        assert_eq!(layers.env([("TICKREEL_DIR", "demos")]).load().unwrap().dir(), Path::new("demos"));
    }
    for name in ["TICKREEL_PORT", "TICKREEL_PORT_MIB", "TICKREEL_SERVICE", "TICKREEL_PORT_80_MIB"] {
        assert_refused(Config::layers().env([(name, "80")]), &[name, "there is no setting"]);
    }
}
