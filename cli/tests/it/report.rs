//! The page for an appeal.

use std::fs;

use serde_json::json;
use tickreel_recorder::{ChannelSpec, Header, Mark, Recorder, TickRate};

use crate::browser::{browser, dom, tags};
use crate::support::{Folder, Run, long_match};

fn page(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[track_caller]
fn assert_holds(page: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|text| assert!(page.contains(text), "no {text:?} in:\n{page:.9000}"));
    absent.iter().for_each(|text| assert!(!page.contains(text), "{text:?} in:\n{page:.9000}"));
}

#[test]
fn it_shows_what_is_public_and_readable_unless_an_audience_is_named() {
    let folder = Folder::new();
    let lines = [
        json!({"tick": 0, "channel": "world", "text": "keyframe part", "keyframe": true}),
        json!({"tick": 15, "channel": "chat", "text": "good game"}),
        json!({"tick": 15, "channel": "kills", "json": [4711]}),
        json!({"tick": 15, "channel": "packed", "base64": "kgEC", "encoding": "msgpack"}),
        json!({"tick": 15, "channel": "voice", "base64": "AAEC"}),
        json!({"tick": 16, "channel": "whispers", "text": "psst", "audience": "Staff"}),
        json!({"tick": 16, "channel": "logins", "text": "hunter2", "audience": "admin"}),
        json!({"type": "mark", "tick": 17, "kind": "ban", "label": "aim snap", "subject": "acct-7"}),
        json!({"type": "mark", "tick": 17, "kind": "note", "label": "watch him", "audience": "Staff"}),
        json!({"tick": 18, "channel": "chat", "text": "é".repeat(100_000)}),
    ];
    let evidence = folder.record("a.reel", lines.map(|line| format!("{line}\n")).concat()).quiet().json();
    folder.run("report a.reel -o a.html").quiet().prints("; whole: nothing is missing");
    let public = page(&folder, "a.html");
    let shown = ["0:01.5", "good game", "[4711]", "[1,2]", "aim snap (acct-7)", "98000 more characters"];
    assert_holds(&public, &shown, &["keyframe part", "voice", "whispers", "psst", "watch him", "Staff", "hunter2"]);
    let hash = evidence["final_hash"].as_str().unwrap();
    assert_holds(&public, &[hash, "anyone could edit", "default-src 'none'", "public channels and marks only"], &[]);
    assert!(public.len() < 20_000);

    folder.run("report a.reel -o b.html --audience STAFF --audience stuff").exits(0).complains("\"stuff\"");
    assert_holds(&page(&folder, "b.html"), &["psst", "watch him", "take care who gets it"], &["hunter2", "logins"]);
}

/// Two minutes in which positions are recorded on every tick.
fn record_positions(folder: &Folder) {
    let line = |tick: u64| {
        let mut lines = vec![json!({"tick": tick, "channel": "positions", "json": {"x": tick}})];
        lines.push(
            json!({"tick": tick, "channel": "say", "schema": "tickreel.chat/1", "json": {"id": "7", "text": "spam"}}),
        );
        if tick == 655 {
            lines.push(json!({"tick": tick, "channel": "kills", "json": {"victim": "Bob"}}));
        }
        lines.iter().map(|line| format!("{line}\n")).collect::<String>()
    };
    folder.record("a.reel --start-time 2026-03-01T22:59:00Z", (0..1200).map(line).collect::<String>()).quiet();
}

#[test]
fn a_channel_that_is_too_busy_to_read_is_named_and_left_out_unless_it_is_asked_for() {
    let folder = Folder::new();
    record_positions(&folder);
    folder.run("report a.reel -o a.html").quiet().prints("leaves out \"positions\"");
    assert_holds(&page(&folder, "a.html"), &["victim", "&quot;positions&quot; (1200 records)"], &["&quot;x&quot;"]);
    assert_eq!(page(&folder, "a.html").matches("#7: spam").count(), 1200);

    folder.run("report a.reel -o b.html --all-channels").quiet();
    assert_eq!(page(&folder, "b.html").matches("&quot;x&quot;").count(), 1200);
    folder.run("report a.reel -o c.html --channel kills --channel klils").exits(0).complains("\"klils\"");
    assert_holds(&page(&folder, "c.html"), &["victim", "chose to leave out", "&quot;say&quot;"], &["spam"]);
}

#[test]
fn lines_have_clock_times_under_their_dates_and_the_page_has_a_title_and_a_reason() {
    let folder = Folder::new();
    record_positions(&folder);
    let mut command =
        folder.command("report a.reel -o a.html --channel kills --channel say --title <case> --reason <rude>");
    Run::from(command.env("TZ", "CET-1").output().unwrap()).quiet();
    let page = page(&folder, "a.html");
    let (sunday, monday) = page.split_once(">Monday 2 March 2026 (+01:00)<").unwrap();
    assert_holds(
        sunday,
        &[">Sunday 1 March 2026 (+01:00)<", "<td>23:59:59<", "&lt;case&gt;", "&lt;rude&gt;"],
        &["victim"],
    );
    assert_holds(monday, &["<td>00:00:05</td><td><bdi>kills"], &["<td>23:59"]);
}

