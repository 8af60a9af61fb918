//! Chooses a channel's transform plan by trials.
//!
//! A trial collects a sample of the channel's records, over several chunks if need be, and tries a few plans on it.
//! Trials cost CPU, so the chosen plan is kept for a number of groups, which grows while trials keep agreeing.

use super::{Plan, Trail, Transformer, Words};

/// A trial waits until the sample has this many bytes or this many records, which takes a slow channel several chunks.
const SAMPLE_BYTES_MIN: usize = 2 << 10;
const SAMPLE_RECORDS_MIN: usize = 256;
/// A trial also waits for this many ticks, to see how a large record changes.
const SAMPLE_TICKS_MIN: usize = 4;
/// A sample stops growing at this size, once it also has [`SAMPLE_TICKS`] ticks, which are enough to make columns of.
const SAMPLE_BYTES: usize = 16 << 10;
const SAMPLE_TICKS: usize = 8;
/// The most bytes that a sample takes from one tick.
const SAMPLE_TICK_BYTES: usize = 64 << 10;
/// A group with both fewer records and fewer bytes than these could not save the bytes that its plan takes.
const GROUP_MIN: (usize, usize) = (4, 256);
/// The most groups between two trials.
const INTERVAL_MAX: u32 = 64;
/// The longest period that [`Sample::period`] looks for.
const PERIOD_MAX: usize = 16;

/// One channel's current plan, and the sample for its next trial.
#[derive(Default)]
pub struct Chooser {
    /// `None` leaves the channel's records untransformed.
    plan: Option<Plan>,
    /// How many more groups pass before the next sample is started.
    groups_left: u32,
    /// What `groups_left` was set to after the last trial.
    interval: u32,
    sample: Sample,
}

#[derive(Default)]
struct Sample {
    /// Each record's tick and length.
    records: Vec<(u64, u32)>,
    bytes: Vec<u8>,
    ticks: usize,
    last_tick_bytes: usize,
}

impl Chooser {
    /// The plan for a group of records, given as ticks and payloads that add up to `len` bytes; `None` for no
    /// transform.
    pub fn choose<'a>(
        &mut self,
        records: impl ExactSizeIterator<Item = (u64, &'a [u8])>,
        len: usize,
        transformer: &mut Transformer,
    ) -> Option<Plan> {
        if len == 0 || (records.len() < GROUP_MIN.0 && len < GROUP_MIN.1) {
            return None;
        }
        if self.groups_left > 0 {
            self.groups_left -= 1;
        } else if self.sample.add(records) {
            let plan = std::mem::take(&mut self.sample).best_plan(transformer);
            // A match's start is seldom typical, so the first trials come close together. The interval grows while
            // trials agree on whether to transform at all, and shrinks when they do not.
            let interval = if plan.is_some() == self.plan.is_some() { 4 * self.interval } else { self.interval / 2 };
            self.plan = plan;
            self.interval = interval.clamp(2, INTERVAL_MAX);
            self.groups_left = self.interval;
        }
        self.plan
    }

    /// Starts a segment. It drops a sample that is large but still lacks ticks, or every channel could hold one in
    /// memory.
    pub fn restart(&mut self) {
        if self.sample.is_large() {
            self.sample = Sample::default();
        }
    }
}

