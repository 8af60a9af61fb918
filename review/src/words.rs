//! Phrases for the things in a demo, so that every tool calls them the same.

use std::{fmt::Display, ops::RangeInclusive, path::Path};

use tickreel_player::{Audience, Gap, LaterPart, Mark, Part, SealReason, Withheld, limits};
use unicode_normalization::{UnicodeNormalization, char::canonical_combining_class};

/// How many items of a list are spelt out. JSON output has them all.
const LISTED_MAX: usize = 8;

/// A number with its noun: `1 record`, `2 records`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A range of ticks: `tick 7`, `ticks 7 to 9`, `no ticks`.
pub fn ticks(ticks: impl Into<Option<RangeInclusive<u64>>>) -> String {
    match ticks.into().map(RangeInclusive::into_inner) {
        Some((first, last)) if first == last => format!("tick {first}"),
        Some((first, last)) => format!("ticks {first} to {last}"),
        None => "no ticks".into(),
    }
}

/// A gap with its cause: `2 records lost on tick 5: ...`.
pub fn gap(gap: &Gap) -> String {
    let lost = gap.records().map_or("records".into(), |records| count(records, "record"));
    format!("{lost} lost on {}: {}", ticks(gap.ticks()), gap.cause())
}

/// What a copy leaves out: `the audience "staff" is withheld on ticks 7 to 9`.
pub fn withheld(withheld: &Withheld) -> String {
    let what = audiences(withheld.audience()).unwrap_or("everything".into());
    format!("{what} is withheld on {}", ticks(withheld.ticks()))
}

/// Some audiences: `the audiences "staff", "red"`. `None` if there are none. A demo can have thousands,
/// so no more are named than one segment can hold.
pub fn audiences<'a>(audiences: impl IntoIterator<Item = &'a Audience>) -> Option<String> {
    let labels: Vec<String> = audiences.into_iter().map(|audience| format!("\"{audience}\"")).collect();
    match &labels[..] {
        [] => None,
        [label] => Some(format!("the audience {label}")),
        _ if labels.len() <= limits::AUDIENCES => Some(format!("the audiences {}", labels.join(", "))),
        _ => {
            Some(format!("the audiences {} and more, {} in all", labels[..limits::AUDIENCES].join(", "), labels.len()))
        }
    }
}

/// A mark with its kind: `ban: aim snap (account-4711)`.
pub fn mark(mark: &Mark) -> String {
    let separator = match (mark.label(), mark.subject()) {
        ("", None) => "",
        ("", Some(_)) => " ",
        _ => ": ",
    };
    format!("{}{separator}{}", mark.kind(), mark_detail(mark))
}

/// A mark without its kind: `aim snap (account-4711)`.
pub fn mark_detail(mark: &Mark) -> String {
    match (mark.label(), mark.subject()) {
        (label, None) => label.into(),
        ("", Some(subject)) => format!("({subject})"),
        (label, Some(subject)) => format!("{label} ({subject})"),
    }
}

/// A line for each of the first few items, and one that counts them all if there are more.
pub fn listed<T>(items: &[T], describe: impl Fn(&T) -> String, plural: &str) -> Vec<String> {
    let rest = (items.len() > LISTED_MAX).then(|| format!("and more {plural}, {} in all", items.len()));
    items.iter().take(LISTED_MAX).map(describe).chain(rest).collect()
}

/// A file's name without its folder, which all parts of a match share.
pub fn file_name(path: &Path) -> impl Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}

/// One file of a match: `match.part2.reel: ticks 7 to 9, sealed (size or time limit)`.
pub fn part(part: &Part) -> String {
    let state = match (part.damage(), part.seal_reason()) {
        (Some(_), _) => "damaged".into(),
        // The format has one reason for both limits, and its name mentions only the size.
        (None, Some(SealReason::SizeCap)) => "sealed (size or time limit)".into(),
        (None, Some(reason)) => format!("sealed ({})", reason.name()),
        (None, None) => "no seal".into(),
    };
    format!("{}: {}, {state}", file_name(part.path()), ticks(part.ticks()))
}

/// Where a demo starts in its match: `with part 3 of a match that began on tick 200`.
pub fn later_part(part: LaterPart) -> String {
    format!("with part {} of a match that began on tick {}", part.number(), part.match_first_tick())
}

/// The start of `text`, up to `chars_max` characters, and whatever is left over.
pub fn split_at_chars(text: &str, chars_max: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(chars_max).map_or(text.len(), |(at, _)| at))
}

/// The warning for a copy that [holds an earlier keyframe](tickreel_player::Edited::holds_earlier_keyframe).
pub const EARLIER_KEYFRAME: &str = "it also holds the large public parts of a keyframe from before its own ticks, since \
     its keyframes are compressed against that one; no command shows it, but anyone with the copy can decompress it";

/// Lowers the case letter by letter and by way of upper case, so that both Greek sigmas match, and `ß` matches `SS`.
pub fn fold_case(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Does as [`fold_case`], and also drops accents and invisible characters, and turns styled and full-width letters into
/// plain ones. So text matches what someone with another keyboard types for it.
pub fn fold_case_and_accents(text: &str) -> String {
    /// The combining class of the marks that voice a kana. They make another letter, and are no accent.
    const KANA_VOICING: u8 = 8;
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_invisible = |c| {
        matches!(c, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
            || matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
    };
    let is_kept = |c: &char| matches!(canonical_combining_class(*c), 0 | KANA_VOICING) && !is_invisible(*c);
    // Unicode does not count a stroke as an accent.
    let without_stroke = |c| match c {
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ħ' => 'h',
        'ŧ' => 't',
        other => other,
    };
    // The capital `ẞ` folds to `ß`, and only a second round makes that `ss`.
    let folded = fold_case(&fold_case(&text.nfkd().filter(is_kept).collect::<String>()));
    folded.chars().map(without_stroke).nfc().collect()
}
