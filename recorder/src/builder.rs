//! A recorder's settings, and its start.

use std::{
    fmt,
    ops::RangeInclusive,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tickreel_format::{Header, SecretKey, limits, raw::preamble::Preamble};

use crate::{
    Disk, Error, Recorder, Storage, Threads, encoder::Encoder, handover::handover, output::Output, pending::pending,
    shared::Shared, writer,
};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// The longest segment. It is longer than the default keyframe interval, so that a keyframe that comes a little late
/// still starts the segment.
const SEGMENT_TIME: Duration = Duration::from_secs(15);
/// The most ticks in a chunk. Playback skips a longer stretch without records at once, and every tick that the game ran
/// must be played.
const CHUNK_TICKS_MAX: u64 = 1 << 16;
/// How much game time a file's storage may spend on one write before the game gets a notice.
const STALL_TIME: Duration = Duration::from_secs(5);

/// How often a file is synced, which makes it safe against a power cut. A killed process loses about one chunk with any
/// of these, and evidence always waits for a sync.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fsync {
    /// After every chunk.
    Chunk,
    /// After each segment's first chunk: at every keyframe, and at least every 15 seconds.
    #[default]
    Segment,
    /// Only when the file is sealed.
    Seal,
}

pub(crate) type Clock = Box<dyn Fn() -> SystemTime + Send + Sync>;

/// The settings in the units that the threads use.
pub(crate) struct Settings {
    pub chunk_ticks: u64,
    pub chunk_bytes: usize,
    pub segment_ticks: u64,
    pub keyframe_ticks: u64,
    pub stall_ticks: u64,
    pub ring_ticks: u64,
    /// Zero if the ring is off.
    pub ring_bytes: usize,
    pub record_bytes_max: usize,
    pub keyframe_bytes_max: usize,
    pub file_bytes_max: u64,
    pub file_ticks_max: u64,
    pub queue_bytes: usize,
    pub compression: Option<i32>,
    pub fsync: Fsync,
    pub blocking: bool,
}

/// Sets a [`Recorder`] up. Times are game time: ticks at the header's rate.
#[must_use]
pub struct RecorderBuilder {
    header: Header,
    file: Option<PathBuf>,
    key: Option<SecretKey>,
    storage: Box<dyn Storage>,
    clock: Clock,
    threads: Threads,
    chunk_time: Duration,
    chunk_bytes: usize,
    keyframe_interval: Duration,
    ring_time: Duration,
    ring_bytes: usize,
    record_bytes_max: usize,
    keyframe_bytes_max: usize,
    file_bytes_max: Option<u64>,
    file_time_max: Option<Duration>,
    queue_bytes: usize,
    compression: Option<i32>,
    fsync: Fsync,
    blocking: bool,
}

impl RecorderBuilder {
    pub(crate) fn new(header: Header) -> Self {
        Self {
            header,
            file: None,
            key: None,
            storage: Box::new(Disk),
            clock: Box::new(SystemTime::now),
            threads: Threads::default(),
            chunk_time: Duration::from_secs(1),
            chunk_bytes: 256 * KIB,
            keyframe_interval: Duration::from_secs(10),
            ring_time: Duration::from_secs(60),
            ring_bytes: 32 * MIB,
            record_bytes_max: MIB,
            keyframe_bytes_max: limits::KEYFRAME_BYTES,
            file_bytes_max: Some(512 << 20),
            file_time_max: None,
            queue_bytes: 16 * MIB,
            compression: Some(3),
            fsync: Fsync::default(),
            blocking: false,
        }
    }

