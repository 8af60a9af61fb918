//! The bots' small talk.

use bevy::prelude::*;

use super::{SECOND, Snap, Tick, bots::Brain, rng::Rng};
use crate::{ChatLine, Feed, Member, RoundEvent, state::push_line};

const BANTER: &[&str] =
    &["nice shot", "so close", "who put that wall there", "lag, I swear", "not again", "удачи всем", "よろしく"];
const ROUND_START: &[&str] = &["gl hf", "here we go", "this one is ours"];
const ROUND_END: &[&str] = &["gg", "good round", "one more"];
const DOUBTS: &[&str] = &["how did that hit me", "eyes in the back of the head?", "did anyone else see that flick"];
const PLANS: &[&str] = &[
    "push the top lane",
    "two in the courtyard",
    "fall back to base",
    "flank along the bottom",
    "hold the pillar, I am coming",
    "low health, cover me",
];

/// A line of chat, and who may hear it.
#[derive(Message, Clone, Debug)]
pub enum Said {
    /// Everyone.
    ToAll(ChatLine),
    /// The speaker's side.
    ToTeam(ChatLine),
}

pub(super) fn talk(
    tick: Res<Tick>,
    mut rng: ResMut<Rng>,
    mut feed: ResMut<Feed>,
    members: Query<&Member, With<Brain>>,
    mut rounds: MessageReader<RoundEvent>,
    mut snaps: MessageReader<Snap>,
    mut said: MessageWriter<Said>,
) {
    let mut topic = rng.one_in(9 * SECOND).then_some((BANTER, None));
    for event in rounds.read() {
        match event {
            RoundEvent::Started { .. } => topic = Some((ROUND_START, None)),
            RoundEvent::Ended { .. } => topic = Some((ROUND_END, None)),
            RoundEvent::Point(_) => {}
        }
    }
    for Snap { member, .. } in snaps.read() {
        if rng.one_in(2) {
            topic = Some((DOUBTS, Some(member.team)));
        }
    }
    let plans = rng.one_in(6 * SECOND);

    let mut line = |texts: &[&str], quiet_team| {
        let speakers: Vec<_> = members.iter().filter(|member| Some(member.team) != quiet_team).collect();
        let (speaker, text) = (rng.pick(&speakers)?, rng.pick(texts)?);
        Some(ChatLine { tick: tick.0, from: speaker.name.clone(), team: speaker.team, text: (*text).into() })
    };
    if let Some(line) = topic.and_then(|(texts, quiet_team)| line(texts, quiet_team)) {
        push_line(&mut feed.chat, line.clone());
        said.write(Said::ToAll(line));
    }
    if plans && let Some(line) = line(PLANS, None) {
        push_line(&mut feed.team_chat, line.clone());
        said.write(Said::ToTeam(line));
    }
}
