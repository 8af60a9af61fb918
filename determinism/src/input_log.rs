//! Recording a deterministic game.

use tickreel_recorder::{Header, Keyframe, Recorder, Refusal};

use crate::{
    Error, ErrorKind, Inputs, Simulation, StateParts,
    channels::{Channels, Kind},
};

const SEED_KEY: &str = "seed";

/// Puts the seed into a header's metadata, which is public. Give the header its build too.
pub fn with_seed(header: Header, seed: u64) -> Header {
    header.with_metadata(SEED_KEY, &seed.to_string())
}

pub(crate) fn seed_of(header: &Header) -> Result<u64, Error> {
    let seed = header.metadata().get(SEED_KEY).and_then(|seed| seed.parse().ok());
    seed.ok_or_else(|| Error::new(ErrorKind::Missing, "the demo's header has no seed, so it is no input log"))
}

/// Records each player's input when it changes, with checksums and keyframes of the game.
///
/// Like the recorder, it never fails: a state that does not serialise leaves a gap and a notice. It may be handed one
/// recorder after another.
#[derive(Debug)]
pub struct InputLog {
    channels: Channels,
    checksum_ticks: Option<u64>,
    has_keyframes: bool,
    has_detail: bool,
    /// The tick that plays next, counted from the game's start.
    tick: u64,
    /// As the recording has them.
    inputs: Inputs,
    /// The recording has a place for a replay to begin.
    has_start: bool,
}

impl Default for InputLog {
    fn default() -> Self {
        Self::new()
    }
}

impl InputLog {
    /// For a game that has just started. It is public, with keyframes, and with checksums once a second.
    pub fn new() -> Self {
        Self::from_tick(0)
    }

    pub(crate) fn from_tick(tick: u64) -> Self {
        let (channels, inputs) = (Channels::default(), Inputs::new());
        Self { channels, checksum_ticks: None, has_keyframes: true, has_detail: false, tick, inputs, has_start: false }
    }

    /// Records checksums after every so many ticks: 1 finds a difference on its very tick, and 0 is never.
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

    /// Sets who may see all of it, such as `staff` in a game with hidden information.
    #[must_use]
    pub fn with_audience(mut self, audience: &str) -> Self {
        self.channels.audience = audience.into();
        self
    }

    /// The tick that plays next.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Begins the next tick in the recorder, with a keyframe if one is due, steps the game and records that.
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

    /// Adds the game's state to a keyframe, for a caller who begins the ticks: through a host, or with parts of its own.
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

    /// Records the step that the game has just made with these inputs, on the tick which the caller has begun. Call it
    /// after every step, also while there is no recorder, with one step to each of the recorder's ticks.
    pub fn record_step(&mut self, recorder: Option<&mut Recorder>, game: &mut impl Simulation, inputs: &Inputs) {
        if let Some(recorder) = recorder {
            self.record(recorder, game, inputs);
        }
        self.tick += 1;
    }

    fn wants_keyframes(&mut self, recorder: &Recorder) -> bool {
        self.meet(recorder);
        self.has_keyframes || (!self.has_start && self.tick > 0)
    }

    fn meet(&mut self, recorder: &Recorder) {
        if self.channels.meet(recorder) {
            (self.inputs, self.has_start) = (Inputs::new(), false);
        }
    }

    fn record(&mut self, recorder: &mut Recorder, game: &mut impl Simulation, inputs: &Inputs) {
        self.meet(recorder);
        let mut record = |recorder: &mut Recorder, kind, name: &str, payload: &[u8]| {
            let channel = self.channels.id(recorder, kind, name);
            recorder.record(channel, payload);
        };
        // Beside a keyframe too, which would hide a `start` that comes out differently.
        if self.tick == 0 {
            self.has_start = true;
            record(recorder, Kind::Start, "", &[]);
        }
        if *inputs != self.inputs {
            let left = self
                .inputs
                .iter()
                .filter(|(player, _)| inputs.get(*player).is_none())
                .map(|(player, _)| (player, &[][..]));
            for (player, input) in
                left.chain(inputs.iter().filter(|(player, input)| self.inputs.get(*player) != Some(input)))
            {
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
