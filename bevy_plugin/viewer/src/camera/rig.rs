//! Gives the pose to the game's camera, without the game losing its own.
//!
//! The camera's `Transform` is never written. Right after Bevy has propagated transforms, the viewer overwrites the
//! `GlobalTransform`, and it puts the game's back before the next propagation. So the game's systems, a recorded camera
//! and a camera's parent all go on as they would, while drawing, picking and `world_to_viewport` use the spectator's view.

use bevy::{
    camera::{
        CameraUpdateSystems, RenderTarget,
        visibility::{RenderLayers, VisibilitySystems, VisibleEntities},
    },
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, schedule::NodeId},
    prelude::*,
    transform::systems::sync_simple_transforms,
    window::PrimaryWindow,
};
use bevy_tickreel::prelude::*;

use super::{
    lens::{self, Lens},
    map::MapCamera,
    marks::Marks,
    state::ViewerCamera,
};
use crate::{camera_view::CameraMode, fit::part_of_window, own::Own};

/// Marks the camera that the viewer moves. Several cameras that draw one view, such as its layers, can each have it.
///
/// Most games need none: the viewer then takes the main 3D camera, or else the largest one that sees the players.
#[derive(Component, Clone, Copy, Debug)]
pub struct SteeredCamera {
    up: Dir3,
}

impl Default for SteeredCamera {
    fn default() -> Self {
        Self { up: Dir3::Y }
    }
}

impl SteeredCamera {
    /// Sets which way is up in a 3D world. The default is `Dir3::Y`.
    #[must_use]
    pub fn with_up(self, up: Dir3) -> Self {
        Self { up }
    }
}

/// What the viewer has overwritten: for each entity, the game's value and the viewer's.
#[derive(Resource, Default)]
struct Loans {
    places: Vec<(Entity, GlobalTransform, GlobalTransform)>,
    projections: Vec<(Entity, Projection, Projection)>,
    /// The cameras that have the spectator's pose.
    cameras: Vec<Entity>,
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Loans>()
        .add_systems(PreStartup, add_aim)
        .add_systems(First, give_back_projections)
        .add_systems(PostUpdate, give_back_places.before(TransformSystems::Propagate))
        .add_systems(PostUpdate, hide_own_body.after(VisibilitySystems::CheckVisibility));
}

/// Makes `aim` the last step of propagation, so that all that waits for that, such as shadows, gets the spectator's pose.
fn add_aim(world: &mut World) {
    world.schedule_scope(PostUpdate, |_, schedule| {
        let aim = choose.pipe(aim).run_if(not(resource_exists::<MapCamera>)).after(CameraUpdateSystems);
        let aim = aim.after(give_back_places);
        let graph = schedule.graph();
        let set = graph.system_sets.get_key(sync_simple_transforms.into_system_set().intern());
        let copies = set.map_or(0, |set| graph.hierarchy().graph().neighbors(NodeId::Set(set)).count());
        // Bevy cannot order against a system that a schedule has twice, which a physics plugin may cause.
        schedule.add_systems(match copies {
            1 => aim.in_set(TransformSystems::Propagate).after(sync_simple_transforms),
            _ => aim.after(TransformSystems::Propagate).before(VisibilitySystems::UpdateFrusta),
        });
    });
}

/// The cameras to move, the main one first, each with its part of the window.
fn choose(
    state: Res<ViewerCamera>,
    window: Query<(Entity, &Window), With<PrimaryWindow>>,
    cameras: Query<
        (Entity, &Camera, &RenderTarget, Has<SteeredCamera>, Has<Camera3d>),
        (With<Projection>, Without<Own>),
    >,
    layers: Query<&RenderLayers>,
) -> Vec<(Entity, Rect)> {
    let Ok((primary, window)) = window.single() else { return Vec::new() };
    let whole = Rect::from_corners(Vec2::ZERO, window.size());
    let layers_of = |entity| layers.get(entity).unwrap_or_default();
    let of_players = state.roster.first().map_or(<&RenderLayers>::default(), |player| layers_of(player.entity));
    let mut ranked = Vec::new();
    for (entity, camera, target, is_marked, is_3d) in cameras.iter().filter(|(_, camera, ..)| camera.is_active) {
        let part = part_of_window(camera, target, primary);
        let pixels = part.map_or(0.0, |part| part.as_rect().size().element_product());
        // A smaller 3D camera is an inset, or one of a split screen.
        let is_main_3d = is_3d && pixels * 3.0 > window.physical_size().as_vec2().element_product();
        let sees_players = layers_of(entity).intersects(of_players);
        let rank = (is_marked, is_main_3d, sees_players, is_3d && part.is_some(), pixels as u64);
        // A camera that draws to an image, as in a pixel-art game, is taken to fill the window in the end.
        let area = part.and(camera.logical_viewport_rect()).unwrap_or(whole);
        ranked.push((std::cmp::Reverse(rank), camera.order, entity, area, is_marked));
    }
    ranked.sort_by_key(|(rank, order, entity, ..)| (*rank, *order, entity.index()));
    let marked = ranked.iter().filter(|(.., is_marked)| *is_marked).count();
    ranked.into_iter().take(marked.max(1)).map(|(_, _, entity, area, _)| (entity, area)).collect()
}

