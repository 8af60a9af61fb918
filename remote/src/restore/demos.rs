//! Decides which demos belong in the folder and which holds they need, and restores them.

mod fetch;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use tickreel_host::{
    archive::{DemoName, Fate, Journal, Listed},
    status::unix_ms,
};

use super::{
    Job, RestoreEvent, RestoreOutcome, RestoredFile,
    choice::Choice,
    contents::{Contents, Object},
    download::outcome,
    evidence::Unclaimed,
    local,
    report::Reporter,
};
use crate::Error;

/// What the name of a hold starts with if the archive does not have the original one.
const HOLD_PREFIX: &str = "restored-";

/// A demo of the chosen servers, which the archive need not have.
pub(super) struct Wanted<'a> {
    pub path: &'a str,
    subfolder: &'a str,
    name: &'a str,
    objects: &'a [Object],
    listed: Option<&'a Listed>,
    /// Whether the archive or the folder has a hold on the demo. Even a pruned one can have, after an earlier restore.
    is_held: bool,
}

impl Wanted<'_> {
    pub fn fate(&self) -> Fate {
        self.listed.map_or(Fate::Kept, |listed| listed.fate)
    }

    /// Whether the demo is left out on purpose, so that its evidence file is too.
    pub fn is_left_out(&self, job: &Job<'_>) -> bool {
        self.fate() == Fate::Deleted || (self.fate() == Fate::Pruned && job.options.skips_pruned && !self.is_held)
    }

    /// Whether retention has deleted the demo, and the archive has expired it too.
    pub fn is_gone_for_good(&self) -> bool {
        self.fate() == Fate::Pruned && self.objects.is_empty() && !self.is_held
    }

    /// Whether the ledgers would take this demo for vanished if it were not restored.
    fn is_expected(&self) -> bool {
        self.fate() == Fate::Kept && self.listed.is_some()
    }
}

