//! Recording a match, and the three ways to find what is wrong with the game.

use std::{path::Path, time::Duration};

use tickreel_determinism::{
    Error, GameError, InputLog, InputPlayer, Inputs, ReplayOptions, ReplayReport, Simulation, SyncTest,
    audit_input_log,
    player::Demo,
    recorder::{Header, Recorder, TickRate},
    with_seed,
};

use crate::{Fault, Game, TICK_HZ, inputs_at};

/// The build that the header names.
pub const BUILD: &str = concat!("physics-", env!("CARGO_PKG_VERSION"));

const SEED: u64 = 7;
const SYNC_TICKS: usize = 2;

/// Plays so many ticks into a new file, with a checksum on each, and gives the bodies' [`bits`](Game::bits) after each.
pub fn record(path: &Path, fault: Option<Fault>, ticks: u64) -> Result<Vec<Vec<u32>>, GameError> {
    let header = with_seed(Header::new("physics", "boxes", TickRate::hz(TICK_HZ)).with_build(BUILD), SEED);
    // Blocking only because this runs faster than real time.
    let mut recorder =
        Recorder::builder(header).file(path).keyframe_interval(Duration::from_secs(1)).blocking(true).start()?;
    let (mut game, mut log, mut inputs) =
        (Game::new(fault), InputLog::new().checksum_every(1).with_detail(), Inputs::new());
    game.start(SEED);
    let mut truth = Vec::new();
    for tick in 0..ticks {
        inputs_at(tick, &mut inputs);
        log.step(&mut recorder, &mut game, &inputs);
        truth.push(game.bits());
    }
    recorder.finish().wait()?;
    Ok(truth)
}

/// What each check has found.
#[derive(Debug)]
pub struct Findings {
    /// Playing the demo from its start.
    pub replay: Result<ReplayReport, Error>,
    /// The keyframes that lead where the inputs do.
    pub audit: Result<u64, Error>,
    /// The ticks of a new match that came out the same again.
    pub sync_test: Result<u64, Error>,
}

/// Runs all three checks on a game with this fault.
pub fn examine(demo: &Demo, fault: Option<Fault>) -> Findings {
    let options = ReplayOptions::new(BUILD);
    Findings {
        replay: InputPlayer::new(demo.clone(), Game::new(fault), &options).and_then(|mut player| player.play_to_end()),
        audit: audit_input_log(demo, &options, || Game::new(fault)),
        sync_test: sync_test(fault, demo.ticks().map_or(0, |ticks| ticks.end() + 1)),
    }
}

fn sync_test(fault: Option<Fault>, ticks: u64) -> Result<u64, Error> {
    let (mut game, mut test, mut inputs) =
        (Game::new(fault), SyncTest::new(Game::new(fault), SEED, SYNC_TICKS), Inputs::new());
    game.start(SEED);
    for tick in 0..ticks {
        inputs_at(tick, &mut inputs);
        test.step(&mut game, &inputs)?;
    }
    Ok(ticks)
}
