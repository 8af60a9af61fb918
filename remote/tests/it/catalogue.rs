//! The catalogue follows the folder, is only a cache, and tells the public nothing that it may not know.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::TempDir;
use tickreel_recorder::Mark;
use tickreel_remote::{Finder, Server, ServerBuilder};
use tickreel_suite::{
    growing::{GrowingFile, backdate},
    http,
    scripted::Script,
    wait_until,
};

use crate::{
    search::{MARCH, between, matches_on},
    support::{HOUR, STAFF, token},
};

/// A folder to serve, with room beside it for a catalogue.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.path("served/matches")).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Adds a demo that was written a day ago.
    fn write(&self, name: &str, script: &Script) {
        let (new, path) = (self.path("new"), self.path("served").join(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&new, script.bytes()).unwrap();
        backdate(&new);
        fs::rename(new, path).unwrap();
    }

    fn server(&self) -> ServerBuilder {
        let builder = Server::builder(self.path("served")).listen(([127, 0, 0, 1], 0).into());
        builder.token(token()).catalogue(self.path("cache.sqlite"))
    }
}

fn saying(text: &str) -> Script {
    Script::new(MARCH, &[("1", "Ada")]).say(5, 0, text)
}

fn page(server: &Server, target: &str, headers: &[&str]) -> String {
    let mut page = String::new();
    wait_until("the catalogue is built", || {
        let response = http::get(server.address(), target, &[headers, &["Host: demos"]].concat());
        page = response.text();
        assert_eq!(response.status(), 200, "{target}: {page}");
        !page.contains("still being built")
    });
    page
}

fn found(server: &Server, query: &str) -> String {
    matches_on(&page(server, &format!("/?{query}"), &[]))
}

/// Changes the catalogue behind the server's back, and returns how many rows that touched.
fn alter(file: &Path, sql: &str) -> usize {
    rusqlite::Connection::open(file).unwrap().execute(sql, []).unwrap()
}

#[test]
fn new_replaced_moved_and_deleted_files_are_followed() {
    let folder = Folder::new();
    let server = folder.server().start().unwrap();
    folder.write("x/a.reel", &saying("first"));
    assert_eq!(found(&server, "chat=first"), "x/a");
    folder.write("x/a.reel", &saying("other"));
    assert_eq!((found(&server, "chat=first"), found(&server, "chat=other")), ("".into(), "x/a".into()));
    fs::rename(folder.path("served/x"), folder.path("served/y")).unwrap();
    assert_eq!(found(&server, "chat=other"), "y/a");
    tickreel_suite::growing::delete(&folder.path("served/y/a.reel"));
    assert!(found(&server, "").is_empty() && !page(&server, "/player?id=1", &[]).contains("Ada"));
    drop(server);
    for table in ["lines", "files", "aliases", "matches"] {
        assert_eq!(alter(&folder.path("cache.sqlite"), &format!("DELETE FROM {table}")), 0, "{table}");
    }
}

#[test]
fn a_file_keeps_its_chat_when_a_hard_link_to_it_leaves_the_folder() {
    let folder = Folder::new();
    folder.write("x/a.reel", &saying("word"));
    fs::create_dir(folder.path("served/y")).unwrap();
    fs::hard_link(folder.path("served/x/a.reel"), folder.path("served/y/a.reel")).unwrap();
    let server = folder.server().start().unwrap();
    assert_eq!(found(&server, "chat=word").split(' ').count(), 2);
    fs::rename(folder.path("served/y"), folder.path("elsewhere")).unwrap();
    assert_eq!(found(&server, "chat=word"), "x/a");
}

#[test]
fn a_file_that_find_takes_for_gone_is_read_again() {
    for is_done_while_serving in [false, true] {
        let folder = Folder::new();
        let finder = || Finder::open(&folder.path("cache.sqlite")).unwrap();
        folder.write("x/a.reel", &saying("word"));
        assert!(finder().look_up(&folder.path("served/x/a.reel")).unwrap().is_some());
        fs::rename(folder.path("served/x"), folder.path("served/y")).unwrap();
        let server = folder.server().start().unwrap();
        assert_eq!(found(&server, "chat=word"), "y/a");
        let running = is_done_while_serving.then_some(server);
        finder().forget_gone_files().unwrap();
        let server = running.unwrap_or_else(|| folder.server().start().unwrap());
        assert_eq!(found(&server, "chat=word"), "y/a", "{is_done_while_serving}");
    }
}

