//! Hands the map and the players to tickreel's cameras.
//!
//! The arena draws from its own state, so it keeps an entity for each player only for the cameras to watch.

use std::collections::BTreeMap;

use arena::{PlayerId, PlayerView};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{CameraMode, CameraView, MapCamera, ViewerArgs, ViewerCamera, ViewerSystems};

use crate::{Look, layout, layout::Layout, scene::Scene, view};

const ZOOM_MAX: f32 = 12.0;

pub fn plugin(app: &mut App) {
    let systems = (mark_players.after(Look), frame.after(layout::measure));
    app.insert_resource(MapCamera::default().with_zoom_max(ZOOM_MAX).with_watch_zoom(view::FOLLOW_ZOOM))
        .add_observer(follow_by_flag)
        .add_systems(Update, systems.before(ViewerSystems::Camera));
}

/// `--follow` holds for every demo that is opened, unless the cameras' own flags have chosen a view.
fn follow_by_flag(_: On<DemoOpened>, args: Res<ViewerArgs>, mut camera: ResMut<ViewerCamera>) {
    let view = match camera.view() {
        view if view.mode == CameraMode::Game => CameraView::new(CameraMode::Follow),
        view => view,
    };
    if let Some(who) = args.option("follow").filter(|_| view.player.is_none()) {
        camera.set_view(view.with_player(who));
    }
}

fn frame(scene: Res<Scene>, layout: Res<Layout>, mut map: ResMut<MapCamera>) {
    let (bounds, area) = view::frame(&scene, &layout);
    map.frame(bounds, area);
}

fn mark_players(
    scene: Res<Scene>,
    mut marked: Query<(Entity, &PlayerId, &mut Watchable, &mut Transform)>,
    mut commands: Commands,
) {
    let mut unmarked: BTreeMap<_, _> = scene.replay.players().map(|player| (player.id, player)).collect();
    let place_of = |player: &PlayerView| {
        let turn = Quat::from_rotation_z(scene.aim_of(player));
        Transform::from_translation(player.position_at(scene.blend).extend(0.0)).with_rotation(turn)
    };
    for (entity, id, mut mark, mut place) in &mut marked {
        match unmarked.remove(id) {
            Some(player) => {
                // Turning the roster's channel off must not make a stranger of the watched player.
                let known = if player.member.is_some() { mark_of(&player) } else { mark.clone() };
                mark.set_if_neq(known.with_dead(!player.player.is_alive()));
                place.set_if_neq(place_of(&player));
            }
            None => commands.entity(entity).despawn(),
        }
    }
    for (id, player) in unmarked {
        commands.spawn((id, mark_of(&player).with_dead(!player.player.is_alive()), place_of(&player)));
    }
}

/// The id is the account, so the camera returns to a player who reconnects.
fn mark_of(player: &PlayerView) -> Watchable {
    match player.member {
        Some(member) => Watchable::new(&member.name).with_id(&member.account),
        None => Watchable::new(format!("Player {}", player.id.0)),
    }
}

/// Chooses what the viewer's camera shows. In the client, which has no such camera, it does nothing.
#[derive(SystemParam)]
pub struct Spectator<'w, 's> {
    camera: Option<ResMut<'w, ViewerCamera>>,
    players: Query<'w, 's, (Entity, &'static PlayerId), With<Watchable>>,
}

impl Spectator<'_, '_> {
    pub fn watch(&mut self, player: PlayerId) {
        let entity = self.players.iter().find(|(_, id)| **id == player);
        if let Some((camera, (entity, _))) = self.camera.as_mut().zip(entity) {
            camera.watch(entity);
        }
    }

    pub fn show_whole_map(&mut self) {
        if let Some(camera) = &mut self.camera {
            camera.set_mode(CameraMode::Game);
        }
    }
}
