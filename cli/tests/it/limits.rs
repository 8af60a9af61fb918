//! What the limits allow fits, and one more is an error and never a gap.

use tickreel_player::limits;

use crate::support::{Folder, base64};

#[track_caller]
fn fits_exactly(count: usize, line: impl Fn(usize) -> String, cause: &str) {
    let fitting: String = (0..count).map(&line).collect();
    let folder = Folder::new();
    let run = folder.record("a.reel", fitting.clone() + &line(count));
    run.exits(2).complains(&format!("line {}: ", count + 1)).complains(cause);
    assert!(folder.lines_of("a.reel") == fitting, "the lines before the limit came back changed");
}

#[test]
fn four_times_4096_channels_fit() {
    let line = |number| format!("{{\"tick\":{},\"channel\":\"канал {number}\",\"text\":\"x\"}}\n", number / 5000);
    fits_exactly(4 * 4096, line, "channels are over the limit");
}

#[test]
fn marks_count_towards_the_audiences() {
    let line =
        |number| format!("{{\"type\":\"mark\",\"tick\":1,\"kind\":\"k\",\"label\":\"\",\"audience\":\"{number}\"}}\n");
    fits_exactly(limits::AUDIENCES - 1, line, "32 audiences");
}

#[test]
fn a_line_holds_the_largest_keyframe() {
    // Each "eHh4" is "xxx". Text of this size comes back as base64.
    let largest = "eHh4".repeat(limits::KEYFRAME_BYTES / 3) + &base64("x".repeat(limits::KEYFRAME_BYTES % 3));
    let line = |number| {
        let payload = if number == 0 { &largest } else { "eA==" };
        format!("{{\"tick\":1,\"channel\":\"w\",\"base64\":\"{payload}\",\"encoding\":\"text\",\"keyframe\":true}}\n")
    };
    fits_exactly(1, line, "limit of 64 MiB");
}

#[test]
fn a_keyframe_holds_its_most_parts() {
    let line = |_| "{\"tick\":1,\"channel\":\"w\",\"text\":\"\",\"keyframe\":true}\n".into();
    fits_exactly(limits::KEYFRAME_PARTS, line, "parts");
}
