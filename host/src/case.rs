//! Cases: a report or a ban, with a held stretch of a match and the evidence to file.
//!
//! A case is stored only as lines in the [journal](crate::journal), and is rebuilt from them whenever it is read. Whether
//! its demos are held is read from the holds themselves, so the two cannot disagree.

mod copy;
mod exhibit;
mod export;
mod link;
mod list;
mod open;
mod reading;
mod request;
mod search;
mod stretch;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::SystemTime,
};

use tickreel_files::{Access, NewFile};
use tickreel_format::signing::Hasher;
use tickreel_recorder::Evidence;

pub use self::{
    exhibit::Exhibit,
    export::CaseExport,
    link::CaseLink,
    list::Cases,
    open::{CaseOpening, OpenedCase},
    request::{CaseRequest, When},
    search::Candidate,
};
pub(crate) use self::{exhibit::rfc3339, reading::is_reading_hold};
use crate::{
    Attribution, Error, ErrorKind, Folder,
    journal::{Event, Line, Opened},
};

/// The subfolder with the evidence files of the cases that have no clip.
pub(crate) const FOLDER: &str = "cases";
/// The limit on a case's name, kind, subject, map and author.
pub(crate) const NAME_BYTES_MAX: usize = 1024;
/// The limit on a reason or a note.
pub(crate) const TEXT_BYTES_MAX: usize = 16 << 10;
/// How many of the warnings about opening a case the journal keeps.
const WARNINGS_MAX: usize = 16;

/// A report or a ban, as it stood when it was read from a [`Folder`].
///
/// Its name is also the name of the hold on its demos. Every text in it is raw, so escape it before showing it.
#[derive(Clone, Debug)]
pub struct Case {
    name: String,
    kind: String,
    is_private: bool,
    is_open: bool,
    /// The entry in `history` that last opened the case while it was not open.
    opening: usize,
    /// Never empty.
    exhibits: Vec<Exhibit>,
    history: Vec<CaseEntry>,
    held: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Case {
    /// The case's name, as it was first written. Letter case does not matter when it is looked up.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What opened the case: `report` for [`Folder::open_case`], and otherwise the offence's kind, such as `ban`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Whether the accusation is for staff only. The name of such a case is in no demo's file name, and in no export. A
    /// public ban under the same name makes the case public.
    pub fn is_private(&self) -> bool {
        self.is_private
    }

    /// Whether the case is open. [`Folder::close_case`] closes it, and so does releasing its hold.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Whom the case concerns, such as an account id; empty if it names nobody.
    pub fn subject(&self) -> &str {
        self.exhibit().subject()
    }

    /// When, by whom and why the case was opened.
    pub fn opening(&self) -> &CaseEntry {
        &self.history[self.opening]
    }

    /// The main exhibit, which is the first that has evidence, if any has.
    pub fn exhibit(&self) -> &Exhibit {
        self.exhibits.iter().find(|exhibit| exhibit.evidence().is_some()).unwrap_or(&self.exhibits[0])
    }

    /// All exhibits. There is one for each ban under this name, and one for each match that a stretch runs through.
    pub fn exhibits(&self) -> &[Exhibit] {
        &self.exhibits
    }

    /// Everything that was done with the case, oldest first. This includes its notes.
    pub fn history(&self) -> &[CaseEntry] {
        &self.history
    }

    /// What the moderator was warned of when the case was opened, such as that it has less than was asked for.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The links that the desk has made, each with the entry that made it, oldest first.
    #[doc(hidden)]
    pub fn links(&self) -> impl Iterator<Item = (&CaseEntry, &CaseLink)> {
        let made = self.history.iter().filter(|entry| entry.action == CaseAction::Linked);
        made.filter_map(|entry| Some((entry, entry.link()?)))
    }

    /// Whether one of the case's links has been revoked.
    #[doc(hidden)]
    pub fn is_revoked(&self, link: &CaseLink) -> bool {
        let revoked = self.history.iter().filter(|entry| entry.action == CaseAction::Revoked);
        revoked.filter_map(CaseEntry::link).any(|other| other.hash() == link.hash())
    }

    /// The demos that the case's hold protects now, by their paths inside the folder.
    pub fn held(&self) -> &[PathBuf] {
        &self.held
    }

    /// The exhibits' demos that the case's hold does not protect now. An open case should have none.
    pub fn unheld(&self) -> impl Iterator<Item = &Path> {
        self.exhibits.iter().flat_map(Exhibit::demos).filter(|demo| !self.held.iter().any(|held| held == demo))
    }
}

/// One thing that was done with a [`Case`].
#[derive(Clone, Debug)]
pub struct CaseEntry {
    action: CaseAction,
    time: SystemTime,
    attribution: Attribution,
    link: Option<Box<CaseLink>>,
}

impl CaseEntry {
    /// What was done.
    pub fn action(&self) -> CaseAction {
        self.action
    }

