//! Takes the client's recordings that the user gives, and keeps the newest that fits placed on the open match.
//!
//! A recording and its match may come in either order, and a live match may reach the recording only later. So a recording
//! that does not fit is kept, and tried again whenever a demo opens or grows.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use bevy::prelude::*;
use bevy_tickreel::{
    DemoGrew,
    player::{Demo, Moment, PartSource, client::is_client, printable},
    prelude::*,
};

use super::{
    recording::Recording,
    view::{ClientView, Placed},
};
use crate::{
    args::ViewerArgs,
    job::{self, Job},
    session::{Notice, Session, name_of},
    text::sentence,
    toast::Toast,
};

#[derive(Resource, Default)]
pub(crate) struct Offers {
    /// The files that are still to be read, each with whether `--at` holds for it. They take turns, so that each of
    /// several that are dropped together gets its answer.
    waiting: VecDeque<(PartSource, bool)>,
    reading: Option<Job<Result<Offer, Notice>>>,
    /// The recordings that have been read, newest first: the last one given, and the one that was shown then.
    kept: Vec<Offer>,
    placing: Option<Job<Outcome>>,
    /// Whether the recordings or the demo have changed since they were last placed.
    is_stale: bool,
    /// Whether the newest recording may open a match from its folder: none was open, and none has been tried since.
    seeks_match: bool,
}

struct Offer {
    recording: Arc<Recording>,
    standing: Standing,
    /// Whether `--at` says where to start, and not the bug report.
    obeys_at: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It has not been put beside any match yet.
    New,
    /// It fitted the last match that it was put beside.
    Fitted,
    /// It did not fit, and the user has been told.
    Refused,
}

enum Outcome {
    /// The match that lies in the recording's folder.
    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    Found(PathBuf),
    /// The result for each kept recording.
    Tried(Vec<Result<Placed, String>>),
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Offers>()
        .add_observer(opened)
        .add_observer(closed)
        .add_observer(|_: On<DemoGrew>, mut offers: ResMut<Offers>| offers.is_stale = true)
        .add_observer(|_: On<PlaybackFailed>, mut offers: ResMut<Offers>| offers.seeks_match = false);
}

impl Offers {
    /// Reads a client's recording in the background, and then shows it or says why not.
    pub fn give(
        In(file): In<PartSource>,
        (args, playback): (Res<ViewerArgs>, Res<Playback>),
        (mut offers, mut session): (ResMut<Self>, ResMut<Session>),
    ) {
        session.is_listing = false;
        offers.seeks_match = !session.has_demo(&playback);
        if offers.seeks_match {
            session.notice = None;
        }
        offers.waiting.push_back((file, session.starting && args.at.is_some()));
    }

    fn start_reading(&mut self) {
        let Some((file, obeys_at)) = self.waiting.pop_front() else { return };
        self.reading = Some(Job::spawn(async move |worker| {
            worker.publish(match job::with_blocking_reads(|| Recording::read(&file)).await {
                Ok(recording) => Ok(Offer { recording: Arc::new(recording), standing: Standing::New, obeys_at }),
                Err(cause) => Err(Notice::problem(format!("Cannot use {}", name_of(file.path())), sentence(&cause))),
            });
        }));
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.is_working()
    }

    fn is_working(&self) -> bool {
        self.reading.is_some() || self.placing.is_some() || (self.is_stale && !self.kept.is_empty())
    }

    /// Drops the work that was begun for another demo or other recordings.
    fn restart(&mut self) {
        self.placing = None;
        self.is_stale = true;
    }

    fn start_placing(&mut self, server: Option<Demo>, one_file: bool) {
        let recordings: Vec<_> = self.kept.iter().map(|offer| offer.recording.clone()).collect();
        let seeks_match = std::mem::take(&mut self.seeks_match) && server.is_none();
        self.is_stale = false;
        self.placing = Some(Job::spawn(async move |worker| {
            #[cfg(not(target_family = "wasm"))]
            if let Some(newest) = recordings.first().filter(|newest| seeks_match && newest.path.is_file())
                && let Some(path) = super::find_match::in_folder(newest, one_file, || worker.is_cancelled())
            {
                return worker.publish(Outcome::Found(path));
            }
            #[cfg(target_family = "wasm")]
            let _ = (seeks_match, one_file);
            let results = recordings.into_iter().map(|recording| Placed::new(recording, server.as_ref()));
            worker.publish(Outcome::Tried(results.collect()));
        }));
    }
}

fn opened(opened: On<DemoOpened>, mut offers: ResMut<Offers>, mut view: ResMut<ClientView>, mut commands: Commands) {
    offers.seeks_match = false;
    offers.restart();
    view.placed = None;
    // A URL, an export or the game's own command can lead playback to a client's recording. It is closed again before a
    // tick of it plays.
    if is_client(opened.demo.header()) {
        let demo = &opened.demo;
        let file = demo.part_sources().first().cloned();
        commands.queue(|world: &mut World| {
            world.resource_scope(|world, mut session: Mut<Session>| session.close(&mut world.commands()));
            world.flush();
            match file {
                Some(file) => _ = world.run_system_cached_with(Offers::give, file),
                None => {
                    let why = "It is a client's recording, not a match. Drop its file on the window.";
                    world.resource_mut::<Session>().notice = Some(Notice::next_step("Cannot play this demo", why));
                }
            }
        });
    }
}

