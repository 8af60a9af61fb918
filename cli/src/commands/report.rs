//! `tickreel report`

use std::path::{Path, PathBuf};

use tickreel_player::{Demo, ErrorKind, PartSource, Verdict, verify, verify_match};
use tickreel_review::{
    page::{Channels, FileNames, Options, Page},
    transcript::Audiences,
    words,
};

use super::verify::exit;
use crate::{
    console,
    failure::{Exit, Failure},
    open::{self, Given, Scope},
    other_parts, output,
    range::local_zone,
    trust::TrustArgs,
};

#[derive(clap::Args)]
#[command(after_help = "If the demo is damaged or a check fails, the page says so and the exit code is 1.")]
pub struct Args {
    /// The demo, and with it the other parts of its match, or an export
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    /// The page to write; it must not exist
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,
    /// Also show this audience's channels and marks; may repeat
    #[arg(long, value_name = "LABEL")]
    audience: Vec<String>,
    /// Show only this channel in the transcript, with the marks; may repeat
    #[arg(long, value_name = "C")]
    channel: Vec<String>,
    /// Also show the channels that have too many records to read, such as positions
    #[arg(long, conflicts_with = "channel")]
    all_channels: bool,
    /// The page's heading [default: the demo's file name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Why the page was made; it is shown at the top as the moderator's words
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    scope: Scope,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut trust = args.trust.read()?;
    for (_, file) in &mut trust.public_keys {
        *file = bare_name(file).into();
    }
    let given = args.scope.given(&args.file)?;
    let mut out = output::copy_of(given.file.path(), &args.output)?;
    let parts = args.parts(&given)?;
    let (parts, progress) = open::tracked(parts[0].clone(), &parts[1..], Some("reading"));
    let report = match args.scope.one_file && !given.is_export {
        true => verify(&parts[0], &trust.checks()),
        false => verify_match(&parts, &trust.checks_with_claim(given.claim.as_ref())),
    };
    let report = report.map_err(|error| Failure::demo(&args.file, &error))?;
    // The files that were verified are still open and are used again, so the page cannot show one demo under the
    // verdict of another.
    let demo = match Demo::from_parts(parts) {
        Ok(demo) => {
            args.scope.warn_of_parts(&args.file, &demo);
            Some(demo)
        }
        Err(error) if report.header().is_none() && error.kind() != ErrorKind::Io => None,
        Err(error) => return Err(Failure::demo(&args.file, &error)),
    };
    let mut audiences = Audiences::new(&args.audience);
    let files = FileNames {
        demo: bare_name(&args.file),
        has_other_parts: other_parts::exist(&args.file),
        evidence: args.trust.evidence.as_deref().map(bare_name),
        secret_key: args.trust.key.as_deref().map(bare_name),
    };
    let page = Page { files, report: &report, trust: &trust, demo: demo.as_ref(), options: args.options() };
    let written = page.write(&mut out, &mut audiences).map_err(|error| match out.write_failed() {
        true => Failure::file(&args.output, format_args!("cannot write it: {error}")),
        false => Failure::file(&args.file, error),
    })?;
    if args.audience.is_empty() {
        out.make_public();
    }
    output::commit(out, &args.output)?;
    drop(progress);

    for label in audiences.unseen() {
        console::warn_of(&args.file, format_args!("nothing readable belongs to the audience \"{label}\""));
    }
    for name in &written.unseen {
        console::warn_of(&args.file, format_args!("the channel \"{name}\" has nothing for the page's audiences"));
    }
    let verdict = format!("{}: {}", args.file.display(), written.assessment.headline);
    let mut wrote = format!("Wrote {}, which shows {}.", args.output.display(), audiences.in_words());
    if !written.left_out.is_empty() {
        let names = words::listed(&written.left_out, |name| format!("\"{name}\""), "channels").join(", ");
        wrote += &format!(" It leaves out {names} as too much to read; --all-channels shows everything.");
    }
    if report.verdict() == Verdict::Whole {
        return console::print_lines(&[verdict, wrote]).map(|()| Exit::Success);
    }
    console::print_lines(&[wrote])?;
    if exit(report.verdict()) == Exit::Rejected {
        return Err(Failure::new(Exit::Rejected, verdict));
    }
    console::warn(verdict);
    Ok(Exit::Success)
}

impl Args {
    /// The files to verify and show, held open. As for `verify`, the parts before the named file count too, since
    /// evidence may start in one of them.
    fn parts(&self, given: &Given) -> Result<Vec<PartSource>, Failure> {
        if given.is_export {
            return Ok(given.parts.clone());
        }
        if self.scope.one_file {
            other_parts::warn(&self.file);
            return Ok(given.parts.clone());
        }
        let mut parts = vec![given.file.clone()];
        // A page shows one unbroken run of parts, and that must be the one with the named file.
        for earlier in other_parts::earlier(&self.file).iter().rev() {
            let chains = |earlier: &PartSource| {
                Demo::from_parts([earlier.clone(), parts[0].clone()]).is_ok_and(|pair| pair.parts().len() == 2)
            };
            let Some(earlier) = open::held(earlier).ok().filter(chains) else {
                other_parts::warn_of_earlier(parts[0].path());
                break;
            };
            parts.insert(0, earlier);
        }
        for later in &given.parts[1..] {
            // Verifying decides whether a file that cannot be opened matters.
            parts.push(open::held(later).unwrap_or_else(|_| later.clone()));
        }
        Ok(parts)
    }

    fn options(&self) -> Options {
        let channels = match &self.channel[..] {
            [] if self.all_channels => Channels::All,
            [] => Channels::ForPeople,
            names => Channels::Only(names.into()),
        };
        Options { title: self.title.clone(), reason: self.reason.clone(), channels, zone: Some(local_zone()) }
    }
}

/// A file's name without its folder, which the page must not show.
fn bare_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
