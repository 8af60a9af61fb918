//! Turns `object_store`'s errors into ones that say what S3 said, and hold no secret.
//!
//! `object_store` keeps the type that holds an answer's status and body private, so both are read from the cause's text.

use std::io;

use super::{
    variable,
    xml::{element, reason},
};
use crate::error::root_cause;

const SECRET_VARIABLES: [&str; 3] = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_TOKEN"];

pub(super) fn failure(error: object_store::Error) -> io::Error {
    use io::ErrorKind::{AlreadyExists, InvalidData, NotFound, Other, PermissionDenied};
    use object_store::Error as Store;

    let cause = root_cause(&error);
    let secrets: Vec<_> = SECRET_VARIABLES.into_iter().filter_map(variable).collect();
    let code = element(&cause, "Code");
    let reason = reason(&cause, &secrets);
    let (kind, message) = match error {
        Store::NotFound { .. } if code == Some("NoSuchBucket") => (Other, "there is no such bucket".into()),
        Store::NotFound { .. } => (NotFound, "the bucket has no such object".into()),
        Store::AlreadyExists { .. } | Store::Precondition { .. } => {
            (AlreadyExists, format!("S3 reports another write to this key ({reason})"))
        }
        Store::PermissionDenied { .. } if code == Some("InvalidObjectState") => {
            (PermissionDenied, format!("the object is archived, and must be restored to be read ({reason})"))
        }
        Store::PermissionDenied { .. } | Store::Unauthenticated { .. } => {
            (PermissionDenied, format!("S3 refuses these credentials ({reason})"))
        }
        // S3 answers 400 to an upload that has stalled, too.
        _ if cause.contains("status code: 400") && code != Some("RequestTimeout") => {
            (InvalidData, format!("S3 refuses the request ({reason})"))
        }
        _ => (Other, format!("S3 failed: {reason}")),
    };
    io::Error::new(kind, message)
}
