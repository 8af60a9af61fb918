//! Opening a demo the way every command does.

use std::path::Path;

use tickreel_player::{Demo, Error, ErrorKind, Evidence, Follower, PartSource, SealReason, Source};
use tickreel_review::{Ending, export::Export, words};

use crate::{
    console,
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

/// The files that one argument stands for.
pub struct Given {
    /// The file or URL that was named. A copy may be no more readable than this.
    pub file: PartSource,
    /// The named demo and the parts that follow it, or the parts in an export; at least one.
    pub parts: Vec<PartSource>,
    /// Whether `file` is an export.
    pub is_export: bool,
    /// An export's own evidence, which vouches for nothing.
    pub claim: Option<Evidence>,
}

impl Scope {
    /// Finds the parts that an argument stands for. An export is one file, so it is always taken whole.
    pub fn given(&self, path: &Path) -> Result<Given, Failure> {
        let file = file(path)?;
        if let Some(Export { parts, claim }) = export(&file)? {
            return Ok(Given { file, parts, is_export: true, claim });
        }
        let later = if self.one_file { Vec::new() } else { later_parts(&file)? };
        Ok(Given { parts: [vec![file.clone()], later].concat(), file, is_export: false, claim: None })
    }

    /// Opens a demo as [`demo`] does, with the parts that follow it. With `doing`, a progress bar follows the reads.
    pub fn open(&self, path: &Path, doing: Option<&'static str>) -> Result<(Option<Demo>, Option<Progress>), Failure> {
        self.join(path, &self.given(path)?, doing)
    }

    /// Does as [`Self::open`], for parts that have been found already.
    pub fn join(
        &self,
        path: &Path,
        given: &Given,
        doing: Option<&'static str>,
    ) -> Result<(Option<Demo>, Option<Progress>), Failure> {
        let later = &given.parts[1..];
        let (parts, progress) = tracked(given.parts[0].clone(), later, doing);
        let demo = adopt(path, Demo::from_parts(parts))?;
        match &demo {
            Some(demo) => self.warn_of_parts(path, demo),
            None if later.is_empty() => {}
            None => console::warn_of(path, "the parts after it are left out"),
        }
        Ok((demo, progress))
    }

    /// Opens a match that may still be running. Call [`Self::warn_at_end`] once it has ended.
    pub fn follow(&self, path: &Path) -> Result<Option<Follower>, Failure> {
        let first = file(path)?;
        let follower = match export(&first)? {
            Some(mut export) => Follower::new(export.parts.remove(0)),
            None if self.one_file => Follower::new(first.alone()),
            None if url::is_url(path) => Follower::new(first),
            None => Follower::open(path),
        };
        follower.map(Some).or_else(|error| warn_if_cut_in_header(path, &error).map(|()| None))
    }

    pub fn warn_at_end(&self, path: &Path, demo: &Demo) {
        warn_if_incomplete(path, demo);
        self.warn_of_parts(path, demo);
    }

    pub fn warn_of_parts(&self, path: &Path, demo: &Demo) {
        for stray in words::listed(demo.strays(), ToString::to_string, "files left out") {
            console::warn_of(path, stray);
        }
        if !self.one_file && demo.strays().is_empty() && demo.seal_reason() == Some(SealReason::SizeCap) {
            console::warn_of(path, "the match goes on in a part that is not here");
        }
        if !self.one_file && demo.seal_reason() == Some(SealReason::SizeCap) {
            crate::renamed_parts::warn(path, demo.header());
        }
    }
}

/// Opens a file or a URL.
pub fn file(path: &Path) -> Result<PartSource, Failure> {
    url::open(path).unwrap_or_else(|| PartSource::open(path).map_err(|error| Failure::demo(path, &error)))
}

/// What a file holds if it is a zip; `None` if it is not.
pub fn export(file: &PartSource) -> Result<Option<Export>, Failure> {
    Export::is_zip(file).then(|| Export::open(file).map_err(|error| Failure::export(file.path(), &error))).transpose()
}

/// Opens a part that a listing named. A file is held open, so that deleting it does not disturb the reading.
pub fn held(part: &PartSource) -> Result<PartSource, Failure> {
    if url::is_url(part.path()) { Ok(part.clone()) } else { file(part.path()) }
}

/// The files that are named as the parts after `first`. A URL cannot be listed, so there they end at a missing one.
pub fn later_parts(first: &PartSource) -> Result<Vec<PartSource>, Failure> {
    if url::is_url(first.path()) {
        return first.announced_parts().map_err(|error| Failure::demo(first.path(), &error));
    }
    Ok(first.later_files())
}

/// Returns a file and the parts after it, set up to move the progress bar. With `doing`, it starts that bar.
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
        Err(error) => warn_if_cut_in_header(path, &error).map(|()| None),
    }
}

/// A demo that ends inside its header is incomplete like any other cut one, and gets a warning. Any other
/// error is a failure.
pub fn warn_if_cut_in_header(path: &Path, error: &Error) -> Result<(), Failure> {
    if error.kind() != ErrorKind::Unfinished {
        return Err(Failure::demo(path, error));
    }
    console::warn_of(path, "the demo is unfinished: it ends inside its header");
    Ok(())
}

fn warn_if_incomplete(path: &Path, demo: &Demo) {
    if Ending::of(demo) == Ending::Unfinished {
        console::warn_of(path, format_args!("the demo is {}", Ending::Unfinished.explanation()));
    }
    let gaps = words::listed(&demo.gaps(), words::gap, "gaps");
    for lack in gaps.into_iter().chain(words::listed(&demo.withheld(), words::withheld, "withheld parts")) {
        console::warn_of(path, lack);
    }
}
