//! One line of the journal.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Attribution;
use crate::case::{CaseLink, Exhibit, NAME_BYTES_MAX, TEXT_BYTES_MAX, fit, rfc3339};

const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Line {
    version: u64,
    #[serde(with = "rfc3339")]
    pub time: SystemTime,
    /// The name of the hold or case.
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by: String,
    /// Why it was done or, for a note, its text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    Held {
        demos: Vec<String>,
    },
    Released {
        demos: Vec<String>,
    },
    Opened(Opened),
    Noted,
    Exported,
    Closed,
    Linked(Box<CaseLink>),
    Revoked {
        link: String,
    },
    /// An event that a later release has added.
    #[serde(other)]
    Unknown,
}

/// A case is opened, or added to.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Opened {
    pub kind: String,
    pub private: bool,
    pub exhibits: Vec<Exhibit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Line {
    /// A line for something that happens now.
    pub fn new(name: &str, attribution: &Attribution, event: Event) -> Self {
        Self {
            version: VERSION,
            time: SystemTime::now(),
            // Not cut, since a hold's stored name depends on all of it.
            name: name.trim().into(),
            by: fit(&attribution.by, NAME_BYTES_MAX),
            reason: fit(&attribution.reason, TEXT_BYTES_MAX),
            event,
        }
    }

    /// Parses a line as an editor may have saved it. `None` if it is blank.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, String> {
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }

        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        if bytes.is_empty() {
            return Ok(None);
        }
        if bytes.contains(&0) {
            return Err("it holds zero bytes, so it is damaged or was saved as UTF-16".into());
        }
        let Version { version } = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        if version != VERSION {
            return Err(format!("it is of version {version}, and this tickreel reads version {VERSION}"));
        }
        let line: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        match &line.event {
            Event::Opened(opened) => opened.exhibits.iter().try_for_each(Exhibit::check_paths)?,
            Event::Linked(link) => link.check()?,
            _ => {}
        }
        Ok(Some(line))
    }
}
