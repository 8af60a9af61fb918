//! tickreel beside MCAP, plain zstd and a bare memcpy, in one run: `cargo bench --bench field -- --help`.
//!
//! It prints Markdown, and ends with each target and whether it is met.

mod arena;
mod chart;
mod contender;
mod cpu;
mod host;
mod input;
mod measure;
mod options;
mod overhead;
mod read;
mod readers;
mod report;
mod seek;
mod size;
mod tick;

use std::{env, error::Error, fs, process::ExitCode};

use crate::{
    options::{Options, Part},
    report::Report,
};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments[..] {
        [flag, load] if flag == host::CHILD => return host::run_child(load),
        _ if arguments.iter().any(|argument| argument == "--help") => {
            println!("{}", options::USAGE);
            return Ok(());
        }
        _ => {}
    }
    let options = Options::parse(arguments)?;
    let inputs = if options.parts.iter().any(|part| part.needs_inputs()) { input::gather(&options)? } else { vec![] };
    let mut report = Report::default();
    for part in &options.parts {
        match part {
            Part::Size => size::run(&inputs, &mut report),
            Part::Overhead => overhead::run(&mut report),
            Part::Tick => tick::run(&inputs, &mut report),
            Part::Cpu => cpu::run(&inputs, &mut report),
            Part::Read => read::run(&inputs, &mut report),
            Part::Seek => seek::run(&inputs, &mut report),
            Part::Host => host::run(&mut report),
        }?;
    }
    report.print_targets();
    if let Some(path) = &options.chart {
        fs::write(path, chart::draw(&inputs, &report.series)).map_err(|error| format!("{path:?}: {error}"))?;
    }
    Ok(())
}
