//! Adapters between the player's sources and a zip: the zip as a reader, and its demos as sources.

use std::{
    cell::Cell,
    fmt,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use tickreel_player::{PartSource, Source};

/// The bytes of a demo in a zip.
pub(super) enum Bytes {
    /// The zip, and where the demo lies in it.
    Stored(PartSource, Range<u64>),
    Unpacked(Vec<u8>),
}

/// One of a zip's demos, which can open the others as its parts.
struct Entry {
    all: Arc<[(PathBuf, Bytes)]>,
    index: usize,
}

/// A source for each of these demos, under its path.
pub(super) fn parts(demos: Vec<(PathBuf, Bytes)>) -> Vec<PartSource> {
    let all: Arc<[_]> = demos.into();
    (0..all.len()).map(|index| part(&all, index)).collect()
}

fn part(all: &Arc<[(PathBuf, Bytes)]>, index: usize) -> PartSource {
    PartSource::new(&all[index].0, Entry { all: all.clone(), index })
}

impl Source for Entry {
    fn size(&self) -> io::Result<u64> {
        match &self.all[self.index].1 {
            Bytes::Stored(_, place) => Ok(place.end - place.start),
            Bytes::Unpacked(bytes) => bytes.size(),
        }
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.size()? {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match &self.all[self.index].1 {
            Bytes::Stored(zip, place) => zip.read_at(place.start + offset, buffer),
            Bytes::Unpacked(bytes) => bytes.read_at(offset, buffer),
        }
    }

    fn prefetch(&self, bytes: Range<u64>) -> io::Result<bool> {
        let Bytes::Stored(zip, place) = &self.all[self.index].1 else { return Ok(true) };
        let in_zip = |offset: u64| place.start.saturating_add(offset).min(place.end);
        zip.prefetch(in_zip(bytes.start)..in_zip(bytes.end))
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        Ok(self.all.iter().position(|(own, _)| own == path).map(|index| part(&self.all, index)))
    }
}

/// Reads a source in the way that the `zip` crate asks for.
pub(super) struct SourceReader {
    source: PartSource,
    size: u64,
    position: u64,
    budget: Rc<Cell<u64>>,
}

impl SourceReader {
    pub fn new(source: PartSource) -> io::Result<Self> {
        Ok(Self { size: source.size()?, source, position: 0, budget: Rc::new(Cell::new(u64::MAX)) })
    }

    /// How many more bytes may be read. It is shared, since the archive takes the reader for itself.
    pub fn budget(&self) -> Rc<Cell<u64>> {
        self.budget.clone()
    }
}

impl Read for SourceReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.size.saturating_sub(self.position).min(buffer.len() as u64).min(self.budget.get());
        if len > 0 {
            let read = self.source.read_at(self.position, &mut buffer[..len as usize]);
            read.map_err(|error| io::Error::other(ReadFailure(error)))?;
        }
        self.position += len;
        self.budget.set(self.budget.get() - len);
        Ok(len as usize)
    }
}

impl Seek for SourceReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// An error of the source itself, which says nothing about what the zip holds.
#[derive(Debug)]
struct ReadFailure(io::Error);

impl fmt::Display for ReadFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ReadFailure {}

/// Whether an error came from the source, and not from the bytes in it.
pub(super) fn is_read_failure(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<ReadFailure>())
}
