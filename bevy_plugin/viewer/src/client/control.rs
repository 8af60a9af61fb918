//! What the keys and buttons do to a client's recording, and the playhead of one that is shown alone.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tickreel::prelude::*;

use super::{offers::Offers, view::ClientView};
use crate::{
    action::{JUMP, ViewerAction},
    session::Session,
    state::ViewerState,
};

/// Pauses, and moves the playhead to this tick of the recording's timeline.
#[derive(Event)]
pub(crate) struct GoTo(pub u64);

/// Goes to the screenshot before or after the one that is shown.
#[derive(Event, Clone, Copy)]
pub(crate) enum StepShot {
    Back,
    Forward,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(act).add_observer(control_alone).add_observer(go_to).add_observer(step_shot);
}

fn act(
    action: On<ViewerAction>,
    playback: Res<Playback>,
    (mut view, mut offers): (ResMut<ClientView>, ResMut<Offers>),
    (mut session, mut state): (ResMut<Session>, ResMut<ViewerState>),
    mut commands: Commands,
) {
    match (*action, view.placed.clone()) {
        (ViewerAction::CloseClient | ViewerAction::CloseDemo, _) => {
            if view.is_alone() {
                session.notice = None;
            }
            *view = default();
            *offers = default();
        }
        (ViewerAction::ToggleClient, Some(_)) => {
            view.is_folded = !view.is_folded && !state.hidden;
            view.is_enlarged = false;
            state.hidden = false;
        }
        (ViewerAction::GoToClientReport, Some(placed)) => {
            let now = view.playhead(&playback);
            if let Some(tick) = placed.reports().find(|tick| *tick > now).or(placed.reports().next()) {
                commands.trigger(GoTo(tick));
            }
        }
        (ViewerAction::Dismiss, Some(_)) => view.is_enlarged = false,
        _ => {}
    }
}

fn control_alone(action: On<ViewerAction>, mut view: ResMut<ClientView>) {
    let Some(placed) = view.placed.clone().filter(|placed| placed.is_alone) else { return };
    let (now, (first, last)) = (view.own_tick, placed.beside.ticks.clone().into_inner());
    let jump = placed.timeline.header().tick_rate().ticks_in(JUMP).max(1);
    let mut marks = placed.marks().map(|mark| mark.tick);
    let target = match *action {
        ViewerAction::TogglePause => {
            view.plays_alone = !view.plays_alone;
            if now == last { first } else { now }
        }
        ViewerAction::StepBack => now.saturating_sub(1),
        ViewerAction::StepForward => now.saturating_add(1),
        ViewerAction::JumpBack => now.saturating_sub(jump),
        ViewerAction::JumpForward => now.saturating_add(jump),
        ViewerAction::PreviousMark => marks.rfind(|tick| *tick < now).unwrap_or(now),
        ViewerAction::NextMark => marks.find(|tick| *tick > now).unwrap_or(now),
        ViewerAction::Start => first,
        ViewerAction::End => last,
        _ => now,
    };
    view.own_tick = target.clamp(first, last);
}

fn go_to(go: On<GoTo>, mut view: ResMut<ClientView>, mut commands: Commands) {
    if view.is_alone() {
        view.plays_alone = false;
        view.own_tick = go.0;
    } else {
        commands.queue(PlaybackCommand::Pause);
        commands.queue(PlaybackCommand::Seek(go.0));
    }
}

fn step_shot(step: On<StepShot>, playback: Res<Playback>, mut view: ResMut<ClientView>, mut commands: Commands) {
    let Some(placed) = view.placed.clone() else { return };
    let (shots, now) = (&placed.beside.shots, view.playhead(&playback));
    let passed = shots.partition_point(|shot| shot.tick <= now);
    let index = match (*step, view.shot_at(now)) {
        (StepShot::Back, Some((shown, _))) => shown.checked_sub(1),
        (StepShot::Back, None) => passed.checked_sub(1),
        (StepShot::Forward, Some((shown, _))) => Some(shown + 1),
        (StepShot::Forward, None) => Some(passed),
    };
    if let Some(shot) = index.and_then(|index| shots.get(index)) {
        view.chosen_shot = index;
        commands.trigger(GoTo(shot.tick));
    }
}

/// Moves the playhead of a recording that plays alone. `unplayed` is the time that is left over after whole ticks.
pub(super) fn play_alone(time: Res<Time<Real>>, mut view: ResMut<ClientView>, mut unplayed: Local<Duration>) {
    let Some(placed) = view.placed.clone().filter(|placed| placed.is_alone && view.plays_alone) else { return };
    let (rate, last) = (placed.timeline.header().tick_rate(), *placed.beside.ticks.end());
    *unplayed += time.delta();
    let ticks = rate.ticks_in(*unplayed);
    *unplayed = unplayed.saturating_sub(rate.duration_of(ticks));
    view.own_tick = view.own_tick.saturating_add(ticks).min(last);
    view.plays_alone = view.own_tick < last;
}
