//! The folder of reports: their names, and the cap on their size.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use tickreel_recorder::{Disk, RecordingId, Storage, StorageFile};

const PREFIX: &str = "bug-report_";
const EXTENSION: &str = ".reel";

/// The path of a report. The id and the number tell apart reports of the same second, even those of two processes.
pub(super) fn report_path(folder: &Path, recording: RecordingId, number: u64) -> PathBuf {
    let now = Timestamp::try_from(std::time::SystemTime::now()).unwrap_or_default();
    folder.join(format!("{PREFIX}{}_{recording:.6}-{number}{EXTENSION}", now.strftime("%Y-%m-%d_%H%M%SZ")))
}

/// The disk, which refuses a new file in a folder that is full of reports. The recorder calls it on the file's own thread,
/// so a slow disk does not hold up a frame.
pub(super) struct CappedFolder {
    pub bytes_max: u64,
}

impl Storage for CappedFolder {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let bytes = std::path::absolute(path)?.parent().map_or(Ok(0), bytes_of_reports)?;
        if bytes >= self.bytes_max {
            let limit = self.bytes_max;
            let cause =
                format!("the folder's reports take {bytes} bytes, and the limit is {limit}; move or delete some");
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
        }
        Disk.create(path)
    }
}

/// Counts only reports, since the game may keep other files in the folder.
fn bytes_of_reports(folder: &Path) -> io::Result<u64> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(0),
        entries => entries?,
    };
    let is_report = |name: &str| name.starts_with(PREFIX) && name.ends_with(EXTENSION);
    let reports = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_report));
    Ok(reports.filter_map(|entry| entry.metadata().ok()).fold(0, |sum, file| sum.saturating_add(file.len())))
}
