//! Turns playback's events into steps of a game, and compares its checksums.

use std::collections::VecDeque;

use tickreel_player::{Demo, PlaybackEvent, Record, limits, printable};

use crate::{
    Error, ErrorKind, Inputs, ReplayOptions, ReplayReport, Simulation, StateParts,
    channels::{Kind, classify},
    error::Count,
    input_log::seed_of,
    state::{Checksums, differences},
};

/// A divergence's message shows the detail of this many checked ticks, with this many lines and characters of each.
const DETAIL_TICKS: usize = 4;
const DETAIL_LINES: usize = 12;
const DETAIL_LINE_CHARS: usize = 200;
/// The limit for all the players' inputs together.
const INPUT_BYTES_MAX: usize = limits::RECORD_BYTES;

/// The core of an [`InputPlayer`](crate::InputPlayer), for a caller who owns the `DemoPlayer` and the game.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct InputApplier {
    seed: u64,
    pub(super) options: ReplayOptions,
    first_keyframe: Option<u64>,
    /// Who may see the log.
    pub(super) audience: String,
    /// Where the game will restart from. It is `Some` from a reset until the end of that tick.
    restart: Option<Restart>,
    /// Whether the game is following the demo. It is false before the first reset, and after an error.
    is_in_step: bool,
    run: Run,
    report: ReplayReport,
}

/// What has been played since the last reset.
#[derive(Clone, Debug, Default)]
struct Run {
    tick: Option<u64>,
    inputs: Inputs,
    input_bytes: usize,
    /// The recorded checksums of the tick that is playing.
    checksums: Checksums,
    detail: Option<String>,
    /// The last few checked ticks, each with its recorded and its replayed detail.
    details: VecDeque<(u64, Option<String>, String)>,
    /// The last tick whose checksums matched.
    last_agreed: Option<u64>,
}

#[derive(Clone, Debug, Default)]
struct Restart {
    /// Whether a `start` record or keyframe part has been seen.
    is_possible: bool,
    /// The state to load; `None` to start from the seed.
    keyframe: Option<StateParts>,
}

impl InputApplier {
    /// An applier for `demo`. It fails if the demo has no seed, or if the options refuse its build.
    pub fn new(demo: &Demo, options: &ReplayOptions) -> Result<Self, Error> {
        options.check_build(demo)?;
        Ok(Self {
            seed: seed_of(demo.header())?,
            options: options.clone(),
            first_keyframe: demo.keyframe_ticks().next(),
            audience: String::new(),
            restart: None,
            is_in_step: false,
            run: Run::default(),
            report: ReplayReport::default(),
        })
    }

    /// Takes the player's next event. The game steps on each `TickEnd`, and is checked there if `compare` is true.
    ///
    /// After an error the applier ignores all events until the next `Reset`.
    pub fn apply(&mut self, event: &PlaybackEvent, game: &mut impl Simulation, compare: bool) -> Result<(), Error> {
        let lost = |tick: u64| {
            Err(Error::at(ErrorKind::Missing, tick, "inputs are lost or withheld; seek to a later keyframe"))
        };
        let applied = match event {
            PlaybackEvent::Reset { .. } => {
                self.restart = Some(Restart::default());
                self.is_in_step = true;
                self.run = Run::default();
                Ok(())
            }
            _ if !self.is_in_step => Ok(()),
            PlaybackEvent::Record(record) => self.apply_record(record),
            PlaybackEvent::TickEnd { tick, .. } => self.end_tick(*tick, game, compare),
            PlaybackEvent::Gap(gap) => lost(*gap.ticks().start()),
            PlaybackEvent::Skipped { first_tick, .. } => lost(*first_tick),
            _ => Ok(()),
        };
        applied.inspect_err(|_| self.is_in_step = false)
    }

    /// The tick that was simulated last; `None` from a reset until there is one.
    pub fn tick(&self) -> Option<u64> {
        self.run.tick
    }

    /// The inputs of the tick that was simulated last.
    pub fn inputs(&self) -> &Inputs {
        &self.run.inputs
    }

    /// How many ticks have been simulated and compared so far.
    pub fn report(&self) -> ReplayReport {
        self.report
    }

