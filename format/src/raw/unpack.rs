//! Reads the columns and groups of a decoded main stream.

use std::ops::Range;

use super::{
    Fault, bounds,
    chunk::Fields,
    decoder::Entry,
    pack::{Home, MARK, SAME_LENGTH, TRANSFORMED, is_keyframe},
    transform::Plan,
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Encoding, limits};

/// What is left of a segment's limits.
pub(super) struct Allowance {
    channels: usize,
    entries: usize,
    payload_bytes: usize,
    transformed_bytes: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            channels: limits::CHANNELS,
            entries: bounds::SEGMENT_ENTRIES,
            payload_bytes: bounds::SEGMENT_PAYLOAD_BYTES,
            transformed_bytes: bounds::SEGMENT_TRANSFORMED_BYTES,
        }
    }
}

/// The entries that share a code.
pub(super) struct Group {
    /// The channel's number in the segment; `None` for marks.
    pub channel: Option<usize>,
    pub keyframe: bool,
    pub home: Home,
    pub plan: Option<Plan>,
    /// Where its bytes lie, counted from the first payload of its home.
    pub stored: Range<usize>,
    members: Range<usize>,
}

/// A section's layout. The buffers are reused.
#[derive(Default)]
pub(super) struct Layout {
    /// Its entries, with the numbers of its own groups.
    pub cells: Vec<Entry>,
    /// Each cell's place and rank; empty for the public section.
    pub places: Vec<(u32, u32)>,
    pub groups: Vec<Group>,
    /// Where the main stream's payloads start.
    pub payloads_at: usize,
    /// The bytes in each home, if a group is there.
    home_lens: [Option<usize>; 3],
    /// Cell numbers, by code and then in order.
    members: Vec<u32>,
    /// The codes in use.
    codes: Vec<u32>,
    /// A number for each code. Only those in use are touched, or each tiny chunk would pay for all the channels.
    by_code: Vec<u32>,
}

impl Layout {
    /// Reads `main`, and adds its declarations to `channels`.
    pub fn read(
        &mut self,
        main: &[u8],
        fields: &Fields,
        audience: &Audience,
        channels: &mut Vec<ChannelSpec>,
        allowance: &mut Allowance,
    ) -> Result<(), Fault> {
        let mut reader = Reader::new(main);
        let declared = reader.count(allowance.channels, "more channels in a segment")?;
        allowance.channels -= declared;
        for _ in 0..declared {
            let name = reader.string(limits::CHANNEL_NAME_BYTES, "bytes of a channel's name")?;
            let encoding = Encoding::from_stored(reader.u8()?);
            let schema = reader.string(limits::SCHEMA_BYTES, "bytes of a schema label")?;
            channels.push(ChannelSpec::new(name, encoding).with_schema(schema).with_audience(audience.clone()));
        }
        let count = reader.count(allowance.entries, "more records in a segment")?;
        Fault::unless(count > 0, "a section is empty")?;
        allowance.entries -= count;
        self.read_ticks(&mut reader, count, fields)?;
        self.read_codes(&mut reader, channels.len())?;
        self.read_places(&mut reader, if audience.is_public() { 0 } else { count })?;
        self.read_groups(&mut reader, allowance)?;

        self.payloads_at = reader.position();
        let patched = self.len(Home::Patch).is_some();
        let named = audience.is_public() && fields.dictionary().is_some();
        Fault::unless(patched == named, "a chunk's patch and its dictionary do not go together")?;
        let left_over = reader.remaining().checked_sub(self.len(Home::Main).unwrap_or(0));
        let holds = left_over.is_some_and(|len| (len > 0) == patched);
        Fault::unless(holds, "a section's payloads do not match their lengths")
    }

    /// The bytes in a home, if a group is there.
    pub fn len(&self, home: Home) -> Option<usize> {
        self.home_lens[home as usize]
    }

    /// The tick and length of each of a group's entries.
    pub fn records(&self, group: &Group) -> impl Iterator<Item = (u64, u32)> {
        let cells = self.members[group.members.clone()].iter().map(|number| &self.cells[*number as usize]);
        cells.map(|cell| (cell.tick, cell.payload.end - cell.payload.start))
    }

    fn read_ticks(&mut self, reader: &mut Reader<'_>, count: usize, fields: &Fields) -> Result<(), Fault> {
        self.cells.resize(count, Entry { tick: 0, group: 0, payload: 0..0 });
        let (mut cells, mut tick) = (self.cells.iter_mut(), u128::from(fields.first_tick));
        reader.varints(count, |step| {
            tick += u128::from(step);
            cells.next().into_iter().for_each(|cell| cell.tick = tick as u64);
        })?;
        Fault::unless(tick <= fields.last_tick.into(), "a record lies outside its chunk's ticks")
    }

