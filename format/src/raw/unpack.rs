//! Reads the columns and groups of a decoded main stream.

use std::ops::Range;

use super::{
    Fault,
    chunk::Fields,
    pack::{IN_BULK, IN_MAIN, MARK},
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Encoding, limits};

/// What is left of a segment's limits.
pub(super) struct Allowance {
    pub channels: usize,
    pub entries: usize,
}

/// The entries that share a code.
pub(super) struct Group {
    /// The channel's number in the segment; `None` for marks.
    pub channel: Option<usize>,
    pub keyframe: bool,
    pub in_bulk: bool,
}

/// One entry of a section.
#[derive(Clone)]
pub(super) struct Cell {
    pub tick: u64,
    pub group: u32,
    /// Where its payload lies, counted from the first payload of its group's stream.
    pub payload: Range<u32>,
}

/// A section's layout.
pub(super) struct Unpacked {
    pub cells: Vec<Cell>,
    /// Each cell's place and rank; empty for the public section.
    pub places: Vec<(u32, u32)>,
    pub groups: Vec<Group>,
    /// Where the main stream's payloads start.
    pub payloads_at: u32,
    /// The decoded length that the bulk stream must have, if there must be one.
    pub bulk_len: Option<usize>,
}

/// Reads `main`, and adds its declarations to `channels`.
pub(super) fn unpack(
    main: &[u8],
    fields: &Fields,
    audience: &Audience,
    channels: &mut Vec<ChannelSpec>,
    allowance: &mut Allowance,
) -> Result<Unpacked, Fault> {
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
    let mut cells = Vec::with_capacity(count);
    let mut tick = fields.first_tick;
    for _ in 0..count {
        tick = reader.tick_after(tick)?;
        cells.push(Cell { tick, group: 0, payload: 0..0 });
    }
    Fault::unless(tick <= fields.last_tick, "a record lies outside its chunk's ticks")?;
    for cell in &mut cells {
        let code = reader.varint()?;
        Fault::unless(code <= 2 * channels.len() as u64, "a record is on a channel that was never declared")?;
        cell.group = code as u32;
    }
    let places = if audience.is_public() { Vec::new() } else { read_places(&mut reader, count)? };
    let (groups, [main_len, bulk_len]) = read_groups(&mut reader, &mut cells)?;
    Fault::unless(main_len as usize == reader.remaining(), "a section's payloads do not match their lengths")?;
    let bulk_len = groups.iter().any(|group| group.in_bulk).then_some(bulk_len as usize);
    Ok(Unpacked { cells, places, groups, payloads_at: reader.position() as u32, bulk_len })
}

fn read_places(reader: &mut Reader<'_>, count: usize) -> Result<Vec<(u32, u32)>, Fault> {
    let narrow =
        |value: u64| u32::try_from(value).map_err(|_| Fault::new("a record's place in the order is out of range"));
    let mut place = 0;
    let next = |_| {
        place = narrow(reader.varint()?.saturating_add(place.into()))?;
        Ok((place, narrow(reader.varint()?)?))
    };
    (0..count).map(next).collect()
}

/// Reads each group's storage and lengths, and turns each cell's code into its group's number.
/// Returns the groups, and the bytes of payload in the main and the bulk stream.
fn read_groups(reader: &mut Reader<'_>, cells: &mut [Cell]) -> Result<(Vec<Group>, [u32; 2]), Fault> {
    // Sorting, where a table by code would make each tiny chunk pay for all the segment's channels.
    let mut order: Vec<u64> =
        cells.iter().zip(0..).map(|(cell, number)| u64::from(cell.group) << 32 | number).collect();
    order.sort_unstable();
    let mut groups = Vec::new();
    let mut ends = [0u32; 2];
    for members in order.chunk_by(|a, b| a >> 32 == b >> 32) {
        let code = (members[0] >> 32) as u32;
        let storage = reader.u8()?;
        Fault::unless(
            storage == IN_MAIN || (storage == IN_BULK && code != MARK),
            "payloads are stored in an unknown way",
        )?;
        let end = &mut ends[usize::from(storage)];
        for member in members {
            let start = *end;
            *end = u32::try_from(reader.varint()?.saturating_add(start.into()))
                .map_err(|_| Fault::new("a section declares gigabytes of payloads"))?;
            let cell = &mut cells[*member as u32 as usize];
            (cell.group, cell.payload) = (groups.len() as u32, start..*end);
        }
        let channel = code.checked_sub(1).map(|code| code as usize / 2);
        groups.push(Group { channel, keyframe: code != MARK && code.is_multiple_of(2), in_bulk: storage == IN_BULK });
    }
    Ok((groups, ends))
}
