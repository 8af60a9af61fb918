//! Finds an exhibit's stretch among the served matches, and describes it.

use std::{io, sync::Arc, time::Duration};

use tickreel_host::Exhibit;
use tickreel_player::{Demo, Participant, Timecode};

use super::{
    Cases,
    folders::{Filed, OWN},
};
use crate::serve::{
    feed::Viewer,
    library::{COPY_PREFIX, name_of_part},
    matches::OpenMatch,
    site::Site,
};

/// A served match that has an exhibit's stretch.
pub(super) struct Served {
    /// Its first file.
    pub name: String,
    /// As staff see it.
    pub open: Arc<OpenMatch>,
}

/// The match or clip that the exhibit was made of; `None` if that is gone or outside the served folder.
pub(super) async fn original(
    site: &Site,
    cases: &Cases,
    filed: &Filed,
    exhibit: &Exhibit,
) -> io::Result<Option<Served>> {
    let in_place = || cases.folders.served_name(&filed.folder, exhibit.demos().next()?);
    match exhibit.origin().map(String::from).or_else(in_place) {
        Some(name) => find(site, &name, exhibit).await,
        None => Ok(None),
    }
}

/// Where staff can watch the exhibit now: in the original, or else in the desk's own copy.
pub(super) async fn watchable(site: &Site, cases: &Cases, filed: &Filed, exhibit: &Exhibit) -> Option<Served> {
    if let Ok(Some(original)) = original(site, cases, filed, exhibit).await {
        return Some(original);
    }
    let copy = exhibit.demos().next().filter(|_| filed.key.folder == OWN)?;
    find(site, &format!("{COPY_PREFIX}{}", copy.file_name()?.to_str()?), exhibit).await.ok()?
}

/// Opens the match that the file `part` belongs to: from its first part or, if earlier parts are gone, from that one.
async fn find(site: &Site, part: &str, exhibit: &Exhibit) -> io::Result<Option<Served>> {
    let Some((evidence, ticks)) = exhibit.evidence().zip(exhibit.ticks()) else { return Ok(None) };
    let first = name_of_part(part, 1);
    for name in [first, part.into()] {
        let open = match site.matches.open(&name, Viewer::Staff).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        if open.demo.header().recording_id() == evidence.recording_id()
            && open.demo.ticks().is_some_and(|own| own.contains(ticks.start()) && own.contains(ticks.end()))
        {
            return Ok(Some(Served { name, open }));
        }
    }
    Ok(None)
}

/// The time from the match's start. It is rounded up into the tick, so that typing it into the form gives that tick.
pub(super) fn timecode(demo: &Demo, tick: u64) -> String {
    let tick_time = demo.header().tick_rate().duration_of(1);
    let unit = |places: u32| Duration::from_secs(1) / 10_u32.pow(places);
    let places = (2..9).find(|places| unit(*places) <= tick_time).unwrap_or(9);
    let time = demo.time_of(tick).saturating_add(unit(places) - Duration::from_nanos(1));
    format!("{:.*}", places as usize, Timecode::new(time))
}

/// The players at one of the game's ticks; none if that cannot be read.
pub(super) fn players_at(open: &OpenMatch, tick: u64) -> Vec<Participant> {
    let view = open.view();
    let scene = view.last_tick().and_then(|last| view.scene_at(view.relative(tick).min(last)).ok());
    scene.map(|scene| scene.players).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use tickreel_player::Moment;
    use tickreel_recorder::{Header, Recorder, TickRate};
    use tickreel_suite::Memory;

    use super::*;

    #[test]
    fn every_time_that_is_shown_reads_back_as_its_tick() {
        for hz in [1, 30, 64, 128, 1001] {
            let (memory, header) = (Memory::default(), Header::new("game", "map", TickRate::hz(hz)));
            let mut recorder = Recorder::builder(header).storage(memory.clone()).file("a.reel").start().unwrap();
            recorder.advance(77, |_| {});
            recorder.finish().wait().unwrap();
            let demo = Demo::from_source(memory.bytes("a.reel")).unwrap();
            for tick in 77..3000 {
                assert_eq!(timecode(&demo, tick).parse::<Moment>().unwrap().tick_in(&demo), tick, "{hz} Hz");
            }
        }
    }
}
