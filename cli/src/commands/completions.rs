//! `tickreel completions`

use std::io::Write;

use clap_complete::Shell;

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
    clap_complete::generate(args.shell, &mut command_line(), "tickreel", &mut script);
    console::print(|out| out.write_all(&script)).map(|()| Exit::Success)
}
