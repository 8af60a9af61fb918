//! Finds the parts of the match that the user's URL or files stand for.

use std::path::PathBuf;

use tickreel_browser::{open_files, open_url, repeat};
use tickreel_player::{Evidence, PartSource};
use tickreel_review::{
    export::{Export, UNPACKED_BYTES_MAX},
    words,
};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::failure::Failure;

#[wasm_bindgen]
extern "C" {
    /// What `toGiven` in `js/input.js` makes of the user's input: a URL, or else at least one file.
    #[wasm_bindgen(typescript_type = "import('../js/input.js').Given")]
    pub type Given;

    #[wasm_bindgen(method, getter)]
    fn url(this: &Given) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn names(this: &Given) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    fn blobs(this: &Given) -> Vec<Blob>;
    #[wasm_bindgen(method, getter)]
    fn named(this: &Given) -> Option<String>;
}

impl Given {
    pub(crate) fn is_url(&self) -> bool {
        self.url().is_some()
    }

    /// What to call the input in messages, and its files in order. Nothing is read yet.
    pub(crate) fn open(&self) -> Result<(PathBuf, Vec<PartSource>), Failure> {
        let parts = match self.url() {
            Some(url) => vec![open_url(&url).map_err(|error| Failure::new("io", error))?],
            None => one_match(open_files(self.names().into_iter().zip(self.blobs())))?,
        };
        Ok((self.named().map_or_else(|| parts[0].path().into(), PathBuf::from), parts))
    }
}

/// The files of one match.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    /// What to call them in messages: the zip, or the part that the user named, or the first part.
    pub path: PathBuf,
    /// In order, and at least one.
    pub parts: Vec<PartSource>,
    /// An export's own evidence, which vouches for nothing.
    pub claim: Option<Evidence>,
}

impl Files {
    /// The parts in an export, or at a URL and after it, or among the given files.
    pub async fn find(given: &Given) -> Result<Self, Failure> {
        let mut files = Self::find_first(given).await?;
        if given.is_url() && files.parts[0].path() == files.path {
            let later = repeat(|| files.parts[0].announced_parts()).await;
            files.parts.extend(later.map_err(|error| Failure::of_demo(&files.path, &error))?);
        }
        Ok(files)
    }

    /// As [`Self::find`], but it does not look for the parts after a URL. A follower does that by itself.
    pub async fn find_first(given: &Given) -> Result<Self, Failure> {
        Self::find_first_within(given, UNPACKED_BYTES_MAX).await
    }

    /// As [`Self::find_first`], with another limit on what a compressed zip may unpack to.
    pub async fn find_first_within(given: &Given, unpacked_bytes_max: u64) -> Result<Self, Failure> {
        let (path, parts) = given.open()?;
        if let [file] = &parts[..]
            && repeat(|| Export::is_zip(file)).await
        {
            let export = repeat(|| Export::open_within(file, unpacked_bytes_max)).await;
            let export = export.map_err(|error| Failure::of_export(&path, &error))?;
            return Ok(Self { path, parts: export.parts, claim: export.claim });
        }
        Ok(Self { path, parts, claim: None })
    }
}

/// Puts files in the order of their parts. It fails unless they are named as one match, so that none is left out unseen.
fn one_match(files: Vec<PartSource>) -> Result<Vec<PartSource>, Failure> {
    let refuse = |cause: String| Err(Failure::new("several_matches", cause));
    let name = |part: &PartSource| words::file_name(part.path()).to_string();
    let mut matches = PartSource::group(files);
    if let [first, second, ..] = &matches[..] {
        return refuse(format!(
            "\"{}\" and \"{}\" are not named as parts of one match: give one zip or one match at a time, with its parts \
             named NAME.reel, NAME.part2.reel and so on, in the same letter case and without a \"(1)\"",
            name(&first[0]),
            name(&second[0])
        ));
    }
    let parts = matches.pop().ok_or_else(|| Failure::new("not_a_demo", "no file was given"))?;
    match parts.windows(2).find(|pair| pair[0].number() == pair[1].number()) {
        Some(pair) => refuse(format!("two files are named \"{}\", so it is unclear which one counts", name(&pair[0]))),
        None => Ok(parts),
    }
}

/// Those of the `names` in a folder that are named as parts of the same match as `name`.
#[wasm_bindgen(js_name = partsAmong)]
pub fn parts_among(name: &str, mut names: Vec<String>) -> Vec<String> {
    let first_path = |name: &str| PartSource::new(name, Vec::new()).first_path();
    let first = first_path(name);
    names.retain(|other| first_path(other) == first);
    names
}
