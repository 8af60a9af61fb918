//! Finds, reads and replaces the bookmarks file beside a demo. Everything here waits for the disk.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use bevy_tickreel::player::PartSource;
use tickreel_files::{Access, HOST_SUBFOLDERS, NewFile, lock_file_of, read_small, replace, sync_folder};

use super::form::{BookmarkFile, Change};
use crate::session::name_of;

/// It is not `json`, which `push` would upload as evidence.
pub const EXTENSION: &str = "bookmarks";
/// A save takes milliseconds, so a lock that stays this long is left from a viewer that was killed.
const LOCK_TIME_MAX: Duration = Duration::from_secs(3);
const LOCK_POLL: Duration = Duration::from_millis(5);
/// How many digits of the recording id are in a file's name, if the usual name is another recording's.
const ID_DIGITS: usize = 10;

/// Where the bookmarks of one demo are kept. Its errors are sentences for the user.
pub struct Store {
    /// The file that was opened: any part of a match, or an export.
    pub demo: PathBuf,
    pub recording_id: String,
}

/// The bookmarks as they are on disk.
pub struct Stored {
    pub path: PathBuf,
    pub file: BookmarkFile,
    /// `None` if there is no file yet.
    bytes: Option<Vec<u8>>,
}

impl Store {
    /// The bookmarks' usual path, which is the same for all parts of a match.
    fn usual_path(&self) -> PathBuf {
        PartSource::file(&self.demo).first_path().with_added_extension(EXTENSION)
    }

    fn folder(&self) -> &Path {
        self.demo.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Whether the demo is in a host's folder, from which retention deletes.
    pub fn is_hosted(&self) -> bool {
        HOST_SUBFOLDERS.iter().any(|name| self.folder().ends_with(name))
            && self.folder().with_file_name("ledgers").is_dir()
    }

    pub fn read(&self) -> Result<Stored, String> {
        // A game may save each match under one name. The bookmarks of a later match then get a file of their own.
        let usual = self.usual_path();
        let own = usual.with_extension(&self.recording_id[..ID_DIGITS]).with_added_extension(EXTENSION);
        if own.symlink_metadata().is_err() {
            let stored = self.read_at(usual)?;
            if stored.file.recording_id == self.recording_id {
                return Ok(stored);
            }
        }
        let stored = self.read_at(own)?;
        if stored.file.recording_id != self.recording_id {
            return Err(unusable(&stored.path, "it belongs to another recording"));
        }
        Ok(stored)
    }

    fn read_at(&self, path: PathBuf) -> Result<Stored, String> {
        let bytes = read_bytes(&path).map_err(|error| unusable(&path, error))?;
        let file = BookmarkFile::parse(bytes.as_deref().unwrap_or_default()).map_err(|cause| unusable(&path, cause))?;
        Ok(Stored { file: file.unwrap_or_else(|| BookmarkFile::new(&self.recording_id)), path, bytes })
    }

    /// Fails if the folder or the file is marked as read-only. This creates nothing.
    pub fn check_permissions(&self, stored: &Stored) -> Result<(), String> {
        let is_read_only = |path: &Path| path.metadata().is_ok_and(|it| it.permissions().readonly());
        // On Windows, that attribute of a folder does not keep files out of it.
        if cfg!(unix) && is_read_only(self.folder()) {
            return Err(unwritable("it is read-only"));
        }
        if is_read_only(&stored.path) {
            return Err(format!("{} is read-only.", name_of(&stored.path)));
        }
        Ok(())
    }

    /// Fails if this user cannot create a file in the folder, which only trying it shows.
    pub fn try_folder(&self) -> Result<(), String> {
        Lock::take(&self.usual_path()).map(drop).map_err(unwritable)
    }

    /// Makes these changes to what the file holds now.
    pub fn save(&self, changes: &[Change]) -> Result<(), String> {
        let _lock = Lock::take(&self.usual_path()).map_err(unwritable)?;
        let mut stored = self.read()?;
        self.check_permissions(&stored)?;
        changes.iter().for_each(|change| change.apply(&mut stored.file.bookmarks));
        let name = name_of(&stored.path);
        let text = stored.file.to_text().map_err(|cause| format!("{name} is full: {cause}."))?;
        self.write(&stored, &text).map_err(|error| format!("{name} cannot be written: {error}."))
    }

    fn write(&self, stored: &Stored, text: &str) -> io::Result<()> {
        // A link to a file that people share stays a link.
        let path = if stored.bytes.is_some() { stored.path.canonicalize()? } else { stored.path.clone() };
        let mut access = Access::of_copy(&self.demo, &path);
        // The user may have made the notes more private than the demo.
        if path.metadata().is_ok_and(|old| !access.is_exceeded_by(&old)) {
            access = Access::of_copy(&path, &path);
        }
        let staged = lock_file_of(&path).with_extension("new");
        let _ = fs::remove_file(&staged);
        let mut new = NewFile::create_with_access(&staged, access)?;
        new.write_all(text.as_bytes())?;
        new.commit()?;
        // An editor takes no lock.
        let replaced = match read_bytes(&path) {
            Ok(now) if now == stored.bytes => replace(&staged, &path),
            Ok(_) => Err(io::Error::other("another program is changing it")),
            Err(error) => Err(error),
        };
        replaced.inspect_err(|_| _ = fs::remove_file(&staged))?;
        sync_folder(path.parent().filter(|folder| folder.is_dir()).unwrap_or(self.folder()))
    }
}

/// The demo that a bookmarks file is named after, if that is there.
pub fn demo_beside(file: &Path) -> Option<PathBuf> {
    let demo = file.with_extension("");
    let has_id = demo.extension().is_some_and(|id| id.len() == ID_DIGITS) && !demo.is_file();
    Some(if has_id { demo.with_extension("") } else { demo }).filter(|demo| demo.is_file())
}

/// A bookmarks file's bytes; `None` if nothing has that name.
pub fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        // Opening a pipe would wait for a writer.
        Ok(_) if !path.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => read_small(path).map(Some),
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{} cannot be used: {cause}. It is left as it is; mend or move it to use bookmarks.", name_of(path))
}

