//! Gets one object into a store, and makes sure that it is the right one.

use std::{io, path::Path, thread, time::Duration};

use tickreel_player::Source;

use super::{PushOutcome, store_failed, unreadable};
use crate::{
    Error, ErrorKind,
    store::{Store, pieces, read_from},
};

const COMPARED_BYTES: u64 = 8 << 20;
/// The pauses before a write is made again that has collided with another one.
const COLLISION_PAUSES_MS: [u64; 4] = [100, 300, 1000, 3000];

/// Creates the object unless it exists, compares it with `content`, and returns the outcome and the object's version.
/// The comparison is skipped if the object has the version `checked`, which was compared before. `original` is the
/// file that the content comes from, if any.
pub(super) fn put(
    store: &Store,
    key: &str,
    content: &dyn Source,
    size: u64,
    original: Option<&Path>,
    checked: Option<&str>,
) -> Result<(PushOutcome, String), Error> {
    let (mut outcome, mut found) = (PushOutcome::Present, store.look(key).map_err(store_failed)?);
    let mut pauses = COLLISION_PAUSES_MS.into_iter().map(Duration::from_millis);
    while found.is_none() {
        let collision = match store.create(key, content, size, original) {
            Ok(()) => None,
            // Another pusher was quicker, or a response was lost and the retry found the object from the first try.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Some(error),
            Err(error) => return Err(store_failed(error)),
        };
        found = store.look(key).map_err(store_failed)?;
        let Some(collision) = collision else {
            outcome = PushOutcome::Uploaded;
            break;
        };
        // S3 answers 409 while another write is under way, which may yet fail. A multipart upload must then start over.
        if found.is_none() {
            thread::sleep(pauses.next().ok_or_else(|| store_failed(collision))?);
        }
    }
    let object = found.ok_or_else(|| Error::remote("the store took it, and now does not have it"))?;
    let is_known = outcome == PushOutcome::Present && checked == Some(&object.version);
    if object.size == size && (is_known || is_same(store, key, content, size)?) {
        return Ok((outcome, object.version));
    }
    let url = store.location_of(key).name();
    let cause = match outcome {
        PushOutcome::Uploaded => "does not read back as it was sent; delete it there, and push again",
        _ => "holds other bytes, and is never overwritten",
    };
    Err(Error::new(ErrorKind::Conflict, format_args!("{} {cause}", url.display())))
}

fn is_same(store: &Store, key: &str, content: &dyn Source, size: u64) -> Result<bool, Error> {
    for piece in pieces(0..size, COMPARED_BYTES) {
        if store.read(key, piece.clone()).map_err(store_failed)? != read_from(content, piece).map_err(unreadable)? {
            return Ok(false);
        }
    }
    Ok(true)
}
