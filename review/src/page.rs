//! The web page for an appeal: one file with the verdict, the players, the marks and a transcript.

mod recheck;
mod tables;

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tickreel_player::{CheckKind, Demo, Report, printable};

pub use self::recheck::FileNames;
use self::tables::Table;
use crate::{Assessment, Summary, Tone, Trust, assessment::is_partly_vouched, html::text, transcript::Audiences};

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
}

impl Page<'_> {
    /// Writes the page piece by piece, since a transcript may be too long to hold in memory.
    pub fn write(&self, out: &mut impl Write, audiences: &mut Audiences) -> io::Result<()> {
        writeln!(out, "{}\n<html lang=\"en\">\n{}\n<body>", DOCTYPE.0, self.head().0)?;
        writeln!(out, "{}\n{}", self.verdict(audiences).0, self.recheck().0)?;
        if let Some(demo) = self.demo {
            writeln!(out, "{}", self.facts(demo).0)?;
            for table in [Table::Marks, Table::Transcript] {
                table.write(out, demo, self.report, audiences)?;
            }
        }
        writeln!(out, "<footer>Written by tickreel {}.</footer>\n</body>\n</html>", env!("CARGO_PKG_VERSION"))
    }

    fn head(&self) -> Markup {
        html! {
            head {
                meta charset="utf-8"; "\n"
                meta http-equiv="Content-Security-Policy" content=(POLICY); "\n"
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Demo report: " (printable(&self.files.demo)) }
                style { (PreEscaped(STYLE)) }
            }
        }
    }

    fn verdict(&self, audiences: &Audiences) -> Markup {
        let assessment = Assessment::new(self.report, self.trust);
        let tone = match assessment.tone {
            Tone::Neutral => "neutral",
            Tone::Good => "good",
            Tone::Caution => "partial",
            Tone::Bad => "bad",
        };
        html! {
            h1 { small { "Demo report" } " " (text(&self.files.demo)) }
            section.verdict.(tone) {
                "\n" h2 { (printable(&assessment.headline)) }
                dl { @for finding in &assessment.findings { (field(finding.label, &finding.lines)) } }
            }
            p class=[(!audiences.is_public_only()).then_some("verdict partial")] {
                "This page shows " (text(&audiences.in_words())) "."
            }
        }
    }

    fn recheck(&self) -> Markup {
        let hash = self.report.final_hash();
        let filed = self.trust.evidence.as_ref().and_then(|evidence| evidence.final_hash());
        let has_passed =
            |kind| self.report.checks().iter().any(|check| check.kind() == kind && check.failure().is_none());
        // Only a key that the user trusts tells who signed: anyone can name a signer in a header.
        let is_signed = has_passed(CheckKind::Key) || has_passed(CheckKind::PublicKey);
        html! {
            h2 { "Check it yourself" }
            p {
                strong { "This page is a summary, which anyone could edit. The demo is the proof." }
                " Put the files in one folder and run this there, filling in any word in capitals."
                " Get the hash, evidence or public key from a source that you trust."
            }
            pre { (recheck::command(&self.files, self.trust, self.report)) }
            dl {
                dt { "Final hash" }
                dd.hex { (hash.map_or("none".into(), |hash| hash.to_string())) }
                @if let Some(filed) = filed.filter(|filed| Some(*filed) != hash) {
                    dt { "Evidence hash" }
                    dd.hex { (filed.to_string()) }
                    @if has_passed(CheckKind::Evidence) {
                        dd { "It differs because the evidence was filed for another file of this recording." }
                    }
                }
                @if let Some(header) = self.report.header() {
                    dt { @if is_signed { "Signed by" } @else { "Claimed signer" } }
                    dd.hex { (header.signer().map_or("none: it is unsigned".into(), |key| key.to_string())) }
                    dt { "Recording" }
                    dd.hex { (header.recording_id().to_string()) }
                }
            }
        }
    }

    fn facts(&self, demo: &Demo) -> Markup {
        let summary = Summary::read(demo);
        let header = demo.header();
        html! {
            h2 { "Match" }
            dl {
                (field("Game", [header.game()]))
                (field("Server", [header.server()]))
                (field("Build", [header.build()]))
                (field("Map", &summary.maps))
                (field("Start", [summary.start.strftime("%Y-%m-%d %H:%M:%S UTC, by the server's clock").to_string()]))
                (field("Tick rate", [format!("{} per second", header.tick_rate())]))
                (field("Details", header.metadata().iter().map(|(key, value)| format!("{key} = {value}"))))
            }
            h2 { "Players" }
            @if summary.players.is_empty() {
                p { "The demo names none." }
            } @else {
                table.players {
                    thead { tr { th { "Name" } th { "ID" } } }
                    tbody { @for player in &summary.players { tr { td { (text(player.name())) } td { (text(player.id())) } } } }
                }
            }
            @if is_partly_vouched(self.report) {
                p { "The map and the players may come from parts that nothing vouches for." }
            }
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
