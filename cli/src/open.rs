//! Opening a demo the way every command does.

use std::{
    io,
    path::{Path, PathBuf},
};

use tickreel_player::{Demo, Error, ErrorKind, FileSource, Source};

use crate::{
    console, describe,
    failure::Failure,
    progress::{self, Progress},
};

/// A demo's file. Reading it moves the progress bar.
pub struct DemoFile {
    path: PathBuf,
    file: FileSource,
}

impl DemoFile {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let file = FileSource::open(path).map_err(|error| Failure::demo(path, &error))?;
        Ok(Self { path: path.into(), file })
    }

    /// Starts a bar that follows the reads through this file.
    pub fn progress(&self, doing: &'static str) -> Progress {
        Progress::start(doing, self.size().ok())
    }

    /// Opens the demo and warns of what it lacks. `None` if it ends inside its header, and so holds nothing.
    ///
    /// Damage that opening finds is left in [`Demo::damage`], for the command to fail with once it has done what it can.
    pub fn into_demo(self) -> Result<Option<Demo>, Failure> {
        let path = self.path.clone();
        match Demo::from_source(self) {
            Ok(demo) => {
                warn_if_incomplete(&path, &demo);
                Ok(Some(demo))
            }
            Err(error) => pass_if_headless(&path, &error).map(|()| None),
        }
    }
}

impl Source for DemoFile {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        progress::reach(offset);
        self.file.read_at(offset, buffer)
    }
}

/// A demo that ends inside its header is incomplete like any other cut one, and gets a warning. The rest are failures.
pub fn pass_if_headless(path: &Path, error: &Error) -> Result<(), Failure> {
    if error.kind() != ErrorKind::Unfinished {
        return Err(Failure::demo(path, error));
    }
    console::warn(format_args!("{}: the demo is unfinished: it ends inside its header", path.display()));
    Ok(())
}

fn warn_if_incomplete(path: &Path, demo: &Demo) {
    let unfinished = demo.final_hash().is_none() && demo.damage().is_none();
    let unfinished = unfinished.then(|| format!("the demo is {}", describe::UNFINISHED));
    for lack in unfinished.into_iter().chain(describe::absences(&demo.gaps(), &demo.withheld())) {
        console::warn(format_args!("{}: {lack}", path.display()));
    }
}
