//! One listing of a served bucket: its demos with their stamps, and what it cost.

use std::{
    collections::BTreeMap,
    io,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tickreel_format::signing::Hasher;

use crate::{
    layout,
    serve::{
        feed::Stamp,
        library::{Names, names::is_servable},
    },
    store::{Bucket, Entry},
};

/// The shortest pause between two listings. A new demo then shows within about 5 seconds, with the time to read it.
const PAUSE_MIN: Duration = Duration::from_secs(3);
/// S3 charges for each page. This keeps a bucket of any size to two pages a second.
const PAUSE_PER_PAGE: Duration = Duration::from_millis(500);
/// S3 rounds dates down to a second, and a small upload takes a moment.
const DATE_SLACK: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Listing {
    pub names: Names,
    /// How long to wait before the next listing.
    pub pause: Duration,
    started: SystemTime,
}

impl Listing {
    /// Lists the demos below `prefix`. `before` is the previous listing.
    pub async fn fetch(s3: &Bucket, prefix: &str, before: Option<&Self>) -> io::Result<Self> {
        let (started, start) = (SystemTime::now(), Instant::now());
        let mut names = BTreeMap::new();
        let take = |entry: Entry| {
            // `object_store` cannot address a key with a control character.
            let is_demo = |name: &&str| is_servable(name) && !name.contains(char::is_control) && entry.size > 0;
            if let Some(name) = entry.key.strip_prefix(prefix).filter(is_demo) {
                names.insert(name.to_owned(), stamp(&entry, name, before)?);
            }
            Ok(())
        };
        let bookkeeping = |key: &str| Some(prefix.len() + layout::bookkeeping_folder(key.strip_prefix(prefix)?)?.len());
        let pages = s3.list_except(prefix.trim_end_matches('/'), bookkeeping, take).await?;
        // With the same `Arc`, whoever compares listings sees at once that nothing has changed.
        let unchanged = before.map(|before| &before.names).filter(|known| ***known == names).cloned();
        let pause = (PAUSE_PER_PAGE * pages as u32).max(start.elapsed()).max(PAUSE_MIN);
        Ok(Self { names: unchanged.unwrap_or_else(|| Arc::new(names)), pause, started })
    }
}

fn stamp(entry: &Entry, name: &str, before: Option<&Listing>) -> io::Result<Stamp> {
    let date = entry.last_modified.as_ref().and_then(|date| date.trim().parse::<jiff::Timestamp>().ok());
    let Some((date, etag)) = date.and_then(|date| SystemTime::try_from(date).ok()).zip(entry.e_tag.as_ref()) else {
        return Err(io::Error::other(format!("the listing lacks the date or the ETag of {name}")));
    };
    let version = version(&entry.key, entry.size, etag);
    let listed = Stamp::of_object(entry.size, date, version);
    let Some(before) = before else { return Ok(listed) };
    Ok(match before.names.get(name) {
        Some(known) if known.identity == listed.identity => *known,
        // The previous listing lacked this object, so an older date is wrong, and must not shorten the delay.
        _ if date + DATE_SLACK < before.started => Stamp::of_object(entry.size, before.started, version),
        _ => listed,
    })
}

/// A number for one version of one object. S3 servers differ in whether a listing has the quotes around an ETag.
pub(super) fn version(key: &str, size: u64, etag: &str) -> u64 {
    let etag = etag.trim().trim_start_matches("W/").trim_matches('"');
    let hash = Hasher::new("object").part(key.as_bytes()).part(&size.to_le_bytes()).part(etag.as_bytes()).finish();
    u64::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i]))
}
