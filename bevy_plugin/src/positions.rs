//! Records positions from `Transform`, once a tick.

use std::fmt;

use bevy::{math::Affine3A, prelude::*};
use tickreel_recorder::Position;

use crate::{RecordChannel, RecordedId, Recording};

/// How many ancestors are followed, which is also playback's limit. It ends the walk if a hierarchy has a cycle.
const ANCESTORS_MAX: usize = 128;

/// Adds to an entity's position what its `Transform` cannot tell, or leaves the entity out with `None`.
type Describe<C> = for<'w> fn(Position<'w>, &'w C, EntityRef<'w>) -> Option<Position<'w>>;

/// Records where each entity with the component `C` is, on every tick, so that the desk and `tickreel-view` can draw
/// the match from above with no code from the game.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel::prelude::*;
/// # #[derive(Component)]
/// # struct Player;
/// # let mut app = App::new();
/// app.add_plugins(PositionsPlugin::<Player>::in_3d());
/// ```
///
/// The place and the facing come from the entity's `Transform` and those of its ancestors, as they are at the end of
/// the tick. `GlobalTransform` is not used, since it lags behind fixed ticks and a headless server may not update it.
/// The id is the entity's [`RecordedId`], unless [`describe`](Self::describe) gives the one from the roster.
///
/// Add the plugin once for each type to show, such as players and a ball. The app also needs a
/// [`RecordPlugin`](crate::RecordPlugin) or a `HostPlugin`.
#[must_use]
pub struct PositionsPlugin<C> {
    ground: Ground,
    facing: Dir3,
    channel: RecordChannel,
    describe: Describe<C>,
}

/// Which of Bevy's axes span the ground.
#[derive(Clone, Copy, Debug)]
enum Ground {
    Xy,
    Xz,
}

impl<C> PositionsPlugin<C> {
    /// For a 2D game. The ground is x and y, and z is not recorded, since it only orders sprites. An entity that is not
    /// rotated faces +x.
    pub fn in_2d() -> Self {
        Self::new(Ground::Xy, Dir3::X)
    }

    /// For a 3D game with y up. Seen from above, +x is right and -z is up. An entity faces its
    /// [forward](Transform::forward) direction, -z, which gives its yaw and pitch.
    pub fn in_3d() -> Self {
        Self::new(Ground::Xz, Dir3::NEG_Z)
    }

    fn new(ground: Ground, facing: Dir3) -> Self {
        Self {
            ground,
            facing,
            channel: RecordChannel::positions("positions"),
            describe: |position, _, _| Some(position),
        }
    }

    /// Sets where an entity that is not rotated faces, such as `Dir3::Y` for a sprite that points up or `Dir3::Z` for a
    /// glTF model.
    pub fn with_facing(self, facing: Dir3) -> Self {
        Self { facing, ..self }
    }

    /// Records on another channel than the public `positions`, such as
    /// `RecordChannel::positions("positions-staff").with_audience("staff")`.
    pub fn with_channel(self, channel: RecordChannel) -> Self {
        Self { channel, ..self }
    }

    /// Has `describe` complete each position, from `C` or from any other component of the entity. It returns `None` to
    /// leave the entity out on this tick.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tickreel::prelude::*;
    /// # #[derive(Component)]
    /// # struct Player { account: String, team: u8 }
    /// # #[derive(Component)]
    /// # struct Health(f32);
    /// let plugin = PositionsPlugin::<Player>::in_2d().describe(|position, player, entity| {
    ///     Some(position.with_id(&player.account).with_team(player.team).with_health(entity.get::<Health>()?.0))
    /// });
    /// ```
    pub fn describe(self, describe: for<'w> fn(Position<'w>, &'w C, EntityRef<'w>) -> Option<Position<'w>>) -> Self {
        Self { describe, ..self }
    }
}

impl<C: Component> Plugin for PositionsPlugin<C> {
    fn build(&self, app: &mut App) {
        let Self { ground, facing, channel, describe } = *self;
        let mut query = app.world_mut().query::<(Entity, &C, &Transform)>();
        let source: Source = Box::new(move |world, positions| {
            positions.extend(query.iter(world).filter_map(|(entity, component, transform)| {
                let entity = world.entity(entity);
                let position = ground.position(RecordedId::of(entity.id()), in_world(world, entity, transform), facing);
                describe(position, component, entity)
            }));
        });
        let channels = &mut app.world_mut().get_resource_or_init::<Sources>().into_inner().channels;
        match channels.iter_mut().find(|(known, _)| *known == channel) {
            Some((_, sources)) => sources.push(source),
            None => channels.push((channel, vec![source])),
        }
    }

    /// One type may be on several channels, as when invisible players are for staff only.
    fn is_unique(&self) -> bool {
        false
    }
}

impl<C> fmt::Debug for PositionsPlugin<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PositionsPlugin")
            .field("ground", &self.ground)
            .field("channel", &self.channel)
            .finish_non_exhaustive()
    }
}

impl Ground {
    fn position(self, id: RecordedId, to_world: Affine3A, facing: Dir3) -> Position<'static> {
        let (place, facing) = (Vec3::from(to_world.translation), to_world.transform_vector3(*facing));
        match self {
            Self::Xy => Position::new(id.get(), place.x, place.y).with_yaw(facing.y.atan2(facing.x)),
            // Looking down the y axis with +x to the right, -z is up. Taking +z would mirror the map.
            Self::Xz => Position::new(id.get(), place.x, -place.z)
                .with_z(place.y)
                .with_yaw((-facing.z).atan2(facing.x))
                .with_pitch(facing.y.atan2(facing.xz().length())),
        }
    }
}

/// An entity's transform, combined with those of its ancestors up to the first that has none.
fn in_world(world: &World, entity: EntityRef<'_>, own: &Transform) -> Affine3A {
    let parent_of = |child: &Entity| world.get::<ChildOf>(*child).map(ChildOf::parent);
    let ancestors = std::iter::successors(parent_of(&entity.id()), parent_of).take(ANCESTORS_MAX);
    let transforms = ancestors.map_while(|ancestor| world.get::<Transform>(ancestor));
    transforms.fold(own.compute_affine(), |below, ancestor| ancestor.compute_affine() * below)
}

/// Appends the positions of one plugin's entities.
type Source = Box<dyn for<'w> FnMut(&'w World, &mut Vec<Position<'w>>) + Send + Sync>;

#[derive(Resource, Default)]
struct Sources {
    /// A record lists everyone on its channel, so the plugins that share a channel share one record.
    channels: Vec<(RecordChannel, Vec<Source>)>,
    /// Whether a tick has begun whose positions are not recorded yet.
    is_pending: bool,
}

pub(crate) fn begin_tick(world: &mut World) {
    if let Some(mut sources) = world.get_resource_mut::<Sources>() {
        sources.is_pending = true;
    }
}

/// Records the positions of the tick that began last, unless that has been done.
pub(crate) fn end_tick(world: &mut World) {
    let is_due = world.get_resource_mut::<Sources>().is_some_and(|mut sources| std::mem::take(&mut sources.is_pending));
    // A record before a recording's first tick would put its first keyframe off.
    if !is_due || world.resource::<Recording>().recorder().is_none_or(|recorder| recorder.tick().is_none()) {
        return;
    }
    world.resource_scope(|world, mut sources: Mut<Sources>| {
        world.resource_scope(|world, mut recording: Mut<Recording>| {
            let mut positions = Vec::new();
            for (channel, sources) in &mut sources.channels {
                for source in sources {
                    source(world, &mut positions);
                }
                recording.record_positions(*channel, positions.drain(..));
            }
        });
    });
}
