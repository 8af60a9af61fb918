//! The limits on channels and audiences bind only those that are in use at once.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tickreel_format::raw::{bounds, index::IndexLoad};
use tickreel_player::{Edit, Entry, Verdict};
use tickreel_recorder::{ChannelId, ChannelSpec, Clip, Keyframe, Mark, Notice, Recorder, Refusal, limits};
use tickreel_suite::{Memory, game};

use crate::{
    edits::edited,
    helpers::{key, notices, open, records, secs, verdict, wait_for_encoder},
};

/// An entry as its tick, audience, channel (or `mark`), whether it is a keyframe part, and payload (or label).
type Seen = (u64, String, String, bool, String);

/// Every fourth channel is public, and the others have one of 134 audiences.
fn spec(number: usize) -> ChannelSpec {
    let audience = if number.is_multiple_of(4) { String::new() } else { format!("party-{}", number % 134) };
    ChannelSpec::text(&format!("peer-{number}")).with_audience(audience.as_str())
}

fn private(number: usize) -> ChannelSpec {
    ChannelSpec::text(&format!("party-{number}")).with_audience(number.to_string().as_str())
}

fn seen(tick: u64, spec: &ChannelSpec, keyframe: bool, payload: &str) -> Seen {
    (tick, spec.audience().label().into(), spec.name().into(), keyframe, payload.into())
}

fn read(bytes: &[u8]) -> Vec<Seen> {
    let entry = |entry| match entry {
        Entry::Record(record) => {
            Some(seen(record.tick(), record.channel(), record.is_keyframe(), str::from_utf8(record.payload()).unwrap()))
        }
        Entry::Mark(mark) => {
            Some((mark.tick(), mark.audience().label().into(), "mark".into(), false, mark.label().into()))
        }
        _ => None,
    };
    open(bytes).read().map(Result::unwrap).filter_map(entry).collect()
}

#[derive(Clone, Debug)]
enum Call {
    /// The next tick, with a keyframe on this many channels from the given one on.
    Advance(usize, usize),
    /// A record on each of this many channels from the given one on.
    Records(usize, usize),
    /// A record on each of this many temporary channels, which are released at once.
    Temporary(usize),
    /// A mark for the audience of each of this many channels from the given one on.
    Marks(usize, usize),
    Flush,
}

fn call() -> impl Strategy<Value = Call> {
    let count = || prop_oneof![6 => 1..8usize, 2 => 30..60usize, 1 => 1500..3000usize];
    prop_oneof![
        6 => (0..400usize, prop_oneof![3 => Just(0), 1 => 1..60usize]).prop_map(|(from, count)| Call::Advance(from, count)),
        6 => (0..400usize, count()).prop_map(|(from, count)| Call::Records(from, count)),
        1 => (1..40usize).prop_map(Call::Temporary),
        2 => (0..400usize, 1..40usize).prop_map(|(from, count)| Call::Marks(from, count)),
        1 => Just(Call::Flush),
    ]
}

/// A game that keeps its ids, and notes what the recorder did not count as lost.
struct Model {
    recorder: Recorder,
    ids: Vec<ChannelId>,
    tick: u64,
    kept: Vec<Seen>,
    offered: usize,
}

impl Model {
    fn id(&mut self, number: usize) -> ChannelId {
        while self.ids.len() <= number {
            self.ids.push(self.recorder.channel(spec(self.ids.len())).unwrap());
        }
        self.ids[number]
    }

    fn offer(&mut self, spec: &ChannelSpec, give: impl FnOnce(&mut Recorder, &str)) {
        self.offered += 1;
        let payload = self.offered.to_string();
        let lost = self.recorder.stats().records_lost();
        give(&mut self.recorder, &payload);
        if self.recorder.stats().records_lost() == lost {
            self.kept.push(seen(self.tick, spec, false, &payload));
        }
    }

