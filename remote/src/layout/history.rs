//! The keys of what is uploaded in pieces because it grows: ledgers, and a folder's journal with its holds.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use tickreel_format::signing::Hasher;

use super::JOURNALS;

/// The most that a piece of a ledger has.
pub(crate) const PIECE_BYTES_MAX: u64 = 4 << 20;
/// How much of a ledger is searched for the end of its first line.
pub(crate) const LINE_BYTES_MAX: u64 = 8 << 10;
const HASH_DIGITS: usize = 16;
const NUMBER_DIGITS: usize = 12;

/// The digits that stand for some bytes in a key.
pub(crate) fn short_hash(bytes: &[u8]) -> String {
    Hasher::new("push").part(bytes).finish().to_string()[..HASH_DIGITS].into()
}

/// A ledger's first line, whose [`short_hash`] stands for the ledger. It lacks a line break if it is not whole.
pub(crate) fn first_line(ledger: &Path) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::new(File::open(ledger)?).take(LINE_BYTES_MAX).read_until(b'\n', &mut line)?;
    Ok(line)
}

pub(crate) fn is_short_hash(text: &str) -> bool {
    text.len() == HASH_DIGITS && is_hex(text)
}

pub(crate) fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The offset of a ledger's piece, or the number of a change.
pub(crate) fn parse_number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| text.len() == NUMBER_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The folder of the changes to a journal and its holds. `files` are the digits of the host's ledgers and journal, so two
/// hosts' folders never share one.
pub(crate) fn series(files: &BTreeSet<String>) -> String {
    format!("{JOURNALS}/{}", short_hash(files.iter().map(String::as_str).collect::<String>().as_bytes()))
}

pub(crate) fn change(series: &str, number: u64) -> String {
    format!("{series}/{number:0NUMBER_DIGITS$}.change")
}

/// The series and the number of a change.
pub(crate) fn parse_change(key: &str) -> Option<(&str, u64)> {
    let (series, name) = key.rsplit_once('/')?;
    series.strip_prefix(JOURNALS)?.strip_prefix('/').filter(|digits| is_short_hash(digits))?;
    Some((series, parse_number(name.strip_suffix(".change")?)?))
}
