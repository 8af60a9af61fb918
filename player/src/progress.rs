//! The files that a stepwise opening or verification has yet to read, and how far it is.

use std::collections::VecDeque;

use crate::{Error, ErrorKind, PartSource, input::Input};

/// How far an [`Opening`](crate::Opening) or a [`Verification`](crate::Verification) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    done_bytes: u64,
    total_bytes: u64,
}

impl Progress {
    /// The bytes that have been read, or found not to need reading. This never falls, and ends at the total.
    pub fn done_bytes(&self) -> u64 {
        self.done_bytes
    }

    /// The size of all the files. It is complete after the first step that does not fail.
    pub fn total_bytes(&self) -> u64 {
        self.total_bytes
    }
}

pub(crate) struct FileQueue {
    files: VecDeque<(PartSource, Input<'static>)>,
    /// How many files, from the back, have not been asked for their size.
    unmeasured: usize,
    finished_bytes: u64,
}

impl FileQueue {
    pub fn new(parts: impl IntoIterator<Item = PartSource>) -> Self {
        let files: VecDeque<_> = parts.into_iter().map(|part| (part.clone(), Input::new(part))).collect();
        Self { unmeasured: files.len(), files, finished_bytes: 0 }
    }

    /// The file to work on; `None` once all are finished. The first call asks every file for its size.
    pub fn current(&mut self) -> Result<Option<&mut (PartSource, Input<'static>)>, Error> {
        let first_unmeasured = self.files.len() - self.unmeasured;
        for (part, input) in self.files.range_mut(first_unmeasured..) {
            match input.measure() {
                Err(error) if error.kind() == ErrorKind::NotReady => return Err(error.in_file(part.path())),
                // Any other error comes again when the file is read, if it has to be read at all.
                _ => self.unmeasured -= 1,
            }
        }
        Ok(self.files.front_mut())
    }

    pub fn finish_current(&mut self) {
        if let Some((_, input)) = self.files.pop_front() {
            self.finished_bytes = self.finished_bytes.saturating_add(input.size);
        }
    }

    /// The progress when the current file has been read up to `offset`.
    pub fn progress(&self, offset: u64) -> Progress {
        let sizes = self.files.iter().map(|(_, input)| input.size);
        let total_bytes = sizes.fold(self.finished_bytes, u64::saturating_add);
        Progress { done_bytes: self.finished_bytes.saturating_add(offset), total_bytes }
    }
}
