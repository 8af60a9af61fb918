//! One piece of a case's evidence.

use std::{ops::RangeInclusive, path::Path, time::SystemTime};

use serde::{Deserialize, Serialize};
use tickreel_recorder::Evidence;

use super::{FOLDER, NAME_BYTES_MAX, fit};
use crate::names::{self, Subfolder};

/// One piece of a [`Case`](super::Case)'s evidence: a ban's clip, or a stretch of one match.
///
/// Its paths are inside the [`Folder`](crate::Folder), so they stay right if that is moved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exhibit {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    subject: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    map: String,
    #[serde(with = "rfc3339")]
    time: SystemTime,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moment: Option<u64>,
    #[serde(default)]
    demos: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence: Option<Evidence>,
}

impl Exhibit {
    /// An exhibit without demos or evidence, as that of an offence whose clip has failed.
    pub(crate) fn new(subject: &str, map: &str, time: SystemTime, moment: Option<u64>) -> Self {
        Self {
            subject: fit(subject, NAME_BYTES_MAX),
            map: fit(map, NAME_BYTES_MAX),
            time,
            moment,
            demos: Vec::new(),
            origin: None,
            evidence_file: None,
            evidence: None,
        }
    }

    /// Adds the evidence, the demos that hold its ticks, and its file if one has been written. The paths may be absolute.
    pub(crate) fn with_evidence(self, evidence: Evidence, demos: &[impl AsRef<Path>], file: Option<&Path>) -> Self {
        let demos = demos.iter().filter_map(|demo| inside_folder(demo.as_ref())).collect();
        Self { demos, evidence: Some(evidence), evidence_file: file.and_then(inside_folder), ..self }
    }

    /// Makes copies stand for the demos, which were cut from the match `origin`.
    pub(super) fn copied(self, origin: &Path, copies: &[impl AsRef<Path>]) -> Self {
        let demos = copies.iter().filter_map(|copy| inside_folder(copy.as_ref())).collect();
        Self { demos, origin: Some(origin.to_string_lossy().into()), ..self }
    }

    /// If the demos are the desk's own copy of a stretch, the match that it was cut from, by its path in the served folder.
    pub fn origin(&self) -> Option<&str> {
        self.origin.as_deref()
    }

    /// Whom the exhibit concerns; empty if it names nobody.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The map that was played; empty if the game names none.
    pub fn map(&self) -> &str {
        &self.map
    }

    /// What the server's clock said at the moment or, without one, at the exhibit's tick that is nearest to it.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// The tick of the offence. `None` for the match before or after it, into which the stretch reaches.
    pub fn moment(&self) -> Option<u64> {
        self.moment
    }

    /// The ticks that the evidence covers.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.evidence.as_ref()?.ticks()
    }

    /// The clip, or the parts of the match in order, such as `matches/NAME.part2.reel`.
    pub fn demos(&self) -> impl Iterator<Item = &Path> {
        self.demos.iter().map(Path::new)
    }

    /// The evidence to file; `None` if a ban's clip could not be saved.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.evidence.as_ref()
    }

    /// The file that has a copy of the evidence.
    pub fn evidence_file(&self) -> Option<&Path> {
        self.evidence_file.as_deref().map(Path::new)
    }

    /// Refuses the paths that a host never writes. Otherwise a changed journal could have any file exported.
    pub(crate) fn check_paths(&self) -> Result<(), String> {
        let is_demo = |path: &str| {
            path.split_once('/')
                .is_some_and(|(folder, name)| Subfolder::named(folder).is_some() && names::parse(name).is_some())
        };
        let is_evidence_file = |path: &str| {
            let Some(stem) = path.strip_suffix(".json") else { return false };
            let in_cases = stem.strip_prefix(FOLDER).and_then(|rest| rest.strip_prefix('/'));
            in_cases.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
                || is_demo(&format!("{stem}.reel"))
        };
        let bad_demo = self.demos.iter().find(|path| !is_demo(path));
        match bad_demo.or(self.evidence_file.as_ref().filter(|path| !is_evidence_file(path))) {
            Some(path) => Err(format!("{:?} is not a path that a host gives", fit(path, NAME_BYTES_MAX))),
            None => Ok(()),
        }
    }
}

/// A file's subfolder and name, with a slash between them on any system.
fn inside_folder(path: &Path) -> Option<String> {
    let subfolder = path.parent()?;
    Some(format!("{}/{}", subfolder.file_name()?.to_str()?, path.file_name()?.to_str()?))
}

/// Stores a time as `2026-03-01T21:40:05.250Z`, so that a person can read the journal.
pub(crate) mod rfc3339 {
    use std::time::SystemTime;

    use jiff::Timestamp;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
        let time = Timestamp::try_from((*time).max(SystemTime::UNIX_EPOCH)).unwrap_or(Timestamp::MAX);
        serializer.collect_str(&format_args!("{time:.3}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
        let time: Timestamp = String::deserialize(deserializer)?.parse().map_err(D::Error::custom)?;
        SystemTime::try_from(time).map_err(D::Error::custom)
    }
}
