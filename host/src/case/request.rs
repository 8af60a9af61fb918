//! What a moderator asks for when opening a case.

use std::{path::PathBuf, str::FromStr};

use tickreel_player::Moment;
use tickreel_review::clock::Place;

use super::{NAME_BYTES_MAX, TEXT_BYTES_MAX, check_length};
use crate::{Attribution, Error, ErrorKind};

/// A time in a match: a tick (`1842`), a time from the first tick (`1:30`), or a time by the server's clock (`@21:40`,
/// `@2026-03-01T21:40:05+01:00`). A clock time without a zone is in this computer's.
///
/// ```
/// # use tickreel_host::When;
/// let reported: When = "@2026-03-01T21:40".parse()?;
/// let exact = When::tick(1842);
/// # Ok::<(), tickreel_host::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct When {
    pub(super) place: Place,
    /// How it was written, for messages.
    pub(super) text: String,
}

impl When {
    /// This tick.
    pub fn tick(tick: u64) -> Self {
        Self { place: Place::Moment(Moment::Tick(tick)), text: tick.to_string() }
    }
}

impl FromStr for When {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let place = text.parse().map_err(|cause: String| Error::new(ErrorKind::Invalid, cause))?;
        Ok(Self { place, text: text.trim().into() })
    }
}

/// What [`Folder::open_case`](crate::Folder::open_case) is to open.
///
/// The stretch runs from 60 seconds before the moment to 30 seconds after it, unless it is given other ends. A clock time
/// without seconds stands for all of its minute.
#[derive(Clone, Debug)]
#[must_use]
pub struct CaseRequest {
    pub(super) name: String,
    pub(super) target: Target,
    pub(super) at: When,
    pub(super) from: Option<When>,
    pub(super) to: Option<When>,
    pub(super) subject: Option<String>,
    pub(super) attribution: Attribution,
}

/// How the match is to be found.
#[derive(Clone, Debug)]
pub(super) enum Target {
    Player(String),
    Match(PathBuf),
}

impl CaseRequest {
    /// A case about the match that a player was in at a time, on any of the folder's servers.
    ///
    /// `player` is an id, or a whole name in any letter case. A name counts if the player had it at any time in that match,
    /// or in a match near it in the same recording. The player's id becomes the subject.
    pub fn of_player(name: &str, player: &str, at: When) -> Self {
        Self::new(name, Target::Player(player.into()), at)
    }

    /// A case about a moment in this match or clip, which is named by the path or file name of any of its parts.
    pub fn of_match(name: &str, demo: impl Into<PathBuf>, at: When) -> Self {
        Self::new(name, Target::Match(demo.into()), at)
    }

    fn new(name: &str, target: Target, at: When) -> Self {
        Self { name: name.into(), target, at, from: None, to: None, subject: None, attribution: Attribution::default() }
    }

    /// Starts the stretch here.
    pub fn with_start(self, from: When) -> Self {
        Self { from: Some(from), ..self }
    }

    /// Ends the stretch here, this time included.
    pub fn with_end(self, to: When) -> Self {
        Self { to: Some(to), ..self }
    }

    /// Sets whom the case concerns. Among several players of one name, it chooses the one with this id.
    pub fn with_subject(self, subject: &str) -> Self {
        Self { subject: Some(subject.into()).filter(|subject: &String| !subject.is_empty()), ..self }
    }

    /// Sets who opens the case, and why. Neither goes into the evidence or the export.
    pub fn with_attribution(self, attribution: Attribution) -> Self {
        Self { attribution, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if self.name.trim().is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "a case needs a name"));
        }
        if matches!(&self.target, Target::Player(player) if player.trim().is_empty()) {
            return Err(Error::new(ErrorKind::Invalid, "the player's name is empty"));
        }
        check_length("a case's name", &self.name, NAME_BYTES_MAX)?;
        check_length("a subject", self.subject.as_deref().unwrap_or_default(), NAME_BYTES_MAX)?;
        check_length("a reason", &self.attribution.reason, TEXT_BYTES_MAX)
    }
}
