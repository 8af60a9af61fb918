//! `tickreel open`

mod launch;
mod viewers;

use std::{
    ffi::OsString,
    io,
    path::{self, Path, PathBuf},
    process::ExitStatus,
};

use etcetera::BaseStrategy;
use serde_json::json;
use tickreel_player::{Demo, Header};
use tickreel_review::words;

use self::{
    launch::{GENERIC, Launch, Request},
    viewers::Viewers,
};
use crate::{
    console,
    failure::{Exit, Failure},
    open, url,
};

/// How many characters of a demo's game and build a message repeats.
const NAME_CHARS_MAX: usize = 200;

#[derive(clap::Args)]
#[command(
    after_help = "The file of viewers has a table like this for each build:\n\n  [[viewer]]\n  game = \"arena\"\n  \
    build = \"1.4.*\"\n  program = '~/games/arena-1.4/arena-viewer'"
)]
pub struct Args {
    /// The demo or export
    #[arg(value_parser = url::parser())]
    file: PathBuf,
    /// The file that names the viewers [default: tickreel/viewers.toml in your config folder]
    #[arg(long, value_name = "FILE")]
    viewers: Option<PathBuf>,
    /// Say which viewer would start, and start none
    #[arg(long)]
    dry_run: bool,
    /// Write what --dry-run finds as one JSON object
    #[arg(long, requires = "dry_run")]
    json: bool,
    /// Flags for the viewer, such as -- --at 1:30
    #[arg(last = true, value_name = "VIEWER_FLAGS")]
    flags: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (list_path, viewers) = read_viewers(args.viewers.as_deref())?;
    let header = header_of(&args.file)?;
    let request = request(args)?;
    let viewer = viewers.choose(header.game(), header.build());
    let launch = match viewer {
        Some(viewer) => Launch::named(viewer, list_path.parent().unwrap_or(&list_path), &request),
        None => {
            warn_of_missing(&header, &viewers, &list_path);
            Launch::generic(&request)
        }
    };
    if args.dry_run {
        let (program, line) = (launch.program.to_string_lossy(), viewer.map(|viewer| viewer.line));
        if args.json {
            let viewers = list_path.to_string_lossy();
            let (game, build) = (header.game(), header.build());
            console::print_json(
                &json!({"game": game, "build": build, "program": program, "viewers": viewers, "line": line}),
            )?;
        } else {
            console::print_lines(&[format!("{program} would show {}", build_of(&header))])?;
        }
        return Ok(Exit::Success);
    }
    match (launch.run(), viewer) {
        (Ok(status), _) => outcome(&launch, status),
        (Err(error), None) => Err(lacks_generic(&error)),
        (Err(error), Some(viewer)) => {
            console::warn(format_args!(
                "{} is missing: {}, line {}, names {}, which does not start: {error}. {GENERIC} shows the demo without its game.",
                build_of(&header),
                list_path.display(),
                viewer.line,
                launch.program.display(),
            ));
            let generic = Launch::generic(&request);
            outcome(&generic, generic.run().map_err(|error| lacks_generic(&error))?)
        }
    }
}

/// The file's absolute path, and its viewers. Only the user's config folder is searched: a file in the working folder
/// or beside the demo could have come with a download.
fn read_viewers(named: Option<&Path>) -> Result<(PathBuf, Viewers), Failure> {
    let path = match named {
        Some(path) => absolute(path)?,
        None => {
            let folders = etcetera::choose_base_strategy()
                .map_err(|error| Failure::usage(format_args!("{error}: name the file of viewers with --viewers")))?;
            folders.config_dir().join("tickreel").join("viewers.toml")
        }
    };
    let viewers = match tickreel_files::read_small(&path) {
        Ok(bytes) => Viewers::parse(&bytes).map_err(Failure::at(&path))?,
        Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => Viewers::default(),
        Err(error) => return Err(Failure::file(&path, format_args!("cannot read this file: {error}"))),
    };
    Ok((path, viewers))
}

fn header_of(path: &Path) -> Result<Header, Failure> {
    let file = open::file(path)?;
    let first = open::export(&file)?.map_or(file, |mut export| export.parts.remove(0));
    Demo::from_source(first).map(|demo| demo.header().clone()).map_err(|error| Failure::demo(path, &error))
}

fn request(args: &Args) -> Result<Request, Failure> {
    let demo = match url::whole_url(&args.file) {
        Some(url) => url.into(),
        None => absolute(&args.file)?.into(),
    };
    let mut flags = args.flags.clone();
    if let Some(token_file) = url::token_file() {
        flags.extend(["--token-file".into(), absolute(token_file)?.into()]);
    }
    Ok(Request { demo, flags })
}

fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    path::absolute(path).map_err(Failure::at(path))
}

/// `build "1.4" of "arena"`
fn build_of(header: &Header) -> String {
    let [game, build] = [header.game(), header.build()].map(|name| words::split_at_chars(name, NAME_CHARS_MAX).0);
    if build.is_empty() { format!("the unnamed build of {game:?}") } else { format!("build {build:?} of {game:?}") }
}

fn warn_of_missing(header: &Header, viewers: &Viewers, list_path: &Path) {
    let others = words::listed(&viewers.builds_of(header.game()), |build| format!("{build:?}"), "builds");
    let only = if others.is_empty() { String::new() } else { format!(", only for {}", others.join(", ")) };
    console::warn(format_args!(
        "{} names no viewer for {}{only}. {GENERIC} shows the demo without its game.",
        list_path.display(),
        build_of(header),
    ));
}

fn lacks_generic(error: &io::Error) -> Failure {
    Failure::usage(format_args!(
        "{GENERIC} does not start: {error}. Install it from a checkout of tickreel with \
         `cargo install --locked --path bevy_plugin/viewer --features window`, or watch in a browser with tickreel-checker.html"
    ))
}

fn outcome(launch: &Launch, status: ExitStatus) -> Result<Exit, Failure> {
    let exit = match status.code() {
        Some(0) => return Ok(Exit::Success),
        Some(1) => Exit::Rejected,
        _ => Exit::Unusable,
    };
    Err(Failure::new(exit, format_args!("{} failed with {status}", launch.program.display())))
}
