//! A byte string that is put together from ranges of a file and a few new bytes.

use std::{io, ops::Range};

use crate::Source;

#[derive(Default)]
pub(super) struct Splices {
    /// Each span, with the offset in the result at which it ends.
    spans: Vec<(u64, Span)>,
    /// The bytes that do not come from the file.
    new_bytes: Vec<u8>,
}

/// Where a span's first byte comes from.
#[derive(Clone, Copy)]
enum Span {
    Original(u64),
    New(usize),
}

impl Splices {
    pub fn size(&self) -> u64 {
        self.spans.last().map_or(0, |(end, _)| *end)
    }

    pub fn memory_bytes(&self) -> usize {
        self.spans.capacity() * size_of::<(u64, Span)>() + self.new_bytes.capacity()
    }

    /// Appends a range of the file. It extends the last span if that ends where this range starts.
    pub fn add_original(&mut self, bytes: Range<u64>) {
        let size = self.size();
        let last_start = self.spans.iter().nth_back(1).map_or(0, |(end, _)| *end);
        match self.spans.last_mut() {
            Some((end, Span::Original(from))) if *from + (size - last_start) == bytes.start => {
                *end += bytes.end - bytes.start
            }
            _ if bytes.is_empty() => {}
            _ => self.spans.push((size + bytes.end - bytes.start, Span::Original(bytes.start))),
        }
    }

    pub fn add_new(&mut self, bytes: &[u8]) {
        self.spans.push((self.size() + bytes.len() as u64, Span::New(self.new_bytes.len())));
        self.new_bytes.extend_from_slice(bytes);
    }

    /// Fills `buffer` with the result's bytes from `offset` on.
    pub fn read_at(&self, file: &dyn Source, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let first = self.spans.partition_point(|(end, _)| *end <= offset);
        let mut start = first.checked_sub(1).map_or(0, |before| self.spans[before].0);
        for &(end, span) in &self.spans[first..] {
            if buffer.is_empty() {
                break;
            }
            let len = (end - offset).min(buffer.len() as u64) as usize;
            let (piece, rest) = std::mem::take(&mut buffer).split_at_mut(len);
            match span {
                Span::Original(from) => file.read_at(from + offset - start, piece)?,
                Span::New(from) => piece.copy_from_slice(&self.new_bytes[from + (offset - start) as usize..][..len]),
            }
            buffer = rest;
            offset = end;
            start = end;
        }
        if buffer.is_empty() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
