//! What an export holds, and what it must not.

use std::fs;

use serde_json::Value;
use tickreel_suite::golden;

use super::Server;
use crate::support::Folder;

/// Whether a file has this text, in any letter case. An export's entries are stored, so their text is there as it is.
pub fn has_text(folder: &Folder, file: &str, text: &str) -> bool {
    String::from_utf8_lossy(&folder.read(file)).to_lowercase().contains(&text.to_lowercase())
}

#[test]
fn a_private_cases_name_is_not_published_by_a_clips_name() {
    let folder = Folder::new();
    let mut server = Server::evening(&folder, "", &[("p1", "Quill")]);
    server.host.save_clip("see Griefer 7", None);
    server.stop();
    let clip = folder.shelf("clips").remove(0);
    let export = |name: &str| -> Value {
        folder.case(&format!("open {name} --match {clip} --at 5900")).quiet();
        folder.case(&format!("export {name} -o {name}.zip --json")).quiet().json()["files"][0].clone()
    };
    assert_eq!(export("other"), clip["replays/clips/".len()..]);
    assert_eq!(export("griefer#7"), "match.reel");
    assert!(!has_text(&folder, "griefer#7.zip", "griefer"));
}

#[test]
fn a_ban_is_exported_without_the_servers_path_and_matches_what_was_filed() {
    let folder = Folder::new();
    let root = golden::path("../v2/journal");
    for file in tickreel_files::walk(&root, |_| true).into_iter().map(Result::unwrap) {
        let copy = folder.path("replays").join(file.strip_prefix(&root).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    fs::copy(golden::path("server.key.pub"), folder.path("key.pub")).unwrap();
    let filed = folder.shelf("evidence")[0].replace(".reel", ".json");
    assert!(has_text(&folder, &filed, "replays"));

    folder.case("export ban-1 -o a.zip").quiet().prints("_ban-1_");
    assert!(!has_text(&folder, "a.zip", "replays"));
    folder.run(&format!("verify a.zip --public-key key.pub --evidence {filed}")).exits(3);
}

#[test]
fn the_page_says_where_to_get_a_checker_and_neither_holds_one_nor_links_to_one() {
    let folder = Folder::new();
    Server::evening(&folder, "", &[("p1", "Quill")]).stop();
    folder.open_case("--player p1 --at 3000");
    let files = folder.case("export c -o a.zip --json").quiet().json()["files"].clone();
    let pages = files.as_array().unwrap().iter().filter(|name| name.as_str().unwrap().ends_with(".html"));
    assert_eq!(pages.count(), 1, "{files}");
    for words in ["tickreel-checker.html", "Never use a checker that came with this page"] {
        assert!(has_text(&folder, "a.zip", words), "{words}");
    }
    let zip = String::from_utf8_lossy(&folder.read("a.zip")).into_owned();
    assert_eq!(zip.matches("href=").count(), zip.matches("href=\"#").count());
    assert!(!zip.contains("<script") && !zip.contains("://"));
}

#[test]
fn a_demo_that_no_longer_matches_its_case_is_not_exported() {
    let folder = Folder::new();
    Server::evening(&folder, "", &[("p1", "Quill")]).stop();
    let demo = folder.shelf("matches").remove(0);
    folder.open_case("--player p1 --at 3000");
    folder.case("export c -o a.zip").quiet();
    folder.case("export c -o a.zip").exits(2).complains("never overwritten");

    let other = Folder::new();
    Server::evening(&other, "", &[("p1", "Quill")]).stop();
    folder.write(&demo, other.read(&other.shelf("matches")[0]));
    folder.case("export c -o b.zip").exits(2).complains("does not match its evidence");
    assert!(!folder.path("b.zip").exists());
    assert_eq!(folder.journal().iter().filter(|line| line["event"] == "exported").count(), 1);
}
