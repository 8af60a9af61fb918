//! Restores the evidence files of bans and cases.

use std::{collections::BTreeSet, io::Write};

use tickreel_files::{self as files, Access, NewFile};
use tickreel_format::Evidence;
use tickreel_host::archive::{DemoName, Journal, Rebuild};
use tickreel_player::Demo;

use super::{
    Job, RestoreOutcome, RestoredFile,
    contents::{Contents, Object},
    demos::Plan,
    download::{Setback, is_there, outcome},
    key, local,
    report::Reporter,
};
use crate::Error;

/// The evidence of a case that the journal does not have, so that nothing says whether it is open.
pub(super) struct Unclaimed {
    /// The evidence file's name without its extension.
    pub name: String,
    evidence: Evidence,
}

impl Unclaimed {
    pub fn has_ticks_of(&self, demo: &Demo) -> bool {
        let ticks = self.evidence.ticks().zip(demo.ticks());
        self.evidence.recording_id() == demo.header().recording_id()
            && ticks.is_some_and(|(case, own)| case.start() <= own.end() && own.start() <= case.end())
    }
}

/// One evidence file, which the archive has as an object, in its journal, or both.
struct Wanted<'a> {
    path: &'a str,
    objects: &'a [Object],
    journaled: Option<&'a Evidence>,
    /// The access for a file that is made from the journal.
    journal_access: Access,
}

/// Restores the evidence files of the planned clips and recordings, and gives those of the cases that the journal lacks.
pub(super) fn restore(
    job: &Job<'_>,
    contents: &Contents,
    plan: &Plan<'_>,
    journal: &Journal,
    journal_access: Access,
    reporter: &mut Reporter<'_>,
) -> Result<Vec<Unclaimed>, Error> {
    let mut unclaimed = Vec::new();
    let paths: BTreeSet<_> = contents.files.keys().chain(journal.evidence().keys()).collect();
    for path in paths {
        let Some((subfolder, name)) = path.split_once('/').filter(|(folder, name)| key::is_file(folder, name)) else {
            continue;
        };
        let Some(stem) = name.strip_suffix(".json") else { continue };
        let objects = contents.files.get(path).map_or(&[][..], Vec::as_slice);
        let journaled = journal.evidence().get(path);
        let is_case = subfolder == "cases";
        let is_wanted = if is_case {
            journaled.is_some() || job.options.servers.is_empty() || plan.recordings.contains(&stem[..10])
        } else {
            // An evidence file goes with its clip. It stays if the clip is lost, as what is left of a ban that may stand.
            let clip = plan.demos.get(format!("{subfolder}/{stem}.reel").as_str());
            clip.is_some_and(|clip| !clip.is_left_out(job) && !clip.is_gone_for_good())
        };
        if !is_wanted {
            continue;
        }
        if is_case {
            job.folder.prepare_for_cases().map_err(local)?;
        }
        let restored = restore_one(job, &Wanted { path, objects, journaled, journal_access }, stem);
        let restored = restored.map(|(outcome, evidence)| {
            unclaimed.extend((is_case && journaled.is_none()).then(|| Unclaimed { name: stem.into(), evidence }));
            outcome
        });
        reporter.tell(RestoredFile::new(path, outcome(restored)?));
    }
    if !unclaimed.is_empty() {
        reporter.warn(&format!(
            "the journal lacks {} case(s) whose evidence is there, so their matches are held as restored-case-FILE",
            unclaimed.len()
        ));
    }
    Ok(unclaimed)
}

fn restore_one(job: &Job<'_>, wanted: &Wanted<'_>, stem: &str) -> Result<(RestoreOutcome, Evidence), Setback> {
    let path = job.root.join(wanted.path);
    let check = |bytes: &[u8]| {
        let evidence = Evidence::parse(bytes).ok()?;
        // The journal's copy of a ban's evidence need not name the clip's path as the file does.
        let is_as_journaled = wanted.journaled.is_none_or(|own| {
            let facts = |it: &Evidence| (it.start_link(), it.end_link(), it.final_hash(), it.ticks(), it.moment());
            facts(own) == facts(&evidence) && own.subject() == evidence.subject()
        });
        let fits_its_name = match DemoName::parse(&format!("{stem}.reel")) {
            Some(clip) => evidence.recording_id().to_string().starts_with(clip.recording),
            None => Rebuild::case_file(&evidence).0 == wanted.path,
        };
        (is_as_journaled && fits_its_name).then_some(evidence)
    };
    if is_there(&path)? {
        let evidence = check(&files::read_small(&path).map_err(Setback::at(&path))?);
        let other = || Setback::damaged("the folder has other bytes under this name, which are never overwritten");
        return Ok((RestoreOutcome::Present, evidence.ok_or_else(other)?));
    }
    let write = |bytes: &[u8], access| {
        let mut file = NewFile::create_or_resume(&path, access)?;
        file.write_all(bytes).and_then(|()| file.commit())
    };
    for object in wanted.objects.iter().filter(|object| object.size <= tickreel_text::FILE_BYTES_MAX as u64) {
        let bytes =
            job.store.read_whole(&object.key, object.size).map_err(|error| Setback::unreadable(object, error))?;
        if let Some(evidence) = check(&bytes) {
            write(&bytes, job.access(&object.key, &path)).map_err(Setback::at(&path))?;
            return Ok((RestoreOutcome::Restored, evidence));
        }
    }
    // The journal has a copy, which stands in for an object that has expired or was never uploaded.
    match wanted.journaled.filter(|_| wanted.objects.is_empty()) {
        Some(evidence) => {
            write(Rebuild::case_file(evidence).1.as_bytes(), wanted.journal_access).map_err(Setback::at(&path))?;
            Ok((RestoreOutcome::Restored, evidence.clone()))
        }
        None => Err(Setback::damaged("its object is not the evidence that its name or the journal says")),
    }
}
