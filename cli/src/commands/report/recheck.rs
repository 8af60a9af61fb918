//! The command with which a page's reader checks the demo again.

use std::path::Path;

use tickreel_player::{Report, SealReason, printable};

use super::bare_name;
use crate::commands::verify::trust::{Trust, TrustArgs};

pub fn command(file: &Path, args: &TrustArgs, trust: &Trust, report: &Report, has_other_parts: bool) -> String {
    let mut command = format!("tickreel verify {}", word(&bare_name(file), "DEMO_FILE"));
    // The page is of one file, and the command must give the page's verdict.
    if has_other_parts || report.seal_reason() == Some(SealReason::SizeCap) {
        command += " --one-file";
    }
    match (trust.expected, report.final_hash()) {
        // Digits that are not the demo's hash may be a secret key.
        (Some(expected), found) if Some(expected) != found => command += " --expect FILED_HASH",
        // Even if nobody asked for it: it ties the page to the demo.
        (_, Some(found)) => command += &format!(" --expect {found}"),
        _ => {}
    }
    if let Some(evidence) = &args.evidence {
        command += &format!(" --evidence {}", word(&bare_name(evidence), "EVIDENCE_FILE"));
    }
    let mut keys: Vec<_> = match trust.signer_file(report) {
        Some(signer) => vec![bare_name(signer)],
        None => args.public_key.iter().map(|path| bare_name(path)).collect(),
    };
    // The reader has no secret key, and `keygen` gives its public half this name.
    if keys.is_empty() {
        keys.extend(args.key.iter().map(|path| bare_name(path) + ".pub"));
    }
    for key in keys {
        command += &format!(" --public-key {}", word(&key, "PUBLIC_KEY_FILE"));
    }
    command
}

/// A file's name as one word in any common shell, or `stand_in` where no quoting is safe in all of them.
fn word(name: &str, stand_in: &str) -> String {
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
