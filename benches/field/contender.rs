//! The ways to record a match. All write to memory, so that no figure depends on a disk.

mod bare;
mod mcap;
mod reel;

use tickreel_suite::Trace;

pub use self::{mcap::Setup, reel::Reel};
use crate::{
    Outcome,
    input::{self, Tick},
};

/// A recording under way.
pub trait Recording {
    /// All that the game's thread does for one tick.
    fn tick(&mut self, tick: &Tick) -> Outcome;

    /// Returns once the file is whole, and fails if it lacks anything.
    fn finish(&mut self) -> Outcome;

    fn into_file(self: Box<Self>) -> Vec<u8>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    /// Default settings.
    Tickreel,
    /// The same, but it waits for its encoder: for feeding it faster than real time.
    TickreelBlocking,
    Mcap(Setup),
    McapBehindChannel(Setup),
    Plain,
    Memcpy,
}

impl Contender {
    pub fn name(self) -> String {
        match self {
            Self::Tickreel | Self::TickreelBlocking => "tickreel".into(),
            Self::Mcap(setup) => setup.name().into(),
            Self::McapBehindChannel(setup) => format!("{}, channel", setup.name()),
            Self::Plain => "Plain".into(),
            Self::Memcpy => "memcpy".into(),
        }
    }

    pub fn start(self, trace: &Trace) -> Outcome<Box<dyn Recording>> {
        Ok(match self {
            Self::Tickreel => Box::new(Reel::in_memory(trace.recorder().blocking(false), trace)?),
            Self::TickreelBlocking => Box::new(Reel::in_memory(trace.recorder(), trace)?),
            Self::Mcap(setup) => Box::new(mcap::Inline::start(setup, trace)?),
            Self::McapBehindChannel(setup) => Box::new(mcap::BehindChannel::start(setup, trace)?),
            Self::Plain => Box::new(bare::Plain::start()?),
            Self::Memcpy => Box::new(bare::Memcpy::default()),
        })
    }

    /// Records all of `ticks` as fast as it can.
    pub fn record(self, trace: &Trace, ticks: &[Tick]) -> Outcome<Box<dyn Recording>> {
        let mut recording = self.start(trace)?;
        ticks.iter().try_for_each(|tick| recording.tick(tick))?;
        recording.finish()?;
        Ok(recording)
    }

    pub fn file(self, trace: &Trace) -> Outcome<Vec<u8>> {
        Ok(self.record(trace, &input::ticks(trace))?.into_file())
    }
}
