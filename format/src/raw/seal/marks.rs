//! The marks in a seal. They are most of the seal's bytes and their texts mostly repeat, so each text is stored once
//! and referred to by its number after that.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use crate::{
    Digest, Mark, limits,
    mark::put_mark,
    raw::{
        Fault, bounds,
        chain::Hasher,
        wire::{Put, Reader},
    },
};

/// The digest of a segment's marks. It hashes them as a chunk encodes them, with every text in full, so that it stays
/// the same in a copy that leaves out the segment where a text first appeared.
pub(super) fn digest(marks: &[Mark], first_tick: u64) -> Digest {
    let mut spelt = Vec::new();
    for mark in marks {
        spelt.put_varint(mark.tick() - first_tick);
        put_mark(&mut spelt, mark);
    }
    Hasher::new("marks").part(&spelt).finish()
}

/// Writes marks, and remembers the number of each text so far. Numbers start at 1, and 0 announces a new text.
#[derive(Default)]
pub(super) struct MarkWriter<'a>(HashMap<&'a str, u64>);

impl<'a> MarkWriter<'a> {
    pub fn put(&mut self, out: &mut Vec<u8>, marks: &'a [Mark], first_tick: u64) {
        out.put_varint(marks.len() as u64);
        for mark in marks {
            out.put_varint(mark.tick() - first_tick);
            for text in [mark.kind(), mark.label(), mark.subject().unwrap_or_default()] {
                let next = self.0.len() as u64 + 1;
                match self.0.entry(text) {
                    Entry::Occupied(known) => out.put_varint(*known.get()),
                    Entry::Vacant(new) => {
                        new.insert(next);
                        out.push(0);
                        out.put_bytes(text.as_bytes());
                    }
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct MarkReader<'a> {
    texts: Vec<&'a str>,
    known: HashSet<&'a str>,
    marks: usize,
    /// The bytes of all texts, counting every repeat, since each mark gets its own copy in memory.
    text_bytes: u64,
}

impl<'a> MarkReader<'a> {
    pub fn read(&mut self, reader: &mut Reader<'a>, first_tick: u64, last_tick: u64) -> Result<Vec<Mark>, Fault> {
        let count = reader.count(bounds::INDEX_ITEMS - self.marks, "more public marks")?;
        self.marks += count;
        let mut marks: Vec<Mark> = Vec::new();
        for _ in 0..count {
            let tick = reader.tick_after(first_tick)?;
            let in_order = tick <= last_tick && marks.last().is_none_or(|last| last.tick() <= tick);
            Fault::unless(in_order, "a mark in the seal is out of order")?;
            marks.push(Mark::new(self.text(reader)?, self.text(reader)?).with_subject(self.text(reader)?).at(tick));
        }
        Ok(marks)
    }

    fn text(&mut self, reader: &mut Reader<'a>) -> Result<&'a str, Fault> {
        let text = match reader.varint()?.checked_sub(1) {
            Some(number) => {
                let known = usize::try_from(number).ok().and_then(|number| self.texts.get(number));
                *known.ok_or_else(|| Fault::new("a mark in the seal repeats a text that has not come"))?
            }
            None => {
                let new = reader.string(limits::MARK_TEXT_BYTES, "bytes of a mark's text")?;
                Fault::unless(self.known.insert(new), "the seal spells out a mark's text twice")?;
                self.texts.push(new);
                new
            }
        };
        self.text_bytes += text.len() as u64;
        Fault::within(self.text_bytes, bounds::SEAL_BYTES, "bytes of public marks").map(|_| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<Mark>, Fault> {
        MarkReader::default().read(&mut Reader::new(bytes), 10, 20)
    }

    #[test]
    fn marks_have_one_spelling_and_cannot_swell_without_bound() {
        let (marks, mut bytes) = ([Mark::new("a", "b").at(10), Mark::new("b", "a").at(12)], Vec::new());
        MarkWriter::default().put(&mut bytes, &marks, 10);
        assert_eq!(
            (&bytes[..], read(&bytes).unwrap()),
            (&b"\x02\0\0\x01a\0\x01b\0\0\x02\x02\x01\x03"[..], marks.into())
        );
        assert!(read(b"\x01\0\0\x01a\0\x01a\x01").is_err() && read(b"\x01\0\0\x01a\x01\x02").is_err());

        let long = "x".repeat(limits::MARK_TEXT_BYTES);
        bytes.clear();
        bytes.put_varint(30_000);
        bytes.extend([0, 0]);
        bytes.put_bytes(long.as_bytes());
        bytes.extend([1, 1].into_iter().chain([0, 1, 1, 1].repeat(29_999)));
        assert!(read(&bytes).unwrap_err().message.contains("bytes of public marks"));
    }
}
