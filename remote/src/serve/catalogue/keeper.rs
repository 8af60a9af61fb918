//! Keeps the catalogue in step with the library. It works in rounds, on one thread, so it never takes more than a core.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, atomic::Ordering::SeqCst},
    time::{Duration, Instant, SystemTime},
};

use tickreel_player::PartSource;
use tokio::{runtime::Handle, sync::watch, time::timeout};

use super::{
    Catalogue, Progress, database,
    entry::Entry,
    family::{Family, Outlook},
    files,
    index::{self, Row},
    tools::Tools,
};
use crate::serve::{
    feed::Viewer,
    library::{Names, name_of_part},
    lock,
};

/// The pause between rounds when no file is waiting.
const ROUND_INTERVAL: Duration = Duration::from_secs(1);
/// How long a round reads waiting files before it stores what it has. Searches wait while it stores.
const READING_TIME: Duration = Duration::from_millis(150);
/// A file that cannot be read is tried again after a pause that doubles up to this.
const RETRY_MAX: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Keeper {
    /// The last listing; `None` until the stored rows have been checked against one.
    names: Option<Names>,
    /// By the name of their first part.
    families: HashMap<String, Family>,
    /// The families that have to be read, with a date. The newest is read first.
    waiting: BTreeSet<(SystemTime, String)>,
    /// The families that are looked at in every round, because they are live, inside the delay, or failed to read.
    unsettled: HashMap<String, Unsettled>,
    /// The database's [mark of other processes' writes](database::Database::foreign_writes) in the last round.
    foreign_writes: Option<i64>,
}

#[derive(Default)]
struct Unsettled {
    /// By [`Viewer`].
    entries: [Vec<Arc<Entry>>; 2],
    /// After a failure: how long the pause is, and when it ends.
    retry: Option<(Duration, Instant)>,
    /// The family's outlook just before it was last read.
    outlook: Option<Outlook>,
}

/// What a round changes in the database.
#[derive(Default)]
struct Changes {
    gone_files: Vec<String>,
    /// The new matches of each family whose old ones go.
    families: HashMap<String, Vec<Row>>,
}

pub fn run(catalogue: Arc<Catalogue>, stopping: watch::Receiver<bool>) {
    let tools = Tools { catalogue: catalogue.clone(), stopping, runtime: Handle::current() };
    let mut keeper = Keeper::default();
    let mut last_failure = None;
    loop {
        let requests_served = catalogue.requests.load(SeqCst);
        let failure = keeper.round(&tools).err();
        if *tools.stopping.borrow() {
            return;
        }
        if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
            tracing::warn!(target: "tickreel", "{failure}");
        }
        let progress = Progress { requests_served, has_failed: failure.is_some(), ..keeper.progress(&catalogue) };
        catalogue.progress.send_replace(progress);
        if failure.is_some() || keeper.waiting.is_empty() {
            let _ = tools.wait_for(async { timeout(ROUND_INTERVAL, catalogue.wake_keeper.notified()).await });
        }
        last_failure = failure;
    }
}

impl Keeper {
    /// Runs one round, or gives the warning that says why it failed.
    fn round(&mut self, tools: &Tools) -> Result<(), String> {
        let catalogue = &tools.catalogue;
        let names = tools.wait_for(catalogue.library.names()).flatten();
        let names = names.map_err(|error| format!("cannot list the demos for the catalogue: {error}"))?;
        let is_damaged = catalogue.is_damaged.swap(false, SeqCst);
        if is_damaged || lock(&catalogue.contents).database.is_replaced() {
            self.start_afresh(catalogue, if is_damaged { "is damaged" } else { "was deleted or replaced" })?;
        }
        let mut outcome = self.catch_up(&names, tools);
        if outcome.as_ref().is_err_and(database::is_damage) {
            self.start_afresh(catalogue, "is damaged")?;
            outcome = self.catch_up(&names, tools);
        }
        outcome.map_err(|error| {
            // What was to be stored is lost, so the next round starts from what the database has.
            *self = Self::default();
            format!("cannot update the catalogue: {error}")
        })
    }

    /// The last published progress, brought up to date with what is left to read.
    fn progress(&self, catalogue: &Catalogue) -> Progress {
        let is_due = |(_, name): &(_, String)| self.families.get(name).is_some_and(|it| it.is_due(&catalogue.library));
        Progress {
            files: self.names.as_ref().map_or(0, |names| names.len()),
            is_behind: [self.waiting.iter().any(is_due), !self.waiting.is_empty()],
            unreadable_matches: self.unsettled.values().filter(|family| family.retry.is_some()).count(),
            ..*catalogue.progress.borrow()
        }
    }

