//! Evidence, hashes and keys: what they match, and how people save them.

use serde_json::{Value, json};
use tickreel_player::{CheckFailure, Checks, Digest, Evidence, PublicKey, SecretKey, Verdict};
use tickreel_suite::{
    Memory,
    game::{self, Game, Match},
};

use crate::{
    forge::Pieces,
    helpers::{failure, key, report},
    truncation::small_match,
};

pub fn edited(evidence: &Evidence, field: &str, value: Value) -> Evidence {
    let mut json: Value = serde_json::from_str(&evidence.to_json()).unwrap();
    json[field] = value;
    Evidence::parse(json.to_string()).unwrap()
}

#[test]
fn a_final_hash_matches_only_its_own_seal() {
    let (ours, theirs) = (small_match(false), small_match(false));
    let checks = Checks::new().final_hash(ours.evidence.final_hash().unwrap());
    assert_eq!(report(&ours.bytes, checks.clone()).authenticated_ticks(), Some(0..=35));
    assert_eq!(failure(&theirs.bytes, checks.clone()), Some(CheckFailure::OtherHash));
    assert_eq!(failure(&Pieces::of(&ours.bytes).unsealed(), checks), Some(CheckFailure::NoSeal));
}

#[test]
fn evidence_needs_the_whole_stretch_and_no_seal() {
    let played = small_match(true);
    let checks = Checks::new().evidence(played.evidence.clone());
    let original = Pieces::of(&played.bytes);
    let crashed = report(&original.unsealed(), checks.clone());
    assert_eq!((crashed.verdict(), crashed.authenticated_ticks()), (Verdict::Unfinished, Some(0..=35)));

    let (mut no_end, mut no_start) = (original.clone(), original.clone());
    no_end.chunks.pop();
    no_start.chunks.drain(original.segment(0));
    for pieces in [no_end, no_start] {
        assert_eq!(failure(&pieces.unsealed(), checks.clone()), Some(CheckFailure::ShorterThanEvidence));
    }
    assert_eq!(failure(&small_match(true).bytes, checks), Some(CheckFailure::OtherRecording));
}

#[test]
fn editing_any_field_of_evidence_shows() {
    let other = "ab".repeat(32);
    let edits = [
        ("final_hash", json!(other)),
        ("start_link", json!(other)),
        ("end_link", json!(other)),
        ("recording_id", json!(other[..32])),
        ("first_tick", json!(1)),
        ("last_tick", json!(34)),
    ];
    let signed_edits = [
        ("path", json!("other.reel")),
        ("final_hash", Value::Null),
        ("signature", Value::Null),
        ("signer", Value::Null),
        ("signer", json!(key('2').public_key())),
    ];
    let (plain, keyed) = (small_match(false), small_match(true));
    let check = |played: &Match, field, value| {
        failure(&played.bytes, Checks::new().evidence(edited(&played.evidence, field, value)))
    };
    for (field, value) in edits.clone() {
        assert!(check(&plain, field, value).is_some(), "{field}");
    }
    for (field, value) in edits.into_iter().chain(signed_edits) {
        assert_eq!(check(&keyed, field, value), Some(CheckFailure::EvidenceAltered), "{field}");
    }
    assert_eq!(check(&keyed, "ban_reason", json!("a field of the moderator's own")), None);
}

#[test]
fn an_empty_demo_matches_its_own_evidence_which_vouches_for_no_other() {
    let empty = Match::record(|builder| builder.key(key('1')), |_| {});
    let checks = Checks::new().evidence(empty.evidence.clone());
    assert_eq!(report(&empty.bytes, checks.clone().key(key('1'))).verdict(), Verdict::Whole);
    assert_eq!(failure(&Pieces::of(&empty.bytes).unsealed(), checks), Some(CheckFailure::NothingVouched));
}

#[test]
fn finishing_without_a_match_file_gives_evidence_for_the_chain() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).file("match.reel"));
    game.play(30);
    let file = game.recorder.stop_file().unwrap();
    let evidence = game.recorder.finish().wait().unwrap();
    assert_eq!((evidence.final_hash(), evidence.path(), evidence.ticks()), (None, None, Some(0..=29)));
    file.wait().unwrap();
    assert_eq!(failure(&memory.bytes("match.reel"), Checks::new().evidence(evidence)), None);
}

/// `text` as editors and shells save it.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let pasted = format!("```text\n{}\n```\n", text.replace(' ', "\u{a0}").replace('"', "”"));
    vec![text.trim().into(), pasted.into(), windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

#[test]
fn keys_and_evidence_read_as_people_save_them() {
    let (secret, evidence) = (key('a'), small_match(true).evidence);
    for file in savings(&format!("# eu-1\n{}", secret.to_file_text().to_uppercase())) {
        assert_eq!(SecretKey::parse(file).unwrap().public_key(), secret.public_key());
    }
    for file in
        savings(&secret.public_key().to_file_text()).into_iter().chain(savings(&secret.public_key().to_string()))
    {
        assert_eq!(PublicKey::parse(file), Ok(secret.public_key()));
    }
    let hash = evidence.final_hash().unwrap().to_string();
    for file in savings(&evidence.to_json().replace(&hash, &format!(" {} ", hash.to_uppercase()))) {
        assert_eq!(Evidence::parse(file), Ok(evidence.clone()));
    }
}

#[test]
fn the_wrong_kind_of_file_is_named_and_a_secret_is_never_repeated() {
    let secret = key('a');
    let text = secret.to_file_text();
    for (error, cause) in [
        (PublicKey::parse(&text).unwrap_err(), "it is a secret key"),
        (SecretKey::parse(secret.public_key().to_file_text()).unwrap_err(), "it is a public key"),
        (SecretKey::parse(&text[..60]).unwrap_err(), "this has 40"),
        (Evidence::parse(&text).unwrap_err(), "not tickreel evidence"),
        (Evidence::parse(r#"{"version":2}"#).unwrap_err(), "version 2"),
        (Evidence::parse(r#"{"version":3}"#).unwrap_err(), "version 3"),
        (Evidence::parse(vec![b' '; 70_000]).unwrap_err(), "64 KiB"),
        (text.parse::<Digest>().unwrap_err(), "not a hex digit"),
        ("abcdef12".parse::<Digest>().unwrap_err(), "shortened"),
    ] {
        assert!(error.to_string().contains(cause) && !error.to_string().contains("aaaa"), "{error}");
    }
    assert!(!format!("{secret:?}").contains("aaaaaaaa"));
}
