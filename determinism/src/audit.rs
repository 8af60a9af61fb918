//! Checking that a demo's keyframes lead where its records do.

use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};

use crate::{
    Error, ErrorKind, GameError, InputApplier, ReplayOptions, Simulation, StateParts,
    error::Count,
    state::{Checksums, checksums_of, differences},
};

/// A game's viewer, as far as an audit needs it.
pub trait Replica {
    /// Does with an event what playback does.
    fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError>;

    /// Puts in all that playback shows. Write it apart from the keyframe's code, or it will lack what that does; the
    /// text of `{:?}` is often enough.
    fn summarise(&mut self, state: &mut StateParts);
}

/// Plays from each keyframe through the next one's tick, and compares that with a seek to there. It is for any game,
/// deterministic or not, and gives the number of keyframes that it compared.
///
/// Each keyframe gets a `new` replica, so that nothing is left over which could hide what the keyframe lacks. A reset
/// keyframe cannot differ, and one after a gap or skipped ticks is not compared. It fails on the first mismatch, or if there is nothing
/// to compare.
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
    struct Followed<G>(InputApplier, G);
    impl<G: Simulation> Replica for Followed<G> {
        fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError> {
            match self.0.apply(&event, &mut self.1, false) {
                // The audit leaves such a stretch out.
                Err(_) if matches!(event, PlaybackEvent::Gap(_) | PlaybackEvent::Skipped { .. }) => Ok(()),
                applied => Ok(applied?),
            }
        }

        fn summarise(&mut self, state: &mut StateParts) {
            self.1.summarise(state);
        }
    }
    let applier = InputApplier::new(demo, options)?;
    audit_keyframes(demo, || Followed(applier.clone(), new()))
}

fn nothing_to_compare() -> Error {
    Error::new(
        ErrorKind::Missing,
        "the demo has no keyframe that follows from the records before it, so there is nothing to audit",
    )
}

struct Run<R> {
    player: DemoPlayer,
    replica: R,
    start: u64,
    /// No record has been missing since its start, and it has not been reset again.
    is_unbroken: bool,
}

impl<R: Replica> Run<R> {
    fn at(demo: &Demo, replica: R, start: u64) -> Result<Self, Error> {
        let mut run = Self { player: DemoPlayer::new(demo.clone()), replica, start, is_unbroken: true };
        run.player.seek(start);
        run.drain(true).map(|()| run)
    }

    /// Whether the state there follows from the records alone.
    fn play_to(&mut self, tick: u64) -> Result<bool, Error> {
        // A seek would jump to the keyframe.
        self.player.step(i64::try_from(tick - self.player.target().min(tick)).unwrap_or(i64::MAX));
        self.drain(false).map(|()| self.is_unbroken && self.player.position() == Some(tick))
    }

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
