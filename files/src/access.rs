//! Who may read a new file. A copy of a demo must not show its private channels to anyone who cannot read the original.

use std::{
    fs::{File, Metadata},
    io,
    path::Path,
};

/// The most that a new file may allow. The umask can narrow it further.
///
/// Only Unix permission bits are considered. On other systems a new file has its folder's permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    mode: u32,
    /// The group that the mode's group bits are meant for; `None` if any will do.
    group: Option<u32>,
}

impl Access {
    /// What any new file gets.
    pub const USUAL: Self = Self { mode: 0o666, group: None };
    /// Only the file's owner.
    pub const OWNER: Self = Self { mode: 0o600, group: None };

    /// For a copy of `original` at `copy`: its owner, and those who can read the original. If the original is no local
    /// file, as with a URL, its readers are unknown and only the owner is allowed.
    pub fn of_copy(original: &Path, copy: &Path) -> Self {
        Self::of_local_copy(original, copy).unwrap_or(Self::OWNER)
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    use super::{Access, File, Metadata, Path, io};

    const GROUP: u32 = 0o070;
    const OTHERS: u32 = 0o007;
    const GROUP_SEARCH: u32 = 0o010;
    const OTHERS_SEARCH: u32 = 0o001;
    const READ: u32 = 0o044;

    impl Access {
        pub(super) fn of_local_copy(original: &Path, copy: &Path) -> io::Result<Self> {
            let original = original.canonicalize()?;
            let destination = crate::folder_of(copy).canonicalize()?;
            let file = original.metadata()?;
            let mut mode = Self::OWNER.mode | (file.mode() & Self::USUAL.mode);
            // A closed folder also keeps readers out. Those that the copy is in too protect it in the same way.
            for folder in original.ancestors().skip(1).take_while(|folder| !destination.starts_with(folder)) {
                let folder = folder.metadata()?;
                let group_needs = if folder.gid() == file.gid() { GROUP_SEARCH } else { GROUP_SEARCH | OTHERS_SEARCH };
                if folder.mode() & group_needs != group_needs {
                    mode &= !(GROUP | OTHERS);
                } else if folder.mode() & OTHERS_SEARCH == 0 {
                    mode &= !OTHERS;
                }
            }
            Ok(Self { mode, group: Some(file.gid()) })
        }

        /// The access for a file that has this group. With another group than the original's, anyone may be in either,
        /// so the file allows only what the original allows both to its group and to others.
        pub(crate) fn in_group_of(self, file: &Metadata) -> Self {
            if self.group.is_none_or(|group| group == file.gid()) {
                return self;
            }
            let both = (self.mode >> 3) & self.mode & OTHERS;
            Self { mode: Self::OWNER.mode | (both << 3) | both, ..self }
        }

        /// Whether more people can read a file than this allows, as on a file system that keeps no permissions.
        pub fn is_exceeded_by(self, file: &Metadata) -> bool {
            file.mode() & READ & !self.in_group_of(file).mode != 0
        }

        pub(crate) fn create_new(self, path: &Path) -> io::Result<File> {
            File::options().write(true).create_new(true).mode(self.mode).open(path)
        }
    }
}

#[cfg(not(unix))]
impl Access {
    fn of_local_copy(_original: &Path, _copy: &Path) -> io::Result<Self> {
        Ok(Self::USUAL)
    }

    pub(crate) fn in_group_of(self, _file: &Metadata) -> Self {
        self
    }

    /// Whether more people can read a file than this allows. Only on Unix can that be told.
    pub fn is_exceeded_by(self, _file: &Metadata) -> bool {
        false
    }

    pub(crate) fn create_new(self, path: &Path) -> io::Result<File> {
        File::create_new(path)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{
        fs::{self, Permissions},
        os::unix::fs::{MetadataExt, PermissionsExt},
    };

    use super::*;

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn a_copy_allows_what_the_original_and_the_folders_that_it_leaves_allow() {
        let root = tempfile::tempdir().unwrap();
        let [folder, original, inside, outside] = ["a", "a/1", "a/2", "3"].map(|name| root.path().join(name));
        fs::create_dir(&folder).and_then(|()| fs::write(&original, "")).unwrap();
        for (folder_mode, file_mode, inside_mode, outside_mode) in [
            (0o755, 0o644, 0o644, 0o644),
            (0o755, 0o440, 0o640, 0o640),
            (0o755, 0o700, 0o600, 0o600),
            (0o750, 0o644, 0o644, 0o640),
            (0o700, 0o644, 0o644, 0o600),
        ] {
            set_mode(&folder, folder_mode);
            set_mode(&original, file_mode);
            assert_eq!(
                [&inside, &outside].map(|copy| Access::of_copy(&original, copy).mode),
                [inside_mode, outside_mode]
            );
        }
        assert_eq!(Access::of_copy(Path::new("https://example.com/a.reel"), &outside), Access::OWNER);
    }

    #[test]
    fn another_group_gets_only_what_everyone_had() {
        let file = tempfile::NamedTempFile::new().unwrap();
        set_mode(file.path(), 0o640);
        let found = file.path().metadata().unwrap();
        let foreign = |mode| Access { mode, group: Some(found.gid() + 1) };
        assert_eq!([0o640, 0o664, 0o604].map(|mode| foreign(mode).in_group_of(&found).mode), [0o600, 0o644, 0o600]);
        assert!(foreign(0o640).is_exceeded_by(&found) && Access::OWNER.is_exceeded_by(&found));
        assert!(!Access { mode: 0o640, group: Some(found.gid()) }.is_exceeded_by(&found));
    }
}
