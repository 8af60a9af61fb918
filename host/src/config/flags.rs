//! Picks the `--replay-*` flags out of a game's arguments.

use std::ffi::OsString;

use super::table::{Key, Kind, read_flag};

pub(super) const PREFIX: &str = "--replay-";

/// A flag as it was written, and its value if it has one.
pub(super) type Flag = (String, Option<OsString>);

/// The flag that gives the setting with this name.
pub(super) fn flag_for(name: &str) -> String {
    format!("{PREFIX}{}", name.replace('_', "-"))
}

/// Splits arguments into the `--replay-*` flags and the game's own. Everything from `--` on is the game's.
pub(super) fn split(args: impl Iterator<Item = OsString>) -> (Vec<Flag>, Vec<OsString>) {
    let (mut args, mut flags, mut others) = (args.peekable(), Vec::new(), Vec::new());
    while let Some(arg) = args.next_if(|arg| arg != "--") {
        let text = arg.to_string_lossy();
        if !text.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX)) {
            others.push(arg);
        } else if let Some((flag, value)) = text.split_once('=') {
            // A value that is not Unicode counts as missing: converted lossily, a path would name another file.
            flags.push((flag.into(), arg.to_str().map(|_| value.into())));
        } else if Key::named(&text[PREFIX.len()..]).is_some_and(|key| matches!(key.spec().kind, Kind::Flag)) {
            let value = args.next_if(|next| next.to_str().and_then(read_flag).is_some());
            flags.push((text.into(), Some(value.unwrap_or("true".into()))));
        } else {
            flags.push((text.into(), args.next_if(|next| !next.to_string_lossy().starts_with("--"))));
        }
    }
    others.extend(args);
    (flags, others)
}
