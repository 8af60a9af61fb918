//! A webhook's receiver on loopback. As Discord, it enforces the limits in Discord's documentation of webhooks, embeds
//! and rate limits.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tickreel_remote::{Webhook, WebhookFormat};
use tickreel_suite::{
    http::{self, Message, answer},
    wait_until,
};

pub const SECRET: &str = "hunter2";
/// Discord documents no fixed rate, and has senders read it from its headers. This is the rate that it usually gives.
const REQUESTS_PER_WINDOW: usize = 5;
const WINDOW: Duration = Duration::from_secs(2);

/// Gives the answer to a request's body, or `None` for the usual one.
type Script = Box<dyn FnMut(&Value) -> Option<Vec<u8>> + Send>;

#[derive(Default)]
pub struct Log {
    /// Every request's body, and when it came.
    pub requests: Vec<(Instant, Value)>,
    pub accepted: Vec<Value>,
    /// What Discord would have refused, or held against the sender.
    pub faults: Vec<String>,
    script: Option<Script>,
    /// When the rate limit's window began, and the requests in it.
    window: Option<(Instant, usize)>,
}

pub struct Receiver {
    pub webhook: Webhook,
    pub log: Arc<Mutex<Log>>,
}

impl Receiver {
    pub fn start(format: WebhookFormat) -> Self {
        let log = Arc::<Mutex<Log>>::default();
        let shared = log.clone();
        let address = http::serve(move |request| shared.lock().unwrap().answer(format, request));
        let webhook = Webhook::parse(format!("http://{address}/api/webhooks/1/{SECRET}")).unwrap();
        Self { webhook: webhook.with_format(format), log }
    }

    pub fn script(&self, script: impl FnMut(&Value) -> Option<Vec<u8>> + Send + 'static) {
        self.log.lock().unwrap().script = Some(Box::new(script));
    }

    /// Waits until it has accepted at least this many messages, and gives all.
    #[track_caller]
    pub fn accepted(&self, count: usize) -> Vec<Value> {
        wait_until("the messages arrive", || {
            let log = self.log.lock().unwrap();
            log.accepted.len() >= count || !log.faults.is_empty()
        });
        let log = self.log.lock().unwrap();
        assert_eq!(log.faults, [""; 0]);
        log.accepted.clone()
    }

    /// Waits until it has had at least this many requests, and gives all.
    pub fn requests(&self, count: usize) -> Vec<(Instant, Value)> {
        wait_until("the requests arrive", || self.log.lock().unwrap().requests.len() >= count);
        self.log.lock().unwrap().requests.clone()
    }
}

impl Log {
    fn answer(&mut self, format: WebhookFormat, request: &Message) -> Vec<u8> {
        // A desk that stops may cut a request short.
        let Ok(body) = serde_json::from_slice::<Value>(&request.body) else { return answer(400, "", b"") };
        self.requests.push((Instant::now(), body.clone()));
        if let Some(answer) = self.script.as_mut().and_then(|script| script(&body)) {
            return answer;
        }
        let query = if format == WebhookFormat::Discord { "?wait=true" } else { "" };
        if request.line != format!("POST /api/webhooks/1/{SECRET}{query} HTTP/1.1")
            || request.header("content-type") != "application/json"
        {
            self.faults.push(format!("{request:?}"));
        }
        if format != WebhookFormat::Discord {
            self.accepted.push(body);
            return answer(204, "", b"");
        }

        let window = self.window.filter(|(start, _)| start.elapsed() < WINDOW).unwrap_or((Instant::now(), 0));
        let (start, used) = *self.window.insert((window.0, window.1 + 1));
        let reset = WINDOW.saturating_sub(start.elapsed()).as_secs_f64();
        let remaining = REQUESTS_PER_WINDOW.saturating_sub(used);
        let headers = format!("X-RateLimit-Remaining: {remaining}\r\nX-RateLimit-Reset-After: {reset}\r\n");
        if used > REQUESTS_PER_WINDOW {
            self.faults.push("over the rate limit".into());
            return answer(429, &headers, json!({ "retry_after": reset }).to_string().as_bytes());
        }
        if let Err(fault) = check_as_discord(&body) {
            self.faults.push(fault);
            return answer(400, &headers, br#"{"message":"Invalid Form Body","code":50035}"#);
        }
        self.accepted.push(body);
        answer(200, &headers, br#"{"id":"1"}"#)
    }
}

/// Characters are counted as UTF-16 code units, which is the strictest reading.
pub fn check_as_discord(body: &Value) -> Result<(), String> {
    let require = |holds: bool, rule: &str| if holds { Ok(()) } else { Err(format!("{rule}: {body}")) };
    let length = |text: &Value| text.as_str().unwrap_or_default().trim().encode_utf16().count();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let embeds = list(&body["embeds"]);
    require(body["allowed_mentions"] == json!({ "parse": [] }), "mentions are allowed")?;
    require(length(&body["content"]) <= 2000 && embeds.len() <= 10, "too much content")?;
    require(length(&body["content"]) > 0 || !embeds.is_empty(), "it is empty")?;
    let mut total = 0;
    for embed in &embeds {
        let fields = list(&embed["fields"]);
        require(fields.len() <= 25, "too many fields")?;
        let mut texts = vec![
            (&embed["title"], 0..=256),
            (&embed["description"], 0..=4096),
            (&embed["footer"]["text"], 0..=2048),
            (&embed["author"]["name"], 0..=256),
        ];
        texts.extend(fields.iter().flat_map(|field| [(&field["name"], 1..=256), (&field["value"], 1..=1024)]));
        for (text, allowed) in texts {
            require(allowed.contains(&length(text)), "a text has a wrong length")?;
            total += length(text);
        }
        let has_dot = |url: &str| url.split('/').nth(2).is_some_and(|host| host.contains('.'));
        require(embed["url"].as_str().is_none_or(|url| url.len() <= 2048 && has_dot(url)), "a bad URL")?;
        require(embed["timestamp"].as_str().is_none_or(|time| time.parse::<jiff::Timestamp>().is_ok()), "a bad time")?;
    }
    require(total <= 6000, "over 6,000 characters")
}

#[test]
fn the_mock_refuses_what_is_just_over_a_limit() {
    let message = |embed| json!({ "allowed_mentions": { "parse": [] }, "embeds": [embed] });
    let fields = |count: usize, chars: usize| {
        message(json!({ "fields": vec![json!({ "name": "a", "value": "b".repeat(chars) }); count] }))
    };
    let title = |chars: usize| message(json!({ "title": "a".repeat(chars) }));
    for (within, over) in [
        (title(256), title(257)),
        (fields(1, 1024), fields(1, 1025)),
        (fields(1, 1), fields(1, 0)),
        (fields(25, 1), fields(26, 1)),
        (fields(6, 999), fields(6, 1000)),
        (title(1), json!({ "content": "a" })),
    ] {
        assert!(check_as_discord(&within).is_ok() && check_as_discord(&over).is_err(), "{over}");
    }
}
