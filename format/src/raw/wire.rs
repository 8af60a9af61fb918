//! The format's primitives: varints, byte strings and text. Every length from a file is checked here.

use std::ops::Range;

use super::Fault;
use crate::{Audience, Digest, limits};

/// Appends the format's primitives.
pub trait Put {
    /// Appends an unsigned LEB128 number.
    fn put_varint(&mut self, value: u64);
    /// Appends a length and then the bytes.
    fn put_bytes(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_varint(&mut self, value: u64) {
        varint_bytes(value, |byte| self.push(byte));
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// Calls `emit` with each byte of `value` as a varint.
#[inline]
pub(crate) fn varint_bytes(mut value: u64, mut emit: impl FnMut(u8)) {
    while value >= 0x80 {
        emit(value as u8 | 0x80);
        value >>= 7;
    }
    emit(value as u8);
}

/// Reads the format's primitives from a slice.
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.at
    }

    /// The bytes read from `start` on.
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.bytes[start..self.at]
    }

    /// Fails if any bytes are unread.
    pub fn finish(&self) -> Result<(), Fault> {
        Fault::unless(self.remaining() == 0, "bytes are left over after its last field")
    }

    /// Skips `len` bytes and returns their range.
    pub fn span(&mut self, len: u64) -> Result<Range<usize>, Fault> {
        let start = self.at;
        Fault::unless(len <= self.remaining() as u64, "a field runs past the end of what holds it")?;
        self.at += len as usize;
        Ok(start..self.at)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let span = self.span(N as u64)?;
        Ok(std::array::from_fn(|i| self.bytes[span.start + i]))
    }

    pub fn digest(&mut self) -> Result<Digest, Fault> {
        self.array().map(Digest)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Fault> {
        let byte = *self.bytes.get(self.at).ok_or_else(|| Fault::new("it ends before its last field"))?;
        self.at += 1;
        Ok(byte)
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Fault> {
        let first = self.u8()?;
        if first < 0x80 { Ok(first.into()) } else { self.long_varint(first) }
    }

    /// Reads a column of `count` varints. Nearly always each is a single byte, so a fast path checks that for all at
    /// once.
    #[inline]
    pub fn varints(&mut self, count: usize, mut visit: impl FnMut(u64)) -> Result<(), Fault> {
        match self.bytes[self.at..].get(..count).filter(|bytes| bytes.is_ascii()) {
            Some(bytes) => {
                bytes.iter().for_each(|byte| visit((*byte).into()));
                self.at += count;
                Ok(())
            }
            None => (0..count).try_for_each(|_| self.varint().map(&mut visit)),
        }
    }

    /// Reads the rest of a varint of more than one byte.
    fn long_varint(&mut self, first: u8) -> Result<u64, Fault> {
        let mut value = u64::from(first & 0x7F);
        let mut shift = 7;
        loop {
            let byte = self.u8()?;
            Fault::unless(shift < 63 || byte < 2, "a number is wider than 64 bits")?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Fault::unless(byte != 0, "a number is not in its shortest form").map(|()| value);
            }
            shift += 7;
        }
    }

    /// A tick stored as its distance from `base`.
    #[inline]
    pub fn tick_after(&mut self, base: u64) -> Result<u64, Fault> {
        base.checked_add(self.varint()?).ok_or_else(|| Fault::new("a tick is wider than 64 bits"))
    }

    /// Reads a count of at most `max` items. Each item takes at least a byte, so the count cannot exceed the bytes
    /// left.
    pub fn count(&mut self, max: usize, what: &str) -> Result<usize, Fault> {
        let count = Fault::within(self.varint()?, max, what)?;
        Fault::within(count as u64, self.remaining(), what)
    }

    pub fn bytes(&mut self, max: usize, what: &str) -> Result<&'a [u8], Fault> {
        let len = self.count(max, what)?;
        Ok(&self.bytes[self.span(len as u64)?])
    }

    pub fn string(&mut self, max: usize, what: &str) -> Result<&'a str, Fault> {
        str::from_utf8(self.bytes(max, what)?).map_err(|_| Fault::new("a name or label is not UTF-8"))
    }

    pub fn audience(&mut self) -> Result<Audience, Fault> {
        let label = self.string(limits::AUDIENCE_BYTES, "bytes of an audience's label")?;
        let audience = Audience::new(label);
        Fault::unless(audience.stored() == label.as_bytes(), "a non-public audience is labelled as public")?;
        Ok(audience)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_round_trip_at_every_width() {
        for value in (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
            let mut bytes = Vec::new();
            bytes.put_varint(value);
            let mut reader = Reader::new(&bytes);
            assert_eq!(reader.varint(), Ok(value));
            assert_eq!(reader.remaining(), 0);
        }
    }

    #[test]
    fn other_spellings_of_a_varint_are_refused() {
        let too_wide = [[0xFF; 9].as_slice(), &[2]].concat();
        for bytes in [&[0x80, 0][..], &[0x81, 0x80, 0], &[0x80], &too_wide, &[0xFF; 20]] {
            assert!(Reader::new(bytes).varint().is_err(), "{bytes:?}");
        }
    }
}
