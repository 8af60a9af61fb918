//! The command line.

use std::{env, path::PathBuf};

use crate::{Result, sabotage::Sabotage};

const USAGE: &str = "usage: soak [--days N] [--seed N] [--dir DIR] [--no-mount] [--verbose] [--sabotage WHAT]";

pub struct Options {
    pub days: u64,
    pub seed: u64,
    /// Where the soak makes its own temporary folder.
    pub dir: PathBuf,
    pub may_mount: bool,
    /// Prints troubles, kills and fills as they happen.
    pub verbose: bool,
    pub sabotage: Option<Sabotage>,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options =
            Self { days: 7, seed: 1, dir: env::temp_dir(), may_mount: true, verbose: false, sabotage: None };
        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().ok_or(USAGE);
            match &*flag {
                "--days" => options.days = value()?.parse().ok().filter(|days| *days > 0).ok_or(USAGE)?,
                "--seed" => options.seed = value()?.parse().map_err(|_| USAGE)?,
                "--dir" => options.dir = std::path::absolute(value()?)?,
                "--no-mount" => options.may_mount = false,
                "--verbose" => options.verbose = true,
                "--sabotage" => options.sabotage = Some(serde_json::from_value(value()?.into())?),
                "--bench" => {}
                _ => return Err(USAGE.into()),
            }
        }
        Ok(options)
    }
}
