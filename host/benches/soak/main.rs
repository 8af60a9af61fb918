//! A simulated week of two servers that share a folder, with bans, restarts, kills and a disk that fills.
//!
//! `cargo bench -p tickreel-host --bench soak [-- OPTIONS]` prints a table, and fails if any check does. It needs
//! Linux. The seed fixes what happens when, but not how threads interleave or exactly where a kill lands.

mod audit;
mod child;
mod claims;
mod disk;
mod findings;
mod game;
mod holds;
mod options;
mod outages;
mod plan;
mod process;
mod protocol;
mod sabotage;
mod site;
mod usage;
mod watched;
mod week;

use std::{alloc::System, env, process::ExitCode};

use cap::Cap;
use options::Options;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Counts the bytes that are allocated. It sets no limit.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("soak: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode> {
    if let Ok(launch) = env::var(protocol::LAUNCH_VARIABLE) {
        return child::serve(serde_json::from_str(&launch)?).map(|()| ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` runs benchmarks too, unoptimised and without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    if !cfg!(target_os = "linux") {
        println!("The soak needs Linux, for /proc and tmpfs.");
        return Ok(ExitCode::SUCCESS);
    }
    let findings = week::run(&Options::parse(env::args().skip(1))?)?;
    print!("{findings}");
    Ok(if findings.all_hold() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
