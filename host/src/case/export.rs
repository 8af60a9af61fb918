//! Writes the zip that the accused is given.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, BufWriter, Seek, Write},
    ops::RangeInclusive,
    path::Path,
    time::SystemTime,
};

use tickreel_player::{Checks, Demo, Edit, Edited, Evidence, PartSource, Report, case_evidence, verify_match};
use tickreel_review::{
    Trust,
    export::{EVIDENCE_NAME, ExportWriter},
    page::{FileNames, Options, Page},
    transcript::Audiences,
    words,
};

use super::{Case, Exhibit};
use crate::{
    Attribution, Error, ErrorKind, Folder,
    journal::{Event, Line},
    names,
};

/// How many audiences a warning lists.
const LABELS_NAMED_MAX: usize = 16;
const PAGE_NAME: &str = "report.html";
/// What the first part is called if its own name would give a private case away.
const NEUTRAL_NAME: &str = "match.reel";

/// What [`Folder::export_case`] wrote.
#[derive(Clone, Debug)]
pub struct CaseExport {
    files: Vec<String>,
    ticks: RangeInclusive<u64>,
    warnings: Vec<String>,
    pub(super) exhibit: Exhibit,
    /// The last tick of which the zip has anything, if only a hash, and what the server's clock said then.
    pub(super) last_tick: u64,
    pub(super) last_time: SystemTime,
}

impl CaseExport {
    /// The names of the zip's entries.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// The ticks that the copy shows. They are the exhibit's, widened back to a keyframe and on to the end of a segment.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.ticks.clone()
    }

    /// Sentences for the moderator to read before passing the zip on. They are raw text.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// The cut and redacted parts, in a temporary folder. The page is made from these, so it cannot show more than they hold.
struct Copies {
    parts: Vec<PartSource>,
    edited: Edited,
    folder: tempfile::TempDir,
}

impl Folder {
    /// Writes one of a case's exhibits as a zip for the accused: the demos, cut to the stretch and without their non-public
    /// audiences, `evidence.json` and `report.html`. It needs no key, and is entered in the journal.
    ///
    /// The zip has no reason, note, author or path, and no private case's name. It fails if the demos are gone, as they may
    /// be once the case is closed, or no longer match the evidence. `output` may then hold part of a zip.
    pub fn export_case(
        &self,
        case: &Case,
        exhibit: &Exhibit,
        attribution: &Attribution,
        output: impl Write + Seek,
    ) -> Result<CaseExport, Error> {
        let unexportable = |error: Error| error.prefixed(&format!("the case \"{}\" cannot be exported", case.name));
        let mut export = self.write_export(case, exhibit, output).map_err(unexportable)?;
        let line = Line::new(&case.name, attribution, Event::Exported);
        if let Err(error) = self.lock().and_then(|_lock| self.append_to_journal(&line)) {
            export.warnings.push(format!("the export is not in the journal: {error}"));
        }
        Ok(export)
    }

    fn write_export(&self, case: &Case, exhibit: &Exhibit, output: impl Write + Seek) -> Result<CaseExport, Error> {
        let Some((filed, ticks)) = exhibit.evidence().zip(exhibit.ticks()) else {
            let message = "it has no evidence, since its clip was not saved; open it again on the match";
            return Err(Error::new(ErrorKind::NotFound, message));
        };
        let demo = self.open_exhibit(exhibit)?;
        let copies = copy(&demo, &ticks, self.is_named_after_private_case(case, exhibit)?)?;
        let report = verify_copy(&copies.parts, filed)?;
        let evidence = match filed.path() {
            None => filed.clone(),
            // A ban's evidence has the clip's path on the server under its signature. Evidence for the same chunks that is
            // made anew has none, and the copy still matches the one that was filed.
            Some(_) => {
                let moment = exhibit.moment().unwrap_or(*ticks.end()).clamp(*ticks.start(), *ticks.end());
                let subject = Some(exhibit.subject()).filter(|subject| !subject.is_empty());
                case_evidence(&demo, ticks.clone(), moment, subject).map_err(unreadable)?
            }
        };
        let title = if case.is_private { "A copy for an appeal".into() } else { case.name.clone() };
        let files = write_zip(&copies, &evidence, title, output)
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot write the zip: {error}")).with_source(error))?;
        let mut warnings = Vec::new();
        if copies.edited.holds_earlier_keyframe() {
            warnings.push(words::EARLIER_KEYFRAME.into());
        }
        let labels: BTreeSet<_> =
            report.withheld().iter().filter_map(|part| part.audience()).map(|it| it.label()).collect();
        let telling: Vec<_> = labels.into_iter().filter(|label| *label != "staff").take(LABELS_NAMED_MAX).collect();
        if !telling.is_empty() {
            warnings.push(format!(
                "the copy shows when these audiences had records, and their labels, which may name players: {}",
                telling.join(", ")
            ));
        }
        if demo.header().signer().is_none() {
            warnings.push("the demo is not signed, so only evidence that was filed elsewhere can vouch for it".into());
        }
        let ticks = copies.edited.ticks().unwrap_or(ticks);
        let last_tick = report.withheld().iter().map(|part| *part.ticks().end()).fold(*ticks.end(), u64::max);
        let last_time = demo.wall_time_of(last_tick).unwrap_or_else(SystemTime::now);
        Ok(CaseExport { files, ticks, warnings, exhibit: exhibit.clone(), last_tick, last_time })
    }

