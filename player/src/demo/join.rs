//! Opens the parts of a match as one demo.

use std::path::Path;

use tickreel_format::raw::preamble::Preamble;

use super::{Contents, Demo, Joined};
use crate::{
    Error, ErrorKind, FileSource, Part, PartSource, StrayFile,
    part::{self, name_of},
};

impl Demo {
    /// Opens a file and the parts that follow it on disk, as [`from_parts`](Self::from_parts) does.
    ///
    /// Only the named file is held open. Deleting a later one makes reading it an error.
    ///
    /// ```no_run
    /// let demo = tickreel_player::Demo::open_match("match.reel")?;
    /// demo.strays().iter().for_each(|stray| eprintln!("{stray}"));
    /// # Ok::<(), tickreel_player::Error>(())
    /// ```
    pub fn open_match(path: impl AsRef<Path>) -> Result<Self, Error> {
        let first = PartSource::new(path.as_ref(), FileSource::open(&path)?);
        let later = PartSource::find(path).into_iter().filter(|part| part.number() > first.number());
        Self::from_parts(std::iter::once(first.clone()).chain(later))
    }

    /// Opens the parts of a match, given in order, as one demo that reads, plays and seeks across their joints.
    ///
    /// It ends before the first that does not chain on. That one and the rest are its [`strays`](Self::strays). If
    /// its [`seal_reason`](Self::seal_reason) is the size cap, the match went on in a part that it does not have.
    pub fn from_parts(sources: impl IntoIterator<Item = PartSource>) -> Result<Self, Error> {
        let mut sources = sources.into_iter();
        let first = sources.next().ok_or_else(Error::no_parts)?;
        let (preamble, mut all) = Contents::read(&first)?;
        let mut joined = Joined::default();
        joined.add(first.clone(), 0, &all);
        for source in sources {
            if let Some(stray) = joined.strays.first() {
                let cause = format!("it comes after {}", name_of(stray.path()));
                joined.strays.push(StrayFile::new(&source, cause));
                continue;
            }
            let before = &joined.parts[joined.parts.len() - 1];
            let next = match Contents::read(&source) {
                Ok((its, next)) => refusal(&preamble, &all, before, &source, &its, &next).map_or(Ok(next), Err),
                Err(error) if error.kind() == ErrorKind::NotReady => return Err(error),
                Err(error) => {
                    if error.kind() == ErrorKind::Damaged && !before.ends_match() {
                        all.damage.get_or_insert(error.clone().in_part(source.path()));
                    }
                    Err(error.to_string())
                }
            };
            match next {
                Ok(mut next) => {
                    joined.add(source.clone(), all.segments.len(), &next);
                    all.segments.append(&mut next.segments);
                    (all.seal, all.damage) = (next.seal, next.damage.map(|damage| damage.in_part(source.path())));
                }
                Err(cause) => joined.strays.push(StrayFile::new(&source, cause)),
            }
        }
        Ok(Self::new(Box::new(first), preamble, all, joined))
    }

    /// The parts that it is made of; none unless it was opened as a match.
    pub fn parts(&self) -> &[Part] {
        &self.0.joined.parts
    }

    /// The bytes of each of those parts, for [`verify_match`](crate::verify_match).
    pub fn part_sources(&self) -> &[PartSource] {
        &self.0.joined.sources
    }

    /// The files that follow those parts by name, and do not chain on. Tell the user of them.
    pub fn strays(&self) -> &[StrayFile] {
        &self.0.joined.strays
    }
}

impl Joined {
    fn add(&mut self, source: PartSource, first_segment: usize, contents: &Contents) {
        self.parts.push(Part::new(&source, &contents.segments, contents.seal.as_ref(), contents.damage.clone()));
        self.sources.push(source);
        self.first_segments.push(first_segment);
    }
}

/// Why `next` does not go on from `all`, whose last part is `before`.
fn refusal(
    preamble: &Preamble,
    all: &Contents,
    before: &Part,
    source: &PartSource,
    its_preamble: &Preamble,
    next: &Contents,
) -> Option<String> {
    let joint = all.segments.last().zip(next.segments.first());
    let skipped = source.number().saturating_sub(before.number()).saturating_sub(1);
    let chains = joint.map_or(skipped == 0, |(last, first)| last.end_link == first.start_link);
    Some(if its_preamble.root != preamble.root {
        part::OTHER_RECORDING.into()
    } else if before.ends_match() {
        part::AFTER_THE_END.into()
    } else if all.seal.is_none() || all.damage.is_some() {
        "the part before it is unfinished or damaged".into()
    } else if !part::can_follow(next.seal.as_ref(), &next.segments) {
        part::NO_PART.into()
    } else if !chains {
        match skipped {
            0 => "it does not start where the part before it ends".into(),
            1 => format!("part {} is missing before it", source.number() - 1),
            _ => format!("parts {} to {} are missing before it", before.number() + 1, source.number() - 1),
        }
    } else if joint.is_some_and(|(last, first)| last.tip().admits(first.first_tick, first.keyframe.is_some()).is_err())
    {
        part::OUT_OF_ORDER.into()
    } else {
        return None;
    })
}
