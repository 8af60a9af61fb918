//! A forger's tools: take a demo apart, and put one together with every hash right.

use std::ops::Range;

use tickreel_format::{
    Audience, Digest, SealReason, SecretKey,
    raw::{
        block::{self, BlockKind, HEAD_BYTES},
        chunk::{Chunk, ChunkBuilder, Fields, SegmentStart, Tip},
        index::{Absent, Segment},
        preamble::{LEAD, Preamble},
        seal::{Seal, marks_digest},
        section::Stored,
    },
};

#[derive(Clone)]
pub struct Piece {
    pub chunk: Chunk,
    pub block: Vec<u8>,
    /// Where the block lay in the original.
    pub span: Range<usize>,
}

/// A sealed demo in pieces.
#[derive(Clone)]
pub struct Pieces {
    pub preamble: Preamble,
    pub chunks: Vec<Piece>,
    pub seal: Seal,
    pub index: Vec<Segment>,
    pub stand_in: Option<Chunk>,
}

impl Pieces {
    pub fn of(bytes: &[u8]) -> Self {
        let block_at = |at: usize| {
            let (kind, len) = block::read_head(bytes[at..].first_chunk().unwrap()).unwrap();
            (kind, at + HEAD_BYTES..at + HEAD_BYTES + len)
        };
        let preamble = Preamble::parse(&bytes[block_at(LEAD.len()).1]).unwrap();
        let mut chunks: Vec<Piece> = Vec::new();
        loop {
            let at = chunks.last().map_or(preamble.bytes.len(), |last| last.span.end);
            let (kind, body) = block_at(at);
            if kind == BlockKind::Seal {
                let (seal, index) = Seal::parse(&bytes[body], &preamble).unwrap();
                let stand_in = chunks.first().map(|piece| piece.chunk.clone());
                return Self { preamble, chunks, seal, index, stand_in };
            }
            let tip = chunks.last().map(|last| last.chunk.tip());
            let chunk = Chunk::parse(kind, &bytes[body.clone()], &preamble, tip.as_ref()).unwrap();
            chunks.push(Piece { chunk, block: bytes[at..body.end].to_vec(), span: at..body.end });
        }
    }

    /// The numbers of the `nth` segment's chunks.
    pub fn segment(&self, nth: usize) -> Range<usize> {
        let starts = (0..self.chunks.len()).filter(|number| self.chunks[*number].chunk.fields.start.is_some());
        let mut starts = starts.chain([self.chunks.len()]).skip(nth);
        starts.next().unwrap()..starts.next().unwrap()
    }

    pub fn unsealed(&self) -> Vec<u8> {
        self.preamble.bytes.iter().chain(self.chunks.iter().flat_map(|piece| &piece.block)).copied().collect()
    }

    /// With the seal and index as they are now.
    pub fn sealed(&self) -> Vec<u8> {
        [self.unsealed(), self.seal.to_block(&self.preamble.root, &self.index)].concat()
    }

    /// With a new seal over the index as it is now.
    pub fn resealed(&self, key: Option<&SecretKey>) -> Vec<u8> {
        Self { seal: Seal::new(&self.preamble.root, &self.index, SealReason::Finished, key), ..self.clone() }.sealed()
    }

    /// Withholds sections from these chunks, and leaves the index alone.
    pub fn withhold_chunks(&mut self, chunks: Range<usize>, kind: BlockKind, keep: impl Fn(&Audience) -> bool) {
        for piece in &mut self.chunks[chunks] {
            let mut body = piece.block[HEAD_BYTES..].to_vec();
            for section in piece.chunk.sections.iter().rev().filter(|section| !keep(&section.audience)) {
                let mut digest = Vec::new();
                section.put_withheld(&mut digest);
                body.splice(section.span.clone(), digest);
            }
            piece.block = block::frame(kind, &body);
        }
    }

    /// Withholds staff sections, or everything, from a segment as an honest copy does.
    pub fn withhold(&mut self, nth: usize, everything: bool) {
        let chunks = self.segment(nth);
        let kind = if everything { BlockKind::Stub } else { BlockKind::Chunk };
        self.withhold_chunks(chunks.clone(), kind, |audience| !everything && audience.is_public());
        let segment = &mut self.index[nth];
        segment.len = self.chunks[chunks].iter().map(|piece| piece.block.len() as u64).sum();
        segment.absent = match everything {
            true => Absent::Everything(Some(Box::new(marks_digest(segment)))),
            false => Absent::Audiences(vec!["staff".into()]),
        };
    }

    /// Adds a correctly hashed chunk of one tick, with one public section, to the chunks and the index.
    pub fn append(&mut self, main: Stored<'_>, new_segment: bool, key: Option<&SecretKey>) {
        let root = self.preamble.root;
        let tip = self.index.last().map_or(Tip { link: root, last_tick: 0, continues: false }, Segment::tip);
        let start =
            new_segment.then_some(SegmentStart { previous: tip.link, wall_ms: 0, keyframe: None, dictionary: None });
        let tick = tip.last_tick + 1;
        let fields = Fields { start, first_tick: tick, last_tick: tick, continues: false, gaps: Vec::new() };
        let builder = ChunkBuilder::new(&root, &tip, &fields).section(&Audience::PUBLIC, main, None).unwrap();
        let (block, link) = builder.finish(key);
        self.push(fields, block, link);
    }

    pub fn push(&mut self, fields: Fields, block: Vec<u8>, link: Digest) {
        let offset = self.unsealed().len();
        self.index.extend(fields.start.map(|start| Segment::new(start, fields.first_tick, offset as u64)));
        self.index.last_mut().unwrap().extend(&fields, link, block.len());
        // The parsed form is a stand-in, since a forged block may not parse.
        let mut chunk = self.stand_in.clone().unwrap();
        (chunk.fields, chunk.link) = (fields, link);
        self.chunks.push(Piece { chunk, span: offset..offset + block.len(), block });
    }
}

/// A main stream that is stored as it is.
pub fn plain(bytes: &[u8]) -> Stored<'_> {
    Stored { bytes, inflated_len: None }
}

/// A main stream that declares the channel `moves` and holds one record on it.
pub const ONE_RECORD: &[u8] = b"\x01\x05moves\x00\x00\x01\x00\x01\x00\x06forged";
