//! A redacted copy that is never stored, and grows with its original.

use std::{fmt, io};

use tickreel_format::{
    Audience, Digest, Header,
    raw::{chain::Hasher, index::Segment, preamble::Preamble, seal::index_to_bytes},
};

use super::{SegmentCopy, Splice, splices::Splices};
use crate::{
    Error, Source,
    input::{Input, Stop},
    scan::{Depth, End, Scanner, Step},
};

/// Enough to take in the check that ends a header, a chunk or a seal, and some hashed bytes before it.
const TAIL_BYTES: usize = 32;
/// A rough allowance for one mark with its texts.
const MARK_MEMORY_BYTES: usize = 256;

/// The bytes that [`Edit::redact`](crate::Edit::redact) would write, for a server to send without storing them.
///
/// It checks the original's blocks as they are written, and notes which bytes to take from the original and which to
/// replace. The view only ever grows, by whole chunks and then the seal, and ends before the first damage.
///
/// ```no_run
/// use tickreel_player::{FileSource, RedactedView, Source};
///
/// let file = FileSource::open("match.reel")?;
/// let size = file.size()?;
/// let mut view = RedactedView::open(file, size)?;
/// view.scan_to(size)?;
/// let mut public = vec![0; view.size() as usize];
/// view.read_at(0, &mut public)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RedactedView {
    input: Input<'static>,
    preamble: Preamble,
    /// `None` once the view is closed.
    scanner: Option<Scanner>,
    /// The original's segments once the view is closed. Until then the scanner has them.
    closed_segments: Vec<Segment>,
    copies: Vec<SegmentCopy>,
    splices: Splices,
    /// Where the last chunk in the view ends in the original.
    original_size: u64,
    /// Where the last accepted block ends in the original, and the last bytes before that place.
    tail: (u64, Vec<u8>),
    is_sealed: bool,
    damage: Option<Error>,
}

impl RedactedView {
    /// Reads the header, which must lie in the first `size` bytes of `original`.
    ///
    /// A file that already ends in a seal is only hashed and never decoded, so the marks in its seal are taken on
    /// trust, as [`Edit`](crate::Edit) takes them.
    pub fn open(original: impl Source + 'static, size: u64) -> Result<Self, Error> {
        let mut input = Input::new(original);
        input.set_size(size);
        let preamble = input.preamble().map_err(Stop::into_error)?;
        let depth = if input.seal_len()?.is_some() { Depth::Links } else { Depth::Index };
        let scanner = Scanner::new(&preamble, depth);
        let mut splices = Splices::default();
        splices.add_new(&preamble.bytes);
        Ok(Self {
            input,
            original_size: scanner.offset,
            tail: (scanner.offset, preamble.bytes[preamble.bytes.len().saturating_sub(TAIL_BYTES)..].into()),
            scanner: Some(scanner),
            preamble,
            closed_segments: Vec::new(),
            copies: Vec::new(),
            splices,
            is_sealed: false,
            damage: None,
        })
    }

    /// The original's header, which the view has unchanged.
    pub fn header(&self) -> &Header {
        &self.preamble.header
    }

