//! One line of the player's log.

use serde::Serialize;
use tickreel_player::{Entry, Mark, Record};

use super::View;
use crate::{summary::capped, transcript, words};

/// The name under which marks can be filtered, as if they were a channel.
pub(super) const MARKS: &str = "marks";
/// How many characters of a line are sent. The demo itself has the rest.
const TEXT_CHARS_MAX: usize = 500;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Line {
    pub tick: u64,
    pub channel: String,
    pub kind: Kind,
    pub player: Option<String>,
    pub name: Option<String>,
    /// For chat, only what was said. Any other line is whole.
    pub text: String,
    pub private: bool,
    /// A mark's kind, by which the player can skip from ban to ban among many kills.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
    /// For a line of the roster, whether it is a join and not a leave.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub joins: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Chat,
    Mark,
    Roster,
    Map,
    Event,
    Bytes,
}

/// The channel under which an entry is shown, and whether it reads as text; `None` if it is not shown as a line, because
/// it is drawn or only repeats how things stand.
pub(super) fn channel_of(entry: &Entry) -> Option<(&str, bool)> {
    match entry {
        Entry::Record(record) if !record.channel().is_drawn() && !transcript::is_snapshot(record) => {
            Some((channel_name(record), transcript::includes_channel(record.channel())))
        }
        Entry::Mark(_) => Some((MARKS, true)),
        _ => None,
    }
}

/// A game's own channel must not share a filter or a limit with the marks, or it could hide them.
fn channel_name(record: &Record) -> &str {
    match record.channel().name() {
        MARKS => "marks (channel)",
        name => name,
    }
}

impl Line {
    /// The line of a record or a mark.
    pub fn of(view: &View, entry: &Entry) -> Option<Self> {
        match entry {
            Entry::Record(record) => Some(Self::of_record(view, record)),
            Entry::Mark(mark) => Some(Self::of_mark(view, mark)),
            _ => None,
        }
    }

    fn of_record(view: &View, record: &Record) -> Self {
        let transcript::Line { text, activity } = transcript::Line::of(record);
        let (kind, text) = match &activity {
            _ if !transcript::includes_channel(record.channel()) => (Kind::Bytes, &*text),
            // The label of a cancelled line goes before the name, where no player can write.
            Some(chat)
                if let Some(said) = chat.chat_text()
                    && !chat.is_cancelled() =>
            {
                (Kind::Chat, said)
            }
            Some(change) if change.is_join() || change.is_leave() => (Kind::Roster, &*text),
            None if record.map_name().is_some() => (Kind::Map, &*text),
            _ => (Kind::Event, &*text),
        };
        let player = activity.as_ref().and_then(|activity| activity.id()).map(capped);
        let name = activity.as_ref().and_then(|activity| activity.name()).map(capped);
        Self {
            tick: view.relative(record.tick()),
            channel: channel_name(record).into(),
            kind,
            player: player.map(String::from),
            name: name.map(String::from).or_else(|| player.map(|id| format!("#{id}"))),
            text: shortened(text),
            private: !record.channel().audience().is_public(),
            mark: None,
            joins: activity.as_ref().is_some_and(|activity| activity.is_join()),
        }
    }

    fn of_mark(view: &View, mark: &Mark) -> Self {
        Self {
            tick: view.relative(mark.tick()),
            channel: MARKS.into(),
            kind: Kind::Mark,
            player: mark.subject().map(String::from),
            name: None,
            text: shortened(&words::mark(mark)),
            private: !mark.audience().is_public(),
            mark: Some(mark.kind().into()),
            joins: false,
        }
    }

    /// About how much memory the line takes.
    pub fn bytes(&self) -> usize {
        let texts =
            [Some(&self.channel), self.player.as_ref(), self.name.as_ref(), Some(&self.text), self.mark.as_ref()];
        size_of::<Self>() + texts.into_iter().flatten().map(String::len).sum::<usize>()
    }
}

fn shortened(text: &str) -> String {
    match words::split_at_chars(text, TEXT_CHARS_MAX) {
        (whole, "") => whole.into(),
        (start, rest) => {
            format!("{start}… ({} more in the demo)", words::count(rest.chars().count() as u64, "character"))
        }
    }
}
