//! Takes replicon's update message apart, and puts it together again.
//!
//! Only the frame is read: which entities the message maps, despawns, removes from and changes. The components inside
//! have no lengths, so only replicon can read them. This file uses no other crate, so that the fuzz target can take it
//! in.

const USERDATA: u8 = 1;
const MAPPINGS: u8 = 2;
const DESPAWNS: u8 = 4;
const REMOVALS: u8 = 8;
const CHANGES: u8 = 16;

/// The most entities in one of a message's lists. It bounds the memory that a message of tiny entries can claim.
const ENTRIES_MAX: usize = 1 << 22;

/// One of the server's entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerId {
    /// Less than 2³¹.
    pub index: u32,
    pub generation: u32,
}

/// An update message. Replicon applies its parts in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Update<'a> {
    pub tick: u32,
    pub userdata: Option<&'a [u8]>,
    /// The entities that have a signature, each with its hash.
    pub mappings: Vec<(ServerId, u64)>,
    pub despawns: Vec<ServerId>,
    pub removals: Vec<(ServerId, &'a [u8])>,
    pub changes: Vec<(ServerId, &'a [u8])>,
}

impl<'a> Update<'a> {
    /// Returns `None` if the message is damaged.
    pub fn parse(message: &'a [u8]) -> Option<Self> {
        let (&flags, rest) = message.split_first().filter(|(flags, _)| **flags < 2 * CHANGES)?;
        let mut reader = Reader { flags, rest };
        Some(Self {
            tick: reader.number()?,
            userdata: if flags & USERDATA == 0 { None } else { Some(reader.sized()?) },
            mappings: reader.list(MAPPINGS, |it| Some((it.id()?, u64::from_le_bytes(it.take(8)?.try_into().ok()?))))?,
            despawns: reader.list(DESPAWNS, Reader::id)?,
            removals: reader.list(REMOVALS, |it| Some((it.id()?, it.sized()?)))?,
            changes: reader.list(CHANGES, |it| Some((it.id()?, it.sized()?)))?,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let lengths = [
            (USERDATA, usize::from(self.userdata.is_some())),
            (MAPPINGS, self.mappings.len()),
            (DESPAWNS, self.despawns.len()),
            (REMOVALS, self.removals.len()),
            (CHANGES, self.changes.len()),
        ];
        let flags = lengths.iter().filter(|(_, length)| *length > 0).map(|(flag, _)| flag).sum();
        let mut writer = Writer { flags, bytes: vec![flags] };
        writer.number(self.tick as usize);
        if let Some(userdata) = self.userdata {
            writer.sized(userdata);
        }
        writer.list(MAPPINGS, &self.mappings, |it, (id, hash)| it.id(*id).bytes.extend(hash.to_le_bytes()));
        writer.list(DESPAWNS, &self.despawns, |it, id| _ = it.id(*id));
        writer.list(REMOVALS, &self.removals, |it, (id, data)| it.id(*id).sized(data));
        writer.list(CHANGES, &self.changes, |it, (id, data)| it.id(*id).sized(data));
        writer.bytes
    }
}

/// Whether this is the message's last list, which has no count and runs to the message's end.
fn is_last(flags: u8, flag: u8) -> bool {
    flags < 2 * flag
}

struct Reader<'a> {
    flags: u8,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    /// Reads seven bits from each byte, the lowest first.
    fn number(&mut self) -> Option<u32> {
        let mut number = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number.try_into().ok();
            }
        }
        None
    }

    fn sized(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.take(length as usize)
    }

    /// The index's lowest bit says whether a generation follows.
    fn id(&mut self) -> Option<ServerId> {
        let index = self.number()?;
        Some(ServerId { index: index >> 1, generation: if index & 1 == 0 { 0 } else { self.number()? } })
    }

    fn list<T>(&mut self, flag: u8, entry: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut list = Vec::new();
        if self.flags & flag == 0 {
            return Some(list);
        }
        let count = if is_last(self.flags, flag) { None } else { Some(self.number()? as usize) };
        while count.map_or(!self.rest.is_empty(), |count| list.len() < count) {
            if list.len() == ENTRIES_MAX {
                return None;
            }
            list.push(entry(self)?);
        }
        Some(list)
    }
}

struct Writer {
    flags: u8,
    bytes: Vec<u8>,
}

impl Writer {
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn sized(&mut self, data: &[u8]) {
        self.number(data.len());
        self.bytes.extend_from_slice(data);
    }

    fn id(&mut self, id: ServerId) -> &mut Self {
        self.number((id.index as usize) << 1 | usize::from(id.generation != 0));
        if id.generation != 0 {
            self.number(id.generation as usize);
        }
        self
    }

    fn list<T>(&mut self, flag: u8, list: &[T], entry: impl Fn(&mut Self, &T)) {
        if !list.is_empty() && !is_last(self.flags, flag) {
            self.number(list.len());
        }
        list.iter().for_each(|item| entry(self, item));
    }
}