    /// Sorts the cells by code, by counting, and leaves in `by_code` where each code's members end.
    fn read_codes(&mut self, reader: &mut Reader<'_>, channel_count: usize) -> Result<(), Fault> {
        let Self { cells, members, codes, by_code, .. } = self;
        codes.drain(..).for_each(|code| by_code[code as usize] = 0);
        // Every code that was never declared counts as the first of them.
        let undeclared = 2 * channel_count + 1;
        by_code.resize(by_code.len().max(undeclared + 1), 0);
        let (mut unread, by_code) = (cells.iter_mut(), &mut by_code[..=undeclared]);
        reader.varints(unread.len(), |code| {
            let code = code.min(undeclared as u64) as u32;
            unread.next().into_iter().for_each(|cell| cell.group = code);
            by_code[code as usize] += 1;
            if by_code[code as usize] == 1 {
                codes.push(code);
            }
        })?;
        Fault::unless(by_code[undeclared] == 0, "a record is on a channel that was never declared")?;
        codes.sort_unstable();
        let mut total = 0;
        for code in codes {
            total += std::mem::replace(&mut by_code[*code as usize], total);
        }
        members.resize(cells.len(), 0);
        for (number, cell) in cells.iter().enumerate() {
            let at = &mut by_code[cell.group as usize];
            members[*at as usize] = number as u32;
            *at += 1;
        }
        Ok(())
    }

    fn read_places(&mut self, reader: &mut Reader<'_>, count: usize) -> Result<(), Fault> {
        let narrow =
            |value: u64| u32::try_from(value).map_err(|_| Fault::new("a record's place in the order is out of range"));
        self.places.clear();
        let mut place = 0;
        for _ in 0..count {
            place = narrow(reader.varint()?.saturating_add(place.into()))?;
            self.places.push((place, narrow(reader.varint()?)?));
        }
        Ok(())
    }

    /// Reads each group's storage and lengths, and turns each cell's code into its group's number.
    fn read_groups(&mut self, reader: &mut Reader<'_>, allowance: &mut Allowance) -> Result<(), Fault> {
        self.groups.clear();
        self.home_lens = [None; 3];
        for &code in &self.codes {
            let members = self.groups.last().map_or(0, |last| last.members.end)..self.by_code[code as usize] as usize;
            let storage = reader.u8()?;
            let (keyframe, transformed) = (is_keyframe(code), storage & TRANSFORMED != 0);
            let home = [Home::Main, Home::Bulk, Home::Patch].get(usize::from(storage & !(SAME_LENGTH | TRANSFORMED)));
            let home = *home
                .filter(|home| match home {
                    _ if code == MARK => **home == Home::Main && !transformed,
                    _ if keyframe => !transformed,
                    _ => **home != Home::Patch,
                })
                .ok_or_else(|| Fault::new("payloads are stored in an unknown way"))?;

            let (cells, number) = (&mut self.cells[..], self.groups.len() as u32);
            let (mut unread, mut end) = (self.members[members.clone()].iter(), 0u64);
            let mut put = |len: u64| {
                let start = end as u32;
                end = end.saturating_add(len);
                if let Some(member) = unread.next() {
                    let cell = &mut cells[*member as usize];
                    (cell.group, cell.payload) = (number, start..end as u32);
                }
            };
            if storage & SAME_LENGTH == 0 {
                reader.varints(members.len(), put)?;
            } else {
                std::iter::repeat_n(reader.varint()?, members.len()).for_each(&mut put);
            }
            allowance.payload_bytes -=
                Fault::within(end, allowance.payload_bytes, "more bytes of payloads in a segment")?;
            if transformed {
                allowance.transformed_bytes -=
                    Fault::within(end, allowance.transformed_bytes, "more transformed bytes in a segment")?;
            }

            let plan = transformed.then(|| Plan::read(reader)).transpose()?;
            let home_len = self.home_lens[home as usize].get_or_insert(0);
            let start = *home_len;
            let stored_len = if transformed { reader.varint()? } else { end };
            *home_len += Fault::within(stored_len, bounds::SEGMENT_DECODED_BYTES - start, "more bytes in a stream")?;
            let channel = code.checked_sub(1).map(|code| code as usize / 2);
            self.groups.push(Group { channel, keyframe, home, plan, stored: start..*home_len, members });
        }
        Ok(())
    }
}
