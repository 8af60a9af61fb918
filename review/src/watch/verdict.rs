//! The verdict as the match page shows it.

use serde::Serialize;

use crate::{Assessment, Tone};

#[derive(Serialize)]
struct Verdict {
    tone: &'static str,
    headline: String,
    findings: Vec<String>,
}

/// The class that gives a tone its colour in the desk's style sheet.
pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Neutral => "neutral",
        Tone::Good => "good",
        Tone::Caution => "warn",
        Tone::Bad => "bad",
    }
}

/// An assessment in the player's terms.
pub fn verdict(assessment: Assessment) -> impl Serialize {
    let tone = tone_class(assessment.tone);
    let findings = assessment.findings.iter().map(|it| format!("{}: {}", it.label, it.lines.join("; ")));
    Verdict { tone, findings: findings.collect(), headline: assessment.headline }
}

/// What is said in place of a verdict while a match is being recorded.
pub fn live_verdict() -> impl Serialize {
    let headline = "The match is still being recorded. It is checked when it is over.".into();
    Verdict { tone: "neutral", headline, findings: Vec::new() }
}
