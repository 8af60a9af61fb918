//! `serve --allow-origin` and `--web-viewer`

use std::fs;

use tickreel_suite::{game::Match, http};

use super::serve;
use crate::support::Folder;

/// A folder with a match of the game `fold` in `in`, and a viewer in `a=b`.
fn folder_with_viewer() -> Folder {
    let folder = Folder::new();
    for name in ["in", "a=b"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    folder.write("in/a.reel", Match::plain(10).bytes);
    folder.write("a=b/index.html", "<p>a viewer");
    folder
}

#[test]
fn a_viewer_is_for_the_game_before_the_equals_sign_or_else_for_all() {
    let folder = folder_with_viewer();
    for (viewer, status) in [("./a=b", 200), ("fold=a=b", 200), ("tag=a=b", 404)] {
        let (_server, address) = serve(&folder, &format!("in --web-viewer {viewer}"));
        assert_eq!(http::get(address, "/view/a.reel", &[]).status(), status, "{viewer}");
    }
}

#[test]
fn a_viewers_folder_must_hold_no_secret_of_the_servers() {
    let folder = folder_with_viewer();
    folder.write("a=b/secret", "a-secret-of-more-than-32-characters");
    folder.write("a=b/url", "http://127.0.0.1:9/hook");
    for (flags, what) in [
        ("--token-file a=b/secret", "the staff token"),
        ("--desk state --proxy-secret-file a=b/secret", "the proxy's secret"),
        ("--desk state --webhook-file a=b/url", "the webhook's URL"),
    ] {
        folder.run(&format!("serve in --listen 0 --web-viewer ./a=b {flags}")).exits(2).complains(what);
    }
}

#[test]
fn each_origin_is_allowed_and_a_mistyped_one_is_explained() {
    let folder = folder_with_viewer();
    let (_server, address) = serve(&folder, "in --allow-origin https://A.example/ --allow-origin http://b.example:81");
    for origin in ["https://a.example", "http://b.example:81"] {
        let answer = http::get(address, "/demos/a.reel", &[&format!("Origin: {origin}")]);
        assert_eq!(answer.header("access-control-allow-origin"), origin);
    }
    folder.run("serve in --listen 0 --allow-origin a.example").exits(2).complains("like https://game.example");
}