fn aim(
    In(chosen): In<Vec<(Entity, Rect)>>,
    (playback, marks): (Res<Playback>, Marks),
    mut cameras: Query<(&mut Camera, &mut Projection, Has<Camera2d>, Option<&SteeredCamera>)>,
    mut places: Query<&mut GlobalTransform>,
    of_match: Query<(), Or<(With<Watchable>, With<RecordedId>)>>,
    (mut state, mut loans): (ResMut<ViewerCamera>, ResMut<Loans>),
) {
    let home = chosen.first().and_then(|(entity, area)| {
        let (_, projection, is_2d, steered) = cameras.get(*entity).ok()?;
        Lens { place: *places.get(*entity).ok()?, projection, is_2d }.home(*area, steered.map_or(Dir3::Y, |it| it.up))
    });
    state.aim(home, &playback, &marks, |entity| places.get(entity).ok().copied());
    let Some(shot) = state.shot else { return };
    let (target, is_first_person) = (state.watched.map(|(_, target)| target), state.mode() == CameraMode::FirstPerson);

    let mut moves = Vec::new();
    for (entity, _) in &chosen {
        let Ok(((mut camera, mut projection, is_2d, _), &place)) =
            cameras.get_mut(*entity).and_then(|parts| Ok((parts, places.get(*entity)?)))
        else {
            continue;
        };
        let lens = Lens { place, projection: &projection, is_2d };
        let new_place = lens.place_for(&shot, is_first_person);
        let size = camera.logical_viewport_size().filter(|size| size.min_element() > 0.0);
        if let Some((mut lent, size)) = lens.projection_for(&shot, target, is_first_person).zip(size) {
            // Bevy has already done this for the game's projection in this frame.
            lent.update(size.x, size.y);
            camera.computed.clip_from_view = match &camera.sub_camera_view {
                Some(part) => lent.get_clip_from_view_for_sub(part),
                None => lent.get_clip_from_view(),
            };
            loans.projections.push((*entity, std::mem::replace(&mut *projection, lent.clone()), lent));
        }
        loans.cameras.push(*entity);
        moves.push((*entity, new_place));

        // What the game has fixed to its camera, such as a sky, comes along. What is part of the match stays in place.
        let shift = new_place.affine() * place.affine().inverse();
        let mut carriers = Vec::from_iter(Some(*entity).filter(|camera| !of_match.contains(*camera)));
        while let Some(carrier) = carriers.pop() {
            let children = marks.children.get(carrier).into_iter().flatten().copied();
            for child in children.filter(|it| !of_match.contains(*it) && chosen.iter().all(|(other, _)| other != it)) {
                moves.extend(places.get(child).map(|place| (child, (shift * place.affine()).into())));
                carriers.push(child);
            }
        }
    }
    for (entity, lent) in moves {
        if let Ok(mut place) = places.get_mut(entity) {
            loans.places.push((entity, std::mem::replace(&mut *place, lent), lent));
        }
    }
}

fn give_back_places(mut loans: ResMut<Loans>, mut places: Query<&mut GlobalTransform, Allow<Disabled>>) {
    loans.cameras.clear();
    for (entity, own, lent) in loans.places.drain(..) {
        if let Some(mut place) = places.get_mut(entity).ok().filter(|place| **place == lent) {
            *place = own;
        }
    }
}

/// Runs first in a frame, so that the game's systems find the projection as they left it.
fn give_back_projections(mut loans: ResMut<Loans>, mut projections: Query<&mut Projection, Allow<Disabled>>) {
    for (entity, own, lent) in loans.projections.drain(..) {
        if let Ok(mut projection) = projections.get_mut(entity) {
            lens::give_back(&mut projection, own, &lent);
        }
    }
}

/// Leaves the watched player's meshes out of a 3D first-person picture. Their shadow, and other cameras, keep them.
fn hide_own_body(
    (state, loans): (Res<ViewerCamera>, Res<Loans>),
    children: Query<&Children>,
    mut lists: Query<&mut VisibleEntities>,
) {
    let is_inside = state.mode() == CameraMode::FirstPerson && !state.is_flat();
    let Some(player) = state.watched().filter(|_| is_inside) else { return };
    let body: EntityHashSet = std::iter::once(player).chain(children.iter_descendants(player)).collect();
    for camera in &loans.cameras {
        if let Ok(mut visible) = lists.get_mut(*camera) {
            visible.entities.values_mut().for_each(|list| list.retain(|entity| !body.contains(entity)));
        }
    }
}
