//! Where the served demos are: in a folder, or in a bucket.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{bucket::ServedBucket, folder::ServedFolder};
use crate::{
    Error, is_url,
    location::Location,
    serve::feed::{Original, Stamp},
};

pub enum Origin {
    Folder(ServedFolder),
    Bucket(Arc<ServedBucket>),
}

/// The folder with this canonical path.
impl From<PathBuf> for Origin {
    fn from(root: PathBuf) -> Self {
        Self::Folder(ServedFolder::new(root))
    }
}

impl Origin {
    /// Opens a folder's path, or an `s3://` or `file://` URL, and checks that it can be listed.
    pub fn open(place: &Path) -> Result<Self, Error> {
        let location = match place.to_str().filter(|text| is_url(text)) {
            Some(url) => Location::parse(url)?,
            None => Location::Folder(place.into()),
        };
        match location {
            Location::Folder(path) => {
                let root = fs::read_dir(&path).and_then(|_| path.canonicalize());
                root.map(Self::from).map_err(|error| Error::unreadable_folder(&path, error))
            }
            Location::Bucket { bucket, key } => ServedBucket::open(&bucket, &key).map(Arc::new).map(Self::Bucket),
            Location::Http(_) => {
                Err(Error::config("only a folder or an s3:// URL can be served; AWS_ENDPOINT_URL names an S3 server"))
            }
        }
    }

    /// The folder's canonical path; `None` for a bucket.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(&folder.root),
            Self::Bucket(_) => None,
        }
    }

    /// The last step of the folder's path, or of the URL's path in the bucket.
    pub(super) fn own_name(&self) -> Option<&str> {
        match self {
            Self::Folder(folder) => folder.root.file_name()?.to_str(),
            Self::Bucket(bucket) => bucket.prefix.rsplit('/').nth(1),
        }
    }

    /// The stamp of the file that has this name now. This may block on a disk, and never asks a bucket.
    pub(super) fn stamp(&self, name: &str) -> io::Result<Stamp> {
        match self {
            Self::Folder(folder) => folder.resolve(name).map(|(_, stamp)| stamp),
            Self::Bucket(bucket) => bucket.stamp(name),
        }
    }

    /// Opens the file that has this name now. This may block on a disk, and never asks a bucket.
    pub(super) fn original(&self, name: &str) -> io::Result<Arc<dyn Original>> {
        Ok(match self {
            Self::Folder(folder) => Arc::new(folder.open(name)?),
            Self::Bucket(bucket) => Arc::new(bucket.object(name)?),
        })
    }
}