#[test]
fn a_large_folder_is_followed_in_the_background() {
    let folder = Folder::new();
    folder.write("0.reel", &saying("old"));
    for nth in 1..250 {
        fs::copy(folder.path("served/0.reel"), folder.path(&format!("served/{nth}.reel"))).unwrap();
    }
    let server = folder.server().start().unwrap();
    assert_eq!(found(&server, "chat=old").split(' ').count(), 25);
    folder.write("new.reel", &saying("new"));
    wait_until("the new file is found", || found(&server, "chat=new") == "new");
}

#[test]
fn a_restart_reads_only_what_has_changed() {
    let folder = Folder::new();
    ["kept.reel", "changed.reel", "gone.reel"].iter().for_each(|name| folder.write(name, &saying("word")));
    assert_eq!(found(&folder.server().start().unwrap(), "chat=word").split(' ').count(), 3);
    // Reading a file again would bring its lines back.
    assert_eq!(alter(&folder.path("cache.sqlite"), "DELETE FROM lines"), 3);
    folder.write("changed.reel", &saying("word"));
    fs::remove_file(folder.path("served/gone.reel")).unwrap();
    let server = folder.server().start().unwrap();
    assert_eq!((found(&server, "").split(' ').count(), found(&server, "chat=word")), (2, "changed".into()));
}

#[test]
fn a_catalogue_that_is_deleted_damaged_or_of_another_version_is_built_again() {
    let harms: [(fn(&Path), bool); 7] = [
        (|file| fs::remove_file(file).unwrap(), cfg!(unix)),
        (|file| _ = alter(file, "UPDATE lines SET lines = x'28b52ffd'"), true),
        (|file| _ = alter(file, "UPDATE matches SET entry = x''"), true),
        (|file| _ = alter(file, "DROP TABLE terms"), true),
        (|file| _ = alter(file, "PRAGMA user_version = 0"), false),
        (|file| fs::write(file, "not a database").unwrap(), false),
        (|file| fs::write(file, &fs::read(file).unwrap()[..5000]).unwrap(), false),
    ];
    for (nth, (harm, is_done_while_serving)) in harms.into_iter().enumerate() {
        let (folder, is_whole) = (Folder::new(), |server: &Server| found(server, "chat=word") == "a");
        let file = folder.path("cache.sqlite");
        folder.write("a.reel", &saying("word"));
        assert!(is_whole(&folder.server().start().unwrap()));
        harm(&file);
        let server = folder.server().start().unwrap();
        assert!(is_whole(&server), "{nth}");
        if is_done_while_serving {
            harm(&file);
            assert!(is_whole(&server) && file.exists(), "{nth}");
        }
    }
}

