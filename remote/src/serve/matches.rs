//! Opens a match across its parts, as far as a viewer may see it, and keeps the matches that people watch open.

use std::{
    collections::HashMap,
    io,
    num::NonZeroUsize,
    ops::RangeInclusive,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use lru::LruCache;
use tickreel_format::signing::Hasher;
use tickreel_player::{Demo, Part, PartSource, SealReason};
use tickreel_review::watch::{Sight, View};
use tokio::time::sleep;

use super::{
    blocking,
    data::Answers,
    feed::{NoDemo, Viewer},
    library::{Library, OpenFile, Version, name_of_part},
    lock,
};

/// How many matches are kept open. Each holds its index and its [`Answers`] in memory, and a descriptor for each part.
const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(32).unwrap();
/// How many files those matches may have open together. A server that never stops has matches of hundreds of parts.
const FILES_MAX: usize = 2048;
/// A match is closed when nobody has asked for it for this long.
const IDLE_TIME: Duration = Duration::from_secs(300);
/// A live file is polled this often, so a look at its match is good for this long.
pub(super) const REUSE_TIME: Duration = Duration::from_millis(100);
/// For each this many parts, a look is good for one more [`REUSE_TIME`], up to the second in which a chunk comes.
const PARTS_PER_REUSE: usize = 20;
const REUSES_MAX: usize = 10;
/// After a part is sealed at its size limit, the match counts as live for this long while the next part is awaited.
const NEXT_PART_TIME: Duration = Duration::from_secs(30);

/// A match at one moment.
///
/// **For the public, `demo` may hold other audiences too**: a finished file is read as it is, because redacting it would
/// mean scanning all of it first. Nothing in it is inside the delay. [`view`](Self::view) leaves those audiences out.
pub(super) struct OpenMatch {
    /// The names of the files that make up `demo`.
    pub parts: Vec<String>,
    pub demo: Demo,
    /// Tells this copy of the match, as this viewer sees it, from any other. It stays the same while the match grows.
    pub id: String,
    /// Whether the viewer will get more of the match.
    pub is_live: bool,
    /// What has been worked out for the match's viewers. It is carried over as the match grows.
    pub answers: Arc<Answers>,
    viewer: Viewer,
    /// The [copy](OpenFile::copy) and the state of each file that was opened, which may include one that does not chain on.
    versions: Vec<(u128, Version)>,
}

impl OpenMatch {
    /// The demo in an appeal's zip, as the public sees it. It is no file of the library's, and never changes.
    pub fn of_export(demo: Demo) -> Self {
        let (id, answers) = ("export".into(), Arc::default());
        Self { parts: Vec::new(), demo, id, is_live: false, answers, viewer: Viewer::Public, versions: Vec::new() }
    }

    /// The ticks that are there in full. A live match's last tick may continue in the next chunk.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        let (first, last) = self.demo.ticks()?.into_inner();
        Some(first..=last.checked_sub(self.is_live.into())?).filter(|ticks| !ticks.is_empty())
    }

    /// What the viewer may see of the match.
    pub fn view(&self) -> View {
        let sight = if self.viewer == Viewer::Staff { Sight::Everything } else { Sight::Public };
        View::new(self.demo.clone(), self.ticks(), self.is_live, sight)
    }

    /// Whether this is `earlier`, unchanged apart from what has been added at its end. A match that seemed over can go on
    /// when a part is pushed late, but its answers say that it has ended.
    fn extends(&self, earlier: &Self) -> bool {
        let is_kept = |(old, new): (&(u128, Version), &(u128, Version))| {
            old == new || (old.0 == new.0 && matches!(old.1, Version::Growing(_)))
        };
        earlier.is_live
            && self.id == earlier.id
            && self.ticks().map(|ticks| *ticks.end()) >= earlier.ticks().map(|ticks| *ticks.end())
            && earlier.versions.iter().zip(&self.versions).all(is_kept)
    }
}

/// A match that is kept open, and when its files were last looked at. It is locked during a look.
type Kept = Arc<tokio::sync::Mutex<(Arc<OpenMatch>, Instant)>>;

/// A match's first file, and whom it is opened for.
type Key = (String, Viewer);

