//! Opens the parts of a match as one demo.

use std::path::Path;

use tickreel_format::raw::preamble::Preamble;

use super::{Contents, Demo, Joined, Opening, contents::Opened};
use crate::{
    Error, ErrorKind, Part, PartSource, SealReason, StrayFile,
    part::{self, name_of},
};

impl Demo {
    /// Opens a file and the parts that follow it on disk, as [`from_parts`](Self::from_parts) does.
    ///
    /// Only the named file is held open. Deleting a later one makes reading it an error.
    ///
    /// ```no_run
    /// let demo = tickreel_player::Demo::open("match.reel")?;
    /// demo.strays().iter().for_each(|stray| eprintln!("{stray}"));
    /// # Ok::<(), tickreel_player::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let first = PartSource::open(path)?;
        Self::from_parts(std::iter::once(first.clone()).chain(first.later_files()))
    }

    /// Opens a part and those that its source [has after it](crate::Source::open_part), such as at a URL.
    pub fn from_first_part(first: PartSource) -> Result<Self, Error> {
        let later = first.announced_parts()?;
        Self::from_parts(std::iter::once(first).chain(later))
    }

    /// Opens the parts of a match, given in order, as one demo that reads, plays and seeks across all of them.
    ///
    /// The demo ends before the first file that does not chain on. That file and the rest are its
    /// [`strays`](Self::strays). If its [`seal_reason`](Self::seal_reason) is `SizeCap`, the match continued in a part
    /// that it does not have.
    ///
    /// It fails if a part that a seal announces cannot be read. An [`Opening`] does the same work in steps.
    pub fn from_parts(sources: impl IntoIterator<Item = PartSource>) -> Result<Self, Error> {
        Opening::of_match(sources).finish()
    }

    /// The parts that the demo is made of; none unless it was opened as a match.
    pub fn parts(&self) -> &[Part] {
        &self.0.joined.parts
    }

    /// The bytes of each of the demo's [`parts`](Self::parts), for [`verify_match`](crate::verify_match).
    pub fn part_sources(&self) -> &[PartSource] {
        &self.0.joined.sources
    }

    /// The files that are named as later parts of this match, and do not chain on. Tell the user about them.
    pub fn strays(&self) -> &[StrayFile] {
        &self.0.joined.strays
    }
}

/// Collects the parts of a match, for as long as each chains on from the one before it.
pub(super) struct Joiner {
    earlier: Vec<(PartSource, Contents)>,
    /// The source of the last part.
    pub source: PartSource,
    pub last: Opened,
    pub strays: Vec<StrayFile>,
    /// An error that ends the match and is not damage in its last part: a later part's damaged header, or a
    /// follower's failure to read.
    pub failure: Option<Error>,
}

impl Joiner {
    pub fn new(source: PartSource, opened: Result<Opened, Error>) -> Result<Self, Error> {
        let last = opened.map_err(|error| error.in_file(source.path()))?;
        Ok(Self { earlier: Vec::new(), source, last, strays: Vec::new(), failure: None })
    }

    /// Whether the last part's seal announces another part, and no file has been refused as that part.
    pub fn awaits_part(&self) -> bool {
        let Contents { seal, damage, .. } = &self.last.contents;
        seal.as_ref().is_some_and(|seal| seal.reason == SealReason::SizeCap)
            && damage.is_none()
            && self.strays.is_empty()
    }

    /// Takes a file as a stray if there is one before it, and says whether it did. Such a file need not be read.
    pub fn reject_after_stray(&mut self, source: &PartSource) -> bool {
        let Some(stray) = self.strays.first() else { return false };
        let cause = format!("it comes after {}", name_of(stray.path()));
        self.strays.push(StrayFile::new(source, cause));
        true
    }

