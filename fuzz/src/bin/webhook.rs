//! Any bytes as the webhook's stored state, as the file with its URL, as a receiver's answer and as a player's text.

#![no_main]
#![allow(dead_code)]

#[path = "../../../remote/src/serve/webhook/address.rs"]
mod address;
#[path = "../../../remote/src/serve/webhook/answer.rs"]
mod answer;
#[path = "../../../remote/src/serve/webhook/inert.rs"]
mod inert;
#[path = "../../../remote/src/serve/webhook/message.rs"]
mod message;
#[path = "../../../remote/src/serve/webhook/state.rs"]
mod state;

use address::{Address, WebhookFormat};
use answer::Answer;
use libfuzzer_sys::fuzz_target;
use reqwest::{StatusCode, header::HeaderMap};
use state::State;

fuzz_target!(|bytes: &[u8]| {
    if let Ok(state) = State::parse(bytes) {
        assert_eq!(State::parse(&state.to_bytes()), Ok(state));
    }
    if let Ok(address) = Address::parse(bytes) {
        assert!(address.url(WebhookFormat::Discord).query().is_some_and(|query| query.ends_with("wait=true")));
    }

    let text = String::from_utf8_lossy(bytes);
    let (header, body) = text.split_once('\n').unwrap_or((&text, ""));
    let headers = HeaderMap::from_iter(header.parse().map(|value| (reqwest::header::RETRY_AFTER, value)));
    let status = StatusCode::TOO_MANY_REQUESTS;
    let answer = Answer::read(WebhookFormat::Discord, status, &headers, body.as_bytes(), Default::default());
    assert!(answer.pause.as_secs() <= 3600);

    let span = inert::code_span(&text, 256);
    assert!(span.encode_utf16().count() <= 256 && span.matches('`').count() == 2);
    assert!(!["\n", "<", "://", "@e", "@h"].iter().any(|active| span.contains(active)));
});
