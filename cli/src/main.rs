//! The `tickreel` command.

mod attribution;
mod commands;
mod console;
mod failure;
mod folder;
mod help;
mod input;
mod layout;
mod open;
mod other_parts;
mod output;
mod progress;
mod range;
mod renamed_parts;
mod settings;
mod signal;
mod small_file;
mod trust;
#[cfg_attr(not(feature = "remote"), path = "url/absent.rs")]
mod url;
mod wildcards;

use std::{env, ffi::OsString, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use tickreel_host::Config;

use crate::{
    commands::Command,
    failure::{Exit, Failure},
};

/// Record, inspect and verify match demos.
#[derive(Parser)]
#[command(name = "tickreel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn command_line() -> clap::Command {
    help::group_commands(url::add_token_flag(Cli::command()))
}

fn main() -> ExitCode {
    run(env::args_os().collect()).unwrap_or_else(Failure::report).into()
}

fn run(args: Vec<OsString>) -> Result<Exit, Failure> {
    // This comes before parsing, because a usage error would repeat the secret.
    small_file::refuse_pasted_secret(&args)?;
    // The host library reads the `--replay-*` flags itself. A command without settings keeps them, and so refuses them.
    let others = Config::other_args(&args);
    let takes_settings = others.get(1).and_then(|name| name.to_str()).is_some_and(Command::takes_settings);
    let (command, args) = (command_line(), if takes_settings { others } else { args });
    let args = if cfg!(windows) { wildcards::expand(&command, args)? } else { args };
    let matches = command.try_get_matches_from(args);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches).map(|cli| (cli, matches))) {
        Ok((cli, matches)) => url::use_token(&matches).and_then(|()| cli.command.run()),
        Err(usage) if usage.use_stderr() => {
            usage.render().to_string().lines().for_each(console::note);
            Ok(Exit::Unusable)
        }
        Err(help) => help.print().map(|()| Exit::Success).map_err(Failure::stdout),
    }
}