    /// Records the whole match into a new file. Without one, there is only the ring.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    /// Authenticates every chunk, and signs segments, seals and evidence.
    pub fn key(self, key: SecretKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Writes files somewhere other than the [`Disk`].
    pub fn storage(self, storage: impl Storage) -> Self {
        Self { storage: Box::new(storage), ..self }
    }

    /// Takes wall times from somewhere other than the system's clock, as a converter of old matches would. The clock is
    /// called at the start and as each chunk begins, on the tick thread.
    pub fn clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// Closes a chunk after this long, which is what a crash loses. Default 1 s, at most 60 s.
    pub fn chunk_time(self, chunk_time: Duration) -> Self {
        Self { chunk_time, ..self }
    }

    /// Closes a chunk after the tick on which it reaches this size, or inside a tick at twice that. A record counts
    /// for its payload and 24 bytes. Default 256 KiB, from 1 KiB to 8 MiB.
    pub fn chunk_bytes(self, chunk_bytes: usize) -> Self {
        Self { chunk_bytes, ..self }
    }

    /// Asks for a keyframe this often. Default 10 s.
    pub fn keyframe_interval(self, keyframe_interval: Duration) -> Self {
        Self { keyframe_interval, ..self }
    }

    /// Keeps this much of the match in memory for clips, extended back to the keyframe before it. Default 60 s; zero
    /// turns the ring off.
    pub fn ring_time(self, ring_time: Duration) -> Self {
        Self { ring_time, ..self }
    }

    /// Keeps the ring under this size, compressed. Default 32 MiB.
    pub fn ring_bytes(self, ring_bytes: usize) -> Self {
        Self { ring_bytes, ..self }
    }

    /// Refuses any record that is larger than this. Default 1 MiB, at most 16 MiB.
    pub fn record_bytes_max(self, record_bytes_max: usize) -> Self {
        Self { record_bytes_max, ..self }
    }

    /// Refuses any keyframe that is larger than this. Default and at most 64 MiB.
    pub fn keyframe_bytes_max(self, keyframe_bytes_max: usize) -> Self {
        Self { keyframe_bytes_max, ..self }
    }

    /// Seals a match file before it passes this size and goes on in the next part: `match.reel`, `match.part2.reel`
    /// and so on. Only a part with a single chunk can be larger. Default 512 MiB, at least 16 KiB; `None` for no cap.
    pub fn file_bytes_max(self, file_bytes_max: Option<u64>) -> Self {
        Self { file_bytes_max, ..self }
    }

    /// Also starts the next part once a match file covers this much time. The recorder asks for a keyframe and starts
    /// the part on it, or without one up to 15 seconds later. Default `None`.
    pub fn file_time_max(self, file_time_max: Option<Duration>) -> Self {
        Self { file_time_max, ..self }
    }

    /// Limits the encoder's queue and each file's queue. A full encoder queue drops records; a full file queue ends
    /// that file. Default 16 MiB, at least 1 KiB.
    pub fn queue_bytes(self, queue_bytes: usize) -> Self {
        Self { queue_bytes, ..self }
    }

    /// Sets the zstd level, from 1 to 19. Default 3. `None` turns compression off, transforms and dictionaries
    /// included, so that payloads stand in the file as they are.
    pub fn compression(self, level: Option<i32>) -> Self {
        Self { compression: level, ..self }
    }

    /// Sets how often files are synced. Default [`Fsync::Segment`].
    pub fn fsync(self, fsync: Fsync) -> Self {
        Self { fsync, ..self }
    }

    /// Makes the tick wait for a full queue instead of dropping records: for converters, tests and anything else that
    /// runs faster than real time. A live server must not use it.
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    /// Starts the recorder's threads in this group, which `tickreel-host` joins when it shuts down.
    #[doc(hidden)]
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
    }

    /// Starts the recorder's threads and, if there is a [`file`](Self::file), makes it and writes its header.
    ///
    /// This is the only call that waits for the storage. To start in mid-game, give no file here and use
    /// [`Recorder::start_file`].
    pub fn start(self) -> Result<Recorder, Error> {
        let settings = self.settings()?;
        let signer = self.key.as_ref().map(SecretKey::public_key);
        let preamble = Preamble::new(self.header, (self.clock)(), signer).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => Error::invalid(error.to_string()).with_source(error),
            _ => Error::io("make a header", error),
        })?;
        let shared = Arc::new(Shared::new(settings, preamble, self.key, self.storage, self.threads));
        let (mut outputs, mut match_file) = (Vec::new(), None);
        if let Some(path) = self.file {
            let file = writer::create(&shared, &path)?;
            let (result, pending) = pending();
            outputs.push(Output::first(&shared, path, file, result));
            match_file = Some(pending);
        }
        let (handover, batches) = handover(&shared.settings);
        let encoder = Encoder::new(shared.clone(), outputs);
        let spawned = shared.threads.spawn("tickreel-encode", move || encoder.run(batches));
        spawned.map_err(|error| Error::io("start a thread", error))?;
        Ok(Recorder::new(shared, handover, self.clock, match_file))
    }

    fn settings(&self) -> Result<Settings, Error> {
        let ticks = |time: Duration| self.header.tick_rate().ticks_in(time).max(1);
        let nanosecond = Duration::from_nanos(1);
        Ok(Settings {
            chunk_ticks: ticks(within("chunk_time", self.chunk_time, nanosecond..=Duration::from_secs(60))?)
                .min(CHUNK_TICKS_MAX),
            chunk_bytes: within("chunk_bytes", self.chunk_bytes, KIB..=8 * MIB)?,
            segment_ticks: ticks(SEGMENT_TIME),
            keyframe_ticks: ticks(self.keyframe_interval),
            stall_ticks: ticks(STALL_TIME),
            ring_ticks: ticks(self.ring_time),
            ring_bytes: if self.ring_time.is_zero() { 0 } else { self.ring_bytes },
            record_bytes_max: within("record_bytes_max", self.record_bytes_max, 0..=limits::RECORD_BYTES)?,
            keyframe_bytes_max: within("keyframe_bytes_max", self.keyframe_bytes_max, 0..=limits::KEYFRAME_BYTES)?,
            file_bytes_max: within("file_bytes_max", self.file_bytes_max.unwrap_or(u64::MAX), 16 << 10..=u64::MAX)?,
            file_ticks_max: self.file_time_max.map_or(u64::MAX, ticks),
            queue_bytes: within("queue_bytes", self.queue_bytes, KIB..=usize::MAX)?,
            compression: self.compression.map(|level| within("compression", level, 1..=19)).transpose()?,
            fsync: self.fsync,
            blocking: self.blocking,
        })
    }
}

impl fmt::Debug for RecorderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecorderBuilder")
            .field("header", &self.header)
            .field("file", &self.file)
            .finish_non_exhaustive()
    }
}

fn within<T: PartialOrd + fmt::Debug>(name: &str, value: T, range: RangeInclusive<T>) -> Result<T, Error> {
    let (side, bound) = if value < *range.start() { ("least", range.start()) } else { ("most", range.end()) };
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(Error::invalid(format!("{name} is {value:?}, and must be at {side} {bound:?}")))
    }
}
