//! Any flags for a camera, as `name=value&name=value`. The view has only finite numbers, and its own flags give it again.

#![no_main]

#[allow(dead_code)]
#[path = "../../../bevy_plugin/viewer/src/camera_flags.rs"]
mod camera_flags;
#[allow(dead_code)]
#[path = "../../../bevy_plugin/viewer/src/camera_view.rs"]
mod camera_view;

use camera_flags::CameraFlags;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|text: &str| {
    let mut given = CameraFlags::default();
    for (name, value) in text.split('&').filter_map(|flag| flag.split_once('=')) {
        // A link goes on after a parameter that is refused.
        let _ = given.read(name, value);
    }
    let (view, _) = given.finish();
    let mut copied = CameraFlags::default();
    // Reading refuses a number that is not finite or is out of range.
    for (name, value) in camera_flags::of_view(&view) {
        assert_eq!(copied.read(name, &value), Ok(()), "{name}={value}");
    }
    assert_eq!(copied.finish(), (view, Vec::new()));
});
