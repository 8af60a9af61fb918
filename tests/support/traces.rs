//! Real matches, reduced to ticks, channels and payloads. They are not ours to ship, so tests look for them outside.
//!
//! A `.trace.zst` file is zstd around, little-endian: `TRACE001`, a `u32` tick rate, a `u16` channel count, each
//! channel's name after a `u8` length, and then entries of `u32` tick, `u16` channel (`0xFFFF` for a keyframe, before
//! its tick's records), `u32` length and payload.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tickreel_recorder::{Header, Recorder, RecorderBuilder, TickRate};

/// One record or keyframe of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceEntry {
    /// Its tick.
    pub tick: u64,
    /// Its channel's place in [`Trace::channels`].
    pub channel: usize,
    /// Whether it is a keyframe.
    pub keyframe: bool,
    /// Its bytes.
    pub payload: Vec<u8>,
}

/// One match.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Its file's name, up to the first dot.
    pub name: String,
    /// Ticks per second.
    pub tick_rate: u32,
    /// Its channels. The last, `state`, carries the keyframes.
    pub channels: Vec<String>,
    /// Everything in it, in order.
    pub entries: Vec<TraceEntry>,
}

/// The traces in the folder that `REEL_TRACES` names, or else in `shared/traces` beside the checkout.
///
/// Without either it gives none, and says that `what` was left out.
///
/// # Panics
///
/// If `REEL_TRACES` is set and names no traces, so that a run which must use them cannot pass without.
pub fn traces(what: &str) -> impl Iterator<Item = Trace> + use<> {
    let named = env::var_os("REEL_TRACES").map(PathBuf::from);
    let folder = named.clone().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/traces"));
    let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|file| file.path());
    let mut paths: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with(".trace.zst")).collect();
    paths.sort();
    if paths.is_empty() {
        assert!(named.is_none(), "REEL_TRACES is {folder:?}, which holds no .trace.zst file");
        // Not `eprintln!`, which the test runner hides when a test passes.
        let note = format!("left out: {what} (set REEL_TRACES to a folder of match traces)\n");
        io::stderr().write_all(note.as_bytes()).unwrap();
    }
    paths.into_iter().map(|path| Trace::load(&path))
}

impl Trace {
    /// Reads a trace file, and panics if it is not one.
    pub fn load(path: &Path) -> Self {
        let bytes = zstd::decode_all(fs::File::open(path).unwrap()).unwrap();
        let mut rest = bytes.strip_prefix(b"TRACE001").expect("a trace starts with TRACE001");
        let tick_rate = number(&mut rest, 4) as u32;
        let count = number(&mut rest, 2);
        let mut channels: Vec<_> = (0..count).map(|_| String::from_utf8(counted(&mut rest, 1)).unwrap()).collect();
        channels.push("state".into());
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let (tick, channel) = (number(&mut rest, 4) as u64, number(&mut rest, 2));
            let payload = counted(&mut rest, 4);
            entries.push(TraceEntry { tick, channel: channel.min(count), keyframe: channel == 0xFFFF, payload });
        }
        let name = path.file_prefix().unwrap().to_string_lossy().into_owned();
        Self { name, tick_rate, channels, entries }
    }

    /// A recorder for it that never drops a record.
    pub fn recorder(&self) -> RecorderBuilder {
        Recorder::builder(Header::new(&self.name, "", TickRate::hz(self.tick_rate))).blocking(true)
    }

    /// Records all of it, with its own keyframes.
    pub fn record(&self, recorder: &mut Recorder) {
        let channels: Vec<_> = self.channels.iter().map(|name| recorder.channel(name.as_str()).unwrap()).collect();
        for entries in self.entries.chunk_by(|a, b| a.tick == b.tick) {
            let (parts, records) = entries.split_at(entries.partition_point(|entry| entry.keyframe));
            let keyframe = (!parts.is_empty()).then(|| {
                let mut keyframe = recorder.new_keyframe();
                parts.iter().for_each(|part| keyframe.put(channels[part.channel], &part.payload));
                keyframe
            });
            recorder.advance_with(entries[0].tick, keyframe);
            records.iter().for_each(|record| recorder.record(channels[record.channel], &record.payload));
        }
    }
}

fn number(rest: &mut &[u8], width: usize) -> usize {
    rest.split_off(..width).unwrap().iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte))
}

fn counted(rest: &mut &[u8], width: usize) -> Vec<u8> {
    let len = number(rest, width);
    rest.split_off(..len).unwrap().to_vec()
}
