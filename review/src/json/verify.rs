//! The objects of `verify --json`.

use std::{borrow::Cow, path::Path};

use serde::Serialize;
use tickreel_player::{CheckFailure, Digest, PublicKey, RecordingId, Report, SealReason};

use crate::{assessment::is_match, json};

/// The object for a file that could not be verified, with the reason in `error`.
pub fn unchecked<'a>(path: &'a Path, verdict: &'a str, error: &'a str) -> impl Serialize {
    UncheckedJson { path: path.to_string_lossy(), verdict, error }
}

/// The object for a verified file or match.
pub fn verification<'a>(path: &'a Path, report: &'a Report) -> impl Serialize {
    let checks = report.checks().iter().map(|check| CheckJson {
        kind: check.kind().name(),
        failure: check.failure().map(CheckFailure::name),
        vouched_ticks: check.vouched_ticks().iter().cloned().map(Into::into).collect(),
    });
    let missing = report.missing_parts().iter().map(|run| Numbers { first: *run.start(), last: *run.end() });
    ReportJson {
        path: path.to_string_lossy(),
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
        recording_began_earlier: report.starts_late(),
        later_part: report.later_part().map(Into::into),
        moment: report.evidence().and_then(|evidence| {
            Some(MomentJson {
                tick: evidence.moment()?,
                named: evidence.is_moment_named(),
                shown: report.shows_moment(),
                subject: evidence.subject().map(String::from),
                is_case: evidence.is_case(),
            })
        }),
        claim: report.claim().map(|claim| ClaimJson { moment: claim.moment(), subject: claim.subject() }),
        of_match: is_match(report).then(|| MatchJson {
            files: json::Files::new(report.parts(), report.strays()),
            missing_parts: missing.collect(),
        }),
    }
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    recording_began_earlier: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    later_part: Option<json::LaterPart>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moment: Option<MomentJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<ClaimJson<'a>>,
    #[serde(flatten)]
    of_match: Option<MatchJson>,
}

#[derive(Serialize)]
struct MomentJson {
    tick: u64,
    named: bool,
    shown: bool,
    subject: Option<String>,
    is_case: bool,
}

#[derive(Serialize)]
struct ClaimJson<'a> {
    moment: Option<u64>,
    subject: Option<&'a str>,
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
