//! The commands on an export: as it was written, as people zip it again, and as a forger would make it.

use std::io::{Cursor, Read, Write};

use serde_json::json;
use tickreel_player::{Demo, Evidence, case_evidence};
use tickreel_review::export::{ENTRIES_MAX, EVIDENCE_BYTES_MAX, UNPACKED_BYTES_MAX};
use zip::{
    CompressionMethod::{self, Deflated, Stored},
    ZipArchive, ZipWriter,
    write::SimpleFileOptions,
};

use crate::{
    joints::{filed_parts, records},
    support::Folder,
};

type Entries = Vec<(String, Vec<u8>)>;

fn zipped(entries: &[(String, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn unzipped(bytes: Vec<u8>) -> Entries {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let count = zip.len();
    let entry = |index| {
        let mut file = zip.by_index(index).unwrap();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), bytes)
    };
    (0..count).map(entry).collect()
}

fn entry(name: &str, bytes: impl AsRef<[u8]>) -> (String, Vec<u8>) {
    (name.into(), bytes.as_ref().into())
}

/// A keyed match with a case about player 7, whose moment lies just after a joint.
struct Case {
    folder: Folder,
    moment: u64,
}

impl Case {
    fn new() -> Self {
        let (folder, joint) = filed_parts();
        let case = Self { folder, moment: joint + 5 };
        case.folder.write("case.json", case.evidence(case.moment, "7").to_json());
        case.folder.write("out.zip", zipped(&case.entries(joint - 20, joint + 20), Stored));
        case
    }

    fn evidence(&self, moment: u64, subject: &str) -> Evidence {
        let demo = Demo::open(self.folder.path("match.reel")).unwrap();
        case_evidence(&demo, self.moment - 25..=self.moment + 15, moment, Some(subject)).unwrap()
    }

    /// An export's entries for these ticks: two parts, the evidence and a page.
    fn entries(&self, from: u64, to: u64) -> Entries {
        let name = format!("{from}-{to}.zip");
        self.folder.run(&format!("cut match.reel --from {from} --to {to} --evidence case.json -o {name}")).exits(0);
        let rest = [entry("evidence.json", self.folder.read("case.json")), entry("report.html", "<p>")];
        [unzipped(self.folder.read(&name)), rest.into()].concat()
    }

    fn honest(&self) -> Entries {
        unzipped(self.folder.read("out.zip"))
    }
}

#[test]
fn every_reader_takes_an_export_also_once_it_was_zipped_again() {
    let case = Case::new();
    let folder = &case.folder;
    let lines = folder.run("cat out.zip --json").exits(0).out;
    let info = folder.run("info out.zip --json").json();
    let range = format!("--from {} --to {}", info["first_tick"], info["last_tick"]);
    let original = folder.run(&format!("cat match.reel --json {range}")).out;
    assert_eq!(records(&lines), records(&original));
    let renamed = |rename: &dyn Fn(&str) -> String| -> Entries {
        case.honest().into_iter().rev().map(|(name, bytes)| (rename(&name), bytes)).collect()
    };
    let attributes =
        ["__MACOSX/Appeal/._match.part2.reel", "Appeal/._match.part2.reel", "__MACOSX/Appeal/evidence.json"];
    let variants = [
        (case.honest(), Stored),
        (case.honest(), Deflated),
        (
            [renamed(&|name| format!("Appeal/{name}")), attributes.map(|name| entry(name, "junk")).into()].concat(),
            Deflated,
        ),
        (renamed(&|name| format!("My Files\\{}", name.to_uppercase())), Deflated),
        (renamed(&|name| format!("../../{name}")), Stored),
    ];
    for (number, (entries, method)) in variants.iter().enumerate() {
        folder.write("again", zipped(entries, *method));
        let before = folder.names();
        let report = folder.run("verify again --public-key k.pub --evidence case.json --json").exits(3).json();
        assert_eq!(report["claim"], json!({"moment": case.moment, "subject": "7"}));
        assert_eq!(report["parts"].as_array().unwrap().len(), 2);
        for flags in ["", "--follow", "--one-file"] {
            assert_eq!(folder.run(&format!("cat again --json {flags}")).exits(0).out, lines);
        }
        folder.run("info again").exits(0).prints("match.part3.reel: ticks");
        folder.run("diff again out.zip").exits(0);
        assert_eq!(folder.names(), before);

        folder.run(&format!("report again --public-key k.pub -o {number}.html")).exits(0);
        folder.run(&format!("cut again --from {} -o cut{number}.zip", case.moment)).exits(0);
        folder.run(&format!("redact cut{number}.zip -o public{number}.zip")).exits(0);
        let report = folder.run(&format!("verify public{number}.zip --public-key k.pub --json")).exits(3).json();
        assert_eq!(report["claim"]["subject"], "7");
    }
}

#[test]
fn nothing_in_a_zip_vouches_for_it() {
    let case = Case::new();
    let folder = &case.folder;
    let keys = ["k.pub", "server.key.pub"].map(|name| entry(name, folder.read("k.pub")));
    folder.write("keys.zip", zipped(&[case.honest(), keys.into()].concat(), Stored));
    let report = folder.run("verify keys.zip --json").exits(3).json();
    assert_eq!((&report["checks"], &report["authenticated_ticks"]), (&json!([]), &json!(null)));
    folder.run("verify keys.zip").prints("proves nothing").prints("the player is \"7\"");

    // A forger's own match agrees with the forger's evidence and key.
    let forged = Case::new();
    folder.write(
        "forged.zip",
        zipped(&[forged.honest(), vec![entry("k.pub", forged.folder.read("k.pub"))]].concat(), Stored),
    );
    folder.run("verify forged.zip --public-key k.pub").exits(1);
    folder.run("verify forged.zip --evidence case.json").exits(1);
}

#[test]
fn an_export_that_does_not_match_its_own_evidence_fails() {
    let case = Case::new();
    let folder = &case.folder;
    let with_evidence = |evidence: String| [&case.honest()[..2], &[entry("evidence.json", evidence)]].concat();
    let foreign = String::from_utf8(Case::new().folder.read("case.json")).unwrap();
    let filed = "--evidence case.json";
    for (number, (entries, checks, failure)) in [
        (case.entries(case.moment - 20, case.moment - 10), "", "moment_withheld"),
        (case.honest()[1..].to_vec(), "", "shorter_than_evidence"),
        (with_evidence(foreign), filed, "other_recording"),
        (with_evidence(case.evidence(case.moment, "8").to_json()), filed, "other_claim"),
        (with_evidence(case.evidence(case.moment + 1, "7").to_json()), filed, "other_claim"),
    ]
    .into_iter()
    .enumerate()
    {
        folder.write("false.zip", zipped(&entries, Stored));
        let report = folder.run(&format!("verify false.zip --public-key k.pub {checks} --json")).exits(1).json();
        let failed: Vec<_> =
            report["checks"].as_array().unwrap().iter().filter(|it| !it["failure"].is_null()).collect();
        assert_eq!(failed, [&json!({"kind": "claim", "failure": failure, "vouched_ticks": []})]);
        folder.run(&format!("report false.zip {checks} -o {number}.html")).exits(1);
    }
}

/// Where each entry's record in the central directory starts.
fn directory(zip: &[u8]) -> Vec<usize> {
    let mut archive = ZipArchive::new(Cursor::new(zip)).unwrap();
    (0..archive.len()).map(|index| archive.by_index_raw(index).unwrap().central_header_start() as usize).collect()
}

/// The zip with these bytes at an offset in the directory record of one entry.
fn patched(zip: &[u8], entry: usize, offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut copy = zip.to_vec();
    copy[directory(zip)[entry] + offset..][..bytes.len()].copy_from_slice(bytes);
    copy
}

#[test]
fn a_zip_that_is_no_export_gets_its_cause() {
    const FLAGS: usize = 8;
    const METHOD: usize = 10;
    const CHECKSUM: usize = 16;
    const SIZE: usize = 24;
    const PLACE: usize = 42;
    const NAME: usize = 46;
    let case = Case::new();
    let honest = case.honest();
    let [stored, deflated] = [Stored, Deflated].map(|method| zipped(&honest, method));
    let with = |more: Entries| zipped(&[honest.clone(), more].concat(), Stored);
    let with_evidence = |bytes: &[u8]| zipped(&[&honest[..2], &[entry("evidence.json", bytes)]].concat(), Deflated);
    let many = |count: usize, name_len| (0..count).map(|nth| entry(&format!("{nth:0name_len$}"), "")).collect();
    let room = UNPACKED_BYTES_MAX as u32 - honest[0].1.len() as u32;
    for (zip, code, cause) in [
        (zipped(&[], Stored), 2, "holds no demo"),
        (zipped(&honest[2..], Stored), 2, "holds no demo"),
        (with(vec![entry("other.reel", "")]), 2, "several matches, such as \"other.reel\" and \"match.part2.reel\""),
        (with(vec![entry("copy/match.part4.reel", "")]), 2, "several matches"),
        (with(vec![entry("MATCH.part2.reel", "")]), 2, "duplicate entries for \"match.part2.reel\""),
        (with(vec![entry("old/Evidence.json", "")]), 2, "duplicate entries for \"evidence.json\""),
        (patched(&stored, 1, NAME, b"match.part2"), 2, "duplicate entries under one name"),
        (with(vec![entry("\x1b[2J.reel", "")]), 2, "\\u{1b}[2J.reel"),
        (patched(&stored, 1, FLAGS, &[1]), 2, "\"match.part3.reel\" in the zip is encrypted"),
        (patched(&stored, 2, FLAGS, &[1]), 2, "\"evidence.json\" in the zip is encrypted"),
        (patched(&stored, 0, METHOD, &[14]), 2, "another method than deflate"),
        (stored[..stored.len() / 2].to_vec(), 2, "damaged or cut short"),
        (patched(&stored, 1, PLACE, &[0; 4]), 2, "overlap"),
        (with(many(ENTRIES_MAX, 1)), 2, "more than 4096 entries"),
        (with(many(200, 60_000)), 2, "too long a list"),
        (patched(&deflated, 1, SIZE, &(room + 1).to_le_bytes()), 2, "more than 512 MiB"),
        (with_evidence(&vec![b' '; EVIDENCE_BYTES_MAX as usize + 1]), 2, "more than 1 MiB"),
        (with_evidence(b"{}"), 2, "evidence.json in the zip cannot be used"),
        (patched(&deflated, 1, SIZE, &room.to_le_bytes()), 1, "the zip is damaged: \"match.part3.reel\""),
        (patched(&deflated, 1, SIZE, &[9, 0, 0, 0]), 1, "the zip is damaged: \"match.part3.reel\""),
        (patched(&stored, 1, SIZE, &[9, 0, 0, 0]), 1, "the zip is damaged: \"match.part3.reel\""),
        (patched(&deflated, 0, CHECKSUM, &[0; 4]), 1, "the zip is damaged: \"match.part2.reel\""),
        (patched(&stored, 2, CHECKSUM, &[0; 4]), 1, "the zip is damaged: \"evidence.json\""),
    ] {
        case.folder.write("bad.zip", zip);
        for command in ["verify bad.zip", "cat bad.zip", "redact bad.zip -o no.zip"] {
            case.folder.run(command).complains(cause).exits(code);
        }
    }

    let mut damaged = stored.clone();
    damaged[honest[0].1.len() / 2] ^= 1;
    case.folder.write("bad.zip", damaged);
    case.folder.run("verify bad.zip").exits(1).prints("match.part2.reel");
}

#[test]
fn the_golden_exports_still_open() {
    let folder = Folder::new();
    for name in ["export.zip", "zipped-again.zip", "server.key.pub", "filed.json", "records.jsonl"] {
        folder.write(name, std::fs::read(tickreel_suite::golden::path("../v2/export").join(name)).unwrap());
    }
    for name in ["export.zip", "zipped-again.zip"] {
        let report = folder.run(&format!("verify {name} --public-key server.key.pub --json"));
        let report = report.exits(3).json();
        assert_eq!(report["claim"], json!({"moment": 405, "subject": "7"}));
        folder.run(&format!("verify {name} --evidence filed.json")).exits(3);
        assert_eq!(report["authenticated_ticks"], json!({"first_tick": 350, "last_tick": 449}));
        let lines = folder.run(&format!("cat {name} --json --channel moves --channel whisper")).exits(0).out;
        assert_eq!(records(&lines), records(&String::from_utf8(folder.read("records.jsonl")).unwrap()));
    }
}
