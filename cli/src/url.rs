//! URLs in the place of files and folders.

use std::{path::Path, sync::OnceLock};

use tickreel_player::{Digest, PartSource, RecordingId, Source};
use tickreel_remote::{Client, Search, Token};

use crate::{failure::Failure, small_file};

/// Every command takes it, as it takes the AWS variables.
static TOKEN: OnceLock<Token> = OnceLock::new();

pub fn use_token(file: Option<&Path>) -> Result<(), Failure> {
    let Some(file) = file else { return Ok(()) };
    // What names no file may be the token itself.
    if !file.exists() {
        return Err(Failure::usage("--token-file: there is no such file; give its path, and not the token"));
    }
    small_file::read("--token-file", file, Token::parse).map(|token| _ = TOKEN.set(token))
}

pub fn token() -> Option<Token> {
    TOKEN.get().cloned()
}

fn client() -> &'static Client {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    CLIENT.get_or_init(|| token().map_or_else(Client::new, Client::with_token))
}

fn as_url(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| tickreel_remote::is_url(text))
}

pub fn is_url(path: &Path) -> bool {
    as_url(path).is_some()
}

pub fn is_folder(path: &Path) -> bool {
    as_url(path).is_some_and(tickreel_remote::is_folder_url)
}

/// `None` unless it is a URL.
pub fn open(path: &Path) -> Option<Result<PartSource, Failure>> {
    let open = |url| {
        let part = client().open(url).map_err(Failure::at(path))?;
        part.size().map_err(|error| Failure::file(part.path(), format_args!("cannot open it: {error}")))?;
        Ok(part)
    };
    as_url(path).map(open)
}

/// The demos on a server or in a bucket: all, or at least those with this hash or of this recording. `None` unless it is
/// a URL.
pub fn list(
    path: &Path,
    hash: Option<Digest>,
    recording: Option<RecordingId>,
) -> Option<Result<Vec<PartSource>, Failure>> {
    let search = hash.map(Search::FinalHash).or(recording.map(Search::Recording)).unwrap_or(Search::All);
    as_url(path).map(|url| client().list(url, search).map_err(Failure::at(path)))
}
