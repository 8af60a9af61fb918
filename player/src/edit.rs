//! Copies that leave things out and still verify: excerpts, and redactions.

use std::{
    collections::BTreeSet,
    io::Write,
    ops::{Range, RangeInclusive},
    path::Path,
};

use tickreel_files::{Access, NewFile};
use tickreel_format::{
    Audience, Digest,
    raw::{
        block::{self, BlockKind},
        index::{Absent, Segment},
        seal::marks_digest,
    },
};

use crate::{
    Demo, Error, ErrorKind, absent,
    loaded::{LastDictionary, Loaded, load},
    redact::{SegmentCopy, Splice},
};

/// What to leave out of a copy of a demo.
///
/// What is left out is replaced by its hashes. So the copy keeps the original's
/// final hash, matches the same evidence and keys, says exactly what it
/// withholds, and can be edited again. Nothing is decompressed, and one segment
/// at a time is in memory.
///
/// ```no_run
/// use tickreel_player::{Demo, Edit};
///
/// let demo = Demo::open_file("match.reel")?;
/// let copy = Edit::new().cut(7_680..=15_360).redact().save(&demo, "appeal.reel")?;
/// println!("kept {:?}", copy.ticks());
/// # Ok::<(), tickreel_player::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Edit {
    ticks: Option<RangeInclusive<u64>>,
    redact: bool,
    /// The audiences to spare from redaction, in lower case.
    kept_labels: Vec<String>,
}

/// What an [`Edit`] made.
#[derive(Clone, Debug)]
pub struct Edited {
    ticks: Option<RangeInclusive<u64>>,
    has_start: bool,
    kept: BTreeSet<Audience>,
    removed: BTreeSet<Audience>,
}

impl Edited {
    /// The ticks that the copy holds.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.ticks.clone()
    }

    /// Whether the copy starts on a keyframe or where its recording does, so that a game can rebuild its state from it.
    pub fn has_start(&self) -> bool {
        self.has_start
    }

    /// The non-public audiences that can still be read in the copy.
    pub fn kept_audiences(&self) -> impl Iterator<Item = &Audience> {
        self.kept.iter()
    }

    /// The audiences that this edit took out of the ticks that the copy holds.
    pub fn removed_audiences(&self) -> impl Iterator<Item = &Audience> {
        self.removed.iter()
    }
}

impl Edit {
    /// An edit that leaves nothing out.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only these ticks, widened back to a keyframe and on to the end of a segment. In a demo without any
    /// keyframe, it widens back only to the start of a segment.
    pub fn cut(self, ticks: RangeInclusive<u64>) -> Self {
        Self { ticks: Some(ticks), ..self }
    }

    /// Leaves out every non-public audience that is not named to [`keep`](Self::keep): its records, keyframe parts,
    /// marks and channel names.
    pub fn redact(self) -> Self {
        Self { redact: true, ..self }
    }

    /// Spares this audience from redaction. Letter case does not matter.
    pub fn keep(mut self, label: &str) -> Self {
        self.kept_labels.push(label.to_lowercase());
        self
    }

    /// Writes the copy to a new file, which appears whole and synced or not at all, and never replaces another.
    ///
    /// On Unix, a copy that still holds a non-public audience is no more readable than the demo's file. If the demo was
    /// not opened by its path, only the copy's owner can read it.
    pub fn save(&self, demo: &Demo, path: impl AsRef<Path>) -> Result<Edited, Error> {
        let path = path.as_ref();
        let failed = |error| Error::io("save the copy", error).in_file(path);
        let access = demo.parts().first().map_or(Access::OWNER, |part| Access::of_copy(part.path(), path));
        let mut file = NewFile::create(path, access).map_err(failed)?;
        let edited = self.write_to(demo, &mut file, path)?;
        if edited.kept.is_empty() {
            file.make_public();
        }
        file.commit().map_err(failed).map(|()| edited)
    }

    /// Writes the copy to `output`. It fails if the demo is damaged, is a match of several parts, or holds none of
    /// the ticks to keep.
    pub fn write(&self, demo: &Demo, output: impl Write) -> Result<Edited, Error> {
        self.write_to(demo, output, Path::new(""))
    }

