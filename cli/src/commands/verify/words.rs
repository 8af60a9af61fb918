//! A report in words for someone who is no programmer. The text is raw: whoever shows it makes it safe.

use std::{collections::BTreeMap, ops::RangeInclusive};

use tickreel_player::{Check, CheckFailure, CheckKind, Gap, Report, SealReason, Verdict};

use super::{parts, timeline::Timeline, trust::Trust};
use crate::describe::{self, count, listed};

/// The verdict's name, then what sets this case apart from the others of that name.
pub fn headline(report: &Report) -> String {
    let name = report.verdict().name();
    let lacks = match (report.withheld().is_empty(), report.gaps().is_empty()) {
        (true, true) => None,
        (false, true) => Some("parts are withheld from this copy"),
        (true, false) => Some("it has gaps where records were lost"),
        (false, false) => Some("parts are withheld from this copy, and it has gaps where records were lost"),
    };
    let lacks = match (report.lacks_parts(), lacks) {
        (true, Some(lacks)) => Some(format!("part of the match is missing, and {lacks}")),
        (true, None) => Some("part of the match is missing".into()),
        (false, lacks) => lacks.map(String::from),
    };
    let first = report.parts().first().map_or(1, |part| part.number());
    let whole = match report.parts().len() {
        0 | 1 => "nothing is missing or damaged".into(),
        _ if report.starts_late() && first > 1 => format!("nothing is missing or damaged from part {first} on"),
        parts => format!("nothing is missing or damaged in its {parts} parts"),
    };
    let meaning = match report.verdict() {
        Verdict::Damaged => return format!("{name} {}: the file is not as it was recorded", damage_place(report)),
        Verdict::Failed => return format!("{name}: {}", main_failure(report)),
        Verdict::Unfinished => {
            let also = lacks.map(|lacks| format!(", and {lacks}")).unwrap_or_default();
            format!("the recording breaks off {}{also}", break_place(report))
        }
        _ => lacks.map_or(whole, |lacks| format!("{lacks}; the rest is intact")),
    };
    // Whoever reads one line must not take a file that agrees with itself for a genuine one.
    let caveat = if report.checks().is_empty() {
        " (not checked for forgery)"
    } else if is_partly_vouched(report) {
        " (only part of it is vouched for)"
    } else {
        ""
    };
    format!("{name}: {meaning}{caveat}")
}

