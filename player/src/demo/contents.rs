//! Finds out what one file holds: from its seal if it ends in a sound one, and otherwise by scanning it.

use tickreel_format::raw::{
    index::Segment,
    preamble::Preamble,
    seal::{self, Seal},
};

use crate::{
    Error,
    input::{EndSeal, Input, Stop},
    loaded::read_dictionary,
    scan::{Depth, Scanner, Step},
};

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub segments: Vec<Segment>,
    pub seal: Option<Seal>,
    pub damage: Option<Error>,
}

/// Opens one file in steps. It holds nothing until the header has been read.
#[derive(Default)]
pub(super) struct Opener(Option<Opened>);

impl Opener {
    /// Does one step, and returns the file if that was the last. A failed step can be repeated.
    pub fn step(&mut self, input: &mut Input<'_>) -> Result<Option<Opened>, Error> {
        let Some(file) = &mut self.0 else {
            let preamble = input.preamble().map_err(Stop::into_error)?;
            self.0 = Some(Opened { preamble, contents: Contents::default(), stage: Stage::FindSeal });
            return Ok(None);
        };
        Ok(if file.step(input)? { self.0.take() } else { None })
    }

    /// Does all the remaining steps.
    pub fn finish(&mut self, input: &mut Input<'_>) -> Result<Opened, Error> {
        loop {
            if let Some(file) = self.step(input)? {
                return Ok(file);
            }
        }
    }

    /// How far the file has been scanned.
    pub fn offset(&self) -> u64 {
        match &self.0 {
            Some(Opened { stage: Stage::Scan { scanner, .. }, .. }) => scanner.offset,
            _ => 0,
        }
    }
}

pub(super) struct Opened {
    pub preamble: Preamble,
    /// What the file held when its end was last reached.
    pub contents: Contents,
    stage: Stage,
}

enum Stage {
    FindSeal,
    /// There is no seal. The source's own index lists these first segments, which need not be scanned.
    SkipIndexed(Vec<Segment>),
    /// An unfinished file stays in this stage, so that the scan can continue when the file has grown.
    Scan {
        scanner: Box<Scanner>,
        /// The index of a seal at the file's end that the segments' lengths do not add up to.
        misplaced_index: Option<Vec<Segment>>,
    },
    /// The file is sealed or damaged.
    Ended,
}

impl Opened {
    pub fn is_unfinished(&self) -> bool {
        !matches!(self.stage, Stage::Ended)
    }

    /// Scans what an unfinished file has gained, and says whether its contents changed. It can be repeated after an
    /// error.
    pub fn read_on(&mut self, input: &mut Input<'_>) -> Result<bool, Error> {
        let Stage::Scan { scanner, .. } = &self.stage else { return Ok(false) };
        if input.measure()? < scanner.offset {
            return Err(Error::io("follow it", std::io::Error::other("it has become shorter")));
        }
        let known_end = end_of(&self.contents.segments);
        if input.size == scanner.offset && known_end == end_of(&scanner.chain.segments) {
            return Ok(false);
        }
        while !self.step(input)? {}
        Ok(!self.is_unfinished() || end_of(&self.contents.segments) != known_end)
    }

    /// Does one step, and says whether that has brought `contents` up to date.
    fn step(&mut self, input: &mut Input<'_>) -> Result<bool, Error> {
        let new_scanner = || Box::new(Scanner::new(&self.preamble, Depth::Index));
        match &mut self.stage {
            Stage::FindSeal => match input.seal_at_end(&self.preamble)? {
                Some(EndSeal { seal, index, is_in_place: true }) => {
                    self.contents = Contents { segments: index, seal: Some(seal), damage: None };
                    self.stage = Stage::Ended;
                    return Ok(true);
                }
                Some(EndSeal { index, .. }) => {
                    self.stage = Stage::Scan { scanner: new_scanner(), misplaced_index: Some(index) };
                }
                None if !input.source.prefetch_index() => {
                    return Err(Error::io("read it", std::io::ErrorKind::WouldBlock.into()));
                }
                None => {
                    let index = input.source.index().and_then(|bytes| seal::parse_index(&bytes, &self.preamble).ok());
                    let mut segments = index.unwrap_or_default();
                    segments.retain(|segment| segment.offset + segment.len <= input.size);
                    self.stage = Stage::SkipIndexed(segments);
                }
            },
            // The source's index is not trusted: each segment is still hashed before it plays.
            Stage::SkipIndexed(segments) => {
                let place = segments.iter().rev().find_map(Segment::dictionary_place);
                let dictionary = place.map(|place| read_dictionary(&*input.source, Some(place))).transpose()?;
                let mut scanner = new_scanner();
                scanner.offset = end_of(segments).unwrap_or(scanner.offset);
                scanner.chain.start_after(std::mem::take(segments), dictionary);
                self.stage = Stage::Scan { scanner, misplaced_index: None };
            }
            Stage::Scan { scanner, misplaced_index } => {
                let Step::End(end) = scanner.step(input)? else { return Ok(false) };
                let found = &scanner.chain.segments;
                let index = end.index.or(misplaced_index.take());
                // Where there is a seal, nothing plays that it does not cover.
                let covered = index.as_ref().map_or(found.len(), |index| {
                    found.iter().zip(index).take_while(|(segment, entry)| segment.end_link == entry.end_link).count()
                });
                self.contents = Contents { segments: found[..covered].into(), seal: end.seal, damage: end.damage };
                if index.is_some() || self.contents.damage.is_some() {
                    self.stage = Stage::Ended;
                }
                input.forget();
                return Ok(true);
            }
            Stage::Ended => return Ok(true),
        }
        Ok(false)
    }
}

/// Where the last of these segments ends in its file.
fn end_of(segments: &[Segment]) -> Option<u64> {
    segments.last().map(|last| last.offset + last.len)
}
