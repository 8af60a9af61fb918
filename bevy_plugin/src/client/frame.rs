//! Records one frame of the client, after all of the game's systems have run.

use std::time::Duration;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_window::{PrimaryWindow, Window};

#[cfg(feature = "screenshots")]
use super::screenshots::Photographer;
use super::{
    ClientRecording,
    inputs::Inputs,
    lines::Lines,
    log::LogTap,
    recording::{Given, Told},
    ring::Ring,
    suspension::{Cause, Suspension},
};
use crate::{Playback, Recording, ServerTick, warning::warn_once};

const NO_LOG_LAYER: &str = "bug reports will lack the log; set `LogPlugin::custom_layer` to \
    `bevy_tickreel::client::log_layer`, or call `ClientRecordPlugin::without_log`";
const NO_LOG: &str = "(no log: the game does not record it)";
const RESUMED: &str = "(inputs are recorded again)";
const KEY_LABEL: &str = "the player pressed the report key";

/// The parts of the app that decide what this frame records.
#[derive(SystemParam)]
pub(super) struct Surroundings<'w, 's> {
    time: Res<'w, Time<Real>>,
    exits: Res<'w, Messages<AppExit>>,
    playback: Option<Res<'w, Playback>>,
    own_recording: Option<Res<'w, Recording>>,
    log: Option<Res<'w, LogTap>>,
    windows: Query<'w, 's, (&'static Window, Has<PrimaryWindow>)>,
}

/// What is carried from one frame to the next.
#[derive(Default)]
pub(super) struct State {
    input_lines: Lines,
    suspension: Suspension,
    was_replaying: bool,
    /// The latest tick that the client has from a server.
    received: Option<ServerTick>,
}

pub(super) fn record(
    recording: ResMut<ClientRecording>,
    app: Surroundings,
    mut inputs: Inputs,
    #[cfg(feature = "screenshots")] mut photographer: Photographer,
    mut state: Local<State>,
    mut commands: Commands,
) {
    let (recording, state) = (recording.into_inner(), &mut *state);
    let (now, is_exiting) = (app.time.elapsed(), !app.exits.is_empty());
    let mut given = std::mem::take(&mut recording.given);
    let log = app.log.as_ref().filter(|_| recording.settings.wants_log);
    if let Some(header) = given.header.take() {
        if recording.settings.wants_log && log.is_none() {
            commands.queue(|world: &mut World| warn_once(world, NO_LOG_LAYER));
        }
        recording.end_ring();
        let started = Ring::start(header, &recording.settings, now).map_err(|error| error.to_string());
        recording.ring = Some(started.inspect_err(|error| error!("the client's recording is off: {error}")));
    }

    let is_replaying = app.playback.as_ref().is_some_and(|playback| playback.is_replaying());
    let shown = state.shown_tick(given.server_tick.take(), is_replaying, recording.ticks_behind);
    let shown = shown.or_else(|| app.own_recording.as_ref()?.server_tick());

    let (mut pointer, mut has_text_field) = (None, false);
    for (window, is_primary) in &app.windows {
        // Bevy's text fields, and egui's, turn the input method on while they have the focus.
        has_text_field |= window.ime_enabled;
        if is_primary {
            pointer = window.cursor_position();
        }
    }
    let causes = [(given.is_suspended, Cause::Game), (has_text_field, Cause::TextField), (is_replaying, Cause::Replay)];
    let cause_before = state.suspension.cause();
    state.suspension.update(causes.into_iter().find(|(holds, _)| *holds).map(|(_, cause)| cause), now);
    let cause = state.suspension.cause();

    let lines = &mut state.input_lines;
    if inputs.read_keys(&recording.settings, cause.is_none().then_some(lines)) {
        given.marks.push(KEY_LABEL.into());
    }
    let is_marked = !given.marks.is_empty();
    if cause.is_some() {
        inputs.skip_devices();
        given.inputs.clear();
        given.records.clear();
    } else {
        inputs.read_devices(pointer, now, lines);
    }

    let ClientRecording { ring, reports, settings, .. } = recording;
    match ring {
        Some(Ok(ring)) => {
            ring.begin_frame(now, shown);
            // A mark repeats why something is missing, since the first note of that may have left the ring.
            if cause != cause_before || (is_marked && cause.is_some()) {
                ring.recorder.record(ring.input, cause.map_or_else(|| RESUMED.into(), |cause| cause.to_string()));
            }
            if is_marked && log.is_none() {
                ring.recorder.record(ring.log, NO_LOG);
            }
            #[cfg(feature = "screenshots")]
            let is_shot_coming = photographer.tend(ring, now, is_marked, cause.is_none(), is_exiting, &mut commands);
            #[cfg(not(feature = "screenshots"))]
            let is_shot_coming = false;

            let ends_report = !is_marked && reports.tend(&mut ring.recorder, now, is_shot_coming);
            let notes_losses = is_marked || ends_report || is_exiting;
            if let Some(log) = log {
                // A statement of its own, so that the lock is given up before the lines are recorded.
                let logged = log.lines().take(now, notes_losses);
                ring.record_lines(ring.log, logged);
            }
            record_given(ring, given, lines, now, notes_losses);
            if is_marked {
                reports.keep(&mut ring.recorder, settings, now);
            }
            ring.log_notices();
        }
        Some(Err(reason)) if is_marked => reports.fail(format!("nothing is being recorded: {reason}")),
        None if is_marked => reports.fail("the recording has ended, since the app is exiting".into()),
        _ => {}
    }

    if is_exiting {
        recording.end_ring();
        recording.reports.wait();
    }
    for outcome in recording.reports.take_outcomes() {
        match outcome {
            Ok(saved) => commands.trigger(saved),
            Err(failed) => commands.trigger(failed),
        }
    }
}

/// Records the frame's inputs and the game's own records, and then its marks.
fn record_given(ring: &mut Ring, given: Given, inputs: &mut Lines, now: Duration, notes_losses: bool) {
    for line in given.inputs {
        inputs.add(line);
    }
    ring.record_lines(ring.input, inputs.take(now, notes_losses));
    for (channel, payload) in given.records {
        ring.record_for_game(channel, payload);
    }
    for label in given.marks {
        ring.mark(&label);
    }
}

impl State {
    /// The tick of a remote server that this frame draws.
    fn shown_tick(&mut self, told: Option<Told>, is_replaying: bool, ticks_behind: u64) -> Option<ServerTick> {
        // A replay that was closed in this frame may have played before that.
        let has_replayed = std::mem::replace(&mut self.was_replaying, is_replaying) || is_replaying;
        if let Some(told) = told.filter(|told| told.is_live || !has_replayed) {
            self.received = told.tick;
        }
        self.received.map(|received| ServerTick { tick: received.tick.saturating_sub(ticks_behind), ..received })
    }
}
