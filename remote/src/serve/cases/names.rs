//! Finds the name that a case's player had in its match. The journal has only their id.

use std::{
    io,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use lru::LruCache;
use tickreel_player::Participant;
use tickreel_review::Summary;
use tokio::time::timeout;

use super::{Cases, folders::Filed, stretch};
use crate::serve::{feed::Viewer, lock, permits::blocking_with, site::Site};

const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
/// A name that is not from the case's match is looked up again after this long, since the match may be back.
const GUESS_TIME: Duration = Duration::from_secs(300);

/// The recording, the moment and the player's id.
type Key = (Option<String>, Option<u64>, String);

struct Found {
    name: Option<String>,
    expires: Option<Instant>,
}

pub(super) struct Names {
    found: Mutex<LruCache<Key, Found>>,
    /// Locked while a name is looked up, so that a page that is loaded again does not read a match again.
    turn: tokio::sync::Mutex<()>,
}

impl Default for Names {
    fn default() -> Self {
        Self { found: Mutex::new(LruCache::new(KEPT_MAX)), turn: Default::default() }
    }
}

fn key(Filed { case, .. }: &Filed) -> Key {
    let recording = case.exhibit().evidence().map(|evidence| evidence.recording_id().to_string());
    (recording, case.exhibit().moment(), case.subject().into())
}

impl Names {
    fn lacks(&self, filed: &Filed) -> bool {
        let is_old = |found: &Found| found.expires.is_some_and(|expires| expires <= Instant::now());
        !filed.case.subject().is_empty() && lock(&self.found).get(&key(filed)).is_none_or(is_old)
    }
}

/// The name of each case's player, if it is known within `patience` and is not just their id. The rest are looked up in
/// the background, for the next page.
pub(in crate::serve) async fn find(
    site: &Arc<Site>,
    cases: &Arc<Cases>,
    all: &[&Filed],
    patience: Duration,
) -> Vec<Option<String>> {
    let lacking: Vec<Filed> = all.iter().copied().filter(|filed| cases.names.lacks(filed)).cloned().collect();
    let _ = timeout(patience, tokio::spawn(look_up(site.clone(), cases.clone(), lacking))).await;
    let mut found = lock(&cases.names.found);
    let name_of = |filed: &&Filed| {
        found.get(&key(filed))?.name.clone().filter(|name| !name.is_empty() && name != filed.case.subject())
    };
    all.iter().map(name_of).collect()
}

async fn look_up(site: Arc<Site>, cases: Arc<Cases>, all: Vec<Filed>) {
    for filed in all {
        let _turn = cases.names.turn.lock().await;
        if !cases.names.lacks(&filed) {
            continue;
        }
        let found = match in_match(&site, &cases, &filed).await {
            Ok(name) => Found { name, expires: None },
            Err(_) => {
                let aliases = site.catalogue.aliases(filed.case.subject().into(), Viewer::Staff).await;
                let latest = aliases.unwrap_or_default().into_iter().next();
                Found { name: latest.map(|alias| alias.name), expires: Some(Instant::now() + GUESS_TIME) }
            }
        };
        lock(&cases.names.found).put(key(&filed), found);
    }
}

/// It fails if the match is gone or out of reach.
async fn in_match(site: &Site, cases: &Cases, filed: &Filed) -> io::Result<Option<String>> {
    let exhibit = filed.case.exhibit();
    let served = stretch::watchable(site, cases, filed, exhibit).await.ok_or(io::ErrorKind::NotFound)?;
    let (id, moment) = (exhibit.subject().to_owned(), exhibit.moment().or(exhibit.ticks().map(|ticks| *ticks.end())));
    blocking_with(&site.permits.scans, move || {
        let name_in =
            |players: Vec<Participant>| players.iter().rfind(|it| it.id() == id).map(|it| it.name().to_owned());
        // The whole match is read only if the player had left, or if the game named its players only as they joined.
        let at_moment = moment.and_then(|moment| name_in(stretch::players_at(&served.open, moment)));
        Ok(at_moment.or_else(|| name_in(Summary::read(&served.open.demo).players)))
    })
    .await
}
