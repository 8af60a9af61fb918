//! What a receiver's answer means. Its text is never repeated, since an error page may quote the secret URL.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822};
use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

use super::address::WebhookFormat;

/// The longest pause that a receiver can ask for, so that one wrong number cannot stop the posts for good.
const PAUSE_MAX: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Accepted,
    /// The receiver asks for a pause.
    Limited,
    /// Any other message would have failed too.
    Failed,
    /// Either the receiver is out of order, or this message makes it fail or sets off its firewall.
    Suspect,
    /// The receiver will not take this message.
    Refused,
    /// Discord does not know the webhook. It blocks senders that keep trying one.
    Deleted,
}

#[derive(Debug)]
pub struct Answer {
    pub outcome: Outcome,
    /// What went wrong, as a clause.
    pub cause: String,
    /// How long the receiver wants no request.
    pub pause: Duration,
}

impl Answer {
    /// No answer has come.
    pub fn missing(cause: String) -> Self {
        Self { outcome: Outcome::Failed, cause, pause: Duration::ZERO }
    }

    pub fn read(format: WebhookFormat, status: StatusCode, headers: &HeaderMap, body: &[u8], now: Timestamp) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        // A proxy's own 404 has no such code.
        let code = body["code"].as_u64().filter(|_| format == WebhookFormat::Discord);
        let (outcome, hint) = match status.as_u16() {
            200..=299 => (Outcome::Accepted, ""),
            300..=399 => (Outcome::Failed, ", and redirects are not followed"),
            401 | 404 if code.is_some() => (Outcome::Deleted, ", so it was deleted or its URL is wrong"),
            401 | 404 | 405 | 410 => (Outcome::Failed, ", so it may be deleted or its URL wrong"),
            400 | 406 | 409 | 413 | 415 | 422 | 451 => (Outcome::Refused, ""),
            403 | 500 => (Outcome::Suspect, ""),
            429 => (Outcome::Limited, ""),
            _ => (Outcome::Failed, ""),
        };
        let code = code.map(|code| format!(" with Discord's code {code}")).unwrap_or_default();
        let reason = status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default();
        let cause = format!("it answers {}{reason}{code}{hint}", status.as_u16());
        Self { outcome, cause, pause: pause(outcome, headers, &body, now) }
    }
}

fn pause(outcome: Outcome, headers: &HeaderMap, body: &Value, now: Timestamp) -> Duration {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let until = |date: &str| Some(now.duration_until(rfc2822::parse(date).ok()?.timestamp()).as_secs_f64());
    let retry_after = header("retry-after").and_then(|text| text.parse().ok().or_else(|| until(text)));
    // The header comes first: old versions of Discord's API give the body's number in milliseconds.
    let asked = retry_after.or(body["retry_after"].as_f64()).filter(|_| outcome != Outcome::Accepted);
    let is_used_up = header("x-ratelimit-remaining") == Some("0");
    let reset = header("x-ratelimit-reset-after").filter(|_| is_used_up).and_then(|text| text.parse().ok());
    // `max` passes over NaN and negative numbers.
    let seconds = [asked, reset].into_iter().flatten().fold(0.0, f64::max);
    Duration::try_from_secs_f64(seconds).unwrap_or(PAUSE_MAX).min(PAUSE_MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(status: u16, headers: &[(&'static str, &str)], body: &str) -> Answer {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let now = "2027-01-15T08:00:00Z".parse().unwrap();
        Answer::read(WebhookFormat::Discord, status.try_into().unwrap(), &headers, body.as_bytes(), now)
    }

    #[test]
    fn every_way_to_ask_for_a_pause_is_read_and_bounded() {
        let seconds = |status, headers: &[_], body| read(status, headers, body).pause.as_secs_f64();
        assert_eq!(seconds(429, &[], r#"{"retry_after":1.5}"#), 1.5);
        assert_eq!(seconds(429, &[("retry-after", "2")], r#"{"retry_after":1500}"#), 2.0);
        assert_eq!(seconds(503, &[("retry-after", "Fri, 15 Jan 2027 08:01:00 GMT")], ""), 60.0);
        for (remaining, expected) in [("0", 0.25), ("1", 0.0)] {
            let headers = [("x-ratelimit-remaining", remaining), ("x-ratelimit-reset-after", "0.25")];
            assert_eq!(seconds(200, &headers, ""), expected);
        }
        for (odd, expected) in [("-1", 0.0), ("NaN", 0.0), ("soon", 0.0), ("inf", 3600.0), ("1e9", 3600.0)] {
            assert_eq!(seconds(429, &[("retry-after", odd)], ""), expected);
        }
    }

    #[test]
    fn only_discords_own_word_means_deleted() {
        assert_eq!(read(404, &[], r#"{"message":"Unknown Webhook","code":10015}"#).outcome, Outcome::Deleted);
        let proxy = read(404, &[], "Cannot POST /hunter2");
        assert!(proxy.outcome == Outcome::Failed && !proxy.cause.contains("hunter2"));
    }
}
