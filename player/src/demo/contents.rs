//! What one file holds: from its seal, or by reading it through, which can go on once it has grown.

use tickreel_format::raw::{
    block::{BlockKind, HEAD_BYTES},
    bounds,
    index::Segment,
    preamble::Preamble,
    scan::Chain,
    seal::{self, Seal, TRAILER_BYTES},
};

use crate::{
    Error, Source,
    input::{Input, Stop},
    loaded::read_dictionary,
    scan::{Depth, Scanner, Step},
};

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub segments: Vec<Segment>,
    pub seal: Option<Seal>,
    pub damage: Option<Error>,
}

pub(super) struct Opened {
    pub preamble: Preamble,
    pub contents: Contents,
    /// If it is unfinished: the chain so far, and where the next block will be.
    rest: Option<(Chain, u64)>,
}

impl Opened {
    pub fn read(source: &dyn Source) -> Result<Self, Error> {
        let mut input = Input::new(source)?;
        let preamble = input.preamble().map_err(Stop::into_error)?;
        let misplaced = match seal_at_end(&mut input, &preamble)? {
            Some((seal, segments, true)) => {
                return Ok(Self {
                    preamble,
                    contents: Contents { segments, seal: Some(seal), damage: None },
                    rest: None,
                });
            }
            misplaced => misplaced.map(|(_, index, _)| index),
        };
        let mut scanner = Scanner::new(input, &preamble, Depth::Index);
        if misplaced.is_none() {
            skip_indexed(&mut scanner, source, &preamble)?;
        }
        let mut opened = Self { preamble, contents: Contents::default(), rest: None };
        opened.scan(scanner, misplaced).map(|()| opened)
    }

    pub fn is_unfinished(&self) -> bool {
        self.rest.is_some()
    }

    /// Reads what an unfinished file has gained, and says whether that is anything. An error ends it for good.
    pub fn read_on(&mut self, source: &dyn Source) -> Result<bool, Error> {
        let Some((chain, offset)) = self.rest.take() else { return Ok(false) };
        let input = Input::new(source)?;
        if input.size < offset {
            return Err(Error::io("follow it", &std::io::Error::other("it has become shorter")));
        }
        if input.size == offset {
            self.rest = Some((chain, offset));
            return Ok(false);
        }
        self.scan(Scanner::resume(input, chain, offset), None)?;
        Ok(self.rest.as_ref().is_none_or(|(_, now)| *now != offset))
    }

    /// `index` is that of a seal at the file's end, which the chunks do not lead up to.
    fn scan(&mut self, mut scanner: Scanner<'_>, mut index: Option<Vec<Segment>>) -> Result<(), Error> {
        let (seal, damage) = loop {
            match scanner.step() {
                Ok(Step::Chunk(_)) => {}
                Ok(Step::Seal(seal, its_index)) => {
                    let mismatch = scanner.check_index(index.insert(its_index)).err();
                    break (mismatch.is_none().then_some(seal), mismatch.or(scanner.check_end().err()));
                }
                Err(stop) => break (None, stop.into_damage()?),
            }
        };
        let found = &scanner.chain.segments;
        // Where there is a seal, nothing plays that it does not cover.
        let covered = index.as_ref().map_or(found.len(), |index| {
            found.iter().zip(index).take_while(|(segment, entry)| segment.end_link == entry.end_link).count()
        });
        let is_unfinished = index.is_none() && damage.is_none();
        self.contents = Contents { segments: found[..covered].into(), seal, damage };
        self.rest = is_unfinished.then_some((scanner.chain, scanner.offset));
        Ok(())
    }
}

/// Takes the first segments from the source's own index, if it has one. Each is still hashed before it plays.
fn skip_indexed(scanner: &mut Scanner<'_>, source: &dyn Source, preamble: &Preamble) -> Result<(), Error> {
    let Some(mut segments) = source.index().and_then(|bytes| seal::parse_index(&bytes, preamble).ok()) else {
        return Ok(());
    };
    segments.retain(|segment| segment.offset + segment.len <= scanner.input.size);
    let Some(last) = segments.last() else { return Ok(()) };
    scanner.offset = last.offset + last.len;
    let place = segments.iter().rfind(|segment| segment.dictionary_len > 0);
    let dictionary =
        place.map(|after| read_dictionary(source, Some(after.offset - after.dictionary_len..after.offset)));
    scanner.chain.start_after(segments, dictionary.transpose()?);
    Ok(())
}

/// The seal that the file ends in, if it is a sound one, with its index and whether that leads up to it.
pub(crate) fn seal_at_end(
    input: &mut Input<'_>,
    preamble: &Preamble,
) -> Result<Option<(Seal, Vec<Segment>, bool)>, Error> {
    let (start, size) = (preamble.bytes.len() as u64, input.size);
    let trailer = input.bytes(size - TRAILER_BYTES as u64..size)?;
    let len =
        seal::block_len(&std::array::from_fn(|i| trailer[i])).filter(|len| *len <= bounds::SEAL_BYTES + HEAD_BYTES);
    let Some(offset) = len.and_then(|len| size.checked_sub(len as u64)).filter(|offset| *offset >= start) else {
        return Ok(None);
    };
    input.bytes(offset..size)?;
    match input.block(offset, None) {
        Ok((BlockKind::Seal, body)) if body.end == size => {
            Ok(Seal::parse(input.bytes(body)?, preamble).ok().map(|(seal, index)| {
                let fits = index.last().map_or(start, |last| last.offset + last.len) == offset;
                (seal, index, fits)
            }))
        }
        _ => Ok(None),
    }
}
