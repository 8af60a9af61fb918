//! `docs/bevy.md`, `docs/netcode.md` and `docs/viewer.md`.

use bevy::prelude::*;
use bevy_tickreel::{host::Offence, prelude::*};
use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin};
use bevy_tickreel_viewer::{OverviewPlugin as MyReplayPlugin, ViewerArgs, ViewerFonts, ViewerPlugin};

fn hosting(app: &mut App, mut recording: ResMut<Recording>, line: String) {
    app.add_plugins(HostPlugin::new(Header::new("arena", "dm_box", TickRate::hz(64))));

    // In any system with a `ResMut<Recording>`:
    recording.host_mut().change_map("dm_pit");
    recording.host_mut().join("account-7", "Ada");
    let clip = recording.host_mut().save_evidence(Offence::ban("ban-4711").with_subject("account-7"));
    if let Some(reply) = recording.host_mut().console(&line) { println!("{reply}") }
}

fn netcode(app: &mut App, header: Header, args: ViewerArgs) {
    // The server
    app.add_plugins((HostPlugin::new(header), RepliconRecordPlugin::default()));

    // The viewer: the client with the same registrations and `AuthMethod`, and no connection
    app.add_plugins((ViewerPlugin::new(args), RepliconPlaybackPlugin::default()));
}

fn main() -> AppExit {
    let args = ViewerArgs::from_env();
    App::new()
        .add_plugins((DefaultPlugins, ViewerPlugin::new(args), MyReplayPlugin))
        .run()
}

fn fonts(app: &mut App) {
    let font: Handle<Font> = app.world().resource::<AssetServer>().load("fonts/NotoSansCJK-Regular.otf");
    app.insert_resource(ViewerFonts { regular: font.clone(), bold: font.clone(), mono: font });
}
