//! Any payload on a channel of positions or of outlines, in each encoding.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::raw::positions::Packer;
use tickreel_player::{Encoding, Outline, Positions, from_msgpack, limits};

fuzz_target!(|payload: &[u8]| {
    for encoding in [Encoding::Bytes, Encoding::Json, Encoding::Msgpack] {
        let Some(positions) = Positions::decode(encoding, payload) else { continue };
        let (count, positions) = (positions.len(), Vec::from_iter(positions));
        assert!(positions.len() == count && positions.is_sorted_by(|a, b| a.id() < b.id()));

        // What a reader gives is within every limit, so the recorder takes all of it, and keeps it to a thousandth.
        let mut packer = Packer::default();
        let record = packer.pack(positions.iter().cloned(), 0, |fault| panic!("{fault}"));
        let again = Positions::decode(Encoding::Bytes, record).unwrap();
        assert_eq!(again.len(), count);
        for (read, again) in positions.iter().zip(again) {
            assert_eq!((read.id(), read.team(), read.kind()), (again.id(), again.team(), again.kind()));
            assert!((read.x() - again.x()).abs() < 0.001 && read.yaw().is_some() == again.yaw().is_some());
        }
    }
    for outline in [serde_json::from_slice::<Outline>(payload).ok(), from_msgpack(payload).ok()].into_iter().flatten() {
        let [x0, y0, x1, y1] = outline.bounds();
        assert!(x0 < x1 && y0 < y1 && outline.lines().iter().flatten().count() <= limits::OUTLINE_POINTS);
    }
});
