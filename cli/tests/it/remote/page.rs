//! The server's list page, in a browser.

use tickreel_recorder::{ChannelSpec, Header, Recorder, TickRate};
use tickreel_suite::http;

use super::serve;
use crate::{
    browser::{browser, dom, dom_at, tags},
    support::Folder,
};

const HOSTILE: &str =
    "</bdi><script>document.body.id='ran'</script><img src=x onerror=\"alert(1)\">\u{202e}$(reboot)`x`";

/// A folder with a demo in which the header's names are `text`, and one in which the keyframe's are.
fn folder_of(text: &str) -> Folder {
    let folder = Folder::new();
    let name = if cfg!(unix) { format!("{}.reel", text.replace('/', "")) } else { "a.reel".into() };
    let header = Header::new(&format!("{text}!"), text, TickRate::hz(1))
        .with_server(&format!("{text}?"))
        .with_player(text, text);
    Recorder::builder(header).file(folder.path(&name)).start().unwrap().finish().wait().unwrap();
    let mut recorder = folder.recorder("b.reel").start().unwrap();
    let [map, roster] =
        [ChannelSpec::text("map"), ChannelSpec::json("roster")].map(|spec| recorder.channel(spec).unwrap());
    recorder.advance(0, |keyframe| {
        keyframe.put(map, text);
        keyframe.put(roster, serde_json::json!([{"id": "1", "name": text}]).to_string());
    });
    recorder.finish().wait().unwrap();
    folder
}

/// A page's tags, without the times and the links that differ between folders. A link is left out only if it stays on
/// the site and all its special characters are escaped.
fn structure(page: &str) -> Vec<String> {
    let varying =
        regex::Regex::new(r#"href="\./(watch/|player\?id=)[A-Za-z0-9%+*._~-]+"|datetime="[0-9T:Z-]+""#).unwrap();
    tags(page).iter().map(|tag| varying.replace(tag, "").into_owned()).collect()
}

#[test]
fn hostile_names_stay_text_in_the_page_and_its_commands() {
    let (hostile, plain) = (folder_of(HOSTILE), folder_of("plain"));
    let ((_first, hostile), (_second, plain)) = (serve(&hostile, "."), serve(&plain, "."));
    let page = http::get(hostile, "/", &["Host: x;reboot<b>"]).text();
    let commands: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("<pre>tickreel-view ")?.strip_suffix("</pre>")).collect();
    assert_eq!(commands.len(), 2);
    for url in commands {
        assert!(url.chars().all(|c| c.is_ascii_alphanumeric() || "%-._/:".contains(c)), "{url}");
        assert_eq!(http::get(hostile, url.strip_prefix(&format!("http://{hostile}")).unwrap(), &[]).status(), 200);
    }
    let Some(browser) = browser() else { return };
    let expected = dom_at(&browser, &format!("http://{plain}/"));
    // As it is served, and from a file, where no policy would stop a script.
    for shown in [dom_at(&browser, &format!("http://{hostile}/")), dom(&browser, &page)] {
        assert_eq!(structure(&shown), structure(&expected));
        assert!(shown.matches("&lt;script&gt;document.body.id='ran'").count() == 6 && !shown.contains('\u{202e}'));
    }
}
