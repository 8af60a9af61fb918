//! Fills one demo from JSON Lines, and stops at the first bad line.

use std::{collections::HashSet, time::SystemTime};

use tickreel_recorder::{PositionFault, Recorder, TickRate};

use super::{
    channels::Channels,
    feed::Feed,
    fields::{Field, Fields, missing},
    parse::{Line, parse},
    repeated_outline::RepeatedOutline,
    roster_check::RosterCheck,
    sink::ClockedRecorder,
    split::Splitter,
    tick_clock::TickClock,
    typed::{Action, Typed},
};

/// How many different skipped types get a warning, so that hostile input cannot fill the log or the memory.
const SKIPPED_TYPES_MAX: usize = 16;

/// Records the records, keyframe parts, marks, ticks, positions and outlines of an input. Lines of other types are
/// skipped with a warning.
pub struct Import {
    splitter: Splitter,
    feed: Feed,
    clock: TickClock,
    outline: RepeatedOutline,
    roster: RosterCheck,
    skipped_types: HashSet<String>,
    /// The faults in positions that have had their warning. One player can have the same on every tick.
    position_faults: Vec<PositionFault>,
    /// Reused for payloads that have to be decoded.
    payload: Vec<u8>,
}

impl Import {
    /// Takes the values of `--audience`, such as `team-chat=staff`. The error names the value at fault.
    pub fn new(audiences: &[String]) -> Result<Self, String> {
        let feed = Feed::new(Channels::new(audiences)?);
        Ok(Self {
            splitter: Splitter::default(),
            feed,
            clock: TickClock::default(),
            outline: RepeatedOutline::default(),
            roster: RosterCheck::default(),
            skipped_types: HashSet::new(),
            position_faults: Vec::new(),
            payload: Vec::new(),
        })
    }

    /// A [clock](tickreel_recorder::RecorderBuilder::clock) for the recorder that this import feeds. It shows `start` on
    /// the input's first tick, and goes on with the ticks.
    pub fn clock(&self, start: SystemTime, rate: TickRate) -> impl Fn() -> SystemTime + Send + Sync + use<> {
        self.clock.reader(start, rate)
    }

    /// Records each line that ends in `bytes`. At a bad line it records none of that line, and says what is wrong.
    pub fn feed(&mut self, recorder: &mut Recorder, bytes: &[u8], mut warn: impl FnMut(String)) -> Result<(), String> {
        let mut sink = ClockedRecorder { recorder, clock: &mut self.clock, outline: &mut self.outline };
        self.splitter.feed(bytes, |number, line| {
            match parse(line?, &mut self.payload)? {
                Line::Other(name, fields) if name == "outline" => set_outline(&mut self.feed, &mut sink, &fields)?,
                Line::Other(name, _) if name == "mark" => return Err(missing(Field::Tick)),
                Line::Other(name, _) => skip(&mut self.skipped_types, number, name, &mut warn),
                Line::Mark { unknown: Some(cause), .. } => return Err(cause),
                line => {
                    self.feed.take(&mut sink, number, &line)?;
                    if let Line::Record(record) = &line {
                        sink.outline.see(sink.recorder, record);
                        self.roster.see(record);
                        for (fault, _) in record.position_faults() {
                            if !self.position_faults.contains(fault) {
                                self.position_faults.push(*fault);
                                warn(format!("line {number}: {fault}; later lines get no warning for this"));
                            }
                        }
                    }
                }
            }
            if let Some(warning) = self.feed.take_warning() {
                warn(format!("line {number}: {warning}"));
            }
            Ok(())
        })
    }

    /// The number of the line that is being read, from 1. After an error it is the line at fault.
    pub fn line_number(&self) -> u64 {
        self.splitter.line_number()
    }

    /// Whether the input so far ends in the middle of a line.
    pub fn is_mid_line(&self) -> bool {
        self.splitter.is_mid_line()
    }

    /// Gives the recorder the last tick. Call it before finishing the recorder.
    pub fn finish(mut self, recorder: &mut Recorder, mut warn: impl FnMut(String)) {
        self.feed.begin_held_tick(&mut ClockedRecorder {
            recorder,
            clock: &mut self.clock,
            outline: &mut self.outline,
        });
        if let Some(warning) = self.roster.warning(recorder) {
            warn(warning.into());
        }
        for name in self.feed.channels().never_seen() {
            warn(format!("--audience names the channel \"{name}\", which never appeared in the input"));
        }
    }
}

/// Acts on an `outline` line: on its tick if it has one, and otherwise on the last tick that was named.
fn set_outline(feed: &mut Feed, sink: &mut ClockedRecorder<'_>, fields: &Fields<'_>) -> Result<(), String> {
    let Typed { tick, action: Action::Outline(outline), .. } = Typed::parse("outline", fields, None)? else {
        unreachable!("a line of the type outline is parsed as an outline");
    };
    match tick {
        Some(tick) => feed.check_order::<ClockedRecorder<'_>>(tick).map(|()| feed.begin(sink, tick))?,
        None => feed.begin_held_tick(sink),
    }
    sink.outline.set(sink.recorder, outline)
}

/// Warns of a skipped type, the first time that it is seen.
fn skip(skipped_types: &mut HashSet<String>, number: u64, name: String, warn: &mut impl FnMut(String)) {
    if skipped_types.len() > SKIPPED_TYPES_MAX || skipped_types.contains(&name) {
        return;
    }
    if skipped_types.len() == SKIPPED_TYPES_MAX {
        warn(format!("line {number}: lines of yet more types are skipped, without further warnings"));
    } else {
        warn(format!("line {number}: lines of the type \"{name}\" are not records, and are skipped"));
    }
    skipped_types.insert(name);
}
