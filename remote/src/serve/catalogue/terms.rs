//! The terms that a match is indexed under, and the FTS5 query that asks for them. Such a query may give too many
//! matches, and never too few.
//!
//! A term is a letter for who may see it, a letter for its field, and a word: `pcgg` is "gg" in public chat. The
//! public's queries name only terms that start with `p`, so they touch nothing that is for staff.

use tickreel_player::RecordingId;
use tickreel_review::words::fold_case_and_accents;

use super::{
    Catalogue,
    entry::Entry,
    filter::{Filter, Player},
    reading::{Kind, Section},
    when::{DAY_MS, hours_of_match},
    words::{Phrase, words},
};
use crate::serve::feed::Viewer;

/// A match with more terms than this is tried on every search for lines.
const TERMS_BYTES_MAX: usize = 16 << 20;
/// Only this much of a word is in its term.
const WORD_BYTES_MAX: usize = 64;
/// A name is indexed by the run of this many characters that starts at each of its characters, so any part of it can
/// be looked up.
const RUN_CHARS: usize = 3;
/// A query has only this many words of a phrase or runs of a name, since each costs time with the database locked.
const QUERY_WORDS_MAX: usize = 10;
/// A match that is longer than this has a term that says so. See [`query`].
pub const SHORT_MS: i64 = DAY_MS / 4;

#[derive(Clone, Copy)]
#[repr(u8)]
enum Field {
    /// Every match has this term.
    Any = b'a',
    Long = b'l',
    Hour = b'h',
    Id = b'i',
    Name = b'n',
    Map = b'm',
    Server = b's',
    Recording = b'r',
    Chat = b'c',
    Mark = b'k',
    /// The field that follows is not indexed in full.
    Cut = b'x',
}

impl From<Kind> for Field {
    fn from(kind: Kind) -> Self {
        if kind == Kind::Chat { Self::Chat } else { Self::Mark }
    }
}

impl Field {
    fn letter(self) -> char {
        char::from(self as u8)
    }
}

/// Terms with a space after each.
#[derive(Default)]
struct Terms(String);

impl Terms {
    fn add(&mut self, is_public: bool, field: Field, word: &str) {
        self.0.extend([if is_public { 'p' } else { 's' }, field.letter()]);
        let word = &word[..word.floor_char_boundary(WORD_BYTES_MAX)];
        // The tokenizer would split at ASCII punctuation, and a query would take it for syntax.
        self.0.extend(word.chars().map(|c| if c.is_ascii() && !c.is_ascii_alphanumeric() { '·' } else { c }));
        self.0.push(' ');
    }

    fn add_text(&mut self, is_public: bool, field: Field, text: &str) {
        words(&fold_case_and_accents(text)).for_each(|word| self.add(is_public, field, word));
    }

    fn add_cut(&mut self, is_public: bool, field: Field) {
        self.add(is_public, Field::Cut, &field.letter().to_string());
    }
}

/// The run that starts at each character. The last ones are shorter.
fn runs(name: &str) -> impl Iterator<Item = &str> {
    name.char_indices().map(|(at, _)| tickreel_review::words::split_at_chars(&name[at..], RUN_CHARS).0)
}

pub fn of(entry: &Entry, catalogue: &Catalogue) -> rusqlite::Result<String> {
    let (mut terms, is_public) = (Terms::default(), entry.is_public);
    terms.add(is_public, Field::Any, "");
    terms.add(false, Field::Recording, &entry.summary.recording_id.to_string());
    if entry.last_ms.saturating_sub(entry.first_ms) > SHORT_MS {
        terms.add(is_public, Field::Long, "");
    }
    for hour in hours_of_match(entry.first_ms, entry.last_ms) {
        terms.add(is_public, Field::Hour, &hour.to_string());
    }
    for player in &entry.summary.players {
        terms.add(is_public, Field::Id, &fold_case_and_accents(player.id()));
        runs(&fold_case_and_accents(player.name())).for_each(|run| terms.add(is_public, Field::Name, run));
    }
    entry.summary.maps.iter().for_each(|map| terms.add_text(is_public, Field::Map, map));
    terms.add_text(is_public, Field::Server, &entry.summary.server);
    if entry.is_summary_cut {
        [Field::Name, Field::Map, Field::Server].into_iter().for_each(|field| terms.add_cut(is_public, field));
    }
    for section in Section::ALL {
        let (is_public, field) = (is_public && !section.is_private, section.kind.into());
        let limit = terms.0.len() + TERMS_BYTES_MAX;
        for part in &entry.parts {
            if terms.0.len() <= limit {
                part.lines(section, catalogue)?.iter().for_each(|line| terms.add_text(is_public, field, &line.text));
            }
        }
        if terms.0.len() > limit || entry.parts.iter().any(|part| part.is_section_cut[section.number()]) {
            terms.add_cut(is_public, field);
        }
    }
    Ok(terms.0)
}