impl Sample {
    /// Adds as many of these records as the sample needs, and returns whether it is ready for a trial.
    fn add<'a>(&mut self, records: impl Iterator<Item = (u64, &'a [u8])>) -> bool {
        for (tick, payload) in records.filter(|(_, payload)| !payload.is_empty()) {
            if self.records.last().is_none_or(|last| last.0 != tick) {
                if self.bytes.len() >= SAMPLE_BYTES && self.ticks >= SAMPLE_TICKS {
                    break;
                }
                self.ticks += 1;
                self.last_tick_bytes = 0;
            }
            let taken = &payload[..payload.len().min(SAMPLE_TICK_BYTES - self.last_tick_bytes)];
            if !taken.is_empty() {
                self.records.push((tick, taken.len() as u32));
            }
            self.bytes.extend_from_slice(taken);
            self.last_tick_bytes += taken.len();
        }
        self.is_large() && self.ticks >= SAMPLE_TICKS_MIN
    }

    fn is_large(&self) -> bool {
        self.bytes.len() >= SAMPLE_BYTES_MIN || self.records.len() >= SAMPLE_RECORDS_MIN
    }

    /// Chooses the row length, the word type and the order in turn, each by a cheap estimate. Only the last choice, of
    /// rows, columns or no transform, is made by running zstd.
    fn best_plan(&self, transformer: &mut Transformer) -> Option<Plan> {
        let mut estimate = |plan: Plan| {
            transformer.predict(plan, &mut Trail::default(), self.records.iter().copied(), &self.bytes);
            (bits(transformer.grid.bytes()), plan)
        };
        let mut best = estimate(Plan { row_records: 0, words: Words::Bytes, second_order: false, columns: false });
        let mut consider = |best: &mut (usize, Plan), plan: Plan| {
            *best = std::cmp::min_by_key(*best, estimate(plan), |(bits, _)| *bits);
        };
        // Try rows of one period, unless that is the same as a row for each tick.
        let period = self.period();
        if period * self.ticks != self.records.len() {
            let plan = Plan { row_records: period as u32, ..best.1 };
            consider(&mut best, plan);
        }
        // Give up if the prediction saves under a 32nd, as for packed or encrypted payloads and most text.
        if best.0 > bits(&self.bytes) / 32 * 31 {
            return None;
        }
        for words in [Words::Little, Words::Big] {
            let plan = Plan { words, ..best.1 };
            consider(&mut best, plan);
        }
        let plan = Plan { second_order: true, ..best.1 };
        consider(&mut best, plan);
        self.compare_compressed(best.1, transformer)
    }

    /// Compresses the sample with `plan` by rows, with `plan` by columns and with no transform, and returns the
    /// smallest.
    fn compare_compressed(&self, plan: Plan, transformer: &mut Transformer) -> Option<Plan> {
        let mut zstd = zstd::bulk::Compressor::new(1).ok()?;
        let mut size = |bytes: &[u8]| zstd.compress(bytes).map_or(usize::MAX, |compressed| compressed.len());
        let mut stored = Vec::new();
        let transformed = [false, true].map(|columns| {
            stored.clear();
            let plan = transformer.apply(
                Plan { columns, ..plan },
                &mut Trail::default(),
                self.records.iter().copied(),
                &self.bytes,
                &mut stored,
            );
            (size(&stored), Some(plan))
        });
        // Give no transform a 16th off: plain payloads gain more from a segment's history than a sample shows, and are
        // quicker to read.
        let plain = (size(&self.bytes) / 16 * 15, None);
        [plain].into_iter().chain(transformed).min_by_key(|(size, _)| *size)?.1
    }

    /// How many records back the most similar record lies, judged by their first 32 bytes. If a game writes one record
    /// for each of n entities in turn, this is n.
    fn period(&self) -> usize {
        let mut rest = &self.bytes[..];
        let head = |(_, len): &(u64, u32)| {
            let mut head = [0; 32];
            head.iter_mut().zip(rest.split_off(..*len as usize).unwrap_or_default()).for_each(|(to, from)| *to = *from);
            head
        };
        let heads: Vec<[u8; 32]> = self.records.iter().take(4 * PERIOD_MAX).map(head).collect();
        let period_max = PERIOD_MAX.min(heads.len() / 2);
        let unlike = |a: &[u8; 32], b: &[u8; 32]| usize::from((0..32).map(|at| u8::from(a[at] != b[at])).sum::<u8>());
        let distance = |period: &usize| -> usize {
            (period_max..heads.len()).map(|number| unlike(&heads[number], &heads[number - period])).sum()
        };
        (1..=period_max).min_by_key(distance).unwrap_or(1)
    }
}

/// Estimates the compressed size of these bytes in bits. A zero is free, and a byte costs more the further it is from
/// zero.
fn bits(bytes: &[u8]) -> usize {
    let cost = |byte: &u8| {
        let size = (*byte).min(byte.wrapping_neg());
        u16::from(5 * u8::from(size > 0) + 2 * (u8::from(size > 3) + u8::from(size > 15)) + u8::from(size > 63))
    };
    // Summing in parts keeps each sum within a `u16`.
    bytes.chunks(4096).map(|part| usize::from(part.iter().map(cost).sum::<u16>())).sum()
}
