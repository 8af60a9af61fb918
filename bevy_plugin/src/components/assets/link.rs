//! The stored form of a handle.

use std::borrow::Cow;

use bevy::asset::AssetPath;
use serde::{Deserialize, Serialize};

/// The longest path that a demo may ask for, which is Linux's limit.
const PATH_BYTES_MAX: usize = 4096;

#[derive(Serialize, Deserialize)]
pub enum Link<'a> {
    /// `Handle::default()`.
    Default,
    /// An asset path, with its source and its label if it has them.
    Path(#[serde(borrow)] Cow<'a, str>),
    Uuid(#[serde(borrow)] Cow<'a, str>),
    /// An asset that the game made at run time, by its id in the demo's table of assets.
    Made(u64),
}

/// A path as it is stored, with `/` between its folders on every system.
pub fn path_text(path: &AssetPath) -> String {
    let text = path.to_string();
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

pub fn parse_path(text: &str) -> Result<AssetPath<'_>, String> {
    if text.len() > PATH_BYTES_MAX {
        return Err(format!("an asset path has more than {PATH_BYTES_MAX} bytes"));
    }
    AssetPath::try_parse(text).map_err(|_| "a handle has no valid asset path".to_owned())
}

/// Whether `path` is inside the game's asset folder or embedded in its binary, so that a demo may have it loaded.
///
/// The answer is the same on every system, so `\` counts as a separator and `:` as part of a drive. On the web the asset
/// folder is a URL, in which `%2e` is a dot.
pub fn is_inside_game(path: &AssetPath) -> bool {
    let Some(text) = path.path().to_str() else { return false };
    let is_name = |part: &str| {
        !part.is_empty()
            && part.trim_end() != ".."
            && !part.contains(|letter: char| letter == ':' || letter.is_control())
            && !part.to_ascii_lowercase().contains("%2e")
    };
    matches!(path.source().as_str(), None | Some("embedded")) && text.split(['/', '\\']).all(is_name)
}

/// Whether `path` is a URL with a user name or a query, which is where URLs have passwords and tokens.
pub fn may_hold_secret(path: &AssetPath) -> bool {
    let text = path.path().to_string_lossy();
    let has_user = || text.split('/').next().is_some_and(|host| host.contains('@'));
    matches!(path.source().as_str(), Some("http" | "https")) && (text.contains('?') || has_user())
}
