//! The verdict as the match page shows it.

use serde::Serialize;

use crate::{Assessment, Tone};

#[derive(Serialize)]
struct Verdict {
    tone: &'static str,
    headline: String,
    findings: Vec<String>,
}

/// An assessment in the player's terms.
pub fn verdict(assessment: Assessment) -> impl Serialize {
    let tone = match assessment.tone {
        Tone::Neutral => "neutral",
        Tone::Good => "good",
        Tone::Caution => "warn",
        Tone::Bad => "bad",
    };
    let findings = assessment.findings.iter().map(|it| format!("{}: {}", it.label, it.lines.join("; ")));
    Verdict { tone, findings: findings.collect(), headline: assessment.headline }
}

/// What is said in place of a verdict while a match is being recorded.
pub fn live_verdict() -> impl Serialize {
    let headline = "The match is still being recorded. It is checked when it is over.".into();
    Verdict { tone: "neutral", headline, findings: Vec::new() }
}
