//! A demo of the server has the server's state on every tick.

use std::{fs, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{
    host::{Config, Host},
    player::Demo,
    prelude::*,
};
use coins::{client, demo::*, protocol::*};
use lightyear::prelude::*;
use tempfile::TempDir;

use crate::{
    lan::{KEYFRAME_INTERVAL, Lan, Truth, assert_no_warning, finish_file, frame, start_file},
    viewer::{Viewer, assert_same},
};

/// Three clients come and go, and collect coins.
fn play_match(lan: &mut Lan) {
    lan.join(1, |_| {});
    lan.collect(2);
    lan.join(2, |_| {});
    lan.collect(2);
    assert!(lan.rollbacks(1) > 0, "the clients predict");
    lan.leave(1);
    lan.collect(1);
    lan.join(3, |_| {});
    lan.leave(2);
    lan.collect(2);
    assert_no_warning(&lan.server);
}

fn assert_exact(mut viewer: Viewer, truth: &Truth) {
    let played = viewer.play();
    assert_same(&played.things, &truth.things);
    assert_eq!(played.messages, truth.messages);
    assert_same(&viewer.seek_everywhere(), &truth.things);
}

#[test]
fn a_hosted_demo_plays_and_seeks_exactly_on_lightyears_ticks() {
    let folder = TempDir::new().unwrap();
    let keyframe_seconds = KEYFRAME_INTERVAL.as_secs_f64().to_string();
    let config = Config::layers().set("dir", folder.path()).set("keyframe_seconds", keyframe_seconds).load().unwrap();
    let host = Host::builder(config).blocking(true).start();
    let mut lan = Lan::new(|app| _ = app.add_plugins((record_server, HostPlugin::new(header()).with_host(host))));
    // Frames with no tick, with one, and with several.
    lan.frame_times = vec![TICK / 3, TICK, TICK * 3, TICK / 2];
    play_match(&mut lan);
    lan.server.world_mut().write_message(AppExit::Success);
    frame(&mut lan.server, Duration::ZERO);

    let mut files = fs::read_dir(folder.path().join("matches")).unwrap().map(|entry| entry.unwrap().path());
    let demo = Demo::open(files.find(|path| path.extension().is_some_and(|own| own == "reel")).unwrap()).unwrap();
    assert_exact(Viewer::new(&demo, |_| {}), lan.truth());
    // The game's own client plays it too.
    assert_exact(Viewer::new(&demo, |app| _ = app.add_plugins((client::plugin, ReplayPlugin::default()))), lan.truth());
}

#[test]
fn a_recording_that_starts_in_mid_match_has_lightyears_ticks() {
    let mut lan = Lan::new(|app| _ = app.add_plugins(record_server));
    lan.join(9, |_| {});
    lan.collect(1);
    lan.server.insert_resource(Truth::default());
    start_file(&mut lan.server);
    lan.collect(3);

    let demo = finish_file(&mut lan.server);
    assert!(*demo.ticks().unwrap().start() > 1);
    assert_exact(Viewer::new(&demo, |_| {}), lan.truth());
}

#[test]
fn the_default_plugin_is_exact_too_but_counts_ticks_from_zero() {
    let mut lan = Lan::new(|app| {
        app.add_plugins((RecordPlugin::default(), demo_types)).register_required_components::<Replicate, Recorded>();
        start_file(app);
    });
    play_match(&mut lan);

    let demo = finish_file(&mut lan.server);
    // lightyear's first tick is 1.
    let truth = Truth {
        things: lan.truth().things.iter().map(|(tick, things)| (tick - 1, things.clone())).collect(),
        messages: lan.truth().messages.iter().map(|(tick, message)| (tick - 1, *message)).collect(),
    };
    assert_exact(Viewer::new(&demo, |_| {}), &truth);
}
