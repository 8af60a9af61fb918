//! Any payload of a type that is registered with Bevy. Its reader is taken in here, which spares building Bevy.

#![no_main]

#[path = "../../../bevy_plugin/src/components/wire/read.rs"]
mod read;
#[allow(dead_code)]
#[path = "../../../bevy_plugin/src/components/wire/remark.rs"]
mod remark;

use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;

fuzz_target!(|payload: &[u8]| {
    drop(read::read_value::<serde_json::Value>(payload));
    if let Some(pace) = read::read_value::<remark::Remark>(payload).ok().and_then(|remark| remark.frame) {
        // Interpolation divides by the span, and keeps values for as long as it lasts.
        assert!((0.0..=1.0).contains(&pace.age_ticks()) && pace.span_ticks() > 0.0 && pace.span_ticks() <= 64.0);
    }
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
