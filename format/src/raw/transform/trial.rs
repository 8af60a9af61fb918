//! Chooses a channel's plan by trying a few on a sample, now and then.

use super::{Plan, Trail, Transformer, Words};

/// A trial waits for this much of a slow channel, and for enough ticks to show how a large record changes.
const SAMPLE_BYTES_MIN: usize = 2 << 10;
const SAMPLE_RECORDS_MIN: usize = 256;
const SAMPLE_TICKS_MIN: usize = 4;
/// It takes no more than this, unless that is too few ticks to make a column of.
const SAMPLE_BYTES: usize = 16 << 10;
const SAMPLE_TICKS: usize = 8;
/// What it takes of one tick.
const SAMPLE_TICK_BYTES: usize = 64 << 10;
/// A group with fewer records and bytes than these could not save its plan's bytes.
const GROUP_MIN: (usize, usize) = (4, 256);
/// The groups between two trials, once they agree.
const REST_MAX: u32 = 64;
/// The most entities that are looked for among records that take turns.
const TURNS_MAX: usize = 16;

/// One channel's choice, and the means to the next.
#[derive(Default)]
pub struct Chooser {
    plan: Option<Plan>,
    /// The groups left until the next sample, and how many that was at first.
    rest: (u32, u32),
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
    /// The plan for a group of records, given as ticks and payloads, that add up to `len` bytes.
    pub fn choose<'a>(
        &mut self,
        records: impl ExactSizeIterator<Item = (u64, &'a [u8])>,
        len: usize,
        transformer: &mut Transformer,
    ) -> Option<Plan> {
        if len == 0 || (records.len() < GROUP_MIN.0 && len < GROUP_MIN.1) {
            return None;
        }
        if self.rest.0 > 0 {
            self.rest.0 -= 1;
        } else if self.sample.add(records) {
            let plan = std::mem::take(&mut self.sample).best_plan(transformer);
            // A match seldom starts as it goes on, so the first trials come close together.
            let rest = if plan.is_some() == self.plan.is_some() { 4 * self.rest.1 } else { self.rest.1 / 2 };
            (self.plan, self.rest) = (plan, (rest.clamp(2, REST_MAX), rest.clamp(2, REST_MAX)));
        }
        self.plan
    }

    /// Gives up a sample that a whole segment has made large and not complete, or every channel could keep one.
    pub fn restart(&mut self) {
        if self.sample.is_large() {
            self.sample = Sample::default();
        }
    }
}

impl Sample {
    /// Takes what it needs of these records, and says whether it has enough.
    fn add<'a>(&mut self, records: impl Iterator<Item = (u64, &'a [u8])>) -> bool {
        for (tick, payload) in records.filter(|(_, payload)| !payload.is_empty()) {
            if self.records.last().is_none_or(|last| last.0 != tick) {
                if self.bytes.len() >= SAMPLE_BYTES && self.ticks >= SAMPLE_TICKS {
                    break;
                }
                (self.ticks, self.last_tick_bytes) = (self.ticks + 1, 0);
            }
            let taken = &payload[..payload.len().min(SAMPLE_TICK_BYTES - self.last_tick_bytes)];
            self.records.extend((!taken.is_empty()).then_some((tick, taken.len() as u32)));
            self.bytes.extend_from_slice(taken);
            self.last_tick_bytes += taken.len();
        }
        self.is_large() && self.ticks >= SAMPLE_TICKS_MIN
    }

    fn is_large(&self) -> bool {
        self.bytes.len() >= SAMPLE_BYTES_MIN || self.records.len() >= SAMPLE_RECORDS_MIN
    }

    /// Settles one question at a time by an estimate, and asks zstd only about the last.
    fn best_plan(&self, transformer: &mut Transformer) -> Option<Plan> {
        let mut estimate = |plan: Plan| {
            transformer.predict(plan, &mut Trail::default(), self.records.iter().copied(), &self.bytes);
            (bits(transformer.grid.bytes()), plan)
        };
        let mut best = estimate(Plan { row_records: 0, words: Words::Bytes, second_order: false, columns: false });
        let mut consider = |best: &mut (usize, Plan), plan: Plan| {
            *best = std::cmp::min_by_key(*best, estimate(plan), |(bits, _)| *bits);
        };
        let turns = self.turns();
        if turns * self.ticks != self.records.len() {
            let plan = Plan { row_records: turns as u32, ..best.1 };
            consider(&mut best, plan);
        }
        // Packed or encrypted payloads, and most text, end here.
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

    /// The smallest of `plan` by rows, `plan` by columns and no plan.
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
        // Plain payloads gain more from a segment's history than a sample shows, and are quicker to read.
        let plain = (size(&self.bytes) / 16 * 15, None);
        [plain].into_iter().chain(transformed).min_by_key(|(size, _)| *size)?.1
    }

    /// How many records back the most alike one lies.
    fn turns(&self) -> usize {
        let mut rest = &self.bytes[..];
        let head = |(_, len): &(u64, u32)| {
            let mut head = [0; 32];
            head.iter_mut().zip(rest.split_off(..*len as usize).unwrap_or_default()).for_each(|(to, from)| *to = *from);
            head
        };
        let heads: Vec<[u8; 32]> = self.records.iter().take(4 * TURNS_MAX).map(head).collect();
        let turns_max = TURNS_MAX.min(heads.len() / 2);
        let unlike = |a: &[u8; 32], b: &[u8; 32]| usize::from((0..32).map(|at| u8::from(a[at] != b[at])).sum::<u8>());
        let distance = |turns: &usize| -> usize {
            (turns_max..heads.len()).map(|number| unlike(&heads[number], &heads[number - turns])).sum()
        };
        (1..=turns_max).min_by_key(distance).unwrap_or(1)
    }
}

/// Roughly what these bytes cost: a zero nothing, and any other more the further it is from zero.
fn bits(bytes: &[u8]) -> usize {
    let cost = |byte: &u8| {
        let size = (*byte).min(byte.wrapping_neg());
        u16::from(5 * u8::from(size > 0) + 2 * (u8::from(size > 3) + u8::from(size > 15)) + u8::from(size > 63))
    };
    bytes.chunks(4096).map(|part| usize::from(part.iter().map(cost).sum::<u16>())).sum()
}
