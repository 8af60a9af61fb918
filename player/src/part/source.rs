//! The files of a match, found by their names.

use std::{
    ffi::OsStr,
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Error, FileSource, SealReason, Source,
    input::{Input, Stop},
    source::{Unopened, forward_to},
};

/// The bytes of one part of a match, with the part's number and path. Clones share the source.
///
/// The recorder names the parts `NAME.reel`, `NAME.part2.reel`, `NAME.part3.reel` and so on.
#[derive(Clone)]
pub struct PartSource {
    number: u32,
    path: PathBuf,
    source: Arc<dyn Source>,
    pub(crate) is_alone: bool,
}

impl PartSource {
    /// A part in memory or anywhere else. `path` gives its number and names it in messages, and is not opened.
    pub fn new(path: impl Into<PathBuf>, source: impl Source + 'static) -> Self {
        let path = path.into();
        Self { number: split(&path).map_or(1, |(_, number)| number), path, source: Arc::new(source), is_alone: false }
    }

    /// Opens a part on disk, and holds it open.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        FileSource::open(&path).map(|file| Self::new(path.as_ref(), file))
    }

    /// A part on disk. It is open only during a read, so a match of hundreds of parts holds no descriptor.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::new(path.clone(), Unopened(path))
    }

    /// `path` and the files beside it that are named as earlier or later parts of its match, in order. None is opened.
    pub fn find(path: impl AsRef<Path>) -> Vec<Self> {
        let named = Self::file(path.as_ref());
        let first = named.first_path();
        let folder = first.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut numbers: Vec<u32> = match fs::read_dir(folder) {
            Ok(entries) => {
                let number = |name: PathBuf| {
                    let (its_first, number) = split(&name).unwrap_or((name, 1));
                    (Some(its_first.as_os_str()) == first.file_name()).then_some(number)
                };
                entries.map_while(Result::ok).filter_map(|entry| number(entry.file_name().into())).collect()
            }
            // A folder may let its files be read and not be listed.
            Err(_) => (named.number..=u32::MAX).take_while(|number| join(&first, *number).exists()).collect(),
        };
        numbers.retain(|number| *number != named.number);
        let mut parts: Vec<_> = numbers.into_iter().map(|number| Self::file(join(&first, number))).collect();
        parts.push(named);
        parts.sort_by_key(Self::number);
        parts
    }

    /// The files beside this one that are named as later parts of its match, in order. None is opened.
    pub fn later_files(&self) -> Vec<Self> {
        Self::find(&self.path).into_iter().filter(|part| part.number > self.number).collect()
    }

    /// Sorts files into matches by their names alone. Each match lists its parts in order, and has at least one. The
    /// matches are ordered by their [first path](Self::first_path).
    ///
    /// ```
    /// # use tickreel_player::PartSource;
    /// let matches = PartSource::group(["b.part2.reel", "a.reel", "b.reel"].map(PartSource::file));
    /// assert_eq!(matches.iter().map(Vec::len).collect::<Vec<_>>(), [1, 2]);
    /// assert_eq!(matches[1][1].number(), 2);
    /// ```
    pub fn group(files: impl IntoIterator<Item = Self>) -> Vec<Vec<Self>> {
        let mut files: Vec<_> = files.into_iter().map(|file| (file.first_path(), file)).collect();
        files.sort_by(|(a_match, a), (b_match, b)| a_match.cmp(b_match).then(a.number.cmp(&b.number)));
        let matches = files.chunk_by(|(a_match, _), (b_match, _)| a_match == b_match);
        matches.map(|parts| parts.iter().map(|(_, part)| part.clone()).collect()).collect()
    }

    /// The part's number, going by its name: 1 unless the name has a `.partN`.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The part's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of the match's first part, whether or not that file exists. It is the same for all parts of a match.
    pub fn first_path(&self) -> PathBuf {
        split(&self.path).map_or_else(|| self.path.clone(), |(first, _)| first)
    }

    /// The path of the part of the same match that has this number, whether or not that file exists.
    ///
    /// ```
    /// # use tickreel_player::PartSource;
    /// assert_eq!(PartSource::file("a.reel").path_of_part(3).to_str(), Some("a.part3.reel"));
    /// ```
    pub fn path_of_part(&self, number: u32) -> PathBuf {
        join(&self.first_path(), number)
    }

    /// The same part, with `on_read` told where each read starts. The callback can show progress, or stop the work with
    /// an error.
    #[must_use]
    pub fn watched(self, on_read: impl Fn(u64) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { source: Arc::new(Watched { part: self.clone(), on_read }), ..self }
    }

    /// The same part, taken by itself: nothing looks for parts after it.
    #[must_use]
    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    /// The parts after this one that its source [has](Source::open_part), for as long as each one's seal announces
    /// another. Use it where there is no folder for [`find`](Self::find) to list.
    pub fn announced_parts(&self) -> Result<Vec<Self>, Error> {
        let mut later: Vec<Self> = Vec::new();
        let mut end_link = None;
        loop {
            let last = later.last().unwrap_or(self);
            let mut input = Input::new(last.clone());
            let end = match input.preamble().map_err(Stop::into_error).and_then(|preamble| input.seal_at_end(&preamble))
            {
                Ok(Some(end)) if end.seal.reason == SealReason::SizeCap => end,
                Err(error) if error.is_read_failure() => return Err(error.in_file(last.path())),
                // If the part is damaged, opening or verifying it will say so.
                _ => return Ok(later),
            };
            // A server that gives one file for every name must not lead on for ever.
            let chains = end.index.first().is_some_and(|first| end_link.is_none_or(|link| link == first.start_link));
            let Some(next) = (if chains { last.next()? } else { None }) else { return Ok(later) };
            end_link = end.index.last().map(|last| last.end_link);
            later.push(next);
        }
    }

    /// The part after this one, if its source has one.
    pub(crate) fn next(&self) -> Result<Option<Self>, Error> {
        let Some(number) = self.number.checked_add(1).filter(|_| !self.is_alone) else { return Ok(None) };
        let path = self.path_of_part(number);
        self.open_part(&path).map_err(|error| Error::io("open its next part", error).in_file(&path))
    }

    fn inner(&self) -> &dyn Source {
        &*self.source
    }
}

