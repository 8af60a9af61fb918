//! Marks: bookmarks on moments worth jumping to.

use crate::{
    Audience, limits,
    raw::{
        Fault,
        wire::{Put, Reader},
    },
};

/// A moment worth jumping to, such as a kill, a round or a ban.
///
/// ```
/// # use tickreel_format::Mark;
/// let mark = Mark::new("ban", "aim snap").with_subject("account-4711").with_audience("staff");
/// assert_eq!(mark.subject(), Some("account-4711"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    tick: u64,
    kind: Box<str>,
    label: Box<str>,
    subject: Box<str>,
    audience: Audience,
}

impl Mark {
    /// A public mark. Viewers colour it by `kind` and show `label`.
    pub fn new(kind: &str, label: &str) -> Self {
        Self { tick: 0, kind: kind.into(), label: label.into(), subject: "".into(), audience: Audience::PUBLIC }
    }

    /// Sets whom or what the mark is about, such as a player's id.
    #[must_use]
    pub fn with_subject(mut self, subject: &str) -> Self {
        self.subject = subject.into();
        self
    }

    /// Sets who may see the mark. Only public marks are in a demo's index.
    #[must_use]
    pub fn with_audience(mut self, audience: impl Into<Audience>) -> Self {
        self.audience = audience.into();
        self
    }

    pub(crate) fn at(self, tick: u64) -> Self {
        Self { tick, ..self }
    }

    /// The tick that the mark was recorded on; 0 for a mark that has not been recorded.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The mark's kind, such as `kill` or `ban`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The text that viewers show for the mark.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Whom or what the mark is about.
    pub fn subject(&self) -> Option<&str> {
        Some(&*self.subject).filter(|subject| !subject.is_empty())
    }

    /// Who may see the mark.
    pub fn audience(&self) -> &Audience {
        &self.audience
    }
}

/// Appends a mark's payload. Its kind, label and subject must each be within [`limits::MARK_TEXT_BYTES`].
pub fn put_mark(out: &mut Vec<u8>, mark: &Mark) {
    for text in [&mark.kind, &mark.label, &mark.subject] {
        out.put_bytes(text.as_bytes());
    }
}

pub(crate) fn read_mark(reader: &mut Reader<'_>, tick: u64, audience: &Audience) -> Result<Mark, Fault> {
    let mut text = || reader.string(limits::MARK_TEXT_BYTES, "bytes of a mark's text").map(Box::from);
    Ok(Mark { tick, kind: text()?, label: text()?, subject: text()?, audience: audience.clone() })
}
