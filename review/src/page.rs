//! The web page for an appeal: one file that says who, when and why, gives the verdict, and has a transcript.

mod channels;
mod facts;
mod incident;
mod recheck;
mod times;
mod transcript;

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tickreel_player::{Demo, Report, printable};

use self::{channels::Census, times::Times, transcript::Transcript};
pub use self::{channels::Channels, incident::Incident, recheck::FileNames};
use crate::{Assessment, Tone, Trust, clock::Zone, html::text, transcript::Audiences};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const STYLE: &str = include_str!("page/page.css");

/// Everything that the page is made from.
#[derive(Debug)]
pub struct Page<'a> {
    /// The files that the page's reader needs in order to check the demo again.
    pub files: FileNames,
    /// The demo's verification.
    pub report: &'a Report,
    /// What the demo was verified against. The page shows the names of its key files, so leave their folders out.
    pub trust: &'a Trust,
    /// The demo; `None` if not even its header can be read.
    pub demo: Option<&'a Demo>,
    /// What the page's author has chosen.
    pub options: Options,
}

/// What the author of a page can choose.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The page's heading, such as a case's name. The default is the demo's file name.
    pub title: Option<String>,
    /// Why the page was made, such as a case's reason. It is shown as the moderator's words.
    pub reason: Option<String>,
    /// The channels in the transcript.
    pub channels: Channels,
    /// The time zone of the clock times. The default is UTC.
    pub zone: Option<Zone>,
}

/// What a page that was written says.
#[derive(Debug)]
pub struct Written {
    /// The verdict.
    pub assessment: Assessment,
    /// The channels that were left out because they have too many records to read.
    pub left_out: Vec<String>,
    /// The channels that were asked for by name and have no line on the page. They may be misspelt, or private.
    pub unseen: Vec<String>,
}

impl Page<'_> {
    /// Writes the page piece by piece, since a transcript may be too long to hold in memory.
    pub fn write(&self, out: &mut impl Write, audiences: &mut Audiences) -> io::Result<Written> {
        let assessment = Assessment::new(self.report, self.trust);
        writeln!(out, "{}\n<html lang=\"en\">\n{}\n<body>\n{}", DOCTYPE.0, self.head().0, self.heading().0)?;
        let mut written = Written { assessment, left_out: Vec::new(), unseen: Vec::new() };
        match self.demo {
            Some(demo) => self.write_body(out, demo, audiences, &mut written)?,
            None => writeln!(out, "{}\n{}", verdict(&written.assessment).0, self.recheck().0)?,
        }
        writeln!(out, "<footer>Written by tickreel {}.</footer>\n</body>\n</html>", env!("CARGO_PKG_VERSION"))?;
        Ok(written)
    }

    fn write_body(
        &self,
        out: &mut impl Write,
        demo: &Demo,
        audiences: &mut Audiences,
        written: &mut Written,
    ) -> io::Result<()> {
        let times = Times::new(demo, self.report, self.options.zone.as_ref());
        let incident = Incident::of(demo, self.report, self.trust);
        let census = Census::take(demo, self.report, &self.options.channels, audiences, incident.subject.as_deref());
        written.left_out = census.left_out().map(|(name, _)| name.into()).collect();
        written.unseen = census.unseen();

        for section in [
            audience_warning(audiences),
            incident.card(&census, &times, self.options.reason.as_deref()),
            verdict(&written.assessment),
            facts::section(demo, self.report, &census, &times, &incident),
            self.recheck(),
        ] {
            writeln!(out, "{}", section.0)?;
        }
        Transcript { report: self.report, census: &census, times: &times, incident: &incident }
            .write(out, demo, audiences)
    }

    fn title(&self) -> &str {
        self.options.title.as_deref().filter(|title| !title.is_empty()).unwrap_or(&self.files.demo)
    }

    fn head(&self) -> Markup {
        html! {
            head {
                meta charset="utf-8"; "\n"
                meta http-equiv="Content-Security-Policy" content=(POLICY); "\n"
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Demo report: " (printable(self.title())) }
                style { (PreEscaped(STYLE)) (PreEscaped(transcript::switch_style())) }
            }
        }
    }

    fn heading(&self) -> Markup {
        html! {
            header {
                h1 { small { "Demo report" } " " (text(self.title())) }
                @if self.demo.is_some() {
                    nav {
                        a href="#match" { "The match" } " "
                        a href="#check" { "Check it yourself" } " "
                        a href="#transcript" { "Go to the transcript" }
                    }
                }
            }
        }
    }

    fn recheck(&self) -> Markup {
        recheck::section(&self.files, self.trust, self.report)
    }
}

fn audience_warning(audiences: &Audiences) -> Markup {
    html! {
        @if !audiences.is_public_only() { p.warning { "This page shows " (text(&audiences.in_words())) "." } }
    }
}

fn verdict(assessment: &Assessment) -> Markup {
    let tone = match assessment.tone {
        Tone::Neutral => "neutral",
        Tone::Good => "good",
        Tone::Caution => "partial",
        Tone::Bad => "bad",
    };
    html! {
        section.verdict.(tone) {
            "\n" h2 { (printable(&assessment.headline)) }
            dl { @for finding in &assessment.findings { (field(finding.label, &finding.lines)) } }
        }
    }
}

/// A label and its values in a description list, or nothing if all values are empty.
fn field(label: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Markup {
    html! {
        @for (number, value) in values.into_iter().filter(|value| !value.as_ref().is_empty()).enumerate() {
            @if number == 0 { dt { (label) } }
            dd { (text(value.as_ref())) }
        }
    }
}
