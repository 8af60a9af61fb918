//! Warns of a recording that will be empty or wrong.

use bevy::prelude::*;
use bevy_replicon::{prelude::*, server::visibility::client_visibility::ClientVisibility};
use bevy_tickreel::{adapter::warn_once, prelude::*, recorder::RecordingId};

use super::{Tap, VirtualClient};

/// How long a recording may go on before the server starts. A backend needs a few frames.
const GRACE_SECS: u64 = 1;

/// What has been seen of the current recording.
#[derive(Default)]
pub struct Seen {
    recording: Option<RecordingId>,
    first_tick: Option<u64>,
    /// Whether the server has run, or the warning has been given.
    is_settled: bool,
}

pub fn not_running(
    mut commands: Commands,
    mut seen: Local<Seen>,
    recording: Res<Recording>,
    state: Res<State<ServerState>>,
) {
    let recorder = recording.recorder();
    let id = recorder.map(|recorder| recorder.header().recording_id());
    let mut is_overdue = false;
    if seen.recording != id {
        // The recording before this one has ended within the grace period.
        is_overdue = seen.first_tick.is_some() && !seen.is_settled;
        *seen = Seen { recording: id, ..default() };
    }
    seen.is_settled |= *state == ServerState::Running;
    if let Some((recorder, tick)) = recorder.and_then(|it| Some((it, it.tick()?))).filter(|_| !seen.is_settled) {
        let ticks = tick.saturating_sub(*seen.first_tick.get_or_insert(tick));
        seen.is_settled = recorder.header().tick_rate().duration_of(ticks).as_secs() >= GRACE_SECS;
        is_overdue |= seen.is_settled;
    }
    if is_overdue {
        warn(
            &mut commands,
            "replicon's server is not running, so the demo gets nothing that is replicated. Record on the server; a \
             game without a network can set `ServerState::Running` itself",
        );
    }
}

pub fn seated(
    mut commands: Commands,
    players: Query<(), (With<VirtualClient>, Or<(Added<Replicated>, Added<Recorded>)>)>,
) {
    if !players.is_empty() {
        warn(
            &mut commands,
            "the game has made a player of the recorder's virtual client. Leave out clients that have `VirtualClient`, \
             or use `RepliconRecordPlugin::with_hidden_clients(true)`",
        );
    }
}

/// Checks before each keyframe whether the filters let anything through.
pub fn blind(
    mut commands: Commands,
    tap: Res<Tap>,
    clients: Query<&ClientVisibility, With<VirtualClient>>,
    replicated: Query<Entity, With<Replicated>>,
) {
    let Ok([spectator, _]) = clients.get_many([tap.spectator.entity(), tap.newcomer.entity()]) else { return };
    let is_filtered = |entity| !spectator.get(entity).is_empty();
    if !tap.history.has_update() && !replicated.is_empty() && replicated.iter().all(is_filtered) {
        warn(
            &mut commands,
            "visibility filters hide every replicated entity from the recorder's spectator, so the demo shows none. Use \
             `RepliconRecordPlugin::see_everything`; on lightyear, record registered types in place of the stream",
        );
    }
}

/// Checks before each keyframe whether the spectator sees what no real client may.
///
/// A game that hides entities from each client that it meets never meets a hidden spectator.
pub fn sees_secrets(
    mut commands: Commands,
    tap: Res<Tap>,
    virtual_clients: Query<&ClientVisibility, With<VirtualClient>>,
    real_clients: Query<&ClientVisibility, (With<AuthorizedClient>, Without<VirtualClient>)>,
    replicated: Query<Entity, With<Replicated>>,
) {
    let Ok([spectator, _]) = virtual_clients.get_many([tap.spectator.entity(), tap.newcomer.entity()]) else { return };
    let sees_all_of = |client: &ClientVisibility, entity| client.get(entity).is_empty();
    let is_secret = |entity| !real_clients.iter().any(|client| sees_all_of(client, entity));
    if !real_clients.is_empty() && replicated.iter().any(|entity| sees_all_of(spectator, entity) && is_secret(entity)) {
        warn(
            &mut commands,
            "the demo's public channels hold what the game hides from every real client. Hide it from the entities with \
             `VirtualClient` too, or say that it is meant with `RepliconRecordPlugin::with_audience` or `see_everything`",
        );
    }
}

fn warn(commands: &mut Commands, text: &'static str) {
    commands.queue(move |world: &mut World| warn_once(world, text));
}
