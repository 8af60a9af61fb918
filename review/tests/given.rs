//! Keys, evidence and hashes are found as people paste and save them.

use tickreel_player::{Demo, Evidence, PublicKey, Verdict, verify};
use tickreel_review::{
    Trust,
    given::{Given, Refusal},
};
use tickreel_suite::parts::Parts;

const KEY: &str = include_str!("../../tests/golden/v1/server.key.pub");
const SECRET: &str = include_str!("../../tests/golden/v1/server.key");
const EVIDENCE: &str = include_str!("../../tests/golden/v1/keyed.json");
const DEMO: &[u8] = include_bytes!("../../tests/golden/v1/keyed.reel");

fn pasted(text: &str) -> Result<Vec<Given>, Refusal> {
    Given::find("", text.as_bytes())
}

/// A text as chats, mails and editors pass it on.
fn forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.into(),
        format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n")),
        format!("```json\n{text}\n```"),
        format!("Here it is {{as asked}}: `{}`. Face value, a deed.", text.trim()),
        format!("Ada wrote:\n> {}", text.replace('\n', "\n> ")),
        text.replace('"', "“").replace(' ', "\u{a0}"),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

#[test]
fn each_kind_is_found_in_each_form() {
    let key = PublicKey::parse(KEY).unwrap();
    let evidence = Evidence::parse(EVIDENCE).unwrap();
    let hash = evidence.final_hash().unwrap();
    let groups: Vec<_> = (0..16).map(|group| hash.to_string()[4 * group..][..4].to_owned()).collect();
    for (text, expected) in [
        (format!("Fingerprint {}\n{}", groups[..8].join(" "), groups[8..].join(" ")), Given::Digits(hash)),
        (format!("{KEY} at ticks {}", ["1920"; 12].join(" ")), Given::PublicKey(key)),
        (KEY.into(), Given::PublicKey(key)),
        (KEY.to_uppercase(), Given::PublicKey(key)),
        (format!("{}\n{}", &KEY[..50], &KEY[50..]), Given::PublicKey(key)),
        (format!("Public key: {key}"), Given::PublicKey(key)),
        (EVIDENCE.into(), Given::Evidence(evidence.clone().into())),
        (format!("{{\"case\": \"a\", \"evidence\": {EVIDENCE}}}"), Given::Evidence(evidence.into())),
        (format!("Final hash   {hash}"), Given::Hash(hash)),
        (format!("sha256:{hash}"), Given::Hash(hash)),
        (hash.to_string(), Given::Digits(hash)),
        (format!("The monkey sent {hash}"), Given::Digits(hash)),
        (format!("Sasha shared {hash}"), Given::Digits(hash)),
    ] {
        for form in forms(&text) {
            assert_eq!(Given::find("", &form), Ok(vec![expected.clone()]), "{}", String::from_utf8_lossy(&form));
        }
    }
    assert_eq!(Given::find("A.PUB", key.to_string().as_bytes()), Ok(vec![Given::PublicKey(key)]));
    assert_eq!(pasted(&format!("{KEY} and {EVIDENCE}")).unwrap().len(), 2);
}

#[test]
fn what_cannot_be_used_is_refused_with_its_reason() {
    for form in forms(SECRET).into_iter().chain([format!("{KEY}{SECRET}").into_bytes()]) {
        assert_eq!(Given::find("server.pub", &form), Err(Refusal::Secret));
    }
    let (a, b) = ("a".repeat(64), "b".repeat(64));
    assert_eq!(pasted(&format!("the secret key is {a}")), Err(Refusal::Secret));
    assert_eq!(pasted(&format!("<!DOCTYPE html><p>{KEY}")), Err(Refusal::Page));
    assert_eq!(pasted(&format!("{a} or {b}")), Err(Refusal::Ambiguous));
    assert_eq!(pasted("see you"), Err(Refusal::Nothing));
    for (text, cause) in [
        (format!("{} and so on", &KEY[..83]), "has 63"),
        (a[1..].into(), "has 63"),
        (EVIDENCE[..200].into(), "not tickreel evidence"),
        (format!("{{\"version\": \"{a}\", \"recording_id\": 1}}"), "not tickreel evidence"),
    ] {
        let refusal = pasted(&text).unwrap_err().to_string();
        assert!(refusal.contains(cause) && !refusal.contains(&a[..40]), "{refusal}");
    }
}

