//! Reads the columns and groups of a decoded main stream. It is the reverse of [`pack`](super::pack).

use std::ops::Range;

use super::{
    Fault, bounds,
    chunk::Fields,
    decoder::Entry,
    pack::{Location, MARK, SAME_LENGTH, TRANSFORMED, is_keyframe},
    transform::Plan,
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Encoding, limits};

/// How much is left of each of a segment's limits.
pub(super) struct Quota {
    channels: usize,
    entries: usize,
    payload_bytes: usize,
    transformed_bytes: usize,
}

impl Default for Quota {
    fn default() -> Self {
        Self {
            channels: limits::CHANNELS,
            entries: bounds::SEGMENT_ENTRIES,
            payload_bytes: bounds::SEGMENT_PAYLOAD_BYTES,
            transformed_bytes: bounds::SEGMENT_TRANSFORMED_BYTES,
        }
    }
}

/// The entries that share a code: one channel's records, one channel's keyframe parts, or the marks.
pub(super) struct Group {
    /// The channel's number in the segment; `None` for marks.
    pub channel: Option<usize>,
    pub keyframe: bool,
    pub location: Location,
    /// How the payloads are transformed, if they are.
    pub plan: Option<Plan>,
    /// Where the group's stored bytes lie, relative to the first payload in its location.
    pub stored: Range<usize>,
    /// The group's range in [`Layout::members`].
    members: Range<usize>,
}

/// Where each entry of a section lies. The buffers are reused from section to section.
#[derive(Default)]
pub(super) struct Layout {
    /// The section's entries. Their `group` is an index into `groups` below.
    pub entries: Vec<Entry>,
    /// Each entry's place and rank; empty for the public section.
    pub places: Vec<(u32, u32)>,
    pub groups: Vec<Group>,
    /// Where the main stream's payloads start.
    pub payloads_at: usize,
    /// The stored bytes in each [`Location`]; `None` if no group is there.
    location_lens: [Option<usize>; 3],
    /// Indexes into `entries`, sorted by code and then in the order of recording.
    members: Vec<u32>,
    /// The codes in use.
    codes: Vec<u32>,
    /// The counting sort's counter for each code. Only the codes in use are reset, so that a tiny chunk does not pay
    /// for all of a segment's channels.
    by_code: Vec<u32>,
}

impl Layout {
    /// Reads the decoded main stream `main`, and adds the channels that it declares to `channels`.
    pub fn read(
        &mut self,
        main: &[u8],
        fields: &Fields,
        audience: &Audience,
        channels: &mut Vec<ChannelSpec>,
        quota: &mut Quota,
    ) -> Result<(), Fault> {
        let mut reader = Reader::new(main);
        let declared = reader.count(quota.channels, "more channels in a segment")?;
        quota.channels -= declared;
        for _ in 0..declared {
            let name = reader.string(limits::CHANNEL_NAME_BYTES, "bytes of a channel's name")?;
            let encoding = Encoding::from_stored(reader.u8()?);
            let schema = reader.string(limits::SCHEMA_BYTES, "bytes of a schema label")?;
            channels.push(ChannelSpec::new(name, encoding).with_schema(schema).with_audience(audience.clone()));
        }
        let count = reader.count(quota.entries, "more records in a segment")?;
        Fault::unless(count > 0, "a section is empty")?;
        quota.entries -= count;
        self.read_ticks(&mut reader, count, fields)?;
        self.read_codes(&mut reader, channels.len())?;
        self.read_places(&mut reader, if audience.is_public() { 0 } else { count })?;
        self.read_groups(&mut reader, quota)?;

        self.payloads_at = reader.position();
        let patched = self.len(Location::Patch).is_some();
        let named = audience.is_public() && fields.dictionary().is_some();
        Fault::unless(patched == named, "a chunk's patch and its dictionary do not go together")?;
        let left_over = reader.remaining().checked_sub(self.len(Location::Main).unwrap_or(0));
        let is_valid = left_over.is_some_and(|len| (len > 0) == patched);
        Fault::unless(is_valid, "a section's payloads do not match their lengths")
    }

    /// The stored bytes in a location; `None` if no group is there.
    pub fn len(&self, location: Location) -> Option<usize> {
        self.location_lens[location as usize]
    }

    /// The tick and length of each of a group's entries.
    pub fn records(&self, group: &Group) -> impl Iterator<Item = (u64, u32)> {
        let entries = self.members[group.members.clone()].iter().map(|number| &self.entries[*number as usize]);
        entries.map(|entry| (entry.tick, entry.payload.end - entry.payload.start))
    }

