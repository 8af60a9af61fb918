//! One demo as it is served: what has been scanned of its file, and how much of that each viewer may have.
//!
//! Staff get the file itself, as soon as it is scanned. The public gets a redacted view of it, after the delay.

mod no_demo;
mod original;
mod schedule;
mod stamp;

use std::{
    io,
    ops::Range,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use bytes::Bytes;
use tickreel_format::{RecordingId, signing::Hasher};
use tickreel_player::{RedactedView, Source};
use tokio::sync::watch;

use self::schedule::Schedule;
pub(super) use self::{
    no_demo::NoDemo,
    original::Original,
    schedule::{Edge, Ending, due_after},
    stamp::{Identity, Stamp},
};
use super::lock;
use crate::store::read_from;

/// The kind of error with which a feed refuses to read a file that has been overwritten.
pub(super) const OVERWRITTEN: io::ErrorKind = io::ErrorKind::InvalidData;

/// Who is asking for a demo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Viewer {
    Public,
    Staff,
}

/// What has become of the file that a feed was loaded from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    There,
    Deleted,
    Replaced,
}

pub(super) struct Feed {
    pub recording_id: RecordingId,
    file: Arc<dyn Original>,
    delay: Duration,
    /// The id that each viewer sees in URLs. This and the edges are indexed by [`Viewer`].
    ids: [String; 2],
    edges: watch::Sender<[Edge; 2]>,
    state: Mutex<State>,
}

struct State {
    view: RedactedView,
    schedule: Schedule,
    /// The file's size when it was last scanned.
    scanned_size: u64,
    /// The file's stamp when the demo ended, unless it was deleted by then, and how it ended; `None` while it is live.
    ended: Option<(Option<Stamp>, Ending)>,
    /// The index that each viewer got last, with its number of segments.
    indexes: [Option<(usize, Bytes)>; 2],
}

impl State {
    /// How far the public could read without a delay.
    fn edge(&self) -> Edge {
        Edge { size: self.view.size(), segments: self.view.whole_segments(), ending: self.ended.map(|(_, how)| how) }
    }
}

impl Feed {
    /// Scans all that the file has. A file without a sound header is not found, nor is a client's recording.
    pub fn load(file: Arc<dyn Original>, delay: Duration) -> io::Result<Self> {
        let (may_grow, size) = (file.may_grow()?, file.size()?);
        // The date is taken after the size, so no byte is younger than it. Nothing tells when the earlier bytes came.
        let stamp = file.stamp_at_name()?;
        if stamp.identity != file.identity() {
            return Err(io::Error::other("it was replaced while it was being opened"));
        }
        // Windows and network shares may not update a file's date until its writer closes it.
        let modified = stamp.modified;
        let due = if may_grow { Instant::now() + delay } else { due_after(modified, delay) };
        let view = RedactedView::open(file.clone(), size).map_err(NoDemo::unless_unreadable)?;
        NoDemo::check(view.header())?;
        // The header is as old as the file. Were it held back like the rest, each restart would hide a running match.
        let header_due = due_after(stamp.created.map_or(modified, |created| created.min(modified)), delay);
        let schedule = Schedule::new(header_due.min(due), Edge { size: view.size(), ..Edge::default() });
        // The copy's number is in the id because an edited copy that replaces the file has the same header.
        let id = |viewer: u8| {
            let hasher = Hasher::new("view").part(view.header_hash().as_bytes()).part(&[viewer]);
            hasher.part(&stamp.copy().to_le_bytes()).finish().to_string()[..16].into()
        };
        let ids = [id(0), id(1)];
        let recording_id = view.header().recording_id();
        let state = Mutex::new(State { view, schedule, scanned_size: 0, ended: None, indexes: [None, None] });
        let feed = Self { recording_id, file, delay, ids, edges: watch::Sender::default(), state };
        feed.take_in(&mut lock(&feed.state), size, may_grow, due, Some(stamp))?;
        Ok(feed)
    }

    /// Reads what the file has gained, and releases what is due.
    pub fn refresh(&self) -> io::Result<Presence> {
        let mut state = lock(&self.state);
        let may_grow = state.ended.is_none() && self.file.may_grow()?;
        let (size, found) = (self.file.size()?, self.file.stamp_at_name().ok());
        let is_same_file = match (found, state.ended) {
            (None, _) => true,
            (Some(found), _) if found.identity != self.file.identity() => false,
            (Some(found), Some((last, _))) if self.is_settled() => last == Some(found),
            // A new hard link or mode changes the stamp too. Loading the file anew for that would stall its spectators.
            (Some(found), Some((last, _))) => {
                last.is_some_and(|last| last.size == found.size && last.modified == found.modified)
            }
            // The open file may have grown meanwhile, so the size at its path must lie between two of its own.
            (Some(found), None) => (size..=self.file.size()?).contains(&found.size),
        };
        if !is_same_file || !self.is_current(&state)? {
            return Ok(Presence::Replaced);
        }
        self.take_in(&mut state, size, may_grow, Instant::now() + self.delay, found)?;
        Ok(if found.is_some() { Presence::There } else { Presence::Deleted })
    }

