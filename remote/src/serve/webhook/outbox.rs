//! Keeps the webhook's [`State`] in memory and in the desk's folder.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use tickreel_files as files;
use tickreel_review::words::count;
use tokio::sync::Notify;

use super::{
    message::Message,
    new_cases,
    state::{FILE_BYTES_MAX, State},
};
use crate::{
    Error, ErrorKind,
    serve::{blocking, cases::Cases, lock, site::owner_only},
};

const FILE: &str = "webhook.json";
/// The next version of the file while it is being written.
const NEXT: &str = ".webhook.next";
const LOCK: &str = ".webhook.lock";

pub struct Outbox {
    folder: PathBuf,
    /// Never locked while the disk or the network is waited for, since pages read it.
    state: Mutex<State>,
    /// Locked while the file is written.
    saving: Mutex<()>,
    /// Why the file is behind `state`.
    save_failure: Mutex<Option<String>>,
    /// Why the first pending message has not been posted.
    post_failure: Mutex<Option<String>>,
    changed: Notify,
    /// Keeps a second desk from posting the same messages, and from overwriting the file.
    lock: File,
}

impl Outbox {
    /// Reads the file in the desk's folder. If there is none, it makes one in which all present cases are old.
    pub(in crate::serve) fn open(folder: &Path, cases: &Cases) -> Result<Self, Error> {
        let path = folder.join(FILE);
        let failure = |error: io::Error| Error::caused_by(ErrorKind::Io, error).context(path.display()).at(&path);
        let lock = take_lock(&folder.join(LOCK)).map_err(failure)?;
        let mut bytes = Vec::new();
        let mut state =
            match File::open(&path).and_then(|it| it.take(FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)) {
                Ok(_) => State::parse(&bytes).map_err(|cause| {
                    let advice =
                        "mend it or put a backup in its place, or move it away to post only what happens from now on";
                    Error::config(format_args!("{}: {cause}; {advice}", path.display())).at(&path)
                })?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    let state = new_cases::first_state(cases);
                    write(folder, &state.to_bytes()).map_err(failure)?;
                    state
                }
                Err(error) => return Err(failure(error)),
            };
        state.retry_refused();
        Ok(Self {
            folder: folder.into(),
            state: Mutex::new(state),
            saving: Mutex::default(),
            save_failure: Mutex::default(),
            post_failure: Mutex::default(),
            changed: Notify::new(),
            lock,
        })
    }

    /// The state. After changing it, call [`save`](Self::save).
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Writes the file, and wakes the sender. Posting goes on if that fails, since a full disk is trouble to tell of.
    pub(super) async fn save(self: &Arc<Self>) {
        let outbox = self.clone();
        let _ = blocking(move || {
            let _turn = lock(&outbox.saving);
            let bytes = outbox.state().to_bytes();
            let failure = write(&outbox.folder, &bytes).err().map(|error| {
                let path = outbox.folder.join(FILE);
                format!("cannot write {}, so a restart may repeat the webhook's messages: {error}", path.display())
            });
            replace_and_log(&outbox.save_failure, failure);
            Ok(())
        })
        .await;
        self.changed.notify_one();
    }

    /// Writes the file if the last attempt has failed.
    pub(super) async fn save_if_behind(self: &Arc<Self>) {
        if lock(&self.save_failure).is_some() {
            self.save().await;
        }
    }

    /// Waits for a pending message. It stays pending.
    pub(super) async fn first(&self) -> Message {
        loop {
            if let Some(message) = self.state().pending.front() {
                return message.clone();
            }
            self.changed.notified().await;
        }
    }

    /// Sets why nothing can be posted now, or that it can. A change is logged.
    pub(super) fn set_post_failure(&self, failure: Option<String>) {
        let works = failure.is_none();
        if replace_and_log(&self.post_failure, failure) && works {
            tracing::info!(target: "tickreel", "the webhook works again");
        }
    }

    /// What staff should know about the webhook, as clauses. Empty while it works.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::from_iter(lock(&self.post_failure).clone());
        notices.extend(lock(&self.save_failure).clone());
        let refused = self.state().refused.len();
        if refused > 0 {
            let refused = count(refused as u64, "message");
            notices.push(format!("the webhook has refused {refused}, which the desk tries again when it is restarted"));
        }
        notices
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        // A child process that another thread is starting may have a copy of the descriptor, so closing is not enough.
        let _ = self.lock.unlock();
    }
}

/// Stores a failure and logs it, unless it is the same as before. Gives whether it differs.
fn replace_and_log(slot: &Mutex<Option<String>>, failure: Option<String>) -> bool {
    let differs = std::mem::replace(&mut *lock(slot), failure.clone()) != failure;
    if let Some(failure) = failure.filter(|_| differs) {
        tracing::warn!(target: "tickreel", "{failure}");
    }
    differs
}

fn take_lock(path: &Path) -> io::Result<File> {
    let file = owner_only().write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(error) if files::is_contended(&error) => Err(io::Error::other("another desk with a webhook is using it")),
        Err(error) => Err(error.into()),
    }
}

/// Replaces the file in one step, so that a crash leaves the old one or the new one.
fn write(folder: &Path, bytes: &[u8]) -> io::Result<()> {
    let next = folder.join(NEXT);
    let mut file = owner_only().write(true).create(true).truncate(true).open(&next)?;
    file.write_all(bytes).and_then(|()| files::sync_file(&file))?;
    // Some shares cannot rename a file that is open.
    drop(file);
    files::replace(&next, &folder.join(FILE)).and_then(|()| files::sync_folder(folder))
}