    /// Extends the view over the whole blocks in the original's first `size` bytes. A seal or damage closes the view.
    ///
    /// An error is a failure to read. It loses nothing, so the call can be repeated.
    pub fn scan_to(&mut self, size: u64) -> Result<(), Error> {
        self.input.set_size(size);
        while let Some(scanner) = &mut self.scanner {
            let start = scanner.offset;
            let step = match scanner.step(&mut self.input) {
                Err(newer) if !newer.is_read_failure() => {
                    Step::End(End { damage: Some(newer), ..End::default() }.into())
                }
                step => step?,
            };
            let end = scanner.offset;
            match step {
                Step::Chunk(scanned) => {
                    // A dictionary is a keyframe's content, so it waited for this chunk. So did a break.
                    self.splices.add_original(self.original_size..start);
                    if scanned.chunk.fields.start.is_some() {
                        self.copies.push(SegmentCopy::default());
                    }
                    let put = |splice: Splice<'_>| match splice {
                        Splice::Original(at) => {
                            self.splices.add_original(start + at.start as u64..start + at.end as u64)
                        }
                        Splice::New(bytes) => self.splices.add_new(bytes),
                    };
                    if let Some(copy) = self.copies.last_mut() {
                        copy.add_chunk(&scanned.chunk, (end - start) as usize, Audience::is_public, put);
                    }
                    self.original_size = end;
                }
                Step::Prelude => {}
                Step::End(found) => {
                    self.damage = found.damage;
                    let Some((seal, index)) = found.seal.zip(found.index) else { break };
                    // The seal's index has the marks, which the scanner may not have decoded.
                    scanner.chain.segments = index;
                    self.splices.add_new(&seal.to_block(&self.preamble.root, &self.copied(self.segments())));
                    self.is_sealed = true;
                    self.close();
                }
            }
            // The block is still in the input's buffer, so this reads nothing.
            let block = self.input.bytes(start..end)?;
            let (tail_end, tail) = &mut self.tail;
            tail.extend_from_slice(&block[block.len().saturating_sub(TAIL_BYTES)..]);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
            *tail_end = end;
        }
        if self.damage.is_some() {
            self.close();
        }
        self.input.forget();
        Ok(())
    }

    /// Ends the view where it is, and frees the memory that scanning takes. Call it when the original's writer is gone.
    pub fn close(&mut self) {
        if let Some(scanner) = self.scanner.take() {
            self.closed_segments = scanner.chain.segments;
        }
    }

    /// The view's length in bytes.
    pub fn size(&self) -> u64 {
        self.splices.size()
    }

    /// Fills `buffer` with the view's bytes from `offset` on.
    ///
    /// If the original can be overwritten, ask [`is_current`](Self::is_current) afterwards, before passing them on:
    /// other bytes in the same places could be private.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.splices.read_at(&*self.input.source, offset, buffer)
    }

    /// Where the view's last chunk ends in the original.
    pub fn original_size(&self) -> u64 {
        self.original_size
    }

    /// Whether the view ends in a seal, which matches its chunks.
    pub fn is_sealed(&self) -> bool {
        self.is_sealed
    }

    /// What is wrong with the original where the view ends.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    /// The number of segments that another follows, and that therefore cannot grow.
    pub fn whole_segments(&self) -> usize {
        self.copies.len().saturating_sub(1)
    }

    /// An index of up to this many of the view's first segments, for a reader's [`Source::index`].
    pub fn index(&self, segments: usize) -> Vec<u8> {
        index_to_bytes(&self.preamble.root, &self.copied(self.indexable(segments)))
    }

    /// An index of up to this many of the original's first segments, for a reader's [`Source::index`].
    pub fn original_index(&self, segments: usize) -> Vec<u8> {
        index_to_bytes(&self.preamble.root, self.indexable(segments))
    }

    /// The hash of the header, which all files of one recording share.
    pub fn header_hash(&self) -> Digest {
        self.preamble.root
    }

    /// A hash of the last bytes scanned. They end in a check of the chain, so it tells this file from others, though
    /// not from a deliberate forgery.
    pub fn fingerprint(&self) -> Digest {
        Hasher::new("ending").part(&self.tail.1).finish()
    }

    /// Whether the original still has the last bytes scanned in their place, and so has not been overwritten.
    pub fn is_current(&self) -> io::Result<bool> {
        let (end, known) = &self.tail;
        let mut now = vec![0; known.len()];
        match self.input.source.read_at(end - known.len() as u64, &mut now) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
            read => read.map(|()| now == *known),
        }
    }

    /// An estimate of the memory that the view keeps, for limiting a cache of views.
    pub fn memory_bytes(&self) -> usize {
        let marks: usize = self.segments().iter().map(|segment| segment.marks.len()).sum();
        let index_bytes = 2 * size_of_val(self.segments()) + MARK_MEMORY_BYTES * marks;
        self.splices.memory_bytes() + index_bytes + 3 * self.preamble.bytes.len()
    }

    fn segments(&self) -> &[Segment] {
        self.scanner.as_ref().map_or(&self.closed_segments, |scanner| &scanner.chain.segments)
    }

    /// The view's index entries for the original's first `segments`.
    fn copied(&self, segments: &[Segment]) -> Vec<Segment> {
        self.copies.iter().zip(segments).map(|(copy, segment)| copy.entry(segment)).collect()
    }

    /// As many of the first `count` segments as an index can describe: it cannot express a break or a lost dictionary.
    fn indexable(&self, count: usize) -> &[Segment] {
        let segments = self.segments();
        let is_plain = |number: &usize| {
            !segments[*number].lacks_dictionary && crate::absent::break_before(segments, *number).is_none()
        };
        &segments[..(0..count.min(segments.len())).take_while(is_plain).count()]
    }
}

impl fmt::Debug for RedactedView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedactedView").field("size", &self.size()).finish_non_exhaustive()
    }
}
