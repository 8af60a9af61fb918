//! What an export says of itself.

use tickreel_player::Report;

use super::Timeline;

/// The moment and the subject that the export's own evidence names, and that this is only a claim.
pub fn lines(report: &Report) -> Vec<String> {
    let Some(claim) = report.claim() else { return Vec::new() };
    let mut lines = vec!["by the evidence in the zip, which proves nothing: whoever made the zip put it there".into()];
    if let Some(tick) = claim.moment() {
        let is_withheld =
            report.withheld().iter().any(|part| part.audience().is_none() && part.ticks().contains(&tick));
        lines.push(match report.ticks() {
            Some(held) if held.contains(&tick) && !is_withheld => {
                format!("the moment is {}", Timeline::of(report).span(&(tick..=tick)))
            }
            _ => format!("the moment is tick {tick}, which this copy does not show"),
        });
    }
    if let Some(subject) = claim.subject() {
        lines.push(format!("the player is {subject:?}"));
    }
    lines
}
