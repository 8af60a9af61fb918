//! The error for bytes that break a rule of the format.

use std::borrow::Cow;

/// A broken rule of the format. The caller adds where in the file it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What is wrong, as a clause to put into a longer message.
    pub message: Cow<'static, str>,
    /// Whether the bytes may be valid in a later version of the format.
    pub newer: bool,
    /// Whether the bytes are known to be completely written, so that a crash cannot explain the fault.
    pub is_fully_written: bool,
}

impl Fault {
    /// A fault that means damage, and not a newer format.
    #[cold]
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        Self { message: message.into(), newer: false, is_fully_written: false }
    }

    pub(crate) fn newer(message: String) -> Self {
        Self { message: message.into(), newer: true, is_fully_written: true }
    }

    /// Fails with `message` unless `is_valid`.
    #[inline]
    pub fn unless(is_valid: bool, message: &'static str) -> Result<(), Self> {
        if is_valid { Ok(()) } else { Err(Self::new(message)) }
    }

    /// Returns `amount`, a count of `what` read from a file, or fails if it is over `max`.
    #[inline]
    pub fn within(amount: u64, max: usize, what: &str) -> Result<usize, Self> {
        match usize::try_from(amount) {
            Ok(amount) if amount <= max => Ok(amount),
            _ => Err(Self::new(format!("it declares {amount} {what}, where at most {max} are allowed"))),
        }
    }
}
