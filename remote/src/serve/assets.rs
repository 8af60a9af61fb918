//! The scripts, styles and pictures in `web/`, which are compiled into the server.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::IntoResponse,
};
use tickreel_format::signing::Hasher;

use super::{refusal::Refusal, routes::CACHE_FOREVER};

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../web/", $name))),)*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "account.css",
    "address.js",
    "bug-report-form.js",
    "bug-report.css",
    "bug-report.js",
    "bug-report/lane.js",
    "bug-report/lines.js",
    "bug-report/screen.js",
    "bug-report/source.js",
    "case-form.js",
    "case-times.js",
    "case.css",
    "case.js",
    "icon.svg",
    "list.css",
    "player/attendance.js",
    "player/axis.js",
    "player/camera.js",
    "player/colours.js",
    "player/commands.js",
    "player/connection.js",
    "player/dialogs.js",
    "player/dom.js",
    "player/draw-map.js",
    "player/draw-names.js",
    "player/draw-things.js",
    "player/element.js",
    "player/filter.js",
    "player/gestures.js",
    "player/graph.js",
    "player/http-source.js",
    "player/keys.js",
    "player/lanes.js",
    "player/lines.js",
    "player/link.js",
    "player/log.js",
    "player/match.js",
    "player/numbers.js",
    "player/playback.js",
    "player/privacy.js",
    "player/range.js",
    "player/roster.js",
    "player/ruler.js",
    "player/runs.js",
    "player/scene.js",
    "player/session.js",
    "player/sorted.js",
    "player/source.js",
    "player/stage.js",
    "player/status.js",
    "player/stretches.js",
    // These are served as one stylesheet, in this order.
    "player/styles/base.css",
    "player/styles/stage.css",
    "player/styles/transport.css",
    "player/styles/timeline.css",
    "player/styles/graphs.css",
    "player/styles/panels.css",
    "player/styles/dialogs.css",
    "player/styles/layouts.css",
    "player/surface.js",
    "player/survey.js",
    "player/switches.js",
    "player/text.js",
    "player/timeline.js",
    "player/transport.js",
    "player/verdict.js",
    "site.css",
    "view.css",
    "view.js",
    "watch.css",
    "watch.js",
};

/// The name of the player's stylesheet. It is made of several files, and each request delays the first picture.
pub(super) const PLAYER_STYLES: &str = "player/player.css";
static JOINED_STYLES: LazyLock<String> = LazyLock::new(|| {
    FILES.iter().filter(|(name, _)| name.starts_with("player/styles/")).map(|(_, text)| *text).collect()
});

/// A hash of all the files. It is in their URLs, so that they can be cached for good, and import each other by name.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let add = |hasher: Hasher, (name, text): &(&str, &str)| hasher.part(name.as_bytes()).part(text.as_bytes());
    FILES.iter().fold(Hasher::new("assets"), add).finish().to_string()[..12].into()
});

/// Where the file `name` is served, from the site's root.
pub(super) fn path(name: &str) -> String {
    format!("assets/{}/{name}", *VERSION)
}

/// The names of the scripts in a folder of `web/`.
pub(super) fn scripts_in(folder: &str) -> impl Iterator<Item = &'static str> {
    let is_inside = move |name: &str| name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    FILES.iter().map(|(name, _)| *name).filter(move |name| is_inside(name) && name.ends_with(".js"))
}

pub(super) async fn get(Path((version, name)): Path<(String, String)>) -> Result<impl IntoResponse, Refusal> {
    let found = match &*name {
        PLAYER_STYLES => Some(JOINED_STYLES.as_str()),
        _ => FILES.iter().find(|(own, _)| *own == name).map(|(_, text)| *text),
    };
    let text = found
        .filter(|_| version == *VERSION)
        .ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such file; load the page again"))?;
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, CACHE_FOREVER)], text))
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, path::Path};

    #[test]
    fn every_file_in_the_folder_is_served() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("web");
        let found = tickreel_files::walk(&root, |_| true).into_iter().flatten();
        let found: BTreeSet<_> = found.filter_map(|path| tickreel_files::key_in(&root, &path)).collect();
        assert_eq!(found, super::FILES.iter().map(|(name, _)| name.to_string()).collect());
    }
}
