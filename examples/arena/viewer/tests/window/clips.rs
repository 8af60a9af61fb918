//! Saving the loop as a clip.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{Checks, Demo, Entry, verify},
    prelude::*,
    recorder::{ChannelSpec, Mark},
};
use bevy_tickreel_viewer::{OpenDemo, ViewerAction, ViewerArgs};
use tickreel_remote::Server;
use tickreel_suite::{growing::GrowingFile, noise, parts::Parts};

use crate::{
    Check,
    badge::verdict,
    checks,
    demos::{FIRST, Folder, HZ, Recorded, header},
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_clip_verifies_and_holds_staff_bytes_only_by_choice,
    a_loop_across_parts_is_one_zip_that_stays_out_of_a_hosts_folder,
    a_url_a_running_match_and_a_demo_in_memory_give_clips_too,
];

/// Bytes that do not compress, and so are in a file as they are.
fn secret(tick: u64) -> Vec<u8> {
    noise(tick, 64)
}

fn record_with_staff(folder: &Folder, name: &str) -> Recorded {
    folder.record(name, header(), |recorder| {
        let specs = [ChannelSpec::bytes("world"), ChannelSpec::bytes("aim").with_audience("staff")];
        let [world, aim] = specs.map(|spec| recorder.channel(spec).unwrap());
        for tick in FIRST..=FIRST + 60 * HZ {
            recorder.advance(tick, |keyframe| keyframe.put(world, tick.to_be_bytes()));
            recorder.record(world, tick.to_be_bytes());
            recorder.record(aim, secret(tick));
            if tick == FIRST + 31 * HZ {
                recorder.mark(&Mark::new("report", "aims too well").with_audience("staff"));
            }
        }
    })
}

pub fn set_loop(viewer: &Viewer, first: u64, last: u64) {
    viewer.go_to(first);
    viewer.keys("a");
    viewer.go_to(last);
    assert_eq!(viewer.keys("b").looped, Some(first..=last));
}

/// Clicks a button of the sheet, once nothing is still to be found out that would move it.
#[track_caller]
pub fn press(viewer: &Viewer, button: &str) {
    viewer.until("the sheet is complete", |seen| seen.shows(button) && !seen.text("save sheet").contains("Looking"));
    viewer.click(button);
}

/// The file that the sheet names, once it says that one with this `ending` has been saved.
#[track_caller]
pub fn saved(viewer: &Viewer, ending: &str) -> PathBuf {
    let seen = viewer.until_text("save sheet", &format!("{ending}|"));
    let line = seen.text("save sheet").split('|').find(|line| line.starts_with("Saved the ")).unwrap();
    line.split_once(" as ").unwrap().1.into()
}

pub fn change_args(viewer: &Viewer, change: impl FnOnce(ViewerArgs) -> ViewerArgs + Send + 'static) {
    viewer.ask(|world| world.insert_resource(change(ViewerArgs::default())));
}

fn a_clip_verifies_and_holds_staff_bytes_only_by_choice(viewer: &Viewer) {
    change_args(viewer, |args| args);
    let demo = record_with_staff(&viewer.folder, "-$(a).part.reel");
    viewer.open(&demo.path);
    assert!(viewer.keys("e").text("save sheet").contains("First set a loop's start"));
    viewer.keys("Escape");
    let (first, last) = (FIRST + 30 * HZ, FIRST + 33 * HZ);
    set_loop(viewer, first, last);
    viewer.click("ToggleSave");
    assert!(viewer.until_text("save sheet", "Keep staff: aim, marks").text("save sheet").contains("If the game draws"));

    let checks = Checks::new().evidence(demo.evidence.clone()).public_key(viewer.folder.key.public_key());
    let secrets_in = |path: &Path| {
        let bytes = fs::read(path).unwrap();
        let report = verify(&bytes, &checks).unwrap();
        assert!(report.damage().is_none() && report.checks().len() == 2, "{report:?}");
        assert!(report.checks().iter().all(|check| check.failure().is_none()), "{report:?}");
        let clip = Demo::from_source(bytes.clone()).unwrap();
        let held = clip.ticks().unwrap();
        assert!(held.contains(&first) && held.contains(&last) && held.count() < 30 * HZ as usize);
        let has_mark = clip.read().any(|entry| matches!(entry, Ok(Entry::Mark(_))));
        ((first..=last).filter(|tick| bytes.windows(16).any(|run| run == &secret(*tick)[24..40])).count(), has_mark)
    };
    press(viewer, "SaveClip");
    let public = saved(viewer, "0m33s.reel");
    assert_eq!((&public, secrets_in(&public)), (&viewer.folder.path("a__part-clip-0m30s-0m33s.reel"), (0, false)));

    viewer.click("keep staff");
    viewer.until_text("save sheet", "can read what is for the audience \"staff\"");
    press(viewer, "SaveClip");
    let (secrets, has_mark) = secrets_in(&saved(viewer, "0m33s-2.reel"));
    assert!(
        secrets > 50 && has_mark && viewer.look().text("save sheet").contains("still holds the audience \"staff\"")
    );

    // The choice has ended with the sheet, and no earlier file is replaced.
    viewer.keys("Escape");
    viewer.ask(|world| world.trigger(ViewerAction::SaveClip));
    assert_eq!([secrets_in(&saved(viewer, "0m33s-3.reel")), secrets_in(&public)], [(0, false); 2]);
}

