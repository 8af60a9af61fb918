//! The page's two long tables. Their rows are written as the demo is read.

use std::io::{self, Write};

use maud::{Markup, html};
use tickreel_player::{Audience, ChannelFilter, Demo, Entry, ErrorKind, Report};

use crate::{
    assessment::{self, Timeline, is_unvouched},
    html::text,
    transcript::{self, Audiences},
    words,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Table {
    /// Only the marks.
    Marks,
    /// The readable records, with the marks and gaps among them.
    Transcript,
}

impl Table {
    pub fn write(
        self,
        out: &mut impl Write,
        demo: &Demo,
        report: &Report,
        audiences: &mut Audiences,
    ) -> io::Result<()> {
        let (title, introduction, source, filter) = match self {
            Self::Marks => {
                let introduction = "Moments that the server marked. Times count from the demo's start.";
                ("Marks", introduction, "Kind", ChannelFilter::only([""; 0]))
            }
            Self::Transcript => {
                let introduction = "What can be read as text. Data that only the game can show is left out.";
                ("Transcript", introduction, "Channel", ChannelFilter::all())
            }
        };
        let heading = html! { h2 { (title) } p { (introduction) } };
        let columns = html! { thead { tr { th { "Time" } th { "Tick" } th { (source) } th { "Content" } } } };
        writeln!(out, "{}\n<table class=\"log\">{}<tbody>", heading.0, columns.0)?;

        let mut is_empty = true;
        // Only the ticks that were verified are read, since the file may have grown since.
        for entry in report.ticks().into_iter().flat_map(|ticks| demo.read().ticks(ticks).channels(filter.clone())) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.kind() == ErrorKind::Damaged && report.damage().is_some() => break,
                // The verdict does not account for this error, so it is better to write no page at all.
                Err(error) => return Err(io::Error::other(error)),
            };
            if let Some(row) = self.row_for(&entry, report, audiences) {
                writeln!(out, "{}", row.0)?;
                is_empty = false;
            }
        }
        if report.damage().is_some() {
            writeln!(out, "{}", notice("The demo is damaged, so this list may stop early.").0)?;
        } else if is_empty {
            writeln!(out, "{}", notice("None.").0)?;
        }
        writeln!(out, "</tbody></table>")
    }

    /// The row for an entry; `None` if this table leaves the entry out.
    fn row_for(self, entry: &Entry, report: &Report, audiences: &mut Audiences) -> Option<Markup> {
        let row = |is_mark: bool, tick: u64, source: Markup, audience: &Audience, content: &str| {
            html! {
                tr class=[is_mark.then_some("mark")] {
                    td { (format!("{:.1}", Timeline::of(report).at(tick))) }
                    td { (tick) }
                    td {
                        (source)
                        @if !audience.is_public() { " " em.tag { "only " (text(audience.label())) } }
                        @if is_unvouched(report, tick) { " " em.tag { "not vouched for" } }
                    }
                    td { (text(content)) }
                }
            }
        };
        match entry {
            Entry::Mark(mark) if audiences.admit(mark.audience()) => Some(match self {
                Self::Marks => row(false, mark.tick(), text(mark.kind()), mark.audience(), &words::mark_detail(mark)),
                // A mark stands out by an element and a class, which no channel's name can imitate.
                Self::Transcript => {
                    row(true, mark.tick(), html! { em { "mark" } }, mark.audience(), &words::mark(mark))
                }
            }),
            Entry::Record(record) => {
                let channel = record.channel();
                if record.is_keyframe()
                    || !transcript::includes_channel(channel)
                    || !audiences.admit(channel.audience())
                {
                    return None;
                }
                // Two players can have names that look alike, but not the same id.
                let activity = record.activity();
                let source = html! {
                    (text(channel.name()))
                    @if let Some(id) = activity.as_ref().and_then(|activity| activity.id()) { " " small { "id " (text(id)) } }
                };
                Some(row(false, record.tick(), source, channel.audience(), &transcript::text(record)))
            }
            Entry::Gap(gap) if self == Self::Transcript => Some(notice(&assessment::gap(gap, &Timeline::of(report)))),
            _ => None,
        }
    }
}

fn notice(words: &str) -> Markup {
    html! { tr.notice { td colspan="4" { (text(words)) } } }
}
