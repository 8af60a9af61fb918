//! A source read as blocks, from front to back.

use std::ops::Range;

use tickreel_format::raw::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    preamble::{LEAD, MAGIC, Preamble},
};

use crate::{Error, ErrorKind, Source, source};

pub(crate) const EMPTY: &str = "it is empty, and not a tickreel demo";
const READ_AHEAD: usize = 256 * 1024;

/// Why reading ended before a seal.
#[derive(Debug)]
pub(crate) enum Stop {
    /// As a crash leaves a file.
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
    /// The damage, if that is what it is. A failure to read is passed on.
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

pub(crate) struct Input<'a> {
    source: &'a dyn Source,
    pub size: u64,
    window: Vec<u8>,
    window_offset: u64,
    read_ahead: usize,
    /// Where the zeros at the end start, once that has been asked.
    zeros_start: Option<u64>,
}

impl<'a> Input<'a> {
    pub fn new(source: &'a dyn Source) -> Result<Self, Error> {
        let size = source.size().map_err(|error| Error::io("read it", &error))?;
        Ok(Self { source, size, window: Vec::new(), window_offset: 0, read_ahead: 0, zeros_start: None })
    }

    /// Reads more than is asked for from now on, which opening a sealed demo must not.
    pub fn read_ahead(&mut self) {
        self.read_ahead = READ_AHEAD;
    }

    /// The bytes of `span`, which lies inside the source.
    pub fn bytes(&mut self, span: Range<u64>) -> Result<&[u8], Error> {
        let len = (span.end - span.start) as usize;
        if span.start < self.window_offset || span.end > self.window_offset + self.window.len() as u64 {
            let wanted = (self.size - span.start).min(len.max(self.read_ahead) as u64);
            // Freed first, or two large blocks would be held at once.
            self.window = Vec::new();
            self.window = source::read(self.source, span.start, wanted as usize)?;
            self.window_offset = span.start;
        }
        Ok(&self.window[(span.start - self.window_offset) as usize..][..len])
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
            Err(fault) => Err(self.stop(fault, offset..start, tick)),
        }
    }

    /// What the failure of `block` means. A file system can leave zeros where a crash cut a write short.
    pub fn stop(&mut self, fault: Fault, block: Range<u64>, tick: Option<u64>) -> Stop {
        match self.is_zero_from(block.end - 1) {
            Ok(true) if !fault.whole => Stop::Unfinished,
            Ok(_) => Error::fault(fault, tick, block.start).into(),
            Err(error) => error.into(),
        }
    }

    /// The place of the first `needle` at or after `offset`.
    pub fn find(&mut self, mut offset: u64, needle: &[u8]) -> Result<Option<u64>, Error> {
        while offset + needle.len() as u64 <= self.size {
            // Short steps, so that the window is kept between near hits.
            let end = self.size.min(offset + 4096);
            if let Some(at) = self.bytes(offset..end)?.windows(needle.len()).position(|bytes| bytes == needle) {
                return Ok(Some(offset + at as u64));
            }
            offset = end + 1 - needle.len() as u64;
        }
        Ok(None)
    }

    /// Recovery asks after every false start, so the zeros are measured only once.
    fn is_zero_from(&mut self, offset: u64) -> Result<bool, Error> {
        let start = self.zeros_start.map_or_else(|| self.find_zeros_start(), Ok)?;
        self.zeros_start = Some(start);
        Ok(offset >= start)
    }

    fn find_zeros_start(&self) -> Result<u64, Error> {
        let (mut end, mut step) = (self.size, 64);
        while end > 0 {
            let start = end.saturating_sub(step);
            let bytes = source::read(self.source, start, (end - start) as usize)?;
            if let Some(last) = bytes.iter().rposition(|byte| *byte != 0) {
                return Ok(start + last as u64 + 1);
            }
            (end, step) = (start, (step * 2).min(READ_AHEAD as u64));
        }
        Ok(0)
    }

    /// Reads the magic, the version and the header.
    pub fn preamble(&mut self) -> Result<Preamble, Stop> {
        let lead = self.bytes(0..self.size.min(LEAD.len() as u64))?.to_vec();
        if lead != LEAD {
            let alike = lead.iter().zip(LEAD).take_while(|(a, b)| a == b).count();
            if alike > 0 && self.is_zero_from(alike as u64)? {
                return Err(Stop::Unfinished);
            }
            return Err(foreign(&lead).into());
        }
        let (kind, body) = self.block(LEAD.len() as u64, None)?;
        let first = Fault::unless(kind == BlockKind::Header, "it does not start with a header");
        let bytes = self.bytes(body.clone())?;
        first.and_then(|()| Preamble::parse(bytes)).map_err(|fault| self.stop(fault, LEAD.len() as u64..body.end, None))
    }
}

/// The error for a file whose first bytes are not those of this format.
fn foreign(lead: &[u8]) -> Error {
    if let Some(&[low, high]) = lead.strip_prefix(MAGIC) {
        let version = u16::from_le_bytes([low, high]);
        return Error::new(
            ErrorKind::NewerFormat,
            format!("it is format version {version}, and this tickreel reads version 1"),
        );
    }
    let cause = match lead {
        [] => EMPTY,
        [0x89, b'R', b'E', b'E', b'L', ..] => "its first bytes are not a demo's; it may have been copied as text",
        _ => "it is not a tickreel demo",
    };
    Error::new(ErrorKind::NotADemo, cause)
}
