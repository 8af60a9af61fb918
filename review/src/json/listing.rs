//! The objects of the server's listing, which `docs/live.md` specifies.

use serde::Serialize;
use tickreel_player::Participant;

use crate::{Ending, Summary, json};

/// The object for one served file.
pub fn listed<'a>(path: &'a str, url: String, summary: &'a Summary, partly_read: bool) -> impl Serialize {
    let live = summary.ending == Ending::Live;
    Listed {
        path,
        url,
        live,
        facts: json::facts(Some(summary)),
        server: &summary.server,
        players: &summary.players,
        partly_read,
    }
}

#[derive(Serialize)]
struct Listed<'a, F> {
    path: &'a str,
    url: String,
    live: bool,
    #[serde(flatten)]
    facts: F,
    server: &'a str,
    players: &'a [Participant],
    partly_read: bool,
}
