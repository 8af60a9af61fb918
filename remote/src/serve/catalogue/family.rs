//! The files that are named as parts of one match, and what each viewer may find of them.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    sync::Arc,
    time::{Instant, SystemTime},
};

use tickreel_format::signing::Hasher;
use tickreel_player::{Demo, PartSource};

use super::{
    entry::{Entry, File},
    files::{self, Packed},
    index::Row,
    reading::Reading,
    tools::Tools,
};
use crate::serve::{
    feed::{Edge, NoDemo, Stamp, Viewer, due_after},
    library::{Library, OpenFile, Version},
    lock,
};

#[derive(Default)]
pub struct Family {
    /// Each file's name and stamp, by its part number.
    pub files: BTreeMap<u32, (String, Stamp)>,
    /// The [signature](Self::signature) that the family's matches are stored with, if they are.
    pub stored_as: Option<String>,
    /// The readings that are not stored, by part number and viewer.
    in_memory: HashMap<(u32, Viewer), InMemory>,
}

struct InMemory {
    version: Version,
    copy: u128,
    reading: Arc<Reading>,
}

/// For each of a family's files: its stamp, whether that is past the delay, and its edges if it is followed.
#[derive(PartialEq)]
pub struct Outlook(Vec<(Stamp, bool, Option<[Edge; 2]>)>);

/// What a look at a family has found.
#[derive(Default)]
pub struct Update {
    /// The matches that replace the family's stored ones; `None` if those stay.
    pub rows: Option<Vec<Row>>,
    /// For each [`Viewer`], the matches that they cannot get from the database.
    pub unsettled: [Vec<Arc<Entry>>; 2],
    /// Whether nothing will change unless a file does.
    pub is_settled: bool,
    /// Why a file is left out, if it could not be read.
    pub failure: Option<String>,
}

