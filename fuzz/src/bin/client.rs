//! Any records in a client's recording. Each piece of the input is a byte that says what to record, and its payload.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_fuzz::{PLAIN, pieces, ticks};
use tickreel_player::{Demo, client};
use tickreel_recorder::ChannelSpec;
use tickreel_review::client::ClientRecording;
use tickreel_suite::client::Client;

fuzz_target!(|input: &[u8]| {
    let server = Demo::from_source(PLAIN.to_vec()).unwrap();
    let mut made = Client::new("arena");
    for piece in pieces(input) {
        let Some((what, payload)) = piece.split_first() else { continue };
        let number = payload.first().copied().unwrap_or(0);
        let channel = match what % 8 {
            0 => client::server_tick_channel(),
            1 => client::screenshot_channel(),
            2 => client::log_channel(),
            3 => ChannelSpec::msgpack("own"),
            other => {
                match other {
                    4 => made.show(server.header().recording_id(), ticks(number)),
                    5 => made.wait(u64::from(number) * 10),
                    6 => made.screenshot(0, payload),
                    _ => made.report(&String::from_utf8_lossy(payload)),
                };
                continue;
            }
        };
        let channel = made.recorder.channel(channel).unwrap();
        made.recorder.record(channel, payload);
    }
    let demo = made.open();
    let recording = ClientRecording::read(&demo).unwrap();
    for placed in recording.beside(&server).into_iter().chain([recording.alone()]) {
        assert!(placed.lines.is_sorted_by_key(|line| line.tick));
        assert!(placed.lines.iter().all(|line| placed.ticks.contains(&line.tick)));
        for shot in &placed.shots {
            assert_eq!(placed.shot_at(shot.tick).map(|shown| shown.tick), Some(shot.tick));
            assert!(shot.jpeg(&demo).map_or(true, |jpeg| jpeg.starts_with(b"\xff\xd8")));
        }
    }
});
