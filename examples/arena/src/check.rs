//! Plays a demo in an app of its own and holds it against the truth.

use std::{ops::RangeInclusive, time::Duration};

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{player::Demo, prelude::*};

use crate::{BUILD, Error, PayloadErrors, Replay, ReplayPlugin, ReplaySystems, Truth, server::start_headless};

/// What [`check_playback`] compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    /// Ticks of linear playback.
    pub ticks: u64,
    /// Seeks to a later tick.
    pub forward_seeks: u32,
    /// Seeks to an earlier tick.
    pub backward_seeks: u32,
}

#[derive(Resource)]
struct Audit {
    truth: Truth,
    next_tick: u64,
    finished: bool,
    arrived: bool,
    failure: Option<Error>,
}

/// A headless app that has `demo` loaded and a [`Replay`] of it. Each `update` plays one second, or a whole seek.
pub fn replay_app(demo: Demo) -> App {
    let playback = PlaybackPlugin::default().require_build(BUILD).with_frame_budget(Duration::MAX);
    let mut app = App::new();
    app.add_plugins((TimePlugin, playback, ReplayPlugin));
    start_headless(&mut app);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1)));
    // Playback runs on real time. Left running, the fixed loop would only spin.
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    PlaybackCommand::Load(demo).apply(app.world_mut());
    app
}

/// Plays `demo` from start to end and then makes so many seeks. Fails unless every tick and every seek gives the truth.
pub fn check_playback(demo: &Demo, truth: &Truth, seeks: u32) -> Result<Checked, Error> {
    demo.require_build(BUILD)?;
    let ticks = demo.ticks().ok_or("the demo is empty")?;
    let audit =
        Audit { truth: truth.clone(), next_tick: *ticks.start(), finished: false, arrived: false, failure: None };
    let mut app = replay_app(demo.clone());
    app.insert_resource(audit)
        .add_systems(PlaybackTick, compare_tick.after(ReplaySystems))
        .add_observer(|_: On<Finished>, mut audit: ResMut<Audit>| audit.finished = true)
        .add_observer(|_: On<Seeked>, mut audit: ResMut<Audit>| audit.arrived = true)
        .add_observer(|failed: On<PlaybackFailed>, mut audit: ResMut<Audit>| {
            audit.failure.get_or_insert(failed.error.clone().into());
        });

    update_until(&mut app, |audit| audit.finished)?;
    let mut checked = Checked { ticks: app.world().resource::<Audit>().next_tick - ticks.start(), ..default() };
    let mut position = *ticks.end();
    truth.compare(position, app.world().resource())?;

    PlaybackCommand::Pause.apply(app.world_mut());
    let keyframes: Vec<_> = demo.keyframe_ticks().collect();
    for index in 0..seeks {
        let target = seek_target(index, position, &ticks, &keyframes);
        app.world_mut().resource_mut::<Audit>().arrived = false;
        PlaybackCommand::Seek(target).apply(app.world_mut());
        update_until(&mut app, |audit| audit.arrived)?;
        truth
            .compare(target, app.world().resource())
            .map_err(|error| format!("after a seek from {position}, {error}"))?;
        checked.forward_seeks += u32::from(target > position);
        checked.backward_seeks += u32::from(target < position);
        position = target;
    }
    Ok(checked)
}

/// Takes turns between far jumps, short hops and the ticks on and beside keyframes, and never stays where it is.
fn seek_target(index: u32, position: u64, ticks: &RangeInclusive<u64>, keyframes: &[u64]) -> u64 {
    let (first, last) = (*ticks.start(), *ticks.end());
    let scatter = u64::from(index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    let target = match index % 3 {
        1 => position.saturating_add_signed((scatter % 41) as i64 - 20),
        2 if !keyframes.is_empty() => {
            keyframes[scatter as usize % keyframes.len()].saturating_add_signed(i64::from(index / 3 % 3) - 1)
        }
        _ => first + scatter % (last - first + 1),
    };
    [target.clamp(first, last), first].into_iter().find(|target| *target != position).unwrap_or(last)
}

fn compare_tick(replay: Res<Replay>, mut audit: ResMut<Audit>) {
    if !audit.finished && audit.failure.is_none() {
        audit.failure = audit.truth.compare(audit.next_tick, &replay).err();
        audit.next_tick += 1;
    }
}

fn update_until(app: &mut App, done: fn(&Audit) -> bool) -> Result<(), Error> {
    loop {
        app.update();
        if let Some(failure) = app.world_mut().resource_mut::<Audit>().failure.take() {
            return Err(failure);
        }
        if let Some(error) = app.world().resource::<PayloadErrors>().first.first() {
            return Err(error.as_str().into());
        }
        if done(app.world().resource()) {
            return Ok(());
        }
    }
}
