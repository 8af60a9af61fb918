//! Any evidence file, key file or pasted hash. What is accepted comes back the same, and can be checked against a demo.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_player::{Checks, Digest, Evidence, PublicKey, SecretKey, verify};

const EXCERPT: &[u8] = include_bytes!("../../../tests/golden/v2/moments/without.reel");

fuzz_target!(|file: &[u8]| {
    if let Ok(evidence) = Evidence::parse(file) {
        assert_eq!(Evidence::parse(evidence.to_json()).as_ref(), Ok(&evidence));
        assert!(!evidence.is_case() || evidence.is_moment_named());
        let checks = Checks::new().evidence(evidence);
        verify(&tickreel_fuzz::PLAIN.to_vec(), &checks).unwrap();
        // This excerpt has the ticks from 100 to at most 129, so it can show no other moment.
        let report = verify(&EXCERPT.to_vec(), &checks).unwrap();
        let moment = report.evidence().and_then(Evidence::moment);
        assert!(!report.shows_moment() || moment.is_some_and(|tick| (100..130).contains(&tick)));
    }
    if let Ok(key) = PublicKey::parse(file) {
        assert_eq!(PublicKey::parse(key.to_file_text()), Ok(key));
    }
    if let Ok(key) = SecretKey::parse(file) {
        assert_eq!(SecretKey::parse(key.to_file_text()).unwrap().public_key(), key.public_key());
    }
    if let Ok(hash) = String::from_utf8_lossy(file).parse::<Digest>() {
        assert_eq!(hash.to_string().parse(), Ok(hash));
    }
});
