//! Reads a demo on tickreel's own server in pieces, which are ranges that the URL's query names. A CDN can cache them
//! while the demo still grows, and the server holds a request for the next piece until there is one.

use std::{cell::Cell, io};

use tickreel_player::Demo;

use super::request::{Answer, EMPTY_PAUSE, Failure, LIVE_RETRY_TIME, RETRY_TIME, Wanted, retrying, with_query};
use crate::{cache::PIECE_BYTES_MAX, event_loop::sleep};

pub(super) struct Pieces {
    /// The demo's URL, with its id in the query.
    url: String,
    id: String,
    /// Whether the demo was live when it was opened. A restart of the server may then hide its bytes for a while.
    pub was_live: bool,
    is_live: Cell<bool>,
    /// How many waits in a row have brought no bytes.
    empty_waits: Cell<u64>,
}

impl Pieces {
    pub fn new(url: &str, id: &str, is_live: bool) -> Self {
        let url = with_query(url, &format!("id={id}"));
        Self { url, id: id.into(), was_live: is_live, is_live: is_live.into(), empty_waits: Cell::new(0) }
    }

    pub fn is_live(&self) -> bool {
        self.is_live.get()
    }

    /// Fetches the bytes from `from` on. They are empty if none have come yet, and `None` if the demo ends before them.
    pub async fn fetch(&self, from: u64, to: Option<u64>, empty_answers: u64) -> Result<Option<Vec<u8>>, Failure> {
        let mut url = format!("{}&from={from}", self.url);
        if let Some(to) = to {
            url += &format!("&to={to}");
        }
        // A cache may keep the answer "nothing yet" for too long, so each retry has a URL of its own.
        if empty_answers > 0 {
            url += &format!("&retry={empty_answers}");
        }
        let answer = Answer::get(&url, Wanted::Lasting).await?;
        match answer.check_status() {
            // On file systems without creation times, a restarted server hides running matches for one delay.
            Err(Failure::WrongAnswer(missing)) if self.was_live => return Err(Failure::Transient(missing)),
            status => status?,
        }
        if answer.head.from != Some(from) || answer.head.id.as_ref() != Some(&self.id) {
            let cause = "a cache on the way ignores the URL's query, and so answers with other bytes of the demo";
            return Err(io::Error::other(cause).into());
        }
        // Only this ends a demo. A last piece says "ended" too, but a cache may have kept only its start.
        if answer.head.status == 204 && !answer.head.is_live {
            return Ok(None);
        }
        let some = answer.body(to.map_or(PIECE_BYTES_MAX, |to| to - from)).await?;
        if some.is_empty() {
            sleep(EMPTY_PAUSE).await;
        }
        Ok(Some(some))
    }

    /// Waits a while for the bytes after the first `size`, and notes it if the demo has ended.
    pub async fn next(&self, size: u64) -> io::Result<Vec<u8>> {
        let empty_waits = self.empty_waits.get();
        let some = retrying(LIVE_RETRY_TIME, async || self.fetch(size, None, empty_waits).await).await?;
        self.is_live.set(some.is_some());
        let some = some.unwrap_or_default();
        self.empty_waits.set(if some.is_empty() { empty_waits + 1 } else { 0 });
        Ok(some)
    }

    /// The server's index of a demo without a seal. Without the index the demo is read through, so a failure costs only time.
    pub async fn index(&self) -> Option<Vec<u8>> {
        let fetch = async || {
            let answer = Answer::get(&format!("{}&index=1", self.url), Wanted::Lasting).await?;
            answer.check_status()?;
            answer.body(Demo::INDEX_BYTES_MAX as u64).await
        };
        retrying(RETRY_TIME, fetch).await.ok()
    }
}
