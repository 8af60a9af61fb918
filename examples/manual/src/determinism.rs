//! `docs/determinism.md`.

use std::{fs, net::UdpSocket, path::Path, time::SystemTime};

use bevy_tickreel::{determinism::*, player::Demo, recorder::{Header, Recorder, TickRate}};

const BUILD: &str = "1.0";

fn input_log<Game: Simulation + Default>(
    (mut game, seed): (Game, u64),
    (mut inputs, seat, stick): (Inputs, u16, [u8; 2]),
    (mut recorder, path): (Recorder, &Path),
) -> Result<(), GameError> {
    let header = with_seed(Header::new("boxes", "pit", TickRate::hz(60)).with_build(BUILD), seed);
    let mut log = InputLog::new();
    game.start(seed);

    // On each tick, in place of `game.step`:
    inputs.set(seat, stick);                 // `remove` when they leave
    log.step(&mut recorder, &mut game, &inputs);

    // The viewer:
    let mut player = InputPlayer::new(Demo::open(path)?, Game::default(), &ReplayOptions::new(BUILD))?;
    player.seek(1842)?;                      // or `advance(elapsed)`, `play_to_end()`
    Ok(())
}

fn taped(
    (tape, socket, path, reply): (&mut Tape, UdpSocket, &Path, Vec<u8>),
    receive_all: fn(&UdpSocket) -> Vec<Vec<u8>>,
    system_random: fn(usize) -> Vec<u8>,
    send: fn(&UdpSocket, &[u8]),
) -> Result<(), Error> {
    let now = tape.input("clock", SystemTime::now)?;
    let packets = tape.input("socket", || receive_all(&socket))?;
    let dice = tape.input_bytes("random", || system_random(16))?;
    let motd = tape.input("motd", || fs::read_to_string(path).map_err(|error| error.to_string()))?;
    tape.output("socket", &reply, |reply| send(&socket, reply));
    Ok(())
}

#[derive(Default)]
struct Game(u64);

impl Simulation for Game {
    fn start(&mut self, _: u64) {}
    fn step(&mut self, _: &Inputs) {}
    fn save(&mut self, _: &mut StateParts) {}
    fn load(&mut self, _: &StateParts) -> Result<(), GameError> { Ok(()) }
}

#[test]
fn old_matches_play_as_they_did() {
    let options = ReplayOptions::new(BUILD).allow_other_build();
    replay_folder("tests/demos", |demo| {
        let report = InputPlayer::new(demo, Game::default(), &options)?.play_to_end()?;
        assert!(report.compared > 0, "it has no checksums");
        Ok(report)
    })
    .unwrap();
}
