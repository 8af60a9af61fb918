//! `tickreel restore`, and the journal and holds that `push` uploads for it.

mod golden;
mod losses;
mod resuming;
mod servers;
mod untrusted;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tickreel_files as files;
use tickreel_suite::noise;

use super::rig::{Rig, SECRET_KEY, STAFF, Store};
use crate::{
    host::{NO_FLOOR, keyframe, lines, parse_lines},
    support::{Folder, Run, base64},
};

const KEYED: &str = "--replay-key-file key";
const NOTE: &str = "reported-by-quill";

/// Five seconds of play, which take 200 KiB.
fn play() -> Vec<Value> {
    let record = |tick| json!({"tick": tick, "channel": "world", "base64": base64(noise(tick, 4096))});
    [keyframe(0)].into_iter().chain((1..50).map(record)).collect()
}

impl Folder {
    /// Runs a keyed host in `dir` for one match, with a ban if one is named. Gives the match's path inside `dir`.
    fn play(&self, dir: &str, ban: Option<&str>, flags: &str) -> String {
        if !self.path("key").exists() {
            self.run("keygen key").exits(0);
        }
        let before = self.below(&format!("{dir}/matches"), "reel");
        let ban = ban.map(|name| json!({"type": "ban", "hold": name, "subject": "p1"}));
        self.host(&format!("--replay-dir {dir} {KEYED} {flags}"), lines(play().into_iter().chain(ban)));
        let mut new = self.below(&format!("{dir}/matches"), "reel").into_iter().filter(|it| !before.contains(it));
        format!("matches/{}", new.next().unwrap().file_name().unwrap().display())
    }

    /// A host's folder `a` with a standing ban, a lifted one, an open case, a closed one, a hold and a released one.
    fn busy(&self) -> [String; 3] {
        let matches = [Some("ban-1"), Some("ban-2"), None].map(|ban| self.play("a", ban, ""));
        let [_, second, third] = matches.each_ref().map(|demo| format!("a/{demo}"));
        for args in [
            "release ban-2".into(),
            format!("case open open-case --match {second} --at 20"),
            format!("case note open-case {NOTE}"),
            format!("case open closed-case --match {third} --at 30"),
            "case close closed-case".into(),
            format!("hold final {second}"),
            format!("hold mistake {third}"),
            "release mistake".into(),
        ] {
            self.run(&format!("{args} --dir a")).exits(0);
        }
        matches
    }

    fn below(&self, dir: &str, extension: &str) -> Vec<PathBuf> {
        files::walk(&self.path(dir), |path| files::has_extension(path, extension)).into_iter().flatten().collect()
    }

    /// Every file in the parts of a host's folder that a restore rebuilds, with its bytes.
    fn tree(&self, dir: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(dir);
        let entry = |path: PathBuf| (files::key_in(&root, &path).unwrap(), fs::read(path).unwrap());
        let is_kept = |name: &str| {
            name == "journal.jsonl"
                || ["matches/", "clips/", "evidence/", "ledgers/", "cases/", "holds/"]
                    .iter()
                    .any(|it| name.starts_with(it))
        };
        files::walk(&root, |_| true).into_iter().map(Result::unwrap).map(entry).filter(|it| is_kept(&it.0)).collect()
    }

    #[track_caller]
    fn assert_same(&self, dir: &str, other: &str) {
        let (ours, theirs) = (self.tree(dir), self.tree(other));
        assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
        assert!(ours.iter().all(|(name, bytes)| theirs[name] == *bytes));
    }

    /// The names of the holds in `dir`, once for each demo, sorted.
    fn hold_names(&self, dir: &str) -> Vec<String> {
        let holds = self.tree(dir).into_keys().filter(|name| name.starts_with("holds/"));
        let mut names: Vec<_> = holds.map(|file| file.split_once('@').unwrap().1.to_owned()).collect();
        names.sort();
        names
    }

    /// The object in `archive` of a file that has this path inside its folder.
    fn object(&self, inside: &str) -> PathBuf {
        let name = Path::new(inside).file_name();
        files::walk(&self.path("archive"), |path| path.file_name() == name).remove(0).unwrap()
    }

