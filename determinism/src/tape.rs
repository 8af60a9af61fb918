//! A tape: a record of everything that a server reads from outside, and of what it sends.

mod live;
mod playing;
mod report;

use serde::{Serialize, de::DeserializeOwned};
use tickreel_player::{Demo, Record, from_msgpack};
use tickreel_recorder::Recorder;

pub use self::report::TapeReport;
use self::{live::Live, playing::Playing};
use crate::{Error, ErrorKind, ReplayOptions, channels::Kind};

/// Records what a server reads from outside (its inputs) and hashes of what it sends (its outputs). In a replay, the
/// tape returns the recorded inputs and compares the outputs, and nothing outside is touched.
///
/// ```
/// # use std::time::SystemTime;
/// use tickreel_determinism::{player::Demo, recorder::{Header, Recorder, TickRate}, *};
///
/// fn tick(tape: &mut Tape) -> Result<(), Error> {
///     let now = tape.input("clock", SystemTime::now)?;
///     tape.output("console", format!("{now:?}").as_bytes(), |line| println!("{line:?}"));
///     Ok(())
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("match.reel");
/// let mut recorder = Recorder::builder(Header::new("clock", "", TickRate::hz(20)).with_build("1.0")).file(&path).start()?;
/// let mut tape = Tape::live();
/// for number in 0..3 {
///     recorder.advance(number, |_| {});
///     tick(&mut tape)?;
///     tape.end_tick(Some(&mut recorder));
/// }
/// recorder.finish().wait()?;
///
/// let mut tape = Tape::replay(Demo::open(&path)?, &ReplayOptions::new("1.0"))?;
/// while tape.next_tick()?.is_some() {
///     tick(&mut tape)?;
/// }
/// assert_eq!(tape.report().to_string(), "3 ticks, 3 outputs compared, 0 different");
/// # Ok::<(), GameError>(())
/// ```
#[derive(Debug)]
pub struct Tape(Mode);

#[derive(Debug)]
enum Mode {
    Off,
    Live(Box<Live>),
    Playing(Box<Playing>),
}

impl Tape {
    /// A tape that records nothing, and only passes the calls through.
    pub const fn off() -> Self {
        Self(Mode::Off)
    }

    /// A tape that records for the audience `tape`, which a redacted copy leaves out. It is not encrypted: keep
    /// passwords and keys off it.
    pub fn live() -> Self {
        Self::live_for("tape")
    }

    /// A tape that records for the given audience.
    pub fn live_for(audience: &str) -> Self {
        Self(Mode::Live(Box::new(Live::new(audience))))
    }

    /// Replays a demo from its start. The first tick's inputs are available at once, for what a server reads before it
    /// ticks.
    ///
    /// Of the options, only the build is used. This fails for another build's demo, or a demo without a tape.
    pub fn replay(demo: Demo, options: &ReplayOptions) -> Result<Self, Error> {
        Self::replay_from(demo, 0, options)
    }

    /// Replays from the last keyframe at or before `tick`. To play on live from a moment, stop there and switch to a
    /// live tape.
    pub fn replay_from(demo: Demo, tick: u64, options: &ReplayOptions) -> Result<Self, Error> {
        options.check_build(&demo)?;
        Playing::start(&demo, tick).map(|playing| Self(Mode::Playing(Box::new(playing))))
    }

    /// Whether the tape is replaying a demo.
    pub fn is_replaying(&self) -> bool {
        matches!(self.0, Mode::Playing(_))
    }

    /// Calls `ask`, and records and returns its answer. In a replay `ask` is not called, and the answer is the tick's
    /// next recorded one under `name`.
    ///
    /// This fails only in a replay, if the server asks for an input that the recorded run did not ask for. Answers are
    /// stored as MessagePack, in which `Some(())` and `Some(None)` become `None`: use a `bool` or an enum for those.
    #[inline]
    pub fn input<T: Serialize + DeserializeOwned>(&mut self, name: &str, ask: impl FnOnce() -> T) -> Result<T, Error> {
        match &mut self.0 {
            Mode::Off => Ok(ask()),
            Mode::Live(live) => {
                let answer = ask();
                live.answer(Kind::AnswerValue, name, |bytes| rmp_serde::encode::write_named(bytes, &answer).is_ok());
                Ok(answer)
            }
            Mode::Playing(playing) => {
                let (tick, answer) = playing.answer(Kind::AnswerValue, name)?;
                let misfit = |error| format!("the answer for {name:?} does not fit its type: {error}");
                from_msgpack(&answer).map_err(|error| Error::at(ErrorKind::Game, tick, misfit(error)))
            }
        }
    }

    /// Does what [`input`](Self::input) does for raw bytes, which are stored as they are.
    #[inline]
    pub fn input_bytes(&mut self, name: &str, ask: impl FnOnce() -> Vec<u8>) -> Result<Vec<u8>, Error> {
        match &mut self.0 {
            Mode::Off => Ok(ask()),
            Mode::Live(live) => {
                let answer = ask();
                live.answer(Kind::AnswerBytes, name, |bytes| {
                    bytes.extend_from_slice(&answer);
                    true
                });
                Ok(answer)
            }
            Mode::Playing(playing) => Ok(playing.answer(Kind::AnswerBytes, name)?.1),
        }
    }

    /// Calls `send` with the bytes, and records their hash. In a replay nothing is sent, and the hash is compared with
    /// the tick's next recorded one under `name`.
    #[inline]
    pub fn output(&mut self, name: &str, bytes: &[u8], send: impl FnOnce(&[u8])) {
        match &mut self.0 {
            Mode::Off => {}
            Mode::Live(live) => live.output(name, bytes),
            Mode::Playing(playing) => return playing.output(name, bytes),
        }
        send(bytes);
    }

    /// On a live tape, records the calls since the last `end_tick` on the recorder's current tick. Without a recorder
    /// they are discarded.
    #[inline]
    pub fn end_tick(&mut self, recorder: Option<&mut Recorder>) {
        if let Mode::Live(live) = &mut self.0 {
            live.end_tick(recorder);
        }
    }

    /// In a replay, ends the current tick and returns the next tick that the server ran. It returns `None` at the end
    /// of the demo, and on a tape that is not replaying.
    ///
    /// This fails where the demo is damaged, or has lost ticks.
    pub fn next_tick(&mut self) -> Result<Option<u64>, Error> {
        if let Mode::Playing(playing) = &mut self.0 { playing.next_tick() } else { Ok(None) }
    }

    /// In a replay, the keyframe parts that the server must restore itself from before this tick, as at the start of a
    /// clip. Otherwise it is empty.
    pub fn keyframe(&self) -> &[Record] {
        if let Mode::Playing(playing) = &self.0 { playing.keyframe() } else { &[] }
    }

    /// What a replay has compared so far.
    pub fn report(&self) -> TapeReport {
        if let Mode::Playing(playing) = &self.0 { playing.report.clone() } else { TapeReport::default() }
    }
}
