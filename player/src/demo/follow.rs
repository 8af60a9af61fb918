//! Keeps up with a match that is still being recorded.

use std::{
    fmt,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::{Demo, Opened, join::Joiner};
use crate::{Error, ErrorKind, PartSource, Source, input::EMPTY};

/// A recorder starts the next part as it seals one. If that has not come after this long, it died in between.
const NEXT_PART_WAIT: Duration = Duration::from_secs(10);
const NEXT_PART_POLL: Duration = Duration::from_millis(200);

/// Follows a match that is still being recorded, across its parts, and gives an ever longer [`Demo`] of it.
///
/// That is [live](Demo::is_live) until the match is sealed, its writer has died, or reading fails. A failure is the last
/// demo's [`damage`](Demo::damage). A match that is over is simply opened.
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
    /// Its last part has been seen to be in the making, so the next one is worth waiting for.
    was_live: bool,
    /// The part after the last, until it has a chunk that shows whether it chains on.
    next: Option<PartSource>,
    awaited_since: Option<Instant>,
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
        if !follower.demo.is_live() && !rest.is_empty() {
            rest.into_iter().try_for_each(|part| joiner.add(part))?;
            follower.demo = joiner.snapshot(false);
        }
        Ok(follower)
    }

    /// Follows a part and those that its source [has after it](Source::open_part). It waits for the header.
    pub fn new(first: PartSource) -> Result<Self, Error> {
        let joiner = loop {
            let may_grow = first.may_grow().unwrap_or(false);
            match Joiner::new(first.clone()) {
                Err(error) if may_grow && lacks_header(&error) => first.wait().map_err(failed)?,
                opened => break opened?,
            }
        };
        let mut state = State { joiner, was_live: false, next: None, awaited_since: None };
        let (_, live) = state.look();
        Ok(Self { demo: state.joiner.snapshot(live), state })
    }

    /// The match as far as it has been read.
    pub fn demo(&self) -> &Demo {
        &self.demo
    }

    /// Waits a moment, reads what has come, and says whether there is a new [`demo`](Self::demo).
    ///
    /// The moment is 50 ms for a file, and up to a minute for a server that has gone silent: keep it off a frame.
    pub fn wait(&mut self) -> bool {
        if !self.demo.is_live() {
            return false;
        }
        let waited = match &self.state.next {
            Some(next) => next.wait(),
            None if self.state.joiner.last.is_unfinished() => self.state.joiner.source.wait(),
            None => {
                thread::sleep(NEXT_PART_POLL);
                Ok(())
            }
        };
        self.state.joiner.failure = waited.err().map(failed);
        self.refresh()
    }

    /// Like [`wait`](Self::wait), but it reads only what the source has already.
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
    /// Reads on, and says whether there was more, and whether more may come.
    fn look(&mut self) -> (bool, bool) {
        let mut has_grown = false;
        let live = self.read_on(&mut has_grown).map_err(|error| self.joiner.failure = Some(error));
        self.was_live = live == Ok(true) && self.joiner.failure.is_none();
        (has_grown, self.was_live)
    }

    fn read_on(&mut self, has_grown: &mut bool) -> Result<bool, Error> {
        loop {
            let Joiner { source, last, .. } = &mut self.joiner;
            if last.is_unfinished() {
                // Asked first, so that what a dying writer has left is not missed.
                let may_grow = source.may_grow().map_err(failed)?;
                *has_grown |= last.read_on(source)?;
                if last.is_unfinished() {
                    return Ok(may_grow);
                }
            }
            if self.joiner.source.is_alone || !self.joiner.awaits_part() {
                return Ok(false);
            }
            let Some(next) = self.next.take().map_or_else(|| self.joiner.next_part(), |next| Ok(Some(next)))? else {
                let is_fresh = self.was_live || self.joiner.source.may_grow().map_err(failed)?;
                return Ok(is_fresh && self.awaited_since.get_or_insert_with(Instant::now).elapsed() < NEXT_PART_WAIT);
            };
            let may_grow = next.may_grow().unwrap_or(false);
            let opened = Opened::read(&next);
            let is_empty = match &opened {
                Ok(opened) => opened.is_unfinished() && opened.contents.segments.is_empty(),
                Err(error) => lacks_header(error),
            };
            if is_empty && may_grow {
                self.next = Some(next);
                return Ok(true);
            }
            self.joiner.add_opened(next, opened)?;
            (*has_grown, self.awaited_since) = (true, None);
        }
    }
}

fn lacks_header(error: &Error) -> bool {
    error.kind() == ErrorKind::Unfinished || error.cause() == EMPTY
}

fn failed(error: std::io::Error) -> Error {
    Error::io("follow it", &error)
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follower").field("demo", &self.demo).finish_non_exhaustive()
    }
}