impl Family {
    /// When the newest file was last written.
    pub fn modified(&self) -> SystemTime {
        self.files.values().map(|(_, stamp)| stamp.modified).max().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// Whether the public may know of the files once the delay has passed.
    pub fn may_be_public(&self, library: &Library) -> bool {
        self.files.values().all(|(name, _)| library.is_public(name))
    }

    /// Whether the public may know of the files now, going by their names and dates.
    pub fn is_due(&self, library: &Library) -> bool {
        self.may_be_public(library) && due_after(self.modified(), library.delay) <= Instant::now()
    }

    /// What is known of the files without touching them. While this stays the same, reading them would tell nothing new.
    /// It is `None` if only reading can tell, because no file is followed or inside the delay.
    pub fn outlook(&self, library: &Library) -> Option<Outlook> {
        let of_file = |(name, stamp): &(String, Stamp)| {
            (*stamp, due_after(stamp.modified, library.delay) <= Instant::now(), library.followed_edges(name))
        };
        let files = Vec::from_iter(self.files.values().map(of_file));
        files.iter().any(|(_, is_due, edges)| !is_due || edges.is_some()).then_some(Outlook(files))
    }

    /// Sums up what stored matches depend on: the files' names and states, and whether the public may find them.
    pub fn signature(&self, is_public: bool) -> String {
        let add = |hasher: Hasher, (name, stamp): &(String, Stamp)| stamp.add_to(hasher.part(name.as_bytes()));
        self.files.values().fold(Hasher::new("family").number(is_public.into()), add).finish().to_string()[..32].into()
    }

    /// Reads what is new in the files. `name` is the family's own.
    pub fn update(&mut self, name: &str, tools: &Tools) -> rusqlite::Result<Update> {
        let library = &tools.catalogue.library;
        let mut update = Update::default();
        let mut earlier = std::mem::take(&mut self.in_memory);
        let for_staff = self.files_for(Viewer::Staff, &[], &mut earlier, tools, &mut update.failure)?;
        let has_ended = update.failure.is_none() && for_staff.iter().all(|file| file.key.is_some());
        let for_public = match self.may_be_public(library) {
            true => self.files_for(Viewer::Public, &for_staff, &mut earlier, tools, &mut update.failure)?,
            false => Vec::new(),
        };
        let is_released = has_ended
            && update.failure.is_none()
            && self.is_due(library)
            && for_public.iter().map(|file| &file.key).eq(for_staff.iter().map(|file| &file.key));

        let signature = has_ended.then(|| self.signature(is_released));
        if signature != self.stored_as {
            let mut rows = Vec::new();
            if let Some(signature) = &signature {
                for entry in Entry::join(&for_staff, is_released) {
                    rows.push(Row::new(entry, name, signature, &tools.catalogue)?);
                }
            }
            update.rows = Some(rows);
            self.stored_as = signature;
        }
        let join = |files, is_public| Entry::join(files, is_public).into_iter().map(Arc::new).collect();
        if !has_ended {
            update.unsettled[Viewer::Staff as usize] = join(&for_staff, false);
        }
        if !is_released {
            update.unsettled[Viewer::Public as usize] = join(&for_public, true);
        }
        update.is_settled = is_released || (has_ended && !self.may_be_public(library));
        Ok(update)
    }

    /// The files that are demos, as far as a viewer may have them. What the public may have in full is taken from
    /// `for_staff`, and not read again.
    fn files_for(
        &mut self,
        viewer: Viewer,
        for_staff: &[File],
        earlier: &mut HashMap<(u32, Viewer), InMemory>,
        tools: &Tools,
        failure: &mut Option<String>,
    ) -> rusqlite::Result<Vec<File>> {
        let mut found = Vec::new();
        for (&number, (name, stamp)) in &self.files {
            let key = files::key(name.as_ref(), stamp);
            let file = |facts, key, reading| File { name: name.clone(), number, facts, key, reading };
            let mut fail = |error: io::Error| {
                // The public does not find a file that is inside the delay. For staff, a listed file that is not found
                // has either just been deleted, or will be back: a share or a bucket's proxy can deny it for a while.
                let is_delayed = viewer == Viewer::Public && error.kind() == io::ErrorKind::NotFound;
                match NoDemo::cause_of(&error) {
                    None if !is_delayed => {
                        *failure = Some(format!("{name}: cannot read it for the catalogue: {error}"))
                    }
                    Some(NoDemo::Client) if viewer == Viewer::Staff => {
                        tracing::warn!(target: "tickreel", "{name} is not served: {error}");
                    }
                    _ => {}
                }
            };
            if viewer == Viewer::Staff {
                let stored = files::facts(&lock(&tools.catalogue.contents).database.connection, &key)?;
                if let Some(facts) = stored {
                    found.push(file(facts, Some(key), None));
                    continue;
                }
            }
            let Ok(open) = tools.open(name, viewer).map_err(&mut fail) else { continue };
            // If the stamp is no longer the listed one, the bytes may belong to either, and must not be stored.
            let has_ended = open.version == Version::Settled(*stamp);
            if has_ended && let Some(stored) = for_staff.iter().find(|file| file.key.as_ref() == Some(&key)) {
                found.push(stored.clone());
                continue;
            }
            let Ok(reading) = read(&open, earlier.remove(&(number, viewer)), tools).map_err(&mut fail) else {
                continue;
            };
            if has_ended && viewer == Viewer::Staff {
                let packed = Packed::new(&reading)?;
                packed.store(&mut lock(&tools.catalogue.contents).database.connection, &key, None)?;
                // The lines of one file are kept for indexing. Those of many could take too much memory.
                found.push(file(reading.facts.clone(), Some(key), (self.files.len() == 1).then_some(reading)));
            } else {
                found.push(file(reading.facts.clone(), None, Some(reading.clone())));
                self.in_memory.insert((number, viewer), InMemory { version: open.version, copy: open.copy, reading });
            }
        }
        Ok(found)
    }
}

/// Reads a file, or only what it has gained if it is still growing. A file that is no demo is not found.
fn read(file: &OpenFile, earlier: Option<InMemory>, tools: &Tools) -> io::Result<Arc<Reading>> {
    let earlier = earlier.filter(|earlier| earlier.copy == file.copy);
    if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.version == file.version) {
        return Ok(earlier.reading.clone());
    }
    let stopping = tools.stopping.clone();
    let source = PartSource::new("", file.source.clone())
        .watched(move |_| if *stopping.borrow() { Err(io::Error::other("the server is stopping")) } else { Ok(()) });
    let demo = Demo::from_source(source).map_err(NoDemo::unless_unreadable)?;
    NoDemo::check(demo.header())?;
    // A file that has ended is read once more from its start, so that what is stored depends on its bytes alone.
    let is_live = matches!(file.version, Version::Growing(_));
    let earlier = earlier.filter(|earlier| is_live && matches!(earlier.version, Version::Growing(_)));
    Reading::of(&demo, is_live, earlier.as_ref().map(|earlier| &*earlier.reading)).map(Arc::new)
}
