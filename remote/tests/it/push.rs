//! Pushing to a folder. The command's tests do the same to a real S3 server.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tickreel_files as files;
use tickreel_host::{Config, Folder, Header, Host, Offence, TickRate};
use tickreel_player::Demo;
use tickreel_remote::{Client, ErrorKind, PushOutcome, Pusher, Search};
use tickreel_suite::{game::Match, growing::GrowingFile, noise, parts::Parts};

fn push(dir: &Path, to: &Path) -> Vec<(String, PushOutcome)> {
    let mut all = Vec::new();
    let pusher = Pusher::new(dir, to.to_str().unwrap()).unwrap();
    pusher.hold().unwrap();
    pusher.push(|file| all.push((files::key_in(dir, file.path()).unwrap(), file.outcome().clone()))).unwrap();
    all
}

fn stored(to: &Path, extension: &str) -> Vec<PathBuf> {
    files::walk(to, |path| files::has_extension(path, extension)).into_iter().map(Result::unwrap).collect()
}

fn is_conflict(outcome: &PushOutcome) -> bool {
    matches!(outcome, PushOutcome::Failed(error) if error.kind() == ErrorKind::Conflict)
}

fn config(dir: &Path, budget_mib: &str) -> Config {
    Config::layers().set("dir", dir).set("min_free_mib", "0").set("budget_mib", budget_mib).load().unwrap()
}

/// A match of 200 KiB, and a ban.
fn run_host(dir: &Path) {
    let mut host = Host::start(config(dir, "100"));
    host.begin(Header::new("arena", "dm_box", TickRate::hz(10)));
    let world = host.channel("world");
    host.join("7", "Ada");
    for tick in 0..100 {
        host.advance(tick, |keyframe| keyframe.put(world, b"state"));
        host.record(world, noise(tick, 2048));
    }
    host.save_evidence(Offence::ban("ban-1"));
    host.shut_down();
}

#[test]
fn it_takes_what_has_ended_once_and_finds_it_by_hash() {
    let (dir, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (dir, to, parts, other) = (dir.path(), to.path(), Parts::plain(), Match::plain(300));
    parts.save(dir);
    let mut running = GrowingFile::create(&dir.join("sub/running.reel"), &other.bytes);
    let crashed = running.grow_to(50).to_vec();
    fs::write(dir.join("settings.json"), "{\"password\":1}").unwrap();
    fs::write(dir.join("server.key"), "secret").unwrap();
    let count = |all: &[(String, PushOutcome)], outcome| all.iter().filter(|(_, own)| *own == outcome).count();
    let first = push(dir, to);
    assert_eq!((count(&first, PushOutcome::Uploaded), count(&first, PushOutcome::Live)), (first.len() - 1, 1));

    running.die();
    // As a pusher leaves it that is killed between two steps.
    let folder = to.join(format!("sub/{}", other.evidence.recording_id()));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(".tickreel-x.tmp"), "half").unwrap();
    fs::remove_dir_all(to.join("index")).unwrap();
    fs::remove_dir_all(dir.join(".pushed")).unwrap();
    let second = push(dir, to);
    assert_eq!((count(&second, PushOutcome::Uploaded), count(&second, PushOutcome::Present)), (1, parts.files.len()));
    assert_eq!((fs::read(folder.join("running.reel")).unwrap(), stored(to, "tmp").len()), (crashed, 0));
    assert!(stored(to, "json").is_empty() && stored(to, "key").is_empty());

    fs::remove_dir_all(to.join("index")).unwrap();
    let unindexed = Client::new().list(&format!("file://{}", to.display()), Search::FinalHash(parts.hash(1)));
    assert_eq!((unindexed.unwrap().len(), count(&push(dir, to), PushOutcome::Present)), (second.len(), second.len()));
    let list = |search| Client::new().list(&format!("file://{}", to.display()), search).unwrap();
    let mut found = list(Search::FinalHash(parts.hash(1)));
    found.sort_by_key(|part| part.number());
    assert_eq!(Demo::from_parts(found).unwrap().final_hash(), parts.evidence.final_hash());
    assert_eq!(list(Search::Recording(other.evidence.recording_id())).len(), 1);
    assert_eq!(
        (list(Search::FinalHash(other.evidence.final_hash().unwrap())).len(), list(Search::All).len()),
        (0, second.len())
    );
}

