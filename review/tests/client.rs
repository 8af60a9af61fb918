//! Placing a client's recording on a server's ticks.

use std::{ops::RangeInclusive, time::Duration};

use tickreel_player::{Demo, Edit, RecordingId};
use tickreel_recorder::{ChannelSpec, Header, Recorder, TickRate};
use tickreel_review::client::{Beside, ClientRecording, LineKind, NotAClient, Span};
use tickreel_suite::{
    Memory,
    client::{Client, jpeg},
};

fn server(ticks: RangeInclusive<u64>) -> (Demo, RecordingId) {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("game", "map", TickRate::hz(10))).storage(memory.clone());
    let mut recorder = builder.file("match.reel").blocking(true).start().unwrap();
    for tick in ticks {
        recorder.advance(tick, |_| {});
    }
    let id = recorder.header().recording_id();
    recorder.finish().wait().unwrap();
    (Demo::from_source(memory.bytes("match.reel")).unwrap(), id)
}

fn placed(beside: &Beside) -> Vec<(u64, &str)> {
    beside.lines.iter().map(|line| (line.tick, line.text.as_str())).collect()
}

#[test]
fn lines_land_on_the_tick_of_the_server_that_the_client_showed() {
    let ((first, first_id), (second, second_id)) = (server(100..=200), server(100..=200));
    let mut client = Client::new("game");
    client.log("connecting").show(first_id, 150).input("jump").report("stuck").log("after");
    client.show(second_id, 120).log("elsewhere").show(first_id, 201).log("next match");
    let scores = client.recorder.channel(ChannelSpec::json("ping")).unwrap();
    client.show(first_id, 140).recorder.record(scores, "31");
    let recording = ClientRecording::read(&client.open()).unwrap();

    let spans = [Span { recording: first_id, ticks: 140..=201 }, Span { recording: second_id, ticks: 120..=120 }];
    assert_eq!(recording.spans(), spans);
    let beside = recording.beside(&first).unwrap();
    assert_eq!(beside.ticks, 140..=150);
    assert_eq!(
        placed(&beside),
        [
            (140, "ping: 31"),
            (150, "[before joining] connecting"),
            (150, "jump"),
            (150, "bug-report: stuck"),
            (150, "after")
        ]
    );
    let kinds: Vec<_> = beside.lines.iter().map(|line| line.kind).collect();
    assert_eq!(kinds, [LineKind::Other, LineKind::Log, LineKind::Input, LineKind::Mark, LineKind::Log]);
    assert!(matches!(&beside.notes[..], [note] if note.ends_with("ticks: 2 lines")), "{:?}", beside.notes);

    let beside = recording.beside(&second).unwrap();
    assert_eq!(placed(&beside), [(120, "elsewhere")]);
    assert!(beside.notes[0].ends_with("1 mark, 5 lines"), "{:?}", beside.notes);
    assert_eq!((recording.alone().lines.len(), recording.alone().notes.len()), (7, 0));
}

#[test]
fn a_silent_server_is_noted_even_across_a_keyframe() {
    let (server, id) = server(0..=100);
    let mut client = Client::new("game");
    client.show(id, 50).wait(100).log("lag").wait(1100).log("timed out");
    let beside = ClientRecording::read(&client.open()).unwrap().beside(&server).unwrap();
    let silences: Vec<_> = beside.lines.iter().map(|line| (line.tick, line.unheard)).collect();
    assert_eq!(silences, [(50, None), (50, Some(Duration::from_secs(12)))]);
}

#[test]
fn a_screenshot_lands_where_it_was_taken_and_goes_stale() {
    let (server, id) = server(0..=200);
    let (red, blue) = (jpeg(16, 8, [255, 0, 0]), jpeg(16, 8, [0, 0, 255]));
    let mut client = Client::new("game");
    client.show(id, 10).show(id, 11).show(id, 12).screenshot(2, &red).screenshot(0, &blue);
    let demo = client.open();
    let beside = ClientRecording::read(&demo).unwrap().beside(&server).unwrap();
    let at = |tick| beside.shot_at(tick).map(|shot| shot.jpeg(&demo).unwrap());
    assert_eq!([at(9), at(10), at(11)], [None, Some(red.clone()), Some(red)]);
    assert_eq!([at(12), at(62), at(63)], [Some(blue.clone()), Some(blue), None]);
}

#[test]
fn a_screenshot_that_is_no_jpeg_or_too_large_is_refused() {
    let mut client = Client::new("game");
    client
        .screenshot(0, b"<svg onload=alert(1)>")
        .screenshot(0, &jpeg(1921, 1, [0; 3]))
        .screenshot(0, &jpeg(1920, 1, [0; 3]));
    let demo = client.open();
    let shots = ClientRecording::read(&demo).unwrap().alone().shots;
    assert!(shots[0].jpeg(&demo).unwrap_err().contains("not a JPEG"));
    assert!(shots[1].jpeg(&demo).unwrap_err().contains("1921x1"));
    assert!(shots[2].jpeg(&demo).is_ok());
}

#[test]
fn another_match_is_refused_with_the_one_that_is_wanted() {
    let ((early, id), (other, _)) = (server(0..=100), server(0..=500));
    assert_eq!(ClientRecording::read(&early).unwrap_err(), NotAClient);
    let mut client = Client::new("game");
    client.show(id, 300).show(id, 310);
    let recording = ClientRecording::read(&client.open()).unwrap();
    for demo in [early, other] {
        let message = recording.beside(&demo).unwrap_err().to_string();
        assert!(message.contains(&format!("ticks 300 to 310 of the recording {id}")), "{message}");
    }
}

