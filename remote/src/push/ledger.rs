//! Uploads a ledger. A ledger grows and an object never changes, so it is uploaded in pieces of whole lines, each named
//! by its offset. Joined in order, the pieces are the ledger.

use std::{io, path::Path};

use tickreel_host::committed_ledger_bytes;
use tickreel_player::FileSource;

use super::{Placed, PushOutcome, store_failed, unreadable, upload::put};
use crate::{
    Error, ErrorKind,
    layout::{LEDGERS, LINE_BYTES_MAX, PIECE_BYTES_MAX, short_hash},
    store::{Store, read_from},
};

pub(super) fn push(store: &Store, path: &Path) -> Result<Option<Placed>, Error> {
    let file = FileSource::open(path).map_err(unreadable)?;
    let size = committed_ledger_bytes(path).map_err(unreadable)?;
    let lines = |start: u64, bytes_max: u64| {
        let mut bytes = read_from(&file, start..size.min(start + bytes_max))?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        io::Result::Ok(bytes)
    };
    let start = lines(0, LINE_BYTES_MAX).map_err(unreadable)?;
    let Some(first_line) = start.split_inclusive(|byte| *byte == b'\n').next() else { return Ok(None) };
    // The first line's hash is in the folder's name: servers on different machines may share a name, but never a first
    // line.
    let folder = format!("{LEDGERS}/{}-{}", path.file_stem().unwrap_or_default().display(), short_hash(first_line));
    let key_at = |offset: u64| format!("{folder}/{offset:012}.lines");

    let (mut done, mut outcome) = (0, PushOutcome::Present);
    let uploaded = store.list(&folder).map_err(store_failed)?;
    for (number, (key, len)) in uploaded.iter().enumerate() {
        if *key != key_at(done) || *len > PIECE_BYTES_MAX || done + len > size {
            let url = store.location_of(&folder).name();
            let cause = format_args!("it lacks lines that are in {}, or pieces are missing there", url.display());
            return Err(Error::new(ErrorKind::Conflict, cause));
        }
        // Only the last piece is compared, since its last line's hash covers all lines before it.
        if number + 1 == uploaded.len() {
            put(store, key, &read_from(&file, done..done + len).map_err(unreadable)?, *len, Some(path), None)?;
        }
        done += len;
    }
    loop {
        let piece = lines(done, PIECE_BYTES_MAX).map_err(unreadable)?;
        if piece.is_empty() {
            return Ok(Some((outcome, Some(folder))));
        }
        (outcome, _) = put(store, &key_at(done), &piece, piece.len() as u64, Some(path), None)?;
        done += piece.len() as u64;
    }
}
