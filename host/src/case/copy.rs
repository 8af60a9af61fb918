//! Opens a case on a match that cannot be held where it is, by keeping a copy of the stretch.

use std::{
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::SystemTime,
};

use tickreel_files::NewFile;
use tickreel_format::signing::Hasher;
use tickreel_player::{Demo, Edit, PartSource};
use tickreel_review::{clock::Place, words};

use super::{
    CaseRequest, Exhibit, OpenedCase, When,
    export::{unreadable, verify_copy},
    reading::Piece,
    request::Target,
    search::{AFTER, BEFORE},
    stretch::{self, Stretch},
};
use crate::{
    Error, ErrorKind, Folder,
    names::{Namer, Subfolder},
};

impl Folder {
    /// Opens a case on `demo`, which may be anywhere, and keeps a copy of the stretch in this folder's `evidence`.
    ///
    /// The request must be [`of_match`](CaseRequest::of_match), with no clock times. Its path is not opened, but kept as the
    /// exhibit's [`origin`](Exhibit::origin). The copy has every audience, and only its owner can read it. The evidence is
    /// made from `demo`, so it matches both. If the case cannot be opened, no copy stays.
    #[doc(hidden)]
    pub fn open_case_on_copy(&self, request: &CaseRequest, demo: &Demo) -> Result<OpenedCase, Error> {
        let invalid = |message| Error::new(ErrorKind::Invalid, message);
        request.check()?;
        let Target::Match(origin) = &request.target else { return Err(invalid("a copy needs a match")) };
        self.check_name_is_free(&request.name)?;
        let tick = |when: &When| match &when.place {
            Place::Moment(moment) => Ok(moment.tick_in(demo)),
            Place::Wall(_) => Err(invalid("a copy needs ticks, or times from the match's start")),
        };
        let (moment, rate) = (tick(&request.at)?, demo.header().tick_rate());
        let from = request.from.as_ref().map_or(Ok(moment.saturating_sub(rate.ticks_in(BEFORE))), tick)?;
        let to = request.to.as_ref().map_or(Ok(moment.saturating_add(rate.ticks_in(AFTER))), tick)?;
        let ticks = demo.ticks().filter(|ticks| ticks.contains(&moment) && (from..=to).contains(&moment));
        let ticks = ticks.ok_or_else(|| invalid("the moment is outside the match or the stretch"))?;
        let wanted = from.max(*ticks.start())..=to.min(*ticks.end());
        let subject = request.subject.as_deref().unwrap_or_default();
        let exhibit = stretch::exhibit(&Piece { demo: demo.clone(), ticks }, &wanted, moment, subject)?;
        let warnings = shortfall(&wanted, &exhibit);

        let mut files = Vec::new();
        let opened = self.write_copy(&request.name, demo, &exhibit, &mut files).and_then(|()| {
            let exhibits = vec![exhibit.copied(origin, &files)];
            self.enter_report(request, Stretch { exhibits, missing: Vec::new() }, warnings)
        });
        // The case may be in the journal even after an error, if only reading it back has failed.
        let is_copy = |demo: &Path| files.iter().any(|file| file.ends_with(demo));
        let is_unused = |cases: super::Cases| !cases.all().iter().flat_map(|case| case.exhibit().demos()).any(is_copy);
        if opened.is_err() && self.cases_named(&request.name).is_ok_and(is_unused) {
            for file in &files {
                self.unhold(&request.name, &[words::file_name(file).to_string()]);
                let _ = fs::remove_file(file);
            }
        }
        opened
    }

    /// Writes the parts that the exhibit's ticks touch, and adds each to `files` once it is there.
    fn write_copy(&self, name: &str, demo: &Demo, exhibit: &Exhibit, files: &mut Vec<PathBuf>) -> Result<(), Error> {
        let (evidence, ticks) = exhibit.evidence().zip(exhibit.ticks()).expect("a stretch's exhibit has evidence");
        let folder = self.subfolder(Subfolder::Evidence);
        self.prepare()?;
        tickreel_files::remove_abandoned(&folder);
        let mut namer = Namer { server: "copy".into(), count: distinct_count(name) };
        let first = PartSource::file(folder.join(namer.next(exhibit.time(), exhibit.map(), evidence.recording_id())));
        for part in Edit::new().cut(ticks).for_evidence(evidence).parts(demo).map_err(unreadable)? {
            let path = first.path_of_part(part.number());
            let mut file = NewFile::create_private(&path).map_err(Error::io("create it", &path))?;
            part.write(&mut file).map_err(unreadable)?;
            file.commit().map_err(Error::io("write it", &path))?;
            files.push(path);
        }
        verify_copy(&files.iter().map(PartSource::file).collect::<Vec<_>>(), evidence).map(drop)
    }
}

/// A number that keeps apart the names of two cases' copies of one moment, without a lock while they are written.
fn distinct_count(case: &str) -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let hash = Hasher::new("copy").part(case.as_bytes()).part(&now.to_le_bytes()).finish();
    hash.as_bytes()[..3].iter().fold(0, |count, byte| count << 8 | u64::from(*byte))
}

/// A warning for each end of the stretch that the evidence lacks, as it does beyond a break in a recovered demo.
fn shortfall(wanted: &RangeInclusive<u64>, exhibit: &Exhibit) -> Vec<String> {
    let covered: rangemap::RangeInclusiveSet<u64> = exhibit.ticks().into_iter().collect();
    covered.gaps(wanted).map(stretch::lack).collect()
}