    fn start_afresh(&mut self, catalogue: &Catalogue, why: &str) -> Result<(), String> {
        *self = Self::default();
        if catalogue.progress.borrow().is_checked {
            tracing::warn!(target: "tickreel", "the catalogue {why}, and is being built again");
        }
        catalogue.progress.send_modify(|progress| progress.is_checked = false);
        lock(&catalogue.contents).database.start_afresh().map_err(|error| error.to_string())
    }

    fn catch_up(&mut self, names: &Names, tools: &Tools) -> rusqlite::Result<()> {
        let mut changes = Changes::default();
        let before = self.names.replace(names.clone());
        self.note_changes(before.as_ref().unwrap_or(&Names::default()), names, &mut changes);
        if before.is_none() {
            self.check_stored(names, &tools.catalogue, &mut changes)?;
            self.publish(std::mem::take(&mut changes), &tools.catalogue)?;
            let checked = Progress { is_checked: true, ..self.progress(&tools.catalogue) };
            tools.catalogue.progress.send_replace(checked);
        }
        self.find_lost_files(&tools.catalogue)?;
        let is_due = |family: &Unsettled| family.retry.is_none_or(|(_, at)| at <= Instant::now());
        let due = self.unsettled.iter().filter(|(_, family)| is_due(family));
        for name in Vec::from_iter(due.map(|(name, _)| name.clone())) {
            self.update(name, tools, &mut changes)?;
        }
        let deadline = Instant::now() + READING_TIME;
        while Instant::now() < deadline
            && let Some((_, name)) = self.waiting.pop_last()
        {
            self.update(name, tools, &mut changes)?;
        }
        // A file that was being read has been given up, and must not pass for one that is unreadable.
        if *tools.stopping.borrow() { Ok(()) } else { self.publish(changes, &tools.catalogue) }
    }

    /// Sorts the files that are new, changed or gone into their families.
    fn note_changes(&mut self, before: &Names, now: &Names, changes: &mut Changes) {
        if before == now {
            return;
        }
        let gone = before.iter().filter(|(name, stamp)| now.get(*name) != Some(stamp));
        let new = now.iter().filter(|(name, stamp)| before.get(*name) != Some(stamp));
        let (mut changed, mut gone_sizes) = (HashSet::new(), HashSet::new());
        for ((name, stamp), is_there) in gone.map(|file| (file, false)).chain(new.map(|file| (file, true))) {
            let part = PartSource::file(name);
            let first = name_of_part(name, 1);
            let family = self.families.entry(first.clone()).or_default();
            if is_there {
                family.files.insert(part.number(), (name.clone(), *stamp));
            } else {
                family.files.remove(&part.number());
                changes.gone_files.push(files::key(name.as_ref(), stamp));
                gone_sizes.insert(stamp.size);
            }
            changed.insert(first);
        }
        if !changes.gone_files.is_empty() {
            // The same file may still be there in a folder that was renamed, or as a hard link. Comparing sizes first
            // saves hashing every name.
            let kept = now.iter().filter(|(_, stamp)| gone_sizes.contains(&stamp.size));
            let kept: HashSet<_> = kept.map(|(name, stamp)| files::key(name.as_ref(), stamp)).collect();
            changes.gone_files.retain(|key| !kept.contains(key));
        }
        for name in changed {
            let family = &self.families[&name];
            if family.files.is_empty() {
                self.families.remove(&name);
                self.unsettled.remove(&name);
                changes.families.insert(name, Vec::new());
            } else if let Some(unsettled) = self.unsettled.get_mut(&name) {
                unsettled.retry = unsettled.retry.map(|(pause, _)| (pause, Instant::now()));
            } else {
                // Stored matches that are out of date are shown until their family is read, so that goes first.
                self.waiting
                    .insert((if family.stored_as.is_some() { SystemTime::now() } else { family.modified() }, name));
            }
        }
    }

