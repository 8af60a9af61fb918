//! The lines that a session sends to the server.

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
        evidence: Box<Evidence>,
    },
    ClipFailed {
        request: Request,
        label: String,
        hold: Option<String>,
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

impl Answer {
    /// The answer for a clip; `None` until the clip has its result.
    pub fn of_clip(clip: &SavedClip, request: Request) -> Option<Self> {
        let (label, hold) = (clip.label().into(), clip.hold().map(Into::into));
        Some(match clip.result()? {
            Ok(evidence) => {
                let evidence_file = clip.evidence_file().map(|path| path.display().to_string());
                Self::Evidence { request, label, hold, evidence_file, evidence: Box::new(evidence) }
            }
            Err(error) => Self::ClipFailed { request, label, hold, message: error.to_string() },
        })
    }

    /// The answer for an event. `request_for` gives the `request` of the line that asked for a clip.
    pub fn of_event(event: HostEvent, request_for: impl FnOnce(&SavedClip) -> Request) -> Option<Self> {
        Some(match event {
            HostEvent::Clip(clip) => Self::of_clip(&clip, request_for(&clip))?,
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
            Self::Evidence { .. } | Self::ClipFailed { .. } => Priority::Evidence,
            _ => Priority::Event,
        }
    }

    pub fn to_line(&self) -> String {
        // Escaped after serialising, since a `request` is copied as raw JSON.
        json::escaped(&serde_json::to_string(self).expect("these hold only text, numbers and evidence")) + "\n"
    }
}
