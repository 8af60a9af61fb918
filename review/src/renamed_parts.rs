//! Finds the parts of a match that do not join because a download or a copy changed their names.

use std::path::{Path, PathBuf};

use tickreel_player::PartSource;

use crate::words;

/// The name that the first part of this file's match had, before any download changed it. Files of one folder for which
/// it is the same are *namesakes*.
pub fn original_match(file: &Path) -> PathBuf {
    original(file).first_path()
}

/// Tells the user which files would be other parts of the match at `path` but for their names, if any would.
///
/// `namesakes` includes `path`. `has_same_header` says whether a file is a demo with the match's header.
pub fn hint(path: &Path, mut namesakes: Vec<PathBuf>, has_same_header: impl Fn(&Path) -> bool) -> Option<String> {
    namesakes.sort();
    let first = PartSource::file(path).first_path();
    let (joined, apart): (Vec<_>, Vec<_>) =
        namesakes.into_iter().partition(|file| PartSource::file(file).first_path() == first);
    // A second download of a part that has joined is not what the match lacks.
    let is_lacking = |file: &Path| joined.iter().all(|part| original(part).number() != original(file).number());
    let renamed: Vec<_> = apart.iter().filter(|file| is_lacking(file) && has_same_header(file)).collect();
    if renamed.is_empty() {
        return None;
    }
    let names = words::listed(&renamed, |file| words::file_name(file).to_string(), "files").join(", ");
    Some(format!(
        "more of this match is in {names}, but a name was changed, as by a download; rename the parts to NAME.reel, \
         NAME.part2.reel and so on, in the same letter case and without a \"(1)\""
    ))
}

/// The part that a file's name stands for, in lower case and without the count that a browser adds.
fn original(file: &Path) -> PartSource {
    // A regular expression would add its whole engine to the checker's page.
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut pieces = name.split('(');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once(')').filter(|(count, _)| count.parse::<u32>().is_ok()) {
            Some((_, rest)) => plain = format!("{}{rest}", plain.strip_suffix(' ').unwrap_or(&plain)),
            None => plain.extend(["(", piece]),
        }
    }
    PartSource::file(plain)
}