    /// Keeps the rows of an earlier run that fit today's files, delay and desk, and removes the others.
    fn check_stored(&mut self, names: &Names, catalogue: &Catalogue, changes: &mut Changes) -> rusqlite::Result<()> {
        let (contents, library) = (lock(&catalogue.contents), &catalogue.library);
        for (name, signature) in index::signatures(&contents.database.connection)? {
            let family = self.families.get_mut(&name).map(|family| (family.is_due(library), family));
            match family.filter(|(is_due, family)| family.signature(*is_due) == signature) {
                Some((is_due, family)) => {
                    family.stored_as = Some(signature);
                    if is_due || !family.may_be_public(library) {
                        self.waiting.remove(&(family.modified(), name));
                    }
                }
                None => _ = changes.families.insert(name, Vec::new()),
            }
        }
        let keys: HashSet<_> = names.iter().map(|(name, stamp)| files::key(name.as_ref(), stamp)).collect();
        let stored = files::all(&contents.database.connection)?.into_iter().map(|(key, _)| key);
        changes.gone_files.extend(stored.filter(|key| !keys.contains(key)));
        Ok(())
    }

    /// Has the families read again whose matches are stored, but whose lines another process has removed. `find` does
    /// that to a file that it knew under a path that is gone.
    fn find_lost_files(&mut self, catalogue: &Catalogue) -> rusqlite::Result<()> {
        let contents = lock(&catalogue.contents);
        let foreign_writes = Some(contents.database.foreign_writes()?);
        if std::mem::replace(&mut self.foreign_writes, foreign_writes) == foreign_writes {
            return Ok(());
        }
        let stored: HashSet<_> = files::all(&contents.database.connection)?.into_iter().map(|(key, _)| key).collect();
        drop(contents);
        for (name, family) in self.families.iter().filter(|(_, family)| family.stored_as.is_some()) {
            if family.files.values().any(|(file, stamp)| !stored.contains(&files::key(file.as_ref(), stamp))) {
                self.waiting.insert((family.modified(), name.clone()));
                if let Some(unsettled) = self.unsettled.get_mut(name) {
                    unsettled.outlook = None;
                }
            }
        }
        Ok(())
    }

    fn update(&mut self, name: String, tools: &Tools, changes: &mut Changes) -> rusqlite::Result<()> {
        let Some(family) = self.families.get_mut(&name) else { return Ok(()) };
        let outlook = family.outlook(&tools.catalogue.library);
        let is_unchanged = |known: &Unsettled| known.retry.is_none() && outlook.is_some() && known.outlook == outlook;
        if self.unsettled.get(&name).is_some_and(is_unchanged) {
            return Ok(());
        }
        let update = family.update(&name, tools)?;
        let last_pause = self.unsettled.remove(&name).and_then(|unsettled| unsettled.retry).map(|(pause, _)| pause);
        let mut retry = None;
        if let Some(failure) = update.failure {
            // One failure is usual for a file that is replaced while it is being read.
            if last_pause == Some(Duration::ZERO) && !*tools.stopping.borrow() {
                tracing::warn!(target: "tickreel", "{failure}");
            }
            let pause = last_pause.map_or(Duration::ZERO, |pause| (pause * 2).clamp(ROUND_INTERVAL, RETRY_MAX));
            retry = Some((pause, Instant::now() + pause));
        }
        if !update.is_settled {
            self.unsettled.insert(name.clone(), Unsettled { entries: update.unsettled, retry, outlook });
        }
        if let Some(rows) = update.rows {
            changes.families.insert(name, rows);
        }
        Ok(())
    }

    /// Lets searches see the round's changes, all at once.
    fn publish(&self, changes: Changes, catalogue: &Catalogue) -> rusqlite::Result<()> {
        let unsettled = [Viewer::Public, Viewer::Staff].map(|viewer| {
            let mut entries =
                Vec::from_iter(self.unsettled.values().flat_map(|it| it.entries[viewer as usize].clone()));
            entries.sort_by_cached_key(|entry| entry.position());
            entries.into()
        });
        // FTS5 has to write out what it holds whenever a rowid is lower than the one before.
        let mut rows: Vec<_> = changes.families.values().flatten().collect();
        rows.sort_by_key(|row| row.position);
        let mut contents = lock(&catalogue.contents);
        if !changes.families.is_empty() || !changes.gone_files.is_empty() {
            let transaction = contents.database.connection.transaction()?;
            changes.gone_files.iter().try_for_each(|key| files::remove(&transaction, key))?;
            changes.families.keys().try_for_each(|name| index::remove(&transaction, name))?;
            rows.iter().try_for_each(|row| row.store(&transaction))?;
            transaction.commit()?;
        }
        contents.unsettled = unsettled;
        Ok(())
    }
}
