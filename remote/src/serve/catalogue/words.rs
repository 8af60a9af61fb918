//! Splits text into the words that a search compares.

use tickreel_review::words::fold_case_and_accents;

/// A shorter beginning, like `th*`, would stand for a large share of all words.
const BEGINNING_CHARS_MIN: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    /// Digits are words of their own, so that `dust` finds `de_dust2`.
    Digit,
    /// A word by itself: an emoji, or a character of a script that does not put spaces between all its words.
    Single,
    Separator,
}

fn class(c: char) -> Class {
    match c {
        'a'..='z' => Class::Letter,
        '0'..='9' => Class::Digit,
        '\0'..='\x7f' => Class::Separator,
        // Thai, Lao, Tibetan, Burmese and Khmer; symbols, Chinese and Japanese; Korean; emoji and rare ideographs.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Class::Single,
        '\u{2190}'..='\u{2bff}' | '\u{2e80}'..='\u{2fff}' | '\u{3040}'..='\u{9fff}' => Class::Single,
        '\u{ac00}'..='\u{d7af}' | '\u{1f000}'..='\u{3ffff}' => Class::Single,
        _ if c.is_numeric() => Class::Digit,
        _ if c.is_alphabetic() => Class::Letter,
        _ => Class::Separator,
    }
}

/// The words of a text that has been through [`fold_case_and_accents`].
pub fn words(mut folded: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        folded = folded.trim_start_matches(|c| class(c) == Class::Separator);
        let first = folded.chars().next()?;
        let length = match class(first) {
            Class::Single => first.len_utf8(),
            own => folded.find(|c| class(c) != own).unwrap_or(folded.len()),
        };
        let (word, rest) = folded.split_at(length);
        folded = rest;
        Some(word)
    })
}

/// Words that a text must have one after the other.
pub struct Phrase {
    /// At least one.
    pub(super) words: Vec<String>,
    /// Whether the last word may be only the beginning of the text's word.
    pub(super) is_open: bool,
}

impl Phrase {
    /// Reads what a user has typed. A `*` at the end stands for any letters.
    pub fn parse(typed: &str) -> Result<Self, &'static str> {
        let words: Vec<String> = words(&fold_case_and_accents(typed)).map(String::from).collect();
        let last = words.last().ok_or("Type a word or a number. Punctuation is not searched.")?;
        let is_open = typed.ends_with('*') && !last.starts_with(|c| class(c) == Class::Single);
        if typed.trim_end_matches('*').contains('*') {
            return Err("A * works only at the end, as in cheat*.");
        }
        if is_open && last.chars().count() < BEGINNING_CHARS_MIN {
            return Err("Type at least three letters before the *.");
        }
        Ok(Self { words, is_open })
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        let folded = fold_case_and_accents(text);
        let Some((last, others)) = self.words.split_last().filter(|(last, _)| folded.contains(*last)) else {
            return false;
        };
        let own: Vec<&str> = words(&folded).collect();
        own.windows(self.words.len()).any(|run| {
            let end = run[others.len()];
            run[..others.len()] == *others && if self.is_open { end.starts_with(last) } else { end == last }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_whatever_the_case_accents_and_punctuation() {
        for (typed, text, expected) in [
            ("nice shot", "NICE... shot!", true),
            ("nice shot", "shot, nice", false),
            ("cheat", "cheater", false),
            ("a cheat*", "what a cheater", true),
            ("dust", "de_dust2", true),
            ("eu 1", "EU-10", false),
            ("strasse", "STRAẞE", true),
            ("lodz", "Łódź", true),
            ("istanbul", "İstanbul", true),
            ("οδυσσευς", "ΟΔΥΣΣΕΎΣ", true),
            ("ежик", "Ёжик", true),
            ("مرحبا", "مَرْحَبًا", true),
            ("नमस्ते", "नमस्ते दोस्त", true),
            ("hack", "ｈ\u{200b}𝐚ck", true),
            ("外挂", "他开外挂了", true),
            ("バカ", "ﾊﾞｶだ", true),
            ("ハカ", "バカ", false),
            ("핵", "핵이다", true),
            ("🖕", "gg🖕🖕", true),
        ] {
            assert_eq!(Phrase::parse(typed).unwrap().is_in(text), expected, "{typed} in {text}");
        }
        for typed in ["?!", "*", "th*", "*eat", "ch*t"] {
            assert!(Phrase::parse(typed).is_err(), "{typed}");
        }
    }
}