    /// When it was done, by the clock of the machine that did it.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// Who did it; empty if nobody was named.
    pub fn by(&self) -> &str {
        &self.attribution.by
    }

    /// The reason that was given or, for a note, its text.
    pub fn text(&self) -> &str {
        &self.attribution.reason
    }

    /// The link that was made or revoked.
    #[doc(hidden)]
    pub fn link(&self) -> Option<&CaseLink> {
        self.link.as_deref()
    }
}

/// What a [`CaseEntry`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CaseAction {
    /// The case was opened, or opened again, or another ban was added to it.
    Opened,
    /// More demos were put under its hold.
    Held,
    /// A note was added.
    Noted,
    /// A copy was made for the accused.
    Exported,
    /// Its hold was released, which closed it.
    Released,
    /// It was closed, which released its hold.
    Closed,
    /// The desk made a link by which the accused can download a copy.
    Linked,
    /// Such a link was revoked.
    Revoked,
}

impl CaseAction {
    /// The action's name in the journal and in JSON, such as `opened`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Opened => "opened",
            Self::Held => "held",
            Self::Noted => "noted",
            Self::Exported => "exported",
            Self::Released => "released",
            Self::Closed => "closed",
            Self::Linked => "linked",
            Self::Revoked => "revoked",
        }
    }
}

/// A case to enter, whose demos are held already.
#[derive(Clone, Debug)]
pub(crate) struct NewCase {
    pub name: String,
    pub kind: String,
    pub is_private: bool,
    pub attribution: Attribution,
    /// At least one. An offence whose clip has failed has one without evidence.
    pub exhibits: Vec<Exhibit>,
}

impl Folder {
    /// The folder that a host has made this demo in, if this process can write all that a case needs there. A folder that
    /// only looks like a host's, as what `push` writes does, is none: a hold in it would protect nothing.
    #[doc(hidden)]
    pub fn for_case_on(demo: &Path) -> Option<Self> {
        let folder = Self::around(demo).filter(|folder| folder.find(demo).is_ok())?;
        let can_add_to = |path: PathBuf| !path.exists() || tempfile::tempfile_in(path).is_ok();
        let can_append_to = |path: PathBuf| fs::File::options().append(true).open(path).is_ok();
        let is_writable = can_append_to(folder.lock_path())
            && (!folder.journal_path().exists() || can_append_to(folder.journal_path()))
            && [folder.path().into(), folder.holds_path(), folder.path().join(FOLDER)].into_iter().all(can_add_to);
        is_writable.then_some(folder)
    }