    fn apply_record(&mut self, record: &Record) -> Result<(), Error> {
        let Some((kind, name)) = classify(record) else { return Ok(()) };
        let payload = record.payload();
        let broken = || {
            Error::at(ErrorKind::Unreadable, record.tick(), format_args!("{:?} is malformed", record.channel().name()))
        };
        match (kind, &mut self.restart) {
            (Kind::Start, Some(restart)) => {
                restart.is_possible = true;
                self.audience = record.channel().audience().label().into();
                if record.is_keyframe() {
                    restart.keyframe.get_or_insert_default();
                } else if !self.options.corrects_drift() {
                    // The log starts on this tick. Prefer the seed to the keyframe, which checks `Simulation::start`.
                    restart.keyframe = None;
                }
            }
            (Kind::State, Some(Restart { keyframe: Some(state), .. })) if record.is_keyframe() => {
                state.put(name, payload)
            }
            (Kind::Input, _) => {
                let player = name.parse().map_err(|_| broken())?;
                self.run.input_bytes =
                    self.run.input_bytes + payload.len() - self.run.inputs.get(player).map_or(0, <[u8]>::len);
                if self.run.input_bytes > INPUT_BYTES_MAX {
                    return Err(Error::at(ErrorKind::Unreadable, record.tick(), "the inputs have over 16 MiB"));
                }
                self.run.inputs.set(player, payload);
            }
            (Kind::Checksum, _) if self.run.checksums.len() >= limits::CHANNELS => return Err(broken()),
            (Kind::Checksum, _) => {
                self.run.checksums.insert(name.into(), u64::from_le_bytes(payload.try_into().map_err(|_| broken())?));
            }
            (Kind::Detail, _) => self.run.detail = Some(String::from_utf8_lossy(payload).into()),
            _ => {}
        }
        Ok(())
    }

    fn end_tick(&mut self, tick: u64, game: &mut impl Simulation, compare: bool) -> Result<(), Error> {
        if let Some(Restart { is_possible, keyframe }) = self.restart.take() {
            // A recording that begins in mid-match may have ticks before its first keyframe.
            if !is_possible && self.first_keyframe.is_some_and(|keyframe| tick < keyframe) {
                self.is_in_step = false;
                return Ok(());
            }
            if !is_possible {
                let cause = "no input log starts, from its seed or from a keyframe; it may be withheld or filtered out";
                return Err(Error::at(ErrorKind::Missing, tick, cause));
            }
            game.start(self.seed);
            if let Some(state) = keyframe {
                game.load(&state).map_err(|error| Error::of_game(tick, error))?;
            }
        }
        game.step(&self.run.inputs);
        self.run.tick = Some(tick);
        self.report.ticks += 1;

        let (recorded, detail) = (std::mem::take(&mut self.run.checksums), self.run.detail.take());
        if !compare || recorded.is_empty() {
            return Ok(());
        }
        let parts = differences(&recorded, &StateParts::of(tick, |state| game.summarise(state))?.into_checksums());
        self.report.compared += 1;
        self.report.different += u64::from(!parts.is_empty());
        if self.options.tolerates_differences {
            return Ok(());
        }
        if self.run.details.len() == DETAIL_TICKS {
            self.run.details.pop_front();
        }
        self.run.details.push_back((tick, detail, game.detail()));
        if parts.is_empty() {
            self.run.last_agreed = Some(tick);
            return Ok(());
        }
        Err(self.divergence(tick, parts))
    }

    fn divergence(&self, tick: u64, parts: Vec<String>) -> Error {
        let mut error = Error::in_parts(ErrorKind::Diverged, "diverged", tick, parts);
        match self.run.last_agreed {
            Some(agreed) if agreed + 1 == tick => {}
            Some(agreed) => {
                error = error.and(format_args!(", or before: it was last checked at tick {}", Count(agreed)))
            }
            None if tick > 0 => error = error.and(", or before: it is the first tick that was checked"),
            None => {}
        }
        for (tick, recorded, replayed) in &self.run.details {
            error = error.and(side_by_side(*tick, recorded.as_deref(), replayed, ["recorded", "replayed"]));
        }
        error
    }
}

/// Formats two versions of a tick's detail as indented, labelled lines. Equal versions are shown once, as `both`.
pub(crate) fn side_by_side(tick: u64, first: Option<&str>, second: &str, labels: [&str; 2]) -> String {
    let sides = match first {
        Some(first) if first == second => vec![("both", first)],
        Some(first) => vec![(labels[0], first), (labels[1], second)],
        None => vec![(labels[1], second)],
    };
    let mut text = String::new();
    for (label, detail) in sides {
        for line in detail.lines().take(DETAIL_LINES) {
            let line: String = line.chars().take(DETAIL_LINE_CHARS).collect();
            text += &format!("\n  {} {label:<8}  {}", Count(tick), printable(&line));
        }
    }
    text
}
