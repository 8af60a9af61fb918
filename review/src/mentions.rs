//! Finds a name or an id wherever a file holds it, for a request for access or erasure.
//!
//! A miss would leave a player's data behind, and a false match only costs a look, so the search is generous.

use std::{
    collections::BTreeSet,
    io::{self, BufRead, Read},
};

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde::Serialize;
use tickreel_player::{Demo, Encoding, Entry, Error, Header, Mark, Record};

use crate::{grep, words::fold_case};

/// The longest name or id that can be searched for, which is the longest that the tools keep.
pub const TEXT_BYTES_MAX: usize = crate::summary::TEXT_BYTES_MAX;
/// A text file is searched by lines, and a longer line in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;
/// Pieces overlap by this much: the longest name, with each byte written as a JSON escape.
const OVERLAP_BYTES: usize = 6 * TEXT_BYTES_MAX;
/// A name or id of fewer hex digits than this turns up by chance in hashes and numbers.
const CHANCE_DIGITS: usize = 8;
/// A run of this many hex digits is a hash or a recording's id. The shortest is the one in a demo's file name.
const HASH_DIGITS_MIN: usize = 10;

/// A kind of place in which a file holds the name or id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The file's path below the folder that is searched.
    FileName,
    /// A demo's header.
    Header,
    /// The payload of a public record.
    PublicRecords,
    /// The payload of a record of another audience.
    PrivateRecords,
    /// A keyframe part, of any audience.
    Keyframes,
    /// An earlier keyframe that is kept only to compress others, and that `cat` does not show.
    Dictionary,
    /// A mark, of any audience.
    Marks,
    /// The name of a channel, a schema or an audience.
    Labels,
    /// The content of a file that is not a demo.
    Text,
}

impl Place {
    /// The place in a word or two.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::FileName => "file name",
            Self::Header => "header",
            Self::PublicRecords => "public records",
            Self::PrivateRecords => "private records",
            Self::Keyframes => "keyframes",
            Self::Dictionary => "dictionary",
            Self::Marks => "marks",
            Self::Labels => "labels",
            Self::Text => "text",
        }
    }
}

/// A name or an id to search for, in all the ways that it may be stored.
#[derive(Debug)]
pub struct Search {
    in_content: Regex,
    in_file_name: Regex,
}

impl Search {
    /// `None` if `text` is empty or longer than [`TEXT_BYTES_MAX`].
    pub fn new(text: &str) -> Option<Self> {
        if text.is_empty() || text.len() > TEXT_BYTES_MAX {
            return None;
        }
        let as_html = maud::html! { (text) }.0;
        let spellings = [text, &fold_case(text), &as_html].map(regex::escape).join("|");
        let mut encodings: Vec<Vec<u8>> = Vec::new();
        // One character in UTF-16, or a small number, would match almost any binary payload.
        if text.chars().count() > 1 {
            encodings.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            encodings.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let mut pattern = format!("(?i:{spellings})");
        for bytes in encodings {
            pattern += &format!("|(?i-u:{})", bytes_pattern(&bytes));
        }
        if let Some(id) = text.parse::<u64>().ok().filter(|id| *id > u64::from(u32::MAX)) {
            pattern += &format!("|(?-u:{}|{})", bytes_pattern(&id.to_le_bytes()), bytes_pattern(&id.to_be_bytes()));
        }
        // A host keeps only the letters and digits of a label in a file's name, with hyphens between the words.
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug = words.map(regex::escape).collect::<Vec<_>>().join("-");
        let in_file_name = if slug.is_empty() { format!("(?i){spellings}") } else { format!("(?i){spellings}|{slug}") };
        Some(Self { in_content: Regex::new(&pattern).ok()?, in_file_name: Regex::new(&in_file_name).ok()? })
    }

    /// Whether a path holds the name, also as a host writes it in the names of clips and holds.
    pub fn is_in_path(&self, path: &str) -> bool {
        is_match(&self.in_file_name, path.as_bytes())
            || is_match(&self.in_file_name, &percent_decode_str(path).collect::<Vec<_>>())
    }

    /// Searches a file that is not a demo, such as evidence, a ledger or a page.
    pub fn is_in_text(&self, mut file: impl BufRead) -> io::Result<bool> {
        let mut piece = Vec::new();
        while file.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut piece)? > 0 {
            let has_escapes = piece.contains(&b'\\');
            if self.is_in(&piece) || (has_escapes && self.is_in_str(&grep::unescaped(&String::from_utf8_lossy(&piece))))
            {
                return Ok(true);
            }
            let kept = if piece.ends_with(b"\n") { 0 } else { OVERLAP_BYTES };
            piece.drain(..piece.len().saturating_sub(kept));
        }
        Ok(false)
    }

    /// Adds the places in which a demo holds the name. It carries on past damage, and returns the first error, since
    /// what could not be read may hold the name too.
    pub fn add_places(&self, demo: &Demo, places: &mut BTreeSet<Place>) -> Option<Error> {
        let mut trouble = demo.damage().cloned();
        if self.is_in_header(demo.header()) {
            places.insert(Place::Header);
        }
        // The index has the public marks even of a damaged segment.
        if demo.marks().any(|mark| self.is_in_mark(mark)) {
            places.insert(Place::Marks);
        }
        for entry in demo.read().with_withheld().past_damage() {
            match entry {
                Ok(entry) => self.see(&entry, places),
                Err(error) => trouble = trouble.or(Some(error)),
            }
        }
        for content in demo.dictionary_contents() {
            match content {
                Ok(content) if self.is_in(&content) => _ = places.insert(Place::Dictionary),
                Ok(_) => {}
                Err(error) => trouble = trouble.or(Some(error)),
            }
        }
        trouble
    }

