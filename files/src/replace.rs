//! Replaces a small file that others read.

use std::{
    fs, io,
    path::Path,
    thread,
    time::{Duration, Instant},
};

/// A reader has such a file open for a moment, and a virus scanner for longer.
const BUSY_TIME: Duration = Duration::from_secs(2);
const BUSY_POLL: Duration = Duration::from_millis(5);
const SHARING_VIOLATION: i32 = 32;

/// Renames `new` to `path`, over the file that is there. Windows can refuse that while either is open, so there it tries
/// for up to 2 seconds.
pub fn replace(new: &Path, path: &Path) -> io::Result<()> {
    let is_busy = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let start = Instant::now();
    loop {
        match fs::rename(new, path) {
            Err(error) if cfg!(windows) && is_busy(&error) && start.elapsed() < BUSY_TIME => thread::sleep(BUSY_POLL),
            renamed => return renamed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_between_its_readers() {
        let folder = tempfile::tempdir().unwrap();
        let [new, path] = ["new", "file"].map(|name| folder.path().join(name));
        fs::write(&path, "0").unwrap();
        for number in 1..20 {
            fs::write(&new, number.to_string()).unwrap();
            let reader = fs::File::open(&path).unwrap();
            thread::scope(|scope| {
                scope.spawn(|| drop(reader));
                replace(&new, &path).unwrap();
            });
            assert_eq!(fs::read_to_string(&path).unwrap(), number.to_string());
        }
    }
}
