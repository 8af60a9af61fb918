//! `find --catalogue`: answers from the catalogue where that gives the same result as reading the demo.

use std::path::Path;

use tickreel_player::Demo;
use tickreel_remote::{CataloguedFile, Finder};
use tickreel_review::{Found, Query, Surveyed};

use crate::{console, failure::Failure, url};

/// Without a catalogue, or after it has failed, it knows nothing, and every demo is read.
#[derive(Default)]
pub struct Catalogue(Option<Finder>);

impl Catalogue {
    /// Opens the catalogue in `file`, for a search of `dir`.
    pub fn open(file: &Path, dir: &Path) -> Result<Self, Failure> {
        if url::is_url(dir) {
            console::warn("--catalogue is used only for a folder on this machine, so every demo is read");
            return Ok(Self(None));
        }
        Finder::open(file).map(|finder| Self(Some(finder))).map_err(Failure::usage)
    }

    /// Tries a demo that is one file, without opening it. The outer `None` means that it has to be opened.
    pub fn try_on_file(&mut self, query: &Query, path: &Path) -> Option<Option<Found>> {
        let CataloguedFile { summary, ran, has_withheld, surveyed } = self.look_up(path)?;
        let must_open = has_withheld || query.must_open(summary.recording_id);
        (!must_open).then(|| query.try_on_summary(path, summary, ran, &surveyed))
    }

    /// What reading the demo's records would show, if the catalogue knows that of all its parts.
    pub fn surveyed(&mut self, demo: &Demo) -> Option<Surveyed> {
        let mut all = Surveyed::default();
        for part in demo.parts() {
            all.append(self.look_up(part.path())?.surveyed);
        }
        Some(all)
    }

    pub fn finish(self) {
        if let Some(Err(error)) = self.0.map(|mut finder| finder.forget_gone_files()) {
            console::warn(error);
        }
    }

    fn look_up(&mut self, path: &Path) -> Option<CataloguedFile> {
        self.0.as_mut()?.look_up(path).unwrap_or_else(|error| {
            console::warn(format_args!("{error}; the remaining demos are read without it"));
            self.0 = None;
            None
        })
    }
}
