//! `tickreel cut` and `tickreel redact`

use std::{ops::RangeInclusive, path::PathBuf};

use tickreel_player::{Audience, Demo, Edit, Edited, Timecode};
use tickreel_review::words;

use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    open, other_parts, output,
    range::Range,
};

#[derive(clap::Args)]
struct Files {
    /// The demo; it is not changed
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    /// The copy to make; it must not exist
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = "T is a tick (1842), a time from the demo's first tick (1:30, 90s) or a time of day (@21:40).
The copy starts on the keyframe at or before --from, and runs to the end of the segment that holds --to.")]
pub struct CutArgs {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    range: Range,
}

#[derive(clap::Args)]
pub struct RedactArgs {
    #[command(flatten)]
    files: Files,
    /// Leave this audience in; may repeat
    #[arg(long, value_name = "LABEL")]
    keep: Vec<String>,
}

pub fn cut(args: &CutArgs) -> Result<Exit, Failure> {
    if !args.range.is_given() {
        return Err(Failure::usage("say what to keep with --from, --to or both"));
    }
    let mut asked = 0..=0;
    let (demo, edited) = args.files.copy("cutting", |demo| {
        asked = args.range.ticks(demo)?;
        other_parts::warn_of_range(&args.files.file, demo, &asked);
        Ok(Edit::new().cut(asked.clone()))
    })?;
    let mut lines = args.files.summary(&demo, &edited);
    let wider = |kept: &RangeInclusive<u64>| kept.start() < asked.start() || asked.end() < kept.end();
    if let Some(kept) = edited.ticks().filter(wider) {
        let asked = *asked.start().max(kept.start())..=*asked.end().min(kept.end());
        let why = "a copy starts on a keyframe and is cut between segments";
        field(&mut lines, "Widened", [format!("from {}: {why}", span(&demo, asked))]);
    }
    finish(lines, &demo)?;
    if !edited.has_start() {
        console::warn_of(
            &args.files.out,
            "the demo has no keyframe to start the copy on, so a game may lack its state there",
        );
    }
    if let Some(audiences) = words::audiences(edited.kept_audiences()) {
        console::warn_of(
            &args.files.out,
            format_args!("it still holds {audiences}; run `tickreel redact` on it before sharing it"),
        );
    }
    Ok(Exit::Success)
}

pub fn redact(args: &RedactArgs) -> Result<Exit, Failure> {
    let edit = args.keep.iter().fold(Edit::new().redact(), |edit, label| edit.keep(label.trim()));
    let (demo, edited) = args.files.copy("redacting", |_| Ok(edit))?;
    let mut lines = args.files.summary(&demo, &edited);
    field(
        &mut lines,
        "Removed",
        [words::audiences(edited.removed_audiences()).unwrap_or("nothing: there was nothing to remove".into())],
    );
    field(&mut lines, "Left in", words::audiences(edited.kept_audiences()));
    finish(lines, &demo)?;
    for label in args.keep.iter().map(|label| label.trim()).filter(|label| !Audience::new(label).is_public()) {
        if !edited.kept_audiences().any(|kept| kept.label().to_lowercase() == label.to_lowercase()) {
            console::warn_of(&args.files.file, format_args!("it holds no audience \"{label}\" to keep"));
        }
    }
    Ok(Exit::Success)
}

impl Files {
    fn copy(
        &self,
        doing: &'static str,
        plan: impl FnOnce(&Demo) -> Result<Edit, Failure>,
    ) -> Result<(Demo, Edited), Failure> {
        let file = open::file(&self.file)?;
        let mut copy = output::copy_of(file.path(), &self.out)?;
        other_parts::warn(&self.file);
        let (file, _progress) = open::tracked_file(file, doing);
        let demo = open::demo(file)?.ok_or_else(|| Failure::file(&self.file, "it holds nothing to copy"))?;
        let edited = plan(&demo)?.write(&demo, &mut copy).map_err(|error| match copy.write_failed() {
            true => Failure::file(&self.out, error),
            false => Failure::demo(&self.file, &error),
        })?;
        if edited.kept_audiences().next().is_none() {
            copy.make_public();
        }
        output::commit(copy, &self.out).map(|()| (demo, edited))
    }

    fn summary(&self, demo: &Demo, edited: &Edited) -> Vec<String> {
        let mut lines = Vec::new();
        field(&mut lines, "Copy", [self.out.display()]);
        field(&mut lines, "Kept", [edited.ticks().map_or(words::ticks(None), |ticks| span(demo, ticks))]);
        lines
    }
}

fn finish(mut lines: Vec<String>, demo: &Demo) -> Result<(), Failure> {
    field(&mut lines, "Final hash", demo.final_hash().map(|hash| format!("{hash}, as the original's")));
    console::print_lines(&lines)
}

/// Some ticks with their times in the original: `0:20 to 0:41 (ticks 1280 to 2624)`.
fn span(demo: &Demo, ticks: RangeInclusive<u64>) -> String {
    let [first, last] = [ticks.start(), ticks.end()].map(|tick| Timecode::new(demo.time_of(*tick)));
    format!("{first} to {last} ({})", words::ticks(ticks))
}
