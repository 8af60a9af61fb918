//! Any input of `tickreel record` and `tickreel host`.

#![no_main]

#[allow(dead_code)]
#[path = "../../../host/src/jsonl/split.rs"]
mod split;

use libfuzzer_sys::fuzz_target;
use tickreel_host::{
    Config, Host,
    jsonl::{Import, LineQueue, Session},
};
use tickreel_recorder::{Header, Recorder, TickRate, limits};

/// The limit for this target's own copy of `split`. It is small, so that inputs reach it.
const LINE_BYTES_MAX: usize = 2048;

fuzz_target!(|input: &[u8]| {
    let blocks = || input.chunks(100).chain([&b"\n"[..]]);

    // A line that an import accepts is one that the recorder keeps, so the recorder must have nothing to report.
    let builder = Recorder::builder(Header::new("", "", TickRate::hz(64))).record_bytes_max(limits::RECORD_BYTES);
    let mut recorder = builder.blocking(true).compression(None).start().unwrap();
    let mut import = Import::new(&[]).unwrap();
    let mut splitter = split::Splitter::default();
    for block in blocks() {
        // An import gives up on a block at its first bad line, so each line is fed as a block of its own.
        let _ = splitter.feed(block, |_, line| {
            if let Ok(line) = line {
                let _ = import.feed(&mut recorder, &[line, &b"\n"[..]].concat(), drop);
            }
            Ok::<_, ()>(())
        });
    }
    import.finish(&mut recorder, drop);
    let notice = recorder.next_notice();
    assert!(notice.is_none(), "{notice:?}");
    recorder.finish().wait().unwrap();

    // A host that is off touches no file, and still parses every line, the host's own types included.
    let mut session = Session::start(Host::start(Config::off()), None, LineQueue::for_answers());
    blocks().for_each(|block| session.feed(block));
    session.finish();
    while let Some(answer) = session.client_mut().pop() {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(&answer).is_ok(), "{answer}");
    }
});
