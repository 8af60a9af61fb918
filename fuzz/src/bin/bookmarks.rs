//! Any bookmarks file: what is read can be changed and written, and reads back the same.

#![no_main]

#[allow(dead_code)]
#[path = "../../../bevy_plugin/viewer/src/bookmarks/form.rs"]
mod form;

use form::{Bookmark, BookmarkFile, Change, NOTE_CHARS_MAX};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Ok(Some(mut file)) = BookmarkFile::parse(bytes) else { return };
    let has_room = file.has_room();
    let note: String = String::from_utf8_lossy(bytes).chars().rev().take(NOTE_CHARS_MAX).collect();
    Change::Add(Bookmark::new(bytes.len() as u64, note)).apply(&mut file.bookmarks);
    match file.to_text() {
        Ok(text) => assert_eq!(BookmarkFile::parse(text.as_bytes()), Ok(Some(file))),
        Err(_) => assert!(!has_room),
    }
});