#[test]
fn different_bytes_are_never_overwritten_and_the_original_stays_held() {
    let (dir, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (dir, to) = (dir.path(), to.path());
    run_host(dir);
    let folder = Folder::new(&config(dir, "0.125"));
    folder.release("ban-1").unwrap();
    assert_eq!(folder.prune_dry_run().unwrap().len(), 2);
    Pusher::new(dir, to.to_str().unwrap()).unwrap().hold().unwrap();
    assert!(folder.prune().unwrap().is_empty());
    assert_eq!(push(dir, to).iter().filter(|(_, outcome)| *outcome == PushOutcome::Uploaded).count(), 4);
    assert_eq!(folder.prune_dry_run().unwrap().len(), 2);

    let copy = stored(&to.join("matches"), "reel").remove(0);
    let mut altered = fs::read(&copy).unwrap();
    altered[5000] ^= 1;
    fs::write(&copy, &altered).unwrap();
    for _ in 0..2 {
        assert!(push(dir, to).iter().all(|(name, outcome)| name.starts_with("matches/") == is_conflict(outcome)));
    }
    assert!(fs::read(&copy).unwrap() == altered && folder.prune_dry_run().unwrap().len() == 1);
}

#[test]
fn the_ledgers_of_servers_with_one_name_grow_side_by_side_and_cannot_be_rewritten() {
    let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [one, two, to] = folders.each_ref().map(|folder| folder.path());
    for dir in [one, two, one] {
        run_host(dir);
        assert!(push(dir, to).iter().all(|(_, outcome)| !matches!(outcome, PushOutcome::Failed(_))));
    }
    let path = one.join("ledgers/server-main.ledger");
    let (ledger, pieces) = (fs::read(&path).unwrap(), stored(to, "lines"));
    let joined = pieces.chunk_by(|a, b| a.parent() == b.parent());
    let joined: Vec<Vec<u8>> =
        joined.map(|own| own.iter().flat_map(|piece| fs::read(piece).unwrap()).collect()).collect();
    assert!(pieces.len() == 3 && joined.len() == 2 && joined.contains(&ledger));
    let mut altered = ledger.clone();
    altered[ledger.len() - 10] ^= 1;
    for changed in [&altered, &ledger[..ledger.len() * 2 / 3]] {
        fs::write(&path, changed).unwrap();
        assert!(is_conflict(&push(one, to).pop().unwrap().1));
    }
}

#[test]
fn the_golden_bucket_is_searched_and_pushed_to_as_it_was_made() {
    let folder = tempfile::tempdir().unwrap();
    let [dir, to] = ["host", "bucket"].map(|name| {
        let (golden, copy) = (tickreel_suite::golden::path(name), folder.path().join(name));
        for file in files::walk(&golden, |_| true).into_iter().map(Result::unwrap) {
            let target = copy.join(file.strip_prefix(&golden).unwrap());
            fs::create_dir_all(target.parent().unwrap()).and_then(|()| fs::copy(file, target)).unwrap();
        }
        copy
    });
    let hash = Demo::open(&stored(&dir, "reel")[0]).unwrap().final_hash().unwrap();
    assert_eq!(Client::new().list(&format!("file://{}", to.display()), Search::FinalHash(hash)).unwrap().len(), 1);
    assert!(push(&dir, &to).iter().all(|(_, outcome)| *outcome == PushOutcome::Present));
    assert_eq!(files::walk(&to, |_| true).len(), 5);
}

#[test]
fn a_destination_folder_is_searched_for_abandoned_files_once_a_pass_and_not_once_a_demo() {
    let (dir, to, played) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), Match::plain(20));
    let add = |name: &str| fs::write(dir.path().join(name), &played.bytes).unwrap();
    let abandoned = to.path().join(format!("{}/.tickreel-x.tmp", played.evidence.recording_id()));
    let pusher = Pusher::new(dir.path(), to.path().to_str().unwrap()).unwrap();
    add("a.reel");
    add("b.reel");
    let mut was_there = Vec::new();
    let note_and_abandon = |_: &_| {
        was_there.push(abandoned.exists());
        fs::write(&abandoned, "half").unwrap();
    };
    pusher.push(note_and_abandon).unwrap();
    assert_eq!(was_there, [false, true]);
    add("c.reel");
    pusher.push(|_| {}).unwrap();
    assert!(!abandoned.exists());
}
