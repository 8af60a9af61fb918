//! URLs in the place of files and folders.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use clap::{
    Arg, ArgMatches, Command,
    builder::{PathBufValueParser, TypedValueParser},
};
use tickreel_player::{Digest, PartSource, RecordingId, Source};
use tickreel_remote::{Client, Search, Token};

use crate::{failure::Failure, small_file};

const TOKEN_FLAG: &str = "token-file";

/// The token and its file. They are the process's, as the AWS variables are.
static TOKEN: OnceLock<(Token, PathBuf)> = OnceLock::new();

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

/// The URL that an argument stands for, with its query. `None` unless it is a URL.
pub fn whole_url(path: &Path) -> Option<String> {
    let known = WHOLE_URLS.lock().unwrap_or_else(PoisonError::into_inner);
    known.iter().find(|(name, _)| name == path).map(|(_, whole)| &**whole).or(as_url(path)).map(String::from)
}

/// Gives `--token-file` to the commands that have a use for it.
pub fn add_token_flag(tickreel: Command) -> Command {
    let flag = Arg::new(TOKEN_FLAG).long(TOKEN_FLAG).value_name("FILE").value_parser(PathBufValueParser::new());
    let readers = ["open", "info", "cat", "diff", "verify", "recover", "cut", "redact", "report", "find"];
    let readers =
        readers.map(|name| (name, "A file with the staff's token, to show to the server of an http(s):// URL"));
    let all = readers.into_iter().chain([("serve", "A file with a token that gives staff everything at once")]);
    all.fold(tickreel, |tickreel, (name, help)| tickreel.mut_subcommand(name, |own| own.arg(flag.clone().help(help))))
}

pub fn use_token(matches: &ArgMatches) -> Result<(), Failure> {
    let given = matches.subcommand().and_then(|(_, own)| own.try_get_one::<PathBuf>(TOKEN_FLAG).ok()?);
    let Some(file) = given else { return Ok(()) };
    read_token("--token-file", file).map(|token| _ = TOKEN.set((token, file.clone())))
}

/// Reads the token in the file that `flag` names.
pub fn read_token(flag: &str, file: &Path) -> Result<Token, Failure> {
    // What names no file may be the token itself.
    if !file.exists() {
        return Err(Failure::usage(format_args!("{flag}: there is no such file; give its path, and not the token")));
    }
    small_file::read(flag, file, Token::parse)
}

pub fn token() -> Option<Token> {
    TOKEN.get().map(|(token, _)| token.clone())
}

pub fn token_file() -> Option<&'static Path> {
    TOKEN.get().map(|(_, file)| file.as_path())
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
