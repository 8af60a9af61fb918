//! What a file that the user gives turns out to be.

use std::path::Path;

use bevy_tickreel::player::{Evidence, PublicKey};
use tickreel_files::has_extension;

use crate::{
    client::starts_client_recording,
    integrity::Integrity,
    session::{Notice, name_of},
    text::sentence,
};

/// The kind of a file, judged by its content.
pub(crate) enum Content {
    Demo,
    /// A client's own recording, which is shown beside a match and never played as one.
    Client,
    Zip,
    Check(Check),
}

/// A file to check demos against.
pub(crate) enum Check {
    Evidence(Box<Evidence>),
    PublicKey(PublicKey),
    /// The file's extension says evidence or key, but the content is neither. Holds the reason.
    Broken(String),
}

impl Content {
    /// Judges a file that is no zip. Of a large one, `bytes` need only have more than evidence or a key may.
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        if starts_client_recording(bytes) {
            return Self::Client;
        }
        let is = |extension: &str| has_extension(path, extension);
        Self::Check(match (Evidence::parse(bytes), PublicKey::parse(bytes)) {
            (Ok(evidence), _) => Check::Evidence(Box::new(evidence)),
            (_, Ok(key)) => Check::PublicKey(key),
            (Err(error), _) if is("json") => Check::Broken(error.to_string()),
            (_, Err(error)) if is("pub") || is("key") => Check::Broken(error.to_string()),
            _ if is("bookmarks") => Check::Broken("it holds bookmarks, which this viewer does not show".into()),
            _ => return Self::Demo,
        })
    }

    /// Whether to take this file while the game is being played. The game may take dropped files of its own, and trying
    /// one as a demo would interrupt it.
    pub fn is_meant_for_viewer(&self, path: &Path) -> bool {
        has_extension(path, "reel") || !matches!(self, Self::Demo | Self::Check(Check::Broken(_)))
    }
}

impl Check {
    /// Gives the badge this check from the file at `path`, and returns what to tell the user.
    pub fn apply(self, path: &Path, has_demo: bool, integrity: &mut Integrity) -> Notice {
        match self {
            Self::Evidence(evidence) => {
                integrity.change_trust(|trusted| trusted.evidence = Some(*evidence));
                let next =
                    if has_demo { "The badge shows whether the demo matches it." } else { "Now drop its demo here." };
                Notice::next_step("Evidence loaded", next)
            }
            Self::PublicKey(key) => {
                integrity.change_trust(|trusted| trusted.public_keys.push((key, name_of(path).into())));
                let next =
                    if has_demo { "The badge shows whether it signed the demo." } else { "Now drop a demo here." };
                Notice::next_step("Public key loaded", next)
            }
            Self::Broken(cause) => Notice::problem(format!("Cannot use {}", name_of(path)), sentence(&cause)),
        }
    }
}
