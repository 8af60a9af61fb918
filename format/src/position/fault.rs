//! What can be wrong with one position of a list.

use std::fmt;

use crate::limits;

/// Why a position was not recorded as it was given. The other positions of its tick are not affected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PositionFault {
    /// `x` or `y` is not a number within [`limits::POSITION_VALUE`]. The position is left out.
    BadPlace,
    /// An optional value is of the wrong type, or not within [`limits::POSITION_VALUE`]. Only that value is left out.
    BadValue,
    /// The id, team or kind is too long, and is cut.
    LongText,
    /// An earlier position of the list has the same id. The later one is left out.
    RepeatedId,
    /// A position in JSON or MessagePack has no `id` that is a string or a number. It is left out.
    NoId,
    /// The list has more than [`limits::POSITIONS`] positions. The rest are left out.
    TooMany,
}

impl PositionFault {
    /// Whether the whole position is left out, and not only a part of it.
    pub fn loses_position(self) -> bool {
        !matches!(self, Self::BadValue | Self::LongText)
    }
}

impl fmt::Display for PositionFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let max = limits::POSITION_VALUE;
        match self {
            Self::BadPlace => write!(f, "x or y is not a number from -{max:e} to {max:e}, so the position is left out"),
            Self::BadValue => write!(
                f,
                "an optional value has the wrong type or is not from -{max:e} to {max:e}, so that value is left out"
            ),
            Self::LongText => write!(
                f,
                "an id is cut to {} bytes, or a team or kind to {}",
                limits::POSITION_ID_BYTES,
                limits::POSITION_LABEL_BYTES
            ),
            Self::RepeatedId => f.write_str("an id is listed more than once, so only its first position is kept"),
            Self::NoId => f.write_str("a position has no id that is a string or a number, so it is left out"),
            Self::TooMany => write!(f, "only the first {} positions of a list are kept", limits::POSITIONS),
        }
    }
}
