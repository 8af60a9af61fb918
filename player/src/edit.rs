//! Copies that leave things out and still verify: excerpts, and redactions.

mod part_copy;

use std::{
    collections::BTreeSet,
    io::Write,
    ops::{Range, RangeInclusive},
    path::Path,
};

use tickreel_files::{Access, NewFile};
use tickreel_format::{Audience, Evidence, raw::index::Segment};

pub use self::part_copy::PartCopy;
use crate::{Demo, Error, ErrorKind};

/// What to leave out of a copy of a demo.
///
/// What is left out is replaced by its hashes. So the copy keeps the original's
/// final hash, matches the same evidence and keys, says exactly what it
/// withholds, and can be edited again. Nothing is compressed again, and one segment
/// at a time is in memory. For a match in several parts, use [`parts`](Self::parts).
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
    /// The ticks of evidence that the copies must match.
    evidence_ticks: Option<RangeInclusive<u64>>,
    redact: bool,
    /// The audiences to spare from redaction, in lower case.
    kept_labels: Vec<String>,
}

/// What an [`Edit`] made.
#[derive(Clone, Debug)]
pub struct Edited {
    ticks: Option<RangeInclusive<u64>>,
    has_start: bool,
    holds_earlier_keyframe: bool,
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

    /// Whether the copy holds the large public parts of a keyframe that it does not show, from before its own ticks.
    ///
    /// Later keyframes are compressed against such a dictionary, so the copy cannot do without it. No record shows it,
    /// but anyone who has the copy can decompress it. Tell the user before the copy is shared.
    pub fn holds_earlier_keyframe(&self) -> bool {
        self.holds_earlier_keyframe
    }

    /// What this copy and the copy of the `next` part hold together.
    #[must_use]
    pub fn followed_by(mut self, next: Self) -> Self {
        match (&self.ticks, next.ticks) {
            (Some(own), Some(later)) => self.ticks = Some(*own.start()..=*later.end()),
            (Some(_), None) => {}
            (None, later) => {
                self.ticks = later;
                self.has_start = next.has_start;
            }
        }
        self.holds_earlier_keyframe |= next.holds_earlier_keyframe;
        self.kept.extend(next.kept);
        self.removed.extend(next.removed);
        self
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

    /// Makes [`parts`](Self::parts) also give the parts that this evidence reaches into and the cut does not. They hold
    /// only hashes. Evidence matches only if the parts at both of its ends are there.
    pub fn for_evidence(self, evidence: &Evidence) -> Self {
        Self { evidence_ticks: evidence.ticks(), ..self }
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
        let mut file = NewFile::create_with_access(path, access).map_err(failed)?;
        let edited = self.only_part(demo)?.write_to(&mut file, path)?;
        if edited.kept.is_empty() {
            file.make_public();
        }
        file.commit().map_err(failed).map(|()| edited)
    }

    /// Writes the copy to `output`. It fails if the demo is damaged, is a match of several parts, or holds none of
    /// the ticks to keep.
    pub fn write(&self, demo: &Demo, output: impl Write) -> Result<Edited, Error> {
        self.only_part(demo)?.write(output)
    }

    /// Plans a copy of each part of a match that the kept ticks touch, in order. There is at least one. Nothing is read
    /// until a copy is written.
    ///
    /// Under names with consecutive part numbers the copies join again, and match the keys and the evidence for those
    /// ticks. This call fails if the demo holds none of the ticks to keep, or if they reach into a damaged part.
    ///
    /// ```no_run
    /// use tickreel_player::{Demo, Edit, PartSource};
    ///
    /// let demo = Demo::open("match.reel")?;
    /// for part in Edit::new().cut(7_680..=15_360).redact().parts(&demo)? {
    ///     let path = PartSource::file("appeal.reel").path_of_part(part.number());
    ///     let copy = part.write(std::fs::File::create_new(path)?)?;
    ///     println!("part {} keeps {:?}", part.number(), copy.ticks());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parts(&self, demo: &Demo) -> Result<Vec<PartCopy>, Error> {
        let kept = self.kept_segments(demo).map_err(|error| demo.damage().cloned().unwrap_or(error))?;
        let last_part = demo.parts().len().saturating_sub(1);
        let parts = match &self.ticks {
            None => 0..=last_part,
            Some(_) => {
                let evidence = self.evidence_ticks.as_ref().map(|ticks| overlapping(demo.segments(), ticks));
                let evidence = evidence.filter(|segments| !segments.is_empty()).unwrap_or(kept.clone());
                demo.part_of(kept.start.min(evidence.start))..=demo.part_of(kept.end.max(evidence.end) - 1)
            }
        };
        // The demo ends where its damage begins, which is in its last part or in the file after that.
        if let Some(damage) = demo.damage() {
            let held_end = demo.segments().last().map(|last| last.last_tick);
            let wants_more = self.ticks.as_ref().is_none_or(|ticks| Some(*ticks.end()) > held_end);
            let is_in_last_part = demo.parts().last().is_none_or(|last| last.damage().is_some());
            if wants_more || (is_in_last_part && parts.contains(&last_part)) {
                return Err(damage.clone());
            }
        }
        Ok(parts.map(|part| PartCopy::new(self, demo, part, kept.clone())).collect())
    }

    /// The copy of a demo that is one file.
    fn only_part(&self, demo: &Demo) -> Result<PartCopy, Error> {
        demo.source()?;
        if let Some(damage) = demo.damage() {
            return Err(damage.clone());
        }
        Ok(PartCopy::new(self, demo, 0, self.kept_segments(demo)?))
    }

    fn kept_segments(&self, demo: &Demo) -> Result<Range<usize>, Error> {
        let segments = demo.segments();
        let Some(ticks) = &self.ticks else { return Ok(0..segments.len()) };
        let Range { start: first, end } = overlapping(segments, ticks);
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
}

/// The numbers of the segments that have any of these ticks.
fn overlapping(segments: &[Segment], ticks: &RangeInclusive<u64>) -> Range<usize> {
    let first = segments.partition_point(|segment| segment.last_tick < *ticks.start());
    first..segments.partition_point(|segment| segment.first_tick <= *ticks.end())
}