#[test]
fn a_cases_subject_and_moment_are_at_the_top_as_a_claim_and_the_moment_is_in_the_transcript() {
    let folder = Folder::new();
    let chat = json!({"tick": 0, "channel": "say", "schema": "tickreel.chat/1", "json": {"id": "7", "name": "Ada", "text": "hi"}});
    let input = long_match().replacen('\n', &format!("\n{chat}\n"), 1);
    folder.record("a.reel --start-time 2026-03-01T21:40:00Z", &input).quiet();
    let demo = tickreel_player::Demo::open(folder.path("a.reel")).unwrap();
    folder.write("case.json", tickreel_player::case_evidence(&demo, 0..=999, 555, Some("7")).unwrap().to_json());
    let report = |demo: &str, code| {
        let mut command = folder.command(&format!("report {demo}.reel --evidence case.json -o {demo}.html"));
        Run::from(command.env("TZ", "UTC").output().unwrap()).exits(code);
        page(&folder, &format!("{demo}.html"))
    };
    let whole = report("a", 0);
    let (top, _) = whole.split_once("<section class=\"verdict").unwrap();
    assert_holds(top, &["<bdi>Ada<", "2026-03-01 21:40:55 UTC", "the moderator's claim", "href=\"#moment\""], &[]);
    assert!([">line 554<", "<tr id=\"moment\">", ">line 555<"].map(|text| whole.find(text).unwrap()).is_sorted());

    folder.run("cut a.reel --to 100 -o cut.reel").exits(0);
    assert_holds(&report("cut", 1), &["this copy does not show that moment"], &["href=\"#moment\""]);
    folder.record("other.reel", &input).quiet();
    assert_holds(&report("other", 1), &[], &["the moderator's claim", "id=\"moment\""]);
}

#[test]
fn the_command_never_holds_the_demos_own_hash() {
    let folder = Folder::new();
    folder.run("keygen key").quiet();
    let hash = folder.record("signed.reel --key key", "").quiet().json()["final_hash"].as_str().unwrap().to_owned();
    folder.record("plain.reel", "").quiet();
    for (args, checks) in [
        ("plain.reel", "plain.reel --expect FILED_HASH"),
        ("signed.reel", "signed.reel --public-key PUBLIC_KEY_FILE"),
        ("signed.reel --public-key key.pub", "signed.reel --public-key key.pub"),
        (&format!("signed.reel --expect {hash}"), "signed.reel --expect FILED_HASH"),
    ] {
        folder.run(&format!("report {args} -o a.html")).quiet();
        assert_holds(&page(&folder, "a.html"), &[&format!("<pre>tickreel verify {checks}</pre>")], &[]);
        fs::remove_file(folder.path("a.html")).unwrap();
    }
}

#[test]
fn the_verdict_is_green_only_if_all_of_the_demo_is_vouched_for() {
    let folder = Folder::new();
    let header = Header::new("arena", "dm_box", TickRate::hz(10));
    let mut recorder = Recorder::builder(header).file(folder.path("a.reel")).start().unwrap();
    recorder.advance(0, |_| {});
    let receipt = recorder.receipt().unwrap();
    recorder.advance(50, |_| {});
    let all = recorder.finish().wait().unwrap();
    for (name, evidence, tone) in [("part", receipt.wait().unwrap(), "partial"), ("all", all, "good")] {
        folder.write(name, serde_json::to_string(&evidence).unwrap());
        folder.run(&format!("report a.reel --evidence {name} -o {name}.html")).quiet();
        assert_holds(&page(&folder, &format!("{name}.html")), &[&format!("verdict {tone}\">\n<h2>"), "; whole: "], &[]);
    }
}

#[test]
fn a_bad_verdict_is_written_too_and_nothing_is_overwritten() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.run("keygen key").quiet();
    folder.write("headless.reel", &folder.read("whole.reel")[..20]);
    for (args, code, words) in [
        ("damaged.reel", 1, &["<h2>damaged at 0:", "line 5<", "may stop early"][..]),
        ("whole.reel --public-key key.pub", 1, &["<h2>failed: unsigned", "not vouched for"]),
        ("cut.reel", 0, &["; unfinished: the recording breaks off"]),
        ("headless.reel", 0, &["; unfinished: the recording breaks off"]),
    ] {
        folder.run(&format!("report {args} -o a.html")).exits(code);
        assert_holds(&page(&folder, "a.html"), words, &[]);
        fs::remove_file(folder.path("a.html")).unwrap();
    }
    folder.write("mine.html", "precious");
    let before = folder.names();
    folder.run("report whole.reel -o mine.html").exits(2).complains("already exists");
    folder.run("report in.jsonl -o a.html").exits(2);
    assert_eq!((folder.names(), page(&folder, "mine.html")), (before, "precious".into()));
}

