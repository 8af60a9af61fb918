//! The arena's joins, leaves and chat in the shapes of `docs/conventions.md`, which every tool of tickreel can read.
//!
//! A convention ignores the fields that it does not know, so one record serves both the tools and the arena's replay.

use serde::{Deserialize, Serialize};

use crate::{ChatLine, Member, PlayerId, RosterEvent, Team};

const BANNED: &str = "banned";

/// A [`ChatLine`] with its author's account.
#[derive(Serialize)]
pub(crate) struct ChatRecord<'a> {
    id: Option<&'a str>,
    name: &'a str,
    text: &'a str,
    team: Team,
    tick: u64,
}

impl<'a> ChatRecord<'a> {
    pub fn new(line: &'a ChatLine, author: Option<&'a Member>) -> Self {
        let ChatLine { tick, from, team, text } = line;
        Self { id: author.map(|member| &*member.account), name: from, text, team: *team, tick: *tick }
    }
}

/// A [`RosterEvent`] as it is stored.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum RosterRecord {
    Change {
        event: Change,
        /// The account.
        id: String,
        name: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        player: PlayerId,
        team: Team,
    },
    // The shapes in demos from before the arena followed the convention.
    Joined {
        joined: Member,
    },
    Left {
        left: Member,
    },
    Banned {
        banned: Member,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    Join,
    Leave,
}

impl From<RosterEvent> for RosterRecord {
    fn from(event: RosterEvent) -> Self {
        let (event, reason, member) = match event {
            RosterEvent::Joined(member) => (Change::Join, None, member),
            RosterEvent::Left(member) => (Change::Leave, None, member),
            RosterEvent::Banned(member) => (Change::Leave, Some(BANNED.into()), member),
        };
        Self::Change { event, id: member.account, name: member.name, reason, player: member.id, team: member.team }
    }
}

impl From<RosterRecord> for RosterEvent {
    fn from(record: RosterRecord) -> Self {
        match record {
            RosterRecord::Change { event, id, name, reason, player, team } => {
                let member = Member { id: player, account: id, name, team };
                match event {
                    Change::Join => Self::Joined(member),
                    Change::Leave if reason.as_deref() == Some(BANNED) => Self::Banned(member),
                    Change::Leave => Self::Left(member),
                }
            }
            RosterRecord::Joined { joined } => Self::Joined(joined),
            RosterRecord::Left { left } => Self::Left(left),
            RosterRecord::Banned { banned } => Self::Banned(banned),
        }
    }
}
