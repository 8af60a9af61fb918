//! The tick thread's side: it copies bytes, and never compresses, hashes, touches a file or waits.

mod files;
mod positions;
mod room;
mod ticks;

use std::{
    fmt,
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use serde::Serialize;
use tickreel_format::{
    ChannelSpec, Evidence, Gap, GapCause, Header, Mark, limits,
    raw::{entries::Entries, positions::Packer, put_mark},
};

use crate::{
    ChannelId, Error, LateNotices, Notice, Pending, RecorderBuilder, Refusal, Stats,
    batch::{Batch, Span},
    builder::Clock,
    channels::{Channels, Lifetime},
    handover::Handover,
    mode::RecorderId,
    notice::TickNotices,
    schedule::KeyframeSchedule,
    shared::Shared,
    wall_clock::WallClock,
};

/// Records one match. See the [crate's example](crate).
///
/// Call [`advance`](Self::advance) at the top of each tick, and then
/// [`record`](Self::record) what happens in it. Neither can fail or wait:
/// trouble comes back through [`next_notice`](Self::next_notice), and whatever is
/// lost is noted in the demo.
///
/// Before the process exits, wait for [`finish`](Self::finish). Dropping the
/// recorder also seals its files, but does not wait for that unless the thread
/// is panicking.
pub struct Recorder {
    shared: Arc<Shared>,
    handover: Handover,
    clock: WallClock,
    channels: Channels,
    schedule: KeyframeSchedule,
    /// The open chunk.
    batch: Box<Batch>,
    /// The tick and time at which the open chunk began; `None` before the first tick.
    opened: Option<Opened>,
    /// The current tick; 0 before the first.
    tick: u64,
    /// The offset from the game's tick to the demo's. `None` from a restart of the game's counter until its next tick.
    tick_shift: Option<i128>,
    /// The last tick that the open chunk may hold.
    chunk_end: u64,
    /// Ticks on which a chunk must end, because a file starts or ends there.
    cuts: Vec<u64>,
    /// The tick by which the chunks that were closed early to make room are paid for, at the sustained spacing.
    early_close_due: u64,
    /// The buffers of a keyframe that the game left empty.
    unused_keyframe: Option<Entries>,
    /// Whether the last keyframe was large enough to be compressed against a dictionary.
    has_large_keyframe: bool,
    scratch: Vec<u8>,
    packer: Packer,
    match_file: Option<Pending<Evidence>>,
    notices: TickNotices,
    stats: Stats,
    finished: bool,
}

#[derive(Clone, Copy)]
struct Opened {
    tick: u64,
    wall_ms: u64,
    steady_time: Duration,
    /// Whether the chunk starts in the middle of a tick, whose beginning is in the chunk before.
    mid_tick: bool,
}

impl Recorder {
    /// Begins to set a recorder up.
    pub fn builder(header: Header) -> RecorderBuilder {
        RecorderBuilder::new(header)
    }

    pub(crate) fn new(
        shared: Arc<Shared>,
        handover: Handover,
        clock: Clock,
        match_file: Option<Pending<Evidence>>,
    ) -> Self {
        let mut batch = Box::<Batch>::default();
        Self {
            handover,
            clock: WallClock::new(clock, shared.preamble.header.tick_rate()),
            channels: Channels::new(RecorderId::new(&shared.mode), &mut batch),
            schedule: KeyframeSchedule::new(&shared.settings),
            batch,
            opened: None,
            tick: 0,
            tick_shift: Some(0),
            chunk_end: 0,
            cuts: Vec::new(),
            early_close_due: 0,
            unused_keyframe: None,
            has_large_keyframe: false,
            scratch: Vec::new(),
            packer: Packer::default(),
            match_file,
            notices: TickNotices::default(),
            stats: Stats::default(),
            finished: false,
            shared,
        }
    }

    /// The header as it is stored, with the recording's id.
    pub fn header(&self) -> &Header {
        &self.shared.preamble.header
    }

    /// Declares a channel, at any time. The same spec gives the same id again, and a bare name is a public channel of
    /// bytes.
    ///
    /// A recording can have any number of channels and audiences: the [`limits`] on them bind only those that are in
    /// use at once. The recorder keeps each spec for as long as it lives, so that the id stays valid.
    ///
    /// This fails if a name or label is too long, or if the name was declared with another audience.
    pub fn channel(&mut self, spec: impl Into<ChannelSpec>) -> Result<ChannelId, Error> {
        self.channels.channel(spec.into(), Lifetime::Recorder, &mut self.batch)
    }

    /// Records a payload on the current tick. What is recorded before the first tick goes on the first tick.
    #[inline]
    pub fn record(&mut self, channel: ChannelId, payload: impl AsRef<[u8]>) {
        let payload = payload.as_ref();
        if channel.recorder != self.channels.unchecked {
            self.record_checked(channel, payload);
        } else if payload.len() > self.shared.settings.record_bytes_max {
            self.note_lost_record(Refusal::TooLarge);
        } else {
            self.batch.entries.push(self.tick, channel.slot, payload);
            self.entry_added();
        }
    }

    /// Records a value as MessagePack with field names, so that tools can show it without the game.
    pub fn record_value<T: Serialize + ?Sized>(&mut self, channel: ChannelId, value: &T) {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.clear();
        match rmp_serde::encode::write_named(&mut scratch, value) {
            Ok(()) => self.record(channel, &scratch),
            Err(_) => self.note_lost_record(Refusal::NotSerializable),
        }
        if scratch.len() <= self.shared.settings.record_bytes_max {
            self.scratch = scratch;
        }
    }

    /// Marks the current tick.
    pub fn mark(&mut self, mark: &Mark) {
        let texts = [mark.kind(), mark.label(), mark.subject().unwrap_or_default()];
        if texts.iter().any(|text| text.len() > limits::MARK_TEXT_BYTES) {
            return self.note_lost_record(Refusal::TooLarge);
        }
        let slot = match self.mark_slot(mark.audience()) {
            Ok(slot) => slot,
            Err(reason) => return self.note_lost_record(reason),
        };
        let Batch { entries, marks, .. } = &mut *self.batch;
        let start = entries.bytes.len();
        put_mark(&mut entries.bytes, mark);
        entries.push_appended(self.tick, slot, start);
        if mark.audience().is_public() {
            *marks = (marks.0 + 1, marks.1 + entries.bytes.len() - start);
        }
        self.entry_added();
    }

    /// Notes that a record of the current tick is lost, because the caller could not make it.
    ///
    /// The effect is that of a record which the recorder refuses: the demo notes a gap, a
    /// [`Notice::RecordsRefused`] gives `reason`, and a reset keyframe is due within a chunk.
    #[cold]
    pub fn note_lost_record(&mut self, reason: Refusal) {
        self.note_lost_records(1, reason);
    }

    /// Does as [`note_lost_record`](Self::note_lost_record) for so many records.
    #[doc(hidden)]
    pub fn note_lost_records(&mut self, count: u32, reason: Refusal) {
        self.notices.add(Notice::RecordsRefused { count: count.into(), tick: self.tick, reason });
        self.note_refused(count.into());
        // The keyframe is due after this chunk and not at once, or a game that is refused on every tick would make a
        // keyframe on every tick.
        self.schedule.request(self.chunk_end.saturating_add(1), true);
    }

    /// Closes the open chunk early, so that it reaches the files now. The current tick can go on.
    pub fn flush(&mut self) {
        let Some(opened) = self.opened else { return };
        let batch = &self.batch;
        let has_news = !batch.entries.rows.is_empty() || batch.refused.is_some() || !batch.commands.is_empty();
        if has_news || !opened.mid_tick || opened.tick < self.tick {
            self.close_chunk(Some(self.tick));
            self.handover.wake_encoder();
        }
    }

    /// Flushes if the open chunk has been open for `age` of real time. Chunks close by game time, so a server
    /// that may stop ticking calls this now and then to bound what a crash loses.
    pub fn flush_if_older(&mut self, age: Duration) {
        if self.opened.is_some_and(|opened| self.shared.mode.now().saturating_sub(opened.steady_time) >= age) {
            self.flush();
        }
    }

    /// The next thing that the game should know of. Call it until it gives `None`, once a tick or once a second.
    /// Go on calling it while the game is not ticking, to hear of a storage that has stalled.
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.notices.pop().or_else(|| self.shared.next_notice())
    }

    /// A source for the notices that arrive after [`finish`](Self::finish) has consumed the recorder.
    pub fn late_notices(&self) -> LateNotices {
        LateNotices(self.shared.clone())
    }

    /// The counters as they are now.
    pub fn stats(&self) -> Stats {
        let counters = &self.shared.counters;
        // Read first: once the queue is empty, the encoder's other counters are up to date.
        let queued_bytes = self.handover.queued_bytes();
        let ring_bytes = counters.ring_bytes.load(SeqCst);
        Stats {
            queued_bytes,
            queued_chunks: self.handover.queued_chunks(),
            ring_bytes,
            ring_ticks: (ring_bytes > 0)
                .then(|| counters.ring_first_tick.load(SeqCst)..=counters.ring_last_tick.load(SeqCst)),
            written_ticks: counters.written_ticks.load(SeqCst),
            last_written_tick: counters.has_written_tick.load(SeqCst).then(|| counters.last_written_tick.load(SeqCst)),
            written_bytes: counters.written_bytes.load(SeqCst),
            open_files: counters.open_files.load(SeqCst),
            failed_files: counters.failed_files.load(SeqCst),
            ..self.stats
        }
    }

    #[inline]
    fn entry_added(&mut self) {
        self.stats.records += 1;
        if self.batch.entries.weight() >= 2 * self.shared.settings.chunk_bytes {
            self.close_mid_tick();
        }
    }

    #[cold]
    fn close_mid_tick(&mut self) {
        self.begin_at_zero();
        self.close_chunk(Some(self.tick));
    }

    /// Begins tick 0 for a game that records without ever calling `advance`.
    fn begin_at_zero(&mut self) {
        if self.opened.is_none() {
            self.open_first_chunk(0);
        }
    }

    fn note_refused(&mut self, count: u64) {
        let gap = Gap::new(self.tick..=self.tick, count, GapCause::Refused);
        match &mut self.batch.refused {
            Some(earlier) => earlier.absorb(&gap),
            none => *none = Some(gap),
        }
        self.stats.records_lost += count;
    }

    fn open_first_chunk(&mut self, tick: u64) {
        self.clock.start(tick);
        self.note_clock_reading();
        self.open_chunk(tick, self.shared.mode.now());
    }

    fn note_clock_reading(&self) {
        if self.shared.pauses.note_reading(self.shared.mode.now()) {
            self.handover.wake_encoder();
        }
    }

    /// Opens a chunk. Unless that is in the middle of a tick, the wall clock has just been read for `tick`.
    fn open_chunk(&mut self, tick: u64, steady_time: Duration) {
        let mid_tick = self.opened.is_some() && tick == self.tick;
        let wall_ms = if mid_tick { self.clock.estimate_ms(tick) } else { self.clock.last_ms() };
        self.opened = Some(Opened { tick, wall_ms, steady_time, mid_tick });
        self.cuts.retain(|cut| *cut >= tick);
        let end = tick.saturating_add(self.shared.settings.chunk_ticks - 1);
        self.chunk_end = self.cuts.iter().fold(end, |end, cut| end.min(*cut));
    }

    /// Hands the open chunk over and opens one at `next_tick`, unless the recording ends here.
    fn close_chunk(&mut self, next_tick: Option<u64>) {
        let span =
            |opened: Opened| Span { first_tick: opened.tick, last_tick: self.tick, next_tick, wall_ms: opened.wall_ms };
        self.batch.span = self.opened.map(span);
        let first_tick = self.opened.map_or(0, |opened| opened.tick);
        let now = self.shared.mode.now();
        self.schedule.chunk_closed(self.batch.entries.weight());
        if let Some(count) = self.handover.send(&mut self.batch, now, next_tick.is_none()).filter(|count| *count > 0) {
            self.notices.add(Notice::RecordsDropped { count, tick: first_tick });
            self.stats.records_lost += count;
            self.schedule.request(0, true);
        }
        self.channels.chunk_closed(&mut self.batch.declared);
        if let Some(tick) = next_tick {
            self.open_chunk(tick, now);
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("header", self.header()).field("tick", &self.tick()).finish_non_exhaustive()
    }
}
