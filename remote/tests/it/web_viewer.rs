//! A game's web viewer: its files, the page around it, and what it may read.

use std::{fs, path::Path, time::Duration};

use tempfile::TempDir;
use tickreel_remote::{ErrorKind, Server, ServerBuilder};
use tickreel_suite::{
    game::Match,
    http::{self, Message},
    noise,
    parts::Parts,
};

use crate::{
    cross_origin::{ALLOW, is_shared, preflight},
    staff_desk::Desk,
    support::{HOUR, STAFF, redacted},
};

const SANDBOX: &str = "sandbox allow-scripts allow-pointer-lock";
const FROM_FRAME: &str = "Origin: null";

fn viewer_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("index.html", &b"<p>a viewer"[..])].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// A desk with this viewer, and with the public match `matches/a.reel`.
fn desk_with(viewer: &TempDir, delay: Duration) -> (Desk, Match) {
    let (mut desk, played) = (Desk::new(delay), Match::plain(200));
    desk.write("matches/a.reel", &played.bytes);
    desk.start(|builder| builder.web_viewer(viewer.path()));
    (desk, played)
}

fn get(desk: &Desk, target: &str, headers: &[&str]) -> Message {
    http::get(desk.address, target, headers)
}

/// The address in an attribute of the viewer's page, from the site's root.
fn address_in(page: &Message, attribute: &str) -> String {
    let text = page.text();
    let (_, rest) = text.split_once(&format!(" {attribute}=\"")).unwrap_or_else(|| panic!("no {attribute} in {text}"));
    format!("/{}", rest.split('"').next().unwrap().trim_start_matches("../"))
}

/// The address of the folder of the viewer for `matches/a.reel`, with a slash at its end.
fn files_of(desk: &Desk) -> String {
    address_in(&get(desk, "/view/matches/a.reel", &[]), "data-viewer").replace("index.html", "")
}

#[test]
fn every_file_is_sent_whole_with_its_type_in_a_sandbox() {
    let large = noise(1, 300_000);
    let files: [(&str, &[u8], &str); 6] = [
        ("index.html", b"<p>a viewer", "text/html; charset=utf-8"),
        ("pkg/game.wasm", &large, "application/wasm"),
        ("pkg/Game.JS", b"", "text/javascript; charset=utf-8"),
        ("a picture.svg", b"<svg/>", "image/svg+xml"),
        ("assets/level.ron", b"()", "application/octet-stream"),
        ("data.gz", b"packed", "application/octet-stream"),
    ];
    let viewer = viewer_with(&files.map(|(name, bytes, _)| (name, bytes)));
    let (desk, _) = desk_with(&viewer, Duration::ZERO);
    for (name, bytes, kind) in files {
        let target = files_of(&desk) + &name.replace(' ', "%20");
        let answer = get(&desk, &target, &["Accept: text/html", "Accept-Encoding: gzip, br"]);
        assert!(answer.status() == 200 && answer.body == bytes, "{name}");
        let headers = ["content-type", "content-encoding", ALLOW, "content-security-policy"];
        assert_eq!(headers.map(|name| answer.header(name)), [kind, "", "*", SANDBOX]);
        let again = get(&desk, &target, &[&format!("If-None-Match: {}", answer.header("etag"))]);
        assert_eq!((again.status(), again.header("content-security-policy")), (304, SANDBOX));
    }
}

#[test]
fn a_compressed_copy_goes_to_those_who_take_it_under_a_tag_of_its_own() {
    let viewer = viewer_with(&[("a.wasm", b"plain"), ("a.wasm.br", b"brotli"), ("a.wasm.gz", b"gzipped")]);
    let (desk, _) = desk_with(&viewer, Duration::ZERO);
    let target = files_of(&desk) + "a.wasm";
    let mut tags = std::collections::BTreeSet::new();
    for (accepted, coding, body) in [
        ("gzip, deflate, br, zstd", "br", "brotli"),
        ("GZIP;q=0.5, br;q=0", "gzip", "gzipped"),
        ("gzip, deflate", "gzip", "gzipped"),
        ("identity", "", "plain"),
    ] {
        let answer = get(&desk, &target, &[&format!("Accept-Encoding: {accepted}")]);
        assert_eq!((answer.header("content-encoding"), &*answer.text()), (coding, body), "{accepted}");
        assert!(answer.header("content-type") == "application/wasm" && answer.header("vary").contains("Accept-Enc"));
        tags.insert(answer.header("etag").to_owned());
    }
    assert_eq!(tags.len(), 3);
}