#[test]
fn lines_after_the_last_signature_are_flagged() {
    let folder = Folder::new();
    folder.run("keygen key").quiet();
    folder.record("a.reel --key key", long_match()).quiet();
    let bytes = folder.read("a.reel");
    folder.write("cut.reel", &bytes[..bytes.len() / 2]);
    let report = folder.run("verify cut.reel --public-key key.pub --json").exits(3).json();
    let unsigned = report["last_tick"].as_u64().unwrap() - report["authenticated_ticks"]["last_tick"].as_u64().unwrap();
    folder.run("report cut.reel --public-key key.pub -o a.html").exits(0);
    assert!(unsigned > 0);
    assert_eq!(page(&folder, "a.html").matches(">not vouched for<").count() as u64, unsigned);
}

#[test]
fn the_page_holds_no_secret_and_no_local_folder() {
    let folder = Folder::new();
    fs::create_dir(folder.path("private")).unwrap();
    folder.run("keygen private/key").quiet();
    folder.write("private/ban.json", folder.record("private/a.reel --key private/key", long_match()).quiet().out);
    let secret = page(&folder, "private/key");
    let digits = secret.trim().rsplit(':').next().unwrap();
    let checks = "--evidence private/ban.json --key private/key --public-key private/key.pub";
    folder.run(&format!("report private/a.reel -o a.html {checks} --expect {digits}")).exits(1);
    let command = "tickreel verify a.reel --expect FILED_HASH --evidence ban.json --public-key key.pub<";
    assert_holds(&page(&folder, "a.html"), &[command], &["private", &digits[..12]]);
}

#[cfg(unix)]
#[test]
fn the_command_survives_a_shell_whatever_the_name() {
    let folder = Folder::new();
    folder.record("a.reel", "").quiet();
    for (number, (name, shown)) in [
        ("it's a; b & c.reel", "it's a; b & c.reel"),
        ("$(echo x) `echo y`.reel", "$(echo x) `echo y`.reel"),
        ("--json", "./--json"),
        ("'$(echo x)'.reel", "DEMO_FILE"),
        ("a\nb.reel", "DEMO_FILE"),
    ]
    .into_iter()
    .enumerate()
    {
        folder.write(name, folder.read("a.reel"));
        Run::from(folder.command(&format!("report -o {number}.html --")).arg(name).output().unwrap()).quiet();
        let page = page(&folder, &format!("{number}.html"));
        let command = page.split_once("<pre>").unwrap().1.split_once("</pre>").unwrap().0;
        let command = command.replace("&quot;", "\"").replace("&#39;", "'").replace("&amp;", "&");
        let script = format!("tickreel() {{ printf '%s|%s' \"$#\" \"$2\"; }}; {command}");
        let run = std::process::Command::new("sh").args(["-c", &script]).current_dir(folder.path("")).output().unwrap();
        assert_eq!(Run::from(run).quiet().out, format!("4|{shown}"));
    }
}

const HOSTILE: &str = "\"'></bdi></td></title></pre><img src=x onerror=\"document.body.id='ran'\">\
                       <script>document.body.id='ran'</script><!--\u{202e}&lt;";

/// The page of a demo in which everything that a player or a server can name is `text`.
fn page_of(text: &str) -> String {
    let folder = Folder::new();
    let header = Header::new(text, text, TickRate::hz(1)).with_server(text).with_player(text, text);
    let mut recorder = Recorder::builder(header.with_metadata(text, text)).file(folder.path("a.reel")).start().unwrap();
    let audience = &text[..text.len().min(40)];
    let chat = recorder.channel(ChannelSpec::text(text).with_audience(audience)).unwrap();
    let packed = recorder.channel(ChannelSpec::msgpack("zipped")).unwrap();
    recorder.record(chat, text);
    recorder.record_value(packed, text);
    recorder.mark(&Mark::new(text, text).with_subject(text));
    recorder.finish().wait().unwrap();
    let name = if cfg!(unix) { text.replace('/', "") } else { "b.reel".into() };
    fs::rename(folder.path("a.reel"), folder.path(&name)).unwrap();
    Run::from(folder.command("report -o a.html --audience").args([audience, &name]).output().unwrap()).quiet();
    page(&folder, "a.html")
}

#[test]
fn hostile_text_adds_no_markup() {
    let hostile = page_of(HOSTILE);
    assert_eq!(tags(&hostile), tags(&page_of("plain")));
    assert_holds(&hostile, &["&lt;script&gt;", r"\u{202e}&amp;lt;"], &["\u{202e}"]);
}

#[test]
fn in_a_browser_hostile_text_stays_text_even_without_the_policy() {
    let Some(browser) = browser() else { return };
    let without_policy = |page: String| {
        let kept: Vec<_> = page.lines().filter(|line| !line.contains("Content-Security-Policy")).collect();
        assert_eq!(kept.len() + 1, page.lines().count());
        kept.join("\n")
    };
    let plain = without_policy(page_of("plain"));
    let hostile = dom(&browser, &without_policy(page_of(HOSTILE)));
    assert_eq!(tags(&hostile), tags(&dom(&browser, &plain)));
    assert_holds(&hostile, &["<body>", "&lt;script&gt;document.body.id='ran'"], &[]);
    // Unescaped, the same text does run, so the browser would have shown it.
    assert_holds(&dom(&browser, &plain.replace("<bdi>plain", HOSTILE)), &["<body id=\"ran\">"], &[]);
}
