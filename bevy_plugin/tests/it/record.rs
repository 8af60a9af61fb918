//! The record plugin.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tickreel::{
    AdvanceRecording, RecorderNotice,
    player::{Demo, SealReason},
    prelude::*,
    recorder::{Clip, Notice},
};
use tickreel_suite::{Fault, Memory, game, wait_until};

use crate::apps::{TICK, app, frame};

const POINTS: RecordChannel = RecordChannel::msgpack("points");
const NOTES: RecordChannel = RecordChannel::text("notes").with_audience("staff");

#[derive(Resource, Default)]
struct Score(u64);

#[derive(Resource, Default)]
struct Notices(Vec<Notice>);

fn win(mut score: ResMut<Score>, mut recording: ResMut<Recording>) {
    score.0 += 3;
    recording.record_value(POINTS, &3);
}

fn server(plugin: RecordPlugin) -> App {
    let score = |score: Res<Score>, mut parts: KeyframeParts| parts.put_value(POINTS, &score.0);
    let notes = |mut parts: KeyframeParts| parts.put(NOTES, "all quiet");
    let mut app = app(plugin);
    app.init_resource::<Score>()
        .init_resource::<Notices>()
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .add_systems(RecordKeyframe, (score, notes).chain())
        .add_observer(|heard: On<RecorderNotice>, mut notices: ResMut<Notices>| notices.0.push(heard.notice.clone()));
    app
}

fn recording(app: &mut App) -> Mut<'_, Recording> {
    app.world_mut().resource_mut::<Recording>()
}

fn start(app: &mut App, memory: &Memory, name: &str) {
    recording(app).start(game::builder(memory).file(name).start().unwrap());
}

/// What a power cut would leave, as `tick channel payload`, with a star on keyframe parts.
fn lines(memory: &Memory, name: &str) -> Vec<String> {
    let records = Demo::from_source(memory.synced_bytes(name)).unwrap().records().map(Result::unwrap);
    records
        .map(|r| {
            format!("{}{} {} {}", r.tick(), if r.is_keyframe() { "*" } else { "" }, r.channel().name(), r.readable())
        })
        .collect()
}

#[test]
fn fixed_ticks_with_records_from_any_schedule_and_parts_from_several_systems_are_sealed_on_exit() {
    let (memory, mut app) = (Memory::default(), server(RecordPlugin::default()));
    app.add_systems(FixedUpdate, win)
        .add_systems(Update, |mut recording: ResMut<Recording>| recording.record(NOTES, "frame"));
    frame(&mut app, TICK * 2);
    start(&mut app, &memory, "match.reel");
    (0..26).for_each(|_| frame(&mut app, TICK * 2));
    let clip = recording(&mut app).save_clip("clip.reel", Clip::last(Duration::ZERO).and_next(TICK * 100)).unwrap();
    app.world_mut().write_message(AppExit::Success);
    frame(&mut app, Duration::ZERO);

    let lines = lines(&memory, "match.reel");
    assert_eq!(lines[..5], ["0* points 6", "0* notes all quiet", "0 points 3", "1 points 3", "1 notes frame"]);
    assert_eq!(lines[77..80], ["50* points 156", "50* notes all quiet", "50 points 3"]);
    assert_eq!(clip.result().unwrap().unwrap().ticks(), Some(50..=51));
    let notices = &app.world().resource::<Notices>().0;
    assert!(matches!(notices[..], [Notice::FileFinished(_), Notice::FileFinished(_)]), "{notices:?}");
}

#[test]
fn the_game_can_give_the_tick() {
    let (memory, mut app) = (Memory::default(), server(RecordPlugin::with_game_ticks()));
    let advance = |score: Res<Score>, mut commands: Commands| commands.queue(AdvanceRecording(1000 + score.0 * 10));
    app.add_systems(Update, (advance, win).chain());
    start(&mut app, &memory, "match.reel");
    (0..3).for_each(|_| frame(&mut app, TICK * 2));
    recording(&mut app).finish().unwrap().wait().unwrap();
    let points: Vec<_> = lines(&memory, "match.reel").into_iter().filter(|line| line.contains("points")).collect();
    assert_eq!(points, ["1000* points 0", "1000 points 3", "1030 points 3", "1060* points 6", "1060 points 3"]);
}

#[test]
fn the_next_match_seals_the_last_and_dropping_the_app_seals_that() {
    let (memory, mut app) = (Memory::default(), server(RecordPlugin::default()));
    app.add_systems(FixedUpdate, win);
    for name in ["first.reel", "second.reel"] {
        start(&mut app, &memory, name);
        frame(&mut app, TICK);
    }
    drop(app);
    assert_eq!(lines(&memory, "first.reel"), ["0* points 0", "0* notes all quiet", "0 points 3"]);
    assert_eq!(lines(&memory, "second.reel"), ["0* points 3", "0* notes all quiet", "0 points 3"]);
    assert_eq!(Demo::from_source(memory.bytes("second.reel")).unwrap().seal_reason(), Some(SealReason::Finished));
}

#[test]
fn trouble_is_an_event_and_the_game_goes_on() {
    let (memory, mut app) = (Memory::default(), server(RecordPlugin::default()));
    memory.inject("match.reel", 3, Fault::Fail);
    app.add_systems(FixedUpdate, win);
    start(&mut app, &memory, "match.reel");
    wait_until("the failure is heard of", || {
        frame(&mut app, TICK);
        !app.world().resource::<Notices>().0.is_empty()
    });
    // The same name without its audience must not publish anything.
    recording(&mut app).record(RecordChannel::text("notes"), "secret");
    let clip = recording(&mut app).save_clip("clip.reel", Clip::last(TICK)).unwrap();
    frame(&mut app, TICK);
    clip.wait().unwrap();
    let notices = &app.world().resource::<Notices>().0;
    assert!(
        matches!(notices[..], [Notice::Failed(_), Notice::Failed(_), Notice::RecordsRefused { .. }, ..]),
        "{notices:?}"
    );
    assert!(lines(&memory, "clip.reel").iter().all(|line| !line.contains("secret")));
    assert_eq!(Demo::from_source(memory.bytes("clip.reel")).unwrap().gaps().len(), 1);
}
