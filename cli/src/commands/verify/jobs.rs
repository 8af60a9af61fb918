//! Turns the arguments of `verify` into jobs, so that a match is verified once however many of its parts are named.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
};

use tickreel_player::{PartSource, Report, verify, verify_match};
use tickreel_review::{Assessment, Trust, export::Export};

use super::Unchecked;
use crate::{
    console,
    failure::Failure,
    folder,
    open::{self, Scope, tracked},
    url,
};

pub type Outcome = (PathBuf, Result<Report, Unchecked>);

pub enum Job {
    /// A folder or URL that cannot be listed.
    Unlisted(PathBuf, Failure),
    OnePart(PartSource),
    /// A zip that was named.
    Export(PartSource),
    /// Files that are named as the parts of one match, and those of them that were asked for.
    Match {
        parts: Vec<PartSource>,
        asked: HashSet<PathBuf>,
    },
}

pub fn plan(paths: &[PathBuf], scope: &Scope) -> Vec<Job> {
    let mut jobs = Vec::new();
    let mut job_of_match: HashMap<PathBuf, usize> = HashMap::new();
    let mut neighbours = folder::Neighbours::default();
    for path in paths {
        if url::is_url(path) {
            jobs.extend(plan_url(path, scope).unwrap_or_else(|failure| vec![Job::Unlisted(path.clone(), failure)]));
            continue;
        }
        if path.is_file() && Export::is_zip(&PartSource::file(path)) {
            jobs.push(Job::Export(PartSource::file(path)));
            continue;
        }
        let is_folder = path.is_dir();
        let mut found = if is_folder { folder::walk(path) } else { vec![Ok(path.clone())] };
        if found.is_empty() {
            found.push(Err((path.clone(), io::Error::other("this folder holds no demo (no *.reel file)"))));
        }
        let mut listed = folder::by_match(found.iter().flatten().map(PartSource::file));
        for each in found {
            let file = match each {
                Ok(file) if !scope.one_file && file.is_file() => file,
                Ok(file) => {
                    jobs.push(Job::OnePart(PartSource::file(file)));
                    continue;
                }
                Err((path, cause)) => {
                    jobs.push(Job::Unlisted(path.clone(), Failure::file(&path, cause)));
                    continue;
                }
            };
            let first = PartSource::file(&file).first_path();
            if let Some(Job::Match { asked, .. }) = job_of_match.get(&first).map(|place| &mut jobs[*place]) {
                asked.insert(file);
                continue;
            }
            let parts = listed.remove(&first).filter(|_| is_folder).unwrap_or_else(|| neighbours.parts_of(&file));
            if parts.len() > 1 {
                job_of_match.insert(first, jobs.len());
            }
            jobs.push(Job::Match { parts, asked: [file].into() });
        }
    }
    jobs
}

fn plan_url(url: &Path, scope: &Scope) -> Result<Vec<Job>, Failure> {
    let parts = match url::is_folder(url).then(|| url::list(url, None, None)).flatten().transpose()? {
        Some(all) if all.is_empty() => return Err(Failure::file(url, "it holds no demo (no *.reel file)")),
        Some(all) => all,
        None => {
            let first = open::file(url)?;
            if Export::is_zip(&first) {
                return Ok(vec![Job::Export(first)]);
            }
            let later = if scope.one_file { Vec::new() } else { open::later_parts(&first)? };
            let asked = [first.path().into()].into();
            return Ok(vec![if scope.one_file {
                Job::OnePart(first)
            } else {
                Job::Match { parts: [vec![first], later].concat(), asked }
            }]);
        }
    };
    if scope.one_file {
        return Ok(parts.into_iter().map(Job::OnePart).collect());
    }
    let job =
        |parts: Vec<PartSource>| Job::Match { asked: parts.iter().map(|part| part.path().into()).collect(), parts };
    Ok(PartSource::group(parts).into_iter().map(job).collect())
}

impl Job {
    pub fn run(self, trust: &Trust) -> Vec<Outcome> {
        match self {
            Self::Unlisted(path, failure) => vec![(path, Err(failure.into()))],
            Self::OnePart(part) => vec![(part.path().into(), check_file(&part, trust))],
            Self::Export(zip) => vec![(zip.path().into(), check_export(&zip, trust))],
            Self::Match { parts, asked } => check_matches(parts, asked, trust),
        }
    }
}

fn check_file(part: &PartSource, trust: &Trust) -> Result<Report, Unchecked> {
    let (file, _progress) = open::tracked_file(open::held(part)?, "verifying");
    verify(&file, &trust.checks()).map_err(|error| Unchecked::of(part.path(), &error))
}

fn check_export(zip: &PartSource, trust: &Trust) -> Result<Report, Unchecked> {
    let export = Export::open(&open::held(zip)?).map_err(|error| Failure::export(zip.path(), &error))?;
    let (parts, _progress) = tracked(export.parts[0].clone(), &export.parts[1..], Some("verifying"));
    verify_match(&parts, &trust.checks_with_claim(export.claim.as_ref()))
        .map_err(|error| Unchecked::of(zip.path(), &error))
}

/// Verifies files that are named as one match. That usually gives one outcome, but a file that was asked for and turns
/// out not to belong to the match gets an outcome of its own.
fn check_matches(mut parts: Vec<PartSource>, mut asked: HashSet<PathBuf>, trust: &Trust) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    while !asked.is_empty() && !parts.is_empty() {
        let outcome = check_parts(&parts, trust);
        let left: HashSet<&Path> = match &outcome {
            Ok(report) => report.strays().iter().map(|stray| stray.path()).collect(),
            // The match cannot be checked. Going on after the unreadable part would pass the rest off as whole.
            Err(unchecked) if unchecked.is_in_later_part => HashSet::new(),
            Err(_) => parts[1..].iter().map(PartSource::path).collect(),
        };
        let (rest, taken): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(|part| left.contains(part.path()));
        let named: Vec<_> = taken.iter().filter_map(|part| asked.take(part.path())).collect();
        match (named.into_iter().next(), outcome) {
            (Some(path), outcome) => outcomes.push((path, outcome)),
            (None, outcome) => {
                let found = outcome
                    .map_or_else(|unchecked| unchecked.message, |report| Assessment::new(&report, trust).headline);
                console::warn(format_args!(
                    "{} is left out as no part of this match ({found})",
                    parts[0].path().display()
                ));
            }
        }
        parts = rest;
    }
    outcomes
}

fn check_parts(parts: &[PartSource], trust: &Trust) -> Result<Report, Unchecked> {
    let path = parts[0].path();
    let (parts, _progress) = tracked(open::held(&parts[0])?, &parts[1..], Some("verifying"));
    let report = verify_match(&parts, &trust.checks()).map_err(|error| Unchecked::of(path, &error))?;
    if let Some(header) = report.header().filter(|_| report.lacks_parts() || report.starts_late()) {
        crate::renamed_parts::warn(path, header);
    }
    Ok(report)
}
