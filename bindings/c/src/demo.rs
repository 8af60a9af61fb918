//! Finds the files that a path stands for, and words what goes wrong with them.

use std::path::Path;

use tickreel_player::{Error, ErrorKind, PartSource};
use tickreel_review::export::Export;

use crate::status::{Failure, TICKREEL_ERROR_DEMO, TICKREEL_ERROR_IO};

/// The parts in an export, or else the named file and the later parts of its match.
pub(crate) fn parts(path: &Path) -> Result<Export, Failure> {
    let file = PartSource::open(path).map_err(|error| failure(path, &error))?;
    if Export::is_zip(&file) {
        return Export::open(&file)
            .map_err(|error| Failure::new(TICKREEL_ERROR_DEMO, format_args!("{}: {error}", path.display())));
    }
    let later = file.later_files();
    Ok(Export { parts: [vec![file], later].concat(), claim: None })
}

pub(crate) fn failure(path: &Path, error: &Error) -> Failure {
    let status = if error.kind() == ErrorKind::Io { TICKREEL_ERROR_IO } else { TICKREEL_ERROR_DEMO };
    Failure::new(status, format_args!("{}: {error}", path.display()))
}
