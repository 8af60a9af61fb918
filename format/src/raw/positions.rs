//! The fixed-width form of a list of positions, which `docs/format.md` specifies.
//!
//! It is laid out for [`transform`](super::transform), which subtracts each tick's record from the next as 32-bit
//! words. So every number is a whole number on a word boundary, the rows are sorted by id so that each stays in its
//! place, and the text, which seldom changes, comes last.

use std::ops::Range;

use crate::{Label, Position, PositionFault, limits};

const HEADER_BYTES: usize = 8;
/// A row starts with the lengths of its id (two bytes), team and kind.
const LENGTHS_BYTES: usize = 4;
/// A row's numbers are x, y, z, yaw, pitch and health, in this order. The first three are coordinates.
const NUMBERS: usize = 6;
const COORDINATES: usize = 3;
/// The low bits of the flags say which of the numbers the rows have. Every record has x and y.
const GROUND: u8 = 0b11;
/// The flag for numbers of 64 bits, and not 32.
const WIDE: u8 = 1 << NUMBERS;
/// The precision: numbers are stored in thousandths.
const PER_UNIT: f64 = 1000.0;
/// The steps, in thousandths, that a record's coordinates can be counted in.
const STEPS: [i64; 4] = [1, 10, 100, 1000];
/// Stands for a number that a position does not have. In 32 bits it is `i32::MIN`.
const ABSENT: i64 = i64::MIN;

/// Makes records of positions. It holds only reusable buffers.
#[derive(Default)]
pub struct Packer {
    rows: Vec<Row>,
    /// Each row's id, team and kind.
    text: Vec<u8>,
    record: Vec<u8>,
}

struct Row {
    /// In thousandths.
    numbers: [i64; NUMBERS],
    /// Where the row's text is in [`Packer::text`].
    text: Range<usize>,
    id_len: u16,
    team_len: u8,
    kind_len: u8,
}

impl Packer {
    /// The record for these positions. `report` is told of each one that is not stored as it was given, and
    /// `left_out` counts those that the caller has left out already.
    pub fn pack<'a>(
        &mut self,
        positions: impl IntoIterator<Item = Position<'a>>,
        mut left_out: u64,
        mut report: impl FnMut(PositionFault),
    ) -> &[u8] {
        self.rows.clear();
        self.text.clear();
        let mut report = |fault: PositionFault| {
            left_out = left_out.saturating_add(fault.loses_position().into());
            report(fault);
        };
        for position in positions {
            if self.rows.len() == limits::POSITIONS {
                report(PositionFault::TooMany);
            } else if let Some(position) = position.within_limits(&mut report) {
                self.add(&position);
            }
        }
        self.sort(&mut report);
        self.write(left_out.try_into().unwrap_or(u32::MAX));
        &self.record
    }

    fn add(&mut self, position: &Position<'_>) {
        let Position { x, y, z, yaw, pitch, health, .. } = *position;
        let thousandths = |value: Option<f64>| value.map_or(ABSENT, |value| (value * PER_UNIT).round() as i64);
        let start = self.text.len();
        let [id_len, team_len, kind_len] = [&position.id, &position.team, &position.kind].map(|label| {
            let bytes = label.as_str().as_bytes();
            self.text.extend_from_slice(bytes);
            bytes.len()
        });
        self.rows.push(Row {
            numbers: [Some(x), Some(y), z, yaw, pitch, health].map(thousandths),
            text: start..self.text.len(),
            id_len: id_len as u16,
            team_len: team_len as u8,
            kind_len: kind_len as u8,
        });
    }

    /// Sorts the rows by id, and keeps the first that was given of each id.
    fn sort(&mut self, report: &mut impl FnMut(PositionFault)) {
        let id = |row: &Row| &self.text[row.text.start..][..row.id_len.into()];
        // A stable sort would allocate. The place of a row's text tells the order in which the rows were given.
        self.rows.sort_unstable_by_key(|row| (id(row), row.text.start, row.text.end));
        self.rows.dedup_by(|later, earlier| {
            let is_repeat = id(later) == id(earlier);
            if is_repeat {
                report(PositionFault::RepeatedId);
            }
            is_repeat
        });
    }

    /// The index of the largest of [`STEPS`] that loses nothing. A game that has rounded its coordinates, or that has a
    /// grid, then pays for no digits that are always zero.
    fn coarsest_step(&self) -> usize {
        let coordinates = || self.rows.iter().flat_map(|row| &row.numbers[..COORDINATES]).filter(|it| **it != ABSENT);
        STEPS[1..].iter().take_while(|step| coordinates().all(|value| value % **step == 0)).count()
    }

    fn write(&mut self, left_out: u32) {
        let step = self.coarsest_step();
        let mut flags = GROUND;
        for row in &mut self.rows {
            for (index, number) in row.numbers.iter_mut().enumerate().filter(|(_, number)| **number != ABSENT) {
                if index < COORDINATES && step > 0 {
                    *number /= STEPS[step];
                }
                flags |= 1 << index | if number.abs() > i32::MAX.into() { WIDE } else { 0 };
            }
        }
        let record = &mut self.record;
        record.clear();
        record.extend([flags, step as u8]);
        record.extend((self.rows.len() as u16).to_le_bytes());
        record.extend(left_out.to_le_bytes());
        for row in &self.rows {
            record.extend(row.id_len.to_le_bytes());
            record.extend([row.team_len, row.kind_len]);
            for (_, number) in row.numbers.iter().enumerate().filter(|(index, _)| flags & 1 << index != 0) {
                if flags & WIDE != 0 {
                    record.extend(number.to_le_bytes());
                } else {
                    record.extend(i32::try_from(*number).unwrap_or(i32::MIN).to_le_bytes());
                }
            }
        }
        for row in &self.rows {
            record.extend_from_slice(&self.text[row.text.clone()]);
        }
    }
}

