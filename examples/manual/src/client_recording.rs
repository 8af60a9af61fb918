//! `docs/client-recording.md`.

use bevy::{log::LogPlugin, prelude::*};
use bevy_tickreel::{ServerTick, client::*, prelude::*};
use bevy_tickreel_replicon::{RepliconReceiveTickPlugin, RepliconSendTickPlugin};

#[derive(Component)]
struct ChatBox;

#[derive(Resource)]
struct Snapshot {
    recorded: Option<ServerTick>,
}

fn set_up(app: &mut App) {
    let header = Header::new("ball", "", TickRate::hz(64)).with_build(env!("CARGO_PKG_VERSION"));
    app.add_plugins(DefaultPlugins.set(LogPlugin { custom_layer: log_layer, ..default() }))
        .add_plugins(ClientRecordPlugin::new(header, "bug-reports").with_keys([KeyCode::KeyA, KeyCode::KeyD]))
        .add_systems(Last, suspend_client_recording.run_if(any_with_component::<ChatBox>))
        .add_observer(|saved: On<BugReportSaved>| println!("Please send us {}", saved.path.display()))
        .add_observer(|failed: On<BugReportFailed>| println!("Not saved: {}", failed.reason));
}

fn with_replicon(server: &mut App, client: &mut App) {
    server.add_plugins(RepliconSendTickPlugin);
    client.add_plugins(RepliconReceiveTickPlugin);
}

fn send(recording: Res<Recording>, mut snapshot: ResMut<Snapshot>) {
    snapshot.recorded = recording.server_tick();
}

fn receive(snapshot: Res<Snapshot>, mut recording: ResMut<ClientRecording>) {
    recording.set_server_tick(snapshot.recorded);
    // Only in a game that interpolates:
    recording.set_ticks_behind(6);
}