    /// Adds a note to a case, open or closed. The text must not be blank, or longer than 16 KiB.
    pub fn add_case_note(&self, name: &str, by: &str, text: &str) -> Result<Case, Error> {
        check_length("a note", text, TEXT_BYTES_MAX)?;
        if text.trim().is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "the note is empty"));
        }
        let case = self.case(name)?;
        let lock = self.lock()?;
        self.append_to_journal(&Line::new(&case.name, &Attribution::by(by).with_reason(text), Event::Noted))?;
        drop(lock);
        self.case(name)
    }

    /// Closes a case and releases its hold, so that its demos can be pruned. The case can still be read.
    ///
    /// The hold is released even if the disk has no room for the journal's line. That is an error, and the case then stays
    /// open without a hold until it is closed again.
    pub fn close_case(&self, name: &str, attribution: &Attribution) -> Result<Case, Error> {
        // Looked up before locking too, so that a missing folder gives "no case" and not an error about the lock.
        self.case(name)?;
        let lock = self.lock()?;
        let case = self.case(name)?;
        if !case.is_open && case.held.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, format!("the case \"{}\" is closed already", case.name)));
        }
        self.remove_holds(&case.name)?;
        self.remove_holds(&reading::hold_name(&case.name))?;
        let appended = self.append_to_journal(&Line::new(&case.name, attribution, Event::Closed));
        appended.map_err(|error| error.prefixed("its hold is released, but the case is still open"))?;
        drop(lock);
        self.case(name)
    }

    /// Enters a case in the journal, or adds to the open case of that name.
    ///
    /// It writes an evidence file for each exhibit that has evidence and no such file yet, and notes that in `case`. It
    /// does not read the journal, so a wave of bans costs the same in a folder of any age.
    pub(crate) fn enter_case(&self, case: &mut NewCase) -> Result<(), Error> {
        let _lock = self.lock()?;
        self.enter_case_locked(case, &[])
    }

    fn enter_case_locked(&self, case: &mut NewCase, warnings: &[String]) -> Result<(), Error> {
        for exhibit in case.exhibits.iter_mut().filter(|exhibit| exhibit.evidence_file.is_none()) {
            exhibit.evidence_file = exhibit.evidence.as_ref().map(|it| self.write_evidence(it)).transpose()?;
        }
        let kind = fit(&case.kind, NAME_BYTES_MAX);
        let warnings = warnings.iter().take(WARNINGS_MAX).map(|warning| fit(warning, NAME_BYTES_MAX)).collect();
        let opened = Opened { kind, private: case.is_private, exhibits: case.exhibits.clone(), warnings };
        self.append_to_journal(&Line::new(&case.name, &case.attribution, Event::Opened(opened)))
    }

    /// Writes an evidence file and gives its path inside the folder.
    fn write_evidence(&self, evidence: &Evidence) -> Result<String, Error> {
        let (inside, text) = evidence_file(evidence);
        let path = self.path().join(&inside);
        let write = || {
            if tickreel_files::read_small(&path).is_ok_and(|stored| stored == text.as_bytes()) {
                return Ok(());
            }
            fs::create_dir_all(self.path().join(FOLDER))?;
            let mut file = NewFile::create_or_resume(&path, Access::USUAL)?;
            file.write_all(text.as_bytes())?;
            file.commit()
        };
        write().map_err(Error::io("write it", &path)).map(|()| inside)
    }
}

/// The path inside the folder, and the content, of a case's evidence file. It is named after its content and never after
/// the case, since `push` copies it to places where others may see its name.
pub(crate) fn evidence_file(evidence: &Evidence) -> (String, String) {
    let text = format!("{}\n", evidence.to_json());
    let hash = Hasher::new("evidence file").part(text.as_bytes()).finish().to_string();
    (format!("{FOLDER}/{}-{}.json", &evidence.recording_id().to_string()[..10], &hash[..16]), text)
}

/// Cuts a text that comes from a game, which cannot be asked for a shorter one.
pub(crate) fn fit(text: &str, bytes_max: usize) -> String {
    text[..text.floor_char_boundary(bytes_max)].into()
}

/// Refuses a text that a person has typed, so that its end is not lost unnoticed.
fn check_length(what: &str, text: &str, bytes_max: usize) -> Result<(), Error> {
    if text.len() <= bytes_max {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Invalid, format!("{what} can have {bytes_max} bytes, and this has {}", text.len())))
}
