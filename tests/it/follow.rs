//! Playing a match that is still being recorded.

use std::{
    fs, io,
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use tickreel_player::{
    Demo, DemoPlayer, ErrorKind, FileSource, Follower, PartSource, PlaybackEvent, PlaybackStatus, Source,
};
use tickreel_recorder::{Header, Recorder, TickRate};
use tickreel_suite::{
    game::{Match, State, made},
    growing::{GrowingFile, backdate},
    parts::Parts,
    wait_until,
};

/// Plays what is due, checks the state after every tick, and gives the events other than those of a tick.
fn pull(
    player: &mut DemoPlayer,
    state: &mut State,
    truth: &std::collections::BTreeMap<u64, State>,
) -> Vec<&'static str> {
    let mut others = Vec::new();
    while let Some(event) = player.next_event().unwrap() {
        match event {
            PlaybackEvent::Record(record) => state.apply(&record),
            PlaybackEvent::TickEnd { tick, .. } => {
                state.step();
                assert_eq!(*state, truth[&tick], "{tick}");
            }
            PlaybackEvent::Reset { .. } => {
                *state = State::default();
                others.push("reset");
            }
            PlaybackEvent::Finished => others.push("finished"),
            _ => {}
        }
    }
    others
}

#[test]
fn a_growing_match_plays_across_its_parts_as_the_finished_one_does() {
    // Small chunks, so that some end inside a tick.
    let played = Parts::record(
        |builder| builder.chunk_bytes(1024),
        |game| {
            game.play(1500);
            game.begin_tick();
            (0..600).for_each(|dice| game.act(dice << 14 | dice));
            game.end_tick();
            game.play(1500);
        },
    );
    let folder = tempfile::tempdir().unwrap();
    let create = |(name, bytes): &(String, Vec<u8>)| GrowingFile::create(&folder.path().join(name), bytes);
    let mut first = create(&played.files[0]);
    first.grow_to(2);
    let mut follower = Follower::open(folder.path().join("match.reel")).unwrap();
    let (mut player, mut reader) = (DemoPlayer::new(follower.demo().clone()), follower.demo().read());
    let (mut state, mut events, mut records) = (State::default(), Vec::new(), Vec::new());
    for mut file in [first].into_iter().chain(played.files[1..].iter().map(create)) {
        for percent in 2..=100 {
            assert_eq!((player.status(), player.demo().is_live()), (PlaybackStatus::Waiting, true));
            file.grow_to(percent);
            if follower.refresh() {
                player.extend(follower.demo().clone()).unwrap();
                reader.extend(follower.demo().clone()).unwrap();
            }
            player.advance(Duration::from_secs(3600));
            events.extend(pull(&mut player, &mut state, &played.truth));
            for entry in reader.by_ref() {
                if let tickreel_player::Entry::Record(record) = entry.unwrap() {
                    records.extend((!record.is_keyframe()).then(|| made(&record)));
                }
            }
        }
    }
    assert_eq!((events, player.position()), (vec!["reset", "finished"], Some(3000)));
    assert!(records == played.records && follower.demo().final_hash() == played.evidence.final_hash());
}

#[test]
fn it_rewinds_goes_live_and_ends_when_its_writer_dies() {
    let (played, folder) = (Match::plain(1000), tempfile::tempdir().unwrap());
    let path = folder.path().join("match.reel");
    let mut file = GrowingFile::create(&path, &played.bytes);
    file.grow_to(40);
    // However long it is silent, a writer that lives may go on.
    backdate(&path);
    let mut follower = Follower::open(&path).unwrap();
    let (mut player, mut state) = (DemoPlayer::new(follower.demo().clone()), State::default());
    player.go_live();
    pull(&mut player, &mut state, &played.truth);
    assert!(player.keeps_up() && player.demo().ticks().unwrap().end() - player.position().unwrap() == 12);

    player.seek(30);
    player.set_speed(8.0);
    pull(&mut player, &mut state, &played.truth);
    assert!(!player.keeps_up() && player.position() == Some(30));
    player.advance(Duration::from_secs(60));
    assert!(pull(&mut player, &mut state, &played.truth).is_empty() && player.keeps_up() && player.speed() == 1.0);

    let left = Demo::from_source(file.grow_to(70).to_vec()).unwrap();
    file.die();
    assert!(follower.wait() && !follower.demo().is_live() && follower.demo().damage().is_none() && !follower.wait());
    player.extend(follower.demo().clone()).unwrap();
    player.advance(Duration::from_secs(3600));
    assert_eq!(pull(&mut player, &mut state, &played.truth), ["finished"]);
    assert_eq!(player.position(), left.ticks().map(|ticks| *ticks.end()));
    assert!(player.extend(Match::plain(1000).demo()).is_err());
}

#[test]
fn a_recorder_keeps_its_file_live_only_while_it_has_it_open() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.reel");
    let recorder = Recorder::builder(Header::new("g", "m", TickRate::hz(10))).file(&path).start().unwrap();
    backdate(&path);
    let file = FileSource::open(&path).unwrap();
    assert!(file.may_grow().unwrap());
    recorder.finish().wait().unwrap();
    backdate(&path);
    wait_until("the file is closed", || !file.may_grow().unwrap());
}

#[test]
fn a_file_that_is_cut_or_damaged_while_it_is_followed_ends_in_an_error() {
    let (played, folder) = (Match::plain(1000), tempfile::tempdir().unwrap());
    let mut damaged = played.bytes.clone();
    damaged[played.bytes.len() * 6 / 10] ^= 1;
    for (name, later, kind) in
        [("a.reel", &played.bytes[..500], ErrorKind::Io), ("b.reel", &damaged, ErrorKind::Damaged)]
    {
        let path = folder.path().join(name);
        fs::write(&path, &played.bytes[..played.bytes.len() / 2]).unwrap();
        let mut follower = Follower::open(&path).unwrap();
        fs::write(&path, later).unwrap();
        assert!(follower.refresh() && !follower.demo().is_live());
        assert_eq!(follower.demo().damage().map(|error| error.kind()), Some(kind));
    }
}

/// It has only what has been asked for beforehand and then delivered.
#[derive(Default)]
struct Far {
    bytes: Vec<u8>,
    asked: Mutex<Vec<Range<u64>>>,
    delivers: AtomicBool,
}

impl Source for Far {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        assert!(self.delivers.load(SeqCst), "a read would have waited");
        self.bytes.read_at(offset, buffer)
    }

    fn prefetch(&self, bytes: Range<u64>) -> io::Result<bool> {
        self.asked.lock().unwrap().push(bytes);
        Ok(self.delivers.load(SeqCst))
    }
}

#[test]
fn a_player_never_waits_for_a_far_source_and_asks_ahead_while_it_plays() {
    let played = Match::plain(1000);
    let far = Arc::new(Far { bytes: played.bytes.clone(), delivers: true.into(), ..Far::default() });
    let mut player = DemoPlayer::new(Demo::from_first_part(PartSource::new("far.reel", far.clone())).unwrap());
    far.delivers.store(false, SeqCst);
    player.seek(520);
    let mut state = State::default();
    assert!(pull(&mut player, &mut state, &played.truth).is_empty() && player.status() == PlaybackStatus::Buffering);
    far.delivers.store(true, SeqCst);
    pull(&mut player, &mut state, &played.truth);
    let here = far.asked.lock().unwrap().drain(..).next_back().unwrap();
    player.advance(Duration::from_millis(100));
    assert_eq!((player.position(), far.asked.lock().unwrap()[0].start), (Some(520), here.end));
}
