//! `tickreel verify`

use std::path::PathBuf;

use serde::Serialize;
use tickreel_player::{
    CheckFailure, Checks, Digest, Evidence, PublicKey, RecordingId, Report, SealReason, SecretKey, Verdict, verify,
};

use crate::{
    console, describe,
    failure::{Exit, Failure},
    json,
    open::DemoFile,
    small_file,
};

#[derive(clap::Args)]
#[command(after_help = "Exit codes:
  0  whole, and every requested check holds
  1  damaged, or a requested check fails or cannot be made
  2  bad usage, or a file that is unreadable or no demo
  3  intact and the checks hold, but unfinished, or with gaps or parts withheld")]
pub struct Args {
    /// The demo
    file: PathBuf,
    /// It must be sealed with this final hash
    // A string, because a usage error would repeat it, and 64 hex digits may be a secret key.
    #[arg(long, value_name = "HASH")]
    expect: Option<String>,
    /// It must hold what this evidence names
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// It must have been recorded with this secret key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// It must be signed with this key; repeat it to accept any of several
    #[arg(long, value_name = "FILE")]
    public_key: Vec<PathBuf>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let checks = args.checks()?;
    let file = DemoFile::open(&args.file)?;
    let progress = file.progress("verifying");
    let report = verify(&file, &checks).map_err(|error| Failure::demo(&args.file, &error))?;
    drop(progress);
    if args.json {
        console::print(|out| json::write_line(out, &ReportJson::from(&report)))?;
    } else {
        let verdict = format!("{}: {}", args.file.display(), describe::verdict(report.verdict()));
        console::print_lines(&[vec![verdict], describe::report(&report)].concat())?;
    }
    Ok(match report.verdict() {
        Verdict::Whole => Exit::Success,
        Verdict::Unfinished | Verdict::Incomplete => Exit::Incomplete,
        _ => Exit::Rejected,
    })
}

impl Args {
    fn checks(&self) -> Result<Checks, Failure> {
        let mut checks = Checks::new();
        if let Some(hash) = &self.expect {
            checks =
                checks.final_hash(hash.parse().map_err(|error| Failure::usage(format_args!("--expect: {error}")))?);
        }
        if let Some(path) = &self.evidence {
            checks = checks.evidence(small_file::read("--evidence", path, Evidence::parse)?);
        }
        if let Some(path) = &self.key {
            checks = checks.key(small_file::read("--key", path, SecretKey::parse)?);
        }
        for path in &self.public_key {
            checks = checks.public_key(small_file::read("--public-key", path, PublicKey::parse)?);
        }
        Ok(checks)
    }
}

#[derive(Serialize)]
struct ReportJson {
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
}

#[derive(Serialize)]
struct CheckJson {
    kind: &'static str,
    failure: Option<&'static str>,
    vouched_ticks: Vec<json::Ticks>,
}

impl From<&Report> for ReportJson {
    fn from(report: &Report) -> Self {
        let checks = report.checks().iter().map(|check| CheckJson {
            kind: check.kind().name(),
            failure: check.failure().map(CheckFailure::name),
            vouched_ticks: check.vouched_ticks().iter().cloned().map(Into::into).collect(),
        });
        Self {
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
        }
    }
}
