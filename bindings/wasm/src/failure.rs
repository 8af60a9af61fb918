//! Errors as JavaScript gets them.

use std::fmt::Display;

use wasm_bindgen::prelude::*;

// The path is from `generated`, where wasm-bindgen's script goes.
#[wasm_bindgen(raw_module = "../js/error.js")]
extern "C" {
    type TickreelError;

    #[wasm_bindgen(constructor)]
    fn new(kind: &str, message: &str) -> TickreelError;
}

/// Why a call failed. An exported function can return it as its error.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// It becomes a `TickreelError`.
    Ours {
        /// One of the stable names that `js/error.js` lists.
        kind: &'static str,
        message: String,
    },
    /// What JavaScript threw, or the reason of an aborted signal. It is passed on as it is.
    Thrown(JsValue),
}

impl Failure {
    pub fn new(kind: &'static str, message: impl Display) -> Self {
        Self::Ours { kind, message: message.to_string() }
    }
}

impl From<JsValue> for Failure {
    fn from(thrown: JsValue) -> Self {
        Self::Thrown(thrown)
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        match failure {
            // A message may quote a file's name, and node prints it to a terminal.
            Failure::Ours { kind, message } => TickreelError::new(kind, &tickreel_text::printable(&message)).into(),
            Failure::Thrown(thrown) => thrown,
        }
    }
}

#[cfg(feature = "read")]
mod reading {
    use std::path::Path;

    use tickreel_player::{Error, ErrorKind};
    use tickreel_review::export::ExportError;

    use super::Failure;

    impl Failure {
        /// An error of the player, after the name of the file that the user gave.
        pub fn of_demo(path: &Path, error: &Error) -> Self {
            Self::new(kind_of(error), format_args!("{}: {error}", path.display()))
        }

        /// Why the zip at `path` cannot be opened.
        pub fn of_export(path: &Path, error: &ExportError) -> Self {
            let kind = match error {
                ExportError::Unreadable(_) => "io",
                ExportError::Damaged { .. } => "damaged",
                _ => "not_an_export",
            };
            Self::new(kind, format_args!("{}: {error}", path.display()))
        }
    }

    impl From<Error> for Failure {
        fn from(error: Error) -> Self {
            match error.path() {
                Some(path) => Self::of_demo(path, &error),
                None => Self::new(kind_of(&error), error),
            }
        }
    }

    fn kind_of(error: &Error) -> &'static str {
        match error.kind() {
            ErrorKind::Io | ErrorKind::NotReady => "io",
            ErrorKind::NotADemo => "not_a_demo",
            ErrorKind::NewerFormat => "newer_format",
            ErrorKind::Unfinished => "unfinished",
            ErrorKind::Damaged => "damaged",
            ErrorKind::Payload => "payload",
            _ => "other",
        }
    }
}
