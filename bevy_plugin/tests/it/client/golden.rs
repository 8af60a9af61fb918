//! A report that the arena's client saved in a real window, and a stretch of its server's match.

use std::path::Path;

use bevy_tickreel::player::Demo;
use tickreel_review::client::{ClientRecording, LineKind};
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

#[test]
fn a_stored_report_still_opens_beside_its_match() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/bevy-client");
    let [report, demo] = ["bug-report.reel", "match.reel"].map(|name| Demo::open_file(folder.join(name)).unwrap());
    let recording = ClientRecording::read(&report).unwrap();
    assert_eq!(recording.player().unwrap().name(), "Ada");
    assert!(
        recording.alone().lines.iter().any(|line| line.kind == LineKind::Log && line.text.starts_with("INFO bevy_"))
    );

    let beside = recording.beside(&demo).unwrap();
    let lines: Vec<_> = beside.lines.iter().map(|line| (line.tick, line.kind, line.text.as_str())).collect();
    assert!(lines.contains(&(1358, LineKind::Input, "mouse Left down at 700, 300")), "{lines:?}");
    assert!(matches!(lines.last(), Some((1470, LineKind::Mark, text)) if text.contains("report key")), "{lines:?}");

    let shot = beside.shot_at(1600).unwrap();
    let jpeg = shot.jpeg(&report).unwrap();
    let mut decoder = JpegDecoder::new(ZCursor::new(&jpeg));
    let rgb = decoder.decode().unwrap();
    assert_eq!((shot.tick, decoder.dimensions()), (1597, Some((640, 360))));
    // The players of the red team, on the dark map.
    let red = rgb.chunks(3).filter(|pixel| pixel[0] > 180 && pixel[2] < 130).count();
    assert!((50..2000).contains(&red), "{red} red pixels");
}
