//! A source read as blocks, through a buffer.
//!
//! Every method can be called again after a failed read, and then asks the source only for what it still lacks. So
//! the work makes progress even if the source answers "not ready" to every new request.

use std::{ops::Range, sync::Arc};

use tickreel_format::raw::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    bounds,
    index::Segment,
    preamble::{LEAD, MAGIC, Preamble},
    seal::{self, Seal, TRAILER_BYTES},
};

use crate::{Error, ErrorKind, Source, source};

/// The least that a scan reads at once, so that small blocks do not cost a read each.
const READ_AHEAD_BYTES: usize = 256 * 1024;

/// What a demo gets packed in for a download: each kind's name, and its signature's offset and bytes.
const ARCHIVES: [(&str, usize, &[u8]); 8] = [
    ("zip", 0, b"PK\x03\x04"),
    ("gzip", 0, b"\x1f\x8b"),
    ("bzip2", 0, b"BZh"),
    ("7z", 0, b"7z\xbc\xaf\x27\x1c"),
    ("RAR", 0, b"Rar!\x1a\x07"),
    ("xz", 0, b"\xfd7zXZ\0"),
    ("zstd", 0, b"\x28\xb5\x2f\xfd"),
    ("tar", 257, b"ustar"),
];
/// Where the furthest of those signatures ends.
const SIGNATURE_BYTES: u64 = 262;

/// Why reading ended before a seal.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The file is cut short or ends in zeros, as a crash leaves it.
    Unfinished,
    /// Damage, or a failure to read.
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Stop {
    /// The damage, or `None` for an unfinished file. Any other error, such as a failure to read, is passed on.
    pub fn into_damage(self) -> Result<Option<Error>, Error> {
        match self {
            Self::Unfinished => Ok(None),
            Self::Error(error) if error.kind() == ErrorKind::Damaged => Ok(Some(error)),
            Self::Error(error) => Err(error),
        }
    }

    /// The error for a file that stops before the end of its header.
    pub fn into_error(self) -> Error {
        match self {
            Self::Unfinished => {
                Error::new(ErrorKind::Unfinished, "the demo ends inside its header, so it holds nothing")
            }
            Self::Error(error) => error,
        }
    }
}

/// A sound seal that a file ends in.
pub(crate) struct EndSeal {
    pub seal: Seal,
    pub index: Vec<Segment>,
    /// Whether the seal starts where its index says that the last segment ends.
    pub is_in_place: bool,
}

pub(crate) struct Input<'a> {
    pub source: Arc<dyn Source + 'a>,
    /// How many of the source's bytes count. It is 0 until it has been measured or set.
    pub size: u64,
    buffer: Vec<u8>,
    buffer_offset: u64,
    read_ahead_bytes: usize,
    /// How many of the last bytes are known to be zeros, and whether the byte before them is known not to be.
    zeros: (u64, bool),
}

impl<'a> Input<'a> {
    pub fn new(source: impl Source + 'a) -> Self {
        let source = Arc::new(source);
        Self { source, size: 0, buffer: Vec::new(), buffer_offset: 0, read_ahead_bytes: 0, zeros: (0, false) }
    }

    /// Asks the source for its size, and takes that.
    pub fn measure(&mut self) -> Result<u64, Error> {
        self.set_size(self.source.size().map_err(|error| Error::io("read it", error))?);
        Ok(self.size)
    }

    pub fn set_size(&mut self, size: u64) {
        if size != self.size {
            self.size = size;
            self.zeros = (0, false);
        }
    }

    /// Drops all that was read. This frees the buffer, and lets a later scan see what a writer has put over zeros.
    pub fn forget(&mut self) {
        self.buffer = Vec::new();
        self.zeros = (0, false);
    }

    /// Reads more than is asked for from now on, which opening a sealed demo must not.
    pub fn start_reading_ahead(&mut self) {
        self.read_ahead_bytes = READ_AHEAD_BYTES;
    }

    /// The bytes of `span`, which lies inside the source.
    pub fn bytes(&mut self, span: Range<u64>) -> Result<&[u8], Error> {
        let len = (span.end - span.start) as usize;
        if span.start < self.buffer_offset || span.end > self.buffer_offset + self.buffer.len() as u64 {
            let wanted = (self.size - span.start).min(len.max(self.read_ahead_bytes) as u64);
            // Two large blocks must not be held at once. A small buffer stays if the read fails: it has the block's
            // head or the trailer, which the retry needs first.
            if self.buffer.len() > READ_AHEAD_BYTES {
                self.buffer = Vec::new();
            }
            self.buffer = source::read(&*self.source, span.start, wanted as usize)?;
            self.buffer_offset = span.start;
        }
        Ok(&self.buffer[(span.start - self.buffer_offset) as usize..][..len])
    }

    /// The kind and the body's place of the block at `offset`. `tick` is for the error.
    pub fn block(&mut self, offset: u64, tick: Option<u64>) -> Result<(BlockKind, Range<u64>), Stop> {
        let start = offset + HEAD_BYTES as u64;
        if start > self.size {
            return Err(Stop::Unfinished);
        }
        let head = self.bytes(offset..start)?;
        match block::read_head(&std::array::from_fn(|i| head[i])) {
            Ok((_, len)) if start + len as u64 > self.size => Err(Stop::Unfinished),
            Ok((kind, len)) => Ok((kind, start..start + len as u64)),
            Err(fault) => Err(self.classify_fault(fault, offset..start, tick)),
        }
    }

