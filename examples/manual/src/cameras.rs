//! `docs/cameras.md`.

use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::ViewerCamera;

fn spawn(mut commands: Commands, name: &str, account: &str) {
    commands.spawn((Recorded, Watchable::new(name).with_id(account).with_eye(Vec3::Y * 1.7)));
}

fn watch_clicked(click: On<Pointer<Click>>, players: Query<&Watchable>, mut camera: ResMut<ViewerCamera>) {
    if players.contains(click.entity) {
        camera.watch(click.entity);
    }
}
