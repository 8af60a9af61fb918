//! What a replay inside the game does to the game's picture.

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_tickreel::prelude::*;

use crate::apps::{Server, Viewer, app, assert_one, visuals};

#[test]
fn a_camera_that_is_set_aside_gets_a_warning_unless_another_takes_its_place() {
    fn game(app: &mut App) {
        app.add_plugins((StatesPlugin, ReplayPlugin::default(), visuals));
        app.world_mut().spawn((Recorded, children![Camera::default()]));
        app.world_mut().spawn(Camera { order: 9, ..default() });
    }
    let mut server = Server::new(visuals);
    server.idle(2);
    let demo = server.demo();
    assert_one(Viewer::new(game, demo.clone()).warnings(), "spawn a camera for replays");

    let mut mended = app();
    mended.add_systems(OnEnter(ReplayState::On), |mut commands: Commands| _ = commands.spawn(Camera::default()));
    assert_eq!(Viewer::in_app(mended, game, demo).warnings(), [""; 0]);
}
