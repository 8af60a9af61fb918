//! `tickreel recover`

use std::{io::Write, path::PathBuf};

use tickreel_files::NewFile;
use tickreel_player::{Recovery, Source, limits, recover};
use tickreel_review::words;

use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    open::{self, warn_if_cut_in_header},
    other_parts, output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The damaged or unfinished demo; it is not changed
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    /// The copy to make; it must not exist
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let file = open::file(&args.file)?;
    let mut copy = output::copy_of(file.path(), &args.out)?;
    other_parts::warn(&args.file);
    let (file, progress) = open::tracked_file(file, "recovering");
    let recovery = match recover(&file, &mut copy) {
        Ok(recovery) => Some(recovery),
        Err(error) if copy.write_failed() => return Err(Failure::file(&args.out, error)),
        Err(error) => {
            warn_if_cut_in_header(&args.file, &error)?;
            copy_header_start(args, &file, &mut copy)?;
            None
        }
    };
    output::commit(copy, &args.out)?;
    drop(progress);

    let mut lines = Vec::new();
    field(&mut lines, "Copy", [args.out.display()]);
    match &recovery {
        Some(recovery) => describe_recovery(&mut lines, recovery),
        None => field(&mut lines, "Kept", ["no ticks, only the start of the header"]),
    }
    console::print_lines(&lines)?;
    match recovery {
        // The copy is opened only for the warnings about the gaps and withheld parts that it has from the original.
        Some(recovery) if recovery.is_sealed() => _ = open::demo(open::file(&args.out)?)?,
        _ => console::warn_of(&args.out, "the copy is unfinished: only a recorder seals a demo"),
    }
    Ok(Exit::Success)
}

/// A demo that ends inside its header gets a copy like any other cut one, which is unfinished in the same way.
fn copy_header_start(args: &Args, file: &dyn Source, copy: &mut NewFile) -> Result<(), Failure> {
    let unreadable = |error| Failure::file(&args.file, format_args!("cannot read it: {error}"));
    let mut start = vec![0; file.size().map_err(unreadable)?.min(limits::HEADER_BYTES as u64) as usize];
    file.read_at(0, &mut start).map_err(unreadable)?;
    copy.write_all(&start).map_err(|error| Failure::file(&args.out, format_args!("cannot write it: {error}")))
}

fn describe_recovery(lines: &mut Vec<String>, recovery: &Recovery) {
    let seal = if recovery.is_sealed() { "with the original's seal" } else { "without a seal" };
    field(lines, "Kept", [format!("{}, {seal}", words::ticks(recovery.ticks()))]);
    let lost = match recovery.skipped_bytes() {
        0 => "none of the original's bytes".into(),
        bytes => format!("{} of the original", words::count(bytes, "byte")),
    };
    field(lines, "Lost", [lost]);
    field(lines, "Gaps", words::listed(recovery.gaps(), words::gap, "gaps"));
    field(lines, "Unvouched", unvouched(recovery));
    field(lines, "Cause", recovery.damage());
}

/// The ticks of the copy that anyone could have changed, and why.
fn unvouched(recovery: &Recovery) -> Vec<String> {
    let mut lines = words::listed(recovery.unvouched_ticks(), |ticks| words::ticks(ticks.clone()), "stretches");
    if !lines.is_empty() {
        lines.push(match recovery.is_keyed() {
            true => "no signature covers these, so only filed evidence or the secret key can vouch for them".into(),
            false => "the copy has no signature and no final hash, so only filed evidence can vouch for these".into(),
        });
    }
    lines
}