    fn run(&mut self, call: Call) {
        match call {
            Call::Advance(from, count) => {
                self.tick += 1;
                let mut keyframe = Keyframe::new();
                (from..from + count).for_each(|number| keyframe.put(self.id(number), "state"));
                let before = self.recorder.stats().keyframes();
                self.recorder.advance_with(self.tick, Some(keyframe));
                let private_count = (from..from + count).filter(|number| !number.is_multiple_of(4)).count();
                let is_taken = self.recorder.stats().keyframes() > before;
                assert_eq!(is_taken, count > 0 && private_count < limits::AUDIENCES);
                if is_taken {
                    self.kept.extend((from..from + count).map(|number| seen(self.tick, &spec(number), true, "state")));
                }
            }
            Call::Records(from, count) => {
                for number in from..from + count {
                    let id = self.id(number);
                    self.offer(&spec(number), |recorder, payload| recorder.record(id, payload));
                }
            }
            Call::Temporary(count) => {
                for _ in 0..count {
                    // Some of these are also channels that the game keeps, whose ids must outlive the release.
                    let spec = spec(self.offered % 800);
                    let id = self.recorder.temporary_channel(spec.clone()).unwrap();
                    self.offer(&spec, |recorder, payload| recorder.record(id, payload));
                    self.recorder.release_channel(id);
                }
            }
            Call::Marks(from, count) => {
                for audience in (from..from + count).map(|number| spec(number).audience().clone()) {
                    self.offer(&ChannelSpec::text("mark").with_audience(audience.clone()), |recorder, label| {
                        recorder.mark(&Mark::new("note", label).with_audience(audience));
                    });
                }
            }
            Call::Flush => self.recorder.flush(),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_entry_is_on_its_own_channel_or_counted_in_a_gap(
        calls in prop::collection::vec(call(), 0..40),
        (blocking, compressed) in any::<(bool, bool)>(),
    ) {
        let memory = Memory::default();
        let builder = game::builder(&memory).file("t.reel").blocking(blocking).compression(compressed.then_some(1));
        let mut model = Model { recorder: builder.start().unwrap(), ids: Vec::new(), tick: 0, kept: Vec::new(), offered: 0 };
        model.recorder.advance_with(0, None);
        calls.into_iter().for_each(|call| model.run(call));
        let Model { mut recorder, kept, .. } = model;
        let lost = recorder.stats().records_lost();
        prop_assert!(!blocking || lost == 0);
        let clip = recorder.save_clip("clip.reel", Clip::last(secs(1))).unwrap();
        recorder.finish().wait().unwrap();
        clip.wait().unwrap();

        let bytes = memory.bytes("t.reel");
        prop_assert_eq!(verdict(&bytes), if lost == 0 { Verdict::Whole } else { Verdict::Incomplete });
        prop_assert_eq!(open(&bytes).gaps().iter().map(|gap| gap.records().unwrap()).sum::<u64>(), lost);
        prop_assert!(read(&bytes) == kept);
        let clip = read(&memory.bytes("clip.reel"));
        prop_assert!(kept.ends_with(&clip) && clip.len() >= kept.iter().filter(|entry| Some(entry.0) == open(&bytes).ticks().map(|ticks| *ticks.end())).count());
        let redacted = edited(&bytes, Edit::new().redact());
        prop_assert!(read(&redacted).iter().eq(kept.iter().filter(|entry| entry.1 == "public")));
        prop_assert_ne!(verdict(&redacted), Verdict::Damaged);
    }
}

#[test]
fn ids_outlive_any_number_of_later_channels() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").key(key('1')).start().unwrap();
    let secret = recorder.channel(private(0)).unwrap();
    let mut expected = Vec::new();
    // First more channels than a segment holds on one tick, and then as many again over many ticks.
    for number in 0..40_000_usize {
        let tick = number.saturating_sub(20_000) as u64 / 1000;
        let spec = ChannelSpec::text(&number.to_string());
        recorder.advance_with(tick, None);
        let id = recorder.channel(spec.clone()).unwrap();
        recorder.record(id, "hello");
        expected.push(seen(tick, &spec, false, "hello"));
    }
    recorder.advance(100, |keyframe| keyframe.put(secret, "state"));
    expected.push(seen(100, &private(0), true, "state"));
    assert_eq!(recorder.channel(private(0)).unwrap(), secret);
    assert!(recorder.channel("party-0").unwrap_err().to_string().contains("cannot change"));
    recorder.finish().wait().unwrap();

    let bytes = memory.bytes("t.reel");
    assert_eq!(verdict(&bytes), Verdict::Whole);
    assert!(read(&bytes) == expected);
    assert_eq!(read(&edited(&bytes, Edit::new().cut(100..=100))), expected[40_000..]);
}

#[test]
fn too_many_audiences_for_too_long_are_a_gap_and_recording_resumes() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").blocking(false).start().unwrap();
    let ids: Vec<_> = (0..2100).map(|number| recorder.channel(private(number)).unwrap()).collect();
    let world = recorder.channel("world").unwrap();
    recorder.advance_with(0, None);
    ids.iter().for_each(|id| recorder.record(*id, "x"));
    recorder.record(world, "x");
    // The first chunk and the 64 that follow early closes each hold 31 private audiences.
    let lost = 2100 - 65 * 31;
    assert_eq!(recorder.stats().records_lost(), lost);
    assert!(matches!(
        notices(&mut recorder)[..],
        [Notice::RecordsRefused { count, tick: 0, reason: Refusal::TooManyInUse, .. }] if count == lost
    ));
    // From now on, 31 new audiences come in each tenth of a second.
    for (tick, ids) in (1..).zip(ids.rchunks(31)) {
        wait_for_encoder(&recorder);
        recorder.advance_with(tick, None);
        ids.iter().for_each(|id| recorder.record(*id, "x"));
    }
    recorder.finish().wait().unwrap();
    let demo = open(&memory.bytes("t.reel"));
    assert!(demo.gaps().iter().map(|gap| (gap.ticks(), gap.records())).eq([(0..=0, Some(lost))]));
    assert_eq!(records(&demo).len() as u64, 2 * 2100 + 1 - lost);
}

#[test]
fn a_keyframe_on_too_many_channels_is_refused() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let ids: Vec<_> = (0..=limits::CHANNELS).map(|number| recorder.channel(&*number.to_string()).unwrap()).collect();
    for (tick, ids) in [(0, &ids[..]), (1, &ids[1..])] {
        let mut keyframe = Keyframe::new();
        ids.iter().for_each(|id| keyframe.put(*id, "x"));
        recorder.advance_with(tick, Some(keyframe));
    }
    recorder.record(ids[0], "x");
    assert!(matches!(
        notices(&mut recorder)[..],
        [Notice::KeyframesRefused { count: 1, tick: 0, reason: Refusal::TooManyInUse, .. }]
    ));
    recorder.finish().wait().unwrap();
    let bytes = memory.bytes("t.reel");
    assert!(open(&bytes).keyframe_ticks().eq([1]));
    assert_eq!((verdict(&bytes), read(&bytes).len()), (Verdict::Whole, limits::CHANNELS + 1));
}

#[test]
fn an_index_is_full_once_a_redacted_copy_could_not_list_its_audiences() {
    assert!(IndexLoad::default().with_withheld(bounds::SEAL_BYTES - 8192).has_room_for(0, 0));
    assert!(!IndexLoad::default().with_withheld(bounds::SEAL_BYTES - 4096).has_room_for(0, 0));
}
