//! The page from top to bottom.

use std::io::{self, Write};

use jiff::Timestamp;
use tickreel_player::{CheckKind, Demo, Report, Verdict};

use super::{
    html::{Escaped, Text},
    transcript::{Audiences, Transcript},
};
use crate::{
    commands::verify::{timeline::Timeline, trust::Trust, words},
    roster,
};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const STYLE: &str = include_str!("page.css");

pub struct Page<'a> {
    pub name: &'a str,
    pub report: &'a Report,
    pub trust: &'a Trust,
    /// `None` if not even its header can be read.
    pub demo: Option<&'a Demo>,
    pub command: &'a str,
}

impl Page<'_> {
    pub fn write(&self, out: &mut impl Write, audiences: &mut Audiences) -> io::Result<()> {
        self.head(out)?;
        self.verdict(out, audiences)?;
        self.recheck(out)?;
        if let Some(demo) = self.demo {
            self.facts(out, demo)?;
            players(out, demo)?;
            if words::is_partly_vouched(self.report) {
                writeln!(out, "<p>The map and the players may come from parts that nothing vouches for.</p>")?;
            }
            let mut transcript =
                Transcript { demo, report: self.report, timeline: Timeline::of(self.report), audiences };
            transcript.write_marks(out)?;
            transcript.write_records(out)?;
        }
        writeln!(out, "<footer>Written by tickreel {}.</footer>\n</body>\n</html>", env!("CARGO_PKG_VERSION"))
    }

    fn head(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>Demo report: {}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
             <h1><small>Demo report</small> {}</h1>",
            Escaped(self.name),
            Text(self.name),
        )
    }

    fn verdict(&self, out: &mut impl Write, audiences: &Audiences) -> io::Result<()> {
        let tone = match self.report.verdict() {
            Verdict::Whole if !self.report.checks().is_empty() && !words::is_partly_vouched(self.report) => "good",
            Verdict::Whole | Verdict::Unfinished | Verdict::Incomplete => "partial",
            _ => "bad",
        };
        let headline = words::headline(self.report);
        writeln!(out, "<section class=\"verdict {tone}\">\n<h2>{}</h2>\n<dl>", Escaped(&headline))?;
        for (label, lines) in words::findings(self.report, self.trust) {
            field(out, label, "", lines)?;
        }
        writeln!(out, "</dl>\n</section>")?;
        let class = if audiences.is_public_only() { "" } else { " class=\"verdict partial\"" };
        writeln!(out, "<p{class}>This page shows {}.</p>", Text(&audiences.in_words()))
    }

    fn recheck(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "<h2>Check it yourself</h2>\n\
             <p><strong>This page is a summary, which anyone could edit. The demo is the proof.</strong> \
             Put the files in one folder and run this there, filling in any word in capitals. \
             Get the hash, evidence or public key from a source that you trust.</p>\n<pre>{}</pre>\n<dl>",
            Escaped(self.command),
        )?;
        let (report, header) = (self.report, self.report.header());
        let hash = report.final_hash();
        field(out, "Final hash", "hex", [hash.map_or("none".into(), |hash| hash.to_string())])?;
        let filed = self.trust.evidence.as_ref().and_then(|evidence| evidence.final_hash());
        if let Some(filed) = filed.filter(|filed| Some(*filed) != hash) {
            field(out, "Evidence hash", "hex", [filed.to_string()])?;
            if report.checks().iter().any(|check| check.kind() == CheckKind::Evidence && check.failure().is_none()) {
                writeln!(
                    out,
                    "<dd>It differs because the evidence was filed for another file of this recording.</dd>"
                )?;
            }
        }
        if let Some(header) = header {
            // Only a key that the user trusts tells who signed: anyone can name one.
            let signer = header.signer().map_or("none: it is unsigned".into(), |key| key.to_string());
            field(out, if self.is_signed() { "Signed by" } else { "Claimed signer" }, "hex", [signer])?;
            field(out, "Recording", "hex", [header.recording_id().to_string()])?;
        }
        writeln!(out, "</dl>")
    }

    fn is_signed(&self) -> bool {
        self.report
            .checks()
            .iter()
            .any(|check| matches!(check.kind(), CheckKind::Key | CheckKind::PublicKey) && check.failure().is_none())
    }

    fn facts(&self, out: &mut impl Write, demo: &Demo) -> io::Result<()> {
        let header = demo.header();
        writeln!(out, "<h2>Match</h2>\n<dl>")?;
        for (label, value) in [("Game", header.game()), ("Server", header.server()), ("Build", header.build())] {
            field(out, label, "", (!value.is_empty()).then_some(value))?;
        }
        field(out, "Map", "", roster::maps(demo))?;
        let start = self.report.ticks().and_then(|ticks| demo.wall_time_of(*ticks.start()));
        let start = Timestamp::try_from(start.unwrap_or(header.start_time())).ok();
        field(
            out,
            "Start",
            "",
            start.map(|at| at.strftime("%Y-%m-%d %H:%M:%S UTC, by the server's clock").to_string()),
        )?;
        field(out, "Tick rate", "", [format!("{} per second", header.tick_rate())])?;
        field(out, "Details", "", header.metadata().iter().map(|(key, value)| format!("{key} = {value}")))?;
        writeln!(out, "</dl>")
    }
}

fn players(out: &mut impl Write, demo: &Demo) -> io::Result<()> {
    let players = roster::players(demo);
    writeln!(out, "<h2>Players</h2>")?;
    if players.is_empty() {
        return writeln!(out, "<p>The demo names none.</p>");
    }
    writeln!(out, "<table class=\"players\">\n<thead><tr><th>Name</th><th>ID</th></tr></thead>\n<tbody>")?;
    for player in players {
        writeln!(out, "<tr><td>{}</td><td>{}</td></tr>", Text(&player.name), Text(&player.id))?;
    }
    writeln!(out, "</tbody>\n</table>")
}

/// A label and its lines, or nothing if there are none.
fn field(out: &mut impl Write, label: &str, class: &str, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    for (number, line) in lines.into_iter().enumerate() {
        if number == 0 {
            write!(out, "<dt>{label}</dt>")?;
        }
        writeln!(out, "<dd class=\"{class}\">{}</dd>", Text(line.as_ref()))?;
    }
    Ok(())
}
