//! Plays a match, bans the cheater, verifies the files and plays them back; or serves matches in real time.

mod console;
mod folder;
mod output;
mod serve;
mod tour;

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use arena::Settings;
use bevy_tickreel::host::Config;
use clap::{Args, CommandFactory, Parser, Subcommand, error::ErrorKind, value_parser};

/// Plays a match between bots and records it, bans the cheater with a clip, verifies the files and plays them back.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Options {
    #[command(subcommand)]
    mode: Option<Mode>,
    #[command(flatten)]
    game: Game,
    /// A new or empty folder for the files [default: the next of demos/001, demos/002, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Mode {
    /// Plays match after match in real time, with a console on standard input
    #[command(after_help = "Recording is set up by --replay-* flags such as --replay-dir DIR, by TICKREEL_* \
        variables, and by replay.toml if there is one. docs/operating.md lists the settings.")]
    Serve(Game),
}

#[derive(Args)]
struct Game {
    /// How many bots play, from 2 to 64
    #[arg(long, value_name = "N", default_value_t = Settings::default().bots)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(*Settings::BOTS.start())..=(*Settings::BOTS.end()).into()))]
    bots: u32,
    /// How long a match lasts in game time, up to 4 hours
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = value_parser!(u64).range(1..=4 * 3600))]
    seconds: u64,
    /// The same seed gives the same match
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
}

fn main() -> ExitCode {
    let args = Config::other_args(env::args_os());
    let Options { mode, game, out } = Options::parse_from(&args);
    let result = match (mode, game) {
        (Some(Mode::Serve(Game { bots, seconds, seed })), _) => serve::run(Settings { bots, seed }, seconds),
        _ if args.len() < env::args_os().len() => {
            Options::command().error(ErrorKind::UnknownArgument, "--replay-* flags are for `arena serve`").exit()
        }
        (None, Game { bots, seconds, seed }) => {
            folder::prepare(out).and_then(|folder| tour::run(Settings { bots, seed }, seconds, &folder))
        }
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // With no standard error either, the exit code has to do.
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
