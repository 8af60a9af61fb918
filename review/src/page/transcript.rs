//! The page's transcript. Its rows are written as the demo is read.

use std::io::{self, Write};

use maud::{Markup, html};
use tickreel_player::{Audience, Demo, Entry, ErrorKind, Mark, Record, Report, Withheld};

use super::{
    channels::{Census, verified_ticks},
    incident::Incident,
    times::Times,
};
use crate::{
    assessment::{self, is_unvouched},
    html::text,
    transcript::{Audiences, Line},
    words,
};

/// How many channels get a checkbox that hides them. Each needs a rule in the style sheet, since the page has no script.
const SWITCHES_MAX: usize = 12;

/// The style rules that hide a channel's rows while its checkbox is off.
pub fn switch_style() -> String {
    (0..SWITCHES_MAX).map(|n| format!("body:has(#c{n}:not(:checked)) .c{n} {{ display: none; }}\n")).collect()
}

pub struct Transcript<'a> {
    pub report: &'a Report,
    pub census: &'a Census<'a>,
    pub times: &'a Times<'a>,
    pub incident: &'a Incident,
}

/// What the rows so far have said.
#[derive(Default)]
struct Progress {
    /// The date above the last row; empty before the first row.
    day: String,
    map: String,
    /// The incident's moment, until its row has been written.
    moment: Option<u64>,
}

