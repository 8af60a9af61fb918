//! Any page of an S3 listing, or refusal from S3. A listed key comes back as it was, and a refusal shows no secret.

#![no_main]

#[path = "../../../remote/src/store/bucket/xml.rs"]
mod xml;

use libfuzzer_sys::fuzz_target;
use quick_xml::escape::escape;

const SECRET: &str = "hunter2";

fuzz_target!(|body: &[u8]| {
    if let Ok(page) = xml::page(body) {
        assert!(page.objects.iter().all(|entry| !entry.key.ends_with('/')));
        assert_ne!(page.next_token.as_deref(), Some(""));
    }

    let text = String::from_utf8_lossy(body);
    let reason = xml::reason(&text, &[SECRET.into()]);
    assert!(reason.chars().count() <= 500 && !reason.contains(SECRET) && !reason.contains(char::is_control));

    // XML cannot hold most control characters, and its readers change line endings.
    let key = text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{fffe}' | '\u{ffff}'), "");
    let listing =
        format!("<ListBucketResult><Contents><Key>{}</Key><Size>7</Size></Contents></ListBucketResult>", escape(&key));
    let listed = xml::page(listing.as_bytes()).ok();
    let listed = listed.map(|page| Vec::from_iter(page.objects.into_iter().map(|entry| (entry.key, entry.size))));
    let is_allowed = key.len() <= xml::KEY_BYTES_MAX;
    let expected = if key.ends_with('/') { Vec::new() } else { vec![(key, 7)] };
    assert_eq!(listed, is_allowed.then_some(expected));
});
