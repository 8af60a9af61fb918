//! `tickreel case`

mod json;
mod text;

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;
use tickreel_host::{Case, CaseOpening, CaseRequest, Folder, When};
use tickreel_review::words;

use crate::{
    attribution::{self, AttributionArgs},
    console,
    failure::{Exit, Failure},
    output,
    range::local_zone,
    settings::{self, Key, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Find the match that a report is about, hold the stretch, and make its evidence
    Open(Box<OpenArgs>),
    /// List the cases, open and closed
    List(Common),
    /// Show a case, with its evidence and notes
    Show(Named),
    /// Add a note to a case
    Note(NoteArgs),
    /// Close a case, and release its hold
    Close(CloseArgs),
    /// Write one zip for the accused: the cut and redacted demo, the evidence and a page
    Export(ExportArgs),
}

#[derive(clap::Args)]
struct Common {
    /// The host's folder [default: the setting `dir`]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Named {
    /// The case's name, such as the number of a report or the id of a ban
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: String,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(after_help = "T is a tick (1842), a time from the match's first tick (1:30, 90s) or a wall-clock time \
(@21:40, @2026-03-01T21:40:05+01:00).\nIf several matches or players fit, they are listed, and the exit code is 2.")]
struct OpenArgs {
    #[command(flatten)]
    case: Named,
    #[command(flatten)]
    target: Target,
    /// The moment of the offence
    #[arg(long, value_name = "T")]
    at: When,
    /// Start the stretch here [default: 60 seconds before the moment]
    #[arg(long, value_name = "T")]
    from: Option<When>,
    /// End the stretch here, this included [default: 30 seconds after the moment]
    #[arg(long, value_name = "T")]
    to: Option<When>,
    /// The id of the accused [default: that of --player]
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    #[command(flatten)]
    attribution: AttributionArgs,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Target {
    /// The match or clip, by the path or file name of any of its parts
    #[arg(long = "match", value_name = "FILE")]
    demo: Option<PathBuf>,
    /// Find the match by a player's id, or by a whole name that they had, in any letter case
    #[arg(long, value_name = "NAME_OR_ID")]
    player: Option<String>,
}

#[derive(clap::Args)]
struct NoteArgs {
    #[command(flatten)]
    case: Named,
    /// The note, which is for staff and goes into no export
    text: String,
    /// Who writes it [default: your user name]
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
}

#[derive(clap::Args)]
struct CloseArgs {
    #[command(flatten)]
    case: Named,
    #[command(flatten)]
    attribution: AttributionArgs,
}

#[derive(clap::Args)]
struct ExportArgs {
    #[command(flatten)]
    case: Named,
    /// The zip to write; it must not exist
    #[arg(short, long, value_name = "OUT.zip")]
    output: PathBuf,
    /// Which exhibit to export, by its number in `case show` [default: the first that has evidence]
    #[arg(long, value_name = "N")]
    exhibit: Option<usize>,
    #[command(flatten)]
    attribution: AttributionArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    match &args.action {
        Action::Open(args) => open(args),
        Action::List(args) => list(args),
        Action::Show(args) => show(args),
        Action::Note(args) => note(args),
        Action::Close(args) => close(args),
        Action::Export(args) => export(args),
    }
    .map(|()| Exit::Success)
}

impl Common {
    fn folder(&self) -> Result<Folder, Failure> {
        self.settings.open(self.dir.as_deref(), Key::Unused).map(|(_, folder)| folder)
    }

    /// Prints the case as JSON if that was asked for, and otherwise these lines.
    fn print(&self, folder: &Folder, case: &Case, lines: &[String]) -> Result<(), Failure> {
        if self.json { console::print_json(&json::case(folder, case)) } else { console::print_lines(lines) }
    }
}

impl OpenArgs {
    fn request(&self) -> CaseRequest {
        let name = &self.case.name;
        let mut request = match &self.target.demo {
            Some(demo) => CaseRequest::of_match(name, demo, self.at.clone()),
            None => CaseRequest::of_player(name, self.target.player.as_deref().unwrap_or_default(), self.at.clone()),
        };
        if let Some(from) = &self.from {
            request = request.with_start(from.clone());
        }
        if let Some(to) = &self.to {
            request = request.with_end(to.clone());
        }
        request.with_subject(self.subject.as_deref().unwrap_or_default()).with_attribution(self.attribution.get())
    }
}

fn open(args: &OpenArgs) -> Result<(), Failure> {
    let Named { name, common } = &args.case;
    // Otherwise `case open match.reel --player ...` would search every match, and name the case after one.
    if tickreel_files::has_extension(Path::new(name), "reel") {
        return Err(Failure::usage(format_args!("{name} is a demo; give the case's name, and the demo as --match")));
    }
    let folder = common.folder()?;
    // Asked for first, since it warns if TZ is wrong, and that would explain why no match is found.
    let zone = local_zone();
    match folder.open_case(&args.request()).map_err(Failure::usage)? {
        CaseOpening::Opened(opened) => {
            let mut lines = text::case(&folder, opened.case(), &zone);
            lines.extend(["".into(), "File the evidence where those who can change the demos cannot edit it.".into()]);
            common.print(&folder, opened.case(), &lines)?;
            opened.warnings().iter().for_each(console::warn);
            if let Some(warning) = folder.list().ok().and_then(|listing| listing.hold_warning()) {
                console::warn(warning);
            }
            Ok(())
        }
        CaseOpening::Ambiguous(candidates) => {
            if common.json {
                console::print_json(&json::candidates(&candidates))?;
            }
            text::candidates(&candidates, &zone).iter().for_each(console::note);
            Err(Failure::usage(format_args!(
                "{} fit, so no case is opened; choose one with --match FILE --at TICK --subject ID",
                words::count(candidates.len() as u64, "candidate")
            )))
        }
    }
}

fn list(args: &Common) -> Result<(), Failure> {
    let folder = args.folder()?;
    let cases = folder.cases().map_err(Failure::usage)?;
    cases.problems().iter().for_each(console::warn);
    if args.json {
        console::print_json(&json::list(&folder, cases.all()))
    } else {
        console::print_lines(&text::table(cases.all(), &local_zone()))
    }
}

fn show(args: &Named) -> Result<(), Failure> {
    let folder = args.common.folder()?;
    let case = folder.case(&args.name).map_err(Failure::usage)?;
    // A line that cannot be read may have been a note on this case.
    folder.cases().map_err(Failure::usage)?.problems().iter().for_each(console::warn);
    args.common.print(&folder, &case, &text::case(&folder, &case, &local_zone()))
}

fn note(args: &NoteArgs) -> Result<(), Failure> {
    let folder = args.case.common.folder()?;
    let by = attribution::who(args.by.as_deref()).unwrap_or_default();
    let case = folder.add_case_note(&args.case.name, &by, &args.text).map_err(Failure::usage)?;
    args.case.common.print(&folder, &case, &[format!("Added the note to the case \"{}\".", case.name())])
}

fn close(args: &CloseArgs) -> Result<(), Failure> {
    let folder = args.case.common.folder()?;
    let case = folder.close_case(&args.case.name, &args.attribution.get()).map_err(Failure::usage)?;
    let line =
        format!("Closed the case \"{}\". Its demos can now be pruned, unless another hold has them.", case.name());
    args.case.common.print(&folder, &case, &[line])
}

fn export(args: &ExportArgs) -> Result<(), Failure> {
    let folder = args.case.common.folder()?;
    let case = folder.case(&args.case.name).map_err(Failure::usage)?;
    let exhibits = words::count(case.exhibits().len() as u64, "exhibit");
    let exhibit = match args.exhibit {
        None => case.exhibit(),
        Some(number) => number.checked_sub(1).and_then(|index| case.exhibits().get(index)).ok_or_else(|| {
            Failure::usage(format_args!("there is no exhibit {number}: the case \"{}\" has {exhibits}", case.name()))
        })?,
    };
    // The zip names the accused, so it is no more readable than the demo.
    let demo = folder.path().join(exhibit.demos().next().unwrap_or(Path::new("")));
    let mut file = output::copy_of(&demo, &args.output)?;
    let export = folder.export_case(&case, exhibit, &args.attribution.get(), &mut file).map_err(Failure::usage)?;
    output::commit(file, &args.output)?;

    for warning in export.warnings() {
        console::warn_of(&args.output, warning);
    }
    if args.exhibit.is_none() && case.exhibits().len() > 1 {
        console::warn(format_args!("the case has {exhibits}, and a zip holds one; export the others with --exhibit N"));
    }
    if args.case.common.json {
        return console::print_json(&json::export(&case, &args.output, &export));
    }
    let wrote =
        format!("Wrote {}, which shows the public side of {}:", args.output.display(), words::ticks(export.ticks()));
    let files = export.files().iter().map(|file| format!("  {file}"));
    console::print_lines(&[wrote].into_iter().chain(files).collect::<Vec<_>>())
}