#[test]
fn a_flood_of_inputs_keeps_the_marks_and_the_newest_lines() {
    let mut client = Client::new("game");
    client.report("first");
    for number in 0..50_002 {
        client.input(&number.to_string());
    }
    client.log(&"é".repeat(5000));
    let beside = ClientRecording::read(&client.open()).unwrap().alone();
    assert_eq!(placed(&beside)[..2], [(0, "bug-report: first"), (0, "3")]);
    assert_eq!(beside.lines.last().unwrap().text, "é".repeat(400) + "…");
    assert!(beside.notes[0].contains("oldest 3 entries"), "{:?}", beside.notes);
}

#[test]
fn damage_and_redaction_are_noted() {
    let (_, id) = server(0..=1);
    let mut client = Client::new("game");
    for tick in 0..3000 {
        client.show(id, tick).log(&tick.to_string());
    }
    let mut bytes = client.finish();
    let mut redacted = Vec::new();
    Edit::new().redact().write(&Demo::from_source(bytes.clone()).unwrap(), &mut redacted).unwrap();
    let public = ClientRecording::read(&Demo::from_source(redacted).unwrap()).unwrap().alone();
    assert!(public.lines.is_empty() && public.notes[0].contains("redacted"), "{public:?}");

    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let damaged = ClientRecording::read(&Demo::from_source(bytes).unwrap()).unwrap().alone();
    assert!(damaged.notes[0].contains("cannot be read"), "{:?}", damaged.notes);
    assert_eq!(damaged.lines.last().unwrap().text, "2999");
}

#[test]
fn a_reports_mark_shows_the_screenshot_that_was_taken_for_it() {
    let (server, id) = server(0..=200);
    let [old, own, later] = [0, 100, 200].map(|grey| jpeg(16, 8, [grey; 3]));
    let shown_at_the_mark = |after_the_mark: &dyn Fn(&mut Client)| {
        let mut client = Client::new("game");
        client.show(id, 10).screenshot(0, &old).wait(190).show(id, 29).report("stuck");
        after_the_mark(&mut client);
        let demo = client.open();
        let recording = ClientRecording::read(&demo).unwrap();
        let [beside, alone] = [recording.beside(&server).unwrap(), recording.alone()]
            .map(|placed| placed.shot_at(placed.lines[0].tick).unwrap().jpeg(&demo).unwrap());
        assert_eq!(beside, alone);
        beside
    };
    assert_eq!(shown_at_the_mark(&|client| _ = client.show(id, 30).show(id, 31).screenshot(0, &own)), own);
    // The next match has begun by then.
    assert_eq!(shown_at_the_mark(&|client| _ = client.show(id, 201).screenshot(0, &own)), own);
    // The server is silent, so the later screenshots have the same tick.
    assert_eq!(
        shown_at_the_mark(&|client| _ = client.wait(2).screenshot(0, &own).wait(200).screenshot(0, &later)),
        own
    );
    // One screenshot serves two marks.
    assert_eq!(shown_at_the_mark(&|client| _ = client.show(id, 30).report("again").wait(2).screenshot(0, &own)), own);
    // The mark's own screenshot was lost, and a later one must not pass for it.
    assert_eq!(shown_at_the_mark(&|client| _ = client.wait(50).show(id, 35).screenshot(0, &later)), old);
}

#[test]
fn a_demo_is_accepted_exactly_if_it_overlaps_a_span() {
    let (whole, id) = server(0..=400);
    let mut client = Client::new("game");
    // A paused server, some lag, and then an absence.
    client.show(id, 10).wait(900).show(id, 11).wait(200).show(id, 31).wait(2700).show(id, 301).show(id, 302);
    let recording = ClientRecording::read(&client.open()).unwrap();
    assert_eq!(recording.spans(), [10..=31, 301..=302].map(|ticks| Span { recording: id, ticks }));
    assert_eq!(recording.beside(&whole).unwrap().ticks, 10..=302);

    let (short, id) = server(15..=20);
    for (absence_ticks, is_accepted) in [(200, true), (600, false)] {
        let mut client = Client::new("game");
        client.show(id, 10).wait(absence_ticks).show(id, 70);
        let recording = ClientRecording::read(&client.open()).unwrap();
        let overlaps = recording.spans().iter().any(|span| span.ticks.contains(&15));
        assert_eq!((overlaps, recording.beside(&short).is_ok()), (is_accepted, is_accepted));
    }
}

#[test]
fn many_absences_make_a_bounded_number_of_spans_and_lose_nothing() {
    let (_, id) = server(0..=1);
    let mut client = Client::new("game");
    for visit in 0..100 {
        client.wait(600).show(id, visit * 100).log("here");
    }
    let recording = ClientRecording::read(&client.open()).unwrap();
    assert_eq!((recording.spans().len(), &recording.spans()[64].ticks), (65, &(6400..=9900)));
    assert_eq!(recording.alone().lines.len(), 100);
}

#[test]
fn a_small_file_that_unpacks_to_a_lot_is_not_read_to_its_end() {
    let mut client = Client::new("game");
    let zeros = vec![0; 512 << 10];
    for _ in 0..1025 {
        client.wait(1).screenshot(0, &zeros);
    }
    let beside = ClientRecording::read(&client.open()).unwrap().alone();
    assert_eq!(beside.shots.len(), 1023);
    assert!(beside.notes[0].contains("more than 512 MiB"), "{:?}", beside.notes);
}
