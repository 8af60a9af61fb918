//! Replaying an input log.

mod applier;

use std::{fmt, time::Duration};

pub use applier::InputApplier;
pub(crate) use applier::side_by_side;
use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};
use tickreel_recorder::Header;

use crate::{Error, ErrorKind, InputLog, Inputs, Simulation, error::Count};

/// How strict a replay is. By default it refuses another build, and stops at the first difference.
#[derive(Clone, Debug)]
#[must_use]
pub struct ReplayOptions {
    build: Option<String>,
    applies_keyframes: bool,
    tolerates_differences: bool,
}

impl ReplayOptions {
    /// The default options, for a game whose build is `build`.
    pub fn new(build: &str) -> Self {
        Self { build: Some(build.into()), applies_keyframes: false, tolerates_differences: false }
    }

    /// Replays a demo from any build of the game, as a regression test does.
    pub fn allow_other_build(self) -> Self {
        Self { build: None, ..self }
    }

    /// Counts the checksums that differ and plays on, instead of stopping at the first.
    pub fn tolerate_differences(self) -> Self {
        Self { tolerates_differences: true, ..self }
    }

    /// Loads each keyframe on the way, and tolerates differences. That corrects drift where a game's floats differ
    /// between machines.
    pub fn correct_drift(self) -> Self {
        Self { applies_keyframes: true, ..self.tolerate_differences() }
    }

    /// Whether [`correct_drift`](Self::correct_drift) is on, for a caller who has the `DemoPlayer`.
    #[doc(hidden)]
    pub fn corrects_drift(&self) -> bool {
        self.applies_keyframes
    }

    pub(crate) fn check_build(&self, demo: &Demo) -> Result<(), Error> {
        Ok(self.build.as_ref().map_or(Ok(()), |build| demo.require_build(build))?)
    }
}

/// What a replay has done so far. It prints as `600 ticks, 10 checksums compared, 0 different`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplayReport {
    /// The number of ticks simulated.
    pub ticks: u64,
    /// The number of ticks whose checksums were compared.
    pub compared: u64,
    /// The number of compared ticks whose checksums differed.
    pub different: u64,
}

impl fmt::Display for ReplayReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ticks, compared) = (Count(self.ticks).of("tick"), Count(self.compared).of("checksum"));
        write!(f, "{ticks}, {compared} compared, {} different", Count(self.different))
    }
}

/// Plays an input log into a game. After an error the game stays as it is, until a seek.
#[derive(Debug)]
pub struct InputPlayer<G> {
    player: DemoPlayer,
    applier: InputApplier,
    game: G,
    failure: Option<Error>,
}

/// Everything needed to play on live from a moment of a demo, into a new recording.
#[derive(Debug)]
#[non_exhaustive]
pub struct Continuation<G> {
    /// The game at that moment.
    pub game: G,
    /// The players' inputs at that moment.
    pub inputs: Inputs,
    /// A log that begins with a keyframe, continues the demo's tick numbers, and has the demo's audience.
    pub log: InputLog,
    /// A header with the demo's game, map, tick rate and metadata, and the new build. The metadata key `continues`
    /// names the old recording and the tick.
    pub header: Header,
}

impl<G: Simulation> InputPlayer<G> {
    /// A player that replays `demo` into `game`, which may be in any state. It fails if the demo has no seed, or if the
    /// options refuse its build.
    pub fn new(demo: Demo, game: G, options: &ReplayOptions) -> Result<Self, Error> {
        let applier = InputApplier::new(&demo, options)?;
        let mut player = DemoPlayer::new(demo);
        player.set_apply_keyframes(options.corrects_drift());
        Ok(Self { player, applier, game, failure: None })
    }

    /// Lets real time pass, and simulates the ticks that are due.
    pub fn advance(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.player.advance(elapsed);
        self.catch_up()
    }

    /// Goes to the state after `tick`. It loads the last keyframe and simulates on, or just simulates on if `tick` is a
    /// little ahead. Only the checksums of `tick` itself are compared.
    pub fn seek(&mut self, tick: u64) -> Result<(), Error> {
        if self.failure.take().is_some() {
            // Replace the player. The old one might play on from the failed state instead of loading a keyframe.
            let mut fresh = DemoPlayer::new(self.player.demo().clone());
            fresh.set_apply_keyframes(self.applier.options.corrects_drift());
            fresh.set_speed(self.player.speed());
            if self.player.is_paused() {
                fresh.pause();
            }
            self.player = fresh;
        }
        self.player.seek(tick);
        self.catch_up()
    }

    /// Plays every tick that is left, comparing all checksums, and pauses.
    pub fn play_to_end(&mut self) -> Result<ReplayReport, Error> {
        // Finish any seek first. A step would extend that seek, during which no checksums are compared.
        self.catch_up()?;
        self.player.step(i64::MAX);
        self.catch_up().map(|()| self.applier.report())
    }

    /// The demo player, to pause, step or change the speed. Its commands take effect in [`advance`](Self::advance).
    pub fn player_mut(&mut self) -> &mut DemoPlayer {
        &mut self.player
    }

    /// The game, in its state after [`tick`](Self::tick).
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The tick that was simulated last.
    pub fn tick(&self) -> Option<u64> {
        self.applier.tick()
    }

    /// The inputs of the tick that was simulated last.
    pub fn inputs(&self) -> &Inputs {
        self.applier.inputs()
    }

    /// How many ticks have been simulated and compared so far.
    pub fn report(&self) -> ReplayReport {
        self.applier.report()
    }

    /// Ends the replay, to play on live as the build `build`. It fails if nothing has been played.
    pub fn continue_live(self, build: &str) -> Result<Continuation<G>, Error> {
        let next = self.tick().and_then(|tick| tick.checked_add(1));
        let next =
            next.ok_or_else(|| Error::new(ErrorKind::Missing, "there is no tick to continue from; seek first"))?;
        let old = self.player.demo().header();
        let header = Header::new(old.game(), old.map(), old.tick_rate()).with_build(build);
        let header = old.metadata().iter().fold(header, |header, (key, value)| header.with_metadata(key, value));
        let header = header.with_metadata("continues", &format!("{} after tick {}", old.recording_id(), next - 1));
        let log = InputLog::from_tick(next).with_audience(&self.applier.audience);
        Ok(Continuation { inputs: self.inputs().clone(), game: self.game, log, header })
    }

    /// Applies the player's pending events, and stops at the first failure.
    fn catch_up(&mut self) -> Result<(), Error> {
        while self.failure.is_none() {
            match self.player.next_event() {
                Ok(None) => return Ok(()),
                Ok(Some(event)) => self.failure = self.apply(&event).err(),
                Err(error) => self.failure = Some(error.into()),
            }
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn apply(&mut self, event: &PlaybackEvent) -> Result<(), Error> {
        let is_before_target = self.player.is_catching_up() && self.player.position() != Some(self.player.target());
        self.applier.apply(event, &mut self.game, !is_before_target)
    }
}
