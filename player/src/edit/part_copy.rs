//! Writes the edited copy of one file.

use std::{collections::BTreeSet, io::Write, ops::Range, path::Path};

use tickreel_format::{
    Audience, Digest,
    raw::{
        block::{self, BlockKind},
        decoder::is_own_dictionary,
        index::{Absent, Segment},
        seal::marks_digest,
    },
};

use super::{Edit, Edited};
use crate::{
    Demo, Error, absent,
    loaded::{LastDictionary, Loaded, load},
    redact::{SegmentCopy, Splice},
};

/// The copy of one part of a match, ready to be written. [`Edit::parts`] gives them.
#[derive(Clone, Debug)]
pub struct PartCopy {
    edit: Edit,
    demo: Demo,
    /// The part's index in the demo's parts.
    part: usize,
    /// The segments of this part that are kept, numbered as in the whole demo. The others become stubs.
    kept: Range<usize>,
}

impl PartCopy {
    /// `kept` are the segments to keep of the whole demo.
    pub(super) fn new(edit: &Edit, demo: &Demo, part: usize, kept: Range<usize>) -> Self {
        let own = demo.segments_of_part(part);
        let kept = kept.start.clamp(own.start, own.end)..kept.end.clamp(own.start, own.end);
        Self { edit: edit.clone(), demo: demo.clone(), part, kept }
    }

    /// The number of the part that this is a copy of; a match starts with 1.
    pub fn number(&self) -> u32 {
        self.demo.number_of_part(self.part)
    }

    /// Writes the copy to `output`. [`Edited::followed_by`] adds up the results of several parts.
    pub fn write(&self, output: impl Write) -> Result<Edited, Error> {
        self.write_to(output, Path::new(""))
    }

    /// `path` is the output's, for errors.
    pub(super) fn write_to(&self, mut output: impl Write, path: &Path) -> Result<Edited, Error> {
        let Self { edit, demo, part, kept } = self;
        let preamble = demo.preamble();
        let segments = demo.segments();
        let failed = |error| Error::io("write the copy", error).in_file(path);
        output.write_all(&preamble.bytes).map_err(failed)?;
        let has_start =
            |first: &Segment| first.has_keyframe() || (first.start_link == preamble.root && !first.lacks_dictionary);
        let mut edited = Edited {
            ticks: absent::present_ticks(&segments[kept.clone()]),
            has_start: segments[kept.clone()].iter().find(|segment| !segment.is_stub()).is_none_or(has_start),
            holds_earlier_keyframe: false,
            kept: BTreeSet::new(),
            removed: BTreeSet::new(),
        };
        let mut index = Vec::new();
        let mut blocks = Vec::new();
        let mut dictionaries = Dictionaries::default();
        for number in demo.segments_of_part(*part) {
            let segment = &segments[number];
            let unreadable = |error| demo.locate(number, error);
            if absent::break_before(segments, number).is_some() {
                output
                    .write_all(&block::frame(BlockKind::Break, &block::break_body(&preamble.root)))
                    .map_err(failed)?;
            }
            blocks.clear();
            let entry = if kept.contains(&number) && !segment.is_stub() {
                let loaded = load(demo, number, true).map_err(unreadable)?;
                let dictionary = dictionaries.block_before(demo, number, &loaded).map_err(unreadable)?;
                output.write_all(dictionary).map_err(failed)?;
                self.note_audiences(&loaded, &mut edited);
                let copy = copy_segment(&loaded, |audience| edit.keeps(audience), &mut blocks);
                Segment { dictionary_len: dictionary.len() as u64, ..copy.entry(segment) }
            } else {
                stub(demo, number, &mut blocks).map_err(unreadable)?
            };
            index.push(entry);
            output.write_all(&blocks).map_err(failed)?;
        }
        if let Some(seal) = demo.seal_of_part(*part) {
            output.write_all(&seal.to_block(&preamble.root, &index)).map_err(failed)?;
        }
        edited.holds_earlier_keyframe = dictionaries.has_earlier_keyframe;
        output.flush().map_err(failed).map(|()| edited)
    }

    /// Notes which of a segment's non-public audiences are kept, and which are removed.
    fn note_audiences(&self, loaded: &Loaded, edited: &mut Edited) {
        for section in loaded.chunks.iter().flat_map(|(chunk, _)| &chunk.sections) {
            if section.content.is_some() && !section.audience.is_public() {
                let list = if self.edit.keeps(&section.audience) { &mut edited.kept } else { &mut edited.removed };
                list.insert(section.audience.clone());
            }
        }
    }
}

/// Appends a segment's chunks to `blocks`, with only the audiences that `keeps` accepts.
fn copy_segment(loaded: &Loaded, keeps: impl Fn(&Audience) -> bool, blocks: &mut Vec<u8>) -> SegmentCopy {
    let mut copy = SegmentCopy::default();
    for (chunk, block) in loaded.blocks() {
        copy.add_chunk(chunk, block.len(), &keeps, |splice| match splice {
            Splice::Original(bytes) => blocks.extend_from_slice(&block[bytes]),
            Splice::New(bytes) => blocks.extend_from_slice(bytes),
        });
    }
    copy
}

/// Carries over the dictionaries that a copy's segments name.
#[derive(Default)]
struct Dictionaries {
    read: LastDictionary,
    written: Option<Digest>,
    /// Whether one that was written is another keyframe than the first that names it.
    has_earlier_keyframe: bool,
}

impl Dictionaries {
    /// The dictionary block that the copy needs before a segment. It is empty if there is none, or it is written
    /// already.
    fn block_before(&mut self, demo: &Demo, number: usize, loaded: &Loaded) -> Result<&[u8], Error> {
        let segment = &demo.segments()[number];
        let named = loaded.chunk(0).0.fields.dictionary().filter(|_| !segment.lacks_dictionary);
        let Some(hash) = named.filter(|hash| self.written != Some(*hash)) else { return Ok(&[]) };
        self.written = Some(hash);
        let dictionary = self.read.before(demo, number)?;
        let (chunk, body) = loaded.chunk(0);
        // A keyframe that cannot be decoded is copied as it is, and then nothing shows the dictionary to be its own.
        self.has_earlier_keyframe |= is_own_dictionary(chunk, body, dictionary) != Ok(true);
        let block = dictionary.block(&hash);
        Ok(&block.map_err(|fault| Error::fault(fault, Some(segment.first_tick), segment.offset))?.bytes)
    }
}

/// Appends a segment's chunks as stubs, and gives its entry for the copy's index.
fn stub(demo: &Demo, number: usize, blocks: &mut Vec<u8>) -> Result<Segment, Error> {
    // A stub needs each section's digest, which is stored nowhere. Only bulk streams, which carry theirs, go unhashed.
    let copy = copy_segment(&load(demo, number, false)?, |_| false, blocks);
    let segment = &demo.segments()[number];
    let absent = Absent::Everything(Some(Box::new(marks_digest(segment))));
    Ok(Segment { absent, marks: Vec::new(), dictionary_len: 0, ..copy.entry(segment) })
}
