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
    // Into memory, since the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line().mut_subcommands(with_settings), "tickreel", &mut script);
    console::print(|out| out.write_all(&script)).map(|()| Exit::Success)
}

/// The host reads the `--replay-*` flags itself, so the parser does not know them.
fn with_settings(command: clap::Command) -> clap::Command {
    if !Command::takes_settings(command.get_name()) {
        return command;
    }
    Config::default().settings().iter().fold(command, |command, setting| {
        let flag: &'static str = format!("replay-{}", setting.name().replace('_', "-")).leak();
        command.arg(Arg::new(flag).long(flag).value_name("VALUE"))
    })
}
