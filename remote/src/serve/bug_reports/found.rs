//! Finds the demos that a bug report goes with, by their recording's id and their ticks.

use std::{collections::HashSet, fs, io, path::Path};

use tickreel_player::{Demo, ErrorKind, SealReason};
use tickreel_review::{Ending, Summary, Survey};

use super::facts::Span;
use crate::serve::{blocking, library::COPY_PREFIX, site::Site, watch};

/// A report lasts minutes, so only a forged one goes with more demos than this.
const DEMOS_MAX: usize = 32;

pub struct Found {
    /// Whole matches come before clips, and each kind is in the order of time.
    pub demos: Vec<FoundDemo>,
    /// Whether all served files have been read, so that a demo which is not found is really not there.
    pub is_certain: bool,
}

pub struct FoundDemo {
    /// The name of its first file.
    pub name: String,
    pub summary: Summary,
}

impl FoundDemo {
    pub fn is_clip(&self) -> bool {
        self.summary.ending == Ending::Sealed(SealReason::Clip) || self.name.starts_with(COPY_PREFIX)
    }

    pub fn place(&self) -> &str {
        watch::place(self.summary.maps.first().map_or("", String::as_str), &self.summary.game)
    }

    /// When it began, as a match's page says it.
    pub fn start(&self) -> String {
        self.summary.start.strftime("%Y-%m-%d %H:%M UTC").to_string()
    }
}

/// The served demos that have ticks of these spans or, if there is none, the desk's copies for cases that do.
pub async fn find(site: &Site, spans: &[Span]) -> io::Result<Found> {
    let mut found = Found { demos: Vec::new(), is_certain: true };
    for recording in HashSet::<_>::from_iter(spans.iter().map(|span| span.recording_id)) {
        let wanted = spans.to_vec();
        let fits = move |summary: &Summary| wanted.iter().any(|span| span.overlaps(recording, summary.ticks.as_ref()));
        let (demos, gaps) = site.catalogue.of_recording(recording, fits, DEMOS_MAX).await?;
        found.demos.extend(demos.into_iter().map(|(name, summary)| FoundDemo { name, summary }));
        found.is_certain &= !gaps.is_building && !gaps.has_failed && gaps.unreadable_matches == 0;
    }
    if let Some(desk) = site.desk.as_ref().filter(|_| found.demos.is_empty()) {
        let (folder, spans) = (desk.cases.copies(), spans.to_vec());
        let copies = blocking(move || copies_in(&folder, &spans)).await?;
        found = Found { demos: copies.demos, is_certain: found.is_certain && copies.is_certain };
    }
    found.demos.sort_by_cached_key(|demo| (demo.is_clip(), demo.summary.start, demo.name.clone()));
    found.demos.truncate(DEMOS_MAX);
    Ok(found)
}

/// The catalogue does not have the desk's copies, so each is opened.
fn copies_in(folder: &Path, spans: &[Span]) -> io::Result<Found> {
    let mut found = Found { demos: Vec::new(), is_certain: true };
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(found),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        let Some(name) = entry.file_name().into_string().ok().filter(|name| name.ends_with(".reel")) else { continue };
        match Demo::open_file(entry.path()) {
            Ok(demo) if spans.iter().any(|span| span.overlaps(demo.header().recording_id(), demo.ticks().as_ref())) => {
                let summary = Summary::new(&demo, &Survey::default());
                found.demos.push(FoundDemo { name: format!("{COPY_PREFIX}{name}"), summary });
            }
            // A copy that cannot be read now may be the one that keeps the report.
            Err(error) if error.kind() == ErrorKind::Io => found.is_certain = false,
            _ => {}
        }
    }
    Ok(found)
}
