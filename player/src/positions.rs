//! Reads positions and outlines, which `docs/positions.md` specifies.

use tickreel_format::{Encoding, ListedPositions, Outline, Position, raw::positions::Unpacker};

use crate::{Record, from_msgpack};

/// The largest outline that is parsed, which bounds the memory that it takes. It allows 128 bytes for each point.
const OUTLINE_BYTES_MAX: usize = 1 << 20;

/// The positions in one record, from [`Record::positions`], in the order of their ids as text.
///
/// No two have the same id, and every number is finite and within [`limits::POSITION_VALUE`](crate::limits).
#[derive(Clone, Debug)]
pub struct Positions<'a> {
    form: Form<'a>,
    left_out: u64,
}

#[derive(Clone, Debug)]
enum Form<'a> {
    FixedWidth(Unpacker<'a>),
    Listed(std::vec::IntoIter<Position<'a>>),
}

impl<'a> Positions<'a> {
    #[doc(hidden)]
    pub fn decode(encoding: Encoding, payload: &'a [u8]) -> Option<Self> {
        let listed = match encoding {
            Encoding::Bytes => {
                let unpacker = Unpacker::new(payload)?;
                return Some(Self { left_out: unpacker.left_out(), form: Form::FixedWidth(unpacker) });
            }
            Encoding::Msgpack => from_msgpack(payload).ok()?,
            _ => ListedPositions::from_json(payload)?,
        };
        Some(Self { left_out: listed.left_out(), form: Form::Listed(listed.positions.into_iter()) })
    }

    /// How many more positions the game gave, which could not be used: see [`PositionFault`](crate::PositionFault).
    pub fn left_out(&self) -> u64 {
        self.left_out
    }
}

impl<'a> Iterator for Positions<'a> {
    type Item = Position<'a>;

    #[inline]
    fn next(&mut self) -> Option<Position<'a>> {
        match &mut self.form {
            Form::FixedWidth(positions) => positions.next(),
            Form::Listed(positions) => positions.next(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.form {
            Form::FixedWidth(positions) => positions.size_hint(),
            Form::Listed(positions) => positions.size_hint(),
        }
    }
}

impl ExactSizeIterator for Positions<'_> {}

impl Record {
    /// Whether the record's channel has the schema `tickreel.positions/1`, whatever its name and audience.
    #[inline]
    pub fn is_positions(&self) -> bool {
        self.channel().is_positions()
    }

    /// Everyone and everything that the record's channel shows from this tick on; `None` if the record
    /// [is not positions](Self::is_positions), or cannot be decoded.
    ///
    /// The form that the recorder writes is read without allocating.
    pub fn positions(&self) -> Option<Positions<'_>> {
        self.is_positions().then(|| Positions::decode(self.channel().encoding(), self.payload()))?
    }

    /// The outline of the map that is being played, if the record's channel has the schema `tickreel.outline/1` and
    /// the payload fits that schema.
    pub fn outline(&self) -> Option<Outline> {
        let fits = self.channel().is_outline() && self.payload().len() <= OUTLINE_BYTES_MAX;
        fits.then(|| self.value().ok())?
    }

    /// The positions as a JSON list, if the record has them in the fixed-width form. This is for showing them.
    pub fn positions_as_json(&self) -> Option<String> {
        let positions = (self.channel().encoding() == Encoding::Bytes).then(|| self.positions())??;
        serde_json::to_string(&positions.collect::<Vec<_>>()).ok()
    }
}