    fn read_ticks(&mut self, reader: &mut Reader<'_>, count: usize, fields: &Fields) -> Result<(), Fault> {
        self.entries.resize(count, Entry { tick: 0, group: 0, payload: 0..0 });
        let (mut entries, mut tick) = (self.entries.iter_mut(), u128::from(fields.first_tick));
        reader.varints(count, |step| {
            tick += u128::from(step);
            entries.next().into_iter().for_each(|entry| entry.tick = tick as u64);
        })?;
        Fault::unless(tick <= fields.last_tick.into(), "a record lies outside its chunk's ticks")
    }

    /// Reads the column of codes, and fills `members` by a counting sort. It leaves in `by_code` where each code's
    /// members end.
    fn read_codes(&mut self, reader: &mut Reader<'_>, channel_count: usize) -> Result<(), Fault> {
        let Self { entries, members, codes, by_code, .. } = self;
        codes.drain(..).for_each(|code| by_code[code as usize] = 0);
        // All undeclared codes are counted under the lowest one, so that a single check after the loop finds them.
        let undeclared = 2 * channel_count + 1;
        by_code.resize(by_code.len().max(undeclared + 1), 0);
        let (mut unread, by_code) = (entries.iter_mut(), &mut by_code[..=undeclared]);
        reader.varints(unread.len(), |code| {
            let code = code.min(undeclared as u64) as u32;
            unread.next().into_iter().for_each(|entry| entry.group = code);
            by_code[code as usize] += 1;
            if by_code[code as usize] == 1 {
                codes.push(code);
            }
        })?;
        Fault::unless(by_code[undeclared] == 0, "a record is on a channel that was never declared")?;
        codes.sort_unstable();
        // Turn each count into the offset where that code's members start.
        let mut total = 0;
        for code in codes {
            total += std::mem::replace(&mut by_code[*code as usize], total);
        }
        members.resize(entries.len(), 0);
        for (number, entry) in entries.iter().enumerate() {
            let at = &mut by_code[entry.group as usize];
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

    /// Reads each group's storage byte and lengths, and replaces each entry's code by its group's index.
    fn read_groups(&mut self, reader: &mut Reader<'_>, quota: &mut Quota) -> Result<(), Fault> {
        self.groups.clear();
        self.location_lens = [None; 3];
        for &code in &self.codes {
            let members = self.groups.last().map_or(0, |last| last.members.end)..self.by_code[code as usize] as usize;
            let storage = reader.u8()?;
            let (keyframe, transformed) = (is_keyframe(code), storage & TRANSFORMED != 0);
            let location = [Location::Main, Location::Bulk, Location::Patch]
                .get(usize::from(storage & !(SAME_LENGTH | TRANSFORMED)));
            // Marks are only in the main stream, only records are transformed, and only keyframe parts are patched.
            let location = *location
                .filter(|location| match location {
                    _ if code == MARK => **location == Location::Main && !transformed,
                    _ if keyframe => !transformed,
                    _ => **location != Location::Patch,
                })
                .ok_or_else(|| Fault::new("payloads are stored in an unknown way"))?;

            let (entries, number) = (&mut self.entries[..], self.groups.len() as u32);
            let (mut unread, mut end) = (self.members[members.clone()].iter(), 0u64);
            let mut put = |len: u64| {
                let start = end as u32;
                end = end.saturating_add(len);
                if let Some(member) = unread.next() {
                    let entry = &mut entries[*member as usize];
                    (entry.group, entry.payload) = (number, start..end as u32);
                }
            };
            if storage & SAME_LENGTH == 0 {
                reader.varints(members.len(), put)?;
            } else {
                std::iter::repeat_n(reader.varint()?, members.len()).for_each(&mut put);
            }
            quota.payload_bytes -= Fault::within(end, quota.payload_bytes, "more bytes of payloads in a segment")?;
            if transformed {
                quota.transformed_bytes -=
                    Fault::within(end, quota.transformed_bytes, "more transformed bytes in a segment")?;
            }

            let plan = transformed.then(|| Plan::read(reader)).transpose()?;
            let location_len = self.location_lens[location as usize].get_or_insert(0);
            let start = *location_len;
            let stored_len = if transformed { reader.varint()? } else { end };
            *location_len +=
                Fault::within(stored_len, bounds::SEGMENT_DECODED_BYTES - start, "more bytes in a stream")?;
            let channel = code.checked_sub(1).map(|code| code as usize / 2);
            self.groups.push(Group { channel, keyframe, location, plan, stored: start..*location_len, members });
        }
        Ok(())
    }
}
