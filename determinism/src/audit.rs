//! Checking that seeking to a keyframe gives the same state as playing the records before it.

use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};

use crate::{
    Error, ErrorKind, GameError, InputApplier, ReplayOptions, Simulation, StateParts,
    error::Count,
    state::{Checksums, checksums_of, differences},
};

/// A copy of a game's viewer state, for [`audit_keyframes`] to play a demo into.
pub trait Replica {
    /// Applies a playback event, as the game's viewer does.
    fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError>;

    /// Puts everything that playback shows into `state`. Do not reuse the code that writes keyframes, or the summary
    /// will lack whatever the keyframes lack. The text of `{:?}` is often enough.
    fn summarise(&mut self, state: &mut StateParts);
}

/// Plays from each keyframe through the next keyframe's tick, and compares the result with a seek to that tick. It
/// works for any game, deterministic or not, and returns the number of keyframes that it compared.
///
/// Each keyframe gets a fresh replica from `new`, so that no leftover state can hide what the keyframe lacks. Reset
/// keyframes, and keyframes after a gap or skipped ticks, are not compared. The audit fails on the first mismatch, or
/// if there is nothing to compare.
pub fn audit_keyframes<R: Replica>(demo: &Demo, mut new: impl FnMut() -> R) -> Result<u64, Error> {
    let Some(first_tick) = demo.ticks().map(|ticks| *ticks.start()) else { return Err(nothing_to_compare()) };
    let (mut earlier, mut compared) = (Run::at(demo, new(), first_tick)?, 0);
    for tick in demo.keyframe_ticks().filter(|tick| *tick > first_tick) {
        let is_comparable = earlier.play_to(tick)?;
        let mut later = Run::at(demo, new(), tick)?;
        if is_comparable {
            let parts = differences(&earlier.checksums(tick)?, &later.checksums(tick)?);
            if !parts.is_empty() {
                let error = Error::in_parts(ErrorKind::WrongKeyframe, "a seek differs from playing", tick, parts);
                return Err(error.and(format_args!(
                    ", so that keyframe or the records since tick {} are wrong",
                    Count(earlier.start)
                )));
            }
            compared += 1;
        }
        earlier = later;
    }
    if compared == 0 { Err(nothing_to_compare()) } else { Ok(compared) }
}

/// [`audit_keyframes`] for an input log, with a `new` game for each keyframe.
pub fn audit_input_log<G: Simulation>(
    demo: &Demo,
    options: &ReplayOptions,
    mut new: impl FnMut() -> G,
) -> Result<u64, Error> {
    struct InputReplica<G>(InputApplier, G);
    impl<G: Simulation> Replica for InputReplica<G> {
        fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError> {
            match self.0.apply(&event, &mut self.1, false) {
                // Lost inputs are no failure here: the audit does not compare a stretch that has them.
                Err(_) if matches!(event, PlaybackEvent::Gap(_) | PlaybackEvent::Skipped { .. }) => Ok(()),
                applied => Ok(applied?),
            }
        }

        fn summarise(&mut self, state: &mut StateParts) {
            self.1.summarise(state);
        }
    }
    let applier = InputApplier::new(demo, options)?;
    audit_keyframes(demo, || InputReplica(applier.clone(), new()))
}

fn nothing_to_compare() -> Error {
    Error::new(
        ErrorKind::Missing,
        "the demo has no keyframe that follows from the records before it, so there is nothing to audit",
    )
}

/// One replica, playing from the keyframe at `start`.
struct Run<R> {
    player: DemoPlayer,
    replica: R,
    start: u64,
    /// Whether playback has met no gap, skipped ticks or further reset since `start`.
    is_unbroken: bool,
}

impl<R: Replica> Run<R> {
    fn at(demo: &Demo, replica: R, start: u64) -> Result<Self, Error> {
        let mut run = Self { player: DemoPlayer::new(demo.clone()), replica, start, is_unbroken: true };
        run.player.seek(start);
        run.drain(true).map(|()| run)
    }

    /// Plays through `tick`, and returns whether the state there follows from the records alone.
    fn play_to(&mut self, tick: u64) -> Result<bool, Error> {
        // Step instead of seeking, since a seek would load the keyframe that is being audited.
        self.player.step(i64::try_from(tick - self.player.target().min(tick)).unwrap_or(i64::MAX));
        self.drain(false).map(|()| self.is_unbroken && self.player.position() == Some(tick))
    }

    /// Applies the player's pending events. While `is_starting`, the reset of the first seek is expected.
    fn drain(&mut self, is_starting: bool) -> Result<(), Error> {
        while let Some(event) = self.player.next_event()? {
            let is_break = matches!(event, PlaybackEvent::Gap(_) | PlaybackEvent::Skipped { .. })
                || (!is_starting && matches!(event, PlaybackEvent::Reset { .. }));
            self.is_unbroken &= !is_break;
            let tick = match &event {
                PlaybackEvent::Record(record) => record.tick(),
                _ => self.player.position().unwrap_or(self.start),
            };
            self.replica.apply(event).map_err(|error| Error::of_game(tick, error))?;
        }
        Ok(())
    }

    fn checksums(&mut self, tick: u64) -> Result<Checksums, Error> {
        checksums_of(tick, |state| self.replica.summarise(state))
    }
}
