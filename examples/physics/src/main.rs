//! Records a match on rapier2d, and looks for a desync in it.

use std::{
    fmt::Display,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Parser, value_parser};
use physics::{Fault, Findings, TICK_HZ, examine, record};
use tickreel_determinism::{Error, GameError, player::Demo};

/// Records a match as an input log, replays it, audits its keyframes and runs a sync test. Exits 1 if any of them fails.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Plant this mistake in the game
    #[arg(long)]
    fault: Option<Fault>,
    /// How long the match lasts; every fault shows within 5
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(5..=600))]
    seconds: u64,
    /// Keep the demo in this new file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn main() -> ExitCode {
    let found = run(Options::parse());
    // With no standard error either, the exit code has to do.
    let _ = found.as_ref().map_err(|error| writeln!(io::stderr(), "error: {error}"));
    ExitCode::from(found.map_or(2, |all_pass| u8::from(!all_pass)))
}

fn run(Options { fault, seconds, out }: Options) -> Result<bool, GameError> {
    let folder = tempfile::tempdir()?;
    let path = out.unwrap_or(folder.path().join("match.reel"));
    record(&path, fault, seconds * u64::from(TICK_HZ))?;
    let Findings { replay, audit, sync_test } = examine(&Demo::open_file(&path)?, fault);
    let passed = [
        tell("Replay", replay),
        tell("Audit", audit.map(|count| format!("{count} keyframe(s) lead where the inputs do"))),
        tell("Sync test", sync_test.map(|count| format!("{count} ticks came out the same again"))),
    ];
    Ok(passed == [true; 3])
}

fn tell(check: &str, result: Result<impl Display, Error>) -> bool {
    let text = result.as_ref().map_or_else(|error| format!("FAILED: {error}"), ToString::to_string);
    // A reader that has gone still gets the exit code.
    let _ = writeln!(io::stdout(), "{check:<10} {text}");
    result.is_ok()
}