    /// Takes a file as the next part, or as a stray. It fails, and changes nothing, if the file has to be read again.
    pub fn add(&mut self, source: PartSource, opened: Result<Opened, Error>) -> Result<(), Error> {
        let before = part_of(&self.source, &self.last.contents);
        let next = match opened {
            Ok(next) => refusal(&self.last, &before, &source, &next).map_or(Ok(next), Err),
            Err(error) if error.kind() == ErrorKind::NotReady => return Err(error.in_file(source.path())),
            // A file that no seal announces is a stray whatever it holds, so it does not matter if it is unreadable.
            Err(error) if error.kind() == ErrorKind::Io && self.awaits_part() => {
                return Err(error.in_part(source.path()));
            }
            Err(error) => {
                if error.kind() == ErrorKind::Damaged && !before.ends_match() {
                    self.failure = Some(error.clone().in_part(source.path()));
                }
                Err(error.to_string())
            }
        };
        match next {
            Ok(next) => {
                let last = std::mem::replace(&mut self.last, next);
                self.earlier.push((std::mem::replace(&mut self.source, source), last.contents));
            }
            Err(cause) => self.strays.push(StrayFile::new(&source, cause)),
        }
        Ok(())
    }

    /// The only file as a demo that was not opened as a match.
    pub fn into_lone_file(self) -> Demo {
        let mut contents = self.last.contents;
        contents.damage = contents.damage.map(|damage| damage.in_file(self.source.path()));
        Demo::new(self.source, self.last.preamble, contents, Joined::default(), false)
    }

    pub fn into_demo(self) -> Demo {
        let Self { earlier, source, last, strays, failure } = self;
        join(earlier, (source, last.contents), last.preamble, strays, failure, false)
    }

    /// The demo as it is now.
    pub fn snapshot(&self, live: bool) -> Demo {
        let last = (self.source.clone(), self.last.contents.clone());
        join(self.earlier.clone(), last, self.last.preamble.clone(), self.strays.clone(), self.failure.clone(), live)
    }
}

fn join(
    earlier: Vec<(PartSource, Contents)>,
    last: (PartSource, Contents),
    preamble: Preamble,
    strays: Vec<StrayFile>,
    failure: Option<Error>,
    live: bool,
) -> Demo {
    let first = earlier.first().unwrap_or(&last).0.clone();
    let mut all = Contents::default();
    let mut joined = Joined { strays, ..Joined::default() };
    for (source, mut contents) in earlier.into_iter().chain([last]) {
        joined.parts.push(part_of(&source, &contents));
        joined.first_segments.push(all.segments.len());
        all.segments.append(&mut contents.segments);
        let locate = if joined.sources.is_empty() { Error::in_file } else { Error::in_part };
        all.damage = contents.damage.map(|damage| locate(damage, source.path()));
        joined.earlier_seals.extend(std::mem::replace(&mut all.seal, contents.seal));
        joined.sources.push(source);
    }
    all.damage = all.damage.or(failure);
    Demo::new(first, preamble, all, joined, live)
}

fn part_of(source: &PartSource, contents: &Contents) -> Part {
    Part::new(source, &contents.segments, contents.seal.as_ref(), contents.damage.clone())
}

/// Why the file `next` cannot follow the file `last`; `None` if it can. `before` is `last` as a [`Part`].
fn refusal(last: &Opened, before: &Part, source: &PartSource, next: &Opened) -> Option<String> {
    let is_same_recording = last.preamble.root == next.preamble.root;
    let (last, next) = (&last.contents, &next.contents);
    let boundary = last.segments.last().zip(next.segments.first());
    let skipped = source.number().saturating_sub(before.number()).saturating_sub(1);
    let chains = boundary.map_or(skipped == 0, |(last, first)| last.end_link == first.start_link);
    Some(if !is_same_recording {
        part::OTHER_RECORDING.into()
    } else if before.ends_match() {
        part::AFTER_THE_END.into()
    } else if last.seal.is_none() || last.damage.is_some() {
        "the part before it is unfinished or damaged".into()
    } else if !part::can_follow(next.seal.as_ref(), &next.segments) {
        part::NO_PART.into()
    } else if !chains {
        match skipped {
            0 => "it does not start where the part before it ends".into(),
            1 => format!("part {} is missing before it", source.number() - 1),
            _ => format!("parts {} to {} are missing before it", before.number() + 1, source.number() - 1),
        }
    } else if boundary
        .is_some_and(|(last, first)| last.tip().admits(first.first_tick, first.keyframe.is_some()).is_err())
    {
        part::OUT_OF_ORDER.into()
    } else {
        return None;
    })
}