#[test]
fn a_changed_file_gets_a_new_tag_and_after_a_restart_a_new_address() {
    let viewer = viewer_with(&[("a.js", b"old")]);
    let (mut desk, _) = desk_with(&viewer, Duration::ZERO);
    let first = files_of(&desk);
    desk.start(|builder| builder.web_viewer(viewer.path()));
    assert_eq!(files_of(&desk), first);
    let target = format!("{first}a.js");
    let known = format!("If-None-Match: {}", get(&desk, &target, &[]).header("etag"));
    fs::write(viewer.path().join("a.js"), "newer").unwrap();
    assert_eq!(get(&desk, &target, &[&known]).text(), "newer");
    desk.start(|builder| builder.web_viewer(viewer.path()));
    assert_ne!(files_of(&desk), first);
    assert_eq!(get(&desk, &target, &[]).status(), 404);
}

#[test]
fn nothing_hidden_linked_or_outside_is_served_nor_any_demo() {
    let outer = viewer_with(&[("secret.txt", b"secret"), ("in/index.html", b"page"), ("in/a.js", b"script")]);
    let inner = outer.path().join("in");
    fs::create_dir(inner.join(".git")).unwrap();
    for name in [".env", ".git/config", "stray.REEL"] {
        fs::write(inner.join(name), "secret").unwrap();
    }
    #[cfg(unix)]
    for (link, target) in [("link.txt", "../secret.txt"), ("up", ".."), ("a.js.gz", "../secret.txt")] {
        std::os::unix::fs::symlink(target, inner.join(link)).unwrap();
    }
    let mut desk = Desk::new(Duration::ZERO);
    desk.write("matches/a.reel", &Match::plain(10).bytes);
    desk.start(|builder| builder.web_viewer(&inner));
    let (files, absolute) = (files_of(&desk), outer.path().join("secret.txt").display().to_string());
    let escapes = ["../secret.txt", "%2e%2e%2fsecret.txt", "..%5csecret.txt", "a.js%00", &absolute.replace('\\', "/")];
    for name in [".env", ".git/config", "stray.REEL", "link.txt", "up/secret.txt", "", "/"].iter().chain(&escapes) {
        assert_eq!(get(&desk, &format!("{files}{}", name.replace(' ', "%20")), &[]).status(), 404, "{name}");
    }
    assert_eq!(get(&desk, &format!("{files}a.js"), &["Accept-Encoding: gzip"]).text(), "script");
    assert!(!is_shared(&get(&desk, "/viewers/a-guess/index.html", &[])));
}

