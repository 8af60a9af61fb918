//! The moment and the subject that evidence names, and copies that leave the moment out.

use serde_json::{Value, json};
use tickreel_player::{CheckFailure, Checks, Evidence, case_evidence};
use tickreel_suite::game::Match;

use crate::{
    cases::{excerpt, keyed_match},
    evidence::edited,
    helpers::{failure, key},
};

fn against(bytes: &[u8], evidence: &Evidence) -> Option<CheckFailure> {
    failure(bytes, Checks::new().evidence(evidence.clone()))
}

fn moment_of(evidence: &Evidence) -> Value {
    serde_json::from_str::<Value>(&evidence.to_json()).unwrap()["moment"].take()
}

#[test]
fn a_copy_without_a_named_moment_fails_and_one_without_the_bans_own_tick_passes() {
    for (played, key) in [(keyed_match(), Some(key('1'))), (Match::plain(600), None)] {
        let case = case_evidence(&played.demo(), 100..=500, 420, Some("7")).unwrap();
        let named = case.clone().for_ban(420, true, Some("7"), key.as_ref());
        let given = played.evidence.clone().for_ban(420, false, Some("7"), key.as_ref());
        let (with, without) = (excerpt(&played.bytes, 410..=430), excerpt(&played.bytes, 110..=130));
        let withheld = Some(CheckFailure::MomentWithheld);
        for (evidence, expected) in [(&case, withheld), (&named, withheld), (&given, None)] {
            let evidence = Evidence::parse(evidence.to_json()).unwrap();
            assert_eq!((evidence.moment(), evidence.subject()), (Some(420), Some("7")));
            assert_eq!((against(&with, &evidence), against(&without, &evidence)), (None, expected));
        }
        assert!(!named.is_case() && named.signer() == key.map(|key| key.public_key()));
    }
}

#[test]
fn a_moment_cannot_be_changed_or_moved_to_other_evidence() {
    let played = keyed_match();
    let ban = played.evidence.clone().for_ban(420, true, Some("7"), Some(&key('1')));
    let mut cheats = Vec::new();
    for (field, value) in [("tick", json!(120)), ("named", json!(false)), ("subject", json!("8"))] {
        let mut moment = moment_of(&ban);
        moment[field] = value;
        cheats.push(edited(&ban, "moment", moment));
    }
    let other = case_evidence(&played.demo(), 100..=200, 120, None).unwrap().for_ban(120, true, None, Some(&key('1')));
    cheats.push(edited(&ban, "moment", moment_of(&other)));
    for cheat in cheats {
        assert_eq!((against(&played.bytes, &cheat), cheat.moment()), (Some(CheckFailure::EvidenceAltered), None));
    }
}

#[test]
fn signed_evidence_names_no_moment_without_the_second_signature() {
    let played = keyed_match();
    let ban = played.evidence.clone().for_ban(420, true, Some("7"), Some(&key('1')));
    assert_eq!(edited(&ban, "moment", Value::Null), played.evidence);
    for added in [json!({"tick": 120, "named": true, "subject": "8"}), json!("around 21:40"), json!(120)] {
        let evidence = edited(&edited(&ban, "moment", added), "kind", json!("aimbot"));
        assert_eq!((against(&played.bytes, &evidence), evidence.moment(), evidence.subject()), (None, None, None));
    }
}

#[test]
fn a_moment_survives_a_json_library_that_has_only_floats_and_a_subject_of_any_length() {
    let ban = keyed_match().evidence.for_ban(420, true, Some(&"é".repeat(100_000)), Some(&key('1')));
    let evidence = Evidence::parse(ban.to_json().replace("\"tick\": 420", "\"tick\": 420.0")).unwrap();
    assert_eq!((evidence.moment(), evidence.subject().map(str::len)), (Some(420), Some(1024)));
}
