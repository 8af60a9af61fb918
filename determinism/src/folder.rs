//! A folder of demos as regression tests.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use tickreel_files as files;
use tickreel_player::{Demo, PartSource, printable};

use crate::{Error, ErrorKind, GameError, error::Count};

/// Calls `replay` with each match below `folder`, in order of their paths, and returns how many there were.
///
/// If `replay` returns an error or panics, the remaining matches still run, and the final error has a line for each
/// demo that failed. A folder without demos is an error too.
///
/// ```no_run
/// # use tickreel_determinism::*;
/// # fn test<Game: Simulation + Default>() {
/// let options = ReplayOptions::new("dev").allow_other_build();
/// replay_folder("tests/demos", |demo| {
///     let report = InputPlayer::new(demo, Game::default(), &options)?.play_to_end()?;
///     assert!(report.compared > 0, "it has no checksums");
///     Ok(report)
/// })
/// .unwrap();
/// # }
/// ```
pub fn replay_folder<T>(
    folder: impl AsRef<Path>,
    mut replay: impl FnMut(Demo) -> Result<T, GameError>,
) -> Result<u64, Error> {
    let (folder, mut failures) = (folder.as_ref(), Vec::new());
    let paths = matches_in(folder)?;
    for path in &paths {
        let run = || {
            let demo = Demo::open(path)?;
            if let Some(stray) = demo.strays().first() {
                return Err(stray.to_string().into());
            }
            replay(demo).map(drop)
        };
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("it panicked: {}", text.unwrap_or("with no message")).into())
        });
        if let Err(error) = outcome {
            failures.push(format!("{}: {error}", path.display()));
        }
    }
    let all = Count(paths.len() as u64).of("demo");
    if failures.is_empty() {
        return Ok(paths.len() as u64);
    }
    let lines: Vec<_> = failures.iter().flat_map(|failure| failure.lines()).map(printable).collect();
    Err(Error::new(ErrorKind::Regressions, format!("{} of {all} failed:\n{}", failures.len(), lines.join("\n"))))
}

/// The path of each match's first existing part.
fn matches_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let unreadable = |(path, error)| Error::new(ErrorKind::Unreadable, format!("cannot read {path:?}: {error}"));
    let found = files::walk(folder, |path| files::has_extension(path, "reel"))
        .into_iter()
        .map(|found| found.map(PartSource::file).map_err(unreadable));
    let parts = found.collect::<Result<Vec<_>, _>>()?;
    if parts.is_empty() {
        return Err(Error::new(ErrorKind::Missing, format!("there is no demo in {folder:?}")));
    }
    Ok(PartSource::group(parts).iter().map(|parts| parts[0].path().into()).collect())
}
