//! Picks an export's entries by their names, also after a user has unpacked it and zipped it again.

use tickreel_player::PartSource;

use super::{EVIDENCE_NAME, ExportError};

/// An entry of a zip.
pub(super) struct Named {
    pub index: usize,
    /// The whole name, as the zip spells it.
    pub name: String,
    /// The entry's folder, in lower case.
    folder: String,
    /// The name without its folder, in lower case.
    pub file_name: String,
}

impl Named {
    fn new(index: usize, raw: &[u8]) -> Self {
        let name = String::from_utf8_lossy(raw).into_owned();
        // Some Windows tools separate folders with backslashes.
        let plain = name.to_lowercase().replace('\\', "/");
        let (folder, file_name) = plain.rsplit_once('/').unwrap_or(("", &plain));
        Self { index, name, folder: folder.into(), file_name: file_name.into() }
    }

    /// Whether this is one of the entries in which macOS keeps another file's attributes.
    fn is_attributes(&self) -> bool {
        self.file_name.starts_with("._") || self.folder.split('/').any(|folder| folder == "__macosx")
    }

    fn as_part(&self) -> PartSource {
        PartSource::new(&self.file_name, Vec::new())
    }
}

/// The entries that are read. All others are ignored.
pub(super) struct Wanted {
    /// The parts of one match, in order; at least one.
    pub demos: Vec<Named>,
    pub evidence: Option<Named>,
}

impl Wanted {
    pub fn among<'a>(names: impl Iterator<Item = &'a [u8]>) -> Result<Self, ExportError> {
        let mut demos = Vec::new();
        let mut evidence = Vec::new();
        for entry in names.enumerate().map(|(index, raw)| Named::new(index, raw)).filter(|it| !it.is_attributes()) {
            if entry.file_name.ends_with(".reel") {
                demos.push(entry);
            } else if entry.file_name == EVIDENCE_NAME {
                evidence.push(entry);
            }
        }
        demos.sort_by_cached_key(|demo| demo.as_part().number());
        let first = demos.first().ok_or(ExportError::NoDemo)?;
        let first_path = first.as_part().first_path();
        if let Some(other) =
            demos.iter().find(|it| it.folder != first.folder || it.as_part().first_path() != first_path)
        {
            return Err(ExportError::SeveralMatches(first.name.clone(), other.name.clone()));
        }
        let twin = demos.windows(2).find(|pair| pair[0].file_name == pair[1].file_name).map(|pair| &pair[1]);
        if let Some(twin) = twin.or(evidence.get(1)) {
            return Err(ExportError::Duplicate(Some(twin.file_name.clone())));
        }
        Ok(Self { demos, evidence: evidence.pop() })
    }
}