#[test]
fn bare_digits_hold_as_the_key_or_the_hash_and_fail_as_anything_else() {
    let demo = Demo::from_source(DEMO.to_vec()).unwrap();
    let (key, hash) = (PublicKey::parse(KEY).unwrap().to_string(), demo.final_hash().unwrap().to_string());
    let checked = |texts: &[&str]| {
        let given: Vec<_> = texts.iter().flat_map(|text| pasted(text).unwrap()).collect();
        let trust = Trust::of_given(given.iter().map(|given| (given, "")), Some(&demo));
        let report = verify(&DEMO.to_vec(), &trust.checks()).unwrap();
        (report.verdict(), report.checks().iter().map(|check| check.kind().name()).collect::<Vec<_>>())
    };
    assert_eq!(checked(&[&key]), (Verdict::Whole, vec!["public_key"]));
    assert_eq!(checked(&[&hash]), (Verdict::Whole, vec!["final_hash"]));
    assert_eq!(checked(&[&hash, &key]), (Verdict::Whole, vec!["final_hash", "public_key"]));
    let other = "a".repeat(64);
    for texts in [&[&*other][..], &[&key, &other], &[&hash, &other], &[&hash, &key, &other]] {
        assert_eq!(checked(texts).0, Verdict::Failed);
    }
}

#[test]
fn a_hash_beside_a_key_or_evidence_is_not_lost() {
    let (key, evidence) = (PublicKey::parse(KEY).unwrap(), Evidence::parse(EVIDENCE).unwrap());
    let hash = evidence.final_hash().unwrap();
    let split_key = format!("{}\n{}", &KEY[..30], &KEY[30..]);
    assert_eq!(pasted(&format!("{split_key}Final hash {hash}")), Ok(vec![Given::PublicKey(key), Given::Hash(hash)]));
    assert_eq!(
        pasted(&format!("Final hash {hash}\n{EVIDENCE}")),
        Ok(vec![Given::Evidence(evidence.into()), Given::Hash(hash)])
    );
}

#[test]
fn what_a_player_has_put_into_evidence_stays_text() {
    let honest = Evidence::parse(EVIDENCE).unwrap();
    let other = EVIDENCE.replace("e73080b6", "00000000").replace('\n', "").replace('"', "“");
    let closing = [format!("”}}}} {other}"), format!("”}}}} {KEY}")];
    let subjects = [KEY, SECRET, "tickreel-public-key:", &other, &closing[0], &closing[1], &"{".repeat(100)];
    for subject in subjects {
        let evidence = honest.clone().for_ban(150, true, Some(subject), None);
        let (json, name) = (evidence.to_json(), serde_json::to_string(subject).unwrap());
        let expected = Ok(vec![Given::Evidence(evidence.into())]);
        for text in [format!("Filed: {json}."), format!("{{\"evidence\": {json}, \"name\": {name}}}"), json] {
            assert_eq!(pasted(&text), expected, "{text}");
            // Once a chat has curled all quotes, the player's cannot be told from the JSON's own.
            let curled = pasted(&text.replace('"', "”"));
            assert!(curled.is_err() || curled == expected, "{text}");
        }
    }
}

#[test]
fn of_several_parts_hashes_the_last_parts_counts_in_any_order() {
    let played = Parts::record(|builder| builder, |game| game.play(3000));
    let demo = Demo::from_parts(played.sources()).unwrap();
    for order in [[0, 1], [1, 0]] {
        let given = order.map(|part| Given::Hash(played.hash(part)));
        let trust = Trust::of_given(given.iter().map(|given| (given, "")), Some(&demo));
        assert_eq!(trust.final_hash, Some(played.hash(1)));
    }
}