/// What is intact, what is missing and who vouches for it: each a label and its lines.
pub fn findings(report: &Report, trust: &Trust) -> [(&'static str, Vec<String>); 3] {
    let timeline = Timeline::of(report);
    [
        ("Intact", intact(report, &timeline)),
        ("Missing", missing(report, &timeline)),
        ("Vouched for", vouching(report, trust, &timeline)),
    ]
}

/// Whether checks were made and none covers every tick.
pub fn is_partly_vouched(report: &Report) -> bool {
    !report.checks().is_empty() && !report.checks().iter().any(|check| covers_all(check, report))
}

pub fn gap(gap: &Gap, timeline: &Timeline) -> String {
    let lost = gap.records().map_or("records".into(), |records| count(records, "record"));
    format!("{lost} lost at {}: {}", timeline.span(&gap.ticks()), gap.cause())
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

fn intact(report: &Report, timeline: &Timeline) -> Vec<String> {
    let held = report.ticks().map(|ticks| timeline.span(&ticks));
    let Some(damage) = report.damage() else {
        return vec![held.map_or("yes, but it holds nothing".into(), |held| format!("yes, {held}"))];
    };
    if report.parts().len() > 1 {
        return vec!["no; the list of parts says what could be read".into(), damage.to_string()];
    }
    vec![format!("no; {} could be read", held.as_deref().unwrap_or("nothing")), damage.to_string()]
}

fn missing(report: &Report, timeline: &Timeline) -> Vec<String> {
    let ending = match report.seal_reason() {
        Some(_) => None,
        None if report.is_unfinished() => {
            Some("its end: the server is still recording or crashed, or the file was cut short".into())
        }
        None => Some("unknown from the damage on".into()),
    };
    let gaps = listed(report.gaps(), |each| gap(each, timeline), "gaps");
    let mut lines: Vec<String> =
        ending.into_iter().chain(parts::missing(report)).chain(withheld(report, timeline)).chain(gaps).collect();
    if lines.is_empty() {
        lines.push("nothing".into());
    }
    let note = match report.seal_reason() {
        Some(SealReason::Clip) => Some("it is a clip, which the server saved from a longer match"),
        Some(SealReason::SizeCap) if parts::is_match(report) => None,
        Some(SealReason::SizeCap) => Some("it reached its size limit, and the match goes on in the next part"),
        Some(SealReason::Dropped) => Some("the game stopped recording without saying that the match was over"),
        _ => None,
    };
    let late = match report.seal_reason() {
        Some(SealReason::Clip) => None,
        _ if report.parts().len() > 1 => Some("the recording began before the first of these parts does"),
        Some(_) => Some("the recording began before this file does"),
        None => {
            Some("the recording began before this file does: it is a clip or a later part, or its start was cut off")
        }
    };
    lines.extend(note.into_iter().chain(late.filter(|_| report.starts_late())).map(|note| format!("({note})")));
    lines
}

/// A line for each end that was cut off, and one for each audience however many stretches it has.
fn withheld(report: &Report, timeline: &Timeline) -> Vec<String> {
    let mut lines = Vec::new();
    let mut inside: BTreeMap<Option<&str>, Vec<RangeInclusive<u64>>> = BTreeMap::new();
    for part in report.withheld() {
        let (ticks, audience) = (part.ticks(), part.audience().map(|audience| audience.label()));
        let (side, length) = match report.ticks().filter(|_| audience.is_none()) {
            Some(held) if ticks.start() < held.start() => ("before this copy starts", held.start() - ticks.start()),
            Some(held) if ticks.end() > held.end() => ("after this copy ends", ticks.end() - held.end()),
            _ => {
                inside.entry(audience).or_default().push(ticks);
                continue;
            }
        };
        lines.push(format!("{} was cut off {side} ({})", timeline.length(length), describe::ticks(ticks)));
    }
    let line = |(audience, runs): &(Option<&str>, Vec<RangeInclusive<u64>>)| {
        let what = audience.map_or("everything".into(), |label| format!("what only \"{label}\" may see"));
        format!("{what} is withheld: {}", stretches(runs, timeline))
    };
    lines.extend(listed(&Vec::from_iter(inside), line, "withheld audiences"));
    lines
}

fn stretches(runs: &[RangeInclusive<u64>], timeline: &Timeline) -> String {
    match runs {
        [first, .., last] => {
            format!("{} stretches within {}", runs.len(), timeline.span(&(*first.start()..=*last.end())))
        }
        _ => runs.iter().map(|run| timeline.span(run)).collect(),
    }
}

fn vouching(report: &Report, trust: &Trust, timeline: &Timeline) -> Vec<String> {
    if !report.checks().is_empty() {
        return report.checks().iter().map(|each| check(each, report, trust, timeline)).collect();
    }
    let signer = report.header().and_then(|header| header.signer());
    let claim = signer.map(|key| format!("it claims the key {key}, as anyone could"));
    let nothing = "by nothing: with no hash, evidence or key to check, a deliberate edit would not show";
    [nothing.into()].into_iter().chain(claim).collect()
}

fn check(check: &Check, report: &Report, trust: &Trust, timeline: &Timeline) -> String {
    let kind = check.kind();
    let filed = trust.evidence.as_ref().and_then(|evidence| evidence.ticks()).filter(|_| kind == CheckKind::Evidence);
    if let Some(failure) = check.failure() {
        let filed = filed.filter(|_| failure == CheckFailure::ShorterThanEvidence);
        let filed = filed.map(|ticks| format!(", which is {}", timeline.span(&ticks))).unwrap_or_default();
        return format!("not by the {kind}: {failure}{filed}");
    }
    let file = trust.signer_file(report).filter(|_| kind == CheckKind::PublicKey);
    let who = file.map_or(kind.to_string(), |file| format!("{kind} in {}", file.display()));
    let line = match check.vouched_ticks() {
        [] if report.parts().len() > 1 => format!("by the {who}: only a share of one tick"),
        [] => format!("by the {who}: the demo is empty"),
        [all] if covers_all(check, report) => format!("by the {who}: {}", timeline.span(all)),
        runs => format!("by the {who}: only {}", listed(runs, |run| timeline.span(run), "stretches").join(", ")),
    };
    // An excerpt may leave out the very moment that the evidence was filed for.
    match filed.filter(|filed| check.vouched_ticks() != [filed.clone()]) {
        Some(filed) => format!("{line}; this copy shows only part of what was filed ({})", describe::ticks(filed)),
        None => line,
    }
}

fn covers_all(check: &Check, report: &Report) -> bool {
    // Ticks that no part holds need no vouching.
    let runs = report.parts().chunk_by(|_, next| !next.is_after_break());
    let held = runs.filter_map(|run| {
        let ticks = || run.iter().filter_map(|part| part.ticks());
        Some(*ticks().next()?.start()..=*ticks().next_back()?.end())
    });
    match report.parts() {
        [] => check.vouched_ticks() == report.ticks().as_slice(),
        _ => held.eq(check.vouched_ticks().iter().cloned()),
    }
}
