//! The encoder: it compresses and hashes chunks, keeps the ring and fills the files' queues. It never touches
//! a file, so a hung disk cannot stop it unless the recorder is blocking.

use std::{
    io,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use tickreel_format::{
    Digest, Evidence, Gap, GapCause, SealReason,
    raw::{
        encoder::{ChunkEncoder, ChunkInput},
        issue_evidence,
    },
};

use crate::{
    Error, Notice,
    batch::{Batch, Command, OpenFile, Span},
    handover::EncoderEnd,
    match_boundary::MatchBoundary,
    memory_clip::MemoryClip,
    output::{NextChunk, Output},
    pending::Resolver,
    queue::Taken,
    ring::Ring,
    shared::Shared,
    writer::{Writer, WriterHandle},
};

pub(crate) struct Encoder {
    pub shared: Arc<Shared>,
    batches: EncoderEnd,
    chain: ChunkEncoder,
    ring: Ring,
    boundary: MatchBoundary,
    outputs: Vec<Output>,
    /// The writers of new files, until the pump takes them. Always empty if the recorder has threads.
    new_writers: Vec<Writer>,
    /// The receipts that were asked for, each with the tick that must be over first.
    receipts: Vec<(u64, Resolver<Evidence>)>,
    memory_clips: Vec<MemoryClip>,
    segment_first_tick: u64,
}

impl Encoder {
    pub fn new(shared: Arc<Shared>, batches: EncoderEnd) -> Self {
        let chain = ChunkEncoder::new(shared.preamble.clone(), shared.key.clone(), shared.settings.compression);
        Self {
            batches,
            chain,
            ring: Ring::new(&shared.settings),
            boundary: MatchBoundary::default(),
            outputs: Vec::new(),
            new_writers: Vec::new(),
            receipts: Vec::new(),
            memory_clips: Vec::new(),
            segment_first_tick: 0,
            shared,
        }
    }

    /// Adds the match file that the recorder starts with.
    pub fn add_first_file(&mut self, writer: Writer, handle: WriterHandle) {
        self.add_file(Output::first(&self.shared, handle), writer);
    }

    fn add_file(&mut self, output: Output, writer: Writer) {
        self.outputs.push(output);
        if let Some(unstarted) = writer.start() {
            self.new_writers.push(unstarted);
        }
    }

    pub fn take_new_writers(&mut self) -> Vec<Writer> {
        std::mem::take(&mut self.new_writers)
    }

    /// Encodes the next batch, for which it waits if the recorder has threads. After [`Taken::Closed`] the recording is
    /// over, and the encoder must be dropped.
    pub fn take_batch(&mut self) -> Taken<()> {
        let mut batch = match self.batches.take() {
            Taken::Item(batch) => batch,
            Taken::Empty => return Taken::Empty,
            Taken::Closed => return Taken::Closed,
        };
        if let Err(error) = self.encode(&mut batch) {
            let error = Error::io("encode a chunk, so recording has stopped", error);
            for output in &mut self.outputs {
                output.fail(error.clone());
            }
            self.shared.notify(Notice::Failed(error));
            return Taken::Closed;
        }
        self.batches.recycle(batch);
        Taken::Item(())
    }

    fn encode(&mut self, batch: &mut Batch) -> io::Result<()> {
        self.shared.mode.note_progress();
        self.chain.declare(&mut batch.declared);
        if let Some(lost) = batch.lost {
            let gap = Gap::new(lost.span.first_tick..=lost.span.last_tick, lost.records, GapCause::QueueFull);
            self.add_chunk(lost.span, &Batch::default(), (lost.records > 0).then_some(gap))?;
            self.after_chunk(lost.span);
            // The match or the map may have ended among the chunks that were dropped.
            if batch.ends_dictionary {
                self.chain.renew_dictionary();
            }
        }
        if let Some(span) = batch.span {
            self.add_chunk(span, batch, batch.refused)?;
        }
        if batch.ends_dictionary {
            self.chain.renew_dictionary();
        }
        for command in batch.commands.drain(..) {
            self.run_command(command);
        }
        if let Some(span) = batch.span {
            self.after_chunk(span);
        }
        Ok(())
    }

    fn add_chunk(&mut self, span: Span, batch: &Batch, gap: Option<Gap>) -> io::Result<()> {
        if batch.keyframe.is_some() && self.boundary.is_between_matches() {
            self.chain.renew_dictionary();
        }
        let records_weight = batch.entries.weight();
        let next = NextChunk {
            first_tick: span.first_tick,
            bytes_max: self.chain.bytes_max(records_weight, batch.weight() - records_weight) as u64,
            dictionary: self.chain.dictionary().filter(|_| batch.keyframe.is_some()),
            marks: batch.marks,
            keyframe: batch.keyframe.is_some(),
        };
        let mut new_segment = span.first_tick - self.segment_first_tick >= self.shared.settings.segment_ticks
            || batch.stores_time
            || self.boundary.ends_segment(self.segment_first_tick)
            || self.ring.wants_segment(batch.commands.iter().any(|command| matches!(command, Command::Open(_))));
        // Files that this chunk would overfill end before it. A next part must start on a new segment.
        let next_parts: Vec<_> = self
            .outputs
            .iter_mut()
            .filter_map(|output| if output.must_end_before(&next) { output.end_and_continue() } else { None })
            .collect();
        for (output, writer) in next_parts {
            self.add_file(output, writer);
            self.chain.renew_dictionary();
            new_segment = true;
        }
        let is_only_part = self.outputs.iter().filter(|output| output.is_open_part()).count() == 1;
        let mut parts = self.outputs.iter_mut().filter(|output| output.is_open_part());
        let part = parts.find_map(|output| output.take_part_mark(span.first_tick, is_only_part));
        let input = ChunkInput {
            first_tick: span.first_tick,
            last_tick: span.last_tick,
            continues: span.next_tick == Some(span.last_tick),
            wall_ms: span.wall_ms,
            gaps: gap.as_slice(),
            keyframe: batch.keyframe.as_ref().map(|(kind, parts)| (*kind, parts)),
            entries: &batch.entries,
            part,
        };
        let chunk = Arc::new(self.chain.encode(&input, new_segment)?);
        if chunk.fields.start.is_some() {
            self.segment_first_tick = span.first_tick;
        }
        self.boundary.see(&chunk);
        self.ring.push(&chunk);
        self.outputs.iter_mut().for_each(|output| output.push(&chunk));
        Ok(())
    }

    fn run_command(&mut self, command: Command) {
        match command {
            Command::Open(request) => self.open_file(request),
            Command::EndMatch(tick) => self.boundary.end_match(tick),
            Command::Stop(tick) => self.outputs.iter_mut().for_each(|output| output.stop_after(tick)),
            Command::EndClips(tick) => self.outputs.iter_mut().for_each(|output| output.end_clip(tick)),
            Command::Receipt(tick, result) => self.receipts.push((tick, result)),
            Command::ClipInMemory(clip) => self.memory_clips.push(clip),
            Command::Finish(reason, result) => {
                self.resolve_through(u64::MAX);
                let last_tick = self.chain.stretch().ticks.map_or(0, |ticks| *ticks.end());
                for output in &mut self.outputs {
                    if reason == SealReason::Finished || output.ends_by(last_tick) {
                        output.complete();
                    } else {
                        output.seal(reason);
                    }
                }
                if let Some(result) = result {
                    result.resolve(Ok(self.evidence(None)));
                }
            }
        }
    }

    /// Starts a clip or a match file from the ring.
    fn open_file(&mut self, request: OpenFile) {
        let (mut backlog, mut playable) = self.ring.since(request.from_tick, &self.shared.preamble.root);
        if request.clip_end.is_none() {
            let left_out = self.boundary.start_match(request.from_tick, &backlog);
            if left_out > 0 {
                backlog.drain(..left_out);
                playable = backlog.first().is_none_or(|first| first.fields.keyframe().is_some());
            }
            if !self.boundary.has_dictionary_from(&backlog) {
                self.chain.renew_dictionary();
            }
        }
        if !playable {
            self.shared.notify(Notice::NoKeyframe { path: request.path.clone() });
        }
        let (output, writer) = Output::from_ring(&self.shared, request, &backlog);
        self.add_file(output, writer);
    }

    /// Evidence for the chain up to now. It starts at the link and tick in `start`, or else at the chain's root.
    fn evidence(&self, start: Option<(Digest, u64)>) -> Evidence {
        let mut stretch = self.chain.stretch();
        if let Some((link, first_tick)) = start {
            stretch.start_link = link;
            stretch.ticks = stretch.ticks.map(|ticks| first_tick..=*ticks.end());
        }
        issue_evidence(self.shared.preamble.header.recording_id(), stretch, None, self.shared.key.as_ref())
    }

    /// Resolves the receipts and the clips in memory whose last tick is `over_through` or earlier.
    fn resolve_through(&mut self, over_through: u64) {
        for clip in self.memory_clips.extract_if(.., |clip| clip.last_tick <= over_through) {
            clip.make(&self.ring, &self.shared);
        }
        let due: Vec<_> = self.receipts.extract_if(.., |(tick, _)| *tick <= over_through).collect();
        if !due.is_empty() {
            // Evidence verifies only against a file that holds its start, so it starts where the current part does.
            let evidence = self.evidence(self.outputs.iter().rev().find_map(Output::match_start));
            for (_, result) in due {
                result.resolve(Ok(evidence.clone()));
            }
        }
    }

    /// Ends the files whose last tick is over, trims the ring, and publishes the ring's counters.
    fn after_chunk(&mut self, span: Span) {
        // Skipped ticks are over too.
        let over_through = span.next_tick.filter(|next| *next > span.last_tick).map(|next| next - 1);
        if let Some(tick) = over_through {
            self.resolve_through(tick);
        }
        for output in &mut self.outputs {
            if over_through.is_some_and(|tick| output.ends_by(tick)) {
                output.complete();
            }
        }
        self.outputs.retain(|output| !output.is_done());
        self.ring.evict();
        let counters = &self.shared.counters;
        if let Some(ticks) = self.ring.ticks() {
            counters.ring_last_tick.store(*ticks.end(), SeqCst);
            counters.ring_first_tick.store(*ticks.start(), SeqCst);
        }
        counters.ring_bytes.store(self.ring.bytes(), SeqCst);
    }
}