    fn see(&self, entry: &Entry, places: &mut BTreeSet<Place>) {
        let mut check = |place: Place, holds_name: &dyn Fn() -> bool| {
            if !places.contains(&place) && holds_name() {
                places.insert(place);
            }
        };
        let (audience, channel) = match entry {
            Entry::Record(record) => {
                check(place_of(record), &|| self.is_in_record(record));
                (Some(record.channel().audience()), Some(record.channel()))
            }
            Entry::Mark(mark) => {
                check(Place::Marks, &|| self.is_in_mark(mark));
                (Some(mark.audience()), None)
            }
            // A redacted copy keeps the labels of the audiences that it leaves out.
            Entry::Withheld(withheld) => (withheld.audience(), None),
            _ => return,
        };
        check(Place::Labels, &|| {
            let audience = audience.filter(|audience| !audience.is_public()).map(|audience| audience.label());
            let schema = channel.and_then(|channel| channel.schema()).filter(|schema| !schema.starts_with("tickreel."));
            [audience, schema, channel.map(|channel| channel.name())].into_iter().flatten().any(|it| self.is_in_str(it))
        });
    }

    fn is_in_record(&self, record: &Record) -> bool {
        let is_fixed_width = record.is_positions() && record.channel().encoding() == Encoding::Bytes;
        if is_fixed_width && !self.in_content.is_match(record.payload()) {
            return false;
        }
        // Where a player was is their data too. Only the text is searched, since a coordinate may look like any id.
        match is_fixed_width.then(|| record.positions()).flatten() {
            Some(mut positions) => positions.any(|position| {
                [Some(position.id()), position.team(), position.kind()]
                    .into_iter()
                    .flatten()
                    .any(|it| self.is_in_str(it))
            }),
            None => self.is_in(record.payload()) || grep::decoded(record, |it| self.is_in(it)),
        }
    }

    fn is_in_header(&self, header: &Header) -> bool {
        let players = header.players().iter().flat_map(|player| [player.id(), player.name()]);
        let metadata = header.metadata().iter().flat_map(|(key, value)| [key.as_str(), value]);
        let own = [header.game(), header.map(), header.build(), header.server()];
        own.into_iter().chain(players).chain(metadata).any(|text| self.is_in_str(text))
    }

    fn is_in_mark(&self, mark: &Mark) -> bool {
        [mark.kind(), mark.label()].into_iter().chain(mark.subject()).any(|text| self.is_in_str(text))
    }

    fn is_in_str(&self, text: &str) -> bool {
        self.is_in(text.as_bytes())
    }

    fn is_in(&self, bytes: &[u8]) -> bool {
        is_match(&self.in_content, bytes)
    }
}

fn place_of(record: &Record) -> Place {
    if record.is_keyframe() {
        Place::Keyframes
    } else if record.channel().audience().is_public() {
        Place::PublicRecords
    } else {
        Place::PrivateRecords
    }
}

fn bytes_pattern(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect()
}

/// Whether the pattern matches other than by chance, as the id `7` does in `1970` and the name `Ada` in a hash.
fn is_match(pattern: &Regex, bytes: &[u8]) -> bool {
    pattern.find_iter(bytes).any(|found| {
        let text = found.as_bytes();
        if text.len() >= CHANCE_DIGITS || !text.iter().all(u8::is_ascii_hexdigit) {
            return true;
        }
        let neighbours = |is_digit: fn(&u8) -> bool| {
            let before = bytes[..found.start()].iter().rev().take(HASH_DIGITS_MIN).take_while(|byte| is_digit(byte));
            let after = bytes[found.end()..].iter().take(HASH_DIGITS_MIN).take_while(|byte| is_digit(byte));
            before.count() + after.count()
        };
        let is_in_number = text.iter().all(u8::is_ascii_digit) && neighbours(u8::is_ascii_digit) > 0;
        !is_in_number && text.len() + neighbours(u8::is_ascii_hexdigit) < HASH_DIGITS_MIN
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(wanted: &str, content: impl AsRef<[u8]>) -> bool {
        Search::new(wanted).unwrap().is_in_text(content.as_ref()).unwrap()
    }

    #[test]
    fn a_name_is_found_however_it_is_written() {
        assert!(finds("René", r#"{"name":"REN\u00c9"}"#));
        assert!(finds("Weiß", "WEISS"));
        assert!(finds("<A&B>", "<td>&lt;A&amp;B&gt;</td>"));
        assert!(finds("ada", b"\x03\x00A\x00d\x00a\x00\xff"));
        assert!(finds("76561197960287930", 76_561_197_960_287_930_u64.to_le_bytes()));
        assert!(finds("Quill", format!("{}Quill", " ".repeat(PIECE_BYTES as usize - 2))));
        assert!(!finds("A.a", "Ada"));
        let search = Search::new("Ada L. Ü").unwrap();
        assert!(search.is_in_path("clips/x_ada-l-ü_1.reel") && search.is_in_path("holds/ada%20l%2E%20%C3%BC"));
    }

    #[test]
    fn a_short_id_or_name_is_not_found_in_a_number_or_a_hash() {
        assert!(finds("7", r#"{"tick":1970,"subject":"7"}"#) && !finds("7", r#"{"tick":1970}"#));
        assert!(finds("Ada", "xXadaXx") && !finds("Ada", "3fada1d07b"));
        assert!(finds("76561197960287930", "576561197960287930"));
    }

    #[test]
    fn the_longest_name_can_be_searched_for() {
        assert!(Search::new(&"k".repeat(TEXT_BYTES_MAX)).is_some());
        assert!(Search::new(&"k".repeat(TEXT_BYTES_MAX + 1)).is_none() && Search::new("").is_none());
    }
}
