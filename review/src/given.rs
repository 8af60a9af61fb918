//! Finds keys, evidence and hashes in text that nobody has labelled: a pasted message, or a dropped file.
//!
//! The command has a flag for each kind. Someone who uses the checker has whatever a ticket or a web page gave them,
//! often with a sentence around it.

use std::{fmt, path::PathBuf};

use serde::de::IgnoredAny;
use tickreel_player::{Demo, Digest, Evidence, Part, PublicKey};
use tickreel_text::{
    DecodeError,
    paste::{mend, significant_chars},
};

use crate::Trust;

const PUBLIC_PREFIX: &str = "tickreel-public-key:";
const SECRET_PREFIX: &str = "tickreel-secret-key";
const DIGITS: usize = 64;
/// Looking for evidence costs a pass over the text for each opening brace, so only this many are tried.
const BRACES_MAX: usize = 64;

/// Something that a demo can be checked against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Given {
    /// A public key.
    PublicKey(PublicKey),
    /// Evidence.
    Evidence(Box<Evidence>),
    /// A final hash. Do not show it, since it may be a secret key's digits.
    Hash(Digest),
    /// Digits with nothing to say whether they are a public key or a hash. Do not show them either.
    Digits(Digest),
}

/// Why a text gives nothing to check against. It never repeats the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It holds a secret key.
    Secret,
    /// It is a web page, such as an export's, which only repeats what a demo says of itself.
    Page,
    /// It has several runs of digits, and any of them could be meant.
    Ambiguous,
    /// It is meant as a key, evidence or a hash, but cannot be read, for this reason.
    Broken(String),
    /// It holds nothing of the kind.
    Nothing,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Secret => {
                "it holds a secret key, with which anyone can forge demos; a check needs only the public key (the .pub \
                 file). Tell the server's operator that you were given the secret one"
            }
            Self::Page => "it is a web page, which anyone can edit; only the demo is proof",
            Self::Ambiguous => "it holds several keys or hashes without their labels; paste one at a time",
            Self::Broken(cause) => cause,
            Self::Nothing => "it holds no public key, evidence or hash",
        })
    }
}

impl Given {
    /// All that a file or a pasted text holds; at least one thing. `file_name` is empty for pasted text.
    pub fn find(file_name: &str, bytes: &[u8]) -> Result<Vec<Self>, Refusal> {
        let text = tickreel_text::decode(bytes).map_err(|_: DecodeError| Refusal::Nothing)?;
        // A reply to a mail quotes each line.
        let lines: Vec<_> = text.lines().map(|line| line.trim_start_matches(['>', ' '])).collect();
        let text = lines.join("\n");
        let compact: String = significant_chars(&text).collect();
        if compact.contains(SECRET_PREFIX) {
            return Err(Refusal::Secret);
        }
        if compact.starts_with("<!doctype") || compact.starts_with("<html") {
            return Err(Refusal::Page);
        }
        let mut found = evidence_in(&text)?;
        found.extend(keys_in(&text)?);
        if !found.is_empty() {
            return Ok(found);
        }
        let digits = digits_in(&text)?;
        let says_key = compact.contains("key") || file_name.to_lowercase().ends_with(".pub");
        let says_hash = compact.contains("hash") || compact.contains("sha");
        Ok(vec![match (says_key, says_hash) {
            _ if compact.contains("secret") || compact.contains("privatekey") => return Err(Refusal::Secret),
            (true, false) => Self::PublicKey(as_key(digits)),
            (false, true) => Self::Hash(digits),
            _ => Self::Digits(digits),
        }])
    }
}

