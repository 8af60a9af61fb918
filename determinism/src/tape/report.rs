//! How a tape's replay has gone.

use std::fmt;

use crate::{Error, error::Count};

/// It prints as `55 ticks, 8 outputs compared, 0 different`, and goes on with the first difference if there is one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TapeReport {
    /// The ticks that have been begun.
    pub ticks: u64,
    /// The outputs that were sent then, now or both times.
    pub outputs: u64,
    /// Those of them that differ, or were sent only once.
    pub different: u64,
    /// The first output that differs, or the first answer that was asked for only once.
    pub first_difference: Option<Error>,
}

impl TapeReport {
    /// Itself if the server did just what it did then, and otherwise the first difference.
    pub fn into_result(self) -> Result<Self, Error> {
        self.first_difference.clone().map_or(Ok(self), Err)
    }
}

impl fmt::Display for TapeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ticks, outputs) = (Count(self.ticks).of("tick"), Count(self.outputs).of("output"));
        write!(f, "{ticks}, {outputs} compared, {} different", Count(self.different))?;
        self.first_difference.iter().try_for_each(|first| write!(f, "; {first}"))
    }
}
