//! One thing that is wrong.

use std::{fmt, time::Duration};

use serde::Serialize;
use tickreel_player::printable;

/// Something that is wrong with a server, a folder or a push. It prints as a line that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    server: Option<String>,
    kind: &'static str,
    message: String,
    #[serde(rename = "id")]
    identity: String,
    #[serde(skip)]
    age: Duration,
    #[serde(skip)]
    tells_of_play: bool,
}

impl Problem {
    /// Every [`kind`](Self::kind).
    pub const KINDS: [&str; 10] =
        ["killed", "frozen", "unknown", "duplicate", "paused", "behind", "loss", "budget", "folder", "push"];

    /// `occasion` tells this trouble from others of its kind and server.
    pub(super) fn new(server: Option<&str>, kind: &'static str, occasion: impl fmt::Display, message: &str) -> Self {
        Self {
            server: server.map(Into::into),
            kind,
            message: printable(message).into_owned(),
            identity: format!("{kind}:{}:{occasion}", server.unwrap_or_default()),
            age: Duration::ZERO,
            tells_of_play: !["killed", "frozen", "unknown", "duplicate"].contains(&kind),
        }
    }

    pub(super) fn aged(self, age: Duration) -> Self {
        Self { age, ..self }
    }

    /// For a problem that was found by which demos are open.
    pub(super) fn seen_in_demos(self) -> Self {
        Self { tells_of_play: true, ..self }
    }

    /// Whether this trouble may come or go because a match begins, runs or ends. A delay must then hide it for a while.
    pub fn tells_of_play(&self) -> bool {
        self.tells_of_play
    }

    /// The server's name, with its folder in front if several were read. `None` for a folder's or a push's trouble.
    pub fn server(&self) -> Option<&str> {
        self.server.as_deref()
    }

    /// One of [`KINDS`](Self::KINDS).
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// What is wrong, for staff. It may name files, and may change while the trouble lasts.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Stays the same while one trouble lasts, and differs for a new one. Losses within about a minute of each other are
    /// one.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// For how long the server has had trouble of this kind, or zero if the files do not tell.
    pub fn age(&self) -> Duration {
        self.age
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Some(server) => write!(f, "{server}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}