pub(super) struct Matches {
    library: Arc<Library>,
    kept: Arc<Mutex<LruCache<Key, Kept>>>,
    /// A lock for each match that is not kept yet and is being opened, so that a crowd opens its files only once.
    opening: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
    files_max: usize,
}

impl Matches {
    pub fn new(library: Arc<Library>) -> Self {
        let kept = Arc::new(Mutex::new(LruCache::new(KEPT_MAX)));
        Self { library, kept, opening: Mutex::default(), files_max: FILES_MAX }
    }

    /// The match that starts with the file `name`, up to date. It is not found unless the viewer may know of it.
    pub async fn open(&self, name: &str, viewer: Viewer) -> io::Result<Arc<OpenMatch>> {
        self.open_within(name, viewer, Duration::ZERO).await
    }

    /// The match as it was a moment ago, usually [`REUSE_TIME`] at most, so that its many viewers share each look at its files.
    pub async fn open_recent(&self, name: &str, viewer: Viewer) -> io::Result<Arc<OpenMatch>> {
        self.open_within(name, viewer, REUSE_TIME).await
    }

    async fn open_within(&self, name: &str, viewer: Viewer, age_max: Duration) -> io::Result<Arc<OpenMatch>> {
        let key = (name.to_owned(), viewer);
        let asked = Instant::now();
        let kept = lock(&self.kept).get(&key).cloned();
        let kept = match kept {
            Some(kept) => kept,
            None => self.keep(key).await?,
        };
        let (open, looked) = &mut *kept.lock().await;
        // A look opens every part, so a match of many parts is looked at less often.
        let age_max = age_max * open.parts.len().div_ceil(PARTS_PER_REUSE).min(REUSES_MAX) as u32;
        if *looked + age_max <= asked {
            let now = Instant::now();
            *open = self.look(name, viewer, Some(open)).await?;
            *looked = now;
        }
        Ok(open.clone())
    }

    /// Opens a match and keeps it, unless another request does so first.
    async fn keep(&self, key: Key) -> io::Result<Kept> {
        let turn = {
            let mut opening = lock(&self.opening);
            opening.retain(|_, turn| Arc::strong_count(turn) > 1);
            opening.entry(key.clone()).or_default().clone()
        };
        let _turn = turn.lock().await;
        if let Some(kept) = lock(&self.kept).get(&key) {
            return Ok(kept.clone());
        }
        let looked = Instant::now();
        let kept: Kept = Arc::new((self.look(&key.0, key.1, None).await?, looked).into());
        let mut all = lock(&self.kept);
        all.put(key, kept.clone());
        // A match that is being looked at is not counted, since this must not wait.
        let files_of = |(_, kept): (&Key, &Kept)| kept.try_lock().map_or(0, |kept| kept.0.parts.len());
        while all.len() > 1 && all.iter().map(files_of).sum::<usize>() > self.files_max {
            all.pop_lru();
        }
        Ok(kept)
    }

    /// Looks at a match's files, and opens it anew unless it is as `known`.
    async fn look(&self, name: &str, viewer: Viewer, known: Option<&Arc<OpenMatch>>) -> io::Result<Arc<OpenMatch>> {
        let files = self.open_files(name, viewer).await?;
        let is_recent = files.last().is_some_and(|(_, last)| match last.version {
            Version::Settled(stamp) => {
                stamp.modified.elapsed().unwrap_or_default() < self.library.delay + NEXT_PART_TIME
            }
            Version::Growing(_) => true,
        });
        if let Some(known) = known
            && known.versions == versions_of(&files)
            && (is_recent || !known.is_live)
        {
            return Ok(known.clone());
        }
        let mut open = blocking(move || join(files, viewer, is_recent)).await?;
        if let Some(known) = known.filter(|known| open.extends(known)) {
            open.answers = known.answers.clone();
        }
        Ok(open.into())
    }

    /// Keeps closing the matches that nobody watches, since a deleted file takes up its disk space while it is open.
    pub fn close_idle(&self) -> impl Future<Output = ()> + use<> {
        let all = self.kept.clone();
        async move {
            loop {
                sleep(IDLE_TIME / 4).await;
                let mut all = lock(&all);
                let is_idle = |kept: &Kept| kept.try_lock().is_ok_and(|kept| kept.1.elapsed() > IDLE_TIME);
                let idle: Vec<_> = all.iter().filter(|(_, kept)| is_idle(kept)).map(|(key, _)| key.clone()).collect();
                for key in idle {
                    all.pop(&key);
                }
            }
        }
    }

