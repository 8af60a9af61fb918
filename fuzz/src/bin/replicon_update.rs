//! Any update message of bevy_replicon. Its reader is taken in here, which spares building Bevy.

#![no_main]

#[path = "../../../bevy_plugin/replicon/src/playback/update.rs"]
mod update;

use libfuzzer_sys::fuzz_target;
use update::Update;

fuzz_target!(|message: &[u8]| {
    let Some(update) = Update::parse(message) else { return };
    let written = update.to_bytes();
    assert!(written.len() <= message.len());
    assert_eq!(Update::parse(&written), Some(update));
});
