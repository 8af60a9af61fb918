//! The flags that every program which plays a match takes.

use clap::{Args, value_parser};

use crate::Settings;

/// What to play.
#[derive(Args, Debug)]
pub struct GameFlags {
    /// How many bots play, from 2 to 64
    #[arg(long, value_name = "N", default_value_t = Settings::default().bots)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(*Settings::BOTS.start())..=(*Settings::BOTS.end()).into()))]
    bots: u32,
    /// How long a match lasts in game time, up to 4 hours
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = value_parser!(u64).range(1..=4 * 3600))]
    pub seconds: u64,
    /// The same seed gives the same match
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
}

impl GameFlags {
    /// The bots and the seed.
    pub fn settings(&self) -> Settings {
        Settings { bots: self.bots, seed: self.seed }
    }
}
