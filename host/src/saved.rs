//! An offence to keep evidence of, and the handle to a clip that is being saved.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, OnceLock, PoisonError},
    time::Duration,
};

use tickreel_recorder::Evidence;

use crate::Error;

/// A ban, kick or report, for [`Host::save_evidence`](crate::Host::save_evidence).
#[derive(Clone, Debug)]
#[must_use]
pub struct Offence {
    pub(crate) kind: String,
    pub(crate) hold: String,
    pub(crate) subject: String,
    pub(crate) reason: String,
    pub(crate) before: Option<Duration>,
    /// Whether the mark with the hold and the subject is for `staff` too.
    pub(crate) is_private: bool,
}

impl Offence {
    /// An offence of any `kind`, such as `report`, which becomes the kind of its mark. `hold` names the hold on its
    /// clip: give the id of the punishment record.
    pub fn new(kind: &str, hold: &str) -> Self {
        Self {
            kind: kind.into(),
            hold: hold.into(),
            subject: String::new(),
            reason: String::new(),
            before: None,
            is_private: false,
        }
    }

    /// An offence of the kind `ban`, whose clip is held under the name `hold`.
    pub fn ban(hold: &str) -> Self {
        Self::new("ban", hold)
    }

    /// An offence of the kind `kick`, whose clip is held under the name `hold`.
    pub fn kick(hold: &str) -> Self {
        Self::new("kick", hold)
    }

    /// Sets whom the offence concerns, such as an account id. The subject goes into a public mark.
    pub fn with_subject(self, subject: &str) -> Self {
        Self { subject: subject.into(), ..self }
    }

    /// Sets the reason. It goes into a mark for the audience `staff`, since it may name a reporter or reveal how a
    /// cheat was detected.
    pub fn with_reason(self, reason: &str) -> Self {
        Self { reason: reason.into(), ..self }
    }

    /// Makes the clip reach back this far, in place of the setting `clip_seconds`.
    pub fn with_last(self, time: Duration) -> Self {
        Self { before: Some(time), ..self }
    }
}

/// A clip that is being saved. Clones share it, across threads too, and dropping it cancels nothing.
#[derive(Clone, Debug)]
pub struct SavedClip(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    label: String,
    is_evidence: bool,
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
