//! One demo as it is served: what has been read of its file, and how much of that each audience may have.

mod intake;
mod schedule;

use std::{
    fs, io,
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use tickreel_format::raw::{chain::Hasher, seal::index_to_bytes};
use tickreel_player::{FileSource, Source};
use tokio::sync::watch;

pub(super) use self::schedule::{Edge, Ending, due_after};
use self::{intake::Intake, schedule::Schedule};
use crate::store::read_from;

/// Who asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Viewer {
    Public,
    Staff,
}

/// A file's size and date, which change when it does.
pub(super) type Stamp = (u64, SystemTime);

pub(super) fn stamp(file: &fs::Metadata) -> io::Result<Stamp> {
    Ok((file.len(), file.modified()?))
}

/// Whether a feed is still that of the file at its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    There,
    Deleted,
    Replaced,
}

pub(super) struct Feed {
    path: PathBuf,
    file: FileSource,
    delay: Duration,
    /// By viewer, as are the edges.
    ids: [String; 2],
    edges: watch::Sender<[Edge; 2]>,
    state: Mutex<State>,
}

struct State {
    intake: Intake,
    schedule: Schedule,
    /// What the file was when it had ended.
    last_stamp: Option<Stamp>,
    /// The index that each viewer got last, with its number of segments.
    indexes: [Option<(usize, Bytes)>; 2],
}

impl Feed {
    /// Reads all that the file has.
    pub fn load(path: PathBuf, delay: Duration) -> io::Result<Self> {
        let file = FileSource::open(&path).map_err(io::Error::other)?;
        let (may_grow, size) = (file.may_grow()?, file.size()?);
        // Asked after the size, so that no byte is younger. Nothing tells when the earlier ones came.
        let found = fs::metadata(&path)?;
        let (modified, due) = (found.modified()?, due_after(found.modified()?, delay));
        let intake = Intake::start(&file, size, &path)?;
        // The header comes with the file, and a match must not vanish from the list with each restart.
        let header_due = due_after(found.created().map_or(modified, |created| created.min(modified)), delay);
        let schedule = Schedule::new(header_due.min(due), intake.edge());
        // A copy that takes the name is of the same recording, and has other bytes.
        let born = found.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        let id = |viewer: u8| {
            let hasher = Hasher::new("view").part(intake.root().as_bytes()).part(&[viewer]);
            hasher.part(&born.unwrap_or_default().as_nanos().to_le_bytes()).finish().to_string()[..16].into()
        };
        let ids = [id(0), id(1)];
        let state = Mutex::new(State { intake, schedule, last_stamp: None, indexes: [None, None] });
        let feed = Self { path, file, delay, ids, edges: watch::Sender::default(), state };
        feed.take_in(&mut feed.state(), size, may_grow, due, Some(stamp(&found)?))?;
        Ok(feed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads what the file has gained, and releases what is due.
    pub fn refresh(&self) -> io::Result<Presence> {
        let mut state = self.state();
        let may_grow = state.last_stamp.is_none() && self.file.may_grow()?;
        let (size, found) = (self.file.size()?, fs::symlink_metadata(&self.path).and_then(|found| stamp(&found)).ok());
        let is_same = |found: Stamp| match state.last_stamp {
            Some(last) => Ok(last == found),
            None => self.file.size().map(|later| (size..=later).contains(&found.0)),
        };
        if !found.map_or(Ok(true), is_same)? || !state.intake.is_unchanged(&self.file) {
            return Ok(Presence::Replaced);
        }
        self.take_in(&mut state, size, may_grow, Instant::now() + self.delay, found)?;
        Ok(if found.is_some() { Presence::There } else { Presence::Deleted })
    }

    fn take_in(
        &self,
        state: &mut State,
        size: u64,
        may_grow: bool,
        due: Instant,
        found: Option<Stamp>,
    ) -> io::Result<()> {
        let State { intake, schedule, last_stamp, .. } = state;
        if last_stamp.is_none() {
            intake.read(&self.file, size, may_grow, |edge| schedule.add(due, edge))?;
            *last_stamp = intake.edge().ending.map(|_| (size, found.map_or(SystemTime::UNIX_EPOCH, |(_, date)| date)));
        }
        let edges = [schedule.release(Instant::now()), intake.staff_edge(size)];
        self.edges.send_if_modified(|known| std::mem::replace(known, edges) != edges);
        Ok(())
    }

    pub fn id(&self, viewer: Viewer) -> &str {
        &self.ids[viewer as usize]
    }

    pub fn edge(&self, viewer: Viewer) -> Edge {
        self.edges.borrow()[viewer as usize]
    }

    /// Whether everyone has all that there will ever be.
    pub fn is_settled(&self) -> bool {
        self.edge(Viewer::Public).ending.is_some()
    }

    /// Waits until the viewer may have more than `size` bytes, or never will.
    pub async fn grown_past(&self, viewer: Viewer, size: u64) {
        let is_news = |edges: &[Edge; 2]| edges[viewer as usize].size > size || edges[viewer as usize].ending.is_some();
        let _ = self.edges.subscribe().wait_for(is_news).await;
    }

    pub fn memory_bytes(&self) -> usize {
        self.state().intake.memory_bytes()
    }

    /// This is the only way out for a demo's bytes, so it checks for itself that they are released.
    pub fn read(&self, viewer: Viewer, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        if bytes.end > self.edge(viewer).size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let state = self.state();
        let mut read = vec![0; (bytes.end - bytes.start) as usize];
        match viewer {
            Viewer::Public => state.intake.view.read_at(&self.file, bytes.start, &mut read)?,
            Viewer::Staff => read = read_from(&self.file, bytes)?,
        }
        // Afterwards: in a file that has been written over, the public's splices could be anything.
        if state.intake.is_unchanged(&self.file) { Ok(read) } else { Err(io::Error::other("the file has changed")) }
    }

    /// The index of the whole segments that are released.
    pub fn index(&self, viewer: Viewer) -> Bytes {
        let count = self.edge(viewer).segments;
        let State { intake, indexes, .. } = &mut *self.state();
        let known = indexes[viewer as usize].take().filter(|(known, _)| *known == count);
        let make = || {
            let segments = intake.indexable(count);
            let index = if viewer == Viewer::Public { &intake.view.index(segments) } else { segments };
            (count, index_to_bytes(&intake.root(), index).into())
        };
        indexes[viewer as usize].insert(known.unwrap_or_else(make)).1.clone()
    }
}

/// A feed as one viewer has it at one moment.
pub(super) struct Released {
    pub feed: Arc<Feed>,
    pub viewer: Viewer,
    pub size: u64,
}

impl Source for Released {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.feed.read(self.viewer, offset..offset + buffer.len() as u64).map(|read| buffer.copy_from_slice(&read))
    }

    fn index(&self) -> Option<Vec<u8>> {
        Some(self.feed.index(self.viewer).into())
    }
}
