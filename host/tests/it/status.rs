//! What a folder's status says of real hosts, and of the files that they leave.

mod files;

use std::{
    fs,
    time::{Duration, SystemTime},
};

use tickreel_host::{
    Host, Offence, Trouble,
    status::{FolderStatus, Problem, ServerState},
};
use tickreel_suite::wait_until;

use crate::support::{Faulty, Health, Server, Site, is_trouble};

const MINUTE: Duration = Duration::from_secs(60);

fn read(site: &Site) -> FolderStatus {
    FolderStatus::read(&site.path(""), SystemTime::now()).unwrap()
}

/// Reads the status until it is as `wanted`, which may also keep a game going.
fn until(site: &Site, mut wanted: impl FnMut(&FolderStatus) -> bool) -> FolderStatus {
    let mut found = None;
    wait_until("the status is as wanted", || {
        // This only keeps the loop from taking a whole processor, and a game in it near real time.
        std::thread::sleep(Duration::from_millis(50));
        found = FolderStatus::read(&site.path(""), SystemTime::now()).ok().filter(&mut wanted);
        found.is_some()
    });
    found.unwrap()
}

fn states(status: &FolderStatus) -> Vec<ServerState> {
    status.servers().iter().map(|server| server.state).collect()
}

fn kinds(problems: &[Problem]) -> Vec<&'static str> {
    problems.iter().map(Problem::kind).collect()
}

#[test]
fn a_host_is_well_from_its_start_to_its_shutdown() {
    let site = Site::new();
    let mut server = site.server("budget_mib=64");
    assert!(until(&site, |status| states(status) == [ServerState::Starting]).is_well());
    server.play(30);
    let recording = until(&site, |status| {
        server.host.tend();
        states(status) == [ServerState::Recording] && status.servers()[0].open_demos == 1
    });
    assert!(recording.is_well() && recording.servers()[0].pid == Some(std::process::id()));
    server.host.set_empty(true);
    let idle = until(&site, |status| {
        server.host.tend();
        states(status) == [ServerState::Idle]
    });
    assert!(idle.is_well());

    server.stop();
    let ended = FolderStatus::read(&site.path(""), SystemTime::now() + 1000 * MINUTE).unwrap();
    assert!(ended.is_well() && ended.notices().is_empty() && states(&ended) == [ServerState::ShutDown]);
    let budget = ended.folders()[0].budget.unwrap();
    assert_eq!((budget.budget_bytes, budget.used_bytes), (64 << 20, site.folder("").list().unwrap().used_bytes()));
}

/// One test has all that takes 10 seconds to show.
#[test]
fn a_frozen_game_a_hung_disk_and_a_game_between_ticks_are_told_apart() {
    let (site, disk) = (Site::new(), Faulty::default());
    let mut frozen = site.server("server=a-frozen");
    let mut hung = Server::new(Host::builder(site.config("server=b-hung")).storage(disk.clone()));
    let mut waiting = site.server("server=c-waiting");
    let mut healthy = site.server("server=d-healthy");
    let mut ring = site.server("server=e-ring record_matches=false");
    let mut loading = site.server("server=f-loading");
    disk.set(Health::Hung);
    frozen.play(5);
    waiting.play(5);
    // Ticks without a record must not count as waiting for the disk.
    waiting.host.advance(5000, |_| {});
    let mut step = || {
        [&mut hung, &mut healthy, &mut ring].into_iter().for_each(|server| server.play(1));
        waiting.host.tend();
    };
    let expected = [
        ServerState::Frozen,
        ServerState::Recording,
        ServerState::Waiting,
        ServerState::Recording,
        ServerState::RingOnly,
        ServerState::Starting,
    ];
    let status = until(&site, |status| {
        step();
        states(status) == expected && status.servers()[1].behind_seconds > Some(7.0)
    });
    let problems = status.problems();
    let named: Vec<_> = problems.iter().map(|problem| (problem.server().unwrap(), problem.kind())).collect();
    assert_eq!(named, [("a-frozen", "frozen"), ("b-hung", "behind")]);

    let later = until(&site, |later| {
        step();
        later.problems().iter().zip(problems).all(|(later, earlier)| later.message() != earlier.message())
    });
    let identities = |problems: &[Problem]| problems.iter().map(|it| it.identity().to_owned()).collect::<Vec<_>>();
    assert_eq!(identities(later.problems()), identities(problems));

    disk.set(Health::Sound);
    until(&site, |status| {
        step();
        frozen.play(1);
        loading.play(1);
        status.is_well()
    });
}

