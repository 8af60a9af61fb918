//! A reversible transform for a channel's records, which knows nothing of the game.
//!
//! Records are joined into rows, each row is replaced by how it differs from what the rows before it predict, and
//! only the bytes that are then not zero are kept, with a mask that says where they go.

mod grid;
mod past;
mod realign;
mod sparse;
mod trial;

pub use self::past::Past;
pub(super) use self::trial::Chooser;
use self::{
    grid::Grid,
    past::Jump,
    realign::{Pace, Realigner},
};
use super::{
    Fault,
    wire::{Put, Reader},
};

const SECOND_ORDER: u8 = 0x04;
const COLUMNS: u8 = 0x08;
/// A group has at most one jump for this many bytes.
const BYTES_PER_JUMP: usize = 16;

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
    grid: Grid,
    jumps: Vec<Jump>,
    /// The group's jumps as stored, and how many they are.
    script: (Vec<u8>, u64),
    realigner: Realigner,
    spare: Vec<u8>,
}

impl Transformer {
    /// Appends the stored form of `bytes`, and returns the plan that undoes it. `records` gives each one's tick and
    /// length.
    pub fn apply(
        &mut self,
        plan: Plan,
        trail: &mut Trail,
        records: impl Iterator<Item = (u64, u32)>,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Plan {
        let plan = self.predict(plan, trail, records, bytes);
        out.put_varint(self.script.1);
        out.extend_from_slice(&self.script.0);
        self.grid.store(out);
        plan
    }

    /// The payloads that `stored` stands for. The lengths in `records` add up to no more than the format's limit.
    pub fn undo(
        &mut self,
        plan: Plan,
        past: &mut Past,
        records: impl Iterator<Item = (u64, u32)>,
        stored: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        self.grid.join(plan.row_records, records);
        Fault::unless(self.grid.lay_out(plan.columns) == plan.columns, "a transform's columns are mostly padding")?;
        let mut bytes = Vec::with_capacity(self.grid.len());
        let mut reader = Reader::new(stored);
        let count = reader.count(self.grid.len() / BYTES_PER_JUMP, "jumps")?;
        let mut script = Reader::new(&stored[reader.position()..]);
        reader.varints(2 * count, |_| {})?;
        self.grid.load(&stored[reader.position()..])?;

        let mut steps = (0..count).map(|_| Ok::<_, Fault>((script.varint()?, script.varint()?)));
        let mut next = steps.next().transpose()?;
        for residue in self.grid.rows() {
            self.jumps.clear();
            while let Some((at, change)) = next.filter(|(at, _)| *at < (bytes.len() + residue.len()) as u64) {
                let shift = self.jumps.last().map_or(0, |jump| jump.shift).checked_add(unzigzag(change));
                let shift = shift.filter(|shift| shift.unsigned_abs() <= u32::MAX.into());
                let shift = shift.ok_or_else(|| Fault::new("a transform's jump is too far"))?;
                self.jumps.push(Jump { at: at as usize - bytes.len(), shift });
                next = steps.next().transpose()?.map(|(gap, change)| (gap.saturating_add(at + 1), change));
            }
            past.line_up(&self.jumps, residue.len(), &mut self.spare);
            bytes.extend_from_slice(past.add(plan, residue));
        }
        Fault::unless(next.is_none(), "a transform's jump lies outside its records").map(|()| bytes)
    }

    /// Fills the grid with the rows' residues, and the script with their jumps.
    fn predict(
        &mut self,
        plan: Plan,
        trail: &mut Trail,
        records: impl Iterator<Item = (u64, u32)>,
        bytes: &[u8],
    ) -> Plan {
        self.grid.join(plan.row_records, records);
        let columns = self.grid.lay_out(plan.columns);
        self.grid.clear();
        let (script, count) = &mut self.script;
        script.clear();
        *count = 0;
        let (mut start, mut earliest) = (0, 0);
        for residue in self.grid.rows() {
            let row = &bytes[start..][..residue.len()];
            self.jumps.clear();
            self.realigner.search(row, &trail.past, &mut trail.pace, &mut self.jumps);
            let mut shift = 0;
            for jump in &self.jumps {
                script.put_varint((start + jump.at - earliest) as u64);
                script.put_varint(zigzag(jump.shift - shift));
                (earliest, shift, *count) = (start + jump.at + 1, jump.shift, *count + 1);
            }
            trail.past.line_up(&self.jumps, row.len(), &mut self.spare);
            trail.past.subtract(plan, row, residue);
            start += row.len();
        }
        Plan { columns, ..plan }
    }
}

fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
