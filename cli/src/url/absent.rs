//! What a build without the feature `remote` says of URLs.

use std::path::Path;

use tickreel_player::{Digest, PartSource, RecordingId};

use crate::failure::Failure;

pub fn parser() -> clap::builder::PathBufValueParser {
    clap::builder::PathBufValueParser::new()
}

pub fn add_token_flag(tickreel: clap::Command) -> clap::Command {
    tickreel
}

pub fn use_token(_: &clap::ArgMatches) -> Result<(), Failure> {
    Ok(())
}

pub fn token_file() -> Option<&'static Path> {
    None
}

pub fn whole_url(_: &Path) -> Option<String> {
    None
}

pub fn is_url(path: &Path) -> bool {
    let scheme = path.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https" | "s3" | "file"))
}

pub fn is_folder(_: &Path) -> bool {
    false
}

pub fn open(path: &Path) -> Option<Result<PartSource, Failure>> {
    refuse(path)
}

pub fn list(path: &Path, _: Option<Digest>, _: Option<RecordingId>) -> Option<Result<Vec<PartSource>, Failure>> {
    refuse(path)
}

fn refuse<T>(path: &Path) -> Option<Result<T, Failure>> {
    is_url(path)
        .then(|| Err(Failure::file(path, "this tickreel was built without the feature `remote`, which URLs need")))
}