/// Builds a query from the terms that one viewer may use.
struct Asking(Viewer);

impl Asking {
    /// These words in a row. With `is_open`, the last may be only the beginning of one.
    fn run_of<'a>(&self, field: Field, words: impl IntoIterator<Item = &'a str> + Clone, is_open: bool) -> String {
        let is_open = is_open && words.clone().into_iter().count() <= QUERY_WORDS_MAX;
        let phrase = |is_public| {
            let mut terms = Terms::default();
            words.clone().into_iter().take(QUERY_WORDS_MAX).for_each(|word| terms.add(is_public, field, word));
            format!("\"{}\"{}", terms.0.trim_end_matches(' '), if is_open { "*" } else { "" })
        };
        if self.0 == Viewer::Staff { format!("{} OR {}", phrase(true), phrase(false)) } else { phrase(true) }
    }

    fn word(&self, field: Field, word: &str) -> String {
        self.run_of(field, [word], false)
    }

    fn or_cut(&self, field: Field, query: String) -> String {
        format!("{query} OR {}", self.word(Field::Cut, &field.letter().to_string()))
    }

    fn phrase(&self, field: Field, phrase: &Phrase) -> String {
        self.or_cut(field, self.run_of(field, phrase.words.iter().map(String::as_str), phrase.is_open))
    }

    fn name(&self, folded: &str) -> String {
        let whole_runs: Vec<_> = runs(folded).filter(|run| run.chars().count() == RUN_CHARS).collect();
        match whole_runs[..] {
            [] if folded.is_empty() => self.word(Field::Any, ""),
            [] => self.run_of(Field::Name, [folded], true),
            _ => self.run_of(Field::Name, whole_runs, false),
        }
    }

    fn player(&self, player: &Player) -> String {
        let query = match player {
            Player::Like(part) => format!("{} OR {}", self.word(Field::Id, part), self.name(part)),
            Player::Id(id) => self.word(Field::Id, &fold_case_and_accents(id)),
            Player::Name(name) => self.name(&fold_case_and_accents(name)),
        };
        self.or_cut(Field::Name, query)
    }
}

/// The staff's query for the demos of one recording.
pub fn query_for_recording(recording: RecordingId) -> String {
    Asking(Viewer::Staff).word(Field::Recording, &recording.to_string())
}

/// The query for all of a filter but its days, which are a range of positions. Of the matches that began more than
/// [`SHORT_MS`] before those days, only long ones can reach into them: `is_long` asks for those.
pub fn query(filter: &Filter, viewer: Viewer, is_long: bool) -> String {
    let asking = Asking(viewer);
    let mut clauses = Vec::from_iter(filter.player.as_ref().map(|player| asking.player(player)));
    for (field, phrase) in [
        (Field::Map, &filter.map),
        (Field::Server, &filter.server),
        (Field::Chat, &filter.chat),
        (Field::Mark, &filter.mark),
    ] {
        clauses.extend(phrase.as_ref().map(|phrase| asking.phrase(field, phrase)));
    }
    if let Some(hours) = filter.when.hours_in_utc() {
        clauses.push(Vec::from_iter(hours.iter().map(|hour| asking.word(Field::Hour, &hour.to_string()))).join(" OR "));
    }
    if is_long || clauses.is_empty() {
        clauses.push(asking.word(if is_long { Field::Long } else { Field::Any }, ""));
    }
    format!("({})", clauses.join(") AND ("))
}
