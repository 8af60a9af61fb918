//! Any file of viewers. A viewer that it gives has a program, and is told the demo.

#![no_main]

#[allow(dead_code)]
#[path = "../../../cli/src/commands/open/viewers.rs"]
mod viewers;

use libfuzzer_sys::fuzz_target;
use viewers::{DEMO, Viewers};

fuzz_target!(|bytes: &[u8]| {
    let Ok(viewers) = Viewers::parse(bytes) else { return };
    for build in viewers.builds_of("arena") {
        let viewer = viewers.choose("arena", build).expect("a build that is named has a viewer");
        assert!(!viewer.program.is_empty() && viewer.args.iter().any(|arg| arg.contains(DEMO)));
    }
});