    /// `path` is the output's, for errors.
    fn write_to(&self, demo: &Demo, mut output: impl Write, path: &Path) -> Result<Edited, Error> {
        demo.source()?;
        if let Some(damage) = demo.damage() {
            return Err(damage.clone());
        }
        let (preamble, segments) = (demo.preamble(), demo.segments());
        let kept = self.kept_segments(demo)?;
        let failed = |error| Error::io("write the copy", error).in_file(path);
        let unreadable = |error| demo.locate(0, error);
        output.write_all(&preamble.bytes).map_err(failed)?;
        let has_start =
            |first: &Segment| first.has_keyframe() || (first.start_link == preamble.root && !first.lacks_dictionary);
        let mut edited = Edited {
            ticks: absent::present_ticks(&segments[kept.clone()]),
            has_start: segments[kept.clone()].iter().find(|segment| !segment.is_stub()).is_none_or(has_start),
            kept: BTreeSet::new(),
            removed: BTreeSet::new(),
        };
        let (mut index, mut blocks) = (Vec::with_capacity(segments.len()), Vec::new());
        let mut dictionaries = Dictionaries::default();
        for (number, segment) in segments.iter().enumerate() {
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
                let copy = copy_segment(&loaded, |audience| self.keeps(audience), &mut blocks);
                Segment { dictionary_len: dictionary.len() as u64, ..copy.entry(segment) }
            } else {
                stub(demo, number, &mut blocks).map_err(unreadable)?
            };
            index.push(entry);
            output.write_all(&blocks).map_err(failed)?;
        }
        if let Some(seal) = demo.seal() {
            output.write_all(&seal.to_block(&preamble.root, &index)).map_err(failed)?;
        }
        output.flush().map_err(failed).map(|()| edited)
    }

    fn kept_segments(&self, demo: &Demo) -> Result<Range<usize>, Error> {
        let segments = demo.segments();
        let Some(ticks) = &self.ticks else { return Ok(0..segments.len()) };
        let first = segments.partition_point(|segment| segment.last_tick < *ticks.start());
        let end = segments.partition_point(|segment| segment.first_tick <= *ticks.end());
        let Some(first) = (first..end).find(|number| !segments[*number].is_stub()).filter(|_| !ticks.is_empty()) else {
            let held =
                demo.ticks().map_or("no ticks".into(), |held| format!("ticks {} to {}", held.start(), held.end()));
            return Err(Error::new(
                ErrorKind::OutOfRange,
                format!("there is nothing in that range to keep: the demo has {held}"),
            ));
        };
        let keyframe = demo.keyframe_ticks().next().and_then(|_| demo.start_for(segments[first].first_tick));
        Ok(keyframe.unwrap_or(first).min(first)..end)
    }

    fn keeps(&self, audience: &Audience) -> bool {
        audience.is_public() || !self.redact || self.kept_labels.contains(&audience.label().to_lowercase())
    }

    /// Notes which of a segment's non-public audiences are kept, and which are removed.
    fn note_audiences(&self, loaded: &Loaded, edited: &mut Edited) {
        for section in loaded.chunks.iter().flat_map(|(chunk, _)| &chunk.sections) {
            if section.content.is_some() && !section.audience.is_public() {
                let list = if self.keeps(&section.audience) { &mut edited.kept } else { &mut edited.removed };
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
}

impl Dictionaries {
    /// The dictionary block that the copy needs before a segment. It is empty if there is none, or it is written
    /// already.
    fn block_before(&mut self, demo: &Demo, number: usize, loaded: &Loaded) -> Result<&[u8], Error> {
        let segment = &demo.segments()[number];
        let named = loaded.chunk(0).0.fields.dictionary().filter(|_| !segment.lacks_dictionary);
        let Some(hash) = named.filter(|hash| self.written != Some(*hash)) else { return Ok(&[]) };
        self.written = Some(hash);
        let block = self.read.before(demo, number)?.block(&hash);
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
