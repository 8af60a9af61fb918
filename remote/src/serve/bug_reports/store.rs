//! The bug reports in the desk's folder. They are read anew for each page, so an operator may also delete them by hand.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use jiff::Timestamp;
use sha2::{Digest as _, Sha256};
use tickreel_files::{self as files, NewFile};
use tickreel_format::Digest;
use tickreel_text::printable;

use super::facts::{FACTS_BYTES_MAX, Facts};
use crate::serve::{lock, site::owner_only};

/// The most that the desk keeps. When it is reached, a new report is refused and no old one is deleted.
pub const REPORTS_MAX: usize = 500;
pub const TOTAL_BYTES_MAX: u64 = 4 << 30;
const ID_DIGITS: usize = 32;

#[derive(Clone)]
pub struct Report {
    /// The start of the file's hash, so a file that is added twice is kept once.
    pub id: String,
    pub bytes: u64,
    /// The error says why they cannot be read. Such a report is still listed, so that it can be removed.
    pub facts: Result<Facts, String>,
}

pub struct Store {
    folder: PathBuf,
    log: PathBuf,
    /// Held during each change, so that two uploads cannot both take the last room.
    changing: Mutex<()>,
}

impl Store {
    pub fn new(state: &Path) -> Self {
        Self { folder: state.join("bug-reports"), log: state.join("bug-reports.log"), changing: Mutex::default() }
    }

    /// Where the recording of a report is.
    pub fn path_of(&self, report: &Report) -> PathBuf {
        self.path(&report.id, "reel")
    }

    fn path(&self, id: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{id}.{extension}"))
    }

    /// `id` may be anything that a URL had.
    pub fn get(&self, id: &str) -> Option<Report> {
        if id.len() != ID_DIGITS || !id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return None;
        }
        let bytes = fs::metadata(self.path(id, "reel")).ok().filter(fs::Metadata::is_file)?.len();
        let mut json = Vec::new();
        let file = File::open(self.path(id, "json"));
        let read = file.and_then(|file| file.take(FACTS_BYTES_MAX as u64 + 1).read_to_end(&mut json));
        let facts = read.map_err(|error| format!("cannot read it: {error}")).and_then(|_| Facts::parse(&json));
        Some(Report { id: id.into(), bytes, facts: facts.map_err(|cause| format!("{id}.json: {cause}")) })
    }

    /// All reports, the newest first.
    pub fn all(&self) -> io::Result<Vec<Report>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let name = entry?.file_name();
            all.extend(name.to_str().and_then(|name| self.get(name.strip_suffix(".reel")?)));
        }
        all.sort_by_cached_key(|it| (Reverse(it.facts.as_ref().map_or(u64::MAX, |facts| facts.added)), it.id.clone()));
        Ok(all)
    }

    /// Keeps a recording, and gives its id. `None` if there is no room. One that is here already stays as it is.
    pub fn add(&self, recording: &[u8], facts: &Facts) -> io::Result<Option<String>> {
        let id = Digest::from_bytes(Sha256::digest(recording).into()).to_string()[..ID_DIGITS].to_owned();
        let _changing = lock(&self.changing);
        let (own, others): (Vec<_>, Vec<_>) = self.all()?.into_iter().partition(|report| report.id == id);
        let bytes = recording.len() as u64;
        if own.iter().any(|own| own.facts.is_ok() && own.bytes == bytes) {
            return Ok(Some(id));
        }
        if others.len() >= REPORTS_MAX || others.iter().map(|it| it.bytes).sum::<u64>() + bytes > TOTAL_BYTES_MAX {
            return Ok(None);
        }
        fs::create_dir_all(&self.folder)?;
        files::remove_abandoned(&self.folder);
        // A crash or an edit may have left half of this report.
        self.delete(&id)?;
        let mut file = NewFile::create_private(&self.path(&id, "reel"))?;
        file.write_all(recording)?;
        // The log comes first, so that no report is here without its entry.
        self.enter(&facts.by, &format!("added {id}"))?;
        file.commit()?;
        self.write_facts(&id, facts).inspect_err(|_| drop(self.delete(&id)))?;
        Ok(Some(id))
    }

    /// The files go before the log is written, so that a report can be removed from a full disk.
    pub fn remove(&self, id: &str, author: &str) -> io::Result<()> {
        let _changing = lock(&self.changing);
        if self.get(id).is_some() {
            self.delete(id)?;
            if let Err(error) = self.enter(author, &format!("removed {id}")) {
                let log = self.log.display();
                tracing::warn!(target: "tickreel", "{log}: cannot enter that {author} removed {id}: {error}");
            }
        }
        Ok(())
    }

    /// Sets [`Facts::folder`] and [`Facts::unmatched_since`], unless the report has been removed meanwhile.
    pub fn set_whereabouts(&self, id: &str, folder: String, unmatched_since: Option<u64>) -> io::Result<()> {
        let _changing = lock(&self.changing);
        let Some(Report { facts: Ok(facts), .. }) = self.get(id) else { return Ok(()) };
        self.write_facts(id, &Facts { folder, unmatched_since, ..facts })
    }

    fn write_facts(&self, id: &str, facts: &Facts) -> io::Result<()> {
        let next = self.folder.join(".next");
        let mut file = owner_only().write(true).create(true).truncate(true).open(&next)?;
        file.write_all(&facts.to_bytes()).and_then(|()| files::sync_file(&file))?;
        drop(file);
        files::replace(&next, &self.path(id, "json")).and_then(|()| files::sync_folder(&self.folder))
    }

    /// The recording goes last, since only it makes a report show in the list.
    fn delete(&self, id: &str) -> io::Result<()> {
        ["json", "reel"].into_iter().try_for_each(|extension| match fs::remove_file(self.path(id, extension)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }

    /// Adds a line to the log. It names no player, so that removing a report leaves nothing of them behind.
    fn enter(&self, author: &str, deed: &str) -> io::Result<()> {
        let mut log = owner_only().append(true).create(true).open(&self.log)?;
        log.write_all(format!("{:.0} {}: {deed}\n", Timestamp::now(), printable(author)).as_bytes())?;
        files::sync_file(&log)
    }
}

/// The time in the form that [`Facts`] has.
pub fn now() -> u64 {
    Timestamp::now().as_second().try_into().unwrap_or_default()
}
