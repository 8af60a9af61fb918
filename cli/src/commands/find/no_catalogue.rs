//! What a build without the feature `remote`, and so without SQLite, makes of `find --catalogue`.

use std::path::Path;

use tickreel_player::Demo;
use tickreel_review::{Found, Query, Surveyed};

use crate::{console, failure::Failure};

#[derive(Default)]
pub struct Catalogue(());

impl Catalogue {
    pub fn open(_: &Path, _: &Path) -> Result<Self, Failure> {
        console::warn(
            "this tickreel was built without the feature `remote`, which --catalogue needs, so every demo is read",
        );
        Ok(Self(()))
    }

    pub fn try_on_file(&mut self, _: &Query, _: &Path) -> Option<Option<Found>> {
        None
    }

    pub fn surveyed(&mut self, _: &Demo) -> Option<Surveyed> {
        None
    }

    pub fn finish(self) {}
}