impl Transcript<'_> {
    pub fn write(&self, out: &mut impl Write, demo: &Demo, audiences: &mut Audiences) -> io::Result<()> {
        let switches: Vec<&str> = self.census.shown().take(SWITCHES_MAX).collect();
        writeln!(out, "{}", html! { h2 #transcript { "Transcript" } }.0)?;
        writeln!(out, "{}", self.introduction(&switches, audiences).0)?;
        let columns =
            html! { thead { tr { th { "Time" } th { "From" } th { "What happened" } th { "In the demo" } } } };
        writeln!(out, "<table class=\"log\">{}<tbody>", columns.0)?;

        let moment = self.incident.moment.filter(|tick| self.times.is_known(*tick));
        let mut progress = Progress { moment, ..Progress::default() };
        let read = |ticks| demo.read().ticks(ticks).channels(self.census.filter()).with_withheld();
        for entry in verified_ticks(self.report).into_iter().flat_map(read) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.kind() == ErrorKind::Damaged && self.report.damage().is_some() => break,
                // The verdict does not account for this error, so it is better to write no page at all.
                Err(error) => return Err(io::Error::other(error)),
            };
            let Some((tick, row)) = self.row_for(&entry, &switches, audiences, &mut progress) else { continue };
            if let Some(moment) = progress.moment.take_if(|moment| *moment <= tick) {
                self.write_row(out, moment, &self.moment_row(moment), &mut progress)?;
            }
            self.write_row(out, tick, &row, &mut progress)?;
        }
        if let Some(moment) = progress.moment {
            self.write_row(out, moment, &self.moment_row(moment), &mut progress)?;
        }
        if self.report.damage().is_some() {
            writeln!(out, "{}", notice("The demo is damaged, so this list may stop early.").0)?;
        } else if progress.day.is_empty() {
            writeln!(out, "{}", html! { tr { td.note colspan="4" { "Nothing to list." } } }.0)?;
        }
        writeln!(out, "</tbody></table>")
    }

    fn introduction(&self, switches: &[&str], audiences: &Audiences) -> Markup {
        let list = |channels: Vec<(&str, u64)>| {
            let describe = |(name, records): &(&str, u64)| format!("\"{name}\" ({})", words::count(*records, "record"));
            Some(words::listed(&channels, describe, "channels").join(", ")).filter(|list| !list.is_empty())
        };
        html! {
            p.note {
                "Times are by the server's clock. This page shows " (text(&audiences.in_words())) ". "
                "Data that only the game can show is left out."
                @if let Some(channels) = list(self.census.left_out().collect()) {
                    " Also left out, as too much to read: " (text(&channels)) "."
                }
                @if let Some(channels) = list(self.census.not_chosen().collect()) {
                    " " strong { "The page's author chose to leave out " (text(&channels)) "." }
                }
            }
            @if switches.len() > 1 {
                fieldset {
                    legend { "Channels" }
                    @for (number, name) in switches.iter().enumerate() {
                        label { input type="checkbox" id={ "c" (number) } checked; " " (text(name)) } " "
                    }
                }
            }
        }
    }

    /// Writes a row, under a new date if that has changed.
    fn write_row(&self, out: &mut impl Write, tick: u64, row: &Markup, progress: &mut Progress) -> io::Result<()> {
        let day = self.times.day(tick);
        if day != progress.day {
            writeln!(out, "{}", html! { tr.day { th colspan="4" { (day) } } }.0)?;
            progress.day = day;
        }
        writeln!(out, "{}", row.0)
    }

    /// An entry's tick and row; `None` if the transcript leaves the entry out.
    fn row_for(
        &self,
        entry: &Entry,
        switches: &[&str],
        audiences: &mut Audiences,
        progress: &mut Progress,
    ) -> Option<(u64, Markup)> {
        match entry {
            Entry::Mark(mark) if audiences.admit(mark.audience()) => {
                Some((mark.tick(), mark_row(mark, self.report, self.times)))
            }
            Entry::Record(record) if self.census.can_show(record) && audiences.admit(record.channel().audience()) => {
                if let Some(map) = record.map_name() {
                    // A host repeats the map for a game without keyframes, and only a change is news.
                    if map == progress.map {
                        return None;
                    }
                    progress.map = map.into();
                }
                Some((record.tick(), self.record_row(record, switches)))
            }
            Entry::Gap(gap) => Some((*gap.ticks().start(), notice(&assessment::gap(gap, &self.times.timeline)))),
            // An audience that the page does not show leaves no hole in it. The verdict says that it is withheld.
            Entry::Withheld(withheld) if withheld.audience().is_none_or(|audience| audiences.includes(audience)) => {
                Some((*withheld.ticks().start(), self.withheld_row(withheld)))
            }
            _ => None,
        }
    }

    fn record_row(&self, record: &Record, switches: &[&str]) -> Markup {
        let channel = record.channel();
        let line = Line::of(record);
        // Two players can have names that look alike, but not the same id.
        let id = line.activity.as_ref().and_then(|activity| activity.id());
        let switch = switches.iter().position(|name| *name == channel.name()).map(|number| format!("c{number}"));
        let is_subject = id.is_some() && id == self.incident.subject.as_deref();
        let classes: Vec<_> = switch.as_deref().into_iter().chain(is_subject.then_some("subject")).collect();
        let source = html! {
            (text(channel.name()))
            @if let Some(id) = id { " " small { "id " (text(id)) } }
            (tags(channel.audience(), record.tick(), self.report))
        };
        row(&classes.join(" "), record.tick(), &source, &line.text, self.times)
    }

    fn withheld_row(&self, withheld: &Withheld) -> Markup {
        let what = withheld.audience().map_or("Everything".into(), |it| format!("What only \"{it}\" may see"));
        let ticks = withheld.ticks();
        notice(&format!("{what} is withheld from {} ({}).", self.times.span(&ticks), words::ticks(ticks.clone())))
    }

    fn moment_row(&self, tick: u64) -> Markup {
        html! {
            tr #moment {
                td { (self.times.clock(tick)) }
                td { em { "the moment" } }
                td {
                    "Here is " (self.incident.moment_in_words()) "."
                    @if !self.times.is_held(tick) { " This copy does not show it." }
                }
                td { @if self.times.is_held(tick) { (self.times.place(tick)) } @else { "tick " (tick) } }
            }
        }
    }
}

/// A mark stands out by an element and a class, which no channel's name can imitate.
pub fn mark_row(mark: &Mark, report: &Report, times: &Times<'_>) -> Markup {
    let source = html! { em { "mark" } (tags(mark.audience(), mark.tick(), report)) };
    row("mark", mark.tick(), &source, &words::mark(mark), times)
}

fn row(class: &str, tick: u64, source: &Markup, content: &str, times: &Times<'_>) -> Markup {
    html! {
        tr class=[Some(class).filter(|class| !class.is_empty())] {
            td { (times.clock(tick)) }
            td { (source) }
            td { (text(content)) }
            td { (times.place(tick)) }
        }
    }
}

fn tags(audience: &Audience, tick: u64, report: &Report) -> Markup {
    html! {
        @if !audience.is_public() { " " em.tag { "only " (text(audience.label())) } }
        @if is_unvouched(report, tick) { " " em.tag { "not vouched for" } }
    }
}

/// A row across all columns, for something that is missing here. No checkbox hides it.
fn notice(words: &str) -> Markup {
    html! { tr.notice { td colspan="4" { (text(words)) } } }
}
