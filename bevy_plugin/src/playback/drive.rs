//! Pulls the player's events once a frame, under a time budget, and triggers them as Bevy events.

use std::time::Duration;

use bevy::{platform::time::Instant, prelude::*};
use tickreel_player::{Error, PlaybackEvent, PlaybackStatus};

use super::{ShowingTick, State, command};
use crate::{
    Finished, GapReached, MarkPlayed, Playback, PlaybackTick, RecordPlayed, Seeked, StateReset, TicksSkipped,
    components::stage, replay,
};

/// Time that the frame budget leaves unplayed is made up later, up to this much. Beyond it, playback just runs slow.
const BACKLOG_MAX: Duration = Duration::from_millis(250);

pub(crate) fn drive(world: &mut World) {
    let start = Instant::now();
    // Real time, since virtual time is clamped and may be paused by the game.
    let elapsed = world.resource::<Time<Real>>().delta();
    let playback = world.resource::<Playback>();
    let budget = playback.frame_budget;
    // Time that passed before a demo's first tick was shown, or before a seek arrived, is not playing time.
    if playback.tick.is_some() && is_running(playback) {
        let backlog = &mut world.resource_mut::<Playback>().into_inner().backlog;
        *backlog = elapsed.saturating_add(BACKLOG_MAX.min(*backlog));
    }
    command::poll_opener(world);

    let (mut tick_start, mut slowest_tick) = (start, Duration::ZERO);
    while let Some(event) = next_event(world.resource_mut::<Playback>().bypass_change_detection()) {
        let ends_tick = matches!(event, Ok(PlaybackEvent::TickEnd { .. } | PlaybackEvent::Skipped { .. }));
        match event {
            Ok(event) => deliver(world, event),
            Err(error) => command::fail(world, error, None),
        }
        world.flush();
        if ends_tick {
            let now = Instant::now();
            // Leave out the frame's first tick. In a seek it bears the cost of loading a segment, which later ticks do
            // not.
            if tick_start != start {
                slowest_tick = slowest_tick.max(now - tick_start);
            }
            tick_start = now;
            // Stop if another tick as slow as the slowest would exceed the budget.
            if now - start + slowest_tick >= budget && !is_arriving(world.resource::<Playback>()) {
                break;
            }
        }
    }
    let playback = world.resource::<Playback>();
    stage::blend(world, is_running(playback).then(|| playback.fraction()));
    if stage::has_entities(world) {
        replay::check_own_entities(world);
    }
}

pub(crate) fn is_running(playback: &Playback) -> bool {
    playback.player().is_some_and(|player| player.status() == PlaybackStatus::Playing && !player.is_catching_up())
}

/// Whether a seek's last tick has played, and only its `Seeked` is left.
fn is_arriving(playback: &Playback) -> bool {
    playback.player().is_some_and(|player| player.is_catching_up() && player.position() == Some(player.target()))
}

fn next_event(playback: &mut Playback) -> Option<Result<PlaybackEvent, Error>> {
    let State::Open(player) = &mut playback.state else { return None };
    loop {
        if let Some(event) = player.next_event().transpose() {
            return Some(event);
        }
        if playback.keeps_time_while_buffering && player.status() == PlaybackStatus::Buffering {
            return None;
        }
        if playback.backlog.is_zero() || player.status() != PlaybackStatus::Playing {
            playback.backlog = Duration::ZERO;
            return None;
        }
        // Advance by one tick's time at most, so that an observer that pauses stops playback on its own tick.
        let tick = player.demo().header().tick_rate().duration_of(1).div_f64(player.speed());
        let slice = playback.backlog.min(tick.max(Duration::from_nanos(1)));
        player.advance(slice);
        playback.backlog -= slice;
    }
}

/// Applies one of the player's events to the world, and triggers the matching Bevy event.
pub(crate) fn deliver(world: &mut World, event: PlaybackEvent) {
    let mut playback = world.resource_mut::<Playback>();
    let catching_up = playback.is_catching_up();
    let is_shown = !catching_up || is_arriving(&playback);
    if let PlaybackEvent::TickEnd { tick, .. } = event {
        playback.tick = Some(tick);
    }
    #[cfg(feature = "determinism")]
    if let Err(error) = crate::simulation::follow(world, &event, is_shown) {
        crate::PlaybackCommand::Pause.apply(world);
        command::fail(world, Error::payload(error.to_string(), error.tick()), None);
    }
    let mut playback = world.resource_mut::<Playback>();
    match event {
        PlaybackEvent::Reset { tick, .. } => {
            playback.tick = Some(tick);
            stage::reset(world);
            world.trigger(StateReset { tick: Some(tick) });
        }
        PlaybackEvent::Record(record) => {
            playback.tick = Some(record.tick());
            stage::apply(world, &record);
            world.trigger(RecordPlayed { record, catching_up });
        }
        PlaybackEvent::Mark(mark) => {
            playback.tick = Some(mark.tick());
            world.trigger(MarkPlayed { mark, catching_up });
        }
        PlaybackEvent::TickEnd { tick, .. } => {
            // Advancing twice makes the delta one tick, and the elapsed time that of the tick's end.
            let mut time = Time::<()>::default();
            for tick in [tick, tick.saturating_add(1)] {
                time.advance_to(playback.demo().map_or(Duration::ZERO, |demo| demo.time_of(tick)));
            }
            end_tick(world, catching_up, is_shown);
            let outer = std::mem::replace(&mut *world.resource_mut::<Time>(), time);
            world.run_schedule(PlaybackTick);
            *world.resource_mut::<Time>() = outer;
        }
        PlaybackEvent::Skipped { first_tick, last_tick, .. } => {
            playback.tick = Some(last_tick);
            end_tick(world, catching_up, is_shown);
            world.trigger(TicksSkipped { first_tick, last_tick });
        }
        PlaybackEvent::Gap(gap) => world.trigger(GapReached { gap }),
        PlaybackEvent::Seeked { tick, .. } => {
            announce_showing(world);
            stage::arrive(world);
            world.trigger(Seeked { tick });
        }
        PlaybackEvent::Finished => world.trigger(Finished),
        _ => {}
    }
}

fn end_tick(world: &mut World, catching_up: bool, is_shown: bool) {
    if is_shown {
        announce_showing(world);
    }
    stage::end_tick(world, catching_up, is_shown);
}

fn announce_showing(world: &mut World) {
    world.trigger(ShowingTick);
    world.flush();
}