pub(super) struct Plan<'a> {
    pub demos: BTreeMap<&'a str, Wanted<'a>>,
    /// The start of the id of each recording that the chosen servers have made.
    pub recordings: HashSet<&'a str>,
    /// The names of the holds on each demo, by its file name.
    holds: HashMap<String, Vec<String>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        job: &Job<'_>,
        contents: &'a Contents,
        choice: &Choice<'_>,
        listed: &'a BTreeMap<String, Listed>,
        reporter: &mut Reporter<'_>,
    ) -> Result<Self, Error> {
        let holds = job.folder.holds().map_err(local)?;
        let wanted = |path: &'a String| {
            let (subfolder, name) = path.split_once('/')?;
            let objects = contents.files.get(path).map_or(&[][..], Vec::as_slice);
            let is_held = holds.contains_key(name);
            Some((Wanted { path, subfolder, name, objects, listed: listed.get(path), is_held }, DemoName::parse(name)?))
        };
        let mut plan = Self { demos: BTreeMap::new(), recordings: HashSet::new(), holds: HashMap::new() };
        // A host never gives two demos one name, whatever the subfolder or the letter case. Some disks ignore that case,
        // holds go by the name alone, and a deleted demo must not come back under a variant.
        let mut names = HashSet::new();
        for (demo, name) in listed.keys().filter_map(wanted) {
            names.insert(demo.name.to_lowercase());
            plan.recordings.insert(name.recording);
            plan.demos.insert(demo.path, demo);
        }
        // A server that has died has not entered its last demos.
        for (demo, name) in contents.files.keys().filter(|path| !listed.contains_key(*path)).filter_map(wanted) {
            let is_ours = choice.has_all_of(name.server) || plan.recordings.contains(name.recording) || demo.is_held;
            if is_ours && names.insert(demo.name.to_lowercase()) {
                plan.recordings.insert(name.recording);
                plan.demos.insert(demo.path, demo);
            } else if is_ours {
                demo.objects.iter().for_each(|it| reporter.tell(RestoredFile::new(&it.key, RestoreOutcome::Foreign)));
            }
        }
        Ok(Self { holds, ..plan })
    }

    /// Holds each ban's clip of which the archive does not tell whether its ban still stands. `state_times_ms` has the
    /// ledgers whose folder's holds are known, and when they were read.
    pub fn hold_unknown_clips(
        &mut self,
        job: &Job<'_>,
        journal: &Journal,
        state_times_ms: &HashMap<PathBuf, u64>,
        reporter: &mut Reporter<'_>,
    ) -> Result<(), Error> {
        let mut unknown = Vec::new();
        for demo in self.demos.values().filter(|demo| demo.subfolder == "evidence" && !demo.objects.is_empty()) {
            let Some(name) = DemoName::parse(demo.name) else { continue };
            let read_ms = demo.listed.and_then(Listed::ledger).and_then(|ledger| state_times_ms.get(ledger));
            // A clip is held before it is begun, and its name has the time rounded down to a second.
            let was_seen = read_ms.zip(name.began).is_some_and(|(read_ms, began)| unix_ms(began) + 1000 <= *read_ms);
            let hold = format!("{HOLD_PREFIX}{}", name.label).to_lowercase();
            let is_released = journal.has_ended_ban_of(demo.name) || journal.has_released(demo.name, &hold);
            if !was_seen && !is_released && !self.holds.contains_key(demo.name) && !demo.is_left_out(job) {
                unknown.push((demo.name, hold));
            }
        }
        if !unknown.is_empty() {
            job.folder.hold(&unknown).map_err(local)?;
            reporter.warn(&format!(
                "the archive does not say whether the bans of {} clip(s) still stand, so each is held as \
                 {HOLD_PREFIX}LABEL; `tickreel list` shows them, and `tickreel release` ends one",
                unknown.len()
            ));
        }
        self.holds.extend(unknown.into_iter().map(|(demo, hold)| (demo.into(), vec![hold])));
        Ok(())
    }

    /// Fetches the demos, and reports each. What matters most comes first, in case that the disk fills.
    pub fn restore(
        &self,
        job: &Job<'_>,
        journal: &Journal,
        unclaimed: &[Unclaimed],
        reporter: &mut Reporter<'_>,
    ) -> Result<(), Error> {
        let mut order: Vec<_> = self.demos.values().collect();
        order.sort_by_key(|demo| (!self.holds.contains_key(demo.name), demo.fate(), Reverse(demo.name)));
        let to_fetch = order.iter().filter(|demo| !demo.is_left_out(job) && !job.root.join(demo.path).exists());
        let sizes = to_fetch.filter_map(|demo| Some(demo.objects.first()?.size));
        reporter.0(RestoreEvent::Fetching { total_bytes: sizes.fold(0, u64::saturating_add) });

        let mut fetcher = fetch::Fetcher { job, journal, unclaimed, fetched_bytes: 0, has_warned_of_room: false };
        let (mut lost, mut has_failed, mut unentered) = (Vec::new(), false, 0);
        for demo in order {
            let mut holds = self.holds.get(demo.name).cloned().unwrap_or_default();
            let outcome = outcome(fetcher.restore(demo, &mut holds, reporter))?;
            has_failed |= matches!(outcome, RestoreOutcome::Failed(_));
            unentered += usize::from(outcome == RestoreOutcome::Restored && demo.listed.is_none());
            if demo.is_expected() && job.root.join(demo.path).symlink_metadata().is_err() {
                lost.extend(demo.listed.map(|listed| (demo.path, listed)));
            }
            let was_pruned = demo.fate() == Fate::Pruned;
            reporter.tell(RestoredFile { holds, was_pruned, ..RestoredFile::new(demo.path, outcome) });
        }
        self.report_holds_without_demos(job, reporter);
        if unentered > 0 {
            reporter.warn(&format!(
                "{unentered} demo(s) are in no ledger yet, as after a crash; their server enters them at its next start"
            ));
        }
        match &job.options.losses_accepted_by {
            Some(_) if has_failed => reporter.warn("no loss is noted in the ledger, since some objects cannot be read"),
            Some(by) => {
                lost.iter().try_for_each(|(path, listed)| job.folder.accept_loss(path, listed, by)).map_err(local)?;
            }
            None if lost.is_empty() => {}
            None => reporter.warn(&format!(
                "`verify` reports {} demo(s) as vanished, until they are put back or --accept-losses notes their loss",
                lost.len()
            )),
        }
        Ok(())
    }

    /// Reports the held demos that no ledger or object names. They were still being written at the last push, so not even
    /// their subfolder is known.
    fn report_holds_without_demos(&self, job: &Job<'_>, reporter: &mut Reporter<'_>) {
        let known: HashSet<_> = self.demos.values().map(|demo| demo.name).collect();
        let is_here =
            |name: &str| tickreel_files::HOST_SUBFOLDERS.iter().any(|it| job.root.join(it).join(name).exists());
        let absent: BTreeSet<_> = self.holds.keys().filter(|name| !known.contains(name.as_str())).collect();
        for name in absent.into_iter().filter(|name| !is_here(name)) {
            let holds = self.holds[name].clone();
            reporter.tell(RestoredFile { holds, ..RestoredFile::new(name, RestoreOutcome::Expired) });
        }
    }
}
