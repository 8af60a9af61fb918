//! The recorder's notices and errors, with the stable kinds that `js/record/types.js` and `js/error.js` list.

use std::io;

use serde_json::{Value, json};
use tickreel_recorder::{Error, ErrorKind, Notice};
use tickreel_text::printable;

use crate::failure::Failure;

/// A notice as its kind, its message and the name of the demo that it concerns.
pub(super) fn to_json(notice: &Notice) -> Value {
    let (kind, name) = match notice {
        Notice::RecordsRefused { .. } => ("records_refused", None),
        Notice::KeyframesRefused { .. } => ("keyframes_refused", None),
        Notice::RecordsDropped { .. } => ("records_dropped", None),
        Notice::BackwardTick { .. } => ("backward_tick", None),
        Notice::BadPositions { .. } => ("bad_positions", None),
        Notice::NoKeyframe { path, .. } => ("no_keyframe", Some(path.as_path())),
        Notice::FileStalled { path, .. } => ("stalled", Some(path.as_path())),
        Notice::FileFinished(evidence) => ("finished", evidence.path()),
        Notice::Failed(error) => (kind_of(error), error.path()),
        _ => ("other", None),
    };
    let message = match notice {
        // The recorder's own words name a method that the scripts do not have.
        Notice::BackwardTick { count, given, tick, .. } => {
            format!("the tick went back from {tick} to {given} ({count} time(s)); ticks must rise through a recording")
        }
        _ => printable(&notice.to_string()).to_string(),
    };
    let name = name.map(|name| name.to_string_lossy());
    json!({ "kind": kind, "message": message, "name": name, "endsDemo": matches!(notice, Notice::Failed(_)) })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(kind_of(&error), error)
    }
}

pub(super) fn storage_failure(error: io::Error) -> Failure {
    Failure::new(kind_of_io(error.kind()), error)
}

fn kind_of(error: &Error) -> &'static str {
    match (error.kind(), error.io_kind()) {
        (ErrorKind::Invalid, _) => "invalid",
        (ErrorKind::Busy, _) => "busy",
        (_, Some(kind)) => kind_of_io(kind),
        (_, None) => "io",
    }
}

fn kind_of_io(kind: io::ErrorKind) -> &'static str {
    match kind {
        io::ErrorKind::AlreadyExists => "exists",
        io::ErrorKind::NotFound => "not_found",
        io::ErrorKind::StorageFull => "storage_full",
        io::ErrorKind::PermissionDenied => "storage_denied",
        io::ErrorKind::ResourceBusy => "busy",
        io::ErrorKind::InvalidData => "damaged",
        io::ErrorKind::Unsupported => "unsupported",
        _ => "io",
    }
}
