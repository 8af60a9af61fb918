//! `tickreel cut` and `tickreel redact`

mod copies;

use std::{ops::RangeInclusive, path::PathBuf};

use tickreel_player::{Audience, Demo, Edit, Edited, Evidence, Part, Timecode};
use tickreel_review::words;

use self::copies::Copies;
use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    open::{Given, Scope},
    other_parts,
    range::Range,
    small_file,
};

#[derive(clap::Args)]
struct Files {
    /// The demo, and with it the parts that follow it, or an export; it is not changed
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    /// The copy to make; it must not exist. Further parts are named after it, or all go into it if it ends in .zip
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    scope: Scope,
}

/// What a command has copied.
struct Done {
    demo: Demo,
    /// The parts of `demo` that were copied.
    parts: Vec<Part>,
    paths: Vec<PathBuf>,
    edited: Edited,
}

#[derive(clap::Args)]
#[command(after_help = "T is a tick (1842), a time from the demo's first tick (1:30, 90s) or a time of day (@21:40).
The copy starts on the keyframe at or before --from, and runs to the end of the segment that holds --to.")]
pub struct CutArgs {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    range: Range,
    /// Make the copy match this evidence, by adding the parts that it reaches into. Without a range, keep its ticks
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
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
    let Files { file, out, .. } = &args.files;
    let filed =
        args.evidence.as_deref().map(|path| small_file::read("--evidence", path, Evidence::parse)).transpose()?;
    let filed_ticks = filed.as_ref().and_then(Evidence::ticks);
    if !args.range.is_given() && filed_ticks.is_none() {
        return Err(Failure::usage("say what to keep with --from, --to or both"));
    }
    let mut asked = 0..=0;
    let mut has_evidence = false;
    let done = args.files.copy("cutting", |given, demo| {
        if filed.as_ref().is_some_and(|filed| filed.recording_id() != demo.header().recording_id()) {
            return Err(Failure::file(file, "the evidence is of another recording"));
        }
        asked = match &filed_ticks {
            Some(ticks) if !args.range.is_given() => ticks.clone(),
            _ => args.range.ticks(demo)?,
        };
        other_parts::warn_of_range(file, demo, filed_ticks.as_ref().unwrap_or(&asked));
        let edit = Edit::new().cut(asked.clone());
        let Some(evidence) = filed.as_ref().or(given.claim.as_ref()) else { return Ok(edit) };
        has_evidence = true;
        Ok(edit.for_evidence(evidence))
    })?;
    let Done { demo, edited, .. } = &done;
    let mut lines = done.summary();
    let wider = |kept: &RangeInclusive<u64>| kept.start() < asked.start() || asked.end() < kept.end();
    if let Some(kept) = edited.ticks().filter(wider) {
        let asked = *asked.start().max(kept.start())..=*asked.end().min(kept.end());
        let why = "a copy starts on a keyframe and is cut between segments";
        field(&mut lines, "Widened", [format!("from {}: {why}", span(demo, asked))]);
    }
    done.finish(lines)?;
    if done.parts.len() < demo.parts().len() && !has_evidence {
        let advice = "to match evidence that reaches into those, cut again with --evidence FILE";
        console::warn_of(out, format_args!("the match's other parts are not copied; {advice}"));
    }
    if !edited.has_start() {
        console::warn_of(out, "the demo has no keyframe to start the copy on, so a game may lack its state there");
    }
    if edited.holds_earlier_keyframe() {
        console::warn_of(out, words::EARLIER_KEYFRAME);
    }
    if let Some(audiences) = words::audiences(edited.kept_audiences()) {
        console::warn_of(
            out,
            format_args!("it still holds {audiences}; run `tickreel redact` on it before sharing it"),
        );
    }
    Ok(Exit::Success)
}

pub fn redact(args: &RedactArgs) -> Result<Exit, Failure> {
    let edit = args.keep.iter().fold(Edit::new().redact(), |edit, label| edit.keep(label.trim()));
    let done = args.files.copy("redacting", |_, _| Ok(edit))?;
    let edited = &done.edited;
    let mut lines = done.summary();
    field(
        &mut lines,
        "Removed",
        [words::audiences(edited.removed_audiences()).unwrap_or("nothing: there was nothing to remove".into())],
    );
    field(&mut lines, "Left in", words::audiences(edited.kept_audiences()));
    done.finish(lines)?;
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
        plan: impl FnOnce(&Given, &Demo) -> Result<Edit, Failure>,
    ) -> Result<Done, Failure> {
        let given = self.scope.given(&self.file)?;
        if self.scope.one_file {
            other_parts::warn(&self.file);
        } else {
            other_parts::warn_of_earlier(&self.file);
        }
        let (demo, _progress) = self.scope.join(&self.file, &given, Some(doing))?;
        let demo = demo.ok_or_else(|| Failure::file(&self.file, "it holds nothing to copy"))?;
        let planned = plan(&given, &demo)?.parts(&demo).map_err(|error| Failure::demo(&self.file, &error))?;
        let Copies { paths, edited } = copies::write(&given, &planned, &self.out)?;
        let is_copied = |part: &&Part| planned.iter().any(|copy| copy.number() == part.number());
        Ok(Done { parts: demo.parts().iter().filter(is_copied).cloned().collect(), demo, paths, edited })
    }
}

impl Done {
    fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        field(&mut lines, "Copy", self.paths.iter().map(|path| path.display()));
        field(&mut lines, "Kept", [self.edited.ticks().map_or(words::ticks(None), |ticks| span(&self.demo, ticks))]);
        lines
    }

    fn finish(&self, mut lines: Vec<String>) -> Result<(), Failure> {
        let hash = |part: &Part| {
            let hash = part.final_hash()?;
            Some(match self.demo.parts().len() {
                1 => format!("{hash}, as the original's"),
                _ => format!("{hash}, as that of {}", words::file_name(part.path())),
            })
        };
        field(&mut lines, "Final hash", self.parts.iter().filter_map(hash));
        console::print_lines(&lines)
    }
}

/// Some ticks with their times in the original: `0:20 to 0:41 (ticks 1280 to 2624)`.
fn span(demo: &Demo, ticks: RangeInclusive<u64>) -> String {
    let [first, last] = [ticks.start(), ticks.end()].map(|tick| Timecode::new(demo.time_of(*tick)));
    format!("{first} to {last} ({})", words::ticks(ticks))
}
