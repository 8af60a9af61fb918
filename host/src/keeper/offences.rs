//! The keeper's part in a ban: it completes the evidence, writes it to a file, and enters the case.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use tickreel_files::{sync_file, sync_folder};
use tickreel_player::{Checks, Demo, FileSource, Verdict, verify};
use tickreel_recorder::Evidence;

use crate::{
    Attribution, Error, ErrorKind, Exhibit, Folder, HostEvent, SavedClip, Trouble, case::NewCase, event::Reporter,
    offence::Facts,
};

/// Works on one offence.
pub(super) struct Filing<'a> {
    folder: &'a Folder,
    reporter: &'a Reporter,
    clip: &'a SavedClip,
    facts: &'a Facts,
}

impl<'a> Filing<'a> {
    /// `None` for a clip that is no offence's.
    pub fn new(folder: &'a Folder, reporter: &'a Reporter, clip: &'a SavedClip) -> Option<Self> {
        Some(Self { folder, reporter, clip, facts: clip.facts()? })
    }

    /// Files an offence whose clip is sealed.
    pub fn with_clip(&self, evidence: Evidence) {
        let demo = evidence.path().map(Path::to_owned).unwrap_or_default();
        if self.clip.time().is_none()
            && let Some(time) = Demo::open_file(&demo).ok().and_then(|demo| demo.wall_time_of(self.facts.tick))
        {
            self.clip.set_time(time);
        }
        let evidence = self.clip.complete(self.facts, evidence, self.folder.config().secret_key());
        let file = demo.with_extension("json");
        let written = write_new(&file, &format!("{}\n", evidence.to_json())).map_err(Error::io("write it", &file));
        // The clip is safe and the game gets its evidence, with or without this copy.
        let file = written.map_err(|error| self.reporter.trouble(Trouble::Folder, error)).ok().map(|()| file);
        self.enter(vec![self.exhibit().with_evidence(evidence.clone(), &[demo], file.as_deref())]);
        self.conclude(evidence, file);
    }

    /// Holds the parts of the match that have the offence, and files it with evidence of those.
    pub fn with_match(&self) -> Result<(), Error> {
        let Facts { offence, recording, tick, wanted_ticks, .. } = self.facts;
        let stretch =
            self.folder.hold_stretch(&offence.hold, *recording, wanted_ticks.clone(), *tick, &offence.subject);
        let mut exhibits = stretch?.exhibits;
        let main = &mut exhibits[0];
        self.check_unsigned_end(main)?;
        let found =
            main.evidence.take().ok_or_else(|| Error::new(ErrorKind::NotFound, "no match file has its moment"))?;
        let evidence = self.clip.complete(self.facts, found, self.folder.config().secret_key());
        main.evidence = Some(evidence.clone());
        self.clip.set_time(main.time());
        let file = self.enter(exhibits);
        self.conclude(evidence, file);
        Ok(())
    }

    /// Enters the case of an offence that has no evidence.
    pub fn without_evidence(&self) {
        self.enter(vec![self.exhibit()]);
    }

    /// The server is about to sign for what it has read from the disk. No signature covers the end of an unsealed
    /// demo, so that is checked with the secret key.
    fn check_unsigned_end(&self, exhibit: &Exhibit) -> Result<(), Error> {
        let Some((key, part)) = self.folder.config().secret_key().zip(exhibit.demos().last()) else { return Ok(()) };
        let path = self.folder.path().join(part);
        let check = || {
            let source = FileSource::open(&path)?;
            Ok::<_, tickreel_player::Error>(verify(&source, &Checks::new().key(key.clone()))?.verdict())
        };
        if Demo::open_file(&path)
            .is_ok_and(|demo| demo.final_hash().is_some() && demo.header().signer() == Some(key.public_key()))
        {
            return Ok(());
        }
        match check() {
            Ok(Verdict::Whole | Verdict::Incomplete | Verdict::Unfinished) => Ok(()),
            _ => {
                let message = format!("{} does not verify with this server's key", path.display());
                Err(Error::new(ErrorKind::Io, message).with_path(&path))
            }
        }
    }

    fn exhibit(&self) -> Exhibit {
        let Facts { offence, map, tick, .. } = self.facts;
        let time = self.clip.time().unwrap_or_else(SystemTime::now);
        Exhibit::new(&offence.subject, map.as_deref().unwrap_or_default(), time, Some(*tick))
    }

    /// Enters the case, and gives the evidence file of its first exhibit.
    fn enter(&self, exhibits: Vec<Exhibit>) -> Option<PathBuf> {
        let offence = &self.facts.offence;
        let mut case = NewCase {
            name: offence.hold.clone(),
            kind: offence.kind.clone(),
            is_private: !offence.audience.is_public(),
            attribution: Attribution::by(&offence.by).with_reason(&offence.reason),
            exhibits,
        };
        if let Err(error) = self.folder.enter_case(&mut case) {
            let message = format_args!("\"{}\" is missing from the list of cases: {error}", offence.hold);
            self.reporter.trouble(Trouble::Folder, message);
        }
        Some(self.folder.path().join(case.exhibits.first()?.evidence_file()?))
    }

    fn conclude(&self, evidence: Evidence, file: Option<PathBuf>) {
        if self.clip.resolve(Ok(evidence), file) {
            self.reporter.tell(HostEvent::Clip(self.clip.clone()));
        }
    }
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    let written = file.write_all(text.as_bytes()).and_then(|()| sync_file(&file));
    written.inspect_err(|_| _ = fs::remove_file(path))?;
    path.parent().map_or(Ok(()), sync_folder)
}
