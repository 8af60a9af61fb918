//! URLs in the place of files and folders.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use clap::builder::{PathBufValueParser, TypedValueParser};
use tickreel_player::{Digest, PartSource, RecordingId, Source};
use tickreel_remote::{Client, Search, Token};

use crate::{failure::Failure, small_file};

/// Every command takes it, as it takes the AWS variables.
static TOKEN: OnceLock<Token> = OnceLock::new();

/// The URLs that have a query, each under the name that stands for it.
static WHOLE_URLS: Mutex<Vec<(PathBuf, String)>> = Mutex::new(Vec::new());

/// For an argument that may be a URL. Messages repeat arguments, and a query may be a signature, so it is set aside.
pub fn parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| {
        let Some((whole, (bare, _))) = as_url(&path).and_then(|url| Some((url, url.split_once('?')?))) else {
            return path;
        };
        let mut known = WHOLE_URLS.lock().unwrap_or_else(PoisonError::into_inner);
        let is_taken = known.iter().any(|(name, _)| name == Path::new(bare));
        let name = PathBuf::from(if is_taken { format!("{bare}#{}", known.len() + 1) } else { bare.into() });
        known.push((name.clone(), whole.into()));
        name
    })
}

fn whole_url(path: &Path) -> Option<String> {
    let known = WHOLE_URLS.lock().unwrap_or_else(PoisonError::into_inner);
    known.iter().find(|(name, _)| name == path).map(|(_, whole)| &**whole).or(as_url(path)).map(String::from)
}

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
    let open = |url: String| {
        let part = client().open(&url).map_err(Failure::at(path))?;
        part.size().map_err(|error| Failure::file(part.path(), format_args!("cannot open it: {error}")))?;
        Ok(part)
    };
    whole_url(path).map(open)
}

/// The demos on a server or in a bucket: all, or at least those with this hash or of this recording. `None` unless it is
/// a URL.
pub fn list(
    path: &Path,
    hash: Option<Digest>,
    recording: Option<RecordingId>,
) -> Option<Result<Vec<PartSource>, Failure>> {
    let search = hash.map(Search::FinalHash).or(recording.map(Search::Recording)).unwrap_or(Search::All);
    whole_url(path).map(|url| client().list(&url, search).map_err(Failure::at(path)))
}
