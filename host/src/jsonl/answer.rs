//! The lines that a session sends to the server.

use jiff::Timestamp;
use serde::Serialize;
use tickreel_text::json;

use super::{Priority, typed::Request};
use crate::{Evidence, HostEvent, SavedClip};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Answer {
    Ready {
        enabled: bool,
    },
    Keyframe,
    Reply {
        request: Request,
        text: Option<String>,
    },
    Evidence {
        request: Request,
        label: String,
        hold: Option<String>,
        evidence_file: Option<String>,
        #[serde(flatten)]
        offence: Option<OffenceFields>,
        shortfall: Option<String>,
        evidence: Box<Evidence>,
    },
    Receipt {
        request: Request,
        evidence: Box<Evidence>,
    },
    ReceiptFailed {
        request: Request,
        message: String,
    },
    ClipFailed {
        request: Request,
        label: String,
        hold: Option<String>,
        #[serde(flatten)]
        offence: Option<OffenceFields>,
        message: String,
    },
    Sealed {
        evidence: Box<Evidence>,
    },
    Held {
        hold: String,
        demos: Vec<String>,
    },
    Released {
        hold: String,
    },
    Trouble {
        kind: &'static str,
        message: String,
    },
    Resumed,
    Renumbered {
        tick: u64,
        demo_tick: u64,
    },
    Error {
        request: Request,
        line: u64,
        message: String,
    },
    Warning {
        request: Request,
        line: u64,
        message: String,
    },
    Dropped {
        lines: u64,
    },
}

/// What a ban's record needs beside the evidence.
#[derive(Serialize)]
pub(super) struct OffenceFields {
    kind: Option<String>,
    subject: Option<String>,
    reason: Option<String>,
    map: Option<String>,
    tick: u64,
    time: Option<String>,
}

impl OffenceFields {
    fn of(clip: &SavedClip) -> Option<Self> {
        let facts = clip.facts()?;
        let given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let time = clip.time().and_then(|time| Timestamp::try_from(time).ok());
        Some(Self {
            kind: given(&facts.offence.kind),
            subject: given(&facts.offence.subject),
            reason: given(&facts.offence.reason),
            map: facts.map.clone(),
            tick: facts.tick,
            time: time.map(|time| format!("{time:.0}")),
        })
    }
}

impl Answer {
    /// The answer for a clip; `None` until the clip has its result.
    pub fn of_clip(clip: &SavedClip, request: Request) -> Option<Self> {
        let (label, hold) = (clip.label().into(), clip.hold().map(Into::into));
        let result = clip.result()?;
        let offence = OffenceFields::of(clip);
        Some(match result {
            Ok(evidence) => {
                let evidence_file = clip.evidence_file().map(|path| path.display().to_string());
                let shortfall = clip.shortfall().map(Into::into);
                Self::Evidence { request, label, hold, evidence_file, offence, shortfall, evidence: Box::new(evidence) }
            }
            Err(error) => Self::ClipFailed { request, label, hold, offence, message: error.to_string() },
        })
    }

    /// The answer for an event. `request` is that of the line that asked for a clip or a receipt.
    pub fn of_event(event: HostEvent, request: Request) -> Option<Self> {
        Some(match event {
            HostEvent::Clip(clip) => Self::of_clip(&clip, request)?,
            HostEvent::Receipt(receipt) => match receipt.result()? {
                Ok(evidence) => Self::Receipt { request, evidence: Box::new(evidence) },
                Err(error) => Self::ReceiptFailed { request, message: error.to_string() },
            },
            HostEvent::MatchSealed(evidence) => Self::Sealed { evidence },
            HostEvent::Held { name, demos, .. } => {
                Self::Held { hold: name, demos: demos.iter().map(|demo| demo.display().to_string()).collect() }
            }
            HostEvent::Released { name, .. } => Self::Released { hold: name },
            HostEvent::Trouble { kind, message, .. } => Self::Trouble { kind: kind.name(), message },
            HostEvent::Resumed => Self::Resumed,
            HostEvent::Renumbered { tick, demo_tick, .. } => Self::Renumbered { tick, demo_tick },
        })
    }

    pub fn priority(&self) -> Priority {
        match self {
            Self::Error { request: None, .. } | Self::Warning { .. } => Priority::BadLine,
            Self::Reply { .. } | Self::Error { .. } => Priority::Reply,
            Self::Keyframe => Priority::KeyframeRequest,
            Self::Evidence { .. } | Self::ClipFailed { .. } | Self::Receipt { .. } | Self::ReceiptFailed { .. } => {
                Priority::Evidence
            }
            _ => Priority::Event,
        }
    }

    pub fn to_line(&self) -> String {
        // Escaped after serialising, since a `request` is copied as raw JSON.
        json::escaped(&serde_json::to_string(self).expect("these hold only text, numbers and evidence")) + "\n"
    }
}
