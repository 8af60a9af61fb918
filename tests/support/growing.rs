//! A demo's file in the making, as a recorder writes it, from bytes that are known beforehand.

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, SystemTime},
};

/// Makes a file look as if it had last been written a day ago.
pub fn backdate(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
}

/// Deletes a file or folder that a server may have open. Wine 8, like Windows before 2019, keeps such a name until the
/// file is closed, so on Windows it is moved away first.
pub fn delete(path: &Path) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let mut path = path.to_path_buf();
    if cfg!(windows) {
        let away = env::temp_dir().join(format!("tickreel-deleted-{}-{}", process::id(), COUNT.fetch_add(1, Relaxed)));
        fs::rename(&path, &away).unwrap();
        path = away;
    }
    let deleted = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    assert!(cfg!(windows) || deleted.is_ok(), "{deleted:?}");
}

/// Releases a file's lock. The standard library unlocks twice on Windows, and Wine reports the second as an error.
pub fn unlock(file: &File) {
    let unlocked = file.unlock();
    assert!(cfg!(windows) || unlocked.is_ok(), "{unlocked:?}");
}

/// Where each block of a demo ends, going by the lengths in the format.
pub fn block_ends(demo: &[u8]) -> Vec<usize> {
    let next = |at: &usize| {
        demo.get(*at..)?.first_chunk().map(|word| at + 6 + (u32::from_le_bytes(*word) & 0x0FFF_FFFF) as usize)
    };
    std::iter::successors(Some(10), next).collect()
}

/// A file whose writer lives until this is dropped.
pub struct GrowingFile {
    path: PathBuf,
    file: File,
    bytes: Vec<u8>,
    written: usize,
}

impl GrowingFile {
    /// An empty file that is to get these bytes.
    pub fn create(path: &Path, bytes: &[u8]) -> Self {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::create_new(path).unwrap();
        if !cfg!(windows) {
            file.lock().unwrap();
        }
        Self { path: path.into(), file, bytes: bytes.into(), written: 0 }
    }

    /// Writes on to this percentage of its bytes, and gives all that it has.
    pub fn grow_to(&mut self, percent: usize) -> &[u8] {
        let end = self.bytes.len() * percent / 100;
        self.file.write_all(&self.bytes[self.written..end]).unwrap();
        self.written = end;
        &self.bytes[..end]
    }

    /// Ends as a killed writer does, long enough ago that nobody waits for more.
    pub fn die(self) {
        backdate(&self.path);
        // A child of another test may have a copy of the descriptor for a moment.
        let _ = self.file.unlock();
    }
}
