//! The command line.

use std::path::PathBuf;

use crate::Outcome;

pub const USAGE: &str = "\
usage: cargo bench --bench field -- [PART]... [FOLDER]... [--only NAME]... [--chart OUT.svg] [--no-arena]

  PART             size, overhead, tick, cpu, read, seek or host [default: all]
  FOLDER           more .trace.zst files, which count as real matches
  --only NAME      only inputs whose name contains NAME
  --chart OUT.svg  draw size, cpu and read, which it adds to the parts
  --no-arena       leave out the arena's match, which needs a release build of Bevy";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Size,
    Overhead,
    Tick,
    Cpu,
    Read,
    Seek,
    Host,
}

const PARTS: [(&str, Part); 7] = [
    ("size", Part::Size),
    ("overhead", Part::Overhead),
    ("tick", Part::Tick),
    ("cpu", Part::Cpu),
    ("read", Part::Read),
    ("seek", Part::Seek),
    ("host", Part::Host),
];

impl Part {
    pub fn needs_inputs(self) -> bool {
        !matches!(self, Self::Overhead | Self::Host)
    }
}

#[derive(Default)]
pub struct Options {
    pub parts: Vec<Part>,
    pub folders: Vec<PathBuf>,
    pub chart: Option<PathBuf>,
    pub no_arena: bool,
    only: Vec<String>,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Outcome<Self> {
        let mut options = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--only" => options.only.push(value()?),
                "--chart" => options.chart = Some(value()?.into()),
                "--no-arena" => options.no_arena = true,
                word => match PARTS.iter().find(|(name, _)| *name == word) {
                    Some((_, part)) => options.parts.push(*part),
                    None if PathBuf::from(word).is_dir() => options.folders.push(word.into()),
                    None => return Err(format!("{word:?} is no part, option or folder\n\n{USAGE}").into()),
                },
            }
        }
        if options.parts.is_empty() {
            options.parts.extend(PARTS.map(|(_, part)| part));
        }
        if options.chart.is_some() {
            options.parts.extend([Part::Size, Part::Cpu, Part::Read]);
        }
        options.parts.sort();
        options.parts.dedup();
        Ok(options)
    }

    pub fn wants(&self, input_name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| input_name.contains(only))
    }
}
