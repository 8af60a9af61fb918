//! Plays a match, bans the cheater, verifies the files and plays them back.

mod folder;
mod output;
mod tour;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use arena::GameFlags;
use clap::Parser;

/// Plays a match between bots and records it, bans the cheater with a clip, verifies the files and plays them back.
#[derive(Parser)]
#[command(version)]
struct Options {
    #[command(flatten)]
    game: GameFlags,
    /// A new or empty folder for the files [default: the next of demos/001, demos/002, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Options { game, out } = Options::parse();
    let result = folder::prepare(out).and_then(|folder| tour::run(game.settings(), game.seconds, &folder));
    let Err(error) = result else { return ExitCode::SUCCESS };
    // With no standard error either, the exit code has to do.
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
