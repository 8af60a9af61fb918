//! `tickreel completions`

use std::io::Write;

use clap::Arg;
use clap_complete::Shell;
use tickreel_host::Config;

use super::Command;
use crate::{
    command_line, console,
    failure::{Exit, Failure},
};

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    // The script is generated in memory, since the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line().mut_subcommands(with_settings), "tickreel", &mut script);
    console::print(|out| out.write_all(&script)).map(|()| Exit::Success)
}

/// Adds the `--replay-*` flags to a command that takes settings. The host reads them itself, so the parser does not
/// know them.
fn with_settings(command: clap::Command) -> clap::Command {
    if !Command::takes_settings(command.get_name()) {
        return command;
    }
    command.args(Config::default().settings().iter().map(|setting| {
        // The parser takes only static names, without their hyphens.
        let name = setting.flag().leak().trim_start_matches('-');
        Arg::new(name).long(name).value_name("VALUE")
    }))
}
