//! The text of a bookmarks file, which `docs/format.md` specifies. People edit these files, so whatever this version
//! does not know is written back as it was.

use std::fmt::{self, Write};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use tickreel_text::{DecodeError, FILE_BYTES_MAX, loose_json};

const VERSION: u64 = 1;
const VERSION_FIELD: &str = "tickreel_bookmarks";
pub const BOOKMARKS_MAX: usize = 1000;
/// How long a note can be typed. One that was written in an editor is limited only by the file's size.
pub const NOTE_CHARS_MAX: usize = 500;
/// The most that a typed bookmark adds to a file: an escaped character takes 6 bytes, and the rest of its line under 64.
const BOOKMARK_BYTES_MAX: usize = 6 * NOTE_CHARS_MAX + 64;

/// A moment that the user has noted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bookmark {
    pub tick: u64,
    /// Raw text, which may be empty.
    pub note: String,
    unknown: Fields,
}

impl Bookmark {
    pub fn new(tick: u64, note: impl Into<String>) -> Self {
        Self { tick, note: note.into(), unknown: Fields::default() }
    }

    /// Bookmarks have no ids, so that a person can add one with an editor. They are known by their tick and note.
    pub fn is_same(&self, other: &Self) -> bool {
        self.tick == other.tick && self.note == other.note
    }
}

/// What the user has done. A viewer saves these and not its whole list, and so keeps what others have saved meanwhile.
#[derive(Clone, Debug)]
pub enum Change {
    Add(Bookmark),
    /// Gives a bookmark another note. If someone has changed or deleted that bookmark, the note is added as a new one.
    Edit(Bookmark, String),
    Delete(Bookmark),
}

impl Change {
    /// Changes a list that is sorted by tick.
    pub fn apply(&self, list: &mut Vec<Bookmark>) {
        let (Self::Add(bookmark) | Self::Edit(bookmark, _) | Self::Delete(bookmark)) = self;
        match (self, list.iter().position(|other| other.is_same(bookmark))) {
            (Self::Add(_), None) => {
                list.insert(list.partition_point(|other| other.tick <= bookmark.tick), bookmark.clone());
            }
            (Self::Edit(_, note), Some(at)) => list[at].note.clone_from(note),
            (Self::Edit(_, note), None) => Self::Add(Bookmark { note: note.clone(), ..bookmark.clone() }).apply(list),
            (Self::Delete(_), Some(at)) => drop(list.remove(at)),
            (Self::Add(_), Some(_)) | (Self::Delete(_), None) => {}
        }
    }
}

/// The bookmarks of one recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookmarkFile {
    /// In lower-case hex.
    pub recording_id: String,
    /// Sorted by tick.
    pub bookmarks: Vec<Bookmark>,
    unknown: Fields,
}

impl BookmarkFile {
    pub fn new(recording_id: &str) -> Self {
        Self { recording_id: recording_id.into(), bookmarks: Vec::new(), unknown: Fields::default() }
    }

    /// Reads a file. It gives `None` for a blank one, and a clause as its error.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, String> {
        let text = tickreel_text::decode(bytes).map_err(|error| match error {
            DecodeError::TooLarge => format!("it is larger than {} KiB", FILE_BYTES_MAX >> 10),
            other => other.to_string(),
        })?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut fields: Fields = serde_json::from_str(&text).map_err(|error| format!("its JSON is wrong: {error}"))?;
        match fields.take_number(VERSION_FIELD)? {
            VERSION => {}
            other => return Err(format!("it is of version {other}, and this viewer reads only version {VERSION}")),
        }
        let id: Option<String> = fields.take("recording_id", "a string")?;
        let recording_id = id
            .map(|id| id.trim().to_ascii_lowercase())
            .filter(|id| id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
            .ok_or("\"recording_id\" must be 32 hex digits")?;
        let list: Vec<Fields> = fields.take("bookmarks", "a list of objects")?.unwrap_or_default();
        if list.len() > BOOKMARKS_MAX {
            return Err(format!("it has more than {BOOKMARKS_MAX} bookmarks"));
        }
        let mut bookmarks = Vec::new();
        for (number, mut fields) in (1..).zip(list) {
            let placed = |cause| format!("in bookmark {number}, {cause}");
            let tick = fields.take_number("tick").map_err(placed)?;
            let note = fields.take("note", "a string").map_err(placed)?.unwrap_or_default();
            bookmarks.push(Bookmark { tick, note, unknown: fields });
        }
        bookmarks.sort_by_key(|bookmark| bookmark.tick);
        Ok(Some(Self { recording_id, bookmarks, unknown: fields }))
    }

    /// The file's text, with a line for each bookmark. It fails if that is over a limit, and could not be read again.
    pub fn to_text(&self) -> Result<String, String> {
        let mut text =
            format!("{{\n  \"{VERSION_FIELD}\": {VERSION},\n  \"recording_id\": \"{}\",\n", self.recording_id);
        for field in self.unknown.lines() {
            let _ = writeln!(text, "  {field},");
        }
        let lines = self.bookmarks.iter().map(|Bookmark { tick, note, unknown }| {
            let unknown: String = unknown.lines().map(|field| format!(", {field}")).collect();
            format!("\n    {{\"tick\": {tick}, \"note\": {}{unknown}}}", quoted(note))
        });
        let _ = writeln!(text, "  \"bookmarks\": [{}\n  ]\n}}", lines.collect::<Vec<_>>().join(","));
        if text.len() > FILE_BYTES_MAX || self.bookmarks.len() > BOOKMARKS_MAX {
            return Err(format!("it may hold only {BOOKMARKS_MAX} bookmarks and {} KiB", FILE_BYTES_MAX >> 10));
        }
        Ok(text)
    }

