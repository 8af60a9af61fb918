//! A game whose state folds in every record and every tick, so that one lost, repeated or misplaced shows for good.

use std::{collections::BTreeMap, time::Duration};

use tickreel_player::{ChannelFilter, Record};
use tickreel_recorder::{ChannelId, ChannelSpec, Header, Mark, Recorder, RecorderBuilder, TickRate};

use crate::{Memory, mix, noise};

/// Its tick rate: low, so that a short match has many chunks and keyframes.
pub const HZ: u64 = 10;
/// Its channels. `whisper` is for staff, and `blob` is now and then bulky.
pub const CHANNELS: [&str; 4] = ["moves", "shots", "whisper", "blob"];

/// One fold for each channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State(pub [u64; 4]);

impl State {
    /// Applies a record or keyframe part.
    pub fn apply(&mut self, record: &Record) {
        let channel = CHANNELS.iter().position(|name| *name == record.channel().name()).unwrap();
        if record.is_keyframe() {
            self.0[channel] = u64::from_le_bytes(record.payload().try_into().unwrap());
        } else {
            self.fold(channel, record.tick(), record.payload());
        }
    }

    /// Ends a tick.
    pub fn step(&mut self) {
        self.0[0] = mix(self.0[0]);
    }

    /// With zero for the channels that `filter` stops.
    pub fn seen_through(self, filter: &ChannelFilter) -> Self {
        Self(std::array::from_fn(|channel| if filter.allows(CHANNELS[channel]) { self.0[channel] } else { 0 }))
    }

    fn fold(&mut self, channel: usize, tick: u64, payload: &[u8]) {
        let sum = payload.iter().fold(tick, |sum, byte| sum.wrapping_mul(31).wrapping_add(u64::from(*byte) + 1));
        self.0[channel] = mix(self.0[channel] ^ sum);
    }
}

/// A record as the game made it: tick, channel and payload.
pub type Made = (u64, String, Vec<u8>);

/// A record as a demo gives it back.
pub fn made(record: &Record) -> Made {
    (record.tick(), record.channel().name().into(), record.payload().into())
}

/// A recorder for the game that writes to `memory`, never drops, and asks for a keyframe every five seconds.
pub fn builder(memory: &Memory) -> RecorderBuilder {
    let header = Header::new("fold", "none", TickRate::hz(HZ as u32)).with_build("build-1");
    Recorder::builder(header).storage(memory.clone()).keyframe_interval(Duration::from_secs(5)).blocking(true)
}

/// The game's server.
pub struct Game {
    /// What it records into.
    pub recorder: Recorder,
    /// Whether it gives keyframes.
    pub keyframes: bool,
    /// Whether `blob` is ever large enough for a bulk stream.
    pub bulky: bool,
    /// The state after each tick, skipped ones too.
    pub truth: BTreeMap<u64, State>,
    /// Its records, without keyframe parts.
    pub records: Vec<Made>,
    /// The next tick.
    pub tick: u64,
    state: State,
    channels: [ChannelId; 4],
}

impl Game {
    /// Starts it.
    pub fn new(builder: RecorderBuilder) -> Self {
        Self::with_recorder(builder.start().unwrap())
    }

    /// Starts it on a recorder that is running.
    pub fn with_recorder(mut recorder: Recorder) -> Self {
        let spec = |name| ChannelSpec::bytes(name).with_audience(if name == "whisper" { "staff" } else { "public" });
        let channels = CHANNELS.map(|name| recorder.channel(spec(name)).unwrap());
        let (truth, records, state) = Default::default();
        Self { recorder, keyframes: true, bulky: false, truth, records, tick: 0, state, channels }
    }

    /// Plays `ticks` more. Some are empty, and some the recorder never hears of.
    pub fn play(&mut self, ticks: u64) {
        for left in (0..ticks).rev() {
            let dice = mix(self.tick);
            let skipped = dice.is_multiple_of(11) && left > 0 && !self.truth.is_empty();
            if !skipped {
                self.begin_tick();
                (0..dice / 11 % 5).for_each(|number| self.act(mix(dice + number)));
            }
            self.end_tick();
        }
    }

    /// Changes the state behind the records' back, as a map change does.
    pub fn change_map(&mut self) {
        self.state = State(self.state.0.map(mix));
        self.recorder.request_reset();
        self.begin_tick();
        self.end_tick();
    }

    /// Begins a tick, for a test that goes on with [`Game::act`] and [`Game::end_tick`].
    pub fn begin_tick(&mut self) {
        let parts = self.channels.into_iter().zip(self.state.0).filter(|_| self.keyframes);
        self.recorder.advance(self.tick, |keyframe| parts.for_each(|(id, fold)| keyframe.put(id, fold.to_le_bytes())));
    }

    /// Makes one record, chosen by `dice`.
    pub fn act(&mut self, dice: u64) {
        let channel = dice as usize % 4;
        let len = if self.bulky && channel == 3 && (dice >> 8).is_multiple_of(8) { 20_000 } else { dice >> 16 & 7 };
        let payload = noise(dice, len as usize);
        self.recorder.record(self.channels[channel], &payload);
        self.state.fold(channel, self.tick, &payload);
        self.records.push((self.tick, CHANNELS[channel].into(), payload));
        if (dice >> 24).is_multiple_of(25) {
            let audience = if channel == 2 { "staff" } else { "public" };
            self.recorder.mark(&Mark::new("kill", &format!("{audience} mark {}", self.tick)).with_audience(audience));
        }
    }

    /// Ends a tick.
    pub fn end_tick(&mut self) {
        self.state.step();
        self.truth.insert(self.tick, self.state);
        self.tick += 1;
    }
}

/// A finished match.
pub struct Match {
    /// Its demo.
    pub bytes: Vec<u8>,
    /// The state after each tick.
    pub truth: BTreeMap<u64, State>,
    /// Its records, without keyframe parts.
    pub records: Vec<Made>,
    /// What finishing it gave.
    pub evidence: tickreel_recorder::Evidence,
}

impl Match {
    /// Records what `play` does with the game.
    pub fn record(setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder, play: impl FnOnce(&mut Game)) -> Self {
        let memory = Memory::default();
        let mut game = Game::new(setup(builder(&memory)).file("match.reel"));
        play(&mut game);
        let evidence = game.recorder.finish().wait().unwrap();
        Self { bytes: memory.bytes("match.reel"), truth: game.truth, records: game.records, evidence }
    }

    /// A match of so many ticks, with nothing special about it.
    pub fn plain(ticks: u64) -> Self {
        Self::record(|builder| builder, |game| game.play(ticks))
    }

    /// Its demo, opened.
    pub fn demo(&self) -> tickreel_player::Demo {
        tickreel_player::Demo::from_source(self.bytes.clone()).unwrap()
    }
}
