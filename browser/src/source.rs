//! Files and URLs as the player's sources.
//!
//! A [`Source`] must be `Send` and `Sync`, which no JavaScript object is. So a source holds only a number, and the file that
//! the number stands for stays in a table of the thread.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
    sync::{Arc, Mutex, PoisonError},
};

use tickreel_player::{PartSource, Source};
use web_sys::{Blob, Url};

use crate::file::File;

thread_local! {
    static FILES: RefCell<HashMap<u64, Rc<File>>> = RefCell::default();
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// The demo at an absolute `http://` or `https://` URL. Later parts are looked for beside it, with the same query.
///
/// This only checks the URL. The first request is made when the source is first used, and only the ranges that are read
/// are fetched. A server on another origin must allow that through CORS.
pub fn open_url(url: &str) -> io::Result<PartSource> {
    // No message repeats the URL, which may hold a password or a signature.
    let invalid = |cause| Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    let Ok(url) = Url::new(url) else {
        return invalid("it is not a whole URL, such as https://demos.example/final.reel");
    };
    if !matches!(&*url.protocol(), "http:" | "https:") {
        return invalid("it is not an http:// or https:// URL");
    }
    if !url.username().is_empty() || !url.password().is_empty() {
        return invalid("a URL must not hold a password");
    }
    let source = AtUrl::new(url.origin() + &url.pathname(), url.search());
    Ok(PartSource::new(source.address.clone(), source))
}

/// A source for each of these named files, in their order. Each can open the others as the parts of its match.
pub fn open_files(files: impl IntoIterator<Item = (String, Blob)>) -> Vec<PartSource> {
    let named = files.into_iter().map(|(name, blob)| (name.into(), Handle::new(|number| File::of_blob(number, blob))));
    let all: Arc<[_]> = named.collect();
    (0..all.len()).map(|index| Chosen::part(&all, index)).collect()
}

/// A file in the table, which is closed when this is dropped.
struct Handle(u64);

impl Handle {
    fn new(file: impl FnOnce(u64) -> File) -> Self {
        let number = LAST_NUMBER.get() + 1;
        LAST_NUMBER.set(number);
        FILES.with_borrow_mut(|files| files.insert(number, Rc::new(file(number))));
        Self(number)
    }

    fn file(&self) -> io::Result<Rc<File>> {
        let file = FILES.with_borrow(|files| files.get(&self.0).cloned());
        file.ok_or_else(|| io::Error::other("it was opened on another thread"))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(file) = FILES.with_borrow_mut(|files| files.remove(&self.0)) {
            file.close();
        }
    }
}

/// One of the files that were given together.
struct Chosen {
    all: Arc<[(PathBuf, Handle)]>,
    index: usize,
}

impl Chosen {
    fn part(all: &Arc<[(PathBuf, Handle)]>, index: usize) -> PartSource {
        PartSource::new(&all[index].0, Self { all: all.clone(), index })
    }

    fn file(&self) -> io::Result<Rc<File>> {
        self.all[self.index].1.file()
    }
}

impl Source for Chosen {
    fn size(&self) -> io::Result<u64> {
        self.file()?.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file()?.read_at(offset, buffer)
    }

    fn prefetch(&self, bytes: Range<u64>) -> io::Result<bool> {
        self.file()?.prefetch(bytes)
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        Ok(self.all.iter().position(|(name, _)| name == path).map(|index| Self::part(&self.all, index)))
    }
}

struct AtUrl {
    /// The URL without its query, which names the demo in messages.
    address: String,
    /// Empty, or the query with its question mark.
    query: String,
    handle: Handle,
    /// The parts that have been asked for. They are kept, since it takes a request to learn whether one exists.
    parts: Mutex<HashMap<String, Arc<Self>>>,
}

impl AtUrl {
    fn new(address: String, query: String) -> Self {
        let handle = Handle::new(|number| File::at_url(number, format!("{address}{query}")));
        Self { address, query, handle, parts: Mutex::default() }
    }
}

impl Source for AtUrl {
    fn size(&self) -> io::Result<u64> {
        self.handle.file()?.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.handle.file()?.read_at(offset, buffer)
    }

    fn prefetch(&self, bytes: Range<u64>) -> io::Result<bool> {
        self.handle.file()?.prefetch(bytes)
    }

    fn may_grow(&self) -> io::Result<bool> {
        self.handle.file()?.may_grow()
    }

    fn wait(&self) -> io::Result<()> {
        self.handle.file()?.wait()
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        let folder = self.address.rsplit_once('/').map_or("", |(folder, _)| folder);
        let address = format!("{folder}/{}", path.file_name().unwrap_or_default().to_string_lossy());
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        parts.retain(|_, part| !part.handle.file().is_ok_and(|file| file.has_expired()));
        let part =
            parts.entry(address.clone()).or_insert_with(|| Self::new(address.clone(), self.query.clone()).into());
        match part.size() {
            // 403 counts as missing: that is the answer of a bucket that may not be listed, or to a URL signed for one file.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => Ok(None),
            size => size.map(|_| Some(PartSource::new(address, part.clone()))),
        }
    }

    fn index(&self) -> Option<Vec<u8>> {
        self.handle.file().ok()?.index()
    }

    fn prefetch_index(&self) -> bool {
        self.handle.file().map_or(true, |file| file.prefetch_index())
    }
}
