//! Positions and outlines, from the recorder to the player.

use serde_json::json;
use tickreel_player::{Demo, Encoding, Outline, Position, PositionFault, Record, limits};
use tickreel_recorder::{ChannelId, ChannelSpec, Header, Notice, Recorder, Refusal, TickRate};
use tickreel_suite::{Memory, golden, mix, moves::Crowd};

use crate::helpers::open;

/// Records on one channel, and gives the demo and the notices.
fn record(spec: ChannelSpec, play: impl FnOnce(&mut Recorder, ChannelId)) -> (Demo, Vec<Notice>) {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("game", "map", TickRate::hz(50)));
    let mut recorder = builder.storage(memory.clone()).file("p.reel").start().unwrap();
    let channel = recorder.channel(spec).unwrap();
    recorder.advance(0, |_| {});
    play(&mut recorder, channel);
    let notices = std::iter::from_fn(|| recorder.next_notice()).collect();
    recorder.finish().wait().unwrap();
    (open(&memory.bytes("p.reel")), notices)
}

fn packed(positions: Vec<Position<'_>>) -> (Record, Vec<(PositionFault, u64)>) {
    let (demo, notices) =
        record(ChannelSpec::positions("positions"), |recorder, channel| recorder.record_positions(channel, positions));
    assert_eq!(demo.gaps().len(), 0);
    let fault = |notice| match notice {
        Notice::BadPositions { fault, count, .. } => (fault, count),
        other => panic!("{other}"),
    };
    (demo.records().next().unwrap().unwrap(), notices.into_iter().map(fault).collect())
}

fn stored(encoding: Encoding, schema: &str, payload: impl AsRef<[u8]>) -> Record {
    let spec = ChannelSpec::new("any name", encoding).with_audience("staff").with_schema(schema);
    record(spec, |recorder, channel| recorder.record(channel, payload)).0.records().next().unwrap().unwrap()
}

fn read(record: &Record) -> Vec<Position<'_>> {
    record.positions().unwrap().collect()
}

#[test]
fn every_field_comes_back_in_the_order_of_the_ids() {
    let ada = Position::new("7", 1.5, -3).with_z(0.125).with_yaw(-0.7).with_pitch(0.1).with_health(80).with_team("赤");
    let ball = Position::new(u64::MAX, 30_000_000.001, 0).with_kind("ball");
    let bare = Position::new(i64::MIN, -0.001, 1e12);
    for given in [vec![], vec![ada.clone()], vec![ada, ball, bare]] {
        let (record, faults) = packed(given.clone());
        assert_eq!(read(&record), given.into_iter().rev().collect::<Vec<_>>());
        assert_eq!((faults, record.positions().unwrap().left_out()), (vec![], 0));
    }
}

#[test]
fn numbers_of_any_size_are_within_half_a_thousandth() {
    for seed in 0..200 {
        let scale = 10_f64.powi(seed as i32 % 12);
        // Some seeds have only whole tens, hundreds or thousands of thousandths, which are stored in larger steps.
        let grid = [1e9, 100.0, 10.0, 1.0][seed as usize / 12 % 4];
        let number = |n: u64| ((mix(seed * 64 + n) as i64 as f64 / i64::MAX as f64) * scale * grid).round() / grid;
        let position = |id: u64| Position::new(id, number(id), number(id + 8)).with_health(number(id + 16));
        let given: Vec<_> = (0..4).map(position).collect();
        let (record, _) = packed(given.clone());
        assert_eq!(record.positions().unwrap().len(), 4);
        for (given, back) in given.iter().zip(read(&record)) {
            let numbers = |it: &Position<'_>| [it.x(), it.y(), it.health().unwrap()];
            let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 0.0005 + a.abs() * 4.0 * f64::EPSILON;
            assert!(numbers(given).into_iter().zip(numbers(&back)).all(is_near), "{given:?} came back as {back:?}");
        }
    }
}

#[test]
fn a_bad_position_is_reported_and_loses_no_other() {
    let long = "é".repeat(600);
    let (record, faults) = packed(vec![
        Position::new("a", 1, 1),
        Position::new("nan", f64::NAN, 0),
        Position::new("far", 0, -1e13),
        Position::new("b", 2, 2).with_z(f64::INFINITY).with_yaw(f32::NAN).with_health(5),
        Position::new("a", 9, 9),
        Position::new(&long, 3, 3).with_team(&long),
    ]);
    let cut = Position::new(&long[..1024], 3, 3).with_team(&long[..254]);
    assert_eq!(read(&record), [Position::new("a", 1, 1), Position::new("b", 2, 2).with_health(5), cut]);
    use PositionFault::*;
    assert_eq!(faults, [(BadPlace, 2), (BadValue, 2), (LongText, 2), (RepeatedId, 1)]);
    assert_eq!(record.positions().unwrap().left_out(), 3);

    let (record, faults) = packed((0..limits::POSITIONS + 2).map(|id| Position::new(id, 0, 0)).collect());
    assert_eq!((read(&record).len(), faults), (limits::POSITIONS, vec![(TooMany, 2)]));
}

#[test]
fn positions_for_another_kind_of_channel_are_refused() {
    for spec in [ChannelSpec::bytes("positions"), ChannelSpec::json("positions").with_schema("tickreel.positions/1")] {
        let (demo, notices) = record(spec, |recorder, channel| recorder.record_positions(channel, []));
        assert!(matches!(notices[..], [Notice::RecordsRefused { reason: Refusal::NotPositionsChannel, .. }]));
        assert_eq!(demo.records().count(), 0);
    }
}

