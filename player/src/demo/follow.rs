//! Keeps up with a match that is still being recorded.

use std::{fmt, io, path::Path, time::Duration};

use web_time::Instant;

use super::{
    Demo,
    contents::{Opened, Opener},
    join::Joiner,
};
use crate::{Error, ErrorKind, PartSource, Source, input::Input, source::pause};

/// A recorder starts the next part as it seals one. If the next part has not come after this long, the recorder died
/// in between.
const NEXT_PART_WAIT: Duration = Duration::from_secs(10);
const NEXT_PART_POLL: Duration = Duration::from_millis(200);

/// Follows a match that is still being recorded, across its parts, and gives an ever longer [`Demo`] of it.
///
/// The demo is [live](Demo::is_live) until the match is sealed, its writer has died, or reading fails. A failure is the
/// last demo's [`damage`](Demo::damage). A source that is [not ready](ErrorKind::NotReady) is no failure: the next call
/// continues from the same place. A match that is over is simply opened.
///
/// ```no_run
/// use tickreel_player::Follower;
///
/// let mut follower = Follower::open("match.reel")?;
/// let mut reader = follower.demo().read();
/// loop {
///     for entry in reader.by_ref() {
///         println!("{:?}", entry?);
///     }
///     if !follower.demo().is_live() {
///         break;
///     }
///     if follower.wait() {
///         reader.extend(follower.demo().clone())?;
///     }
/// }
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub struct Follower {
    state: State,
    demo: Demo,
}

struct State {
    joiner: Joiner,
    /// The bytes of the joiner's last part.
    input: Input<'static>,
    /// Whether the last part has been seen to grow, so that the part after it is worth waiting for.
    was_live: bool,
    /// The part after the last, until it has a chunk that shows whether it chains on.
    next: Option<NewPart>,
    /// When the next part was first found missing.
    awaited_since: Option<Instant>,
}

/// A part that is being opened, and that its recorder may only just have created.
struct NewPart {
    source: PartSource,
    input: Input<'static>,
    opener: Opener,
    /// The source's answer from before its size was taken, so that nothing is missed that a dying writer has left.
    may_grow: Option<io::Result<bool>>,
}

impl NewPart {
    fn new(source: PartSource) -> Self {
        Self { input: Input::new(source.clone()), source, opener: Opener::default(), may_grow: None }
    }

    /// Opens the part. It returns `None`, and starts afresh next time, if the part may grow and has no header yet, or
    /// no chunk when `needs_chunk`. After "not ready" it continues from where it was.
    fn open(&mut self, needs_chunk: bool) -> Result<Option<Opened>, Error> {
        self.may_grow.get_or_insert_with(|| self.source.may_grow());
        let opened = self.opener.finish(&mut self.input);
        let is_too_short = match &opened {
            Ok(opened) => needs_chunk && opened.is_unfinished() && opened.contents.segments.is_empty(),
            Err(error) => {
                error.kind() == ErrorKind::Unfinished || (error.kind() == ErrorKind::NotADemo && self.input.size == 0)
            }
        };
        if is_too_short {
            let before = std::mem::replace(self, Self::new(self.source.clone()));
            if before.may_grow.transpose().map_err(failed)? == Some(true) {
                return Ok(None);
            }
        }
        opened.map(Some)
    }
}

