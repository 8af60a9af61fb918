//! Plays a match, bans the cheater, verifies the files and plays them back.

mod console;
mod folder;
mod tour;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use arena::Settings;
use clap::{Parser, value_parser};

/// Plays a match between bots and records it, bans the cheater with a clip, verifies both files and plays them back.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// How many bots play, from 2 to 64
    #[arg(long, value_name = "N", default_value_t = Settings::default().bots)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(*Settings::BOTS.start())..=(*Settings::BOTS.end()).into()))]
    bots: u32,
    /// How long the match lasts in game time, up to 4 hours
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = value_parser!(u64).range(1..=4 * 3600))]
    seconds: u64,
    /// The same seed gives the same match
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// A new or empty folder for the files [default: the next of demos/001, demos/002, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Options { bots, seconds, seed, out } = Options::parse();
    let result = folder::prepare(out).and_then(|folder| tour::run(Settings { bots, seed }, seconds, &folder));
    let Err(error) = result else { return ExitCode::SUCCESS };
    // With no standard error either, the exit code has to do.
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
