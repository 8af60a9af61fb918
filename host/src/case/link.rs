//! The journal's side of the links by which the desk hands an export to the accused.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Case, CaseExport, Exhibit, rfc3339};
use crate::{
    Attribution, Error, ErrorKind, Folder,
    journal::{Event, Line},
};

const HASH_DIGITS: usize = 64;
const LABEL_DIGITS: usize = 8;

/// A link to one export of a case. The journal has only the hash of the link's secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseLink {
    #[serde(rename = "link")]
    hash: String,
    #[serde(with = "rfc3339")]
    expires: SystemTime,
    /// Its own copy, since opening the case again replaces the case's exhibits.
    exhibit: Exhibit,
    last_tick: u64,
    #[serde(with = "rfc3339")]
    last_time: SystemTime,
}

impl CaseLink {
    /// The hash of the secret, as 64 hexadecimal digits in lower case.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The start of the hash, by which people tell a case's links apart.
    pub fn label(&self) -> &str {
        self.hash.get(..LABEL_DIGITS).unwrap_or(&self.hash)
    }

    /// When the link stops working.
    pub fn expires(&self) -> SystemTime {
        self.expires
    }

    /// What was exported.
    pub fn exhibit(&self) -> &Exhibit {
        &self.exhibit
    }

    /// The last tick of which the export says anything. That is later than the last tick that it shows, since it has the
    /// hashes and the audiences' labels of the rest of its last file.
    pub fn last_tick(&self) -> u64 {
        self.last_tick
    }

    /// What the server's clock said at the [last tick](Self::last_tick).
    pub fn last_time(&self) -> SystemTime {
        self.last_time
    }

    /// Refuses what the desk never writes. It names a file after the hash.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.hash.len() != HASH_DIGITS || !self.hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(format!("a link is named by {HASH_DIGITS} hexadecimal digits in lower case"));
        }
        self.exhibit.check_paths()
    }
}

impl Folder {
    /// Enters a link to an export of the case in the journal.
    #[doc(hidden)]
    pub fn add_case_link(
        &self,
        case: &Case,
        export: &CaseExport,
        hash: &str,
        expires: SystemTime,
        attribution: &Attribution,
    ) -> Result<CaseLink, Error> {
        let CaseExport { last_tick, last_time, .. } = *export;
        let link = CaseLink { hash: hash.into(), expires, exhibit: export.exhibit.clone(), last_tick, last_time };
        link.check().map_err(|cause| Error::new(ErrorKind::Invalid, cause))?;
        let _lock = self.lock()?;
        self.append_to_journal(&Line::new(case.name(), attribution, Event::Linked(Box::new(link.clone()))))?;
        Ok(link)
    }

    /// Enters in the journal that a link is revoked, unless it says so already.
    #[doc(hidden)]
    pub fn revoke_case_link(&self, case: &Case, link: &CaseLink, attribution: &Attribution) -> Result<(), Error> {
        let _lock = self.lock()?;
        if self.case(case.name())?.is_revoked(link) {
            return Ok(());
        }
        self.append_to_journal(&Line::new(case.name(), attribution, Event::Revoked { link: link.hash.clone() }))
    }
}
