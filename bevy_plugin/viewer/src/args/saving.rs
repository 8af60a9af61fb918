//! The flags for clips and videos. A game's own flag of the same name takes the place of one of these.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use tickreel_files::has_extension;

/// The id of the group of `--frames` and `--video`. It has a space, so that no game's flag has the same id.
pub(super) const SEQUENCE: &str = "tickreel sequence";
/// The extensions that a video's name may have.
const EXTENSIONS: [&str; 4] = ["mp4", "mov", "mkv", "webm"];

/// What these flags have set.
pub(super) struct SavingFlags {
    pub video: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub ffmpeg: Option<PathBuf>,
}

/// Adds those of the flags whose names `command` has not given to others.
pub(super) fn add_to(command: Command) -> Command {
    // The ids are no flag's name, so that they differ from those of a game's flags.
    let flags = [
        Arg::new("saving video")
            .long("video")
            .value_name("OUT.mp4")
            .value_parser(video_name)
            .group(SEQUENCE)
            .requires("file")
            .conflicts_with("screenshot")
            .help("Save a video from --at through --to with ffmpeg, as a new .mp4, .mov, .mkv or .webm, and exit"),
        Arg::new("saving folder")
            .long("save-to")
            .value_name("DIR")
            .value_parser(value_parser!(PathBuf))
            .help("Where the window saves clips and videos [default: beside the demo]"),
        Arg::new("saving ffmpeg")
            .long("ffmpeg")
            .value_name("PROGRAM")
            .value_parser(value_parser!(PathBuf))
            .help("The ffmpeg that makes videos [default: the one on the PATH]"),
    ];
    flags.into_iter().fold(command, |command, flag| {
        let is_taken = command.get_arguments().any(|other| other.get_long() == flag.get_long());
        if is_taken { command } else { command.arg(flag) }
    })
}

pub(super) fn read(matches: &ArgMatches) -> SavingFlags {
    let path = |id| matches.try_get_one::<PathBuf>(id).ok().flatten().cloned();
    SavingFlags { video: path("saving video"), folder: path("saving folder"), ffmpeg: path("saving ffmpeg") }
}

fn video_name(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text))
        .filter(|path| EXTENSIONS.iter().any(|extension| has_extension(path, extension)))
        .ok_or("the name must end in .mp4, .mov, .mkv or .webm")
}