    /// Decides if a fault in `block` means damage or only a crash. A file system can leave zeros where a crash cut a
    /// write short.
    pub fn classify_fault(&mut self, fault: Fault, block: Range<u64>, tick: Option<u64>) -> Stop {
        match self.is_zero_from(block.end - 1) {
            Ok(true) if !fault.is_fully_written => Stop::Unfinished,
            Ok(_) => Error::fault(fault, tick, block.start).into(),
            Err(error) => error.into(),
        }
    }

    /// The place of the first `needle` at or after `offset`.
    pub fn find(&mut self, mut offset: u64, needle: &[u8]) -> Result<Option<u64>, Error> {
        while offset + needle.len() as u64 <= self.size {
            // Short steps, so that the buffer is kept between near hits.
            let end = self.size.min(offset + 4096);
            if let Some(at) = self.bytes(offset..end)?.windows(needle.len()).position(|bytes| bytes == needle) {
                return Ok(Some(offset + at as u64));
            }
            offset = end + 1 - needle.len() as u64;
        }
        Ok(None)
    }

    /// Whether the file has only zeros from `offset` on.
    ///
    /// It reads backwards from the end in growing steps, and remembers how far it got, since recovery asks after every
    /// false start.
    fn is_zero_from(&mut self, offset: u64) -> Result<bool, Error> {
        while let (zeros, false) = self.zeros {
            let len = zeros.clamp(64, READ_AHEAD_BYTES as u64).min(self.size - zeros);
            let bytes = source::read(&*self.source, self.size - zeros - len, len as usize)?;
            let more = bytes.iter().rev().take_while(|byte| **byte == 0).count() as u64;
            self.zeros = (zeros + more, more < len || zeros + more == self.size);
        }
        Ok(offset >= self.size - self.zeros.0)
    }

    /// Reads the magic, the version and the header. It measures the source first, if that has not been done.
    pub fn preamble(&mut self) -> Result<Preamble, Stop> {
        if self.size == 0 {
            self.measure()?;
        }
        // Both reads start at 0, so that the buffer has everything for a retry.
        let start = self.bytes(0..self.size.min((LEAD.len() + HEAD_BYTES) as u64))?;
        let lead = start[..start.len().min(LEAD.len())].to_vec();
        if lead != LEAD {
            let alike = lead.iter().zip(LEAD).take_while(|(a, b)| a == b).count();
            if alike > 0 && self.is_zero_from(alike as u64)? {
                return Err(Stop::Unfinished);
            }
            return Err(foreign(self.bytes(0..self.size.min(SIGNATURE_BYTES))?).into());
        }
        let (kind, body) = self.block(LEAD.len() as u64, None)?;
        let first = Fault::unless(kind == BlockKind::Header, "it does not start with a header");
        let bytes = &self.bytes(0..body.end)?[body.start as usize..];
        first
            .and_then(|()| Preamble::parse(bytes))
            .map_err(|fault| self.classify_fault(fault, LEAD.len() as u64..body.end, None))
    }

    /// The length of the seal's block, if the file ends in a seal's trailer. The header must have been read.
    pub fn seal_len(&mut self) -> Result<Option<usize>, Error> {
        let trailer = self.bytes(self.size - TRAILER_BYTES as u64..self.size)?;
        Ok(seal::block_len(&std::array::from_fn(|i| trailer[i])))
    }

    /// The seal that the file ends in, if that passes its own checks.
    pub fn seal_at_end(&mut self, preamble: &Preamble) -> Result<Option<EndSeal>, Error> {
        let start = preamble.bytes.len() as u64;
        let len = self.seal_len()?.filter(|len| *len <= bounds::SEAL_BYTES + HEAD_BYTES);
        let Some(offset) = len.and_then(|len| self.size.checked_sub(len as u64)).filter(|offset| *offset >= start)
        else {
            return Ok(None);
        };
        let block = self.bytes(offset..self.size)?.split_first_chunk();
        let block = block.filter(|(head, body)| block::read_head(head) == Ok((BlockKind::Seal, body.len())));
        Ok(block.and_then(|(_, body)| Seal::parse(body, preamble).ok()).map(|(seal, index)| {
            let is_in_place = index.last().map_or(start, |last| last.offset + last.len) == offset;
            EndSeal { seal, index, is_in_place }
        }))
    }
}

/// The error for a file whose first bytes are not those of this format.
fn foreign(lead: &[u8]) -> Error {
    if let Some(&[low, high, ..]) = lead.strip_prefix(MAGIC) {
        let version = u16::from_le_bytes([low, high]);
        return Error::new(
            ErrorKind::NewerFormat,
            format!("it is format version {version}, and this tickreel reads version 1"),
        );
    }
    let has = |offset: usize, signature: &[u8]| lead.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    if let Some((kind, ..)) = ARCHIVES.iter().find(|(_, offset, signature)| has(*offset, signature)) {
        return Error::new(
            ErrorKind::NotADemo,
            format!("it is not a tickreel demo but an archive ({kind}): unpack it first"),
        );
    }
    let cause = match lead {
        [] => "it is empty, and not a tickreel demo",
        [0x89, b'R', b'E', b'E', b'L', ..] => "its first bytes are not a demo's; it may have been copied as text",
        _ => "it is not a tickreel demo",
    };
    Error::new(ErrorKind::NotADemo, cause)
}