    /// The files stay open, so pruning cannot take those of a closed case away during the export.
    fn open_exhibit(&self, exhibit: &Exhibit) -> Result<Demo, Error> {
        let open = |inside: &Path| {
            let path = self.path().join(inside);
            if !path.exists() {
                return Err(Error::new(ErrorKind::NotFound, format!("{} is gone", path.display())).with_path(&path));
            }
            PartSource::open(&path).map_err(|error| unreadable(error).prefixed(&path.display().to_string()))
        };
        let parts: Vec<_> = exhibit.demos().map(open).collect::<Result<_, _>>()?;
        let demo = Demo::from_parts(parts).map_err(unreadable)?;
        match demo.strays().first() {
            Some(stray) => Err(Error::new(ErrorKind::Io, stray).with_path(stray.path())),
            None => Ok(demo),
        }
    }

    /// Whether a demo's name holds this private case's name, or is labelled with another's. A clip that an operator or an
    /// earlier release has named can be.
    fn is_named_after_private_case(&self, case: &Case, exhibit: &Exhibit) -> Result<bool, Error> {
        let first = exhibit.demos().next().and_then(Path::file_name).unwrap_or_default();
        let file = first.to_string_lossy().to_lowercase();
        let label = |case: &Case| names::slug(&case.name).to_lowercase();
        let is_label = |other: &Case| other.is_private && file.contains(&format!("_{}_", label(other)));
        Ok((case.is_private && file.contains(&label(case))) || self.cases()?.all().iter().any(is_label))
    }
}

/// Verifies a copy, and fails unless it matches the evidence.
pub(super) fn verify_copy(parts: &[PartSource], evidence: &Evidence) -> Result<Report, Error> {
    let report = verify_match(parts, &Checks::new().evidence(evidence.clone())).map_err(unreadable)?;
    if let Some(failure) = report.checks().iter().find_map(|check| check.failure()) {
        return Err(Error::new(ErrorKind::Io, format!("its demo does not match its evidence: {failure}")));
    }
    Ok(report)
}

pub(super) fn unreadable(error: tickreel_player::Error) -> Error {
    Error::new(ErrorKind::Io, &error).with_source(error)
}

fn copy(demo: &Demo, ticks: &RangeInclusive<u64>, hides_name: bool) -> Result<Copies, Error> {
    let folder = tempfile::tempdir().map_err(Error::io("make a temporary folder", &std::env::temp_dir()))?;
    let own_name = demo.part_sources().first().filter(|_| !hides_name).map(PartSource::first_path);
    let first = folder.path().join(own_name.as_deref().and_then(Path::file_name).unwrap_or(NEUTRAL_NAME.as_ref()));
    let mut parts = Vec::new();
    let mut all = Vec::new();
    for part in Edit::new().cut(ticks.clone()).redact().parts(demo).map_err(unreadable)? {
        let path = PartSource::file(&first).path_of_part(part.number());
        let file = File::create_new(&path).map_err(Error::io("create it", &path))?;
        all.push(part.write(BufWriter::new(file)).map_err(unreadable)?);
        // Under its bare name, so that no message on the page can have the temporary folder's path.
        parts.push(PartSource::new(path.file_name().unwrap_or_default(), PartSource::file(&path)));
    }
    let edited = all.into_iter().reduce(Edited::followed_by).expect("an edit has at least one part");
    Ok(Copies { parts, edited, folder })
}

/// Returns the names of the entries.
fn write_zip(
    copies: &Copies,
    evidence: &Evidence,
    title: String,
    output: impl Write + Seek,
) -> io::Result<Vec<String>> {
    let mut zip = ExportWriter::new(output);
    let mut files: Vec<String> = copies.parts.iter().map(|part| part.path().display().to_string()).collect();
    for name in &files {
        io::copy(&mut File::open(copies.folder.path().join(name))?, &mut zip.file(name)?)?;
    }
    writeln!(zip.file(EVIDENCE_NAME)?, "{}", evidence.to_json())?;
    write_page(&copies.parts, evidence, title, &mut zip.file(PAGE_NAME)?)?;
    zip.finish()?.flush()?;
    files.extend([EVIDENCE_NAME.into(), PAGE_NAME.into()]);
    Ok(files)
}

/// The page trusts nothing, since nothing inside a zip vouches for that zip. It gives the evidence as a claim.
fn write_page(parts: &[PartSource], evidence: &Evidence, title: String, out: &mut impl Write) -> io::Result<()> {
    let trust = Trust::default();
    let report = verify_match(parts, &trust.checks_with_claim(Some(evidence))).map_err(io::Error::other)?;
    let demo = Demo::from_parts(parts.iter().cloned()).map_err(io::Error::other)?;
    // Only the zip as a whole is checked against the moment in its evidence. Its name is not known here.
    let files = FileNames { demo: "THE_ZIP".into(), has_other_parts: false, evidence: None, secret_key: None };
    // The reason is left out, since it may name a reporter or tell how a cheat was detected.
    let options = Options { title: Some(title), ..Options::default() };
    let page = Page { files, report: &report, trust: &trust, demo: Some(&demo), options };
    page.write(out, &mut Audiences::new(&[])).map(drop)
}
