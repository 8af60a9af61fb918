//! Any input of `tickreel record` and `tickreel host`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_host::{
    Config, Host,
    jsonl::{Import, LineQueue, Session},
};
use tickreel_recorder::{Header, Recorder, TickRate, limits};

fuzz_target!(|input: &[u8]| {
    let blocks = || input.chunks(100).chain([&b"\n"[..]]);

    // A line that an import accepts is one that the recorder keeps, so the recorder must have nothing to report.
    let builder = Recorder::builder(Header::new("", "", TickRate::hz(64))).record_bytes_max(limits::RECORD_BYTES);
    let mut recorder = builder.blocking(true).compression(None).start().unwrap();
    let mut import = Import::new(&[]).unwrap();
    let _ = blocks().try_for_each(|block| import.feed(&mut recorder, block, drop));
    import.finish(&mut recorder, drop);
    let notice = recorder.next_notice();
    assert!(notice.is_none(), "{notice:?}");
    recorder.finish().wait().unwrap();

    // A host that is off touches no file, and still reads every type of line.
    let mut session = Session::start(Host::start(Config::off()), None, LineQueue::for_answers());
    blocks().for_each(|block| session.feed(block));
    session.finish();
    while let Some(answer) = session.client_mut().pop() {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(&answer).is_ok(), "{answer}");
    }
});
