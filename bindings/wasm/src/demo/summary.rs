//! Who played, on which maps, and what the channels hold. It takes reading the whole match.

use serde::Serialize;
use tickreel_browser::{breathe, resume};
use tickreel_player::{Demo, Error, Participant};
use tickreel_review::{Tally, json};

use crate::task::json_text;

/// Asking for the time after every entry would cost more than counting the entry.
const ENTRIES_A_STEP: usize = 256;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    maps: &'a [String],
    players: &'a [Participant],
    may_be_outdated: bool,
    channels: Vec<json::Channel<'a>>,
}

/// The summary as JSON. It fails at the first damage, since the counts would be too low.
pub(super) async fn read(demo: &Demo) -> Result<String, Error> {
    let mut tally = Tally::default();
    let mut reader = demo.read();
    let mut step = || {
        for _ in 0..ENTRIES_A_STEP {
            let Some(entry) = reader.next().transpose()? else { return Ok(true) };
            tally.see(Ok(entry));
        }
        Ok(false)
    };
    while !resume(&mut step).await? {
        breathe().await;
    }
    let contents = tally.finish(demo);
    let summary = &contents.summary;
    Ok(json_text(&Summary {
        maps: &summary.maps,
        players: &summary.players,
        may_be_outdated: summary.map_is_doubtful || summary.doubtful_players > 0,
        channels: json::channels(&contents).collect(),
    }))
}
