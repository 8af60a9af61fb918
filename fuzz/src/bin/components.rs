//! Any payload of a type that is registered with Bevy. Its reader is taken in here, which spares building Bevy.

#![no_main]

#[path = "../../../bevy_plugin/src/components/wire/read.rs"]
mod read;

use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;

fuzz_target!(|payload: &[u8]| {
    drop(read::read_value::<serde_json::Value>(payload));
    let _ = read::read_list(payload, |_, value| {
        let Some(mut value) = value else { return Ok(()) };
        drop(read::read_value::<IgnoredAny>(value));
        // Another decoder must find the same end.
        match rmpv::decode::read_value_with_max_depth(&mut value, 64) {
            Err(rmpv::decode::Error::DepthLimitExceeded) => {}
            decoded => assert!(decoded.is_ok() && value.is_empty()),
        }
        Ok(())
    });
});