#[test]
fn json_and_msgpack_are_read_under_the_same_label() {
    let list = json!([
        {"id": 7.0, "x": 1.5, "y": -3, "yaw": 0.7, "team": 2, "z": null, "extra": {"id": "inner"}},
        {"id": "a\"b", "x": 0, "y": 0, "kind": "ball", "health": "full"},
        {"id": "7", "x": 9, "y": 9},
        {"id": 76561198000000001_u64, "x": 1, "y": 2},
        {"id": "no y", "x": 1},
        {"x": 1, "y": 1},
        [1, 2, 3],
    ]);
    let expected = [
        Position::new("7", 1.5, -3).with_yaw(0.7).with_team("2"),
        Position::new("76561198000000001", 1, 2),
        Position::new("a\"b", 0, 0).with_kind("ball"),
    ];
    let forms = [(Encoding::Json, list.to_string().into()), (Encoding::Msgpack, rmp_serde::to_vec(&list).unwrap())];
    for (encoding, payload) in forms {
        let record = stored(encoding, "tickreel.positions/1", &payload);
        assert_eq!((read(&record), record.positions().unwrap().left_out()), (expected.to_vec(), 4));
        assert!(stored(encoding, "other/1", &payload).positions().is_none());
    }
    let lax = stored(Encoding::Json, "tickreel.positions/1", r#"[{"id":1,"x":NaN,"y":1e999},{"id":2,"x":1,"y":2}]"#);
    assert_eq!(read(&lax), [Position::new(2, 1, 2)]);
}

#[test]
fn a_damaged_fixed_width_record_is_not_read() {
    let (record, _) = packed(vec![Position::new("a", 1, 2).with_team("é"), Position::new("b", 3, 4)]);
    let sound = record.payload();
    let changed = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    let mut damaged: Vec<_> = (0..sound.len()).map(|len| sound[..len].to_vec()).collect();
    damaged.extend([
        [sound, b"x"].concat(),
        changed(0, &[0x83]),
        changed(1, &[4]),
        changed(10, &[1, 1]),
        changed(12, &i32::MIN.to_le_bytes()),
        changed(sound.len() - 1, b"a"),
    ]);
    for payload in damaged {
        let record = stored(Encoding::Bytes, "tickreel.positions/1", &payload);
        assert!(record.is_positions() && record.positions().is_none(), "{payload:?}");
    }
}

#[test]
fn an_outline_is_read_from_msgpack_or_json_within_its_limits() {
    let outline = Outline::new([0.0, -1.0, 4.0, 3.0], [[[0.0, 0.5], [4.0, 3.0]]]).unwrap();
    let (demo, _) = record(ChannelSpec::outline(), |recorder, channel| recorder.record_value(channel, &outline));
    assert_eq!(demo.records().next().unwrap().unwrap().outline(), Some(outline.clone()));

    let from_json =
        |value: serde_json::Value| stored(Encoding::Json, "tickreel.outline/1", value.to_string()).outline();
    assert_eq!(from_json(json!({"bounds": [0, -1, 4, 3], "lines": [[[0, 0.5], [4, 3]]]})), Some(outline));
    let line = |points: usize| json!({"bounds": [0, 0, 1, 1], "lines": [vec![[0, 0]; points]]});
    assert!(from_json(line(limits::OUTLINE_POINTS)).is_some());
    for bad in [line(limits::OUTLINE_POINTS + 1), line(1), json!({"bounds": [0, 0, 0, 1]}), json!({"lines": []})] {
        assert_eq!(from_json(bad), None);
    }
}

#[test]
fn recording_and_reading_allocate_nothing_once_warm() {
    let mut crowd = Crowd::new(64);
    let (demo, _) = record(ChannelSpec::positions("positions"), |recorder, channel| {
        // Only the chunk's own buffers may still grow. They double, so that happens at most once each.
        let mut allocations = || allocation_counter::measure(|| recorder.record_positions(channel, crowd.step()));
        let counts = [(); 8].map(|()| allocations().count_total);
        assert!(counts[4..].iter().sum::<u64>() <= 2, "{counts:?}");
    });
    let record = demo.records().next().unwrap().unwrap();
    let reading = allocation_counter::measure(|| assert_eq!(record.positions().unwrap().count(), 64));
    assert_eq!(reading.count_total, 0);
}

#[test]
fn the_golden_demo_gives_the_positions_that_went_into_it() {
    let folder = golden::path("../v2/positions");
    let input = std::fs::read_to_string(folder.join("input.jsonl")).unwrap();
    let lines = input.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    let records = Demo::open_file(folder.join("positions.reel")).unwrap().records().map(Result::unwrap);
    let records: Vec<_> = records.collect();
    assert_eq!(records.len(), input.lines().count());
    for (line, record) in lines.zip(&records) {
        if line["type"] == "outline" {
            let outline = serde_json::to_value(record.outline()).unwrap();
            assert_eq!(outline, json!({"bounds": line["bounds"], "lines": line["lines"]}));
        } else {
            // In the input, the positions without a `y` are the ones that were left out.
            let given = line["players"].as_array().unwrap();
            let (kept, left_out): (Vec<_>, Vec<_>) = given.iter().partition(|position| !position["y"].is_null());
            assert_eq!(json!(read(record)), json!(kept));
            assert_eq!(record.positions().unwrap().left_out(), left_out.len() as u64);
        }
    }
}

#[test]
fn the_example_in_the_specification_is_true() {
    let (record, _) = packed(vec![Position::new("7", 1.5, -3).with_yaw(0.7).with_team("red")]);
    let hex: String = record.payload().iter().map(|byte| format!("{byte:02x}")).collect();
    let page: String = include_str!("../../docs/format.md").split_whitespace().collect();
    assert!(page.contains(&hex), "{hex}");
}
