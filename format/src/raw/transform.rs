//! A reversible transform that makes a channel's records compress better, without knowing anything of the game.
//!
//! Most games send much the same layout on every tick, with values that change a little. The transform has four steps:
//!
//! 1. `grid` joins the records into rows, usually one row for each tick.
//! 2. `realign` finds jumps: places where a row has shifted against the previous one, as when an entity is added.
//! 3. `past` predicts each row from the one or two before it, and subtracts the prediction. What is left is the
//!    row's residue, which is mostly zeros.
//! 4. `sparse` stores only the residues' non-zero bytes, with a mask that says where they go. Before that, `grid` may
//!    transpose the rows into columns.
//!
//! A [`Plan`] holds the options of these steps, and `trial` chooses one for each channel.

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

// The flags of a plan's method byte. Its low two bits are `Words`.
const SECOND_ORDER: u8 = 0x04;
const COLUMNS: u8 = 0x08;
/// A group has at most one jump for this many bytes.
const BYTES_PER_JUMP: usize = 16;

/// The kind of number that a row is read as, to subtract its prediction.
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
    /// How many records make a row; 0 means all the records of a tick.
    pub row_records: u32,
    /// The kind of number that is subtracted.
    pub words: Words,
    /// Whether a number is predicted to change as it last did (second order), and not to stay the same.
    pub second_order: bool,
    /// Whether the rows are stored by columns, with byte k of every row together.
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

/// The most that `len` bytes can grow to when transformed, apart from a few bytes for each record.
pub const fn stored_bytes_max(len: usize) -> usize {
    len + len / 2
}

/// What an encoder remembers of one channel: the decoder's history, and when to search for jumps.
#[derive(Default)]
pub struct Trail {
    history: Past,
    pace: Pace,
}

/// Applies and undoes transforms. It holds only reusable buffers; a channel's history is passed in.
#[derive(Default)]
pub struct Transformer {
    grid: Grid,
    /// The jumps of the current row.
    jumps: Vec<Jump>,
    /// The whole group's jumps as stored, and their number.
    stored_jumps: (Vec<u8>, u64),
    realigner: Realigner,
    spare: Vec<u8>,
}

impl Transformer {
    /// Transforms a group's concatenated payloads, `bytes`, and appends the result to `out`. `records` gives each
    /// record's tick and length. Returns the plan to store, which is `plan` by rows if columns would be mostly padding.
    pub fn apply(
        &mut self,
        plan: Plan,
        encoder: &mut Trail,
        records: impl Iterator<Item = (u64, u32)>,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Plan {
        let plan = self.predict(plan, encoder, records, bytes);
        out.put_varint(self.stored_jumps.1);
        out.extend_from_slice(&self.stored_jumps.0);
        self.grid.store(out);
        plan
    }

    /// Restores the concatenated payloads from a transformed group. The caller has checked that the lengths in
    /// `records` add up to no more than the format's limit.
    pub fn undo(
        &mut self,
        plan: Plan,
        history: &mut Past,
        records: impl Iterator<Item = (u64, u32)>,
        stored: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        self.grid.join(plan.row_records, records);
        Fault::unless(self.grid.lay_out(plan.columns) == plan.columns, "a transform's columns are mostly padding")?;
        let mut bytes = Vec::with_capacity(self.grid.len());
        let mut reader = Reader::new(stored);
        let count = reader.count(self.grid.len() / BYTES_PER_JUMP, "jumps")?;
        // The jumps come before the grid. Skip them to load the grid, and read them row by row below.
        let mut stored_jumps = Reader::new(&stored[reader.position()..]);
        reader.varints(2 * count, |_| {})?;
        self.grid.load(&stored[reader.position()..])?;

        let mut steps = (0..count).map(|_| Ok::<_, Fault>((stored_jumps.varint()?, stored_jumps.varint()?)));
        let mut next = steps.next().transpose()?;
        for residue in self.grid.rows() {
            // Take the jumps that lie in this row. Stored positions count from the start of the group.
            self.jumps.clear();
            while let Some((at, change)) = next.filter(|(at, _)| *at < (bytes.len() + residue.len()) as u64) {
                let shift = self.jumps.last().map_or(0, |jump| jump.shift).checked_add(unzigzag(change));
                let shift = shift.filter(|shift| shift.unsigned_abs() <= u32::MAX.into());
                let shift = shift.ok_or_else(|| Fault::new("a transform's jump is too far"))?;
                self.jumps.push(Jump { at: at as usize - bytes.len(), shift });
                next = steps.next().transpose()?.map(|(gap, change)| (gap.saturating_add(at + 1), change));
            }
            history.line_up(&self.jumps, residue.len(), &mut self.spare);
            bytes.extend_from_slice(history.add(plan, residue));
        }
        Fault::unless(next.is_none(), "a transform's jump lies outside its records").map(|()| bytes)
    }

    /// Fills `grid` with the rows' residues and `stored_jumps` with their jumps. Returns the plan that was used.
    fn predict(
        &mut self,
        plan: Plan,
        encoder: &mut Trail,
        records: impl Iterator<Item = (u64, u32)>,
        bytes: &[u8],
    ) -> Plan {
        self.grid.join(plan.row_records, records);
        let columns = self.grid.lay_out(plan.columns);
        self.grid.clear();
        let (stored_jumps, count) = &mut self.stored_jumps;
        stored_jumps.clear();
        *count = 0;
        let (mut start, mut earliest) = (0, 0);
        for residue in self.grid.rows() {
            let row = &bytes[start..][..residue.len()];
            self.jumps.clear();
            self.realigner.search(row, &encoder.history, &mut encoder.pace, &mut self.jumps);
            let mut shift = 0;
            for jump in &self.jumps {
                stored_jumps.put_varint((start + jump.at - earliest) as u64);
                stored_jumps.put_varint(zigzag(jump.shift - shift));
                (earliest, shift, *count) = (start + jump.at + 1, jump.shift, *count + 1);
            }
            encoder.history.line_up(&self.jumps, row.len(), &mut self.spare);
            encoder.history.subtract(plan, row, residue);
            start += row.len();
        }
        Plan { columns, ..plan }
    }
}

/// Maps signed to unsigned numbers so that small ones stay small: 0, -1, 1, -2 become 0, 1, 2, 3.
fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
