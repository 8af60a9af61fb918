//! The result of a tape's replay.

use std::fmt;

use crate::{Error, error::Count};

/// What a tape's replay has compared. It prints as `55 ticks, 8 outputs compared, 0 different`, followed by the first
/// difference if there is one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TapeReport {
    /// The number of ticks that the replay has begun.
    pub ticks: u64,
    /// The number of outputs that were sent in the recorded run, the replay or both.
    pub outputs: u64,
    /// The number of outputs that differ, or were sent in only one of the two runs.
    pub different: u64,
    /// The first output that differs, or the first input that only one of the two runs asked for.
    pub first_difference: Option<Error>,
}

impl TapeReport {
    /// Returns the report if the replay did exactly what the recorded run did, and otherwise the first difference.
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