impl Trust {
    /// What to check `demo` against, if the user trusts all of `given`. Each has its file's name, or an empty one.
    ///
    /// Bare digits are a key if the demo names them as its signer, and a hash if one of its parts has it. Otherwise they
    /// are both, so that they fail whichever was meant. A forger gains nothing by steering this choice, which would
    /// take a secret key for a given hash, or a demo with a given hash. Only the last evidence counts.
    pub fn of_given<'a>(given: impl IntoIterator<Item = (&'a Given, &'a str)>, demo: Option<&Demo>) -> Self {
        let signer = demo.and_then(|demo| demo.header().signer());
        let sealed: Vec<_> = demo.iter().flat_map(|demo| demo.parts()).filter_map(Part::final_hash).collect();
        let is_own = |hash: &Digest| sealed.contains(hash) || demo.and_then(Demo::final_hash) == Some(*hash);
        let mut trust = Self::default();
        let mut hashes = Vec::new();
        for (each, file) in given {
            match each {
                Given::PublicKey(key) => trust.public_keys.push((*key, file.into())),
                Given::Evidence(evidence) => trust.evidence = Some(Evidence::clone(evidence)),
                Given::Hash(hash) => hashes.push(*hash),
                Given::Digits(digits) => {
                    if !is_own(digits) {
                        trust.public_keys.push((as_key(*digits), PathBuf::from(file)));
                    }
                    if signer != Some(as_key(*digits)) {
                        hashes.push(*digits);
                    }
                }
            }
        }
        // A verification takes one hash, and one that fails must not hide behind one that holds.
        trust.final_hash = hashes.iter().find(|hash| !is_own(hash)).or(hashes.first()).copied();
        trust
    }
}

fn as_key(digits: Digest) -> PublicKey {
    digits.to_string().parse().expect("any 64 hex digits are read as a key")
}

/// Each JSON object in the text that is evidence, also inside another object.
fn evidence_in(text: &str) -> Result<Vec<Given>, Refusal> {
    if !text.contains("start_link") && !text.contains("recording_id") {
        return Ok(Vec::new());
    }
    let mut cause = match Evidence::parse(text) {
        Ok(evidence) => return Ok(vec![Given::Evidence(evidence.into())]),
        Err(error) => error,
    };
    let text = mend(text);
    let mut found = Vec::new();
    for (start, _) in text.match_indices('{').take(BRACES_MAX) {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        if !matches!(values.next(), Some(Ok(_))) {
            continue;
        }
        let object = &text[start..start + values.byte_offset()];
        match Evidence::parse(object) {
            Ok(evidence) => found.push(Given::Evidence(evidence.into())),
            Err(error) if object.contains("start_link") => cause = error,
            Err(_) => {}
        }
    }
    if found.is_empty() { Err(Refusal::Broken(without_digits(&cause.to_string()))) } else { Ok(found) }
}

/// Each key that has its label. A line break may have split its digits.
fn keys_in(text: &str) -> Result<Vec<Given>, Refusal> {
    if let Ok(key) = PublicKey::parse(text)
        && significant_chars(text).collect::<String>().contains(PUBLIC_PREFIX)
    {
        return Ok(vec![Given::PublicKey(key)]);
    }
    let key_at = |rest: &str| {
        let mut digits = String::new();
        for word in rest.split_whitespace() {
            let word: String = significant_chars(word).collect();
            let (run, after) = word.split_at(word.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(word.len()));
            // The first letters of the next word must not complete a key that is cut short.
            if digits.is_empty() || run.chars().all(|c| c.is_ascii_hexdigit()) {
                digits += run;
            } else {
                break;
            }
            if digits.len() >= DIGITS || !after.is_empty() {
                break;
            }
        }
        let key = PublicKey::parse(format!("{PUBLIC_PREFIX}{digits}"));
        key.map(Given::PublicKey).map_err(|error| Refusal::Broken(error.to_string()))
    };
    text.to_ascii_lowercase().split(PUBLIC_PREFIX).skip(1).map(key_at).collect()
}

/// The one run of 64 hex digits in the text.
fn digits_in(text: &str) -> Result<Digest, Refusal> {
    if let Ok(digits) = PublicKey::parse(text).map_or(text.into(), |key| key.to_string()).parse() {
        return Ok(digits);
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).map(|word| word.trim_start_matches("0x"));
    // Half as many digits are a recording's id. More than that are meant as a key or a hash.
    let runs = words.filter(|word| word.len() > DIGITS / 2 && word.chars().all(|c| c.is_ascii_hexdigit()));
    let mut runs: Vec<_> = runs.map(str::to_ascii_lowercase).collect();
    runs.dedup();
    match &runs[..] {
        [] => Err(Refusal::Nothing),
        [run] => run.parse().map_err(|_| {
            Refusal::Broken(format!("a key or a hash has {DIGITS} digits and letters, and this has {}", run.len()))
        }),
        _ => Err(Refusal::Ambiguous),
    }
}

/// A JSON parser's error may quote a value, which could be a secret.
fn without_digits(message: &str) -> String {
    let words = message.split_inclusive(|c: char| !c.is_ascii_hexdigit());
    words.map(|word| if word.len() > DIGITS / 2 { "(digits not shown) " } else { word }).collect()
}
