//! The command with which the page's reader checks the demo again.

use tickreel_player::{Header, Report, SealReason, printable};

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

pub fn command(files: &FileNames, trust: &Trust, report: &Report) -> String {
    let mut command = format!("tickreel verify {}", shell_word(&files.demo, "DEMO_FILE"));
    // The command must give the page's verdict. A report lists no parts if one file was verified by itself.
    if report.parts().is_empty() && (files.has_other_parts || report.seal_reason() == Some(SealReason::SizeCap)) {
        command += " --one-file";
    }
    match (trust.final_hash, report.final_hash()) {
        // Digits that are not the demo's hash may be a secret key, so they are not shown.
        (Some(expected), found) if Some(expected) != found => command += " --expect FILED_HASH",
        // The hash ties the page to the demo, so it is there even if nobody asked for that check.
        (_, Some(found)) => command += &format!(" --expect {found}"),
        _ => {}
    }
    if let Some(evidence) = &files.evidence {
        command += &format!(" --evidence {}", shell_word(evidence, "EVIDENCE_FILE"));
    }
    let mut keys: Vec<_> = match trust.signer_file(report) {
        // The key was given as text. It is the demo's own signer, so it is no secret that was pasted by mistake.
        Some(signer) if signer.as_os_str().is_empty() => {
            report.header().and_then(Header::signer).iter().map(ToString::to_string).collect()
        }
        Some(signer) => vec![signer.display().to_string()],
        None => trust.public_keys.iter().map(|(_, file)| file.display().to_string()).collect(),
    };
    // The reader has no secret key. `keygen` gives the public half this name.
    if keys.is_empty() {
        keys.extend(files.secret_key.iter().map(|name| format!("{name}.pub")));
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
