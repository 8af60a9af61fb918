//! Fetches one demo, and checks it before it gets its name.

use std::{path::Path, time::SystemTime};

use tickreel_host::archive::{Fate, Journal, Listed};
use tickreel_player::{Checks, Demo, ErrorKind, FileSource, verify};

use super::{HOLD_PREFIX, Wanted};
use crate::restore::{
    Job, RestoreEvent, RestoreOutcome,
    contents::Object,
    download::{Setback, download, is_there},
    evidence::Unclaimed,
    local,
    report::Reporter,
};

pub(super) struct Fetcher<'a> {
    pub job: &'a Job<'a>,
    pub journal: &'a Journal,
    pub unclaimed: &'a [Unclaimed],
    pub fetched_bytes: u64,
    pub has_warned_of_room: bool,
}

impl Fetcher<'_> {
    /// Restores a demo, and adds to `holds` the names of those that it makes.
    pub fn restore(
        &mut self,
        demo: &Wanted<'_>,
        holds: &mut Vec<String>,
        reporter: &mut Reporter<'_>,
    ) -> Result<RestoreOutcome, Setback> {
        let path = self.job.root.join(demo.subfolder).join(demo.name);
        if demo.fate() == Fate::Deleted {
            if path.exists() {
                reporter.warn(&format!("{} has been deleted from the original, and is still here", demo.path));
            }
            return Ok(RestoreOutcome::Deleted);
        }
        if is_there(&path)? {
            let fits = match demo.listed {
                Some(listed) => listed.fits(&path).map_err(Setback::at(&path))?,
                None => path.metadata().is_ok_and(|file| demo.objects.iter().any(|it| it.size == file.len())),
            };
            if !fits {
                return Err(Setback::damaged(
                    "the folder has other bytes under this name, which are never overwritten",
                ));
            }
            // Opening a crashed demo reads all of it, which a second run should not do without need.
            if !self.unclaimed.is_empty() {
                self.hold_for_cases(demo, Demo::open_file(&path).ok().as_ref(), holds)?;
            }
            return Ok(RestoreOutcome::Present);
        }
        let Some(first) = demo.objects.first() else { return Ok(RestoreOutcome::Expired) };
        if demo.is_left_out(self.job) {
            return Ok(RestoreOutcome::Pruned);
        }
        if demo.fate() == Fate::Pruned && holds.is_empty() && !self.job.folder.has_room_for(demo.subfolder, first.size)
        {
            if !std::mem::replace(&mut self.has_warned_of_room, true) {
                reporter
                    .warn("the disk has no room for all the demos that retention had deleted, so some are left out");
            }
            return Ok(RestoreOutcome::Pruned);
        }
        // Several keys can claim one name, and a false one must not keep the true one out.
        let mut result = Ok(RestoreOutcome::Expired);
        for object in demo.objects {
            result = self.fetch(demo, object, &path, holds, reporter);
            if !matches!(result, Err(Setback::File(_))) {
                break;
            }
        }
        result
    }

    fn fetch(
        &mut self,
        demo: &Wanted<'_>,
        object: &Object,
        path: &Path,
        holds: &mut Vec<String>,
        reporter: &mut Reporter<'_>,
    ) -> Result<RestoreOutcome, Setback> {
        let job = self.job;
        let url = job.store.location_of(&object.key).name();
        let refuse = |cause: &str| Setback::damaged(format_args!("{} {cause}, so it is left out", url.display()));
        if demo.listed.and_then(Listed::bytes).is_some_and(|bytes| bytes != object.size) {
            return Err(refuse("has another size than its ledger gives"));
        }
        let mut file = download(&job.store, [object], path, job.access(&object.key, path), |bytes| {
            self.fetched_bytes += bytes;
            reporter.0(RestoreEvent::Fetched { bytes: self.fetched_bytes });
        })?;
        let copy = file.written().map_err(Setback::at(path))?;
        if !demo.listed.map_or(Ok(true), |listed| listed.fits(copy)).map_err(Setback::at(path))? {
            return Err(refuse("has another hash than its ledger gives"));
        }
        // A crashed demo that has its ledger's hash is as the crash left it, however that is.
        if !demo.listed.is_some_and(Listed::has_content_hash) {
            let damage = match FileSource::open(copy).and_then(|source| verify(&source, &Checks::new())) {
                Ok(report) => report.damage().map(ToString::to_string),
                Err(error) if error.kind() == ErrorKind::Io => return Err(local(error).into()),
                Err(error) => Some(error.to_string()),
            };
            if let Some(damage) = damage {
                return Err(refuse(&format!("is damaged ({damage})")));
            }
        }

        let opened = Demo::open_file(copy).ok();
        self.hold_for_cases(demo, opened.as_ref(), holds)?;
        // Retention goes by the file's date unless a ledger enters the demo and notes no deletion.
        let ended = opened.and_then(|demo| demo.wall_time_of(*demo.ticks()?.end()));
        if let Some(time) = demo.listed.and_then(Listed::sealed_at).or(ended) {
            file.set_modified(time.min(SystemTime::now()));
        }
        if demo.listed.is_none() {
            job.folder.mark_for_entry(demo.name).map_err(local)?;
        }
        file.commit().map_err(Setback::at(path))?;
        Ok(RestoreOutcome::Restored)
    }

    /// Holds a match that has ticks of a case of which the archive has only the evidence file.
    fn hold_for_cases(&self, demo: &Wanted<'_>, opened: Option<&Demo>, holds: &mut Vec<String>) -> Result<(), Setback> {
        let Some(opened) = opened.filter(|_| demo.subfolder == "matches") else {
            return Ok(());
        };
        let cases = self.unclaimed.iter().filter(|case| case.has_ticks_of(opened));
        let names = cases.map(|case| format!("{HOLD_PREFIX}case-{}", case.name));
        let is_new = |name: &String| !holds.contains(name) && !self.journal.has_released(demo.name, name);
        let new: Vec<_> = names.filter(is_new).map(|name| (demo.name, name)).collect();
        if !new.is_empty() {
            self.job.folder.hold(&new).map_err(local)?;
        }
        holds.extend(new.into_iter().map(|(_, name)| name));
        Ok(())
    }
}
