//! Files are as small as promised, for each shape that games record, and still give back every byte.

use tickreel_player::{ChannelFilter, Edit, Verdict};
use tickreel_recorder::{ChannelSpec, Header, Recorder, TickRate};
use tickreel_suite::{Memory, Trace, TraceEntry, mix, noise, shapes, traces};

use crate::helpers::{entries, key, open, recorded, verdict};

/// Checks that it comes back whole, and gives its size.
fn size(trace: &Trace) -> usize {
    let bytes = recorded(trace, |builder| builder);
    assert!(entries(trace, open(&bytes).records()) == trace.entries, "{}", trace.name);
    assert_eq!(verdict(&bytes), Verdict::Whole, "{}", trace.name);
    bytes.len()
}

fn share_of_plain(trace: &Trace) -> f64 {
    let row = |entry: &TraceEntry| {
        let (tick, len) = ((entry.tick as u32).to_le_bytes(), (entry.payload.len() as u32).to_le_bytes());
        [&tick[..], &(entry.channel as u16).to_le_bytes(), &len, &entry.payload].concat()
    };
    let second = |entry: &TraceEntry| entry.tick / u64::from(trace.tick_rate);
    let seconds = trace.entries.chunk_by(|a, b| second(a) == second(b));
    let plain = seconds.map(|entries| zstd::bulk::compress(&entries.iter().flat_map(row).collect::<Vec<_>>(), 3));
    size(trace) as f64 / plain.map(|frame| frame.unwrap().len()).sum::<usize>() as f64
}

#[test]
fn real_matches_come_back_exactly_and_within_what_a_model_reached() {
    let modelled = [
        ("aoe2-1", 582_000),
        ("quakeworld-3", 1_206_000),
        ("rocketleague-1", 1_501_000),
        ("rocketleague-2", 2_192_000),
        ("slippi-1", 456_000),
        ("slippi-2", 693_000),
        ("tf2log-3", 150_000),
    ];
    for trace in traces("real matches through the library") {
        let size = size(&trace);
        for (name, modelled) in modelled.into_iter().filter(|(name, _)| *name == trace.name) {
            assert!(size * 100 <= modelled * 105, "{name} takes {size} bytes");
        }
    }
}

#[test]
fn snapshots_whose_entities_come_and_go_take_under_half_of_plain() {
    let share = share_of_plain(&shapes::snapshots(63, 12));
    assert!(share < 0.4, "{share}");
}

/// `per_tick` records a tick, from `count` entities that take turns, each a packed struct that moves steadily.
fn structs(count: u64, per_tick: u64, to_bytes: fn(u32) -> [u8; 4]) -> Trace {
    let record = |number: u64| {
        let (id, turn) = (number % count, number / count);
        let field =
            |field: u64| to_bytes((mix(id * 9 + field) + turn * (mix(!id ^ field) % 5000) + mix(number) % 3) as u32);
        let payload = (0..8).flat_map(field).chain([id as u8]).collect();
        TraceEntry { tick: number / per_tick, channel: 0, keyframe: false, payload }
    };
    let entries = (0..20 * 64 * per_tick).map(record).collect();
    Trace { name: format!("{count} by {per_tick}"), tick_rate: 64, channels: vec!["bodies".into()], entries }
}

#[test]
fn fixed_structs_are_found_however_they_take_turns() {
    for (count, per_tick) in [(1, 1), (1, 5), (6, 6), (4, 1), (4, 8)] {
        for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
            let trace = structs(count, per_tick, to_bytes);
            let share = share_of_plain(&trace);
            assert!(share < 0.5, "{}: {share}", trace.name);
        }
    }
}

#[test]
fn a_channel_that_changes_its_kind_is_tried_again() {
    let (mut trace, later) = (shapes::packets(4000, 10), shapes::snapshots(8, 100));
    let alone = size(&trace) + size(&later);
    trace.entries.extend(later.entries.into_iter().map(|entry| TraceEntry { tick: entry.tick + 640, ..entry }));
    trace.channels = later.channels;
    assert!(size(&trace) < alone + alone / 4);
}

