//! Finds keys, evidence and hashes in text that nobody has labelled: a pasted message, or a dropped file.
//!
//! The command has a flag for each kind. Someone who uses the checker has whatever a ticket or a web page gave them,
//! often with a sentence around it.

mod search;

use std::{fmt, path::PathBuf};

use tickreel_player::{Demo, Digest, Evidence, Part, PublicKey};
use tickreel_text::paste::significant_chars;

use self::search::{Taken, digits_in, take_evidence, take_keys, take_mended_evidence};
use crate::Trust;

const SECRET_PREFIX: &str = "tickreel-secret-key";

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
            Self::Page => {
                "it is a web page, and no proof by itself; if it shows a key, evidence or a hash that you trust, paste that"
            }
            Self::Ambiguous => "it holds several keys or hashes without their labels; paste one at a time",
            Self::Broken(cause) => cause,
            Self::Nothing => "it holds no public key, evidence or hash",
        })
    }
}

impl Given {
    /// All that a file or a pasted text holds; at least one thing. `file_name` is empty for pasted text.
    pub fn find(file_name: &str, bytes: &[u8]) -> Result<Vec<Self>, Refusal> {
        let text = tickreel_text::decode(bytes).map_err(|_| Refusal::Nothing)?;
        // A reply to a mail quotes each line.
        let lines: Vec<_> = text.lines().map(|line| line.trim_start_matches(['>', ' '])).collect();
        let text = lines.join("\n");
        let evidence = take_evidence(&text).or_else(|_| take_mended_evidence(&text));
        if compact(evidence.as_ref().map_or(&text, |taken| &taken.rest)).contains(SECRET_PREFIX) {
            return Err(Refusal::Secret);
        }
        if ["<!doctype", "<html"].iter().any(|start| compact(&text).starts_with(start)) {
            return Err(Refusal::Page);
        }
        let Taken { mut found, rest } = evidence?;
        let Taken { found: keys, rest } = take_keys(&rest)?;
        found.extend(keys);
        match digits_in(&rest) {
            Ok(digits) => found.push(Self::labelled(digits, &rest, file_name)?),
            Err(Refusal::Nothing) if !found.is_empty() => {}
            Err(refusal) => return Err(refusal),
        }
        Ok(found)
    }

    /// What the words around bare digits, or their file's name, say that they are.
    fn labelled(digits: Digest, text: &str, file_name: &str) -> Result<Self, Refusal> {
        if ["secret", "privatekey"].iter().any(|word| compact(text).contains(word)) {
            return Err(Refusal::Secret);
        }
        // Only whole words count, or a key from Sasha would be taken for a SHA hash.
        let says = |label| text.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(label));
        Ok(match (says("key") || file_name.to_lowercase().ends_with(".pub"), says("hash") || says("sha")) {
            (true, false) => Self::PublicKey(as_key(digits)),
            (false, true) => Self::Hash(digits),
            _ => Self::Digits(digits),
        })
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
        // A verification takes one hash. One that fails must not hide behind one that holds, and of those that hold,
        // the latest part's vouches for the most.
        let rank = |hash: &Digest| (!is_own(hash), sealed.iter().position(|own| own == hash));
        trust.final_hash = hashes.into_iter().max_by_key(rank);
        trust
    }
}

fn compact(text: &str) -> String {
    significant_chars(text).collect()
}

fn as_key(digits: Digest) -> PublicKey {
    digits.to_string().parse().expect("any 64 hex digits are read as a key")
}