impl Source for PartSource {
    forward_to!(Self::inner);

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.source.read_at(offset, buffer)
    }
}

impl fmt::Debug for PartSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PartSource").field(&self.path).finish()
    }
}

/// A source that calls `on_read` before each read.
struct Watched<F> {
    part: PartSource,
    on_read: F,
}

impl<F: Fn(u64) -> io::Result<()> + Send + Sync> Source for Watched<F> {
    forward_to!(Self::inner);

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        (self.on_read)(offset)?;
        self.part.read_at(offset, buffer)
    }
}

impl<F> Watched<F> {
    fn inner(&self) -> &PartSource {
        &self.part
    }
}

/// The name that the recorder gives a part.
fn join(first: &Path, number: u32) -> PathBuf {
    if number == 1 {
        return first.into();
    }
    first.with_extension(format!("part{number}")).with_added_extension(first.extension().unwrap_or_default())
}

/// The first part's path and this one's number, if `path` names a later part.
fn split(path: &Path) -> Option<(PathBuf, u32)> {
    let number = |extension: Option<&OsStr>| extension?.to_str()?.strip_prefix("part")?.parse().ok();
    let stem = Path::new(path.file_stem()?);
    let (first, number) = match number(stem.extension()) {
        Some(number) => {
            (tickreel_files::with_file_name(path, stem.file_stem()?).with_added_extension(path.extension()?), number)
        }
        None => (tickreel_files::with_file_name(path, stem), number(path.extension())?),
    };
    // Not `part02` or `part+2`, which no recorder writes.
    (number > 1 && join(&first, number).file_name() == path.file_name()).then_some((first, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_recorders_names_are_later_parts() {
        for (name, first, number) in
            [("d/a.part2.reel", "d/a.reel", 2), ("a.b.part10.x", "a.b.x", 10), ("a.part3", "a", 3)]
        {
            assert_eq!(split(name.as_ref()), Some((first.into(), number)));
        }
        for name in
            ["a.reel", "part2.reel", "a.part1.reel", "a.part02.reel", "a.part+2.reel", "a.part99999999999.reel", ""]
        {
            assert_eq!(split(name.as_ref()), None, "{name}");
        }
    }
}
