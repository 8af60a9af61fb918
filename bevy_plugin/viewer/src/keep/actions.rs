//! What the sheet's buttons and their actions do.

use std::path::Path;

use bevy::prelude::*;
use bevy_tickreel::{
    player::{ChannelFilter, printable},
    prelude::*,
};

use super::{
    clip::Clip,
    ffmpeg::Ffmpeg,
    place::Place,
    private::Private,
    saving::{Kind, Outcome, Question, Saving, Task},
    video,
};
use crate::{
    action::ViewerAction,
    args::ViewerArgs,
    capture::{plan::Plan, stepper::Stepper},
    integrity::Integrity,
    job::Job,
    presence::OffersSaving,
    schedule::Show,
    session::Session,
    state::{Sheet, ViewerState},
    toast::Toast,
};

/// What the user has asked for in this frame. It starts at one point of the frame, wherever the action came from.
#[derive(Resource)]
struct Request(Kind);

pub(super) fn plugin(app: &mut App) {
    let systems = (start_requested.run_if(resource_exists::<Request>), inform_sheet, collect, video::proceed);
    app.add_observer(act).add_observer(closed).add_systems(Update, systems.chain().in_set(Show::Gather));
}

fn act(
    action: On<ViewerAction>,
    (playback, stepper): (Res<Playback>, Option<Res<Stepper>>),
    offer: Option<Res<OffersSaving>>,
    mut state: ResMut<ViewerState>,
    mut saving: ResMut<Saving>,
    mut commands: Commands,
) {
    let can_open = offer.is_some() && stepper.is_none() && playback.demo().is_some_and(|demo| demo.ticks().is_some());
    match *action {
        ViewerAction::ToggleSave if can_open => state.toggle_sheet(Sheet::Save),
        ViewerAction::SaveClip | ViewerAction::SaveVideo if can_open => {
            state.sheet = Some(Sheet::Save);
            state.field = None;
            commands.insert_resource(Request(if *action == ViewerAction::SaveClip { Kind::Clip } else { Kind::Video }));
        }
        ViewerAction::CancelSave => {
            if let Some(task) = &mut saving.task {
                task.stop(Outcome::Cancelled(task.kind));
            }
        }
        _ => {}
    }
}

/// A clip that is being written goes on, since it has the demo to itself.
fn closed(reset: On<StateReset>, mut state: ResMut<ViewerState>, mut commands: Commands) {
    if reset.tick.is_none() {
        state.sheet.take_if(|sheet| *sheet == Sheet::Save);
        commands.queue(video::forget_demo);
    }
}

fn start_requested(world: &mut World) {
    let Some(Request(kind)) = world.remove_resource() else { return };
    if world.resource::<Saving>().task.is_none() {
        let failure = start(world, kind).err();
        world.resource_mut::<Saving>().outcome = failure.map(|cause| Outcome::Failed(kind, cause));
    }
}

fn start(world: &mut World, kind: Kind) -> Result<(), String> {
    let (saving, session) = (world.resource::<Saving>(), world.resource::<Session>());
    let player = world.resource::<Playback>().player().ok_or("no demo is open")?;
    let ticks = world.resource::<ViewerState>().loop_ticks().ok_or("there is no loop")?;
    let demo = player.demo();
    let place = Place::named(kind.noun(), &ticks, demo, session, world.resource::<ViewerArgs>().save_folder.as_deref());
    if kind == Kind::Video {
        return video::start(world, Plan::new(ticks, saving.fps, player), place, Path::new(video::USUAL_NAME), None);
    }
    let mut known = world.resource::<Integrity>().evidence().into_iter().chain(&session.claim);
    let evidence = known.find(|evidence| evidence.recording_id() == demo.header().recording_id()).cloned();
    let clip = Clip { demo: demo.clone(), ticks, kept: saving.kept.clone(), evidence, place };
    let job = Job::spawn(async move |worker| worker.publish(clip.save(worker).await));
    world.resource_mut::<Saving>().task = Some(Task::new(kind, job));
    Ok(())
}

/// Takes the outcome of work that has ended. The log has it too, since the game may have closed the viewer meanwhile.
fn collect(state: Res<ViewerState>, mut saving: ResMut<Saving>, mut toast: ResMut<Toast>) {
    let Some(outcome) = saving.task.as_mut().and_then(Task::poll) else { return };
    let headline = outcome.headline();
    match &outcome {
        Outcome::Saved(_, saved) => {
            info!("{}", printable(&headline));
            saved.facts.iter().for_each(|fact| info!("{}", printable(fact)));
            saved.cautions.iter().for_each(|caution| warn!("{}", printable(caution)));
        }
        Outcome::Cancelled(_) => info!("{headline}"),
        Outcome::Failed(..) => error!("{}", printable(&headline)),
    }
    if state.sheet != Some(Sheet::Save) {
        toast.show(headline);
    }
    saving.task = None;
    saving.outcome = Some(outcome);
}

/// Finds out what the open sheet tells. It asks again each time that it opens, since ffmpeg may have been installed.
fn inform_sheet(
    (state, playback, args): (Res<ViewerState>, Res<Playback>, Res<ViewerArgs>),
    stepper: Option<Res<Stepper>>,
    mut saving: ResMut<Saving>,
    mut was_open: Local<bool>,
) {
    let is_open = state.sheet == Some(Sheet::Save);
    // An outcome stays until the user has seen it on the sheet.
    if std::mem::replace(&mut *was_open, is_open) && !is_open {
        saving.outcome = None;
    }
    if stepper.is_some() {
        return;
    }
    let Some((ticks, demo)) = state.loop_ticks().zip(playback.demo()).filter(|_| is_open) else {
        saving.kept.clear();
        saving.private = None;
        saving.ffmpeg = None;
        return;
    };
    saving.private.take_if(|(scanned, _)| *scanned != ticks);
    let scan = || {
        let (demo, scanned) = (demo.clone(), ticks.clone());
        let job = Job::spawn(async move |worker| {
            worker.publish(Private::scan(&demo, &scanned, &ChannelFilter::all(), worker).await);
        });
        (ticks.clone(), Question::new(job))
    };
    saving.private.get_or_insert_with(scan).1.poll();
    let find = || {
        let program = args.ffmpeg.clone();
        Question::new(Job::spawn(async move |worker| {
            worker.publish(Ffmpeg::find(program.as_deref(), Path::new(video::USUAL_NAME), || worker.is_cancelled()));
        }))
    };
    saving.ffmpeg.get_or_insert_with(find).poll();
}