#[test]
fn a_folder_that_is_no_viewer_or_holds_what_is_private_stops_the_start() {
    let (viewer, served) = (viewer_with(&[("replays/a.txt", b"")]), tempfile::tempdir().unwrap());
    let (dir, inside) = (viewer.path(), |name: &str| viewer.path().join(name));
    let serving = |folder: &Path| Server::builder(folder).listen(([127, 0, 0, 1], 0).into());
    let builder = || serving(served.path());
    for (builder, cause) in [
        (builder().web_viewer(inside("replays")), "has no index.html"),
        (builder().web_viewer(inside("index.html")), "a web viewer is a folder"),
        (builder().web_viewer(inside("none")), "cannot read this folder"),
        (builder().web_viewer(dir).web_viewer(dir), "two web viewers for all games"),
        (builder().web_viewer_for("tag", dir).web_viewer_for("Tag", dir), "two web viewers for the game Tag"),
        (builder().web_viewer_for(" ", dir), "game is empty"),
        (serving(&inside("replays")).web_viewer(dir), "holds the served demos"),
        (builder().web_viewer(dir).desk(inside("state")), "holds the desk's folder"),
        (builder().web_viewer(dir).catalogue(inside("catalogue.sqlite")), "holds the catalogue"),
    ] {
        let error = builder.start().unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_match_is_offered_its_games_viewer_or_else_the_one_for_all() {
    let (own, general) = (viewer_with(&[("name", b"own")]), viewer_with(&[("name", b"general")]));
    let mut desk = Desk::new(Duration::ZERO);
    desk.write("matches/a.reel", &Match::plain(200).bytes);
    let mut offered = |configure: &dyn Fn(ServerBuilder) -> ServerBuilder| {
        desk.start(configure);
        let has_link = get(&desk, "/watch/matches/a.reel?tick=70", &[]).text().contains("/view/matches/a.reel?tick=70");
        assert_eq!(get(&desk, "/view/matches/a.reel", &[]).status(), if has_link { 200 } else { 404 });
        has_link.then(|| get(&desk, &(files_of(&desk) + "name"), &[]).text())
    };
    assert_eq!(offered(&|builder| builder), None);
    assert_eq!(offered(&|builder| builder.web_viewer_for("tag", own.path())), None);
    assert_eq!(offered(&|it| it.web_viewer_for("tag", own.path()).web_viewer(general.path())).unwrap(), "general");
    assert_eq!(offered(&|it| it.web_viewer(general.path()).web_viewer_for("Fold", own.path())).unwrap(), "own");
}

#[test]
fn the_frames_address_opens_the_publics_copy_of_each_part_and_no_other_recording() {
    let (viewer, parts) = (viewer_with(&[]), Parts::plain());
    let (desk, other) = desk_with(&viewer, HOUR);
    parts.save(&desk.path("matches"));
    desk.write("clips/ban.reel", &parts.files[0].1);
    fs::write(desk.path("matches/delayed.reel"), &parts.files[0].1).unwrap();
    let demo = address_in(&get(&desk, "/view/matches/match.reel", &[]), "data-demo");
    let at = |name: &str| demo.replace("matches/match.reel", name);
    for (name, bytes) in &parts.files {
        let target = at(&format!("matches/{name}"));
        let answer = get(&desk, &target, &[FROM_FRAME]);
        assert!(answer.header(ALLOW) == "*" && answer.body == redacted(bytes), "{name}");
        let piece = get(&desk, &format!("{target}&id={}&from=0&to=9", answer.header("tickreel-id")), &[FROM_FRAME]);
        assert_eq!((piece.body.len(), piece.header(ALLOW)), (9, "*"));
    }
    assert_eq!(preflight(&desk, &demo, FROM_FRAME).header(ALLOW), "*");

    // What is not there, is of another recording, is private or is inside the delay looks the same.
    let refusal = |target: &str| {
        let mut answer = get(&desk, target, &[FROM_FRAME]);
        answer.headers.remove("date");
        (answer.status(), answer.headers, answer.body)
    };
    let missing = refusal(&at("matches/match.part99.reel"));
    assert_eq!((missing.0, &*missing.1[ALLOW]), (404, "*"));
    let guesses = ["/demos/matches/a.reel?recording=", "/demos/matches/a.reel?recording=0&id=x&from=0"];
    for target in
        ["matches/a.reel", "clips/ban.reel", "matches/delayed.reel"].map(at).into_iter().chain(guesses.map(From::from))
    {
        assert_eq!(refusal(&target), missing, "{target}");
    }

    let listing = format!("/demos?recording={}", other.evidence.recording_id());
    for target in ["/demos/matches/a.reel", "/demos", &listing, "/view/matches/a.reel", &format!("/staff{demo}")] {
        assert!(!is_shared(&get(&desk, target, &[FROM_FRAME])), "{target}");
    }
    assert!(!is_shared(&get(&desk, &demo, &[FROM_FRAME, STAFF])));
}

#[test]
fn staff_are_told_that_the_viewer_has_only_what_the_public_has() {
    let viewer = viewer_with(&[]);
    let (desk, played) = desk_with(&viewer, HOUR);
    desk.write("clips/ban.reel", &played.bytes);
    fs::write(desk.path("matches/delayed.reel"), &played.bytes).unwrap();
    let (maria, stranger) = (desk.moderator("maria"), desk.stranger());

    assert!(maria.get("/staff/watch/matches/a.reel").text().contains("Open the public's copy in"));
    let page = maria.get("/staff/view/matches/a.reel?tick=70");
    assert!(page.text().contains("This is the public's copy") && page.text().contains(r#"data-tick="70""#));
    assert_eq!(address_in(&page, "data-demo"), address_in(&stranger.get("/view/matches/a.reel"), "data-demo"));

    let clip = maria.get("/staff/watch/clips/ban.reel").text();
    assert!(clip.contains("shows only public matches") && !clip.contains("/view/"));
    for (name, words) in [("clips/ban.reel", "is not public<"), ("matches/delayed.reel", "is not public yet<")] {
        let page = maria.get(&format!("/staff/view/{name}")).text();
        assert!(page.contains(words) && !page.contains("<iframe"), "{page}");
        assert_eq!(stranger.get(&format!("/view/{name}")).body, stranger.get("/view/clips/none.reel").body);
    }
}

#[test]
fn a_moment_that_the_viewer_cannot_show_is_named_as_such() {
    let viewer = viewer_with(&[]);
    let (desk, _) = desk_with(&viewer, Duration::ZERO);
    let page = get(&desk, "/view/matches/a.reel?tick=9000", &[]).text();
    assert!(page.contains("is not in this match.") && !page.contains("data-tick"), "{page}");

    // A match whose first part is public, and whose second is inside the delay.
    let (desk, parts) = (desk_with(&viewer, HOUR).0, Parts::plain());
    desk.write("matches/match.reel", &parts.files[0].1);
    fs::write(desk.path("matches/match.part2.reel"), &parts.files[1].1).unwrap();
    let tick = *tickreel_player::Demo::from_source(parts.files[1].1.clone()).unwrap().ticks().unwrap().start() + 20;
    let page = get(&desk, &format!("/staff/view/matches/match.reel?tick={tick}"), &[STAFF]).text();
    assert!(page.contains("The public cannot see the moment") && !page.contains("data-tick"), "{page}");
}
