//! The host plugin.

use std::{fs, path::Path, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{
    AdvanceRecording, HostNotice,
    host::{Activity, Config, ConfigLayers, Header, HostEvent, Mark, Offence, TickRate, Trouble, verify_ledger},
    player::Demo,
    prelude::*,
    recorder::Clip,
};
use tempfile::TempDir;
use tickreel_suite::{Memory, game, wait_until};

use crate::apps::{TICK, app, frame};

const POINTS: RecordChannel = RecordChannel::msgpack("points");

#[derive(Resource, Default)]
struct Seen {
    score: u64,
    keyframes: u64,
    events: Vec<HostEvent>,
}

fn header() -> Header {
    Header::new("points", "field", TickRate::hz(game::HZ as u32))
}

fn layers(folder: &TempDir) -> ConfigLayers {
    Config::layers().set("dir", folder.path().join("replays")).set("min_free_mib", "0")
}

fn win(mut seen: ResMut<Seen>, mut recording: ResMut<Recording>) {
    seen.score += 3;
    recording.record_value(POINTS, &3);
}

fn server_with(plugin: impl Plugin) -> App {
    let mut app = app(plugin);
    app.init_resource::<Seen>()
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .add_systems(FixedUpdate, win)
        .add_systems(RecordKeyframe, |mut seen: ResMut<Seen>, mut parts: KeyframeParts| {
            seen.keyframes += 1;
            parts.put_value(POINTS, &seen.score);
        })
        .add_observer(|heard: On<HostNotice>, mut seen: ResMut<Seen>| seen.events.push(heard.event.clone()));
    app
}

fn server(layers: ConfigLayers) -> App {
    server_with(HostPlugin::new(header()).with_config(layers))
}

fn recording(app: &mut App) -> Mut<'_, Recording> {
    app.world_mut().resource_mut::<Recording>()
}

fn exit(app: &mut App) {
    app.world_mut().write_message(AppExit::Success);
    frame(app, Duration::ZERO);
}

/// As `tick channel payload`, with a star on keyframe parts.
fn lines(path: &Path) -> Vec<String> {
    let records = Demo::open_file(path).unwrap().records().map(Result::unwrap);
    records
        .map(|r| {
            format!("{}{} {} {}", r.tick(), if r.is_keyframe() { "*" } else { "" }, r.channel().name(), r.readable())
        })
        .collect()
}

/// The lines of each match file that the game has been told of, sorted, since files are sealed side by side.
fn matches(app: &App) -> Vec<Vec<String>> {
    let sealed = app.world().resource::<Seen>().events.iter().filter_map(|event| match event {
        HostEvent::MatchSealed(evidence) => Some(lines(evidence.path().unwrap())),
        _ => None,
    });
    let mut matches: Vec<_> = sealed.collect();
    matches.sort();
    matches
}

#[test]
fn exit_seals_the_match_and_the_evidence_and_tells_of_both() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    frame(&mut app, TICK * 2);
    recording(&mut app).mark(&Mark::new("goal", "first"));
    let clip = recording(&mut app).host_mut().save_evidence(Offence::ban("ban-1"));
    exit(&mut app);

    let expected = ["0* points 0", "0 points 3", "1 points 3"];
    assert_eq!(matches(&app), [expected]);
    let path = clip.result().unwrap().unwrap().path().unwrap().to_owned();
    assert_eq!(lines(&path), expected);
    assert!(Demo::open_file(path).unwrap().marks().map(|mark| mark.kind()).eq(["goal", "ban"]));
    let events = &app.world().resource::<Seen>().events;
    assert!(events.iter().any(|event| matches!(event, HostEvent::Clip(told) if *told == clip)), "{events:?}");
    let ledger = verify_ledger(folder.path().join("replays/ledgers/server-main.ledger"), &[], None).unwrap();
    assert_eq!((ledger.is_whole(), ledger.present()), (true, 2));
    assert!(!recording(&mut app).is_active());
}

#[test]
fn dropping_the_app_seals_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    frame(&mut app, TICK);
    let clip = recording(&mut app).host_mut().save_evidence(Offence::kick("kick-1"));
    drop(app);
    assert!(clip.result().unwrap().unwrap().final_hash().is_some());
}

