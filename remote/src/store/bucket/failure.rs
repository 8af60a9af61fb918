//! Turns `object_store`'s errors into ones that say what S3 said, and hold no secret.
//!
//! `object_store` keeps the type that holds an answer's status and body private, so both are read from the cause's text.

use std::io;

use super::variable;
use crate::error::root_cause;

const CAUSE_CHARS_MAX: usize = 500;
const SECRET_VARIABLES: [&str; 3] = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_TOKEN"];
/// A longer word could be the session token of a role, which is in no variable. Those have several hundred characters.
const WORD_BYTES_MAX: usize = 200;

/// The text of an element in the XML body of S3's answer.
pub(super) fn element<'a>(cause: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = cause.split_once(&format!("<{name}>"))?;
    Some(rest.split_once('<')?.0)
}

/// S3's code and message. The rest of the body is left out, since it can quote the signed request with its session token.
fn reason(cause: &str) -> String {
    let code = element(cause, "Code").unwrap_or(cause.split('<').next().unwrap_or_default());
    let mut reason = code.trim_end_matches([' ', ':']).to_owned();
    if let Some(message) = element(cause, "Message").filter(|message| !message.is_empty()) {
        reason = format!("{reason}: {}", quick_xml::escape::unescape(message).unwrap_or(message.into()));
    }
    let secrets: Vec<_> = SECRET_VARIABLES.into_iter().filter_map(variable).collect();
    let is_secret = |word: &str| word.len() > WORD_BYTES_MAX || secrets.iter().any(|secret| word.contains(secret));
    let words = reason.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.map(|word| if is_secret(word) { "..." } else { word }).take(CAUSE_CHARS_MAX).collect();
    words.join(" ").chars().take(CAUSE_CHARS_MAX).collect()
}

pub(super) fn failure(error: object_store::Error) -> io::Error {
    use io::ErrorKind::{AlreadyExists, InvalidData, NotFound, Other, PermissionDenied};
    use object_store::Error as Store;

    let cause = root_cause(&error);
    let (code, reason) = (element(&cause, "Code"), reason(&cause));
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
