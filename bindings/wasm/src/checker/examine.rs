//! Tells what a dropped file or a pasted text is.

use std::path::Path;

use serde::Serialize;
use tickreel_player::Demo;
use tickreel_review::{
    export::Export,
    given::{Given, Refusal},
};
use wasm_bindgen::prelude::*;

use crate::task::json_text;

/// It serialises to `Examined` of `js/worker/check.js`.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Examined {
    Zip,
    Demo,
    Vouchers { found: Vec<Found> },
    Refused { reason: String, is_secret: bool },
}

/// What may be shown of a key, evidence or a hash.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Found {
    Key { digits: String },
    Evidence { recording: String, is_case: bool },
    Hash,
    Digits,
}

/// The JSON of what a file is. `start` is all of it, or more than a key or evidence may have. `name` is empty for
/// pasted text.
#[wasm_bindgen]
pub fn examine(name: &str, start: Vec<u8>) -> String {
    let is_named = |extension| Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    json_text(&match Given::find(name, &start) {
        Err(refusal @ Refusal::Secret) => Examined::Refused { reason: refusal.to_string(), is_secret: true },
        // These are zips inside, but whoever chooses one means the key or the evidence in its text.
        _ if ["docx", "odt", "xlsx", "ods"].into_iter().any(is_named) => Examined::Refused {
            reason: "it is a document; open it, and paste the key, evidence or hash".into(),
            is_secret: false,
        },
        _ if Export::is_zip(&start) => Examined::Zip,
        // A damaged file may be known only by its name, and its verdict says what is wrong with it.
        _ if is_named("reel") || (start.len() >= 8 && Demo::could_start_with(&start)) => Examined::Demo,
        _ if is_named("zip") => Examined::Zip,
        Ok(found) => Examined::Vouchers { found: found.iter().map(describe).collect() },
        Err(Refusal::Nothing) if !name.is_empty() => {
            Examined::Refused { reason: "it is no demo, zip, public key, evidence or hash".into(), is_secret: false }
        }
        Err(refusal) => Examined::Refused { reason: refusal.to_string(), is_secret: false },
    })
}

fn describe(given: &Given) -> Found {
    match given {
        Given::PublicKey(key) => Found::Key { digits: key.to_string() },
        Given::Evidence(it) => Found::Evidence { recording: it.recording_id().to_string(), is_case: it.is_case() },
        Given::Hash(_) => Found::Hash,
        Given::Digits(_) => Found::Digits,
    }
}