#[test]
fn incompressible_records_cost_at_most_two_percent_over_plain() {
    let mut once_a_second = shapes::packets(4000 * 64, 60);
    once_a_second.entries.retain(|entry| entry.tick.is_multiple_of(64));
    for trace in [shapes::packets(4000, 60), shapes::packets(300_000, 5), once_a_second] {
        let share = share_of_plain(&trace);
        assert!(share <= 1.02, "{}: {share}", trace.name);
    }
}

#[test]
fn a_second_costs_at_most_40_bytes_beside_its_payloads_or_70_with_a_key() {
    for (key, bytes_max) in [(None, 40), (Some(key('1')), 70)] {
        let overhead = |seconds: u64| {
            let entry = |second, keyframe| TraceEntry {
                tick: second * 64,
                channel: 0,
                keyframe,
                payload: noise(2 * second + u64::from(keyframe), 16),
            };
            let second = |second: u64| {
                second.is_multiple_of(10).then(|| entry(second, true)).into_iter().chain([entry(second, false)])
            };
            let trace = Trace {
                name: "slow".into(),
                tick_rate: 64,
                channels: vec!["world".into()],
                entries: (0..seconds).flat_map(second).collect(),
            };
            let bytes =
                recorded(&trace, |builder| key.clone().into_iter().fold(builder, |builder, key| builder.key(key)));
            bytes.len() - 16 * trace.entries.len()
        };
        assert!(overhead(400) - overhead(200) <= 200 * bytes_max);
    }
}

#[test]
fn the_level_can_be_raised_and_compression_turned_off() {
    for trace in [shapes::snapshots(16, 3), shapes::large_keyframes(1, 11)] {
        let [off, low, high] =
            [None, Some(1), Some(15)].map(|level| recorded(&trace, |builder| builder.compression(level)));
        assert!([&off, &low, &high].into_iter().all(|bytes| entries(&trace, open(bytes).records()) == trace.entries));
        assert!(high.len() < low.len() && low.len() < off.len(), "{}", trace.name);
        let last = &trace.entries.iter().rfind(|entry| entry.payload.len() > 1000).unwrap().payload;
        assert!(off.windows(last.len()).any(|bytes| bytes == last), "payloads stand in the file as they are");
    }
}

#[test]
fn transformed_channels_can_be_filtered_and_withheld() {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("test", "", TickRate::hz(64))).blocking(true);
    let mut recorder = builder.storage(memory.clone()).file("t.reel").start().unwrap();
    let names = ["large", "small", "hidden"];
    let specs =
        names.map(|name| ChannelSpec::from(name).with_audience(if name == "hidden" { "staff" } else { "public" }));
    let channels = specs.map(|spec| recorder.channel(spec).unwrap());
    let worlds = [63, 2, 5].map(|players| shapes::snapshots(players, 4).entries);
    let worlds = worlds.map(|world| world.into_iter().filter(|entry| entry.channel == 0).collect::<Vec<_>>());
    for tick in 0..4 * 64 {
        recorder.advance(tick as u64, |_| {});
        channels.iter().zip(&worlds).for_each(|(channel, world)| recorder.record(*channel, &world[tick].payload));
    }
    recorder.finish().wait().unwrap();
    let (demo, mut redacted) = (open(&memory.bytes("t.reel")), Vec::new());
    Edit::new().redact().write(&demo, &mut redacted).unwrap();
    for (name, world) in names.into_iter().zip(&worlds) {
        for (demo, expected) in [(&demo, &world[..]), (&open(&redacted), if name == "hidden" { &[] } else { world })] {
            let read = demo.read().channels(ChannelFilter::only([name])).ticks(100..).records();
            let payloads = read.map(|record| record.unwrap().payload().to_vec());
            assert!(payloads.eq(expected.iter().skip(100).map(|entry| entry.payload.clone())), "{name}");
        }
    }
}
