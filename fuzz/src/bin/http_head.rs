//! The status and headers of a server's answer, as a browser reads them.

#![no_main]

#[allow(dead_code)]
#[path = "../../../browser/src/http/head.rs"]
mod head;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &str| {
    let (status, headers) = input.split_once('\n').unwrap_or_default();
    let header = |name: &str| headers.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let head = head::Head::parse(status.parse().unwrap_or(206), |name| header(name).map(String::from));
    // Offsets are added to these, and pass through JavaScript's numbers.
    for size in [head.size, head.length, head.origin_size, head.from].into_iter().flatten() {
        assert_eq!((size + 1) as f64 as u64, size + 1);
    }
    // The id goes into a URL as it is.
    assert!(head.id.iter().all(|id| id.chars().all(char::is_alphanumeric)));
    if header("content-range").is_some() {
        assert!(!(head.has_range(&(0..100)) && head.has_range(&(1..100))));
    }
});
