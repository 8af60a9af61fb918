//! The matches that every contender is given.

use std::{fs, path::Path};

use tickreel_player::Demo;
use tickreel_suite::{Trace, TraceEntry, shapes, traces};

use crate::{Outcome, arena, options::Options};

const MADE_UP_SECONDS: u64 = 120;

/// Where an input comes from, which decides the targets that it counts for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Real,
    Arena,
    Snapshots,
    Incompressible,
    LargeKeyframes,
}

pub struct Input {
    pub trace: Trace,
    pub kind: Kind,
}

impl Input {
    pub fn name(&self) -> &str {
        &self.trace.name
    }

    pub fn is_real(&self) -> bool {
        self.kind == Kind::Real
    }

    pub fn payload_bytes(&self) -> usize {
        self.trace.entries.iter().map(|entry| entry.payload.len()).sum()
    }
}

/// One tick of a trace, split beforehand so that no contender is timed finding its ends.
#[derive(Clone, Copy)]
pub struct Tick<'a> {
    pub number: u64,
    pub keyframe: &'a [TraceEntry],
    pub records: &'a [TraceEntry],
    /// The keyframe's parts, and then the records.
    pub entries: &'a [TraceEntry],
    /// It is the first of a new second of game time, so the second before is due on the disk.
    pub begins_second: bool,
}

/// The ticks that hold anything.
pub fn ticks(trace: &Trace) -> Vec<Tick<'_>> {
    let mut last_second = None;
    let ticks = trace.entries.chunk_by(|a, b| a.tick == b.tick).map(|entries| {
        let (keyframe, records) = entries.split_at(entries.partition_point(|entry| entry.keyframe));
        let number = entries[0].tick;
        let second = number / u64::from(trace.tick_rate);
        let begins_second = last_second.replace(second).is_some_and(|last| last != second);
        Tick { number, keyframe, records, entries, begins_second }
    });
    ticks.collect()
}

/// A demo's records and keyframes. Channels that `channels` does not name are added after them.
pub fn read_back(demo: &Demo, name: &str, mut channels: Vec<String>) -> Outcome<Trace> {
    let mut entries = Vec::new();
    for record in demo.records() {
        let record = record?;
        let name = record.channel().name();
        let channel = channels.iter().position(|known| known == name).unwrap_or_else(|| {
            channels.push(name.into());
            channels.len() - 1
        });
        let payload = record.payload().to_vec();
        entries.push(TraceEntry { tick: record.tick(), channel, keyframe: record.is_keyframe(), payload });
    }
    Ok(Trace { name: name.into(), tick_rate: demo.header().tick_rate().as_hz().round() as u32, channels, entries })
}

pub fn gather(options: &Options) -> Outcome<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut add = |kind, trace: Trace| {
        if options.wants(&trace.name) && !trace.entries.is_empty() {
            inputs.push(Input { trace, kind });
        }
    };
    let mut real: Vec<Trace> = traces("the real matches").collect();
    for folder in &options.folders {
        for trace in load_folder(folder)? {
            // A match that is given twice must not count twice in a mean.
            if !real.iter().any(|known| known.entries == trace.entries) {
                real.push(trace);
            }
        }
    }
    real.into_iter().for_each(|trace| add(Kind::Real, trace));
    if !options.no_arena && options.wants(arena::NAME) {
        match arena::play(MADE_UP_SECONDS) {
            Ok(trace) => add(Kind::Arena, trace),
            Err(error) => println!("Left out: {}, since {error}.\n", arena::NAME),
        }
    }
    add(Kind::Snapshots, shapes::snapshots(63, MADE_UP_SECONDS));
    add(Kind::Incompressible, shapes::packets(4000, MADE_UP_SECONDS));
    add(Kind::Incompressible, shapes::packets(64_000, MADE_UP_SECONDS));
    add(Kind::LargeKeyframes, shapes::large_keyframes(1, MADE_UP_SECONDS));
    if inputs.is_empty() { Err("--only matches no input".into()) } else { Ok(inputs) }
}

fn load_folder(folder: &Path) -> Outcome<Vec<Trace>> {
    let files = fs::read_dir(folder).map_err(|error| format!("{folder:?}: {error}"))?.flatten().map(|file| file.path());
    let mut paths: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with(".trace.zst")).collect();
    if paths.is_empty() {
        return Err(format!("{folder:?} holds no .trace.zst file").into());
    }
    paths.sort();
    Ok(paths.iter().map(|path| Trace::load(path)).collect())
}
