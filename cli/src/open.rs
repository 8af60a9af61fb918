//! Opening a demo the way every command does.

use std::path::Path;

use tickreel_player::{Demo, Error, ErrorKind, Follower, PartSource, SealReason, Source};

use crate::{
    console, describe,
    failure::Failure,
    progress::{self, Progress},
    url,
};

#[derive(clap::Args)]
pub struct Scope {
    /// Take each file by itself, and not with the other parts of its match (NAME.part2.reel, ...)
    #[arg(long)]
    pub one_file: bool,
}

impl Scope {
    /// Like [`demo`], with the parts that follow. With `doing`, a bar follows the reads through them.
    pub fn open(&self, path: &Path, doing: Option<&'static str>) -> Result<(Option<Demo>, Option<Progress>), Failure> {
        let first = file(path)?;
        let later = if self.one_file { Vec::new() } else { later_parts(&first)? };
        let (parts, progress) = tracked(first, &later, doing);
        let demo = adopt(path, Demo::from_parts(parts))?;
        match &demo {
            Some(demo) => self.warn_of_parts(path, demo),
            None if later.is_empty() => {}
            None => console::warn(format_args!("{}: the parts after it are left out", path.display())),
        }
        Ok((demo, progress))
    }

    /// Like [`open`](Self::open), for a match that may still be running. The warnings are for [`Self::warn_at_end`].
    pub fn follow(&self, path: &Path) -> Result<Option<Follower>, Failure> {
        let follower = match file(path)? {
            first if self.one_file => Follower::new(first.alone()),
            first if url::is_url(path) => Follower::new(first),
            _ => Follower::open(path),
        };
        follower.map(Some).or_else(|error| pass_if_headless(path, &error).map(|()| None))
    }

    pub fn warn_at_end(&self, path: &Path, demo: &Demo) {
        warn_if_incomplete(path, demo);
        self.warn_of_parts(path, demo);
    }

    fn warn_of_parts(&self, path: &Path, demo: &Demo) {
        let mut lacks = describe::listed(demo.strays(), ToString::to_string, "files left out");
        if !self.one_file && demo.strays().is_empty() && demo.seal_reason() == Some(SealReason::SizeCap) {
            lacks.push("the match goes on in a part that is not here".into());
        }
        lacks.iter().for_each(|lack| console::warn(format_args!("{}: {lack}", path.display())));
    }
}

/// Opens a file or a URL.
pub fn file(path: &Path) -> Result<PartSource, Failure> {
    url::open(path).unwrap_or_else(|| PartSource::open(path).map_err(|error| Failure::demo(path, &error)))
}

/// A part that was listed, held open if it is a file.
pub fn held(part: &PartSource) -> Result<PartSource, Failure> {
    if url::is_url(part.path()) { Ok(part.clone()) } else { file(part.path()) }
}

/// What is named as the later parts of its match. At a URL, nothing tells of those after one that is missing.
pub fn later_parts(first: &PartSource) -> Result<Vec<PartSource>, Failure> {
    if url::is_url(first.path()) {
        return first.announced_parts().map_err(|error| Failure::demo(first.path(), &error));
    }
    Ok(PartSource::find(first.path()).into_iter().filter(|part| part.number() > first.number()).collect())
}

/// A file and the parts after it. With `doing`, one bar follows the reads through them all.
pub fn tracked(
    first: PartSource,
    later: &[PartSource],
    doing: Option<&'static str>,
) -> (Vec<PartSource>, Option<Progress>) {
    let mut total = 0_u64;
    let track = |part: PartSource| {
        let before = total;
        total = total.saturating_add(part.size().unwrap_or(0));
        part.watched(move |offset| {
            progress::reach(before.saturating_add(offset));
            Ok(())
        })
    };
    let parts = [first].into_iter().chain(later.iter().cloned()).map(track).collect();
    (parts, doing.map(|doing| Progress::start(doing, Some(total))))
}

/// Starts a bar that follows the reads through one file.
pub fn tracked_file(file: PartSource, doing: &'static str) -> (PartSource, Option<Progress>) {
    let (mut parts, progress) = tracked(file, &[], Some(doing));
    (parts.remove(0), progress)
}

/// Opens the demo and warns of what it lacks. `None` if it ends inside its header, and so holds nothing.
///
/// Damage that opening finds is left in [`Demo::damage`], for the command to fail with once it has done what it can.
pub fn demo(file: PartSource) -> Result<Option<Demo>, Failure> {
    adopt(file.clone().path(), Demo::from_source(file))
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
