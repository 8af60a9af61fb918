//! The note that the user is typing.

use super::form::{Bookmark, Change, NOTE_CHARS_MAX};

pub struct Draft {
    /// Where a new bookmark goes: the playhead as it was when the typing began.
    pub tick: u64,
    /// The bookmark whose note this replaces, if it is not a new one.
    pub editing: Option<Bookmark>,
    /// The text before the caret, and the text after it.
    pub before: String,
    pub after: String,
    /// Whether the last typed or pasted text did not fit.
    pub is_cut: bool,
}

impl Draft {
    pub fn new(tick: u64, editing: Option<Bookmark>) -> Self {
        let before = editing.as_ref().map(|bookmark| bookmark.note.clone()).unwrap_or_default();
        Self { tick, editing, before, after: String::new(), is_cut: false }
    }

    fn note(&self) -> String {
        [&*self.before, &self.after].concat()
    }

    /// Whether closing it would lose something that the user has typed.
    pub fn is_changed(&self) -> bool {
        match &self.editing {
            Some(bookmark) => bookmark.note != self.note(),
            None => !self.note().trim().is_empty(),
        }
    }

    pub fn to_change(&self) -> Change {
        let note = self.note().trim().to_owned();
        match &self.editing {
            Some(bookmark) => Change::Edit(bookmark.clone(), note),
            None => Change::Add(Bookmark::new(self.tick, note)),
        }
    }

    /// Inserts typed or pasted text at the caret, on one line.
    pub fn insert(&mut self, text: &str) {
        let room = NOTE_CHARS_MAX.saturating_sub(self.note().chars().count());
        let spaced = text.chars().map(|c| if matches!(c, '\n' | '\t') { ' ' } else { c });
        let mut chars = spaced.filter(|c| !c.is_control());
        self.before.extend(chars.by_ref().take(room));
        self.is_cut = chars.next().is_some();
    }

    pub fn delete_after_caret(&mut self) -> Option<char> {
        (!self.after.is_empty()).then(|| self.after.remove(0))
    }

    pub fn move_left(&mut self) {
        if let Some(c) = self.before.pop() {
            self.after.insert(0, c);
        }
    }

    pub fn move_right(&mut self) {
        if let Some(c) = self.delete_after_caret() {
            self.before.push(c);
        }
    }

    pub fn move_to_start(&mut self) {
        self.after = self.note();
        self.before.clear();
    }

    pub fn move_to_end(&mut self) {
        self.before = self.note();
        self.after.clear();
    }
}
