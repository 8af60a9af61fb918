//! Reads the `Watchable` entities of the world.

use bevy::{camera::primitives::Aabb, ecs::system::SystemParam, prelude::*};
use bevy_tickreel::{adapter::Streamed, prelude::*};

use super::{
    roster::{Key, Player, Roster},
    shot::{Home, Target},
};

/// The least size of a player, so that a mesh that is scaled to nothing still leaves a camera somewhere to be.
const SIZE_MIN: f32 = 1e-4;

#[derive(SystemParam)]
pub(crate) struct Marks<'w, 's> {
    marked: Query<'w, 's, (Entity, &'static Watchable, Option<&'static Name>)>,
    ids: Query<'w, 's, AnyOf<(&'static RecordedId, &'static Streamed)>>,
    bounds: Query<'w, 's, &'static Aabb, With<Mesh3d>>,
    pub children: Query<'w, 's, &'static Children>,
}

impl Marks<'_, '_> {
    /// Brings the roster up to date. It is sorted anew only if a player has come, gone or been renamed.
    pub fn update(&self, roster: &mut Roster) {
        let is_current = |player: &Player| {
            self.marked.get(player.entity).is_ok_and(|(entity, mark, name)| {
                let known = (player.key, &*player.mark.name, &player.mark.id, player.mark.is_dead);
                known == (self.key(entity), name_of(mark, name), &mark.id, mark.is_dead)
            })
        };
        if self.marked.count() == roster.len() && roster.iter().all(is_current) {
            return;
        }
        let player = |(entity, mark, name): (Entity, &Watchable, _)| {
            let mut named = mark.clone();
            named.name = name_of(mark, name).into();
            Player::new(entity, self.key(entity), named)
        };
        *roster = Roster::new(self.marked.iter().map(player).collect());
    }

    fn key(&self, entity: Entity) -> Key {
        match self.ids.get(entity) {
            Ok((Some(id), _)) => Key::Server(id.get()),
            Ok((_, Some(streamed))) => Key::Server(streamed.server_entity()),
            _ => Key::Local(entity),
        }
    }

    /// Where a player is and looks. `None` if their numbers are not finite, which a demo can cause.
    pub fn target(
        &self,
        entity: Entity,
        home: &Home,
        place_of: impl Fn(Entity) -> Option<GlobalTransform>,
    ) -> Option<Target> {
        let (mark, place) = (self.marked.get(entity).ok()?.1, place_of(entity)?.affine());
        let facing = mark.facing.unwrap_or(if home.is_flat() { Dir3::X } else { Dir3::NEG_Z });
        let measure = || {
            let radii = std::iter::once(entity).chain(self.children.iter_descendants(entity)).filter_map(|part| {
                let (half, axes) = (self.bounds.get(part).ok()?.half_extents, place_of(part)?.affine().matrix3);
                // Along the mesh's own axes, so that the size stays the same as the player turns.
                let scale = Vec3A::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
                Some((half * scale).length())
            });
            let size = radii.fold(place.transform_vector3(mark.eye).length(), f32::max);
            if size > 0.0 { size } else { 1.0 }
        };
        let target = Target {
            eye: place.transform_point3(mark.eye),
            facing: place.transform_vector3(*facing).normalize_or(Vec3::NEG_Z),
            up: place.transform_vector3(*home.up).normalize_or(*home.up),
            size: mark.size.unwrap_or_else(measure).max(SIZE_MIN),
        };
        (target.eye.length() + target.size * target.size).is_finite().then_some(target)
    }
}

fn name_of<'a>(mark: &'a Watchable, name: Option<&'a Name>) -> &'a str {
    let choices = [Some(&*mark.name), name.map(Name::as_str), mark.id.as_deref()];
    choices.into_iter().flatten().find(|text| !text.trim().is_empty()).unwrap_or("Player")
}
