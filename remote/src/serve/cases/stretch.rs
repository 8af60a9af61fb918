//! Finds an exhibit's stretch among the served matches, and describes it.

use std::sync::Arc;

use tickreel_host::Exhibit;
use tickreel_player::{Demo, PartSource, Participant, Timecode};

use super::{
    Cases,
    folders::{Filed, OWN},
};
use crate::serve::{feed::Viewer, library::COPY_PREFIX, matches::OpenMatch, site::Site};

/// A served match that has an exhibit's stretch.
pub(super) struct Served {
    /// Its first file.
    pub name: String,
    /// As staff see it.
    pub open: Arc<OpenMatch>,
}

/// The match or clip that the exhibit was made of, unless that is gone or outside the served folder.
pub(super) async fn original(site: &Site, cases: &Cases, filed: &Filed, exhibit: &Exhibit) -> Option<Served> {
    let name = match exhibit.origin() {
        Some(origin) => origin.into(),
        None => cases.folders.served_name(&filed.folder, exhibit.demos().next()?)?,
    };
    find(site, &name, exhibit).await
}

/// The desk's own copy of the exhibit.
pub(super) async fn copy(site: &Site, filed: &Filed, exhibit: &Exhibit) -> Option<Served> {
    let demo = exhibit.demos().next().filter(|_| filed.key.folder == OWN)?;
    find(site, &format!("{COPY_PREFIX}{}", demo.file_name()?.to_str()?), exhibit).await
}

/// Opens the match that the file `part` belongs to: from its first part or, if earlier parts are gone, from that one.
async fn find(site: &Site, part: &str, exhibit: &Exhibit) -> Option<Served> {
    let (evidence, ticks) = exhibit.evidence().zip(exhibit.ticks())?;
    let first = PartSource::file(part).first_path().to_string_lossy().into_owned();
    for name in [first, part.into()] {
        if let Ok(open) = site.matches.open(&name, Viewer::Staff).await
            && open.demo.header().recording_id() == evidence.recording_id()
            && open.demo.ticks().is_some_and(|own| own.contains(ticks.start()) && own.contains(ticks.end()))
        {
            return Some(Served { name, open });
        }
    }
    None
}

pub(super) fn watch_path(name: &str) -> String {
    format!("watch/{}", crate::location::escape_path(name))
}

/// The time from the match's start, as the player shows it.
pub(super) fn timecode(demo: &Demo, tick: u64) -> String {
    format!("{:.2}", Timecode::new(demo.time_of(tick)))
}

/// The players at one of the game's ticks; none if that cannot be read.
pub(super) fn players_at(open: &OpenMatch, tick: u64) -> Vec<Participant> {
    let view = open.view();
    let scene = view.last_tick().and_then(|last| view.scene_at(view.relative(tick).min(last)).ok());
    scene.map(|scene| scene.players).unwrap_or_default()
}
