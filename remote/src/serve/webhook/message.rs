//! What the desk has to tell. A message is stored in this form, and gets the receiver's form when it is posted.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// The same on every attempt, so that a receiver can drop repeats.
    pub id: String,
    /// When it happened, in RFC 3339.
    pub time: String,
    /// What it links to, from the staff path. The desk's address is added late, since it may be corrected meanwhile.
    pub page: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    CaseOpened { case: CaseFacts },
    TroubleBegan { trouble: TroubleFacts },
    TroubleEnded { trouble: TroubleFacts },
    Test,
}

/// Every text is raw, and empty if it is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseFacts {
    pub name: String,
    pub kind: String,
    pub private: bool,
    pub subject: String,
    pub player: String,
    pub map: String,
    pub by: String,
    pub reason: String,
    pub folder: String,
}

/// Every text is raw, and empty if it is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TroubleFacts {
    /// The id of the message that told of its beginning.
    pub id: String,
    pub kind: String,
    pub server: String,
    pub message: String,
}

impl Event {
    /// Its name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::CaseOpened { .. } => "case_opened",
            Self::TroubleBegan { .. } => "trouble_began",
            Self::TroubleEnded { .. } => "trouble_ended",
            Self::Test => "test",
        }
    }

    /// A few words for a person, with no text from a game or a player.
    pub fn title(&self) -> &'static str {
        match self {
            Self::CaseOpened { .. } => "New case",
            Self::TroubleBegan { .. } => "Trouble with recording",
            Self::TroubleEnded { .. } => "Trouble is over",
            Self::Test => "Test message from tickreel",
        }
    }
}

/// The start of a name or another short text, as a message keeps it.
pub fn short(text: &str) -> String {
    cut(text, 200)
}

/// The start of a reason or a trouble's description, as a message keeps it.
pub fn long(text: &str) -> String {
    cut(text, 1000)
}

fn cut(text: &str, chars_max: usize) -> String {
    match tickreel_review::words::split_at_chars(text, chars_max) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…"),
    }
}
