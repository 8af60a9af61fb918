//! Finds the files that a path stands for, and words what goes wrong with them.

use std::path::Path;

use tickreel_player::{Error, ErrorKind, PartSource};
use tickreel_review::export::{Export, ExportError};

use crate::status::{Failure, TICKREEL_ERROR_DEMO, TICKREEL_ERROR_IO, TickreelStatus};

/// Why a demo cannot be read.
pub(crate) struct Fault {
    status: TickreelStatus,
    /// The cause, after the file's path.
    pub message: String,
    /// Whether the file is damaged, which is a verdict on it. Other faults leave it unchecked.
    pub is_damage: bool,
}

impl Fault {
    pub fn of_demo(path: &Path, error: &Error) -> Self {
        Self {
            status: if error.kind() == ErrorKind::Io { TICKREEL_ERROR_IO } else { TICKREEL_ERROR_DEMO },
            message: format!("{}: {error}", path.display()),
            is_damage: error.kind() == ErrorKind::Damaged,
        }
    }

    fn of_export(path: &Path, error: &ExportError) -> Self {
        Self {
            status: if matches!(error, ExportError::Unreadable(_)) { TICKREEL_ERROR_IO } else { TICKREEL_ERROR_DEMO },
            message: format!("{}: {error}", path.display()),
            is_damage: matches!(error, ExportError::Damaged { .. }),
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::new(fault.status, fault.message)
    }
}

/// The parts in an export, or else the named file and the later parts of its match.
pub(crate) fn parts(path: &Path) -> Result<Export, Fault> {
    let file = PartSource::open(path).map_err(|error| Fault::of_demo(path, &error))?;
    if Export::is_zip(&file) {
        return Export::open(&file).map_err(|error| Fault::of_export(path, &error));
    }
    let later = file.later_files();
    Ok(Export { parts: [vec![file], later].concat(), claim: None })
}
