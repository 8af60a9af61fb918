//! What is listed of a demo. It is read from the bytes that the viewer may have, so it cannot tell of others.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use serde::Serialize;
use tickreel_format::{Digest, Participant, RecordingId, SealReason};
use tickreel_player::{ChannelFilter, Demo, FileSource};

use super::{
    blocking,
    feed::{Edge, Released, Stamp, Viewer, due_after},
    library::Library,
};
use crate::location::escape_path;

const PLAYERS_MAX: usize = 128;
const TEXT_BYTES_MAX: usize = 128;
const KEPT_MAX: usize = 10_000;

#[derive(Serialize)]
pub(super) struct Summary {
    pub path: String,
    pub url: String,
    pub live: bool,
    pub recording_id: RecordingId,
    pub final_hash: Option<Digest>,
    pub seal_reason: Option<&'static str>,
    pub game: String,
    pub map: String,
    pub server: String,
    pub players: Vec<Player>,
    pub start_time: String,
    pub duration_seconds: f64,
    pub first_tick: Option<u64>,
    pub last_tick: Option<u64>,
}

#[derive(Serialize)]
pub(super) struct Player {
    id: String,
    pub name: String,
}

/// What a summary was made from.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    /// A file that has ended, and is past the delay.
    Settled(Stamp),
    Edge(Edge),
}

#[derive(Default)]
pub(super) struct Summaries(Mutex<HashMap<(String, Viewer), (Basis, Option<Arc<Summary>>)>>);

impl Summaries {
    fn known(&self) -> MutexGuard<'_, HashMap<(String, Viewer), (Basis, Option<Arc<Summary>>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` unless it is a demo that the viewer may know of.
    pub async fn of(&self, library: &Arc<Library>, name: &str, stamp: Stamp, viewer: Viewer) -> Option<Arc<Summary>> {
        let key = (name.to_owned(), viewer);
        let known = self.known().get(&key).cloned();
        let (basis, summary) = match known {
            Some((Basis::Settled(was), summary)) if was == stamp => return summary,
            _ => match sealed(library.clone(), name.into()).await {
                Ok(Some(found)) => found,
                Ok(None) => released(library, name, stamp, viewer, known).await.ok()?,
                Err(_) => return None,
            },
        };
        let mut known = self.known();
        if known.len() >= KEPT_MAX {
            known.clear();
        }
        known.insert(key, (basis, summary.clone()));
        summary
    }
}

type Made = (Basis, Option<Arc<Summary>>);

/// A sealed demo that is past the delay need not be read through.
async fn sealed(library: Arc<Library>, name: String) -> io::Result<Option<Made>> {
    blocking(move || {
        let (path, _) = library.resolve(&name)?;
        let file = FileSource::open(path).map_err(io::Error::other)?;
        // The date is asked for after the seal has been seen, which may just have come.
        let (is_sealed, (_, stamp)) = (file.ends_in_seal()?, library.resolve(&name)?);
        Ok((is_sealed && due_after(stamp.1, library.delay) <= Instant::now()).then(|| {
            (
                Basis::Settled(stamp),
                Demo::from_source(file).ok().map(|demo| Arc::new(Summary::new(&name, &demo, false))),
            )
        }))
    })
    .await
}

async fn released(
    library: &Arc<Library>,
    name: &str,
    stamp: Stamp,
    viewer: Viewer,
    known: Option<Made>,
) -> io::Result<Made> {
    let feed = library.feed(name).await?;
    let (edge, name) = (feed.edge(viewer), name.to_owned());
    let basis = if edge.ending.is_some() { Basis::Settled(stamp) } else { Basis::Edge(edge) };
    if let Some(known) = known.filter(|(was, _)| *was == basis) {
        return Ok(known);
    }
    blocking(move || {
        let demo = Demo::from_source(Released { feed, viewer, size: edge.size }).ok();
        Ok((basis, demo.map(|demo| Arc::new(Summary::new(&name, &demo, edge.ending.is_none())))))
    })
    .await
}

impl Summary {
    fn new(name: &str, demo: &Demo, live: bool) -> Self {
        let (header, ticks) = (demo.header(), demo.ticks());
        let (mut map, mut players) = (short(header.map()), header.players().to_vec());
        // The header tells of the recording's start, and the newest keyframe of now.
        if let Some(tick) = demo.keyframe_ticks().last() {
            let reader =
                demo.read().ticks(tick..=tick).channels(ChannelFilter::only(["map", "roster"])).with_activity();
            for part in reader.records().map_while(Result::ok).filter(|record| record.is_keyframe()) {
                map = part.map_name().map_or(map, short);
                players = part.roster().unwrap_or(players);
            }
        }
        let player = |player: &Participant| Player { id: short(player.id()), name: short(player.name()) };
        let start = ticks.as_ref().and_then(|ticks| demo.wall_time_of(*ticks.start())).unwrap_or(header.start_time());
        Self {
            path: name.into(),
            url: format!("/demos/{}", escape_path(name)),
            live,
            recording_id: header.recording_id(),
            final_hash: demo.final_hash(),
            seal_reason: demo.seal_reason().map(SealReason::name),
            game: short(header.game()),
            map,
            server: short(header.server()),
            players: players.iter().take(PLAYERS_MAX).map(player).collect(),
            start_time: format!("{:.3}", jiff::Timestamp::try_from(start).unwrap_or(jiff::Timestamp::MAX)),
            duration_seconds: demo.duration().as_secs_f64(),
            first_tick: ticks.as_ref().map(|ticks| *ticks.start()),
            last_tick: ticks.map(|ticks| *ticks.end()),
        }
    }
}

fn short(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES_MAX)].into()
}