    /// The path inside `dir` of the clip of a ban.
    fn clip(&self, dir: &str, ban: &str) -> String {
        let is_clip = |name: &String| name.starts_with("evidence/") && name.contains(ban) && name.ends_with(".reel");
        self.tree(dir).into_keys().find(is_clip).unwrap()
    }

    /// The demos of a case in `dir`; none if it is closed.
    fn open_demos(&self, dir: &str, case: &str) -> Vec<String> {
        let config = tickreel_host::Config::default().with_dir(self.path(dir));
        let case = tickreel_host::Folder::new(&config).case(case).unwrap();
        let exhibits = case.exhibits().iter().filter(|_| case.is_open());
        exhibits.flat_map(|exhibit| exhibit.demos()).map(|demo| demo.display().to_string()).collect()
    }

    fn push_folder(&self, dir: &str) {
        self.run(&format!("push {dir} archive")).quiet();
    }

    fn restore(&self, args: &str) -> Run {
        self.run(&format!("restore archive {args} {NO_FLOOR}"))
    }

    #[track_caller]
    fn assert_verifies(&self, dir: &str) {
        self.run(&format!("verify {dir} --public-key key.pub")).exits(0);
    }

    fn prune_hard(&self, dir: &str) {
        self.run(&format!("prune --replay-dir {dir} --replay-budget-mib 0.125 {KEYED} {NO_FLOOR}"));
    }
}

/// The line of `--json` about a file.
#[track_caller]
fn line_of(run: &Run, path: &str) -> Value {
    parse_lines(&run.out).into_iter().find(|line| line["path"] == path).unwrap_or_else(|| panic!("{path}: {run:?}"))
}

#[test]
fn a_restored_folder_is_the_original_and_its_server_carries_on() {
    for store in Store::all() {
        let rig = Rig::new(store);
        let (folder, url) = (&rig.folder, &rig.url);
        folder.play("a", Some("ban-0"), "");
        rig.run(&format!("push a {url}")).quiet();
        let matches = folder.busy();
        // As a release before the journal made its holds.
        folder.write(&format!("a/holds/{}@by-hand", &matches[0]["matches/".len()..]), "");
        rig.run(&format!("push a {url}")).quiet().prints("the journal and holds are up to date");

        rig.run(&format!("restore {url} b")).quiet().prints("14 files restored, 0 there already");
        folder.assert_same("a", "b");
        assert_eq!(folder.hold_names("b"), ["ban-0", "ban-1", "by-hand", "final", "open-case"]);
        folder.run("verify b").exits(0);
        folder.run("verify b --routine --public-key key.pub").quiet();
        let cases = |dir: &str| folder.run(&format!("case list --dir {dir}")).quiet().out;
        assert_eq!(cases("a"), cases("b"));
        folder.run("case show open-case --dir b").prints(NOTE);
        rig.run(&format!("restore {url} b")).quiet().prints("0 files restored, 14 there already");

        folder.play("b", Some("ban-3"), "");
        folder.run("case close open-case --dir b").exits(0);
        rig.run(&format!("push b {url}")).quiet().prints("4 files uploaded");
        rig.run(&format!("restore {url} c")).quiet();
        folder.assert_same("b", "c");
        assert_eq!(folder.below("c/ledgers", "ledger").len(), 1);

        folder.prune_hard("c");
        let is_left = |demo: &str| folder.path("c").join(demo).exists();
        assert!(is_left(&folder.clip("a", "ban-1")) && !is_left(&folder.clip("a", "ban-2")) && !is_left(&matches[2]));
        folder.assert_verifies("c");
    }
}

#[test]
fn a_restored_ban_does_not_need_the_path_that_its_evidence_names() {
    let folder = Folder::new();
    folder.play("a", Some("ban-1"), "");
    folder.push_folder("a");
    fs::remove_dir_all(folder.path("a")).unwrap();
    folder.restore("b").quiet();
    let clip = folder.clip("b", "ban-1");
    folder.run(&format!("verify b/{clip} --evidence b/{}", clip.replace(".reel", ".json"))).exits(0);
    folder.run("case show ban-1 --dir b").quiet().prints(&clip);
    folder.run("case export ban-1 --dir b -o ban.zip").exits(0);
    folder.run("verify ban.zip --public-key key.pub").exits(0);
}

