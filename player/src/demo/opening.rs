//! Opens a file or a match in steps.

use std::fmt;

use super::{Demo, contents::Opener, join::Joiner};
use crate::{Error, PartSource, Progress, Source, progress::FileQueue};

/// Opens a demo in small steps, for a caller that must not block or wants to show progress. It uses no thread or clock.
///
/// A sealed file takes a few steps. A file without a seal takes one more for each chunk.
///
/// ```no_run
/// use tickreel_player::{ErrorKind, Opening, PartSource};
///
/// let mut opening = Opening::of_match(PartSource::find("match.reel"));
/// let demo = loop {
///     match opening.step() {
///         Ok(Some(demo)) => break demo,
///         Ok(None) => println!("{} bytes done", opening.progress().done_bytes()),
///         Err(error) if error.kind() == ErrorKind::NotReady => { /* Come back once the source has the bytes. */ }
///         Err(error) => return Err(error),
///     }
/// };
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub struct Opening {
    files: FileQueue,
    is_match: bool,
    opener: Opener,
    /// The parts so far; `None` until the first is open, and again once the demo is made.
    joiner: Option<Joiner>,
    demo: Option<Demo>,
}

impl Opening {
    /// Starts to open one file, as [`Demo::from_source`] does. Nothing is read yet.
    pub fn of_file(source: impl Source + 'static) -> Self {
        Self::of_lone(PartSource::new("", source))
    }

    /// Starts to open the parts of a match, given in order, as [`Demo::from_parts`] does. Nothing is read yet.
    pub fn of_match(parts: impl IntoIterator<Item = PartSource>) -> Self {
        Self { files: FileQueue::new(parts), is_match: true, opener: Opener::default(), joiner: None, demo: None }
    }

    /// Starts to open one file, whose path is only for errors.
    pub(super) fn of_lone(file: PartSource) -> Self {
        Self { is_match: false, ..Self::of_match([file]) }
    }

    /// Reads a header, a seal or one block, and returns the demo once there is nothing left to read.
    ///
    /// After [`NotReady`](crate::ErrorKind::NotReady) or [`Io`](crate::ErrorKind::Io), call it again to repeat the read
    /// that failed: no progress is lost. Any other result but `Ok(None)` is final, and further calls repeat it.
    pub fn step(&mut self) -> Result<Option<Demo>, Error> {
        let Some((source, input)) = self.files.current()? else {
            if let Some(joiner) = self.joiner.take() {
                self.demo = Some(if self.is_match { joiner.into_demo() } else { joiner.into_lone_file() });
            }
            return self.demo.clone().map(Some).ok_or_else(Error::no_parts);
        };
        if !self.joiner.as_mut().is_some_and(|joiner| joiner.reject_after_stray(source)) {
            let Some(opened) = self.opener.step(input).transpose() else { return Ok(None) };
            match &mut self.joiner {
                Some(joiner) => joiner.add(source.clone(), opened)?,
                None => self.joiner = Some(Joiner::new(source.clone(), opened)?),
            }
        }
        self.opener = Opener::default();
        self.files.finish_current();
        Ok(None)
    }

    /// How far the opening is.
    pub fn progress(&self) -> Progress {
        self.files.progress(self.opener.offset())
    }

    /// Does all the steps.
    pub(super) fn finish(mut self) -> Result<Demo, Error> {
        loop {
            if let Some(demo) = self.step()? {
                return Ok(demo);
            }
        }
    }
}

impl fmt::Debug for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
