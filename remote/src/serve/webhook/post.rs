//! One request to the webhook.

use std::{net::ToSocketAddrs, thread, time::Duration};

use jiff::Timestamp;
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
    header, redirect,
};
use tokio::sync::oneshot;

use super::{
    Webhook,
    answer::Answer,
    message::Message,
    payload::{self, Detail},
};
use crate::{
    Error, ErrorKind,
    error::root_cause,
    protocol::{self, STAFF_PATH},
};

/// For connecting, sending and the answer together.
const REQUEST_TIME: Duration = Duration::from_secs(15);
/// How much of an answer is read. Only Discord's short errors are of use.
const ANSWER_BYTES_MAX: usize = 64 << 10;

pub struct Poster {
    client: Client,
    webhook: Webhook,
    staff_url: String,
}

impl Poster {
    pub fn new(webhook: &Webhook, site_url: &str) -> Result<Self, Error> {
        let builder = || {
            Client::builder()
                .user_agent(protocol::USER_AGENT)
                // A redirect would take the cases to a place that the operator has not chosen.
                .redirect(redirect::Policy::none())
                .dns_resolver(DetachedResolver)
                .timeout(REQUEST_TIME)
        };
        // Building fails on a machine without root certificates, which can still speak plain HTTP.
        let client = builder().build().or_else(|_| builder().tls_certs_only([]).build());
        let client = client.map_err(|error| Error::new(ErrorKind::Io, root_cause(&error)))?;
        Ok(Self { client, webhook: webhook.clone(), staff_url: format!("{site_url}{STAFF_PATH}/") })
    }

    pub async fn post(&self, message: &Message, detail: Detail) -> Answer {
        let Webhook { address, format } = &self.webhook;
        let body = payload::body(message, *format, detail, &self.staff_url);
        let request = self.client.post(address.url(*format)).header(header::CONTENT_TYPE, "application/json");
        let mut response = match request.body(tickreel_text::json::escaped(&body.to_string())).send().await {
            Ok(response) => response,
            Err(error) if error.is_timeout() => return Answer::missing("it does not answer within 15 seconds".into()),
            Err(error) => {
                let what = if error.is_connect() { "it cannot be reached" } else { "the connection has failed" };
                return Answer::missing(format!("{what}: {}", address.hide_in(&root_cause(&error.without_url()))));
            }
        };
        let mut body = Vec::new();
        // The status has said whether the message was taken, so a body that breaks off changes nothing.
        while body.len() < ANSWER_BYTES_MAX
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
        Answer::read(*format, response.status(), response.headers(), &body, Timestamp::now())
    }
}

/// Looks names up on a thread that nobody joins. The usual resolver uses the runtime's blocking pool, which the server
/// waits for when it stops, so a silent name server would hold that up.
struct DetachedResolver;

impl Resolve for DetachedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let (sender, found) = oneshot::channel();
            let look_up = move || _ = sender.send((name.as_str(), 0).to_socket_addrs());
            thread::Builder::new().name("tickreel-dns".into()).spawn(look_up)?;
            Ok(Box::new(found.await??) as Addrs)
        })
    }
}