fn a_loop_across_parts_is_one_zip_that_stays_out_of_a_hosts_folder(viewer: &Viewer) {
    change_args(viewer, |args| args);
    let [matches, ledgers] = ["host/matches", "host/ledgers"].map(|name| viewer.folder.path(name));
    fs::create_dir_all(&matches).and_then(|()| fs::create_dir(ledgers)).unwrap();
    Parts::plain().save(&matches);
    let files = fs::read_dir(&matches).unwrap().count();
    let border = *Demo::open(matches.join("match.reel")).unwrap().parts()[1].ticks().unwrap().start();
    viewer.open(&matches.join("match.reel"));
    set_loop(viewer, border - 5, border + 5);
    viewer.keys("e");
    press(viewer, "SaveClip");
    let zip = saved(viewer, ".zip");
    assert_eq!(zip.parent(), std::env::home_dir().as_deref());
    assert!(viewer.look().text("save sheet").contains("It went to your own folder"));
    assert_eq!(fs::read_dir(&matches).unwrap().count(), files);

    viewer.drop_file(&zip);
    viewer.until("the zip plays", |seen| seen.is_playing());
    let verdict = verdict(viewer);
    assert!(verdict.starts_with("Excerpt"), "{verdict}");
    viewer.keys("space");
    set_loop(viewer, border + 1, border + 4);
    viewer.ask(|world| world.trigger(ViewerAction::SaveClip));
    assert!(Demo::open(saved(viewer, "s.reel")).unwrap().ticks().unwrap().contains(&(border + 4)));
}

fn a_url_a_running_match_and_a_demo_in_memory_give_clips_too(viewer: &Viewer) {
    let (folder, plain) = (viewer.folder.path("new/clips"), viewer.folder.plain());
    let chosen = folder.clone();
    change_args(viewer, |args| args.with_save_folder(chosen));
    let save = |name: &str| {
        viewer.until("it plays", |seen| seen.tick.is_some() && !seen.busy && !seen.shows("save sheet"));
        set_loop(viewer, FIRST + HZ, FIRST + 2 * HZ);
        viewer.ask(|world| world.trigger(ViewerAction::SaveClip));
        let name = format!("{name}-clip-0m01s-0m02s.reel");
        assert_eq!(saved(viewer, &name), folder.join(&name));
        let checks = Checks::new().public_key(viewer.folder.key.public_key());
        let report = verify(&fs::read(folder.join(name)).unwrap(), &checks).unwrap();
        assert!(
            report.checks()[0].failure().is_none() && report.ticks().unwrap().contains(&(FIRST + 2 * HZ)),
            "{report:?}"
        );
    };

    let server = Server::builder(viewer.folder.path("")).listen(([127, 0, 0, 1], 0).into()).start().unwrap();
    let url = format!("http://{}/demos/plain.reel", server.address());
    viewer.ask(|world| world.trigger(OpenDemo::new(url)));
    save("plain");

    let bytes = plain.bytes();
    viewer.ask(|world| PlaybackCommand::Load(Demo::from_source(bytes).unwrap()).apply(world));
    save("demo");

    let mut running = GrowingFile::create(&viewer.folder.path("running.reel"), &plain.bytes());
    running.grow_to(30);
    viewer.drop_file(&viewer.folder.path("running.reel"));
    save("running");
    assert!(viewer.look().text("save sheet").contains("no seal yet"));

    change_args(viewer, {
        let file = plain.path.clone();
        |args| args.with_save_folder(file)
    });
    press(viewer, "SaveClip");
    viewer.until_text("save sheet", "No clip was saved");
}
