//! The demos in a bucket or on a server.

use std::{collections::BTreeSet, io};

use reqwest::Url;
use serde::Deserialize;
use tickreel_files::has_extension;
use tickreel_format::{Digest, RecordingId};
use tickreel_player::PartSource;

use super::{
    Client,
    request::{RETRY_TIME, body, retrying},
};
use crate::{
    Error, ErrorKind, layout,
    location::{Location, escape_path},
    runtime::block_on,
    store::{LISTED_MAX, Store},
};

const PAGE_BYTES_MAX: u64 = 64 << 20;
/// A pointer holds one key, and this is S3's limit for a key.
const POINTER_BYTES_MAX: u64 = 1024;

/// Which demos to [list](Client::list).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Search {
    /// All demos.
    All,
    /// The demos with this final hash, and perhaps others of the same recordings, such as a match's other parts.
    FinalHash(Digest),
    /// The demos of this recording.
    Recording(RecordingId),
}

#[derive(Deserialize)]
struct Page {
    demos: Vec<Listed>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    path: String,
    recording_id: RecordingId,
    final_hash: Option<Digest>,
}

impl Client {
    /// The demos on a `tickreel serve` server, or in a bucket or folder, unopened and in the order of their names.
    ///
    /// In a bucket or folder, a hash or a recording is looked up in the index that `push` keeps, which takes a few requests
    /// however many demos there are. Where there is no index, all demos are listed.
    pub fn list(&self, url: &str, search: Search) -> Result<Vec<PartSource>, Error> {
        let location = Location::parse(url)?;
        let name = location.name();
        let listed = match location {
            Location::Http(url) => block_on(self.list_server(url, search)),
            location => {
                let store = Store::open(&location)?;
                keys(&store, search).map(|keys| keys.iter().map(|key| store.location_of(key)).collect())
            }
        };
        let listed =
            listed.map_err(|error| Error::caused_by(ErrorKind::Remote, error).context("cannot list it").at(name))?;
        Ok(listed.into_iter().map(|location| self.source(location)).collect())
    }

    async fn list_server(&self, mut url: Url, search: Search) -> io::Result<Vec<Location>> {
        let given = format!("{}/", url.path().trim_end_matches('/'));
        let (base, folder) = given.split_once("/demos/").unwrap_or((given.trim_end_matches('/'), ""));
        url.set_path(&format!("{base}/demos"));
        let (mut all, mut after) = (Vec::new(), None::<String>);
        loop {
            let mut page = url.clone();
            page.query_pairs_mut().extend_pairs(after.iter().map(|after| ("after", after)));
            let fetch = || async {
                let (_, response) = self.0.requester.get_first(&page, None).await?;
                body(response, PAGE_BYTES_MAX, false).await
            };
            let page = retrying(RETRY_TIME, fetch).await?;
            let page: Page = serde_json::from_slice(&page).map_err(|_| io::Error::other("it is no tickreel server"))?;
            let is_last = page.demos.is_empty() || page.next.is_none();
            all.extend(page.demos.into_iter().filter(|demo| is_key(&demo.path)));
            if is_last {
                break;
            }
            if all.len() > LISTED_MAX || page.next <= after {
                return Err(io::Error::other("its listing has over a million demos, or does not end"));
            }
            after = page.next;
        }
        let with_hash =
            |hash| all.iter().filter(move |demo| demo.final_hash == Some(hash)).map(|demo| demo.recording_id);
        let recordings: Option<Vec<_>> = match search {
            Search::All => None,
            Search::FinalHash(hash) => Some(with_hash(hash).collect()),
            Search::Recording(id) => Some(vec![id]),
        };
        let wanted = all.iter().filter(|demo| recordings.as_ref().is_none_or(|ids| ids.contains(&demo.recording_id)));
        let paths = wanted.map(|demo| escape_path(&demo.path)).filter(|path| path.starts_with(folder));
        Ok(paths.map(|path| Location::Http(url.clone()).beside(&format!("demos/{path}"))).collect())
    }
}

fn keys(store: &Store, search: Search) -> io::Result<BTreeSet<String>> {
    let demos_in = |folder: &str| {
        let all = store.list(folder)?.into_iter().map(|(key, _)| key);
        io::Result::Ok(all.filter(|key| has_extension(key.as_ref(), "reel")))
    };
    let pointers = match search {
        Search::All => return Ok(demos_in("")?.collect()),
        Search::FinalHash(hash) => store.list(&layout::by_hash(hash))?,
        Search::Recording(id) => store.list(&layout::by_recording(id))?,
    };
    // There is no index if nothing was pushed to exactly this URL. That must not read as "there is no such demo".
    if pointers.is_empty() && !store.has(layout::INDEX)? {
        return keys(store, Search::All);
    }
    let mut folders = BTreeSet::new();
    for (pointer, size) in pointers.into_iter().filter(|(_, size)| (1..=POINTER_BYTES_MAX).contains(size)) {
        let folder = String::from_utf8(store.read(&pointer, 0..size)?.into()).ok().filter(|folder| is_key(folder));
        folders.insert(folder.ok_or_else(|| io::Error::other(format!("{pointer} names no folder")))?);
    }
    let mut all = BTreeSet::new();
    for folder in &folders {
        all.extend(demos_in(folder)?);
    }
    Ok(all)
}

/// Whether an untrusted name from a listing or a pointer is a relative path that stays inside the listed folder.
fn is_key(key: &str) -> bool {
    let leads_out = |name: &str| matches!(name, "" | "." | "..") || (cfg!(windows) && name.contains(['\\', ':']));
    key.len() as u64 <= POINTER_BYTES_MAX && !key.split('/').any(leads_out)
}
