//! Reads all of a demo, and reports whether it is intact, whether it is complete, and what vouches for it.

mod check;
mod parts;
mod report;
mod verifier;
mod witness;

use std::fmt;

pub use check::{Check, CheckFailure, CheckKind, Checks};
pub use report::{Report, Verdict};

pub(crate) use self::witness::Witness;
use self::{parts::MatchParts, verifier::Verifier};
use crate::{Error, PartSource, Progress, Source, input::Input, progress::FileQueue, source::Borrowed};

/// Hashes and decodes everything, compares the seal with what is really there, and makes the requested checks.
///
/// Damage is a finding in the report. An error means that the source could not be read, is no demo, or is of a newer
/// format. It holds one chunk and the index in memory. A [`Verification`] does the same work in steps.
///
/// ```no_run
/// use tickreel_player::{Checks, Evidence, FileSource, Verdict, verify};
///
/// let evidence = Evidence::parse(std::fs::read("ban-4711.json")?)?;
/// let report = verify(&FileSource::open("match.reel")?, &Checks::new().evidence(evidence))?;
/// assert_eq!(report.verdict(), Verdict::Whole);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(source: &dyn Source, checks: &Checks) -> Result<Report, Error> {
    let mut input = Input::new(Borrowed(source));
    let mut verifier = Verifier::new(checks.clone());
    while !verifier.step(&mut input)? {}
    Ok(verifier.report())
}

/// Like [`verify`], for the parts of a match, given in order. The report also lists each [part](Report::parts).
///
/// - It continues past a missing or damaged part. A match that [lacks parts](Report::lacks_parts) after the first one
///   given is incomplete. A lone part is not, if the hash or the evidence is that of its own seal.
/// - A match is also incomplete if its first file is a [later part](Report::later_part) than its name says.
/// - A final hash holds if a part has it, and vouches only for that part. Evidence may reach across parts.
/// - A file that is no part of the first one's match is a [stray](Report::strays), and is not checked.
/// - A file that cannot be read is an error, unless the match is known to end before that file.
///
/// ```no_run
/// use tickreel_player::{Checks, PartSource, verify_match};
///
/// let report = verify_match(&PartSource::find("match.reel"), &Checks::new())?;
/// println!("{}, in {} parts", report.verdict().name(), report.parts().len());
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub fn verify_match(sources: &[PartSource], checks: &Checks) -> Result<Report, Error> {
    let mut verification = Verification::of_match(sources.iter().cloned(), checks);
    loop {
        if let Some(report) = verification.step()? {
            return Ok(report);
        }
    }
}

/// Verifies a demo in small steps, for a caller that must not block or wants to show progress.
///
/// It owns its sources, and uses no thread or clock. Drop it to cancel.
///
/// ```no_run
/// use tickreel_player::{Checks, ErrorKind, PartSource, Verification};
///
/// let mut verification = Verification::of_match(PartSource::find("match.reel"), &Checks::new());
/// let report = loop {
///     match verification.step() {
///         Ok(Some(report)) => break report,
///         Ok(None) => println!("{} bytes done", verification.progress().done_bytes()),
///         Err(error) if error.kind() == ErrorKind::NotReady => { /* Come back once the source has the bytes. */ }
///         Err(error) => return Err(error),
///     }
/// };
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub struct Verification {
    files: FileQueue,
    verifier: Verifier,
    /// `None` if one file is verified by itself.
    parts: Option<MatchParts>,
}

impl Verification {
    /// Starts to verify one file, as [`verify`] does. Nothing is read yet.
    pub fn of_file(source: impl Source + 'static, checks: &Checks) -> Self {
        Self { parts: None, ..Self::of_match([PartSource::new("", source)], checks) }
    }

    /// Starts to verify the parts of a match, given in order, as [`verify_match`] does. Nothing is read yet.
    pub fn of_match(parts: impl IntoIterator<Item = PartSource>, checks: &Checks) -> Self {
        Self {
            files: FileQueue::new(parts),
            verifier: Verifier::new(checks.clone()),
            parts: Some(MatchParts::default()),
        }
    }

    /// Reads and checks a header or one block, and returns the report once there is nothing left to read.
    ///
    /// After [`NotReady`](crate::ErrorKind::NotReady) or [`Io`](crate::ErrorKind::Io), call it again to repeat the read
    /// that failed: no progress is lost. Any other result but `Ok(None)` is final, and further calls repeat it.
    pub fn step(&mut self) -> Result<Option<Report>, Error> {
        let Some((source, input)) = self.files.current()? else {
            return match &self.parts {
                Some(parts) => parts.report(&self.verifier).map(Some),
                None => Ok(Some(self.verifier.report())),
            };
        };
        let is_finished = match &mut self.parts {
            Some(parts) => parts.step(&mut self.verifier, source, input),
            None => self.verifier.step(input),
        };
        if is_finished.map_err(|error| error.in_file(source.path()))? {
            self.files.finish_current();
        }
        Ok(None)
    }

    /// How far the verification is.
    pub fn progress(&self) -> Progress {
        self.files.progress(self.verifier.offset())
    }
}

impl fmt::Debug for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verification").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
