//! The handle to a clip that is being saved.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, OnceLock, PoisonError},
    time::{Duration, SystemTime},
};

use tickreel_recorder::{Evidence, SecretKey};

use crate::{Error, offence::Facts};

/// A clip that is being saved. Clones share it, across threads too, and dropping it cancels nothing.
#[derive(Clone, Debug)]
pub struct SavedClip(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    label: String,
    is_evidence: bool,
    /// What is known of the offence, unless the clip was refused at once.
    facts: OnceLock<Facts>,
    /// The clock time of the offence.
    time: OnceLock<SystemTime>,
    shortfall: OnceLock<String>,
    /// Kept outside the lock, so that the tick thread can read the result without waiting.
    result: OnceLock<Result<Evidence, Error>>,
    evidence_file: OnceLock<PathBuf>,
    lock: Mutex<()>,
    done: Condvar,
}

impl SavedClip {
    pub(crate) fn new(label: &str, is_evidence: bool) -> Self {
        let (result, evidence_file) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Inner {
            label: label.into(),
            is_evidence,
            facts: OnceLock::new(),
            time: OnceLock::new(),
            shortfall: OnceLock::new(),
            result,
            evidence_file,
            lock: Mutex::new(()),
            done: Condvar::new(),
        }))
    }

    /// The clip's label or, for an offence, the name of its hold.
    pub fn label(&self) -> &str {
        &self.0.label
    }

    /// The name of the clip's hold, if the clip is an offence's evidence.
    pub fn hold(&self) -> Option<&str> {
        self.0.is_evidence.then_some(self.label())
    }

    /// The clip's evidence, which includes its path, once the post-roll is over and the clip is synced. This never
    /// waits.
    pub fn result(&self) -> Option<Result<Evidence, Error>> {
        self.0.result.get().cloned()
    }

    /// Waits for the result for up to `timeout`. The clip ends only if the host goes on ticking, so wait on another
    /// thread.
    pub fn wait_timeout(&self, timeout: Duration) -> Option<Result<Evidence, Error>> {
        let guard = self.0.lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.0.done.wait_timeout_while(guard, timeout, |()| self.0.result.get().is_none()));
        self.result()
    }

    /// Where a copy of the evidence was written, once the clip has its result. Only an offence's clip has such a copy.
    pub fn evidence_file(&self) -> Option<&Path> {
        self.0.evidence_file.get().map(PathBuf::as_path)
    }

    /// A sentence that says what the evidence lacks, if it has less than was asked for. It is set before the result.
    pub fn shortfall(&self) -> Option<&str> {
        self.0.shortfall.get().map(String::as_str)
    }

    /// Only the first shortfall counts.
    pub(crate) fn set_shortfall(&self, shortfall: String) {
        let _ = self.0.shortfall.set(shortfall);
    }

    /// Makes a stretch's evidence that of the offence, and notes what it lacks.
    pub(crate) fn complete(&self, facts: &Facts, evidence: Evidence, key: Option<&SecretKey>) -> Evidence {
        if let Some(shortfall) = evidence.ticks().and_then(|ticks| facts.shortfall(&ticks)) {
            self.set_shortfall(shortfall);
        }
        facts.name_in(evidence, key)
    }

    pub(crate) fn facts(&self) -> Option<&Facts> {
        self.0.facts.get()
    }

    pub(crate) fn set_facts(&self, facts: Facts) {
        let _ = self.0.facts.set(facts);
    }

    /// The clock time of the offence, if it is known.
    pub(crate) fn time(&self) -> Option<SystemTime> {
        self.0.time.get().copied()
    }

    pub(crate) fn set_time(&self, time: SystemTime) {
        let _ = self.0.time.set(time);
    }

    /// Sets the result, unless there is one already. Returns whether this call set it.
    pub(crate) fn resolve(&self, result: Result<Evidence, Error>, evidence_file: Option<PathBuf>) -> bool {
        if let Some(path) = evidence_file {
            let _ = self.0.evidence_file.set(path);
        }
        let is_first = self.0.result.set(result).is_ok();
        // With the lock held, no waiter can be between checking the result and going to sleep.
        let _lock = self.0.lock.lock();
        self.0.done.notify_all();
        is_first
    }
}

/// Two handles are equal if one is a clone of the other.
impl PartialEq for SavedClip {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SavedClip {}
