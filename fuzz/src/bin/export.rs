//! Any zip. One that opens as an export has parts that can be read, and its own evidence vouches for nothing.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_player::{Demo, PartSource, Source, verify_match};
use tickreel_review::{
    Assessment, Trust,
    export::{ENTRIES_MAX, Export},
};

fuzz_target!(|file: &[u8]| {
    let export = match Export::open(&PartSource::new("a.zip", file.to_vec())) {
        Ok(export) => export,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!((1..=ENTRIES_MAX).contains(&export.parts.len()));
    assert!(export.parts.is_sorted_by(|a, b| a.number() < b.number()));
    for part in &export.parts {
        assert_eq!(part.path().parent(), Some("a.zip".as_ref()));
        part.read_at(0, &mut vec![0; part.size().unwrap() as usize]).unwrap();
    }
    let trust = Trust::default();
    if let Ok(report) = verify_match(&export.parts, &trust.checks_with_claim(export.claim.as_ref())) {
        assert!(report.authenticated_ticks().is_none() && report.checks().iter().all(|it| it.failure().is_some()));
        drop(Assessment::new(&report, &trust));
    }
    drop(Demo::from_first_part(export.parts[0].clone()));
});
