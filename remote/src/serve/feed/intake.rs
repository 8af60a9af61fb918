//! Reads a file's blocks as they come, checks them, and builds the public's copy.

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
};

use tickreel_format::{
    Digest,
    raw::{
        Fault,
        block::{self, BlockKind, HEAD_BYTES},
        chain::Hasher,
        index::Segment,
        preamble::{LEAD, Preamble},
        scan::{Chain, Depth, Step},
    },
};
use tickreel_player::FileSource;

use super::{Edge, Ending};
use crate::{serve::view::PublicView, store::read_from};

const LANDMARK_BYTES: u64 = 32;

pub(super) struct Intake {
    pub view: PublicView,
    path: PathBuf,
    preamble: Preamble,
    /// `None` once there is nothing more to read.
    chain: Option<Chain>,
    /// The chain's segments from then on.
    segments: Vec<Segment>,
    /// Where the next block starts.
    offset: u64,
    /// The bytes before that. They end in a check of the whole chain, so no other file has them in that place.
    landmark: Vec<u8>,
    /// The file's size when it was last read.
    size: u64,
    edge: Edge,
    /// Where that edge is in the file.
    file_edge: u64,
    is_sealed: bool,
}

/// The kind and the body of the block at `offset`, unless the file ends inside it.
fn read_block(file: &FileSource, offset: u64, size: u64) -> io::Result<Option<Result<(BlockKind, Vec<u8>), Fault>>> {
    let start = offset + HEAD_BYTES as u64;
    if start > size {
        return Ok(None);
    }
    let head = read_from(file, offset..start)?;
    match block::read_head(&std::array::from_fn(|i| head[i])) {
        Ok((_, len)) if start + len as u64 > size => Ok(None),
        Ok((kind, len)) => Ok(Some(Ok((kind, read_from(file, start..start + len as u64)?)))),
        Err(fault) => Ok(Some(Err(fault))),
    }
}

impl Intake {
    /// Reads the header. A file without one is not found.
    pub fn start(file: &FileSource, size: u64, path: &Path) -> io::Result<Self> {
        let lead = LEAD.len() as u64;
        let header =
            if size >= lead && read_from(file, 0..lead)? == LEAD { read_block(file, lead, size)? } else { None };
        let header = header.and_then(Result::ok).filter(|(kind, _)| *kind == BlockKind::Header);
        let preamble = header.and_then(|(_, body)| Preamble::parse(&body).ok()).ok_or(io::ErrorKind::NotFound)?;
        // Decoding is only for the marks, which a seal has too.
        let depth = if file.ends_in_seal()? { Depth::Links } else { Depth::Index };
        let (offset, mut view) = (preamble.bytes.len() as u64, PublicView::default());
        view.add_own(&preamble.bytes);
        Ok(Self {
            view,
            path: path.into(),
            chain: Some(Chain::new(preamble.clone(), depth)),
            segments: Vec::new(),
            offset,
            landmark: preamble.bytes[offset.saturating_sub(LANDMARK_BYTES) as usize..].into(),
            size: offset,
            edge: Edge { size: offset, ..Edge::default() },
            file_edge: offset,
            is_sealed: false,
            preamble,
        })
    }

    pub fn root(&self) -> Digest {
        self.preamble.root
    }

    /// How far the public's copy has got, delay aside.
    pub fn edge(&self) -> Edge {
        self.edge
    }

    /// Staff get the file itself, and in the end even what cannot be read of it.
    pub fn staff_edge(&self, size: u64) -> Edge {
        Edge { size: if self.edge.ending.is_some() { size } else { self.file_edge }, ..self.edge }
    }

    pub fn is_unchanged(&self, file: &FileSource) -> bool {
        read_from(file, self.offset - self.landmark.len() as u64..self.offset).is_ok_and(|now| now == self.landmark)
    }

    fn segments(&self) -> &[Segment] {
        self.chain.as_ref().map_or(&self.segments, |chain| &chain.segments)
    }

    /// As many of the first `count` segments as an index can describe: it knows of no break or lost dictionary.
    pub fn indexable(&self, count: usize) -> &[Segment] {
        let (segments, mut link) = (self.segments(), None);
        let chains = |segment: &&Segment| {
            link.replace(segment.end_link).is_none_or(|link| link == segment.start_link) && !segment.lacks_dictionary
        };
        &segments[..segments.iter().take(count).take_while(chains).count()]
    }

    pub fn memory_bytes(&self) -> usize {
        let marks = self.segments().iter().map(|segment| segment.marks.len()).sum::<usize>();
        self.view.memory_bytes() + 2 * size_of_val(self.segments()) + 256 * marks + self.preamble.bytes.len() * 3
    }

    /// Reads the whole blocks in the file's first `size` bytes, and tells `reached` of each new edge.
    pub fn read(
        &mut self,
        file: &FileSource,
        size: u64,
        may_grow: bool,
        mut reached: impl FnMut(Edge),
    ) -> io::Result<()> {
        while self.size != size && self.chain.is_some() {
            let Some(block) = read_block(file, self.offset, size)? else { break };
            let known = self.edge;
            if let Err(fault) = block.and_then(|(kind, body)| self.take(kind, &body)) {
                let (path, offset) = (self.path.display(), self.offset);
                tracing::warn!(target: "tickreel", "{path}: the public gets it only up to byte {offset}: {}", fault.message);
                self.segments = self.chain.take().map(|chain| chain.segments).unwrap_or_default();
            }
            if self.edge != known && !self.is_sealed {
                reached(self.edge);
            }
        }
        self.size = size;
        if self.is_sealed || !may_grow {
            self.segments.extend(self.chain.take().into_iter().flat_map(|chain| chain.segments));
            let check = u64::from_le_bytes(Hasher::new("ending").part(&self.landmark).check());
            self.edge.ending = Some(Ending { is_sealed: self.is_sealed, check });
            reached(self.edge);
        }
        Ok(())
    }

    fn take(&mut self, kind: BlockKind, body: &[u8]) -> Result<(), Fault> {
        let Some(chain) = &mut self.chain else { return Ok(()) };
        let block: Range<u64> = self.offset..self.offset + (HEAD_BYTES + body.len()) as u64;
        match chain.accept(kind, body, block.clone())? {
            // A dictionary is a keyframe's content, so it waits for the chunk that it comes with. So does a break.
            None => self.view.add_file(block.clone()),
            Some(Step::Chunk(scanned)) => {
                self.view.add_chunk(&scanned.chunk, block.clone());
                self.edge = Edge { size: self.view.size(), segments: chain.segments.len() - 1, ending: None };
                self.file_edge = block.end;
            }
            Some(Step::Seal(seal, index)) => {
                Fault::unless(chain.segments.len() == index.len(), "the seal is not that of these chunks")?;
                chain.segments.iter().zip(&index).try_for_each(|(segment, entry)| segment.check_entry(entry))?;
                self.view.add_own(&seal.to_block(&self.preamble.root, &self.view.index(&index)));
                (self.edge.size, self.is_sealed) = (self.view.size(), true);
                (self.chain, self.segments) = (None, index);
            }
        }
        self.landmark.extend_from_slice(&block::head(kind, body.len()));
        self.landmark.extend_from_slice(&body[body.len().saturating_sub(LANDMARK_BYTES as usize)..]);
        self.landmark.drain(..self.landmark.len().saturating_sub(LANDMARK_BYTES as usize));
        self.offset = block.end;
        Ok(())
    }
}
