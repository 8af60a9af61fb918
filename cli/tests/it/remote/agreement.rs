//! The commands and the server say the same of a demo. The viewer's tests use the same demos and answers.

use std::{fs, net::SocketAddr};

use serde_json::{Value, json};
use tickreel_suite::{
    awkward::{Awkward, awkward_demos},
    growing::backdate,
    http,
};

use super::serve;
use crate::support::Folder;

/// A folder with the demo's files in `demos`, and the flag that names its evidence.
fn saved(demo: &Awkward) -> (Folder, &'static str) {
    let folder = Folder::new();
    fs::create_dir(folder.path("demos")).unwrap();
    for (name, bytes) in &demo.files {
        folder.write(&format!("demos/{name}"), bytes);
        backdate(&folder.path(&format!("demos/{name}")));
    }
    let Some(evidence) = &demo.evidence else { return (folder, "") };
    folder.write("evidence.json", evidence.to_json());
    (folder, "--evidence evidence.json")
}

/// Each piece of `text` that lies between `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

fn names(players: &Value) -> Vec<&str> {
    players.as_array().unwrap().iter().map(|player| player["name"].as_str().unwrap()).collect()
}

/// The fields that `info`, `find` and the listing share.
fn facts(object: &Value) -> Value {
    let fields = ["recording_id", "final_hash", "seal_reason", "game", "map", "maps", "start_time", "duration_seconds"];
    fields.into_iter().chain(["first_tick", "last_tick"]).map(|field| (field, object[field].clone())).collect()
}

fn whole_listing(server: SocketAddr) -> Vec<Value> {
    let mut demos = Vec::new();
    tickreel_suite::wait_until("the server has read every demo", || {
        demos = http::get(server, "/demos", &[]).text().parse::<Value>().unwrap()["demos"].as_array().unwrap().clone();
        demos.iter().all(|demo| demo["partly_read"] == false)
    });
    demos
}

#[test]
fn info_find_and_the_server_name_the_same_players_maps_and_ending() {
    for demo in awkward_demos() {
        let (about, (folder, _)) = (demo.about, saved(&demo));
        let info = folder.run("info demos/match.reel --json").json();
        assert_eq!(names(&info["players"]), demo.players, "{about}");
        assert_eq!(info.get("maps").unwrap_or(&json!([info["map"]])), &json!(demo.maps), "{about}");
        assert_eq!(info["seal_reason"], json!(demo.seal_reason), "{about}");

        assert_eq!(facts(&folder.run("find demos --json").json()), facts(&info), "{about}");
        for name in ["Nobody", "Ada", "Cy", "Di", "Ed"] {
            let is_found = !folder.run(&format!("find demos --player {name}")).exits(0).out.is_empty();
            assert_eq!(is_found, demo.players.contains(&name), "{about}: {name}");
        }

        let (_running, server) = serve(&folder, "demos");
        let listing = whole_listing(server);
        assert_eq!(listing.len(), demo.files.len(), "{about}");
        for listed in listing {
            let alone =
                folder.run(&format!("info demos/{} --one-file --json", listed["path"].as_str().unwrap())).json();
            assert_eq!((facts(&listed), &listed["players"]), (facts(&alone), &alone["players"]), "{about}");
        }
        let page = http::get(server, "/", &[]).text();
        assert_eq!(between(between(&page, "<h3>", "</h3>")[0], "<bdi>", "<"), [demo.maps.join(", ")], "{about}");
        let mut shown = between(between(&page, "<p class=\"players\">", "</p>")[0], "<bdi>", "<");
        // A match's parts are read one by one, so someone who only chats comes sooner.
        let mut players = demo.players.to_vec();
        shown.sort();
        players.sort();
        assert_eq!(shown, players, "{about}");
    }
}

#[test]
fn report_and_verify_give_the_same_verdict_players_and_maps() {
    for demo in awkward_demos() {
        let (about, (folder, checks)) = (demo.about, saved(&demo));
        let verified = folder.run(&format!("verify demos/match.reel {checks}"));
        let headline = verified.out.lines().next().unwrap().strip_prefix("demos/match.reel: ").unwrap();
        let colour = match verified.code {
            Some(0) if headline.starts_with("intact, but not checked for forgery") => "grey",
            Some(0) if headline.starts_with("genuine, vouched for") => "green",
            Some(0 | 3) => "amber",
            _ => "red",
        };
        assert_eq!(colour, demo.colour, "{about}: {headline}");
        // `report` takes one file.
        if demo.files.len() > 1 {
            continue;
        }
        folder.run(&format!("report demos/match.reel {checks} -o page.html"));
        let page = String::from_utf8(folder.read("page.html")).unwrap();
        let class = json!({"grey": "neutral", "green": "good", "amber": "partial", "red": "bad"})[demo.colour].clone();
        assert_eq!(between(&page, "<section class=\"verdict ", "\""), [class], "{about}");
        assert_eq!(between(&page, "<h2>", "</h2>")[0], headline, "{about}");
        assert_eq!(between(between(&page, "<dt>Map</dt>", "<dt>")[0], "<bdi>", "<"), demo.maps, "{about}");
        let table = between(&page, "<table class=\"players\">", "</table>")[0];
        assert_eq!(between(table, "<tr><td><bdi>", "<"), demo.players, "{about}");
    }
}

#[test]
fn files_that_do_not_follow_each_other_are_separate_matches_everywhere() {
    let mut demos = awkward_demos();
    let other = demos[0].files[0].1.clone();
    let split = demos.iter_mut().find(|demo| demo.files.len() > 1).unwrap();
    // The second part is gone, and another recording has taken the name of a part after the last.
    split.files.push((format!("match.part{}.reel", split.files.len() + 1), other));
    split.files.remove(1);
    let (folder, _) = saved(split);
    let mut expected = ["match.reel", "match.part3.reel", &split.files.last().unwrap().0];
    expected.sort();

    let found = folder.run("find demos").exits(0).out;
    let (_running, server) = serve(&folder, "demos");
    let page = http::get(server, "/", &[]).text();
    for mut first_files in [between(&found, " demos", "\n"), between(&page, "/demos", "</pre>")] {
        first_files.sort();
        assert_eq!(first_files.iter().map(|path| &path[1..]).collect::<Vec<_>>(), expected);
    }
}