fn closed(reset: On<StateReset>, mut offers: ResMut<Offers>, mut view: ResMut<ClientView>) {
    if reset.tick.is_none() {
        offers.restart();
        view.placed = None;
    }
}

pub(super) fn follow(
    playback: Res<Playback>,
    mut args: ResMut<ViewerArgs>,
    (mut offers, mut view): (ResMut<Offers>, ResMut<ClientView>),
    (mut session, mut toast): (ResMut<Session>, ResMut<Toast>),
    mut commands: Commands,
) {
    let has_demo = session.has_demo(&playback);
    // A recording is shown alone together with a message, and ends when that is closed or a match replaces it.
    if view.is_alone() && (has_demo || session.notice.is_none()) {
        view.placed = None;
        offers.restart();
        if !has_demo {
            offers.kept.clear();
        }
    }
    let makes_pictures = args.output.is_some();
    let refuse = |notice: Notice, session: &mut Session, toast: &mut Toast| {
        if makes_pictures {
            // The message ends the run: a picture without the recording must not pass for the one asked for.
            session.notice = Some(notice);
        } else {
            warn!("{}", printable(&format!("{}. {}", notice.heading, notice.sentence)));
            session.tell(notice, &playback, toast);
        }
    };

    match Job::poll(&mut offers.reading) {
        Some(Ok(offer)) => {
            offers.kept.retain(|older| older.standing == Standing::Fitted);
            offers.kept.insert(0, offer);
            offers.restart();
        }
        Some(Err(notice)) => refuse(notice, &mut session, &mut toast),
        None => {}
    }

    match Job::poll(&mut offers.placing) {
        // The job's result is about a window without a demo, and one has begun to open since.
        Some(_) if has_demo && playback.demo().is_none() => offers.restart(),
        #[cfg(not(target_family = "wasm"))]
        Some(Outcome::Found(path)) => {
            session.open(path, &mut commands);
            return offers.restart();
        }
        Some(Outcome::Tried(results)) => {
            for (index, result) in results.into_iter().enumerate() {
                let offer = &mut offers.kept[index];
                match result {
                    Ok(placed) => {
                        if offer.standing == Standing::Refused {
                            toast.show(format!("Now showing {} beside this match.", name_of(&offer.recording.path)));
                        }
                        show(placed, offer, &mut view, &mut args, &mut session, &mut commands);
                        offers.kept.truncate(index + 1);
                        break;
                    }
                    Err(_) if offer.standing == Standing::Refused => {}
                    Err(cause) => {
                        offer.standing = Standing::Refused;
                        refuse(refusal(&offer.recording, &cause, playback.demo()), &mut session, &mut toast);
                    }
                }
            }
        }
        _ => {}
    }

    if !has_demo && offers.is_stale {
        // A recording is closed with its match.
        offers.kept.retain(|offer| offer.standing == Standing::New);
    }
    let awaits_demo = playback.demo().map_or(has_demo, |demo| demo.is_live() && demo.ticks().is_none());
    let is_idle = offers.reading.is_none() && offers.placing.is_none();
    if offers.is_stale && is_idle && !awaits_demo && !offers.kept.is_empty() {
        offers.start_placing(playback.demo().cloned(), session.one_file);
    }
    if !offers.is_working() {
        offers.start_reading();
    }
}

fn refusal(recording: &Recording, cause: &str, server: Option<&Demo>) -> Notice {
    let name = name_of(&recording.path);
    let awaited = server.filter(|demo| demo.is_live()).and_then(|demo| {
        let spans = recording.content.spans().iter().filter(|span| span.recording == demo.header().recording_id());
        spans.map(|span| *span.ticks.start()).find(|first| demo.ticks().is_none_or(|ticks| first > ticks.end()))
    });
    match awaited {
        Some(first) => Notice::problem(
            format!("Cannot show {name} yet"),
            format!("The client's recording starts on tick {first}, which this live match has not reached."),
        ),
        None => Notice::problem(format!("Cannot show {name}"), sentence(cause)),
    }
}

/// Shows a recording. If the user has just given it, this also goes to its bug report.
fn show(
    placed: Placed,
    offer: &mut Offer,
    view: &mut ClientView,
    args: &mut ViewerArgs,
    session: &mut Session,
    commands: &mut Commands,
) {
    // A live match that has only now reached the recording must not take the playhead from the user.
    let is_new = offer.standing == Standing::New || (offer.standing == Standing::Refused && !placed.timeline.is_live());
    // The last report is the one for which the recording was kept.
    let start = placed.reports().next_back().unwrap_or(*placed.beside.ticks.start());
    if is_new {
        *view = default();
    }
    if placed.is_alone {
        let ticks = &placed.beside.ticks;
        let at = args.at.filter(|_| offer.obeys_at).map(|at| at.tick_in(&placed.timeline));
        view.own_tick = at.unwrap_or(start).clamp(*ticks.start(), *ticks.end());
        // If the match has just failed to open, the reason stays.
        session.notice.get_or_insert(Notice::next_step(
            "A client's recording, without its match",
            &placed.recording.what_to_fetch(),
        ));
    } else {
        offer.standing = Standing::Fitted;
        if is_new && !offer.obeys_at {
            commands.queue(PlaybackCommand::Pause);
            commands.queue(PlaybackCommand::Seek(start));
            if args.output.is_some() {
                // `--to` is checked against this.
                args.at = Some(Moment::Tick(start));
            }
        }
    }
    view.placed = Some(Arc::new(placed));
}
