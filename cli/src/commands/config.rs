//! `tickreel config`

use crate::{
    console,
    failure::{Exit, Failure},
    settings::{self, AsJson, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct Args {
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let config = args.settings.load()?;
    let all: Vec<_> = config.settings().iter().collect();
    if args.json {
        console::print_json(&AsJson(&all))?;
    } else {
        console::print_lines(&settings::as_toml(&all))?;
    }
    Ok(Exit::Success)
}
