//! What released versions have stored opens whole. The files are never made again: if a test here fails, fix the code.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use tickreel_format::raw::chain::Hasher;
use tickreel_host::{Config, Folder, verify_ledger};
use tickreel_player::{Checks, Demo, Edit, Entry, Evidence, PartSource, PublicKey, SecretKey, verify, verify_match};
use tickreel_suite::golden::{facts, mark_line, path, record_line};

use crate::forge::Pieces;

fn read(name: &str) -> Vec<u8> {
    fs::read(path(name)).unwrap()
}

fn public_key() -> PublicKey {
    PublicKey::parse(read("server.key.pub")).unwrap()
}

fn line(entry: Entry) -> Option<String> {
    match entry {
        Entry::Record(record) => {
            let kind = [(record.is_reset(), "reset"), (record.is_keyframe(), "keyframe"), (true, "record")];
            let (_, kind) = kind.into_iter().find(|(applies, _)| *applies)?;
            Some(record_line(record.tick(), kind, record.channel(), record.payload()))
        }
        Entry::Mark(mark) => Some(mark_line(mark.tick(), &mark)),
        _ => None,
    }
}

#[test]
fn every_demo_has_its_verdict_facts_and_records() {
    let all = String::from_utf8(read("expected.jsonl")).unwrap();
    assert_eq!(all.lines().count(), 15);
    for expected in all.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let name = expected["demo"].as_str().unwrap();
        let mut checks = vec![Checks::new()];
        checks.extend(expected["final_hash"].as_str().map(|hash| Checks::new().final_hash(hash.parse().unwrap())));
        if expected["keyed"] == true {
            checks.push(Checks::new().key(SecretKey::parse(read("server.key")).unwrap()).public_key(public_key()));
        }
        for evidence in expected["evidence"].as_array().into_iter().flatten() {
            checks.push(Checks::new().evidence(Evidence::parse(read(evidence.as_str().unwrap())).unwrap()));
        }
        for checks in checks {
            let report = verify_match(&PartSource::find(path(name)), &checks).unwrap();
            assert_eq!(report.verdict().name(), expected["verdict"], "{name}: {report:?}");
        }
        if expected["verdict"] == "damaged" {
            continue;
        }
        let demo = Demo::open(path(name)).unwrap();
        for (fact, value) in facts(&demo).as_object().unwrap() {
            assert_eq!(*value, expected[fact], "{name}: {fact}");
        }
        let records = String::from_utf8(read(&name.replace(".reel", ".records"))).unwrap();
        assert_eq!(
            Vec::from_iter(demo.read().filter_map(|entry| line(entry.unwrap()))),
            Vec::from_iter(records.lines()),
            "{name}"
        );
    }
}

#[test]
fn copies_of_an_old_demo_come_out_as_they_did() {
    for (edit, name) in [(Edit::new().cut(135..=168), "cut.reel"), (Edit::new().redact(), "redacted.reel")] {
        let mut copy = Vec::new();
        edit.write(&Demo::open_file(path("keyed.reel")).unwrap(), &mut copy).unwrap();
        assert!(copy == read(name), "{name}");
    }
}

#[test]
fn a_hosts_ledger_holds_and_evidence_still_count() {
    let report = verify_ledger(path("host/ledgers/server-main.ledger"), &[public_key()], None).unwrap();
    assert!(report.is_whole() && (report.lines(), report.present()) == (3, 1), "{report:?}");
    let listing = Folder::new(&Config::layers().set("dir", path("host")).load().unwrap()).list().unwrap();
    let [clip] = listing.demos() else { panic!("{listing:?}") };
    assert_eq!(clip.holds(), ["ban #4711"]);
    let clip = path("host").join(clip.path());
    let checks = Checks::new().evidence(Evidence::parse(fs::read(clip.with_extension("json")).unwrap()).unwrap());
    assert_eq!(
        verify_match(&PartSource::find(clip), &checks.public_key(public_key())).unwrap().verdict().name(),
        "whole"
    );
}

#[test]
fn the_test_vectors_in_the_specification_are_true() {
    let page: String = include_str!("../../docs/format.md").split_whitespace().collect();
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let [empty, keyed] = ["empty.reel", "keyed.reel"].map(|name| Pieces::of(&read(name)));
    let (first, root) = (&keyed.chunks[0], empty.preamble.root);
    let hashes =
        [Hasher::new("block").part(&[0; 4]).finish(), root, Hasher::new("index").part(root.as_bytes()).finish()];
    let more = [
        empty.seal.final_hash,
        keyed.preamble.root,
        first.chunk.sections[0].digest,
        first.chunk.link,
        keyed.seal.final_hash,
    ];
    let tag = &first.block[first.block.len() - 4 - 64 - 16..][..16];
    let all = hashes.iter().chain(&more).map(ToString::to_string);
    for value in all.chain([hex(&read("empty.reel")), public_key().to_string(), hex(tag)]) {
        assert!(page.contains(&value), "{value}");
    }
}

/// Each line of a later set's expectations, with the path of the set's folder.
fn expectations(set: &str) -> impl Iterator<Item = (PathBuf, Value)> {
    let folder = path("../v2").join(set);
    let all = fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    let lines: Vec<Value> = all.lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines.len() > 10);
    lines.into_iter().map(move |line| (folder.clone(), line))
}

#[test]
fn moments_part_marks_and_the_edges_of_the_rules_are_read_as_the_specification_says() {
    for (folder, expected) in expectations("moments").chain(expectations("edges")) {
        let file = |field: &str| expected[field].as_str().map(|name| fs::read(folder.join(name)).unwrap());
        let evidence = file("evidence").map(|file| Evidence::parse(file).unwrap());
        let checks = evidence.clone().map_or(Checks::new(), |evidence| Checks::new().evidence(evidence));
        let Ok(report) = verify(&file("demo").unwrap(), &checks) else {
            assert_eq!(expected["verdict"], "refused", "{expected}");
            continue;
        };
        let moment =
            |evidence: Evidence| Some(json!([evidence.moment()?, evidence.is_moment_named(), evidence.subject()]));
        let found = json!({
            "verdict": report.verdict().name(),
            "later_part": report.later_part().map(|part| (part.number(), part.match_first_tick())),
            "moment": evidence.and_then(moment),
            "shows_moment": report.shows_moment(),
        });
        for (fact, value) in found.as_object().unwrap() {
            assert!(expected.get(fact).is_none_or(|expected| expected == value), "{expected}: {fact} is {value}");
        }
    }
}
