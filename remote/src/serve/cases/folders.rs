//! The folders that have cases: those of the hosts in the served folder, and the desk's own, with its copies.

use std::{
    io,
    path::{Path, PathBuf},
};

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use tickreel_files as files;
use tickreel_host::{Case, Config, ErrorKind, Exhibit, Folder};

use crate::serve::refusal::{Refusal, UNAVAILABLE};

/// What stands for the desk's own folder in a [`CaseKey`]. No host's folder has this name, since none is hidden.
pub(in crate::serve) const OWN: &str = ".desk";
const NO_CASE: Refusal = Refusal(StatusCode::NOT_FOUND, "there is no such case");

/// Names a case in a URL. Two hosts' folders may each have a case of one name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::serve) struct CaseKey {
    /// The path of a host's folder in the served one, or [`OWN`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    pub name: String,
}

impl CaseKey {
    /// The address of one of the case's pages or actions, from the staff path.
    pub fn url(&self, page: &str) -> String {
        format!("cases/{page}?{}", serde_urlencoded::to_string(self).unwrap_or_default())
    }
}

/// A case, and where it is.
#[derive(Clone)]
pub(in crate::serve) struct Filed {
    pub key: CaseKey,
    pub folder: Folder,
    pub case: Case,
}

impl Filed {
    /// Reads the cases of the folder with this key, and notes what may have hidden some. `None` if none can be read.
    pub fn read_all(key: &str, folder: &Folder, problems: &mut Vec<String>) -> Option<Vec<Self>> {
        let cases = folder.cases().map_err(|error| problems.push(error.to_string())).ok()?;
        problems.extend(cases.problems().iter().map(ToString::to_string));
        let filed = |case: &Case| Self {
            key: CaseKey { folder: key.into(), name: case.name().into() },
            folder: folder.clone(),
            case: case.clone(),
        };
        Some(cases.all().iter().map(filed).collect())
    }

    /// Where the case is, in words that tell it from another folder's case of the same name.
    pub fn place(&self) -> String {
        match &*self.key.folder {
            OWN => "The desk's own folder".into(),
            "" => "The game server's folder".into(),
            folder => format!("Folder {folder}"),
        }
    }

    /// The exhibit with this number, counted from 1.
    pub fn exhibit(&self, number: usize) -> Option<&Exhibit> {
        self.case.exhibits().get(number.checked_sub(1)?)
    }
}

pub(in crate::serve) struct Folders {
    /// The folder that all hosts' folders are in, or are. That is the served folder or, if that is a host's `matches`, the
    /// one above it. `None` for a bucket.
    top: Option<PathBuf>,
    served: Option<PathBuf>,
    pub own: Folder,
}

fn folder_at(path: impl Into<PathBuf>) -> Folder {
    Folder::new(&Config::default().with_dir(path))
}

impl Folders {
    pub fn new(state: &Path, served: Option<PathBuf>) -> Self {
        let top = served.as_deref().map(|served| {
            let is_subfolder = files::HOST_SUBFOLDERS.iter().any(|name| served.ends_with(name));
            served.parent().filter(|_| is_subfolder).unwrap_or(served).to_owned()
        });
        let state = state.canonicalize().unwrap_or_else(|_| state.into());
        Self { top, served, own: folder_at(state.join("cases")) }
    }

    /// The served folder; `None` for a bucket, where the desk's own folder is the only one.
    pub fn served(&self) -> Option<&Path> {
        self.served.as_deref()
    }

    /// The name under which a demo in a case's folder is served, if it is in the served folder.
    pub fn served_name(&self, folder: &Folder, demo: &Path) -> Option<String> {
        files::key_in(self.served.as_ref()?, &folder.path().join(demo))
    }

    /// The host's folder in which a case on the served file `name` can be opened, with its key and the file's path.
    pub fn holder_of(&self, name: &str) -> Option<(String, Folder, PathBuf)> {
        let path = self.served.as_ref()?.join(name);
        let folder = Folder::for_case_on(&path).filter(|folder| folder.path() != self.own.path())?;
        Some((self.key_of(folder.path())?, folder, path))
    }

    /// `None` unless the desk may look into this folder, which is a canonical path.
    fn key_of(&self, path: &Path) -> Option<String> {
        let top = self.top.as_deref()?;
        if path == top {
            return Some(String::new());
        }
        let key = files::key_in(top, path).filter(|_| self.served.as_ref().is_some_and(|it| path.starts_with(it)))?;
        key.split('/').all(|step| !step.starts_with('.')).then_some(key)
    }

    /// Reads one case.
    pub fn read(&self, key: &CaseKey) -> Result<Filed, Refusal> {
        let folder = if key.folder == OWN {
            self.own.clone()
        } else {
            // A path through a link or `..` has another key once it is resolved, or none.
            let path = self.top.as_ref().and_then(|top| top.join(&key.folder).canonicalize().ok());
            folder_at(path.filter(|path| self.key_of(path).as_ref() == Some(&key.folder)).ok_or(NO_CASE)?)
        };
        match folder.case(&key.name) {
            Ok(case) => Ok(Filed { key: CaseKey { name: case.name().into(), ..key.clone() }, folder, case }),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(NO_CASE),
            Err(error) => {
                tracing::warn!(target: "tickreel", "{error}");
                Err(UNAVAILABLE)
            }
        }
    }

    /// Reads all cases, and what may have hidden some.
    pub fn read_all(&self) -> (Vec<Filed>, Vec<String>) {
        let (mut all, mut problems) = (Vec::new(), Vec::new());
        for (key, folder) in self.with_journals(&mut problems) {
            all.extend(Filed::read_all(&key, &folder, &mut problems).unwrap_or_default());
        }
        (all, problems)
    }

    /// The folders that may have cases, each with its key.
    pub fn with_journals(&self, problems: &mut Vec<String>) -> Vec<(String, Folder)> {
        let mut paths = Vec::from_iter(self.top.clone());
        let is_journal = |path: &Path| path.ends_with(Folder::JOURNAL);
        // These hold a folder or two for each demo that `push` wrote.
        let has_no_journal = |folder: &Path| crate::layout::INDEX_FOLDERS.iter().any(|index| folder.ends_with(index));
        for found in self.served.iter().flat_map(|served| files::walk_except(served, has_no_journal, is_journal)) {
            match found {
                Ok(journal) => paths.extend(journal.parent().map(Path::to_owned)),
                Err((_, error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err((path, error)) => problems.push(format!("{}: cannot read it: {error}", path.display())),
            }
        }
        paths.sort();
        paths.dedup();
        // The desk's own folder may be inside the served one.
        let hosts = paths.into_iter().filter(|path| path != self.own.path());
        let hosts = hosts.filter_map(|path| Some((self.key_of(&path)?, folder_at(path))));
        hosts.chain([(OWN.into(), self.own.clone())]).collect()
    }
}