fn unwritable(cause: impl std::fmt::Display) -> String {
    format!("The demo's folder cannot be written to: {cause}. Copy the demo to another folder to add bookmarks.")
}

/// Lets one viewer save at a time. It is an empty, hidden file that exists only meanwhile, which works on shares
/// without file locks and between different users.
struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> io::Result<Self> {
        let (path, start) = (lock_file_of(file), Instant::now());
        // The lock's date only tells one holder from the next, since a share's clock may be wrong.
        let (mut holder, mut held_since) = (None, start);
        loop {
            match File::create_new(&path) {
                Ok(_) => return Ok(Self(path)),
                Err(error) if start.elapsed() > 2 * LOCK_TIME_MAX => return Err(error),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                // Windows says so for a moment while the last holder's file is being deleted.
                Err(error) if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied => {
                    if start.elapsed() > 40 * LOCK_POLL {
                        return Err(error);
                    }
                }
                Err(error) => return Err(error),
            }
            let date = path.symlink_metadata().and_then(|lock| lock.modified()).ok();
            if date != holder {
                holder = date;
                held_since = Instant::now();
            } else if held_since.elapsed() > LOCK_TIME_MAX {
                let _ = fs::remove_file(&path);
                held_since = Instant::now();
            }
            thread::sleep(LOCK_POLL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::{super::form::Bookmark, *};

    fn store(folder: &Path, demo: &str, id: &str) -> Store {
        fs::write(folder.join(demo), "").unwrap();
        Store { demo: folder.join(demo), recording_id: id.repeat(32) }
    }

    fn add(store: &Store, tick: u64) -> Result<(), String> {
        store.save(&[Change::Add(Bookmark::new(tick, "note"))])
    }

    fn ticks(store: &Store) -> Vec<u64> {
        store.read().unwrap().file.bookmarks.iter().map(|bookmark| bookmark.tick).collect()
    }

    #[test]
    fn viewers_of_different_parts_that_save_at_once_keep_each_others_bookmarks() {
        let folder = tempfile::tempdir().unwrap();
        let stores = ["a.reel", "a.part2.reel"].map(|name| store(folder.path(), name, "a"));
        thread::scope(|scope| {
            for (first, store) in (0..).zip(&stores) {
                scope.spawn(move || (first..20).step_by(2).for_each(|tick| add(store, tick).unwrap()));
            }
        });
        assert_eq!(ticks(&stores[1]), Vec::from_iter(0..20));
        assert!(folder.path().join("a.reel.bookmarks").exists());
        assert_eq!(folder.path().read_dir().unwrap().count(), 3, "no lock or temporary file stays");
    }

    #[test]
    fn another_recording_under_the_same_name_gets_a_file_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["a", "b"].map(|id| store(folder.path(), "last.reel", id));
        add(&first, 1).unwrap();
        assert_eq!(ticks(&second), [0; 0]);
        add(&second, 2).unwrap();
        assert_eq!([ticks(&first), ticks(&second)], [[1], [2]]);
        let own = folder.path().join("last.reel.bbbbbbbbbb.bookmarks");
        assert!(own.exists());
        assert_eq!(demo_beside(&own), Some(second.demo));
    }

    #[test]
    fn a_file_that_cannot_be_read_or_was_just_edited_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path(), "a.reel", "a");
        let before = store.read().unwrap();
        for text in ["my notes", "{\"tickreel_bookmarks\": 2}"] {
            fs::write(&before.path, text).unwrap();
            assert!(add(&store, 1).unwrap_err().contains("left as it is"));
            assert!(store.write(&before, "stale").is_err());
            assert_eq!(fs::read_to_string(&before.path).unwrap(), text);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }

    #[test]
    fn the_files_of_a_killed_viewer_do_not_stop_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path(), "a.reel", "a");
        for name in [".a.reel.bookmarks.lock", ".a.reel.bookmarks.new"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        add(&store, 1).unwrap();
        assert_eq!((ticks(&store), folder.path().read_dir().unwrap().count()), (vec![1], 2));
    }

    #[cfg(unix)]
    #[test]
    fn the_file_allows_no_more_than_the_demo_or_than_it_did() {
        use std::os::unix::fs::PermissionsExt;

        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path(), "a.reel", "a");
        let path = store.usual_path();
        let set = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        let mode_after_saving =
            |tick| add(&store, tick).map(|()| path.metadata().unwrap().permissions().mode() & 0o777);
        set(&store.demo, 0o600);
        assert_eq!(mode_after_saving(1), Ok(0o600));
        set(&path, 0o644);
        assert_eq!(mode_after_saving(2), Ok(0o600));
        set(&store.demo, 0o644);
        assert_eq!(mode_after_saving(3), Ok(0o600));
        set(&path, 0o400);
        assert_eq!(mode_after_saving(4), Err("a.reel.bookmarks is read-only.".into()));
    }
}
