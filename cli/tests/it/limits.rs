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
fn any_number_of_channels_and_audiences_fit() {
    let record = |number| format!("{{\"tick\":{},\"channel\":\"канал {number}\",\"text\":\"x\"}}\n", number / 18_000);
    let mark =
        |number| format!("{{\"type\":\"mark\",\"tick\":1,\"kind\":\"k\",\"label\":\"\",\"audience\":\"{number}\"}}\n");
    let input: String = (0..20_000).map(record).chain((0..3000).map(mark)).collect();
    let folder = Folder::new();
    folder.record("a.reel", &input).exits(0).quiet();
    assert!(folder.lines_of("a.reel") == input);

    let others = 20_000 - limits::CHANNELS;
    folder.run("info a.reel").exits(0).prints("further channels, with 3,616 records");
    let info = folder.run("info a.reel --json").exits(0).json();
    assert_eq!(info["channels"].as_array().unwrap().len(), limits::CHANNELS);
    assert_eq!(info["other_channels"], serde_json::json!({"records": others, "bytes": others}));
}

#[test]
fn a_keyframe_holds_its_most_channels_and_audiences() {
    let line = |number| format!("{{\"tick\":1,\"channel\":\"{number}\",\"text\":\"\",\"keyframe\":true}}\n");
    fits_exactly(limits::CHANNELS, line, "limit of 16384 channels");
    let private = |number| line(number).replace('}', &format!(",\"audience\":\"{number}\"}}"));
    fits_exactly(limits::AUDIENCES - 1, private, "limit of 32 audiences");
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
