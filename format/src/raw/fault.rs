//! What is wrong with some bytes.

use std::borrow::Cow;

/// A broken rule of the format. The caller knows where in the file it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What is wrong, as a clause.
    pub message: Cow<'static, str>,
    /// The bytes may be right for a later format.
    pub newer: bool,
    /// The bytes are known to be all that was written, so no crash explains it.
    pub whole: bool,
}

impl Fault {
    /// Damage.
    #[cold]
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        Self { message: message.into(), newer: false, whole: false }
    }

    pub(crate) fn newer(message: String) -> Self {
        Self { message: message.into(), newer: true, whole: true }
    }

    /// Fails with `message` unless the rule `holds`.
    #[inline]
    pub fn unless(holds: bool, message: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(message)) }
    }

    /// Fails if a declared amount of `what` is over its limit.
    #[inline]
    pub fn within(amount: u64, max: usize, what: &str) -> Result<usize, Self> {
        match usize::try_from(amount) {
            Ok(amount) if amount <= max => Ok(amount),
            _ => Err(Self::new(format!("it declares {amount} {what}, where at most {max} are allowed"))),
        }
    }
}
