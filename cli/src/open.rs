//! Opening a demo the way every command does.

use std::{
    io,
    path::{Path, PathBuf},
};

use tickreel_player::{Demo, Error, ErrorKind, FileSource, PartSource, SealReason, Source};

use crate::{
    console, describe,
    failure::Failure,
    progress::{self, Progress},
};

#[derive(clap::Args)]
pub struct Scope {
    /// Take each file by itself, and not with the other parts of its match (NAME.part2.reel, ...)
    #[arg(long)]
    pub one_file: bool,
}

impl Scope {
    /// Like [`DemoFile::into_demo`], with the parts that follow. With `doing`, a bar follows the reads through them.
    pub fn open(&self, path: &Path, doing: Option<&'static str>) -> Result<(Option<Demo>, Option<Progress>), Failure> {
        let file = DemoFile::open(path)?;
        let mut later = if self.one_file { Vec::new() } else { PartSource::find(path) };
        let number = PartSource::file(path).number();
        later.retain(|part| part.number() > number);
        let (parts, progress) = tracked(file, &later, doing);
        let demo = adopt(path, Demo::from_parts(parts))?;
        let strays = demo.as_ref().map_or(&[][..], Demo::strays);
        let mut lacks = describe::listed(strays, ToString::to_string, "files left out");
        match &demo {
            Some(demo) if !self.one_file && strays.is_empty() && demo.seal_reason() == Some(SealReason::SizeCap) => {
                lacks.push("the match goes on in a part that is not here".into());
            }
            None if !later.is_empty() => lacks.push("the parts after it are left out".into()),
            _ => {}
        }
        lacks.iter().for_each(|lack| console::warn(format_args!("{}: {lack}", path.display())));
        Ok((demo, progress))
    }
}

/// A file and the parts after it. With `doing`, one bar follows the reads through them all.
pub fn tracked(
    first: DemoFile,
    later: &[PartSource],
    doing: Option<&'static str>,
) -> (Vec<PartSource>, Option<Progress>) {
    let mut total = first.size().unwrap_or(0);
    let mut parts = vec![PartSource::new(first.path.clone(), first)];
    for part in later {
        parts.push(PartSource::new(part.path(), LaterPart { part: part.clone(), bytes_before: total }));
        total = total.saturating_add(part.size().unwrap_or(0));
    }
    (parts, doing.map(|doing| Progress::start(doing, Some(total))))
}

struct LaterPart {
    part: PartSource,
    bytes_before: u64,
}

impl Source for LaterPart {
    fn size(&self) -> io::Result<u64> {
        self.part.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        progress::reach(self.bytes_before.saturating_add(offset));
        self.part.read_at(offset, buffer)
    }
}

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
        adopt(&path, Demo::from_source(self))
    }
}

fn adopt(path: &Path, opened: Result<Demo, Error>) -> Result<Option<Demo>, Failure> {
    match opened {
        Ok(demo) => {
            warn_if_incomplete(path, &demo);
            Ok(Some(demo))
        }
        Err(error) => pass_if_headless(path, &error).map(|()| None),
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
