//! Any records on the channels of an input log and a tape, in a demo that verifies.
//!
//! A piece is two bytes of choices and a payload.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_determinism::{
    GameError, InputPlayer, Inputs, ReplayOptions, Simulation, StateParts, Tape, audit_input_log, with_seed,
};
use tickreel_fuzz::{pieces, ticks};
use tickreel_player::Demo;
use tickreel_recorder::{ChannelId, ChannelSpec, Encoding, Header, Recorder, TickRate};

const CHANNELS: [(&str, &str); 12] = [
    ("start", "tr.start/1"),
    ("input-0", "tr.input/1"),
    ("input-65535", "tr.input/1"),
    ("input-65536", "tr.input/1"),
    ("state-sum", "tr.state/1"),
    ("checksum-sum", "tr.sum/1"),
    ("checksum-other", "tr.sum/1"),
    ("detail", "tr.detail/1"),
    ("tape", "tr.tape/1"),
    ("tape-in-value", "tr.value/1"),
    ("tape-in-bytes", "tr.bytes/1"),
    ("tape-out-sent", "tr.sent/1"),
];

struct Sum(u64);

impl Simulation for Sum {
    fn start(&mut self, seed: u64) {
        self.0 = seed;
    }

    fn step(&mut self, inputs: &Inputs) {
        // A game may count on an input not being empty.
        self.0 = inputs.iter().fold(self.0, |sum, (_, input)| sum.wrapping_add(input[0].into()));
    }

    fn save(&mut self, state: &mut StateParts) {
        state.put_value("sum", &self.0);
    }

    fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
        state.value("sum").map(|sum| self.0 = sum)
    }
}

fn record(input: &[u8]) -> Demo {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.reel");
    let header = with_seed(Header::new("sum", "", TickRate::hz(10)).with_build("1"), 7);
    let mut recorder = Recorder::builder(header).file(&path).compression(None).blocking(true).start().unwrap();
    let channels = CHANNELS
        .map(|(name, schema)| recorder.channel(ChannelSpec::new(name, Encoding::Bytes).with_schema(schema)).unwrap());
    let (mut tick, mut keyframe) = (0_u64, None);
    for piece in pieces(input) {
        let [what, which, payload @ ..] = piece else { continue };
        // The invalid one leaves a gap.
        let channel = channels.get(usize::from(*which) % (CHANNELS.len() + 1)).copied().unwrap_or(ChannelId::INVALID);
        match what % 4 {
            0 => {
                recorder.advance_with(tick, keyframe.take());
                tick = tick.saturating_add(ticks(*which));
            }
            1 => keyframe.get_or_insert_with(|| recorder.new_keyframe()).put(channel, payload),
            _ => recorder.record(channel, payload),
        }
    }
    recorder.finish().wait().unwrap();
    Demo::from_source(std::fs::read(path).unwrap()).unwrap()
}

fuzz_target!(|input: &[u8]| {
    let (demo, strict) = (record(input), ReplayOptions::new("1"));
    let middle = demo.ticks().map_or(0, |ticks| ticks.start().midpoint(*ticks.end()));
    drop(audit_input_log(&demo, &strict, || Sum(0)));
    for options in [strict.clone(), strict.clone().correct_drift()] {
        let Ok(mut player) = InputPlayer::new(demo.clone(), Sum(0), &options) else { continue };
        drop((player.play_to_end(), player.seek(middle), player.seek(0), player.seek(u64::MAX)));
        assert!(player.report().different <= player.report().compared);
        drop(player.continue_live("2"));
    }
    for start in [0, middle] {
        let Ok(mut tape) = Tape::replay_from(demo.clone(), start, &strict) else { continue };
        while let Ok(Some(_)) = tape.next_tick() {
            drop(tape.input::<serde_json::Value>("value", || unreachable!()));
            let answer = tape.input_bytes("bytes", || unreachable!()).unwrap_or_default();
            tape.output("sent", &answer, |_| unreachable!());
        }
        let report = tape.report();
        assert!(report.different == 0 || report.first_difference.is_some());
        assert!(!report.to_string().contains('\x1b'));
    }
});
