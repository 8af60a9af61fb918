use std::{fs, ptr};

use serde_json::Value;
use tickreel_c::*;

use crate::support::*;

/// The verdict and the tone of a golden demo, and the verdict's name in the JSON.
fn verify(demo: &str, key: Option<&str>, evidence: Option<&str>) -> Result<(i32, i32, String), TickreelStatus> {
    let texts = [key, evidence].map(|name| name.map(|name| c(fs::read(golden(name)).unwrap())));
    let [key, evidence] = texts.each_ref().map(|text| text.as_ref().map_or(ptr::null(), |text| text.as_ptr()));
    let mut report = ptr::dangling();
    let status = unsafe { tickreel_verify(c_path(&golden(demo)).as_ptr(), key, evidence, &mut report) };
    let found = unsafe { report.as_ref() }.ok_or(status)?;
    assert!(!text(found.headline).is_empty());
    let json: Value = serde_json::from_str(&text(found.json)).unwrap();
    let result = (found.verdict, found.tone, json["verdict"].as_str().unwrap().into());
    unsafe { tickreel_report_free(report) };
    Ok(result)
}

#[test]
fn verdicts_are_the_commands() {
    let key = Some("v1/server.key.pub");
    let (whole, rejected, incomplete) =
        (TICKREEL_VERDICT_WHOLE, TICKREEL_VERDICT_REJECTED, TICKREEL_VERDICT_INCOMPLETE);
    for (demo, key, evidence, verdict, tone, name) in [
        ("v1/plain.reel", None, None, whole, TICKREEL_TONE_NEUTRAL, "whole"),
        ("v1/parts.reel", None, None, whole, TICKREEL_TONE_NEUTRAL, "whole"),
        ("v1/keyed.reel", key, Some("v1/keyed.json"), whole, TICKREEL_TONE_GOOD, "whole"),
        ("v1/plain.reel", key, None, rejected, TICKREEL_TONE_BAD, "failed"),
        ("v1/plain.reel", None, Some("v1/keyed.json"), rejected, TICKREEL_TONE_BAD, "failed"),
        ("v1/damaged.reel", None, None, rejected, TICKREEL_TONE_BAD, "damaged"),
        ("v1/unfinished.reel", None, None, incomplete, TICKREEL_TONE_CAUTION, "unfinished"),
        (
            "v2/export/export.zip",
            Some("v2/export/server.key.pub"),
            Some("v2/export/filed.json"),
            incomplete,
            TICKREEL_TONE_CAUTION,
            "incomplete",
        ),
    ] {
        assert_eq!(verify(demo, key, evidence), Ok((verdict, tone, name.into())), "{demo}");
    }
}

#[test]
fn a_secret_key_in_the_wrong_place_is_refused_and_not_repeated() {
    let secret = fs::read_to_string(golden("v1/server.key")).unwrap();
    let digits = secret.trim().rsplit(':').next().unwrap();
    for (key, evidence, name) in
        [(Some("v1/server.key"), None, "public_key"), (None, Some("v1/server.key"), "evidence")]
    {
        assert_fails(verify("v1/keyed.reel", key, evidence).unwrap_err(), TICKREEL_ERROR_ARGUMENT, name);
        assert!(!text(tickreel_last_error()).contains(&digits[..16]));
    }
    assert_fails(verify("absent.reel", None, None).unwrap_err(), TICKREEL_ERROR_IO, "absent.reel");
}

#[test]
fn an_export_with_a_damaged_entry_is_rejected() {
    let mut zip = fs::read(golden("v2/export/export.zip")).unwrap();
    // An entry's bytes follow its name in its local header, which is before the list of entries.
    let name = zip.windows(13).position(|window| window == b"evidence.json").unwrap();
    zip[name + 60] ^= 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("export.zip");
    fs::write(&path, zip).unwrap();
    let expected = (TICKREEL_VERDICT_REJECTED, TICKREEL_TONE_BAD, "damaged".into());
    assert_eq!(verify(path.to_str().unwrap(), None, None), Ok(expected));
    assert_eq!(Player::try_open(&path).err(), Some(TICKREEL_ERROR_DEMO));
}