impl Follower {
    /// Follows a file and the parts after it. Files that do not chain on are as with [`Demo::open`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let first = PartSource::open(path)?;
        let mut follower = Self::new(first)?;
        let joiner = &mut follower.state.joiner;
        let taken = joiner.source.number().saturating_add(joiner.strays.len() as u32);
        let mut rest = joiner.source.later_files();
        rest.retain(|part| part.number() > taken);
        // A part that could not be read is the demo's damage already, and is no stray.
        let is_unreadable = joiner.failure.as_ref().is_some_and(Error::is_read_failure);
        if !follower.demo.is_live() && !rest.is_empty() && !is_unreadable {
            for part in rest {
                if !joiner.reject_after_stray(&part) {
                    joiner.add(part.clone(), Opener::default().finish(&mut Input::new(part)))?;
                }
            }
            follower.demo = joiner.snapshot(false);
        }
        Ok(follower)
    }

    /// Follows a part and those that its source [has after it](Source::open_part). It waits until the
    /// first part has its header.
    pub fn new(first: PartSource) -> Result<Self, Error> {
        Self::opening(first)()
    }

    /// [`new`](Self::new) as a function that continues from where it was when it is called again after "not ready".
    #[doc(hidden)]
    pub fn opening(first: PartSource) -> impl FnMut() -> Result<Self, Error> {
        let mut part = NewPart::new(first.clone());
        move || {
            let opened = loop {
                if let Some(opened) = part.open(false).transpose() {
                    break opened;
                }
                first.wait().map_err(|error| failed(error).in_file(first.path()))?;
            };
            let joiner = Joiner::new(first.clone(), opened)?;
            let input = std::mem::replace(&mut part, NewPart::new(first.clone())).input;
            let mut state = State { joiner, input, was_live: false, next: None, awaited_since: None };
            let (_, live) = state.look();
            Ok(Self { demo: state.joiner.snapshot(live), state })
        }
    }

    /// The match as far as it has been read.
    pub fn demo(&self) -> &Demo {
        &self.demo
    }

    /// Waits a moment, reads what has come, and says whether there is a new [`demo`](Self::demo).
    ///
    /// The wait is 50 ms for a file, and up to a minute for a server that has gone silent, so do not call this on the
    /// thread that draws frames.
    pub fn wait(&mut self) -> bool {
        if !self.demo.is_live() {
            return false;
        }
        let waited = match &self.state.next {
            Some(next) => next.source.wait(),
            None if self.state.joiner.last.is_unfinished() => self.state.joiner.source.wait(),
            None => {
                pause(NEXT_PART_POLL);
                Ok(())
            }
        };
        if let Err(error) = waited {
            self.state.note(failed(error));
        }
        self.refresh()
    }

    /// Like [`wait`](Self::wait), but without waiting: it reads only what the source has already.
    pub fn refresh(&mut self) -> bool {
        if !self.demo.is_live() {
            return false;
        }
        let (has_grown, live) = self.state.look();
        if has_grown || !live {
            self.demo = self.state.joiner.snapshot(live);
        }
        has_grown || !live
    }
}

impl State {
    /// Reads on, and says whether the match has grown and whether it is still live.
    fn look(&mut self) -> (bool, bool) {
        let mut has_grown = false;
        match self.read_on(&mut has_grown) {
            Ok(is_live) => self.was_live = is_live,
            Err(error) => {
                self.note(error);
                return (has_grown, self.joiner.failure.is_none());
            }
        }
        (has_grown, self.was_live && self.joiner.failure.is_none())
    }

    /// Ends the match with this error, unless the source is only not ready.
    fn note(&mut self, error: Error) {
        if error.kind() != ErrorKind::NotReady {
            let source = self.next.as_ref().map_or(&self.joiner.source, |next| &next.source);
            self.joiner.failure = Some(error.in_file(source.path()));
        }
    }

    /// Reads all that there is, and says whether more may come.
    fn read_on(&mut self, has_grown: &mut bool) -> Result<bool, Error> {
        loop {
            let Joiner { source, last, .. } = &mut self.joiner;
            if last.is_unfinished() {
                // Asked before reading, so that nothing is missed that a dying writer has left.
                let may_grow = source.may_grow().map_err(failed)?;
                *has_grown |= last.read_on(&mut self.input)?;
                if last.is_unfinished() {
                    return Ok(may_grow);
                }
            }
            if self.joiner.source.is_alone || !self.joiner.awaits_part() {
                return Ok(false);
            }
            if self.next.is_none() {
                self.next = self.joiner.source.next()?.map(NewPart::new);
            }
            let Some(next) = &mut self.next else {
                let is_fresh = self.was_live || self.joiner.source.may_grow().map_err(failed)?;
                return Ok(is_fresh && self.awaited_since.get_or_insert_with(Instant::now).elapsed() < NEXT_PART_WAIT);
            };
            let Some(opened) = next.open(true).transpose() else { return Ok(true) };
            self.joiner.add(next.source.clone(), opened)?;
            self.input = Input::new(self.joiner.source.clone());
            self.next = None;
            self.awaited_since = None;
            *has_grown = true;
        }
    }
}

fn failed(error: io::Error) -> Error {
    Error::io("follow it", error)
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follower").field("demo", &self.demo).finish_non_exhaustive()
    }
}
