//! The verdict in one line.

use tickreel_player::{Check, CheckFailure, Report, Verdict};

use super::{Timeline, is_partly_vouched};

/// The verdict's name, then what sets this case apart from the others of that name.
pub fn headline(report: &Report) -> String {
    let name = report.verdict().name();
    let meaning = match (report.verdict(), what_it_lacks(report)) {
        (Verdict::Damaged, _) => return format!("{name} {}: the file is not as it was recorded", damage_place(report)),
        (Verdict::Failed, _) => return format!("{name}: {}", main_failure(report)),
        (Verdict::Unfinished, None) => format!("the recording breaks off {}", break_place(report)),
        (Verdict::Unfinished, Some(lack)) => format!("the recording breaks off {}, and {lack}", break_place(report)),
        (_, Some(lack)) => format!("{lack}; the rest is intact"),
        (_, None) => match report.parts() {
            [] | [_] => "nothing is missing or damaged".into(),
            [first, ..] if report.starts_late() && first.number() > 1 => {
                format!("nothing is missing or damaged from part {} on", first.number())
            }
            parts => format!("nothing is missing or damaged in its {} parts", parts.len()),
        },
    };
    // Someone who reads only this line must not take a file that merely agrees with itself for a genuine one.
    let caveat = if report.checks().is_empty() {
        " (not checked for forgery)"
    } else if is_partly_vouched(report) {
        " (only part of it is vouched for)"
    } else {
        ""
    };
    format!("{name}: {meaning}{caveat}")
}

fn what_it_lacks(report: &Report) -> Option<String> {
    let lacks = [
        (report.lacks_parts(), "part of the match is missing"),
        (!report.withheld().is_empty(), "parts are withheld from this copy"),
        (!report.gaps().is_empty(), "it has gaps where records were lost"),
    ];
    let lacks: Vec<_> = lacks.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words).collect();
    (!lacks.is_empty()).then(|| lacks.join(", and "))
}

/// Where an unfinished recording stops, which for a cut copy may be long after the copy does.
fn break_place(report: &Report) -> String {
    let timeline = Timeline::of(report);
    let held = report.ticks().map(|ticks| *ticks.end());
    match (held, report.withheld().iter().map(|part| *part.ticks().end()).max()) {
        (Some(held), Some(last)) if last > held => format!("{} after this copy ends", timeline.length(last - held)),
        (Some(held), _) => format!("at {}", timeline.at(held)),
        (None, Some(last)) => format!("at tick {last}"),
        (None, None) => "before anything happens".into(),
    }
}

fn damage_place(report: &Report) -> String {
    let timeline = Timeline::of(report);
    match (report.damage().and_then(|damage| damage.tick()), report.ticks()) {
        (_, None) => "at its start".into(),
        (Some(tick), _) => format!("at {}", timeline.at(tick)),
        (None, Some(ticks)) => format!("after {}", timeline.at(*ticks.end())),
    }
}

/// Of several failures, the one that explains the others.
fn main_failure(report: &Report) -> String {
    let rank = |failure: &CheckFailure| match failure {
        CheckFailure::EvidenceAltered => 0,
        CheckFailure::OtherRecording => 1,
        CheckFailure::OtherKey | CheckFailure::Unsigned => 2,
        CheckFailure::OtherHash | CheckFailure::NoSeal => 4,
        _ => 3,
    };
    let Some(failure) = report.checks().iter().filter_map(Check::failure).min_by_key(rank) else {
        return "a check does not hold".into();
    };
    let words = match failure {
        CheckFailure::EvidenceAltered => "altered evidence: the evidence file is not as the server issued it",
        CheckFailure::OtherRecording => "other recording: the evidence belongs to another demo",
        CheckFailure::OtherKey => "wrong key: this demo names a different key as its signer",
        CheckFailure::Unsigned => "unsigned: this demo was recorded without a key",
        CheckFailure::ShorterThanEvidence => "shorter than the evidence: this demo lacks part of what was filed",
        CheckFailure::OtherContent => "other content: this demo does not show what the evidence was issued for",
        CheckFailure::OtherHash => "other hash: this is not the demo that the hash belongs to",
        CheckFailure::NoSeal => "no final hash: this demo breaks off before its end, so the hash cannot be compared",
        CheckFailure::NothingVouched => "nothing vouched for: no moment of this demo can be confirmed",
        other => return other.to_string(),
    };
    words.into()
}