    /// Opens the file `name`. If retention has deleted it, it opens the first part of its match that is left, so that
    /// links into a long match keep working.
    async fn open_first(&self, name: &str, viewer: Viewer) -> io::Result<(String, OpenFile)> {
        let error = match self.library.open(name, viewer).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => error,
            opened => return Ok((name.into(), opened?)),
        };
        let (named, names) = (PartSource::file(name), self.library.names().await?);
        let first = name_of_part(name, 1);
        let stem = first.rsplit_once('.').map_or(&*first, |(stem, _)| stem).to_owned();
        let near = names.range(stem.clone()..).map(|(other, _)| other).take_while(|other| other.starts_with(&stem));
        let is_later = |part: &PartSource| part.first_path() == named.first_path() && part.number() > named.number();
        let later = near.map(PartSource::file).filter(is_later).min_by_key(PartSource::number).ok_or(error)?;
        let later = later.path().to_string_lossy().into_owned();
        self.library.open(&later, viewer).await.map(|file| (later, file))
    }

    /// Opens the file `name`, and the files that are named as its later parts.
    async fn open_files(&self, name: &str, viewer: Viewer) -> io::Result<Vec<(String, OpenFile)>> {
        let mut files = vec![self.open_first(name, viewer).await?];
        let first = PartSource::file(&files[0].0);
        for number in (first.number()..u32::MAX).map(|number| number + 1) {
            if files.last().is_some_and(|(_, last)| matches!(last.version, Version::Growing(_))) {
                break;
            }
            let next = name_of_part(name, number);
            match self.library.open(&next, viewer).await {
                Ok(file) => files.push((next, file)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                Err(error) => return Err(error),
            }
        }
        Ok(files)
    }
}

fn versions_of(files: &[(String, OpenFile)]) -> Vec<(u128, Version)> {
    files.iter().map(|(_, file)| (file.copy, file.version)).collect()
}

fn join(files: Vec<(String, OpenFile)>, viewer: Viewer, is_recent: bool) -> io::Result<OpenMatch> {
    let sources = files.iter().map(|(name, file)| PartSource::new(name, file.source.clone()));
    let demo = Demo::from_parts(sources).map_err(NoDemo::unless_unreadable)?;
    NoDemo::check(demo.header())?;
    let versions = versions_of(&files);
    let joined = &files[..demo.parts().len()];
    let is_growing = joined.last().is_some_and(|(_, file)| matches!(file.version, Version::Growing(_)));
    let awaits_part = demo.seal_reason() == Some(SealReason::SizeCap) && is_recent;
    let copy = files.first().map(|(_, file)| file.copy).unwrap_or_default();
    let id = Hasher::new("match").part(demo.header().recording_id().to_string().as_bytes());
    let id = id.part(&demo.parts().first().map_or(0, Part::number).to_le_bytes());
    let id = id.part(&copy.to_le_bytes()).part(&[viewer as u8]).finish().to_string()[..16].into();
    let parts = joined.iter().map(|(name, _)| name.clone()).collect();
    Ok(OpenMatch { parts, demo, id, is_live: is_growing || awaits_part, answers: Arc::default(), viewer, versions })
}

#[cfg(test)]
mod tests {
    use tickreel_suite::parts::Parts;

    use super::*;

    #[tokio::test]
    async fn the_matches_that_are_kept_have_few_files_open_together() {
        let (folder, parts) = (tempfile::tempdir().unwrap(), Parts::plain());
        parts.save(folder.path());
        let library = Arc::new(Library::new(folder.path().canonicalize().unwrap(), Duration::ZERO, false));
        let matches = Matches { files_max: parts.files.len(), ..Matches::new(library) };
        let first = matches.open("match.reel", Viewer::Public).await.unwrap();
        assert!(Arc::ptr_eq(&first, &matches.open("match.reel", Viewer::Public).await.unwrap()));
        matches.open("match.part2.reel", Viewer::Public).await.unwrap();
        assert_eq!(Arc::strong_count(&first), 1, "the first match is closed");
    }
}