    /// Whether any bookmark that can be typed would still fit.
    pub fn has_room(&self) -> bool {
        self.bookmarks.len() < BOOKMARKS_MAX
            && self.to_text().is_ok_and(|text| text.len() + BOOKMARK_BYTES_MAX <= FILE_BYTES_MAX)
    }
}

/// `text` as a JSON string that is safe to print on a terminal.
fn quoted(text: &str) -> String {
    tickreel_text::json::escaped(&serde_json::Value::from(text).to_string())
}

/// An object's names and the JSON text of its values, in the file's order. A map of parsed values would round long
/// numbers, and drop one of two fields that share a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Fields(Vec<(String, String)>);

impl Fields {
    fn take_text(&mut self, name: &str) -> Result<Option<String>, String> {
        let mut values: Vec<_> = self.0.extract_if(.., |(own, _)| own.eq_ignore_ascii_case(name)).collect();
        if values.len() > 1 {
            return Err(format!("\"{name}\" is given twice"));
        }
        Ok(values.pop().map(|(_, value)| value))
    }

    /// Removes a field and parses it. One that is missing or `null` is `None`.
    fn take<T: for<'a> Deserialize<'a>>(&mut self, name: &str, expected: &str) -> Result<Option<T>, String> {
        let Some(value) = self.take_text(name)? else { return Ok(None) };
        serde_json::from_str(&value).map_err(|_| format!("\"{name}\" must be {expected}"))
    }

    fn take_number(&mut self, name: &str) -> Result<u64, String> {
        let value = self.take_text(name)?.ok_or_else(|| format!("\"{name}\" is missing"))?;
        let number = loose_json::whole_number(&value).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| format!("\"{name}\" must be a whole number, from 0 on"))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| format!("{}: {value}", quoted(name)))
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, Box<RawValue>>()? {
            // In JSON's text a carriage return can only be layout, since a string has it escaped.
            self.0.push((name, value.get().replace('\r', "")));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn golden() -> String {
        std::fs::read_to_string(tickreel_suite::golden::path("../v2/bookmarks/plain.reel.bookmarks")).unwrap()
    }

    fn parse(text: impl AsRef<[u8]>) -> BookmarkFile {
        BookmarkFile::parse(text.as_ref()).unwrap().unwrap()
    }

    #[test]
    fn the_golden_file_is_read_and_written_back_however_it_was_saved() {
        let text = golden();
        let notes: Vec<_> = parse(&text).bookmarks.into_iter().map(|it| (it.tick, it.note)).collect();
        let expected = [(110, ""), (125, "Ada \"peeks\" \\ 好\n\u{202e}"), (125, "and again")];
        assert_eq!(notes, expected.map(|(tick, note)| (tick, note.to_owned())));

        let windows = format!("\u{feff}\n{text}\n").replace('\n', "\r\n");
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let id = parse(&text).recording_id;
        let loose = text.replace(&id, &id.to_uppercase()).replace("\"tick\": 110", "\"Tick\": 110.0");
        for bytes in [text.as_bytes(), windows.as_bytes(), &utf16, loose.as_bytes()] {
            assert_eq!(parse(bytes).to_text().unwrap(), text);
        }
        assert_eq!(BookmarkFile::parse(b"\xef\xbb\xbf \r\n"), Ok(None));
    }

    #[test]
    fn a_refusal_names_its_cause_and_place() {
        for (from, to, cause) in [
            ("_bookmarks\": 1", "_bookmarks\": 2", "it is of version 2"),
            ("tickreel_bookmarks", "version", "\"tickreel_bookmarks\" is missing"),
            ("_id\": \"", "_id\": \"0", "32 hex digits"),
            ("\"tick\": 110", "\"tick\": -1", "in bookmark 1, \"tick\" must be a whole number"),
            ("\"and again\"", "7", "in bookmark 3, \"note\" must be a string"),
            ("\"and again\"", "\"a\", \"note\": \"b\"", "in bookmark 3, \"note\" is given twice"),
            ("\"and again\"", "and again", "at line 8"),
            ("\"and again\"", &format!("\"{}\"", "a".repeat(FILE_BYTES_MAX)), "larger than 64 KiB"),
            ("\"bookmarks\": [", &format!("\"bookmarks\": [{}", "{\"tick\":1},".repeat(998)), "more than 1000"),
        ] {
            let error = BookmarkFile::parse(golden().replace(from, to).as_bytes()).unwrap_err();
            assert!(error.contains(cause), "{cause}: {error}");
        }
    }

    #[test]
    fn an_edit_keeps_unknown_fields_and_outlives_a_deletion() {
        let mut file = parse(golden());
        let last = file.bookmarks[2].clone();
        Change::Edit(last.clone(), "mine".into()).apply(&mut file.bookmarks);
        assert_eq!(file.to_text().unwrap(), golden().replace("and again", "mine"));
        Change::Delete(last.clone()).apply(&mut file.bookmarks);
        Change::Edit(last, "theirs".into()).apply(&mut file.bookmarks);
        assert_eq!(Vec::from_iter(file.bookmarks[2..].iter().map(|it| &*it.note)), ["mine", "theirs"]);
    }

    #[test]
    fn a_file_with_room_takes_the_longest_note() {
        let mut file = parse(golden());
        for tick in (0..=u64::MAX).rev() {
            if !file.has_room() {
                break;
            }
            Change::Add(Bookmark::new(tick, "\u{202e}".repeat(NOTE_CHARS_MAX))).apply(&mut file.bookmarks);
            assert_eq!(parse(file.to_text().unwrap()), file);
        }
        Change::Add(Bookmark::new(0, "a".repeat(BOOKMARK_BYTES_MAX))).apply(&mut file.bookmarks);
        assert!(file.to_text().is_err());
    }
}
