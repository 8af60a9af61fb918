//! A recorder's settings, and its start.

use std::{
    fmt,
    ops::RangeInclusive,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tickreel_format::{Header, SecretKey, limits, raw::preamble::Preamble};

use crate::{
    Disk, Error, Pump, Recorder, Storage, Threads, browser,
    encoder::Encoder,
    handover::handover,
    mode::{AtomicTime, Mode},
    pending::pending,
    queue::Taken,
    shared::{OpenFileGuard, Shared},
    writer::Writer,
};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// The longest segment. It is longer than the default keyframe interval, so that a keyframe that comes a little late
/// still starts the segment.
const SEGMENT_TIME: Duration = Duration::from_secs(15);
/// The most ticks in a chunk. Playback skips a longer stretch without records at once, and every tick that the game ran
/// must be played.
const CHUNK_TICKS_MAX: u64 = 1 << 16;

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

/// What happens when a queue is full.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhenFull {
    /// Records are dropped, or the file ends.
    GiveUp,
    /// The sender waits for room.
    Wait,
    /// The queue grows past its limit. A blocking recorder without threads does this, since nothing could make room
    /// while it waits.
    Grow,
}

/// The settings in the units that the encoder and the writers use.
pub(crate) struct Settings {
    pub chunk_ticks: u64,
    pub chunk_bytes: usize,
    pub segment_ticks: u64,
    pub keyframe_ticks: u64,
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
    pub when_full: WhenFull,
}

/// Sets a [`Recorder`] up. Times are game time: ticks at the header's rate.
#[must_use]
pub struct RecorderBuilder {
    header: Header,
    file: Option<PathBuf>,
    key: Option<SecretKey>,
    /// `None` for the disk.
    storage: Option<Box<dyn Storage>>,
    /// `None` for the system's clock.
    clock: Option<Clock>,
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
            storage: None,
            clock: None,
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
        Self { storage: Some(Box::new(storage)), ..self }
    }

    /// Takes wall times from somewhere other than the system's clock, as a converter of old matches would. The clock is
    /// called on the tick thread: at the start, as each chunk begins, at least once in a second of game time, and after
    /// a pause.
    pub fn clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Some(Box::new(clock)), ..self }
    }

    /// Sets the storage and the clock, except where the game has set its own. Each append to this storage must be synced
    /// already, so that no chunk need wait for a sync.
    #[doc(hidden)]
    pub fn with_defaults(mut self, storage: impl Storage, clock: fn() -> SystemTime) -> Self {
        if self.storage.is_none() {
            self = self.storage(storage).fsync(Fsync::Seal);
        }
        self.clock.get_or_insert_with(|| Box::new(clock));
        self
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
    ///
    /// A recorder [without threads](Self::start_without_threads) cannot wait. It drops nothing either, and its queues
    /// grow without limit until the pump is run and the storage takes the bytes.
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
    ///
    /// A browser has no threads and no disk. There, this starts a recorder on the browser's storage once Bevy's
    /// `RecordPlugin` has been added, and fails otherwise: other games call `tickreel_browser::storage::start`.
    pub fn start(self) -> Result<Recorder, Error> {
        if browser::IS_TARGET {
            return browser::start(self);
        }
        let threads = self.threads.clone();
        let (recorder, mut encoder) =
            self.build(Mode::Threads { threads: threads.clone(), started: Instant::now() })?;
        let spawned = threads.spawn("tickreel-encode", move || while !matches!(encoder.take_batch(), Taken::Closed) {});
        spawned.map_err(|error| Error::io("start a thread", error))?;
        Ok(recorder)
    }

    /// Starts a recorder that has no threads, for a browser or a deterministic test. Its encoding and writing happen in
    /// [`Pump::run`], and give the same demos as with threads.
    ///
    /// Such a recorder never waits, and reads no clock except the one given to [`clock`](Self::clock), which is the
    /// system's by default. A browser has none, so there the clock must be given. Steady time is what the pump was last told.
    ///
    /// If there is a [`file`](Self::file), this makes it and writes its header, or leaves that to the pump if the
    /// storage gives [`WouldBlock`](std::io::ErrorKind::WouldBlock).
    pub fn start_without_threads(self) -> Result<(Recorder, Pump), Error> {
        let (recorder, encoder) = self.build(Mode::Pumped { told: AtomicTime::default() })?;
        Ok((recorder, Pump::new(encoder)))
    }

    fn build(self, mode: Mode) -> Result<(Recorder, Encoder), Error> {
        let settings = self.settings(&mode)?;
        let signer = self.key.as_ref().map(SecretKey::public_key);
        let clock = match self.clock {
            Some(clock) => clock,
            None if browser::IS_TARGET => return Err(browser::no_clock()),
            None => Box::new(SystemTime::now),
        };
        let storage = self.storage.unwrap_or_else(|| Box::new(Disk));
        let preamble = Preamble::new(self.header, clock(), signer).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => Error::invalid(error.to_string()).with_source(error),
            _ => Error::io("make a header", error),
        })?;
        let shared = Arc::new(Shared::new(settings, preamble, self.key, storage, mode));
        let (handover, batches) = handover(&shared);
        let mut encoder = Encoder::new(shared.clone(), batches);
        let mut match_file = None;
        if let Some(path) = self.file {
            let (result, pending) = pending(&shared.mode);
            let (mut writer, handle) = Writer::new(&shared, path, result, OpenFileGuard::new(&shared), true);
            writer.write_header()?;
            encoder.add_first_file(writer, handle);
            match_file = Some(pending);
        }
        Ok((Recorder::new(shared, handover, clock, match_file), encoder))
    }

    fn settings(&self, mode: &Mode) -> Result<Settings, Error> {
        let ticks = |time: Duration| self.header.tick_rate().ticks_in(time).max(1);
        let nanosecond = Duration::from_nanos(1);
        Ok(Settings {
            chunk_ticks: ticks(within("chunk_time", self.chunk_time, nanosecond..=Duration::from_secs(60))?)
                .min(CHUNK_TICKS_MAX),
            chunk_bytes: within("chunk_bytes", self.chunk_bytes, KIB..=8 * MIB)?,
            segment_ticks: ticks(SEGMENT_TIME),
            keyframe_ticks: ticks(self.keyframe_interval),
            ring_ticks: ticks(self.ring_time),
            ring_bytes: if self.ring_time.is_zero() { 0 } else { self.ring_bytes },
            record_bytes_max: within("record_bytes_max", self.record_bytes_max, 0..=limits::RECORD_BYTES)?,
            keyframe_bytes_max: within("keyframe_bytes_max", self.keyframe_bytes_max, 0..=limits::KEYFRAME_BYTES)?,
            file_bytes_max: within("file_bytes_max", self.file_bytes_max.unwrap_or(u64::MAX), 16 << 10..=u64::MAX)?,
            file_ticks_max: self.file_time_max.map_or(u64::MAX, ticks),
            queue_bytes: within("queue_bytes", self.queue_bytes, KIB..=usize::MAX)?,
            compression: self.compression.map(|level| within("compression", level, 1..=19)).transpose()?,
            fsync: self.fsync,
            when_full: match (self.blocking, mode) {
                (false, _) => WhenFull::GiveUp,
                (true, Mode::Threads { .. }) => WhenFull::Wait,
                (true, Mode::Pumped { .. }) => WhenFull::Grow,
            },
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
