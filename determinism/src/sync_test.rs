//! Checking that a game is deterministic while it runs.

use std::collections::VecDeque;

use crate::{
    Error, ErrorKind, Inputs, Simulation, StateParts,
    error::Count,
    replay::side_by_side,
    state::{Checksums, checksums_of, differences},
};

/// Checks determinism as a game runs. After every step, a twin (a second instance of the game) loads an earlier state
/// and simulates the last few ticks again, and each tick's checksums are compared.
///
/// This finds steps that depend on anything but the inputs, and state that keyframes lack. It needs no recorder. Each
/// step costs as many extra steps as there are ticks to repeat, so it is for tests and development builds.
#[derive(Debug)]
pub struct SyncTest<G> {
    twin: G,
    seed: u64,
    ticks: usize,
    past: VecDeque<Step>,
    tick: u64,
}

#[derive(Debug)]
struct Step {
    tick: u64,
    before: StateParts,
    inputs: Inputs,
    checksums: Checksums,
    detail: String,
}

impl<G: Simulation> SyncTest<G> {
    /// A test for a game that has just started with `seed`. `twin` may be in any state, and repeats the last `ticks`
    /// ticks, at least one.
    ///
    /// The test needs a twin because rolling back the game itself would erase the state that its keyframes lack, and so
    /// hide the fault.
    pub fn new(twin: G, seed: u64, ticks: usize) -> Self {
        Self { twin, seed, ticks: ticks.max(1), past: VecDeque::new(), tick: 0 }
    }

    /// Steps the game, in place of calling [`Simulation::step`], and fails on the first tick that comes out differently.
    pub fn step(&mut self, game: &mut impl Simulation, inputs: &Inputs) -> Result<(), Error> {
        let tick = self.tick;
        let before = StateParts::of(tick, |state| game.save(state));
        game.step(inputs);
        self.tick += 1;
        let checksums = checksums_of(tick, |state| game.summarise(state));
        let (before, checksums) =
            before.and_then(|before| Ok((before, checksums?))).inspect_err(|_| self.past.clear())?;
        if self.past.len() == self.ticks {
            self.past.pop_front();
        }
        self.past.push_back(Step { tick, before, inputs: inputs.clone(), checksums, detail: game.detail() });
        self.resimulate()
    }

    /// Has the twin simulate the remembered steps again, and compares each with the game's.
    fn resimulate(&mut self) -> Result<(), Error> {
        let (twin, first) = (&mut self.twin, &self.past[0]);
        twin.start(self.seed);
        // On the first tick, start from the seed: loading would hide a `start` that gives a different state.
        if first.tick > 0 {
            twin.load(&first.before).map_err(|error| Error::of_game(first.tick, error))?;
        }
        for step in &self.past {
            twin.step(&step.inputs);
            let again = StateParts::of(step.tick, |state| twin.summarise(state))?.into_checksums();
            let parts = differences(&step.checksums, &again);
            if !parts.is_empty() {
                let error = Error::in_parts(ErrorKind::Diverged, "diverged", step.tick, parts);
                let error = match first.tick {
                    0 => error.and(", when simulated again from the seed"),
                    tick => {
                        error.and(format_args!(", when simulated again from a state saved before tick {}", Count(tick)))
                    }
                };
                return Err(error.and(side_by_side(step.tick, Some(&step.detail), &twin.detail(), ["first", "again"])));
            }
        }
        Ok(())
    }
}