#[test]
fn a_full_disk_is_a_pause_and_its_loss_outlasts_a_restart() {
    let (site, disk) = (Site::new(), Faulty::default());
    let mut server = Server::new(Host::builder(site.config("ring_seconds=2")).storage(disk.clone()).blocking(true));
    server.play(20);
    disk.set(Health::Full);
    server.until(true, is_trouble(Trouble::Loss));
    let paused = until(&site, |status| {
        server.host.tend();
        kinds(status.problems()) == ["paused", "loss"]
    });
    assert_eq!(states(&paused), [ServerState::Paused]);
    server.stop();

    let ended = read(&site);
    let lost = ended.servers()[0].lost.unwrap();
    assert!(ended.is_well() && lost.ticks > 0);
    assert_eq!(ended.notices()[0].identity(), paused.problems()[1].identity());

    let mut server = site.server("");
    let restarted = until(&site, |status| states(status) == [ServerState::Starting]);
    assert_eq!(kinds(restarted.problems()), ["loss"]);
    assert_eq!((restarted.servers()[0].lost_earlier, restarted.servers()[0].kills), (Some(lost), Some(0)));
    server.stop();
    let later = FolderStatus::read(&site.path(""), SystemTime::now() + 16 * MINUTE).unwrap();
    assert!(later.notices().is_empty() && later.servers()[0].lost_earlier == Some(lost));
}

#[test]
fn holds_that_fill_their_share_are_a_problem_until_they_are_released() {
    let site = Site::new();
    let mut server = site.server("budget_mib=8 hold_percent=1 post_roll_seconds=0");
    server.record_bytes = 4000;
    server.play(50);
    server.record_bytes = 0;
    server.host.save_evidence(Offence::ban("ban"));
    until(&site, |status| {
        server.play(1);
        kinds(status.problems()) == ["budget"]
    });
    server.console("replay release ban");
    until(&site, |status| {
        server.play(1);
        status.is_well()
    });
}

#[test]
fn a_second_server_of_the_same_name_is_reported_and_then_takes_over() {
    let site = Site::new();
    let mut first = site.server("");
    until(&site, FolderStatus::is_well);
    let mut second = site.server("");
    second.play(3);
    until(&site, |status| kinds(status.problems()) == ["duplicate"]);
    first.stop();
    let status = until(&site, |status| {
        second.host.tend();
        status.is_well() && states(status) == [ServerState::Recording]
    });
    assert_eq!(status.servers()[0].kills, Some(0));
}

#[test]
fn a_game_that_panics_is_not_taken_for_shut_down() {
    let site = Site::new();
    let mut server = site.server("");
    let game = std::thread::spawn(move || {
        server.play(3);
        panic!("a bug in the game");
    });
    assert!(game.join().is_err());
    assert_eq!(kinds(read(&site).problems()), ["killed"]);
}

#[test]
fn a_running_host_makes_its_deleted_files_again() {
    let site = Site::new();
    let mut server = site.server("");
    until(&site, FolderStatus::is_well);
    fs::remove_file(site.path(".status/server-main.lock")).unwrap();
    fs::remove_file(site.path(".status/server-main.status")).unwrap();
    until(&site, |status| {
        server.play(1);
        status.is_well() && states(status) == [ServerState::Recording]
    });
}

#[test]
fn a_host_without_a_status_file_is_never_called_well() {
    // As with an earlier release, no status file is written: a file is in the way of its folder.
    let site = Site::new();
    fs::create_dir(site.path("")).unwrap();
    fs::write(site.path(".status"), "").unwrap();
    let mut server = site.server("");
    server.play(30);
    let open = until(&site, |status| status.servers().first().is_some_and(|server| server.open_demos == 1));
    assert_eq!((states(&open), kinds(open.problems())), (vec![ServerState::Unknown], vec!["unknown"; 2]));
    assert!(open.problems()[0].tells_of_play() && !open.problems()[1].tells_of_play());
    server.stop();
    assert_eq!(kinds(read(&site).problems()), ["unknown"]);

    let demo = &site.demos("matches")[0];
    fs::write(site.path(".writing").join(demo.file_name().unwrap()), "").unwrap();
    assert_eq!(states(&read(&site)), [ServerState::Killed]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_written_is_reported_before_anyone_joins() {
    let site = Site::new();
    fs::create_dir_all(site.path("")).unwrap();
    // Unlike a permission, a link to nowhere also stops root.
    std::os::unix::fs::symlink("unmounted/clips", site.path("clips")).unwrap();
    let mut host = Host::start(site.config(""));
    wait_until("the host reports it", || host.next_event().as_ref().is_some_and(is_trouble(Trouble::Folder)));
    let status = until(&site, |status| kinds(status.problems()) == ["folder"]);
    assert!(status.problems()[0].message().contains("clips: cannot create it"), "{status:?}");
}
