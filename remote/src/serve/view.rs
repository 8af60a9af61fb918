//! The public's copy of a demo, as splices of its file. It is what `tickreel redact` writes, and is never stored.

use std::{collections::BTreeSet, io, ops::Range};

use tickreel_format::{
    Audience,
    raw::{
        block::{self, BlockKind, HEAD_BYTES},
        chunk::Chunk,
        index::{Absent, Segment},
    },
};
use tickreel_player::Source;

#[derive(Default)]
pub(super) struct PublicView {
    /// Each with the place in the copy where it ends.
    spans: Vec<(u64, Span)>,
    /// The bytes that are not the file's.
    own: Vec<u8>,
    /// For each segment, its length in the copy and the audiences that it withholds.
    segments: Vec<(u64, BTreeSet<Audience>)>,
}

/// Where a stretch of the copy starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    File(u64),
    Own(usize),
}

impl PublicView {
    pub fn size(&self) -> u64 {
        self.spans.last().map_or(0, |(end, _)| *end)
    }

    pub fn memory_bytes(&self) -> usize {
        self.spans.capacity() * size_of::<(u64, Span)>() + self.own.capacity()
    }

    /// Appends bytes of the file that are public as they are.
    pub fn add_file(&mut self, bytes: Range<u64>) {
        let (size, last_start) = (self.size(), self.spans.iter().nth_back(1).map_or(0, |(end, _)| *end));
        match self.spans.last_mut() {
            Some((end, Span::File(from))) if *from + (size - last_start) == bytes.start => {
                *end += bytes.end - bytes.start
            }
            _ if bytes.is_empty() => {}
            _ => self.spans.push((size + bytes.end - bytes.start, Span::File(bytes.start))),
        }
    }

    pub fn add_own(&mut self, bytes: &[u8]) {
        self.spans.push((self.size() + bytes.len() as u64, Span::Own(self.own.len())));
        self.own.extend_from_slice(bytes);
    }

    /// Appends the chunk that lies at `block`, with a digest in the place of each non-public section.
    pub fn add_chunk(&mut self, chunk: &Chunk, block: Range<u64>) {
        let private = || chunk.sections.iter().filter(|section| !section.audience.is_public());
        let splices: Vec<(&Range<usize>, Vec<u8>)> = private()
            .filter(|section| section.content.is_some())
            .map(|section| {
                let mut withheld = Vec::new();
                section.put_withheld(&mut withheld);
                (&section.span, withheld)
            })
            .collect();
        let (size_before, body, mut at) = (self.size(), block.start + HEAD_BYTES as u64, block.start);
        if !splices.is_empty() {
            let len = splices.iter().fold((block.end - body) as usize, |len, (span, own)| len + own.len() - span.len());
            self.add_own(&block::head(BlockKind::Chunk, len));
            at = body;
        }
        for (span, withheld) in &splices {
            self.add_file(at..body + span.start as u64);
            self.add_own(withheld);
            at = body + span.end as u64;
        }
        self.add_file(at..block.end);
        let len = self.size() - size_before;
        self.segments.extend(chunk.fields.start.map(|_| Default::default()));
        if let Some((total, withheld)) = self.segments.last_mut() {
            *total += len;
            withheld.extend(private().map(|section| section.audience.clone()));
        }
    }

    /// The file's first segments, as the copy has them.
    pub fn index(&self, segments: &[Segment]) -> Vec<Segment> {
        let copied = |(segment, (len, withheld)): (&Segment, &(u64, BTreeSet<Audience>))| {
            let absent = Absent::Audiences(withheld.iter().cloned().collect());
            Segment {
                len: *len,
                absent: if segment.is_stub() { segment.absent.clone() } else { absent },
                ..segment.clone()
            }
        };
        segments.iter().zip(&self.segments).map(copied).collect()
    }

    /// Fills `buffer` with bytes that the copy has.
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
                Span::File(from) => file.read_at(from + offset - start, piece)?,
                Span::Own(from) => piece.copy_from_slice(&self.own[from + (offset - start) as usize..][..len]),
            }
            (buffer, offset, start) = (rest, end, end);
        }
        if buffer.is_empty() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
