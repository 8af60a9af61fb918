//! The encoder's thread: it compresses and hashes chunks, keeps the ring and fills the files' queues. It never touches
//! a file, so a hung disk cannot stop it unless the recorder is blocking.

use std::{
    io,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use tickreel_format::{
    Digest, Evidence, Gap, GapCause, SealReason,
    raw::{
        encoder::{ChunkEncoder, ChunkInput},
        entries::Slot,
        issue_evidence, to_unix_ms,
    },
};

use crate::{
    Error, Notice,
    batch::{Batch, Command, Span},
    handover::EncoderEnd,
    memory_clip::MemoryClip,
    output::{NextChunk, Output},
    pending::Resolver,
    ring::Ring,
    shared::Shared,
};

pub(crate) struct Encoder {
    shared: Arc<Shared>,
    chain: ChunkEncoder,
    ring: Ring,
    outputs: Vec<Output>,
    /// The receipts that were asked for, each with the tick that must be over first.
    receipts: Vec<(u64, Resolver<Evidence>)>,
    memory_clips: Vec<MemoryClip>,
    segment_first_tick: u64,
    /// The most bytes that a chunk could need for declarations and for its sections' frames.
    overhead_bytes: usize,
}

impl Encoder {
    pub fn new(shared: Arc<Shared>, outputs: Vec<Output>) -> Self {
        let chain = ChunkEncoder::new(shared.preamble.clone(), shared.key.clone(), shared.settings.compression);
        Self {
            chain,
            ring: Ring::new(&shared.settings),
            outputs,
            receipts: Vec::new(),
            memory_clips: Vec::new(),
            segment_first_tick: 0,
            overhead_bytes: 256,
            shared,
        }
    }

    pub fn run(mut self, mut batches: EncoderEnd) {
        let failure = std::iter::from_fn(|| batches.take(|batch| self.take(batch))).find_map(Result::err);
        if let Some(error) = failure {
            let error = Error::io("encode a chunk, so recording has stopped", error);
            for output in &mut self.outputs {
                output.fail(error.clone());
            }
            self.shared.notify(Notice::Failed(error));
        }
    }

    fn take(&mut self, batch: &mut Batch) -> io::Result<()> {
        self.shared.threads.note_progress();
        for slot in batch.declared.drain(..) {
            self.overhead_bytes += match &slot {
                Slot::Channel(spec) => spec.name().len() + spec.schema().map_or(0, str::len) + 8,
                Slot::Marks(_) => 192,
            };
            self.chain.declare(slot);
        }
        if let Some(lost) = batch.lost {
            let gap = Gap::new(lost.span.first_tick..=lost.span.last_tick, lost.records, GapCause::QueueFull);
            self.add_chunk(lost.span, &Batch::default(), (lost.records > 0).then_some(gap))?;
            self.after_chunk(lost.span);
        }
        if let Some(span) = batch.span {
            self.add_chunk(span, batch, batch.refused)?;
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
        let records_weight = batch.entries.weight();
        let next = NextChunk {
            first_tick: span.first_tick,
            bytes_max: (self.chain.bytes_max(records_weight, batch.weight() - records_weight) + self.overhead_bytes)
                as u64,
            dictionary: self.chain.dictionary().filter(|_| batch.keyframe.is_some()),
            marks: batch.marks,
            keyframe: batch.keyframe.is_some(),
        };
        let mut new_segment = span.first_tick - self.segment_first_tick >= self.shared.settings.segment_ticks
            || self.ring.wants_segment(batch.commands.iter().any(|command| matches!(command, Command::Open(_))));
        // Files that this chunk would overfill end before it. A next part must start on a new segment.
        let files = self.outputs.len();
        for number in 0..files {
            if self.outputs[number].must_end_before(&next) {
                let next_part = self.outputs[number].end_and_continue();
                self.outputs.extend(next_part);
            }
        }
        if self.outputs.len() > files {
            new_segment = true;
            self.chain.renew_dictionary();
        }
        let input = ChunkInput {
            first_tick: span.first_tick,
            last_tick: span.last_tick,
            continues: span.next_tick == Some(span.last_tick),
            wall_ms: to_unix_ms(span.wall_time),
            gaps: gap.as_slice(),
            keyframe: batch.keyframe.as_ref().map(|(kind, parts)| (*kind, parts)),
            entries: &batch.entries,
        };
        let chunk = Arc::new(self.chain.encode(&input, new_segment)?);
        if chunk.fields.start.is_some() {
            self.segment_first_tick = span.first_tick;
        }
        self.ring.push(&chunk);
        self.outputs.iter_mut().for_each(|output| output.push(&chunk));
        Ok(())
    }

    fn run_command(&mut self, command: Command) {
        match command {
            Command::Open(request) => {
                let (backlog, playable) = self.ring.since(request.from_tick, &self.shared.preamble.root);
                if !playable {
                    self.shared.notify(Notice::NoKeyframe { path: request.path.clone() });
                }
                self.outputs.push(Output::from_ring(&self.shared, request, &backlog));
            }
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
            output.check_for_stall(span);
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
