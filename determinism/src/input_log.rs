//! Recording a deterministic game.

use tickreel_recorder::{Header, Keyframe, Recorder, Refusal};

use crate::{
    Error, ErrorKind, Inputs, Simulation, StateParts,
    channels::{Channels, Kind},
};

const SEED_KEY: &str = "seed";

/// Puts the seed into a header's metadata, which is public. Also set the header's build, which a replay checks.
pub fn with_seed(header: Header, seed: u64) -> Header {
    header.with_metadata(SEED_KEY, &seed.to_string())
}

pub(crate) fn seed_of(header: &Header) -> Result<u64, Error> {
    let seed = header.metadata().get(SEED_KEY).and_then(|seed| seed.parse().ok());
    seed.ok_or_else(|| Error::new(ErrorKind::Missing, "the demo's header has no seed, so it is no input log"))
}

/// Records each player's input when it changes, with checksums and keyframes of the game.
///
/// Like the recorder, a log never fails: a state that does not serialise leaves a gap and a notice. One log can be used
/// with one recorder after another.
#[derive(Debug)]
pub struct InputLog {
    channels: Channels,
    checksum_ticks: Option<u64>,
    has_keyframes: bool,
    has_detail: bool,
    /// The tick that plays next, counted from the game's start.
    tick: u64,
    /// The inputs as last recorded, to find which have changed.
    inputs: Inputs,
    /// Whether the current recording has a place for a replay to begin: the seed's tick, or a keyframe.
    has_start: bool,
}

impl Default for InputLog {
    fn default() -> Self {
        Self::new()
    }
}

impl InputLog {
    /// A log for a game that has just started. By default it is public, has keyframes, and has checksums once a second.
    pub fn new() -> Self {
        Self::from_tick(0)
    }

    pub(crate) fn from_tick(tick: u64) -> Self {
        let (channels, inputs) = (Channels::default(), Inputs::new());
        Self { channels, checksum_ticks: None, has_keyframes: true, has_detail: false, tick, inputs, has_start: false }
    }

    /// Records checksums every `ticks` ticks. With 1, a difference is found on the tick where it arises; 0 records
    /// none.
    #[must_use]
    pub fn checksum_every(self, ticks: u64) -> Self {
        Self { checksum_ticks: Some(ticks), ..self }
    }

    /// Records the game's [`detail`](Simulation::detail) with each checksum.
    #[must_use]
    pub fn with_detail(self) -> Self {
        Self { has_detail: true, ..self }
    }

    /// Leaves keyframes out, unless a recording begins in mid-match. Every seek back then simulates from the start, and
    /// neither a clip nor what follows a gap can be replayed. The game must then make no keyframes of its own.
    #[must_use]
    pub fn without_keyframes(self) -> Self {
        Self { has_keyframes: false, ..self }
    }

    /// Sets who may see the log's channels, such as `staff` in a game with hidden information.
    #[must_use]
    pub fn with_audience(mut self, audience: &str) -> Self {
        self.channels.audience = audience.into();
        self
    }

    /// The tick that plays next.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Begins the next tick in the recorder, with a keyframe if one is due. Then it steps the game, and records the
    /// step.
    pub fn step(&mut self, recorder: &mut Recorder, game: &mut impl Simulation, inputs: &Inputs) {
        let is_due = recorder.keyframe_due(self.tick) && self.wants_keyframes(recorder);
        let mut keyframe = is_due.then(|| recorder.new_keyframe());
        if let Some(keyframe) = &mut keyframe {
            self.put_keyframe(recorder, game, keyframe);
        }
        recorder.advance_with(self.tick, keyframe);
        game.step(inputs);
        self.record_step(Some(recorder), game, inputs);
    }

    /// Adds the game's state to a keyframe. Use this and [`record_step`](Self::record_step) in place of
    /// [`step`](Self::step) if you begin the ticks yourself, as with a host or with keyframe parts of your own.
    pub fn put_keyframe(&mut self, recorder: &mut Recorder, game: &mut impl Simulation, keyframe: &mut Keyframe) {
        if !self.wants_keyframes(recorder) {
            return;
        }
        let Ok(state) = StateParts::of(self.tick, |state| game.save(state)) else {
            return keyframe.note_lost_part(Refusal::NotSerializable);
        };
        keyframe.put(self.channels.id(recorder, Kind::Start, ""), []);
        for (name, bytes) in state.iter() {
            keyframe.put(self.channels.id(recorder, Kind::State, name), bytes);
        }
        for (player, input) in self.inputs.iter() {
            keyframe.put(self.channels.id(recorder, Kind::Input, &player.to_string()), input);
        }
        self.has_start = true;
    }

    /// Records the step that the game has just made with these inputs, on the tick that the caller has begun. Call it
    /// after every step, even while there is no recorder. Each of the recorder's ticks must have exactly one step.
    pub fn record_step(&mut self, recorder: Option<&mut Recorder>, game: &mut impl Simulation, inputs: &Inputs) {
        if let Some(recorder) = recorder {
            self.record(recorder, game, inputs);
        }
        self.tick += 1;
    }

    /// Whether to write keyframes. Even a log without them needs one to start a recording in mid-match.
    fn wants_keyframes(&mut self, recorder: &Recorder) -> bool {
        self.switch_to(recorder);
        self.has_keyframes || (!self.has_start && self.tick > 0)
    }

    /// Starts afresh if `recorder` is making a different recording than before.
    fn switch_to(&mut self, recorder: &Recorder) {
        if self.channels.switch_to(recorder) {
            self.inputs = Inputs::new();
            self.has_start = false;
        }
    }

    fn record(&mut self, recorder: &mut Recorder, game: &mut impl Simulation, inputs: &Inputs) {
        self.switch_to(recorder);
        let mut record = |recorder: &mut Recorder, kind, name: &str, payload: &[u8]| {
            let channel = self.channels.id(recorder, kind, name);
            recorder.record(channel, payload);
        };
        // Record the start even if this tick has a keyframe. A replay then begins from the seed, so that it notices if
        // `Simulation::start` gives a different state.
        if self.tick == 0 {
            self.has_start = true;
            record(recorder, Kind::Start, "", &[]);
        }
        if *inputs != self.inputs {
            // A player who has left is recorded as an empty input.
            for (player, _) in self.inputs.iter().filter(|(player, _)| inputs.get(*player).is_none()) {
                record(recorder, Kind::Input, &player.to_string(), &[]);
            }
            for (player, input) in inputs.iter().filter(|(player, input)| self.inputs.get(*player) != Some(input)) {
                record(recorder, Kind::Input, &player.to_string(), input);
            }
            self.inputs.clone_from(inputs);
        }

        let second = || recorder.header().tick_rate().as_hz().round().max(1.0) as u64;
        if !(self.tick + 1).is_multiple_of(self.checksum_ticks.unwrap_or_else(second)) {
            return;
        }
        match StateParts::of(self.tick, |state| game.summarise(state)).map(StateParts::into_checksums) {
            Ok(sums) => sums.iter().for_each(|(name, sum)| record(recorder, Kind::Checksum, name, &sum.to_le_bytes())),
            Err(_) => recorder.note_lost_record(Refusal::NotSerializable),
        }
        if self.has_detail {
            record(recorder, Kind::Detail, "", game.detail().as_bytes());
        }
    }
}