#[test]
fn turned_off_or_set_up_wrongly_the_game_runs_with_no_keyframes_and_no_files() {
    for (name, value) in [("enabled", "false"), ("ring_secnods", "1")] {
        let folder = tempfile::tempdir().unwrap();
        let mut app = server(layers(&folder).set(name, value));
        frame(&mut app, TICK * 2);
        assert_eq!(recording(&mut app).host_mut().console("replay status").unwrap(), "recording is off");
        assert!(recording(&mut app).host_mut().save_evidence(Offence::ban("ban-1")).result().unwrap().is_err());
        exit(&mut app);
        let seen = app.world().resource::<Seen>();
        assert_eq!((seen.score, seen.keyframes, seen.events.len()), (6, 0, 0));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

#[test]
fn while_time_is_paused_evidence_is_still_saved_and_then_the_ticks_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder).set("post_roll_seconds", "0.2"));
    frame(&mut app, TICK * 2);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let clip = recording(&mut app).host_mut().save_evidence(Offence::ban("ban-1"));
    wait_until("the game hears of the clip", || {
        frame(&mut app, TICK);
        !app.world().resource::<Seen>().events.is_empty()
    });
    assert_eq!(clip.result().unwrap().unwrap().ticks(), Some(0..=1));

    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    frame(&mut app, TICK * 2);
    exit(&mut app);
    assert_eq!(matches(&app), [["0* points 0", "0 points 3", "1 points 3", "2 points 3", "3 points 3"]]);
}

#[test]
fn the_console_saves_a_clip_and_leaves_other_lines_to_the_game() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    frame(&mut app, TICK);
    assert_eq!(recording(&mut app).host_mut().console("kick Ada"), None);
    assert!(recording(&mut app).host_mut().console("replay save 5 nice").unwrap().starts_with("saving"));
    exit(&mut app);
    let is_saved = |event: &HostEvent| match event {
        HostEvent::Clip(clip) => clip.label() == "nice" && clip.result().unwrap().is_ok(),
        _ => false,
    };
    assert!(app.world().resource::<Seen>().events.iter().any(is_saved));
}

#[test]
fn a_second_begin_declares_channels_again_and_counts_from_zero() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    frame(&mut app, TICK);
    // The very same header, so that nothing the game gave tells the two recordings apart.
    let header = recording(&mut app).recorder().unwrap().header().clone();
    recording(&mut app).host_mut().begin(header);
    frame(&mut app, TICK);
    exit(&mut app);
    assert_eq!(matches(&app), [["0* points 0", "0 points 3"], ["0* points 3", "0 points 3"]]);
}

#[test]
fn a_map_change_starts_a_file_on_a_keyframe_with_the_hosts_parts() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    recording(&mut app).host_mut().join("7", "Ada");
    frame(&mut app, TICK);
    recording(&mut app).host_mut().change_map("beach");
    frame(&mut app, TICK);
    recording(&mut app).host_mut().log(Activity::chat("gg").by("7"));
    exit(&mut app);
    let second = &matches(&app)[1];
    assert_eq!(second[..3], ["1* points 3", r#"1* roster [{"id":"7","name":"Ada"}]"#, "1* map beach"]);
    assert!(second.last().unwrap().contains("gg"), "{second:?}");
}

#[test]
fn the_games_own_counter_may_start_again() {
    let folder = tempfile::tempdir().unwrap();
    let layers = layers(&folder);
    let mut app = server_with(move |app: &mut App| {
        app.add_plugins((RecordPlugin::with_game_ticks(), HostPlugin::new(header()).with_config(layers.clone())));
    });
    for tick in [40, 0] {
        AdvanceRecording(tick).apply(app.world_mut());
        frame(&mut app, TICK);
    }
    exit(&mut app);
    assert_eq!(matches(&app), [["40* points 0", "40 points 3", "41* points 3", "41 points 3"]]);
}

#[test]
fn a_channel_that_clashes_is_the_hosts_trouble() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = server(layers(&folder));
    frame(&mut app, TICK);
    recording(&mut app).record(POINTS.with_audience("staff"), [3]);
    frame(&mut app, TICK);
    let events = &app.world().resource::<Seen>().events;
    assert!(matches!(events[..], [HostEvent::Trouble { kind: Trouble::Loss, .. }, ..]), "{events:?}");
}

#[test]
fn a_host_keeps_its_files_until_a_bare_recorder_takes_over() {
    let (folder, memory) = (tempfile::tempdir().unwrap(), Memory::default());
    let mut app = server(layers(&folder));
    frame(&mut app, TICK);
    assert!(recording(&mut app).save_clip(folder.path().join("clip.reel"), Clip::last(TICK)).is_none());
    assert!(recording(&mut app).stop_file().is_none() && recording(&mut app).finish().is_none());
    frame(&mut app, TICK);
    recording(&mut app).start(game::builder(&memory).file("match.reel").start().unwrap());
    frame(&mut app, TICK);
    assert_eq!(matches(&app), [["0* points 0", "0 points 3", "1 points 3"]]);
    exit(&mut app);
    assert_eq!(Demo::from_source(memory.bytes("match.reel")).unwrap().records().count(), 2);
}