/// The positions of a record in the fixed-width form, which has been checked as a whole.
#[derive(Clone, Debug)]
pub struct Unpacker<'a> {
    flags: u8,
    /// The thousandths in one step of a coordinate.
    step: i64,
    left_out: u32,
    rows: std::slice::ChunksExact<'a, u8>,
    /// The text of the rows that are still to come.
    text: &'a str,
}

impl<'a> Unpacker<'a> {
    /// Checks a record; `None` if it breaks any rule of the form.
    pub fn new(record: &'a [u8]) -> Option<Self> {
        let (&[flags, step, count_low, count_high, left_out @ ..], rest) =
            record.split_first_chunk::<HEADER_BYTES>()?;
        let count = usize::from(u16::from_le_bytes([count_low, count_high]));
        if flags & GROUND != GROUND || flags >= 2 * WIDE || count > limits::POSITIONS {
            return None;
        }
        let number_bytes = if flags & WIDE != 0 { 8 } else { 4 };
        let row_bytes = LENGTHS_BYTES + (flags & !WIDE).count_ones() as usize * number_bytes;
        let (rows, text) = rest.split_at_checked(count * row_bytes)?;
        let unpacker = Self {
            flags,
            step: *STEPS.get(usize::from(step))?,
            left_out: u32::from_le_bytes(left_out),
            rows: rows.chunks_exact(row_bytes),
            text: str::from_utf8(text).ok()?,
        };
        unpacker.has_sound_rows().then_some(unpacker)
    }

    /// How many positions the recorder left out of the record.
    pub fn left_out(&self) -> u64 {
        self.left_out.into()
    }

    fn has_sound_rows(&self) -> bool {
        let mut text = self.text;
        let mut last_id = None;
        for row in self.rows.clone() {
            let Some([id, ..]) = take_labels(row, &mut text) else { return false };
            if id.len() > limits::POSITION_ID_BYTES || last_id >= Some(id) || !self.has_sound_numbers(row) {
                return false;
            }
            last_id = Some(id);
        }
        text.is_empty()
    }

    #[inline]
    fn has_sound_numbers(&self, row: &[u8]) -> bool {
        if self.flags & WIDE == 0 {
            // Every number of 32 bits is in range, so only x and y being there is left to check.
            return !row[LENGTHS_BYTES..].as_chunks().0[..2].contains(&i32::MIN.to_le_bytes());
        }
        let numbers = self.numbers(row);
        numbers[..2].iter().all(Option::is_some) && numbers.into_iter().flatten().all(crate::position::is_in_range)
    }

    #[inline]
    fn numbers(&self, row: &[u8]) -> [Option<f64>; NUMBERS] {
        let mut stored = &row[LENGTHS_BYTES..];
        std::array::from_fn(|index| {
            if self.flags & 1 << index == 0 {
                return None;
            }
            let number = if self.flags & WIDE != 0 {
                Some(i64::from_le_bytes(take(&mut stored)?)).filter(|number| *number != ABSENT)?
            } else {
                Some(i32::from_le_bytes(take(&mut stored)?)).filter(|number| *number != i32::MIN)?.into()
            };
            let step = if index < COORDINATES { self.step } else { 1 };
            // Dividing gives the float nearest to the decimal, which multiplying by 0.001 would not.
            Some(number.saturating_mul(step) as f64 / PER_UNIT)
        })
    }
}

impl<'a> Iterator for Unpacker<'a> {
    type Item = Position<'a>;

    #[inline]
    fn next(&mut self) -> Option<Position<'a>> {
        let row = self.rows.next()?;
        let [id, team, kind] = take_labels(row, &mut self.text)?.map(Label::from);
        let [x, y, z, yaw, pitch, health] = self.numbers(row);
        Some(Position { id, x: x?, y: y?, z, yaw, pitch, health, team, kind })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

/// Takes a row's id, team and kind from the start of `text`.
#[inline]
fn take_labels<'a>(row: &[u8], text: &mut &'a str) -> Option<[&'a str; 3]> {
    let &[id_low, id_high, team_len, kind_len] = row.first_chunk()?;
    let (id, rest) = text.split_at_checked(u16::from_le_bytes([id_low, id_high]).into())?;
    let (team, rest) = rest.split_at_checked(team_len.into())?;
    let (kind, rest) = rest.split_at_checked(kind_len.into())?;
    *text = rest;
    Some([id, team, kind])
}