#[test]
fn pushes_of_one_folder_at_the_same_time_do_not_conflict() {
    let folder = Folder::new();
    folder.play("a", Some("ban-1"), "");
    for round in 0..5 {
        folder.run(&format!("case note ban-1 note-{round} --dir a")).exits(0);
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| folder.push_folder("a"))));
    }
    folder.restore("b").quiet();
    folder.assert_same("a", "b");
}

#[test]
fn what_delete_removed_stays_out_and_what_retention_removed_comes_back_with_its_age() {
    let folder = Folder::new();
    let [pruned, deleted, kept] = [None, Some("ban-1"), Some("ban-2")].map(|ban| folder.play("a", ban, ""));
    let clip = folder.clip("a", "ban-1");
    folder.run(&format!("hold final a/{kept} --dir a")).exits(0);
    folder.push_folder("a");
    folder.run("release ban-1 --dir a").exits(0);
    folder.run(&format!("delete a/{deleted} a/{clip} --reason erasure --dir a {KEYED}")).exits(0);
    folder.prune_hard("a");
    folder.push_folder("a");

    folder.restore("same --skip-pruned").quiet().prints(&format!("left out {deleted}")).prints("1 pruned and left out");
    folder.assert_same("a", "same");
    let run = folder.restore("all --json").quiet();
    assert_eq!([&deleted, &clip].map(|demo| line_of(&run, demo)["outcome"].take()), ["deleted", "deleted"]);
    assert!(line_of(&run, &pruned)["outcome"] == "restored" && line_of(&run, &pruned)["was_pruned"] == true);
    let original = folder.tree("a");
    assert_eq!(Vec::from_iter(folder.tree("all").into_keys().filter(|it| !original.contains_key(it))), [&*pruned]);
    folder.assert_verifies("all");

    let ledger = parse_lines(&String::from_utf8(folder.read("a/ledgers/server-main.ledger")).unwrap());
    let sealed: jiff::Timestamp = ledger[0]["time"].as_str().unwrap().parse().unwrap();
    let modified = folder.path("all").join(&pruned).metadata().unwrap().modified().unwrap();
    assert_eq!(modified, std::time::UNIX_EPOCH + std::time::Duration::from_secs(sealed.as_second() as u64));

    // They are the first to be left out when the disk is short.
    folder.run("restore archive small --replay-min-free-mib 1000000000").exits(0).complains("has no room");
    folder.assert_same("a", "small");

    folder.run(&format!("hold appeal all/{pruned} --dir all")).exits(0);
    folder.push_folder("all");
    folder.restore("again --skip-pruned").quiet();
    folder.assert_same("all", "again");
}

#[test]
fn a_change_uploads_only_what_is_new_and_an_edited_journal_is_uploaded_whole() {
    let folder = Folder::new();
    folder.busy();
    let changes = || Vec::from_iter(folder.below("archive", "change").iter().map(|it| fs::read_to_string(it).unwrap()));
    folder.push_folder("a");
    fs::remove_dir_all(folder.path("a/.pushed")).unwrap();
    folder.push_folder("a");
    assert_eq!(changes().len(), 1);
    folder.run("release final --dir a").exits(0);
    folder.push_folder("a");
    assert!(changes()[0].contains(NOTE) && !changes()[1].contains(NOTE) && !changes()[1].contains("ban-1"));

    let journal = String::from_utf8(folder.read("a/journal.jsonl")).unwrap();
    folder.write("a/journal.jsonl", journal.split_inclusive('\n').filter(|it| !it.contains(NOTE)).collect::<String>());
    folder.push_folder("a");
    folder.restore("b").quiet();
    folder.assert_same("a", "b");

    // The first line names the series, and an editor may leave out the last line break.
    let edited = journal.split_inclusive('\n').skip(1).filter(|it| !it.contains(NOTE)).collect::<String>();
    folder.write("a/journal.jsonl", edited.trim_end());
    folder.push_folder("a");
    folder.restore("c").quiet();
    assert_eq!(folder.read("c/journal.jsonl"), edited.as_bytes());

    folder.below("archive", "change").iter().for_each(|change| fs::remove_file(change).unwrap());
    folder.push_folder("a");
    folder.restore("d").quiet();
    folder.assert_same("c", "d");
}

