//! Posts the pending messages one at a time, and decides what follows each answer.

use std::{sync::Arc, time::Duration};

use tickreel_text::printable;
use tokio::time::sleep;

use super::{
    answer::{Answer, Outcome},
    message::{Event, Message},
    outbox::Outbox,
    payload::Detail,
    post::Poster,
    state::REFUSED_MAX,
};

const BACKOFF_MIN: Duration = Duration::from_secs(1);
const BACKOFF_MAX: Duration = Duration::from_secs(300);
/// After this many failures in a row, which take a minute, the message itself may be what the receiver fails on.
const FAILURES_BEFORE_BARE: u32 = 6;
/// A shorter pause for a rate limit is routine, and is not reported.
const ROUTINE_PAUSE: Duration = Duration::from_secs(60);

pub async fn run(poster: Poster, outbox: Arc<Outbox>) {
    let mut failures = 0;
    loop {
        let message = outbox.first().await;
        let answer = attempt(&poster, &message, failures).await;
        let mut pause = answer.pause;
        match answer.outcome {
            Outcome::Accepted | Outcome::Refused => {
                failures = 0;
                if answer.outcome == Outcome::Accepted {
                    outbox.state().pending.pop_front();
                } else {
                    set_aside(&outbox, &message, &answer.cause);
                    pause = pause.max(BACKOFF_MIN);
                }
                outbox.set_post_failure(None);
                outbox.save().await;
            }
            Outcome::Deleted => {
                let remedy = "messages wait until the desk is restarted with a working URL";
                return outbox
                    .set_post_failure(Some(format!("cannot post to the webhook: {}; {remedy}", answer.cause)));
            }
            Outcome::Limited | Outcome::Failed | Outcome::Suspect => {
                pause = pause.max(backoff(failures));
                failures = failures.saturating_add(1);
                if answer.outcome != Outcome::Limited || pause > ROUTINE_PAUSE {
                    let failure =
                        format!("cannot post to the webhook: {}; messages wait and are retried", answer.cause);
                    outbox.set_post_failure(Some(failure));
                }
            }
        }
        sleep(pause).await;
    }
}

/// Posts the message and, if its text may be what the receiver objects to, a bare one in its place.
async fn attempt(poster: &Poster, message: &Message, failures: u32) -> Answer {
    let full = poster.post(message, Detail::Full).await;
    if !calls_for_bare(full.outcome, failures) {
        return full;
    }
    sleep(full.pause).await;
    let bare = poster.post(message, Detail::Bare).await;
    if bare.outcome == Outcome::Accepted {
        tracing::warn!(target: "tickreel", "the webhook took {} only without its details: {}", named(message), full.cause);
    }
    bare
}

fn calls_for_bare(outcome: Outcome, failures: u32) -> bool {
    outcome == Outcome::Refused || (outcome == Outcome::Suspect && failures >= FAILURES_BEFORE_BARE)
}

fn backoff(failures: u32) -> Duration {
    BACKOFF_MIN.saturating_mul(2_u32.saturating_pow(failures)).min(BACKOFF_MAX)
}

fn set_aside(outbox: &Outbox, message: &Message, cause: &str) {
    let dropped = outbox.state().set_first_aside();
    let message = named(message);
    tracing::warn!(target: "tickreel", "the webhook refuses {message}: {cause}; it is kept, and tried again after a restart");
    if let Some(dropped) = dropped.as_ref().map(named) {
        tracing::warn!(target: "tickreel", "{dropped} is given up, since the webhook has refused {REFUSED_MAX} later ones");
    }
}

/// Names a message in the log.
fn named(message: &Message) -> String {
    let about = match &message.event {
        Event::CaseOpened { case } => format!(" about the case \"{}\"", case.name),
        Event::TroubleBegan { trouble } => format!(" about the trouble \"{}\"", trouble.message),
        Event::TroubleEnded { trouble } => format!(" about the end of the trouble \"{}\"", trouble.message),
        Event::Test => String::new(),
    };
    printable(&format!("the message {}{about}", message.id)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_five_minutes() {
        assert_eq!([0, 1, 2, 8, 9, u32::MAX].map(|failures| backoff(failures).as_secs()), [1, 2, 4, 256, 300, 300]);
    }

    #[test]
    fn an_outage_does_not_cost_a_message_its_details() {
        assert!(calls_for_bare(Outcome::Refused, 0) && calls_for_bare(Outcome::Suspect, FAILURES_BEFORE_BARE));
        assert!(!calls_for_bare(Outcome::Suspect, 1));
        assert!(!calls_for_bare(Outcome::Failed, 100) && !calls_for_bare(Outcome::Limited, 100));
    }
}
