//! Any evidence file, key file or pasted hash. What is accepted comes back the same, and can be checked against a demo.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_player::{Checks, Digest, Evidence, PublicKey, SecretKey, verify};

fuzz_target!(|file: &[u8]| {
    if let Ok(evidence) = Evidence::parse(file) {
        assert_eq!(Evidence::parse(evidence.to_json()).as_ref(), Ok(&evidence));
        verify(&tickreel_fuzz::PLAIN.to_vec(), &Checks::new().evidence(evidence)).unwrap();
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
