//! The verdict in one line. It answers two questions in this order: is what I see genuine, and what can I not see?

use std::collections::BTreeSet;

use tickreel_player::{Check, CheckFailure, Report, SealReason, Verdict};

use super::{Timeline, is_partly_vouched, moment, parts, vouching};

/// How many withheld audiences the headline names. The findings have the others.
const AUDIENCES_NAMED_MAX: usize = 2;

/// For a demo that is not damaged and fails no check: `genuine, vouched for by the evidence; left out: ...`.
pub fn headline(report: &Report) -> String {
    match report.verdict() {
        Verdict::Damaged => format!("damaged {}", damage(report)),
        Verdict::Failed => format!("failed: {}", main_failure(report)),
        _ => {
            let moment = moment::clause(report).into_iter().chain(unvouched_claim(report));
            let clauses = [genuine(report)].into_iter().chain(moment).chain(completeness(report));
            Vec::from_iter(clauses).join("; ")
        }
    }
}

/// Someone who reads only this must not take a file that merely agrees with itself for a genuine one.
fn genuine(report: &Report) -> String {
    if report.checks().is_empty() {
        return "intact, but not checked for forgery".into();
    }
    match (is_partly_vouched(report), report.authenticated_ticks()) {
        (false, _) => format!("genuine, vouched for by the {}", vouching::vouchers(report)),
        (true, None) => "intact, but nothing vouches for any tick of it".into(),
        (true, Some(ticks)) => format!(
            "genuine for {}, vouched for by the {} (only part of it is vouched for)",
            Timeline::of(report).times(&ticks, " to "),
            vouching::vouchers(report)
        ),
    }
}

/// The key vouches for all but the end of a crashed demo, and an export's moment may be just there.
fn unvouched_claim(report: &Report) -> Option<String> {
    let tick = report.claim()?.moment()?;
    let is_vouched = report.authenticated_ticks().is_some_and(|ticks| ticks.contains(&tick));
    (is_partly_vouched(report) && !is_vouched).then(|| {
        format!(
            "nothing given vouches for the claimed moment, at {}: ask for the filed evidence",
            Timeline::of(report).at(tick)
        )
    })
}

/// What cannot be seen, or that nothing is missing.
fn completeness(report: &Report) -> Vec<String> {
    let mut clauses = Vec::new();
    let left_out = left_out(report);
    if !left_out.is_empty() {
        clauses.push(format!("left out: {}", left_out.join(", and ")));
    }
    if report.is_unfinished() {
        clauses.push(format!("unfinished: the recording breaks off {}", break_place(report)));
    }
    if !report.gaps().is_empty() {
        clauses.push("incomplete: it has gaps where records were lost".into());
    }
    if clauses.is_empty() {
        let scope = match (report.parts().len(), report.seal_reason()) {
            (_, Some(SealReason::Clip)) => " in this clip".into(),
            (_, Some(SealReason::SizeCap)) => " in this part of the match".into(),
            (0 | 1, _) => String::new(),
            (count, _) => format!(" in its {count} parts"),
        };
        clauses.push(format!("whole: nothing is missing or damaged{scope}"));
    }
    clauses
}

/// What somebody has taken out of this copy, or has not put with it.
fn left_out(report: &Report) -> Vec<String> {
    let mut left_out = parts::left_out(report);
    let cut: Vec<_> =
        report.withheld().iter().filter(|part| part.audience().is_none()).map(|part| part.ticks()).collect();
    match report.ticks() {
        Some(held) => {
            let before = cut.iter().any(|cut| cut.start() < held.start());
            let after = cut.iter().any(|cut| cut.end() > held.end());
            match (before, after) {
                (true, true) => left_out.push("the time before and after this excerpt".into()),
                (true, false) => left_out.push("the time before this excerpt".into()),
                (false, true) => left_out.push("the time after this excerpt".into()),
                (false, false) => {}
            }
            if cut.iter().any(|cut| held.contains(cut.start()) && held.contains(cut.end())) {
                left_out.push("time in the middle of it".into());
            }
        }
        None if !cut.is_empty() => left_out.push("everything".into()),
        None => {}
    }
    let audiences: BTreeSet<_> = report.withheld().iter().filter_map(|part| part.audience()).collect();
    if audiences.len() > AUDIENCES_NAMED_MAX {
        left_out.push(format!("what only {} private audiences may see", audiences.len()));
    } else if !audiences.is_empty() {
        let labels: Vec<_> = audiences.iter().map(|audience| format!("\"{audience}\"")).collect();
        left_out.push(format!("what only {} may see", labels.join(" or ")));
    }
    left_out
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

fn damage(report: &Report) -> String {
    let timeline = Timeline::of(report);
    match (report.damage().and_then(|damage| damage.tick()), report.ticks()) {
        (_, None) => "at its start: the file is not as it was recorded".into(),
        (Some(tick), _) => format!("at {}: from there on, the file may not be as it was recorded", timeline.at(tick)),
        (None, Some(ticks)) => format!("after {}: the file is not as it was recorded", timeline.at(*ticks.end())),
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
        CheckFailure::MomentWithheld => "moment withheld: this copy leaves out the moment that the evidence names",
        other => return other.to_string(),
    };
    words.into()
}
