//! Plays seeded random runs on a host without threads, and holds the outcome against three rules:
//!
//! 1. Every record is in a match file, or its loss is in the demo, the status and the events, or the settings say that
//!    it is not kept.
//! 2. Nothing held is deleted, the oldest goes first, and no more goes than the limits need.
//! 3. Each ban ends in evidence, or in a hold on the part that has its tick.
//!
//! `REEL_MODEL_SEEDS=100..5000 cargo test -p tickreel-host --lib model` plays other runs.

mod bans;
mod disk;
mod game;
mod records;
mod retention;
mod simulation;

use std::{collections::BTreeMap, ops::Range};

use self::game::Run;

const SEEDS: Range<u64> = 0..24;
/// What the runs must have come across between them. Otherwise the rules would hold for lack of a challenge.
const CHALLENGES: [&str; 12] = [
    "lost ticks",
    "loss marked",
    "gap",
    "lost at exit",
    "paused",
    "evidence",
    "evidence from the match",
    "stand-in",
    "deleted",
    "renumbered",
    "too many files",
    "hung at exit",
];

#[test]
fn random_runs_keep_the_rules() {
    let chosen = std::env::var("REEL_MODEL_SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in chosen.clone().unwrap_or(SEEDS) {
        println!("seed {seed}");
        for challenge in Run::play(seed) {
            *seen.entry(challenge).or_default() += 1;
        }
    }
    println!("{seen:?}");
    assert!(chosen.is_some() || CHALLENGES.iter().all(|challenge| seen.contains_key(challenge)), "{seen:?}");
}
