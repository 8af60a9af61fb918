//! Looks for the match of a client's recording among the files beside it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_tickreel::player::{Demo, PartSource, RecordingId, Source, client::is_client};
use tickreel_files::has_extension;

use super::{recording::Recording, view::Placed};

/// How many entries of the folder are looked at.
const ENTRIES_MAX: usize = 20_000;
/// A header with the names of a few thousand players fits in this.
const START_BYTES: u64 = 256 << 10;

/// The demo in the recording's folder that suits it best: one that holds a bug report, then the one that shares most ticks
/// with it, then the longest, so that a match wins over its clips. Nothing in the recording can name a file.
pub(super) fn in_folder(
    recording: &Arc<Recording>,
    one_file: bool,
    is_cancelled: impl Fn() -> bool,
) -> Option<PathBuf> {
    let folder = recording.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let paths = fs::read_dir(folder).ok()?.take(ENTRIES_MAX).map_while(Result::ok).map(|entry| entry.path());
    let files = paths.filter(|path| has_extension(path, "reel") && path.is_file()).map(PartSource::file);
    // A match plays from its first part on, unless only one file is to be taken.
    let matches = PartSource::group(files).into_iter();
    let firsts = matches.flat_map(|parts| parts.into_iter().take(if one_file { usize::MAX } else { 1 }));
    let rank = |file: PartSource| {
        let id = match_id_of(&file)?;
        recording.content.spans().iter().find(|span| span.recording == id)?;
        let demo = if one_file { Demo::open_file(file.path()) } else { Demo::open(file.path()) }.ok()?;
        let placed = Placed::new(recording.clone(), Some(&demo)).ok()?;
        let shared = placed.beside.ticks.end() - placed.beside.ticks.start();
        Some(((placed.reports().next().is_some(), shared, demo.duration()), file.path().to_owned()))
    };
    firsts.take_while(|_| !is_cancelled()).filter_map(rank).max().map(|(_, path)| path)
}

/// The recording id of a file that can be played as a match. A client's recording cannot, though a forged one may name
/// itself. Only the start of the file is read, since opening a demo without a seal reads all of it.
fn match_id_of(file: &PartSource) -> Option<RecordingId> {
    let mut start = vec![0; file.size().ok()?.min(START_BYTES) as usize];
    file.read_at(0, &mut start).ok()?;
    let demo = Demo::from_source(start).ok()?;
    (!is_client(demo.header())).then(|| demo.header().recording_id())
}
