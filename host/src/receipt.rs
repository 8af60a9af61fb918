//! The handle to a receipt that the host has been asked for.

use std::sync::{Arc, OnceLock};

use tickreel_recorder::Evidence;

use crate::Error;

/// Evidence for the match so far, from [`Host::receipt`](crate::Host::receipt). Clones share it.
#[derive(Clone, Debug)]
pub struct Receipt(Arc<OnceLock<Result<Evidence, Error>>>);

impl Receipt {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// The evidence, once the tick that it was asked for on is over. This never waits.
    pub fn result(&self) -> Option<Result<Evidence, Error>> {
        self.0.get().cloned()
    }

    pub(crate) fn resolve(&self, result: Result<Evidence, Error>) {
        let _ = self.0.set(result);
    }
}

/// Two handles are equal if one is a clone of the other.
impl PartialEq for Receipt {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Receipt {}
