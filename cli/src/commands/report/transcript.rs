//! The marks and the readable records, written as they are read.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    fmt::Display,
    io::{self, Write},
};

use tickreel_player::{Audience, ChannelFilter, Demo, Encoding, Entry, ErrorKind, Mark, Record, Report};

use super::html::Text;
use crate::{
    commands::verify::{timeline::Timeline, words},
    describe,
};

/// The audiences that the page may show besides the public one, in lower case.
pub struct Audiences {
    named: BTreeSet<String>,
    unseen: BTreeSet<String>,
}

impl Audiences {
    pub fn new(labels: &[String]) -> Self {
        let named = labels.iter().filter(|label| !Audience::new(label).is_public()).map(|label| label.to_lowercase());
        let named: BTreeSet<_> = named.collect();
        Self { unseen: named.clone(), named }
    }

    pub fn is_public_only(&self) -> bool {
        self.named.is_empty()
    }

    /// Completes "the page shows ...".
    pub fn in_words(&self) -> String {
        if self.is_public_only() {
            return "public channels and marks only".into();
        }
        let labels: Vec<_> = self.named.iter().map(|label| format!("\"{label}\"")).collect();
        format!("what only {} may see, besides what is public: take care who gets it", labels.join(" or "))
    }

    pub fn unseen(&self) -> impl Iterator<Item = &String> {
        self.unseen.iter()
    }

    fn admit(&mut self, audience: &Audience) -> bool {
        audience.is_public() || {
            let label = audience.label().to_lowercase();
            self.unseen.remove(&label);
            self.named.contains(&label)
        }
    }
}

pub struct Transcript<'a> {
    pub demo: &'a Demo,
    pub report: &'a Report,
    pub timeline: Timeline,
    pub audiences: &'a mut Audiences,
}

impl Transcript<'_> {
    pub fn write_marks(&mut self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "<h2>Marks</h2>\n<p>Moments that the server marked. Times count from the demo's start.</p>")?;
        self.table(out, false)
    }

    pub fn write_records(&mut self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "<h2>Transcript</h2>\n<p>What can be read as text. Data that only the game can show is left out.</p>"
        )?;
        self.table(out, true)
    }

    fn table(&mut self, out: &mut impl Write, with_records: bool) -> io::Result<()> {
        let source = if with_records { "Channel" } else { "Kind" };
        writeln!(out, "<table class=\"log\">")?;
        writeln!(out, "<thead><tr><th>Time</th><th>Tick</th><th>{source}</th><th>Content</th></tr></thead>\n<tbody>")?;
        let filter = if with_records { ChannelFilter::all() } else { ChannelFilter::only([""; 0]) };
        // No further than was verified: the file may have grown since.
        let entries =
            self.report.ticks().into_iter().flat_map(|ticks| self.demo.read().ticks(ticks).channels(filter.clone()));
        let mut empty = true;
        for entry in entries {
            match entry {
                Ok(Entry::Mark(mark)) if self.audiences.admit(mark.audience()) => {
                    self.mark(out, &mark, with_records)?
                }
                Ok(Entry::Record(record)) if with_records && is_readable(&record) => {
                    let channel = record.channel();
                    if !self.audiences.admit(channel.audience()) {
                        continue;
                    }
                    // Two players can have names that look alike, but not ids.
                    let id = record
                        .activity()
                        .and_then(|activity| Some(format!(" <small>id {}</small>", Text(activity.id()?))));
                    let source = format!("{}{}", Text(channel.name()), id.unwrap_or_default());
                    self.row(out, "", record.tick(), source, channel.audience(), &content(&record))?;
                }
                Ok(Entry::Gap(gap)) if with_records => notice(out, &words::gap(&gap, &self.timeline))?,
                Ok(_) => continue,
                Err(error) if error.kind() == ErrorKind::Damaged && self.report.damage().is_some() => break,
                // The verdict above does not account for it, so no page is better than this one.
                Err(error) => return Err(io::Error::other(error)),
            }
            empty = false;
        }
        if self.report.damage().is_some() {
            notice(out, "The demo is damaged, so this list may stop early.")?;
        } else if empty {
            notice(out, "None.")?;
        }
        writeln!(out, "</tbody>\n</table>")
    }

    fn mark(&self, out: &mut impl Write, mark: &Mark, among_records: bool) -> io::Result<()> {
        if among_records {
            // An element and a class, which no channel's name can imitate.
            return self.row(
                out,
                " class=\"mark\"",
                mark.tick(),
                "<em>mark</em>",
                mark.audience(),
                &describe::mark(mark),
            );
        }
        let subject = mark.subject().map(|subject| format!(" ({subject})")).unwrap_or_default();
        let content = format!("{}{subject}", mark.label());
        self.row(out, "", mark.tick(), Text(mark.kind()), mark.audience(), content.trim_start())
    }

    fn row(
        &self,
        out: &mut impl Write,
        class: &str,
        tick: u64,
        source: impl Display,
        audience: &Audience,
        content: &str,
    ) -> io::Result<()> {
        write!(out, "<tr{class}><td>{:.1}</td><td>{tick}</td><td>{source}", self.timeline.at(tick))?;
        if !audience.is_public() {
            write!(out, " <em class=\"tag\">only {}</em>", Text(audience.label()))?;
        }
        if self.stands_out_as_unvouched(tick) {
            write!(out, " <em class=\"tag\">not vouched for</em>")?;
        }
        writeln!(out, "</td><td>{}</td></tr>", Text(content))
    }

    /// Anyone can add lines after a crashed demo's last signature. Without checks, the verdict says so of every line.
    fn stands_out_as_unvouched(&self, tick: u64) -> bool {
        let checks = self.report.checks();
        let vouched = checks
            .iter()
            .map(|check| check.vouched_ticks())
            .any(|runs| runs.get(runs.partition_point(|run| *run.end() < tick)).is_some_and(|run| run.contains(&tick)));
        !checks.is_empty() && !vouched
    }
}

fn is_readable(record: &Record) -> bool {
    !record.is_keyframe() && record.channel().is_for_logs()
}

fn content(record: &Record) -> Cow<'_, str> {
    if let Some(activity) = record.activity() {
        return activity.to_string().into();
    }
    match record.channel().encoding() {
        Encoding::Msgpack => record.readable().into(),
        // One stray byte must not hide an insult.
        _ => String::from_utf8_lossy(record.payload()),
    }
}

fn notice(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "<tr class=\"notice\"><td colspan=\"4\">{}</td></tr>", Text(text))
}