    /// Whether the file still holds what was scanned.
    fn is_current(&self, state: &State) -> io::Result<bool> {
        Ok(!self.file.can_be_overwritten() || state.view.is_current()?)
    }

    /// Scans the file's first `size` bytes, schedules what is new for `due`, and publishes both viewers' edges.
    fn take_in(
        &self,
        state: &mut State,
        size: u64,
        may_grow: bool,
        due: Instant,
        found: Option<Stamp>,
    ) -> io::Result<()> {
        if state.ended.is_none() {
            let known = state.edge();
            if size != state.scanned_size && state.view.damage().is_none() {
                state.view.scan_to(size).map_err(io::Error::other)?;
                state.scanned_size = size;
                if let Some(damage) = state.view.damage() {
                    let (path, offset) = (self.file.label(), state.view.original_size());
                    tracing::warn!(target: "tickreel", "{path}: the public gets it only up to byte {offset}: {}", damage.cause());
                }
            }
            if state.view.is_sealed() || !may_grow {
                state.view.close();
                let fingerprint = state.view.fingerprint();
                let check = u64::from_le_bytes(std::array::from_fn(|i| fingerprint.as_bytes()[i]));
                let stamp = found.map(|found| found.with_size(size));
                state.ended = Some((stamp, Ending { is_sealed: state.view.is_sealed(), check }));
            }
            if state.edge() != known {
                state.schedule.add(due, state.edge());
            }
        }
        // Once the demo has ended, staff get even the bytes that could not be scanned.
        let staff_size = if state.ended.is_some() { size } else { state.view.original_size() };
        let edges = [state.schedule.release(Instant::now()), Edge { size: staff_size, ..state.edge() }];
        self.edges.send_if_modified(|known| std::mem::replace(known, edges) != edges);
        Ok(())
    }

    /// Releases what is due without touching the disk, and returns when more will be due.
    pub fn release(&self) -> Option<Instant> {
        let mut state = lock(&self.state);
        let edge = state.schedule.release(Instant::now());
        self.edges.send_if_modified(|edges| std::mem::replace(&mut edges[Viewer::Public as usize], edge) != edge);
        state.schedule.next_due()
    }

    /// Whether the file will gain nothing more, although the public may still be waiting for some of it.
    pub fn has_ended(&self) -> bool {
        self.edge(Viewer::Staff).ending.is_some()
    }

    pub fn id(&self, viewer: Viewer) -> &str {
        &self.ids[viewer as usize]
    }

    pub fn edge(&self, viewer: Viewer) -> Edge {
        self.edges.borrow()[viewer as usize]
    }

    /// Whether the demo has ended and all of it is released to the public.
    pub fn is_settled(&self) -> bool {
        self.edge(Viewer::Public).ending.is_some()
    }

    /// Waits until the viewer may have more than `size` bytes, or never will.
    pub async fn grown_past(&self, viewer: Viewer, size: u64) {
        let is_news = |edges: &[Edge; 2]| edges[viewer as usize].size > size || edges[viewer as usize].ending.is_some();
        let _ = self.edges.subscribe().wait_for(is_news).await;
    }

    pub fn memory_bytes(&self) -> usize {
        lock(&self.state).view.memory_bytes()
    }

    /// Reads bytes of the viewer's copy. Every response gets its bytes here, so this checks that they are released.
    pub fn read(&self, viewer: Viewer, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        if bytes.end > self.edge(viewer).size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let state = lock(&self.state);
        let mut read = vec![0; (bytes.end - bytes.start) as usize];
        match viewer {
            Viewer::Public => state.view.read_at(bytes.start, &mut read)?,
            Viewer::Staff => read = read_from(&self.file, bytes)?,
        }
        // Checked after reading: in a file that was overwritten, the places that were public could hold anything.
        if self.is_current(&state)? { Ok(read) } else { Err(io::Error::new(OVERWRITTEN, "the file has changed")) }
    }

    /// The index of the whole segments that are released.
    pub fn index(&self, viewer: Viewer) -> Bytes {
        let count = self.edge(viewer).segments;
        let State { view, indexes, .. } = &mut *lock(&self.state);
        if let Some((known, index)) = &indexes[viewer as usize]
            && *known == count
        {
            return index.clone();
        }
        let index = Bytes::from(if viewer == Viewer::Public { view.index(count) } else { view.original_index(count) });
        indexes[viewer as usize] = Some((count, index.clone()));
        index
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
