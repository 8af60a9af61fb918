//! `verify` for programs.

use std::{
    borrow::Cow,
    io::{self, Write},
    path::Path,
};

use serde::Serialize;
use tickreel_player::{CheckFailure, Digest, PublicKey, RecordingId, Report, SealReason};

use super::{Unchecked, parts};
use crate::json;

pub(super) fn write(out: &mut impl Write, path: &Path, outcome: &Result<Report, Unchecked>) -> io::Result<()> {
    match outcome {
        Ok(report) => json::write_line(out, &ReportJson::new(path.to_string_lossy(), report)),
        Err(unchecked) => write_unchecked(out, path, unchecked),
    }
}

pub(super) fn write_unchecked(out: &mut impl Write, path: &Path, unchecked: &Unchecked) -> io::Result<()> {
    let Unchecked { verdict, message } = unchecked;
    json::write_line(out, &UncheckedJson { path: path.to_string_lossy(), verdict, error: message })
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "unchecked")]
struct UncheckedJson<'a> {
    path: Cow<'a, str>,
    verdict: &'a str,
    error: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "demo")]
struct ReportJson<'a> {
    path: Cow<'a, str>,
    verdict: &'static str,
    recording_id: Option<RecordingId>,
    signer: Option<PublicKey>,
    final_hash: Option<Digest>,
    seal_reason: Option<&'static str>,
    #[serde(flatten)]
    extent: json::Extent,
    unfinished: bool,
    authenticated_ticks: Option<json::Ticks>,
    gaps: Vec<json::Gap>,
    withheld: Vec<json::Withheld>,
    damage: Option<json::Damage>,
    checks: Vec<CheckJson>,
    #[serde(flatten)]
    of_match: Option<MatchJson>,
}

#[derive(Serialize)]
struct MatchJson {
    #[serde(flatten)]
    files: json::Files,
    missing_parts: Vec<Numbers>,
}

#[derive(Serialize)]
struct Numbers {
    first: u32,
    last: u32,
}

#[derive(Serialize)]
struct CheckJson {
    kind: &'static str,
    failure: Option<&'static str>,
    vouched_ticks: Vec<json::Ticks>,
}

impl<'a> ReportJson<'a> {
    fn new(path: Cow<'a, str>, report: &Report) -> Self {
        let checks = report.checks().iter().map(|check| CheckJson {
            kind: check.kind().name(),
            failure: check.failure().map(CheckFailure::name),
            vouched_ticks: check.vouched_ticks().iter().cloned().map(Into::into).collect(),
        });
        let missing = report.missing_parts().iter().map(|run| Numbers { first: *run.start(), last: *run.end() });
        Self {
            path,
            verdict: report.verdict().name(),
            recording_id: report.header().map(|header| header.recording_id()),
            signer: report.header().and_then(|header| header.signer()),
            final_hash: report.final_hash(),
            seal_reason: report.seal_reason().map(SealReason::name),
            extent: report.ticks().into(),
            unfinished: report.is_unfinished(),
            authenticated_ticks: report.authenticated_ticks().map(Into::into),
            gaps: json::list(report.gaps()),
            withheld: json::list(report.withheld()),
            damage: report.damage().map(Into::into),
            checks: checks.collect(),
            of_match: parts::is_match(report).then(|| MatchJson {
                files: json::Files::new(report.parts(), report.strays()),
                missing_parts: missing.collect(),
            }),
        }
    }
}
