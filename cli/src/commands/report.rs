//! `tickreel report`

use std::path::{Path, PathBuf};

use tickreel_player::{Demo, ErrorKind, Verdict, verify};
use tickreel_review::{
    Assessment,
    page::{FileNames, Page},
    transcript::Audiences,
};

use super::verify::exit;
use crate::{
    console,
    failure::{Exit, Failure},
    open, other_parts, output,
    trust::TrustArgs,
};

#[derive(clap::Args)]
#[command(after_help = "If the demo is damaged or a check fails, the page says so and the exit code is 1.")]
pub struct Args {
    /// The demo
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    /// The page to write; it must not exist
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,
    /// Also show this audience's channels and marks; may repeat
    #[arg(long, value_name = "LABEL")]
    audience: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut trust = args.trust.read()?;
    for (_, file) in &mut trust.public_keys {
        *file = bare_name(file).into();
    }
    let file = open::file(&args.file)?;
    let mut out = output::copy_of(file.path(), &args.output)?;
    let has_other_parts = other_parts::warn(&args.file);
    let (file, progress) = open::tracked_file(file, "reading");
    let report = verify(&file, &trust.checks()).map_err(|error| Failure::demo(&args.file, &error))?;
    // The file that was verified is still open and is used again, so the page cannot show one demo under the verdict
    // of another.
    let demo = match Demo::from_source(file) {
        Ok(demo) => Some(demo),
        Err(error) if report.header().is_none() && error.kind() != ErrorKind::Io => None,
        Err(error) => return Err(Failure::demo(&args.file, &error)),
    };
    let mut audiences = Audiences::new(&args.audience);
    let files = FileNames {
        demo: bare_name(&args.file),
        has_other_parts,
        evidence: args.trust.evidence.as_deref().map(bare_name),
        secret_key: args.trust.key.as_deref().map(bare_name),
    };
    let page = Page { files, report: &report, trust: &trust, demo: demo.as_ref() };
    page.write(&mut out, &mut audiences).map_err(|error| match out.write_failed() {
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
    let verdict = format!("{}: {}", args.file.display(), Assessment::new(&report, &trust).headline);
    let wrote = format!("Wrote {}, which shows {}.", args.output.display(), audiences.in_words());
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

/// A file's name without its folder, which the page must not show.
fn bare_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
