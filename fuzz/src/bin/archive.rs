//! Any key in an archive, and any change to a journal and its holds. Neither gives a name that leads out of a folder.

#![no_main]
#![allow(dead_code)]

#[path = "../../../remote/src/restore/key.rs"]
mod key;
#[path = "../../../remote/src/state.rs"]
mod state;

/// What `key` needs of the crate that it comes from.
mod layout {
    pub(crate) use super::history::*;

    pub const INDEX: &str = "index";
    pub const LEDGERS: &str = "ledgers";
}
#[path = "../../../remote/src/layout/history.rs"]
mod history;
const JOURNALS: &str = "journals";

use key::Key;
use libfuzzer_sys::fuzz_target;
use state::{Change, State};
use tickreel_format::signing::Hasher;

fn assert_plain(name: &str) {
    assert!(!name.is_empty() && name.len() <= 255 && !name.starts_with('.'), "{name}");
    assert!(!name.contains(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c)), "{name}");
}

fuzz_target!(|bytes: &[u8]| {
    match Key::parse(&String::from_utf8_lossy(bytes)) {
        Some(Key::File { subfolder, name }) => [subfolder, name].into_iter().for_each(assert_plain),
        Some(Key::LedgerPiece { server, digits, .. }) => [server, digits].into_iter().for_each(assert_plain),
        _ => {}
    }

    let _ = Change::parse(bytes);
    // With a correct hash, so as to reach the rest of the parser.
    let hash = Hasher::new("folder change").part(bytes).finish();
    if let Ok(change) = Change::parse(&[format!("{hash}\n").as_bytes(), bytes].concat()) {
        assert_eq!(Change::parse(&change.to_bytes()).as_ref(), Ok(&change));
        let mut state = State::default();
        state.apply(change);
        state.holds.iter().for_each(|hold| assert_plain(hold));
    }
});
