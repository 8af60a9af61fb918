//! Posts new cases and trouble to a webhook. `docs/webhook.md` describes the messages.
//!
//! Two tasks watch the journals and the hosts' status, and put messages into the [`Outbox`], which is a file in the
//! desk's folder. A third posts them in order, and takes each out only once the receiver has it.

mod address;
mod answer;
mod inert;
mod message;
mod new_cases;
mod outbox;
mod payload;
mod post;
mod problems;
mod sender;
mod state;
mod trouble;

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use jiff::Timestamp;
use tickreel_format::signing::Hasher;
use tokio::runtime::Runtime;

pub use self::address::WebhookFormat;
pub(super) use self::outbox::Outbox;
use self::{
    address::Address,
    answer::Outcome,
    message::{Event, Message},
    payload::Detail,
    post::Poster,
};
use super::{
    health::has_hosts,
    site::{Desk, Site},
};
use crate::{Error, ErrorKind};

/// Where a desk posts new cases and trouble, and in which form. Its URL is a secret, which neither `Debug` nor any error
/// shows.
///
/// ```no_run
/// use tickreel_remote::{Server, Webhook};
///
/// let webhook = Webhook::parse(std::fs::read("webhook.url")?)?;
/// let builder = Server::builder("replays").desk("desk-state").public_url("https://demos.example");
/// let server = builder.webhook(webhook).start()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Webhook {
    address: Address,
    format: WebhookFormat,
}

impl Webhook {
    /// Reads a file with one `http://` or `https://` URL. Blank lines, lines that start with `#`, space around the URL
    /// and a byte order mark are ignored. The file may be UTF-8 or UTF-16.
    ///
    /// A URL of Discord's gets [`WebhookFormat::Discord`], and any other [`WebhookFormat::Json`].
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let address = Address::parse(file.as_ref()).map_err(Error::config)?;
        Ok(Self { format: address.usual_format(), address })
    }

    /// Sets the form of the messages, as for a relay to Discord or another service that takes Discord's form.
    pub fn with_format(self, format: WebhookFormat) -> Self {
        Self { format, ..self }
    }

    /// Refuses a setup that cannot work, and logs what is doubtful about one that can.
    pub(super) fn check(&self, has_public_url: bool) -> Result<(), Error> {
        if self.address.usual_format() == WebhookFormat::Discord && self.format != WebhookFormat::Discord {
            return Err(Error::config("the webhook is Discord's, which refuses plain JSON; leave its format unset"));
        }
        if !has_public_url {
            tracing::warn!(
                target: "tickreel",
                "the webhook's links will have the address that the desk listens on; set --public-url to the one that staff use"
            );
        }
        if self.address.is_exposed() {
            tracing::warn!(
                target: "tickreel",
                "the webhook's URL starts with http://, so it and the cases cross the network unencrypted"
            );
        }
        Ok(())
    }

    /// Posts one test message, without retrying.
    pub(super) fn send_test(&self, site_url: &str) -> Result<(), Error> {
        let message = Message::new(SystemTime::now(), Hasher::new("webhook test"), String::new(), Event::Test);
        let poster = Poster::new(self, site_url)?;
        let answer = crate::runtime::block_on(async { Ok(poster.post(&message, Detail::Full).await) });
        let answer = answer.map_err(|error| Error::caused_by(ErrorKind::Io, error))?;
        if answer.outcome == Outcome::Accepted {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Remote, answer.cause).context("the webhook did not take the test message"))
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhook").field("format", &self.format).finish_non_exhaustive()
    }
}

/// Starts watching and posting. It ends with the runtime, also in the middle of a request.
pub(super) fn start(runtime: &Runtime, webhook: &Webhook, site: &Arc<Site>, site_url: &str) -> Result<(), Error> {
    let Some(Desk { cases, outbox: Some(outbox), .. }) = &site.desk else { return Ok(()) };
    runtime.spawn(sender::run(Poster::new(webhook, site_url)?, outbox.clone()));
    runtime.spawn(new_cases::watch(site.clone(), cases.clone(), outbox.clone()));
    let Some(folder) = cases.folders.served() else {
        tracing::warn!(
            target: "tickreel",
            "the desk cannot see the hosts' cases or status in a bucket, so the webhook gets only the cases opened at this desk"
        );
        return Ok(());
    };
    if !has_hosts(folder) {
        tracing::warn!(
            target: "tickreel",
            "no host has run in {} yet; if it is what `push` wrote, the webhook gets only the cases opened at this desk, \
             and no host's bans or trouble",
            folder.display()
        );
    }
    runtime.spawn(problems::watch(site.clone(), outbox.clone()));
    Ok(())
}

impl Message {
    /// A message about something that happened at `time`. `what` tells it from all others of that millisecond.
    fn new(time: SystemTime, what: Hasher, page: String, event: Event) -> Self {
        Self { id: id_of(time, what), time: format!("{:.3}", timestamp(time)), page, event }
    }
}

/// A message's id. Ids sort by their time.
fn id_of(time: SystemTime, what: Hasher) -> String {
    format!("{}-{}", timestamp(time).strftime("%Y%m%dT%H%M%S%.3fZ"), &what.finish().to_string()[..12])
}

fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or_default()
}

/// How long to rest after a look at the disk that began at `start`, so that a large folder is looked at less often.
fn rest_after(start: Instant) -> Duration {
    // Looking then takes about a twentieth of the time.
    (start.elapsed() * 20).clamp(Duration::from_secs(1), Duration::from_secs(60))
}
