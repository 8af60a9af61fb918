//! A game in which every input of every tick counts for good.

use std::time::Duration;

use tickreel_determinism::{
    GameError, InputLog, InputPlayer, Inputs, ReplayOptions, Simulation, StateParts,
    player::Demo,
    recorder::{Header, Recorder, RecorderBuilder, TickRate},
    with_seed,
};
use tickreel_suite::{Memory, mix};

pub const SEED: u64 = u64::MAX - 7;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Toy {
    pub tick: u64,
    pub fold: u64,
    /// The tick on which this build does something else.
    pub slips_at: Option<u64>,
}

impl Simulation for Toy {
    fn start(&mut self, seed: u64) {
        (self.tick, self.fold) = (0, seed);
    }

    fn step(&mut self, inputs: &Inputs) {
        let bytes = inputs.iter().flat_map(|(player, input)| [player.into(), input.len() as u64, input[0].into()]);
        self.fold =
            bytes.fold(mix(self.fold), |fold, byte| mix(fold ^ byte)) ^ u64::from(self.slips_at == Some(self.tick));
        self.tick += 1;
    }

    fn save(&mut self, state: &mut StateParts) {
        state.put_value("tick", &self.tick);
        state.put_value("fold", &self.fold);
    }

    fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
        (self.tick, self.fold) = (state.value("tick")?, state.value("fold")?);
        Ok(())
    }

    fn detail(&mut self) -> String {
        format!("odd: {}", self.fold % 2 == 1)
    }
}

/// Three players, who come and go and change their inputs every few ticks.
pub fn inputs_at(tick: u64) -> Inputs {
    let mut inputs = Inputs::new();
    for player in [0, 1, 300] {
        let dice = mix((tick + u64::from(player)) / 7 * 1000 + u64::from(player));
        inputs.set(player, &dice.to_le_bytes()[..(dice >> 60) as usize % 4]);
    }
    inputs
}

/// At 10 Hz, with a keyframe every 50 ticks.
pub fn builder(memory: &Memory) -> RecorderBuilder {
    let header = with_seed(Header::new("toy", "box", TickRate::hz(10)).with_build("1.0"), SEED);
    Recorder::builder(header)
        .storage(memory.clone())
        .file("match.reel")
        .keyframe_interval(Duration::from_secs(5))
        .blocking(true)
}

pub fn finish(recorder: Recorder, memory: &Memory) -> Demo {
    recorder.finish().wait().unwrap();
    Demo::from_source(memory.bytes("match.reel")).unwrap()
}

/// The demo, and the game after each tick. `meddle` comes after each too.
pub fn played_with(mut log: InputLog, ticks: u64, mut meddle: impl FnMut(u64, &mut Recorder)) -> (Demo, Vec<Toy>) {
    let (memory, mut game) = (Memory::default(), Toy::default());
    let mut recorder = builder(&memory).start().unwrap();
    game.start(SEED);
    let truth = (0..ticks).map(|tick| {
        log.step(&mut recorder, &mut game, &inputs_at(tick));
        meddle(tick, &mut recorder);
        game.clone()
    });
    let truth = truth.collect();
    (finish(recorder, &memory), truth)
}

pub fn played(log: InputLog, ticks: u64) -> (Demo, Vec<Toy>) {
    played_with(log, ticks, |_, _| {})
}

pub fn options() -> ReplayOptions {
    ReplayOptions::new("1.0")
}

pub fn player(demo: &Demo, slips_at: Option<u64>, options: &ReplayOptions) -> InputPlayer<Toy> {
    InputPlayer::new(demo.clone(), Toy { slips_at, ..Toy::default() }, options).unwrap()
}