#[cfg(unix)]
#[test]
fn the_desks_catalogue_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("matches/a.reel", &saying("word"));
    let builder = Server::builder(folder.path("served")).listen(([127, 0, 0, 1], 0).into());
    let server = builder.desk(folder.path("state")).start().unwrap();
    assert_eq!(found(&server, "chat=word"), "matches/a");
    for name in ["catalogue.sqlite", "catalogue.sqlite-wal", "catalogue.sqlite-shm"] {
        assert_eq!(folder.path("state").join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
}

#[test]
fn a_restart_with_a_longer_delay_or_a_desk_hides_what_was_public() {
    let folder = Folder::new();
    folder.write("matches/a.reel", &saying("word"));
    folder.write("clips/ban.reel", &Script::new(MARCH - 60, &[("2", "Eve")]).say(5, 0, "word"));
    let both = "matches/a clips/ban";
    for (builder, expected) in [
        (folder.server(), both),
        (folder.server().desk(folder.path("state")), "matches/a"),
        (folder.server().delay(HOUR * 48), ""),
        (folder.server().delay(HOUR), both),
    ] {
        let server = builder.start().unwrap();
        // The very first answer counts, even if the catalogue is not ready.
        let first = http::get(server.address(), "/?chat=word", &[]).text();
        assert!(expected.contains(&matches_on(&first)), "{first}");
        assert_eq!(found(&server, "chat=word"), expected);
        assert_eq!(page(&server, "/player?id=2", &[]).contains("Eve"), expected == both);
        assert_eq!(matches_on(&page(&server, "/?chat=word", &[STAFF])), both);
    }
}

#[test]
fn a_second_server_does_not_share_the_firsts_rows() {
    let folder = Folder::new();
    folder.write("a.reel", &saying("word"));
    let delayed = folder.server().delay(HOUR * 48).start().unwrap();
    assert_eq!(found(&delayed, ""), "");
    let prompt = folder.server().start().unwrap();
    assert_eq!((found(&prompt, ""), found(&delayed, "")), ("a".into(), "".into()));
}

#[test]
fn the_publics_pages_are_the_same_with_and_without_what_is_private_or_delayed() {
    let plain = |nth: u64| Script::new(MARCH + nth * 60, &[("1", "Ada")]).say(5, 0, "word");
    let (without, with) = (Folder::new(), Folder::new());
    for nth in 0..27 {
        let name = format!("matches/{nth}.reel");
        without.write(&name, &plain(nth));
        let ban = Mark::new("ban", "secret").with_subject("1").with_audience("staff");
        with.write(&name, &plain(nth).whisper(4, 0, "secret word").mark(6, ban));
    }
    let secret = Script::new(MARCH + 90, &[("1", "Secret Ada"), ("2", "Secret")]).say(5, 0, "secret word");
    let secret = secret.mark(6, Mark::new("ban", "secret"));
    with.write("clips/ban.reel", &secret);
    let servers = [&without, &with].map(|it| it.server().desk(it.path("state")).delay(HOUR).start().unwrap());
    page(&servers[1], "/", &[STAFF]);
    fs::write(with.path("served/matches/fresh.reel"), secret.bytes()).unwrap();
    fs::write(with.path("served/matches/3.part2.reel"), secret.bytes()).unwrap();
    let mut live = GrowingFile::create(&with.path("served/matches/live.reel"), &secret.bytes());
    live.grow_to(60);

    // The server reuses a listing that was slow to make.
    wait_until("the last file is listed", || page(&servers[1], "/", &[STAFF]).contains("live.reel"));
    let for_staff = page(&servers[1], "/?player=secret&chat=secret", &[STAFF]);
    let labels = between(&for_staff, "</h3>", "<p class=\"facts");
    assert_eq!(labels.iter().filter(|it| it.contains("Not public yet")).count(), 3, "{labels:?}");
    assert_eq!(labels.iter().filter(|it| it.contains("Staff only")).count(), 1);
    let for_staff = page(&servers[1], "/?chat=secret&mark=ban&time=00:35", &[STAFF]);
    assert_eq!((matches_on(&for_staff), for_staff.matches("Staff only").count()), ("matches/26".into(), 2));
    assert!(page(&servers[1], "/player?id=1", &[STAFF]).contains("<td><bdi>Secret Ada"));

    let next = between(&page(&servers[0], "/", &[]), "rel=\"next\" href=\".", "\"")[0].to_owned();
    let searches = ["", "chat=secret", "chat=sec*", "chat=word", "mark=ban", "player=secret", "player=2", "time=00:02"];
    let others = [&next, "/player?id=1", "/player?id=2", "/player?name=Secret"].map(String::from);
    for target in searches.map(|query| format!("/?{query}")).into_iter().chain(others) {
        assert_eq!(page(&servers[0], &target, &[]), page(&servers[1], &target, &[]), "{target}");
    }
}

#[test]
fn a_line_becomes_public_when_the_delay_has_passed() {
    let (folder, delay) = (Folder::new(), Duration::from_millis(400));
    let server = folder.server().delay(delay).start().unwrap();
    let mut file = GrowingFile::create(&folder.path("served/a.reel"), &saying("early").say(590, 0, "late").bytes());
    for (percent, word) in [(50, "early"), (100, "late")] {
        let written = std::time::Instant::now();
        file.grow_to(percent);
        assert_eq!(matches_on(&page(&server, &format!("/?chat={word}"), &[STAFF])), "a");
        wait_until("it is public", || found(&server, &format!("chat={word}")) == "a");
        assert!(written.elapsed() >= delay);
    }
    drop(file);
    wait_until("staff see it as public", || !page(&server, "/", &[STAFF]).contains("public yet"));
    assert_eq!(between(&page(&server, "/player?id=1", &[]), "</bdi></td><td>", "<"), ["1"]);
}
