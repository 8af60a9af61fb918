//! Takes evidence, labelled keys and bare digits out of a text, in that order. Each step searches what the last has left.

use serde::de::IgnoredAny;
use tickreel_player::{Digest, Evidence, PublicKey};
use tickreel_text::paste::{mend, significant_chars};

use super::{Given, Refusal};

const PUBLIC_PREFIX: &str = "tickreel-public-key:";
const DIGITS: usize = 64;
const GROUP_DIGITS_MAX: usize = 8;
/// Looking for evidence costs a pass over the text for each opening brace, so only this many are tried.
const BRACES_MAX: usize = 64;

/// What a step has found, and the text around that.
pub struct Taken {
    pub found: Vec<Given>,
    pub rest: String,
}

/// Takes each JSON object that is evidence or has evidence inside it.
///
/// A player may have chosen the subject's id, or a name beside the evidence, so nothing else is read from such an object.
pub fn take_evidence(text: &str) -> Result<Taken, Refusal> {
    if !text.contains("start_link") && !text.contains("recording_id") {
        return Ok(Taken { found: Vec::new(), rest: text.into() });
    }
    let mut cause = match Evidence::parse(text) {
        Ok(evidence) => return Ok(Taken { found: vec![Given::Evidence(evidence.into())], rest: String::new() }),
        Err(error) => error,
    };
    let mut taken = Taken { found: Vec::new(), rest: String::new() };
    // `rest` has the text before `kept`, and `outer` is the last object that lies in no other.
    let (mut next, mut kept, mut outer) = (0, 0, 0..0);
    for _ in 0..BRACES_MAX {
        let Some(start) = text[next..].find('{').map(|at| next + at) else { break };
        next = start + 1;
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        if !matches!(values.next(), Some(Ok(_))) {
            continue;
        }
        let end = start + values.byte_offset();
        if start >= outer.end {
            outer = start..end;
        }
        match Evidence::parse(&text[start..end]) {
            Ok(evidence) => {
                taken.found.push(Given::Evidence(evidence.into()));
                taken.rest.extend([text.get(kept..outer.start).unwrap_or_default(), " "]);
                (next, kept) = (end, outer.end);
            }
            Err(error) if text[start..end].contains("start_link") => cause = error,
            Err(_) => {}
        }
    }
    if taken.found.is_empty() {
        return Err(Refusal::Broken(without_digits(&cause.to_string())));
    }
    taken.rest += &text[kept..];
    Ok(taken)
}

/// Does as [`take_evidence`] for evidence that a chat has damaged, which is used only if it comes alone.
///
/// Straightening the quotes also straightens any in a player's text, which could then pass for a key or more evidence.
pub fn take_mended_evidence(text: &str) -> Result<Taken, Refusal> {
    let taken = take_evidence(&mend(text))?;
    let has_key = significant_chars(&taken.rest).collect::<String>().contains(PUBLIC_PREFIX);
    if taken.found.len() > 1 || has_key || digits_in(&taken.rest) != Err(Refusal::Nothing) {
        return Err(Refusal::Broken(
            "its quotes or spaces were changed on the way; paste the evidence by itself".into(),
        ));
    }
    Ok(taken)
}

/// Takes each key that has its label. A line break may have split its digits.
pub fn take_keys(text: &str) -> Result<Taken, Refusal> {
    if let Ok(key) = PublicKey::parse(text)
        && significant_chars(text).collect::<String>().contains(PUBLIC_PREFIX)
    {
        return Ok(Taken { found: vec![Given::PublicKey(key)], rest: String::new() });
    }
    let text = text.to_ascii_lowercase();
    let mut pieces = text.split(PUBLIC_PREFIX);
    let mut taken = Taken { found: Vec::new(), rest: pieces.next().unwrap_or_default().into() };
    for piece in pieces {
        let mut digits = String::new();
        let mut words = piece.split_whitespace();
        for word in words.by_ref() {
            let word: String = significant_chars(word).collect();
            let (run, after) = word.split_at(word.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(word.len()));
            // The first letters of the next word must not complete a key that is cut short.
            if !digits.is_empty() && !is_hex(run) {
                break;
            }
            digits += run;
            taken.rest.extend([" ", after]);
            if digits.len() >= DIGITS || !after.is_empty() {
                break;
            }
        }
        let key = PublicKey::parse(format!("{PUBLIC_PREFIX}{digits}"));
        taken.found.push(Given::PublicKey(key.map_err(|error| Refusal::Broken(error.to_string()))?));
        taken.rest.extend(words.flat_map(|word| [" ", word]));
    }
    Ok(taken)
}

/// The one run of 64 hex digits in the text.
pub fn digits_in(text: &str) -> Result<Digest, Refusal> {
    if let Ok(digits) = PublicKey::parse(text).map_or(text.into(), |key| key.to_string()).parse() {
        return Ok(digits);
    }
    let phrases = text.split(|c: char| !c.is_ascii_alphanumeric() && !c.is_whitespace());
    // Half as many digits are a recording's id. More than that are meant as a key or a hash.
    let mut runs: Vec<_> = phrases.flat_map(words_in).filter(|run| run.len() > DIGITS / 2 && is_hex(run)).collect();
    runs.dedup();
    match &runs[..] {
        [] => Err(Refusal::Nothing),
        [run] => run.parse().map_err(|_| {
            Refusal::Broken(format!("a key or a hash has {DIGITS} digits and letters, and this has {}", run.len()))
        }),
        _ => Err(Refusal::Ambiguous),
    }
}

/// The words in lower case. A fingerprint, which is written in short groups of one length, counts as one word.
fn words_in(phrase: &str) -> Vec<String> {
    let words: Vec<_> = phrase.split_whitespace().map(|word| word.trim_start_matches("0x")).collect();
    let groups = words.chunk_by(|a, b| a.len() <= GROUP_DIGITS_MAX && a.len() == b.len() && is_hex(a) && is_hex(b));
    let whole = groups.filter(|group| group.len() == 1 || group.len() * group[0].len() == DIGITS);
    whole.map(|group| group.concat().to_ascii_lowercase()).collect()
}

fn is_hex(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_hexdigit())
}

/// A JSON parser's error may quote a value, which could be a secret.
fn without_digits(message: &str) -> String {
    let words = message.split_inclusive(|c: char| !c.is_ascii_hexdigit());
    words.map(|word| if word.len() > DIGITS / 2 { "(digits not shown) " } else { word }).collect()
}
