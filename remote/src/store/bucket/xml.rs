//! Reads the XML of S3's answers: a page of a listing, and the reason for a refusal.

use std::io;

use quick_xml::events::Event;
use serde::Deserialize;

/// S3 allows 1,024 bytes in a key, and some servers as many characters. This bounds the memory that a listing takes.
pub(super) const KEY_BYTES_MAX: usize = 4096;
const REASON_CHARS_MAX: usize = 500;
/// A longer word could be the session token of a role, which is in no variable. Those have several hundred characters.
const WORD_BYTES_MAX: usize = 200;

/// One page of a listing.
pub(super) struct Page {
    pub objects: Vec<Entry>,
    /// The token that asks for the next page, unless this is the last.
    pub next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListBucketResult {
    #[serde(default)]
    contents: Vec<Entry>,
    next_continuation_token: Option<String>,
    is_truncated: Option<String>,
}

/// One object in a listing.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Entry {
    pub key: String,
    pub size: u64,
    #[allow(dead_code, reason = "only `serve` reads it")]
    pub last_modified: Option<String>,
    #[allow(dead_code, reason = "only `serve` reads it")]
    pub e_tag: Option<String>,
}

pub(super) fn page(body: &[u8]) -> io::Result<Page> {
    let listing = quick_xml::de::from_reader::<_, ListBucketResult>(body).ok().filter(|_| is_result(body));
    let mut listing = listing.ok_or_else(|| io::Error::other("S3's answer is not a listing"))?;
    let next_token = listing.next_continuation_token.filter(|token| !token.is_empty());
    if next_token.is_none() && listing.is_truncated.is_some_and(|flag| flag.trim().eq_ignore_ascii_case("true")) {
        return Err(io::Error::other("S3's listing is cut short, and does not say where to continue"));
    }
    if listing.contents.iter().any(|entry| entry.key.len() > KEY_BYTES_MAX) {
        return Err(io::Error::other(format!("S3's listing has a key of over {KEY_BYTES_MAX} bytes")));
    }
    // A key that ends in a slash is the marker that a web console makes for a folder.
    listing.contents.retain(|entry| !entry.key.ends_with('/'));
    Ok(Page { objects: listing.contents, next_token })
}

/// Whether the root element is one of S3's results. Any other, such as a proxy's HTML, would read as an empty bucket.
fn is_result(body: &[u8]) -> bool {
    let mut reader = quick_xml::Reader::from_reader(body);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => return root.name().as_ref().ends_with(b"Result"),
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

/// The text of an element in `cause`, an error message that quotes S3's answer.
pub(super) fn element<'a>(cause: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = cause.split_once(&format!("<{name}>"))?;
    Some(rest.split_once('<')?.0)
}

/// S3's code and message, without any word that holds one of the `secrets`. The rest of the body is left out, since it
/// can quote the signed request with its session token.
pub(super) fn reason(cause: &str, secrets: &[String]) -> String {
    let code = element(cause, "Code").unwrap_or(cause.split('<').next().unwrap_or_default());
    let mut reason = code.trim_end_matches([' ', ':']).to_owned();
    if let Some(message) = element(cause, "Message").filter(|message| !message.is_empty()) {
        reason = format!("{reason}: {}", quick_xml::escape::unescape(message).unwrap_or(message.into()));
    }
    let is_secret = |word: &str| word.len() > WORD_BYTES_MAX || secrets.iter().any(|secret| word.contains(secret));
    let words = reason.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.map(|word| if is_secret(word) { "..." } else { word }).take(REASON_CHARS_MAX).collect();
    words.join(" ").chars().take(REASON_CHARS_MAX).collect()
}
