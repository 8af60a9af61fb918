//! The page's section on checking the demo again, with the checker or with the command.

use maud::{Markup, html};
use tickreel_player::{CheckKind, Header, Report, SealReason, printable};

use crate::Trust;

/// The names of the files that a page was made from. Leave their folders out: the page is passed on, and local folders
/// tell of people and machines.
#[derive(Debug)]
pub struct FileNames {
    /// The demo.
    pub demo: String,
    /// Whether files beside the demo are named as other parts of its match.
    pub has_other_parts: bool,
    /// The evidence, if the demo was checked against any.
    pub evidence: Option<String>,
    /// The secret key, if the demo was checked against one.
    pub secret_key: Option<String>,
}

pub fn section(files: &FileNames, trust: &Trust, report: &Report) -> Markup {
    let hash = report.final_hash();
    let filed = trust.evidence.as_ref().and_then(|evidence| evidence.final_hash());
    let has_passed = |kind| report.checks().iter().any(|check| check.kind() == kind && check.failure().is_none());
    // Only a key that the user trusts tells who signed: anyone can name a signer in a header.
    let is_signed = has_passed(CheckKind::Key) || has_passed(CheckKind::PublicKey);
    html! {
        h2 #check { "Check it yourself" }
        p {
            strong { "This page is a summary, which anyone could edit. The demo is the proof." }
            " To check it you need the server's public key, or a hash or evidence that was filed at the time."
            " Get that from a source that you trust, and not from this page or from whoever sent it."
        }
        (with_the_checker())
        h3 { "With the command" }
        p { "If you have tickreel installed, put the files in one folder and run this there, filling in any word in capitals." }
        pre { (command(files, trust, report)) }
        dl {
            dt { "Its own hash" }
            dd.hex { (hash.map_or("none".into(), |hash| hash.to_string())) }
            @if hash.is_some() { dd.note { "A forgery has one too. It counts only if the same hash was filed elsewhere." } }
            @if let Some(filed) = filed.filter(|filed| Some(*filed) != hash) {
                dt { "Evidence hash" }
                dd.hex { (filed.to_string()) }
                @if has_passed(CheckKind::Evidence) {
                    dd.note { "It differs because the evidence was filed for another file of this recording." }
                }
            }
            @if let Some(header) = report.header() {
                dt { @if is_signed { "Signed by" } @else { "Claimed signer" } }
                dd.hex { (header.signer().map_or("none: it is unsigned".into(), |key| key.to_string())) }
                dt { "Recording" }
                dd.hex { (header.recording_id().to_string()) }
            }
        }
    }
}

/// There is no link, and an export holds no checker: whoever made the page could lead to one that passes their forgery.
fn with_the_checker() -> Markup {
    html! {
        h3 { "In a browser, with nothing to install" }
        ol {
            li {
                "Get " strong { "tickreel-checker.html" } ", a single file that is in each of tickreel's release"
                " archives. Find it yourself, or ask someone you trust who has no stake in this case."
                " " strong { "Never use a checker that came with this page or its zip, or from either side" }
                ": a false checker can call anything genuine."
            }
            li { "Open that file in your browser. It works with the network off, and sends nothing anywhere." }
            li { "Drop the zip on it, just as you got it. If there is no zip, drop the demo's files." }
            li { "Paste or drop the public key, hash or evidence. The checker gives its own verdict, and plays the match." }
        }
    }
}

/// The command never holds a hash or a key itself. One that came with the page would pass for any forgery that came
/// with it too, so the reader must fetch each from where it was filed or published.
fn command(files: &FileNames, trust: &Trust, report: &Report) -> String {
    let mut command = format!("tickreel verify {}", shell_word(&files.demo, "DEMO_FILE"));
    // The command must give the page's verdict. A report lists no parts if one file was verified by itself.
    if report.parts().is_empty() && (files.has_other_parts || report.seal_reason() == Some(SealReason::SizeCap)) {
        command += " --one-file";
    }
    let names_signer = report.header().and_then(Header::signer).is_some();
    if trust.final_hash.is_some() || (trust.is_empty() && !names_signer) {
        command += " --expect FILED_HASH";
    }
    if let Some(evidence) = &files.evidence {
        command += &format!(" --evidence {}", shell_word(evidence, "EVIDENCE_FILE"));
    }
    let mut keys: Vec<_> = match trust.signer_file(report) {
        // A key that was given as text has an empty file name, for which the command gets a stand-in.
        Some(signer) => vec![signer.display().to_string()],
        None => trust.public_keys.iter().map(|(_, file)| file.display().to_string()).collect(),
    };
    // The reader has no secret key. `keygen` gives the public half this name.
    if keys.is_empty() {
        keys.extend(files.secret_key.iter().map(|name| format!("{name}.pub")));
    }
    if trust.is_empty() && names_signer {
        command += " --public-key PUBLIC_KEY_FILE";
    }
    for key in keys {
        command += &format!(" --public-key {}", shell_word(&key, "PUBLIC_KEY_FILE"));
    }
    command
}

/// A file's name as one word in any common shell, or `stand_in` where no quoting is safe in all of them.
fn shell_word(name: &str, stand_in: &str) -> String {
    let name = if name.starts_with('-') { format!("./{name}") } else { name.into() };
    let lacks = |special: &str| !name.contains(|c| special.contains(c));
    // Shells escape a quote in different ways, and PowerShell takes curly ones for quotes too.
    if name.is_empty() || printable(&name) != name || !lacks("\"\\%\u{fffd}‘’‚‛“”„") {
        stand_in.into()
    } else if name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c)) {
        name
    } else if lacks("$`!") {
        format!("\"{name}\"")
    } else if lacks("'&|<>^") {
        // cmd does not know single quotes, so nothing that it acts on may stand in them.
        format!("'{name}'")
    } else {
        stand_in.into()
    }
}