#[test]
fn the_journal_and_holds_are_never_served() {
    for store in Store::all() {
        let rig = Rig::new(store);
        rig.folder.play("a", Some("ban-1"), "");
        rig.push("a");
        let in_bucket = rig.objects.lock().unwrap().keys().find(|key| key.ends_with(".change")).cloned();
        rig.folder.push_folder("a");
        let key = files::key_in(&rig.folder.path("archive"), &rig.folder.below("archive", "change")[0]).unwrap();
        assert!(store != Store::StandIn || in_bucket == Some(format!("fleet/{key}")));
        let site = rig.serve("");
        assert_eq!(site.listed(&[STAFF]).len(), 2);
        for route in ["/demos", "/staff/demos", "/watch", ""] {
            assert_eq!(site.get(&format!("{route}/{key}"), &[STAFF]).status(), 404, "{route}");
        }
    }
}

#[test]
fn an_outage_stops_it_with_the_holds_in_place_and_shows_no_secret() {
    let rig = Rig::new(Store::StandIn);
    let (folder, restore) = (&rig.folder, format!("restore {} b", rig.url));
    folder.busy();
    rig.push("a");
    let refusal = format!("<Error><Code>AccessDenied</Code><Message>{SECRET_KEY}</Message></Error>");
    let refuse = |part: &'static str| {
        let refusal = tickreel_suite::http::answer(403, "", refusal.as_bytes());
        rig.set_fault(move |request, sent| if request.line.contains(part) { refusal.clone() } else { sent });
        let run = rig.run(&restore).exits(2).complains("AccessDenied");
        assert!(!run.err.contains(SECRET_KEY) && !run.out.contains(SECRET_KEY));
    };
    for part in ["list-type", ".change", ".lines"] {
        refuse(part);
        assert!(folder.below("b", "reel").is_empty(), "{part}");
    }
    refuse("/matches/");
    assert_eq!((folder.below("b", "reel").len(), folder.hold_names("b")), (2, folder.hold_names("a")));
    rig.run(&format!("{restore} --accept-losses {KEYED}")).exits(2).complains("no loss is noted");
    rig.mend();
    rig.run(&restore).quiet();
    folder.assert_same("a", "b");

    #[cfg(unix)]
    for file in folder.below("b", "reel").into_iter().chain([folder.path("b/journal.jsonl")]) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }
}

#[cfg(unix)]
#[test]
fn a_private_file_is_private_in_the_archive_and_after_it() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let folder = Folder::new();
    let private = [folder.play("a", Some("ban-1"), ""), "journal.jsonl".into()];
    for file in &private {
        fs::set_permissions(folder.path("a").join(file), fs::Permissions::from_mode(0o600)).unwrap();
    }
    folder.push_folder("a");
    folder.restore("b").quiet();
    let mode = |path: PathBuf| path.metadata().unwrap().mode() & 0o777;
    assert_eq!(mode(folder.below("archive", "change").remove(0)), 0o600);
    for file in private.into_iter().chain([folder.clip("a", "ban-1")]) {
        assert_eq!(mode(folder.path("b").join(&file)), mode(folder.path("a").join(&file)), "{file}");
    }
}

#[test]
fn a_url_in_the_folders_place_is_refused() {
    let folder = Folder::new();
    folder.play("a", None, "");
    folder.push_folder("a");
    let before = folder.names();
    folder.restore("s3://demos/eu").exits(2).complains("s3://demos/eu: restore cannot write to a URL");
    assert_eq!(folder.names(), before);
}

#[cfg(unix)]
#[test]
fn root_is_warned_of_restoring_into_another_users_folder() {
    let folder = Folder::new();
    folder.play("a", None, "");
    folder.push_folder("a");
    folder.restore("own/replays").quiet();
    std::fs::create_dir(folder.path("world")).unwrap();
    // Only root can give a folder away, and any other user gets no warning.
    let is_root = std::os::unix::fs::chown(folder.path("world"), Some(4711), None).is_ok();
    let run = folder.restore("world/replays").exits(0);
    assert_eq!(run.err.contains("`chown -R 4711` on world/replays"), is_root, "{}", run.err);
}
