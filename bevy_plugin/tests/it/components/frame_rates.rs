//! Movement that the server makes once a frame plays evenly, however its frames fell between its ticks.

use super::*;

const SPEED: f32 = 100.0;

#[derive(Component)]
struct InUpdate;

fn types(app: &mut App) {
    app.record_component::<Transform>("transform").interpolate_transform();
}

fn fly<F: bevy::ecs::query::QueryFilter>(time: Res<Time>, mut places: Query<&mut Transform, F>) {
    places.iter_mut().for_each(|mut place| place.translation.x += SPEED * time.delta_secs());
}

/// Six seconds of frames with these lengths in turn. One entity moves in `Update`, and another may in `FixedUpdate`.
fn record(frames: &[Duration], is_mixed: bool) -> (Demo, Vec<Entity>) {
    let mut server = Server::new(types);
    server.app.add_systems(Update, fly::<With<InUpdate>>).add_systems(FixedUpdate, fly::<Without<InUpdate>>);
    let mut entities = vec![server.world().spawn((Recorded, Transform::default(), InUpdate)).id()];
    if is_mixed {
        entities.push(server.world().spawn((Recorded, Transform::default())).id());
    }
    for length in frames.iter().cycle() {
        frame(&mut server.app, *length);
        if server.app.world().resource::<Time<Virtual>>().elapsed_secs() > 6.0 {
            break;
        }
    }
    (server.demo(), entities)
}

fn x_of(app: &App, entity: Entity) -> f32 {
    value_of::<Transform>(app, entity).unwrap().translation.x
}

#[test]
fn every_frame_of_playback_moves_as_far_as_the_last() {
    let fps = |rate: u32| Duration::from_secs(1) / rate;
    for frames in [&[fps(12)][..], &[fps(30)], &[fps(60)], &[fps(144)], &[fps(25), fps(90), fps(47)]] {
        for is_mixed in [false, true] {
            let (demo, entities) = record(frames, is_mixed);
            let mut app = viewer(types, demo);
            (0..120).for_each(|_| frame(&mut app, fps(60)));
            let step = SPEED * fps(75).as_secs_f32();
            for _ in 0..200 {
                let before: Vec<_> = entities.iter().map(|entity| x_of(&app, *entity)).collect();
                frame(&mut app, fps(75));
                for (entity, before) in entities.iter().zip(before) {
                    let share = (x_of(&app, *entity) - before) / step;
                    assert!((0.85..1.15).contains(&share), "{share} of a step, recorded at {frames:?}");
                }
            }
        }
    }
}

#[test]
fn a_pause_shows_what_a_seek_shows_and_playing_on_takes_no_step_back() {
    let (demo, entities) = record(&[Duration::from_secs(1) / 30], false);
    let mut app = viewer(types, demo.clone());
    (0..41).for_each(|_| frame(&mut app, TICK));
    send(&mut app, PlaybackCommand::Pause);
    frame(&mut app, TICK);
    let mut sought = viewer(types, demo);
    seek(&mut sought, app.world().resource::<Playback>().tick().unwrap());
    let mut x = x_of(&sought, entities[0]);
    assert_eq!(x_of(&app, entities[0]), x);
    send(&mut app, PlaybackCommand::Play);
    let start = x;
    for _ in 0..20 {
        frame(&mut app, TICK / 3);
        assert!(x_of(&app, entities[0]) >= x);
        x = x_of(&app, entities[0]);
    }
    assert!(x > start);
}
