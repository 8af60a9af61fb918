//! `docs/bevy.md`, `docs/netcode.md` and `docs/viewer.md`.

use bevy::prelude::*;
use bevy_tickreel::{host::Offence, prelude::*};
use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin};
use bevy_tickreel_viewer::{OpenDemo, OverviewPlugin as MyReplayPlugin, ViewerArgs, ViewerFonts, ViewerPlugin};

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

    // A separate viewer: the client with the same registrations and `AuthMethod`, and no connection
    app.add_plugins((ViewerPlugin::new(args), RepliconPlaybackPlugin::default().stay_connected()));
}

mod replicon {
    use bevy::prelude::*;
    use bevy_replicon::prelude::*;
    use bevy_tickreel::prelude::*;
    use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin, VirtualClient};
    use bevy_tickreel_viewer::ViewerPlugin;
    use serde::{Deserialize, Serialize};

    #[derive(States, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    struct GameState;

    #[derive(Resource, Serialize, Deserialize)]
    struct Turn;

    #[derive(Component)]
    enum Team {
        Red,
    }

    fn advance_turn(_: On<Add, Team>) {}

    fn one_binary(app: &mut App, header: Header, is_server: bool) {
        app.add_plugins((ViewerPlugin::in_game(), RepliconPlaybackPlugin::default()));
        if is_server {
            app.add_plugins((HostPlugin::new(header), RepliconRecordPlugin::default()));
        }

        // What each client works out for itself, from having seen every change
        app.record_state::<GameState>("state").record_resource::<Turn>("turn");
        app.add_observer(advance_turn.run_if(not(replaying)));
    }

    fn rights(app: &mut App) {
        app.add_plugins(RepliconRecordPlugin::default().see_everything().with_audience("staff"));

        app.add_plugins(RepliconRecordPlugin::default().with_hidden_clients(true));
        app.register_required_components_with::<VirtualClient, Team>(|| Team::Red);
    }

    fn seat(add: On<Add, AuthorizedClient>, virtual_clients: Query<&VirtualClient>, mut commands: Commands) {
        if virtual_clients.contains(add.entity) { return }
        commands.entity(add.entity).insert(Team::Red);
    }
}

fn main() -> AppExit {
    let args = ViewerArgs::from_env();
    App::new()
        .add_plugins((DefaultPlugins, ViewerPlugin::new(args), MyReplayPlugin))
        .run()
}

fn in_game(app: &mut App) {
    app.add_plugins((DefaultPlugins, ViewerPlugin::in_game().with_args(ViewerArgs::from_env())));

    let args = ViewerArgs::default().with_file("match.reel").with_speed(2.0).with_paused(true);
}

fn watch_last_match(mut commands: Commands) {
    commands.trigger(OpenDemo::new("replays/last.reel"));
}

fn fonts(app: &mut App) {
    let font: Handle<Font> = app.world().resource::<AssetServer>().load("fonts/NotoSansCJK-Regular.otf");
    app.insert_resource(ViewerFonts { regular: font.clone(), bold: font.clone(), mono: font });
}
