//! A reversible transform for a channel's records, which knows nothing of the game.
//!
//! Records are joined into rows, each row is replaced by how it differs from what the rows before it predict, and
//! only the bytes that are then not zero are kept, with a mask that says where they go.

mod lines;
mod past;
mod realign;
mod trial;

pub use self::past::Past;
pub(super) use self::trial::Chooser;
use self::{
    past::Jump,
    realign::{Pace, Realigner},
};
use super::{
    Fault,
    wire::{Put, Reader},
};

const SECOND_ORDER: u8 = 0x04;
const COLUMNS: u8 = 0x08;

/// The numbers that a row is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Words {
    /// Single bytes.
    Bytes = 0,
    /// 32 bits, little-endian.
    Little = 1,
    /// 32 bits, big-endian.
    Big = 2,
}

/// How a group is transformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The records in a row; 0 for all those of a tick.
    pub row_records: u32,
    /// What is subtracted.
    pub words: Words,
    /// A number is expected to change as it last did, and not to stay.
    pub second_order: bool,
    /// Byte k of every row is stored together.
    pub columns: bool,
}

impl Plan {
    pub(super) fn put(self, out: &mut Vec<u8>) {
        out.push(self.words as u8 | (u8::from(self.second_order) * SECOND_ORDER) | (u8::from(self.columns) * COLUMNS));
        out.put_varint(self.row_records.into());
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, Fault> {
        let method = reader.u8()?;
        let words = [Words::Bytes, Words::Little, Words::Big].get(usize::from(method & !(SECOND_ORDER | COLUMNS)));
        Ok(Self {
            words: *words.ok_or_else(|| Fault::new("payloads are transformed in an unknown way"))?,
            row_records: Fault::within(reader.varint()?, super::bounds::SEGMENT_ENTRIES, "records in a row")? as u32,
            second_order: method & SECOND_ORDER != 0,
            columns: method & COLUMNS != 0,
        })
    }
}

/// The most that `len` bytes grow to, apart from a few bytes for each record.
pub const fn stored_bytes_max(len: usize) -> usize {
    len + len / 2
}

/// What an encoder remembers of one channel.
#[derive(Default)]
pub struct Trail {
    past: Past,
    pace: Pace,
}

/// Applies and undoes transforms. It holds only buffers.
#[derive(Default)]
pub struct Transformer {
    /// Each row's length, which is never 0.
    rows: Vec<u32>,
    jumps: Vec<Jump>,
    /// The group's jumps as stored, and how many they are.
    script: (Vec<u8>, u64),
    realigner: Realigner,
    spare: Vec<u8>,
}

impl Transformer {
    /// Appends the stored form of `bytes`, which it uses up, and returns the plan that undoes it. `records` gives each
    /// one's tick and length.
    pub fn apply(
        &mut self,
        plan: Plan,
        trail: &mut Trail,
        records: impl Iterator<Item = (u64, u32)>,
        bytes: &mut [u8],
        out: &mut Vec<u8>,
    ) -> Plan {
        self.predict(plan, trail, records, bytes);
        self.store(plan, bytes, out)
    }

    /// The payloads that `stored` stands for. The lengths in `records` add up to no more than the format's limit.
    pub fn undo(
        &mut self,
        plan: Plan,
        past: &mut Past,
        records: impl Iterator<Item = (u64, u32)>,
        stored: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        self.join(plan, records);
        let mut bytes = vec![0; self.rows.iter().map(|len| *len as usize).sum()];
        let mut reader = Reader::new(stored);
        let count = reader.count(bytes.len(), "jumps")?;
        let mut script = Reader::new(&stored[reader.position()..]);
        for _ in 0..2 * count {
            reader.varint()?;
        }
        lines::scatter(&stored[reader.position()..], &self.rows, plan.columns, &mut bytes)?;

        let mut steps = (0..count).map(|_| Ok::<_, Fault>((script.varint()?, script.varint()?)));
        let mut next = steps.next().transpose()?;
        let mut start = 0;
        for len in &self.rows {
            let end = start + *len as usize;
            self.jumps.clear();
            while let Some((at, change)) = next.filter(|(at, _)| *at < end as u64) {
                let shift = self.jumps.last().map_or(0, |jump| jump.shift).checked_add(unzigzag(change));
                let shift = shift.filter(|shift| shift.unsigned_abs() <= u32::MAX.into());
                let shift = shift.ok_or_else(|| Fault::new("a transform's jump is too far"))?;
                self.jumps.push(Jump { at: at as usize - start, shift });
                next = steps.next().transpose()?.map(|(gap, change)| (gap.saturating_add(at + 1), change));
            }
            past.step::<true>(plan, &self.jumps, &mut bytes[start..end], &mut self.spare);
            start = end;
        }
        Fault::unless(next.is_none(), "a transform's jump lies outside its records").map(|()| bytes)
    }

    /// Works out the rows.
    fn join(&mut self, plan: Plan, records: impl Iterator<Item = (u64, u32)>) {
        self.rows.clear();
        let (mut row_tick, mut row_len, mut count) = (0, 0, 0);
        for (tick, len) in records {
            if if plan.row_records == 0 { tick != row_tick } else { count == plan.row_records } {
                self.rows.extend((row_len > 0).then_some(row_len));
                (row_len, count) = (0, 0);
            }
            (row_tick, row_len, count) = (tick, row_len + len, count + 1);
        }
        self.rows.extend((row_len > 0).then_some(row_len));
    }

    /// Replaces each row by its residue.
    fn predict(&mut self, plan: Plan, trail: &mut Trail, records: impl Iterator<Item = (u64, u32)>, bytes: &mut [u8]) {
        self.join(plan, records);
        let (script, count) = &mut self.script;
        script.clear();
        *count = 0;
        let (mut start, mut earliest) = (0, 0);
        for len in &self.rows {
            let row = &mut bytes[start..][..*len as usize];
            self.jumps.clear();
            self.realigner.search(row, &trail.past, &mut trail.pace, &mut self.jumps);
            let mut shift = 0;
            for jump in &self.jumps {
                script.put_varint((start + jump.at - earliest) as u64);
                script.put_varint(zigzag(jump.shift - shift));
                (earliest, shift, *count) = (start + jump.at + 1, jump.shift, *count + 1);
            }
            trail.past.step::<false>(plan, &self.jumps, row, &mut self.spare);
            start += row.len();
        }
    }

    /// Appends what [`Self::predict`] left.
    fn store(&mut self, plan: Plan, residue: &[u8], out: &mut Vec<u8>) -> Plan {
        // Short columns waste most of each mask byte.
        let columns = plan.columns && lines::mask_bytes(&self.rows, true) <= residue.len() / 4;
        out.put_varint(self.script.1);
        out.extend_from_slice(&self.script.0);
        lines::gather(residue, &self.rows, columns, out, &mut self.spare);
        Plan { columns, ..plan }
    }
}

fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
