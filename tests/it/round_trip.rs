//! What goes in comes back byte for byte and in order.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde::{Deserialize, Serialize};
use tickreel_player::{ChannelFilter, Entry, Verdict};
use tickreel_recorder::{ChannelSpec, ErrorKind, Header, Keyframe, Mark, Recorder, TickRate, limits};
use tickreel_suite::{Memory, game, noise};

use crate::helpers::{key, open, records, verdict};

#[derive(Clone, Debug)]
enum Call {
    Advance(u64, Vec<usize>),
    Record(usize, usize),
    Mark(usize),
    Flush,
}

const AUDIENCES: [&str; 6] = ["public", "public", "staff", "staff", "red", "blue"];

fn call() -> impl Strategy<Value = Call> {
    let step = prop_oneof![8 => 1..4u64, 1 => 1..1u64 << 40];
    let parts = prop_oneof![4 => Just(Vec::new()), 1 => prop::collection::vec(0..6usize, 1..5)];
    prop_oneof![
        4 => (step, parts).prop_map(|(step, parts)| Call::Advance(step, parts)),
        12 => (0..6usize, prop_oneof![12 => 0..40usize, 1 => 16_000..18_000usize]).prop_map(|(c, len)| Call::Record(c, len)),
        2 => (0..6usize).prop_map(Call::Mark),
        1 => Just(Call::Flush),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_calls_come_back_in_order_across_audiences(
        calls in prop::collection::vec(call(), 0..150),
        (keyed, compressed, small_chunks) in any::<(bool, bool, bool)>(),
        (shown, from, len) in (0..6usize, 0..60u64, 0..60u64),
    ) {
        let memory = Memory::default();
        let builder = game::builder(&memory).file("t.reel").compression(compressed.then_some(1));
        let builder = builder.chunk_bytes(if small_chunks { 1024 } else { 1 << 18 });
        let mut recorder = if keyed { builder.key(key('1')) } else { builder }.start().unwrap();
        let spec = |number: usize| ChannelSpec::bytes(&number.to_string()).with_audience(AUDIENCES[number]);
        let ids: Vec<_> = (0..6).map(|number| recorder.channel(spec(number)).unwrap()).collect();
        let (mut tick, mut expected) = (0, Vec::new());
        recorder.advance(0, |_| {});
        for (seed, call) in (0..).zip(calls) {
            match call {
                Call::Advance(step, parts) => {
                    tick += step;
                    let mut keyframe = Keyframe::new();
                    for channel in parts {
                        keyframe.put(ids[channel], noise(seed, channel));
                        expected.push((tick, Some((spec(channel), true)), noise(seed, channel)));
                    }
                    recorder.advance_with(tick, Some(keyframe));
                }
                Call::Record(channel, len) => {
                    recorder.record(ids[channel], noise(seed, len));
                    expected.push((tick, Some((spec(channel), false)), noise(seed, len)));
                }
                Call::Mark(audience) => {
                    recorder.mark(&Mark::new("kind", &seed.to_string()).with_audience(AUDIENCES[audience]));
                    expected.push((tick, None, format!("{seed} {}", AUDIENCES[audience]).into_bytes()));
                }
                Call::Flush => recorder.flush(),
            }
        }
        recorder.finish().wait().unwrap();

        let bytes = memory.bytes("t.reel");
        let flatten = |entry: Result<Entry, _>| match entry.unwrap() {
            Entry::Record(r) => (r.tick(), Some((r.channel().clone(), r.is_keyframe())), r.payload().to_vec()),
            Entry::Mark(mark) => (mark.tick(), None, format!("{} {}", mark.label(), mark.audience()).into_bytes()),
            other => panic!("{other:?}"),
        };
        let demo = open(&bytes);
        prop_assert_eq!(verdict(&bytes), Verdict::Whole);
        prop_assert_eq!(demo.ticks(), Some(0..=tick));
        prop_assert!(demo.read().map(flatten).eq(expected.iter().cloned()));
        let some = demo.read().ticks(from..from + len).channels(ChannelFilter::only([shown.to_string()])).map(flatten);
        expected.retain(|(tick, channel, _)| {
            (from..from + len).contains(tick) && channel.as_ref().is_none_or(|(channel, _)| *channel == spec(shown))
        });
        prop_assert!(some.eq(expected));
    }
}

#[test]
fn the_header_and_typed_values_come_back() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Kill {
        by: String,
        victim: u32,
    }

    let memory = Memory::default();
    let header = Header::new("arena", "карта", "200/3".parse().unwrap())
        .with_build("1.2")
        .with_server("eu-1")
        .with_player("account-7", "七")
        .with_metadata("mode", "duel");
    let mut recorder = Recorder::builder(header).storage(memory.clone()).file("t.reel").start().unwrap();
    let stored = recorder.header().clone();
    let kills = recorder.channel(ChannelSpec::msgpack("kills").with_schema("Kill/1")).unwrap();
    let kill = Kill { by: "\x1b[2J".into(), victim: 3 };
    recorder.advance(7, |_| {});
    recorder.record_value(kills, &kill);
    recorder.finish().wait().unwrap();

    let demo = open(&memory.bytes("t.reel"));
    assert_eq!(*demo.header(), stored);
    assert_eq!((stored.map(), stored.players()[0].name(), stored.tick_rate().ratio()), ("карта", "七", (200, 3)));
    let record = demo.records().next().unwrap().unwrap();
    assert_eq!(record.value::<Kill>().unwrap(), kill);
    assert_eq!(record.readable(), r#"{"by":"\u001b[2J","victim":3}"#);
    assert_eq!(record.channel().schema(), Some("Kill/1"));
    assert_eq!(record.value::<u8>().unwrap_err().tick(), Some(7));
    assert!(demo.require_build("1.2").is_ok());
    assert!(demo.require_build("1.3").unwrap_err().to_string().contains(r#""1.2", and this is build "1.3""#));
}

#[test]
fn a_recording_without_a_tick_is_a_whole_empty_demo() {
    let empty = game::Match::plain(0);
    assert_eq!((verdict(&empty.bytes), empty.demo().ticks(), empty.evidence.ticks()), (Verdict::Whole, None, None));
}

#[test]
fn the_recorder_at_all_its_limits_at_once_writes_a_demo_that_opens() {
    let memory = Memory::default();
    let builder = game::builder(&memory).file("t.reel").compression(Some(1));
    let mut recorder = builder.chunk_bytes(8 << 20).record_bytes_max(limits::RECORD_BYTES).start().unwrap();
    let spec = |number: usize| {
        let audience = format!("{:064}", number % (limits::AUDIENCES - 1));
        ChannelSpec::bytes(&format!("{number:01024}")).with_schema(&"s".repeat(255)).with_audience(audience.as_str())
    };
    let ids: Vec<_> = (0..limits::CHANNELS).map(|number| recorder.channel(spec(number)).unwrap()).collect();
    let zeros = vec![0; limits::RECORD_BYTES];
    recorder.advance(0, |keyframe| {
        ids.iter().for_each(|id| keyframe.put(*id, &zeros[..limits::KEYFRAME_BYTES / limits::CHANNELS]));
    });
    for len in [limits::RECORD_BYTES - 100, limits::RECORD_BYTES, limits::RECORD_BYTES] {
        recorder.record(ids[0], &zeros[..len]);
    }
    recorder.finish().wait().unwrap();
    let bytes = memory.bytes("t.reel");
    assert_eq!(verdict(&bytes), Verdict::Whole);
    assert_eq!(records(&open(&bytes)).len(), 3);
}

#[test]
fn settings_and_channels_outside_their_limits_are_refused_by_name() {
    let builder = || Recorder::builder(Header::new("g", "m", TickRate::hz(1)));
    let huge = Recorder::builder(Header::new(&"g".repeat(limits::HEADER_BYTES), "m", TickRate::hz(1)));
    for (builder, name) in [
        (builder().record_bytes_max(limits::RECORD_BYTES + 1), "record_bytes_max"),
        (builder().keyframe_bytes_max(limits::KEYFRAME_BYTES + 1), "keyframe_bytes_max"),
        (builder().chunk_bytes(9 << 20), "chunk_bytes"),
        (builder().compression(Some(22)), "compression"),
        (huge, "header"),
    ] {
        let error = builder.start().unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(name), "{error}");
    }

    let mut recorder = builder().start().unwrap();
    let secret = ChannelSpec::text("chat").with_audience("staff");
    assert_eq!(recorder.channel(secret.clone()).unwrap(), recorder.channel(secret).unwrap());
    assert!(recorder.channel("chat").unwrap_err().to_string().contains("audience"));
    assert!(recorder.channel("n".repeat(1025).as_str()).is_err());
    assert!(recorder.channel(ChannelSpec::text("a").with_audience("a".repeat(65).as_str())).is_err());
}
