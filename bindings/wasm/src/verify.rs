//! Verifying a match, with the same verdict and words as the command.

use js_sys::{Function, Promise};
use serde::Serialize;
use tickreel_browser::{breathe, resume};
use tickreel_player::{Error, PartSource, Progress, Report, Verification};
use tickreel_review::{Assessment, Tone, Trust, json};
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use crate::{
    failure::Failure,
    input::{Files, Given},
    task::{self, json_text},
    trust::Trusted,
};

/// Progress is reported after this many bytes, which is some hundred times a second.
const PROGRESS_BYTES: u64 = 1 << 20;

/// Verifies a match, and gives the JSON text of `Report` in `js/verify.js`. `on_progress` gets the bytes done and the
/// total.
#[wasm_bindgen(unchecked_return_type = "Promise<string>")]
pub fn verify(given: Given, trusted: Trusted, on_progress: Option<Function>, signal: Option<AbortSignal>) -> Promise {
    task::promise(signal, async move {
        let trust = trusted.parse()?;
        let files = match Files::find(&given).await {
            Ok(files) => files,
            // A zip with a damaged entry gives no report, but the damage is a verdict on it.
            Err(Failure::Ours { kind: "damaged", message }) => {
                return Ok(json_text(&Outcome::of_damaged_zip(&given.open()?.0, message)));
            }
            Err(failure) => return Err(failure),
        };
        let report = check(&files, &trust, |progress| {
            let (done, total) = (progress.done_bytes() as f64, progress.total_bytes() as f64);
            if let Some(on_progress) = &on_progress {
                on_progress.call2(&JsValue::UNDEFINED, &done.into(), &total.into())?;
            }
            Ok(())
        });
        Ok(json_text(&Outcome::new(&files, &report.await?, &trust)))
    })
}

/// Checks every byte of the files, without holding up the thread. Drop the future to cancel it.
pub(crate) async fn check(
    files: &Files,
    trust: &Trust,
    mut on_progress: impl FnMut(Progress) -> Result<(), Failure>,
) -> Result<Report, Failure> {
    let checks = trust.checks_with_claim(files.claim.as_ref());
    let mut parts = files.parts.clone();
    loop {
        let outcome = run(Verification::of_match(parts.clone(), &checks), &mut on_progress).await?;
        // In node, files beside the named one come along. If that one proves to be no part of the match that they start,
        // it gets a verdict of its own, as it does from the command.
        let is_left = |part: &PartSource| match &outcome {
            Ok(report) => report.strays().iter().any(|stray| stray.path() == part.path()),
            Err(error) => part.path() != parts[0].path() && error.path().is_none_or(|path| path == parts[0].path()),
        };
        parts = parts.iter().filter(|part| is_left(part)).cloned().collect();
        if parts.iter().all(|part| part.path() != files.path) {
            return outcome.map_err(|error| Failure::of_demo(&files.path, &error));
        }
    }
}

/// Does all the steps. The outer error is that of `on_progress`.
async fn run(
    mut verification: Verification,
    on_progress: &mut impl FnMut(Progress) -> Result<(), Failure>,
) -> Result<Result<Report, Error>, Failure> {
    let mut next_report_bytes = 0;
    loop {
        let step = resume(|| verification.step()).await;
        let progress = verification.progress();
        match step {
            Ok(Some(report)) => return on_progress(progress).map(|()| Ok(report)),
            Ok(None) if progress.done_bytes() >= next_report_bytes => {
                next_report_bytes = progress.done_bytes().saturating_add(PROGRESS_BYTES);
                on_progress(progress)?;
            }
            Ok(None) => {}
            Err(error) => return Ok(Err(error)),
        }
        breathe().await;
    }
}

/// A report in words, with the command's JSON. It serialises to `Report` of `js/verify.js`.
#[derive(Serialize)]
pub(crate) struct Outcome {
    verdict: &'static str,
    tone: &'static str,
    headline: String,
    findings: Vec<Finding>,
    json: String,
}

#[derive(Serialize)]
struct Finding {
    label: &'static str,
    lines: Vec<String>,
}

impl Outcome {
    pub fn new(files: &Files, report: &Report, trust: &Trust) -> Self {
        let assessment = Assessment::new(report, trust);
        let findings = assessment.findings.into_iter().map(|it| Finding { label: it.label, lines: it.lines });
        Self {
            verdict: report.verdict().name(),
            tone: match assessment.tone {
                Tone::Neutral => "neutral",
                Tone::Good => "good",
                Tone::Caution => "caution",
                Tone::Bad => "bad",
            },
            headline: assessment.headline,
            findings: findings.collect(),
            json: json_text(&json::verification(&files.path, report)),
        }
    }

    fn of_damaged_zip(path: &std::path::Path, message: String) -> Self {
        let json = json_text(&json::unchecked(path, "damaged", &message));
        Self { verdict: "damaged", tone: "bad", headline: message, findings: Vec::new(), json }
    }
}
