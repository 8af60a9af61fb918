//! Positions from `Transform`.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tickreel::{
    AdvanceRecording,
    player::{Demo, Position},
    prelude::*,
    recorder::Recorder,
};
use tickreel_suite::{Memory, game::HZ};

use crate::apps::{TICK, app, frame};

#[derive(Component)]
struct Player(&'static str);

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Invisible;

/// A record's tick, channel and positions.
type Listed = (u64, String, Vec<Position<'static>>);

/// Runs `play` while recording, and gives the positions.
fn recorded(mut app: App, play: impl FnOnce(&mut App)) -> Vec<Listed> {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("game", "map", TickRate::hz(HZ as u32))).storage(memory.clone());
    app.world_mut().resource_mut::<Recording>().start(builder.file("p.reel").start().unwrap());
    app.insert_resource(Time::<Fixed>::from_duration(TICK));
    play(&mut app);
    app.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
    let demo = Demo::from_source(memory.bytes("p.reel")).unwrap();
    assert!(demo.gaps().is_empty());
    let records = demo.records().map(Result::unwrap);
    records
        .map(|it| (it.tick(), it.channel().name().into(), it.positions().unwrap().map(Position::into_owned).collect()))
        .collect()
}

/// The position that `plugin` records for a player with this transform, under these ancestors from the root down.
fn position_of(plugin: PositionsPlugin<Player>, ancestors: &[Transform], own: Transform) -> Position<'static> {
    let mut app = app(RecordPlugin::default());
    app.add_plugins(plugin.describe(|position, player, _| Some(position.with_id(player.0))));
    let mut child = app.world_mut().spawn((Player("a"), own)).id();
    for transform in ancestors.iter().rev() {
        child = app.world_mut().spawn(*transform).add_child(child).id();
    }
    recorded(app, |app| frame(app, TICK)).remove(0).2.remove(0)
}

#[test]
fn in_2d_the_ground_is_x_and_y_and_the_facing_turns_about_z() {
    let turned = Transform::from_xyz(3.0, 4.0, 99.0).with_rotation(Quat::from_rotation_z(FRAC_PI_4));
    assert_eq!(position_of(PositionsPlugin::in_2d(), &[], turned), Position::new("a", 3, 4).with_yaw(0.785));
    let sprite_points_up = PositionsPlugin::in_2d().with_facing(Dir3::Y);
    assert_eq!(position_of(sprite_points_up, &[], turned).yaw(), Some(2.356));
}

#[test]
fn in_3d_y_is_height_and_a_player_faces_what_they_look_at() {
    let at = Transform::from_xyz(1.0, 2.0, 3.0);
    let expected = Position::new("a", 1, -3).with_z(2);
    // Bevy's forward is up on the map, and a turn to the left is anticlockwise there.
    for (direction, yaw, pitch) in
        [(Vec3::NEG_Z, 1.571, 0.0), (Vec3::new(-1.0, 0.0, -1.0), 2.356, 0.0), (Vec3::new(1.0, 1.0, 0.0), 0.0, 0.785)]
    {
        let position = position_of(PositionsPlugin::in_3d(), &[], at.looking_to(direction, Vec3::Y));
        assert_eq!(position, expected.clone().with_yaw(yaw).with_pitch(pitch));
    }
}

#[test]
fn ancestors_move_turn_and_scale_a_position() {
    let ship = Transform::from_xyz(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    let deck = Transform::from_xyz(1.0, 0.0, 0.0).with_scale(Vec3::splat(2.0));
    let position = position_of(PositionsPlugin::in_2d(), &[ship, deck], Transform::from_xyz(1.0, 1.0, 0.0));
    assert_eq!(position, Position::new("a", 8, 3).with_yaw(1.571));
}

#[test]
fn each_tick_has_the_place_that_its_systems_left() {
    let walk = |mut places: Query<&mut Transform>| places.iter_mut().for_each(|mut place| place.translation.x += 1.0);
    let mut fixed = app(RecordPlugin::default());
    fixed.add_systems(FixedLast, walk);
    let mut own_ticks = app(RecordPlugin::with_game_ticks());
    let advance = |mut tick: Local<u64>, mut commands: Commands| {
        commands.queue(AdvanceRecording(*tick));
        *tick += 1;
    };
    own_ticks.add_systems(FixedUpdate, (advance, walk).chain());
    for mut app in [fixed, own_ticks] {
        app.add_plugins(PositionsPlugin::<Ball>::in_2d());
        let id = RecordedId::of(app.world_mut().spawn((Ball, Transform::default())).id()).get();
        // Several ticks in one frame, and a frame without any.
        let listed = recorded(app, |app| [2 * TICK, TICK / 2, TICK / 2].into_iter().for_each(|time| frame(app, time)));
        let on = |tick: u8| (tick.into(), "positions".into(), vec![Position::new(id, tick + 1, 0).with_yaw(0)]);
        assert_eq!(listed, [0, 1, 2].map(on));
    }
}

#[test]
fn types_share_their_channels_record_and_the_hidden_stay_off_it() {
    let staff = RecordChannel::positions("positions-staff").with_audience("staff");
    let mut app = app(RecordPlugin::default());
    app.add_plugins((
        PositionsPlugin::<Ball>::in_2d().describe(|position, _, _| Some(position.with_id("ball"))),
        PositionsPlugin::<Player>::in_2d()
            .describe(|position, player, entity| (!entity.contains::<Invisible>()).then(|| position.with_id(player.0))),
        PositionsPlugin::<Player>::in_2d()
            .with_channel(staff)
            .describe(|position, player, entity| entity.contains::<Invisible>().then(|| position.with_id(player.0))),
    ));
    let world = app.world_mut();
    world.spawn((Ball, Transform::default()));
    world.spawn((Player("ada"), Transform::default()));
    world.spawn((Player("spy"), Invisible, Transform::default()));
    world.spawn((Player("pooled"), Disabled, Transform::default()));
    let listed = recorded(app, |app| frame(app, TICK));
    let ids: Vec<(&str, Vec<&str>)> =
        listed.iter().map(|(_, channel, list)| (&**channel, list.iter().map(Position::id).collect())).collect();
    assert_eq!(ids, [("positions", vec!["ada", "ball"]), ("positions-staff", vec!["spy"])]);
}
