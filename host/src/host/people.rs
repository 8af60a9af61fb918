//! Who is on the server and which map it is on, recorded as `docs/conventions.md` says.

use std::collections::BTreeMap;

use serde::Serialize;
use tickreel_recorder::{ChannelSpec, Header, Keyframe};

use super::{Host, Service};
use crate::Activity;

/// A game that forgets to say who left must not make every keyframe larger for good.
const PLAYERS_MAX: usize = 16_384;
const TEXT_BYTES_MAX: usize = 1024;

#[derive(Default)]
pub(super) struct People {
    /// Names by id, starting with the header's players.
    roster: BTreeMap<String, String>,
    /// Whether the host records the roster. A game that never reports a join or a leave may record its own, which the
    /// header's players must not contradict.
    records_roster: bool,
    pub map: String,
    /// The header no longer gives the map.
    has_changed_map: bool,
    pub is_empty: bool,
}

#[derive(Serialize)]
struct Member<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<&'a str>,
    id: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    reason: &'a str,
}

impl People {
    /// Without the header's players, the server would count as empty as soon as one who came later has left.
    pub fn new(header: &Header) -> Self {
        let mut people = Self::default();
        people.set_map(header.map());
        for player in header.players() {
            people.add(fit(player.id()), fit(player.name()));
        }
        people
    }

    /// The name is cut, since it goes into every later keyframe.
    pub fn set_map(&mut self, map: &str) {
        self.map = fit(map).into();
    }

    fn add(&mut self, id: &str, name: &str) {
        if self.roster.len() < PLAYERS_MAX || self.roster.contains_key(id) {
            self.roster.insert(id.into(), name.into());
        }
    }

    fn members(&self, event: Option<&'static str>) -> impl Iterator<Item = Member<'_>> {
        self.roster.iter().map(move |(id, name)| Member { event, id, name, reason: "" })
    }
}

impl Host {
    /// Records that a player has joined or, if the id is there already, changed name. From then on the host keeps the
    /// roster, adds it to each keyframe, and knows when the server is empty.
    ///
    /// Ids and names are public, and cut to 1,024 bytes. Up to 16,384 players are kept.
    pub fn join(&mut self, id: &str, name: &str) {
        let Some(service) = &mut self.service else { return };
        let (id, name) = (fit(id), fit(name));
        service.people.add(id, name);
        service.people.records_roster = true;
        service.record_member(&Member { event: Some("join"), id, name, reason: "" });
        self.set_empty(false);
    }

    /// Records that a player has left, with a public reason or an empty one.
    pub fn leave(&mut self, id: &str, reason: &str) {
        let Some(service) = &mut self.service else { return };
        let Some(name) = service.people.roster.remove(fit(id)) else { return };
        service.people.records_roster = true;
        let is_empty = service.people.roster.is_empty();
        service.record_member(&Member { event: Some("leave"), id: fit(id), name: &name, reason: fit(reason) });
        self.set_empty(is_empty);
    }

    /// Has keyframes list the header's players from the start, and not only after the first join or leave.
    pub(crate) fn record_starting_roster(&mut self) {
        if let Some(service) = &mut self.service {
            service.people.records_roster |= !service.people.roster.is_empty();
        }
    }

    /// Says whether nobody is on the server. [`join`](Self::join) and [`leave`](Self::leave) do so too, and until the
    /// first of these calls a server counts as played on.
    ///
    /// An empty server writes no match file, unless `record_empty` is set. The ring goes on.
    pub fn set_empty(&mut self, is_empty: bool) {
        if let Some(service) = self.service.as_mut().filter(|service| service.people.is_empty != is_empty) {
            service.people.is_empty = is_empty;
            service.follow_people();
        }
    }

    /// Records a line of chat or an event, with its author's name.
    pub fn log(&mut self, activity: Activity<'_>) {
        let Some(service) = &mut self.service else { return };
        let name = activity.id.and_then(|id| service.people.roster.get(fit(id)).cloned());
        let mut named = activity;
        named.name = named.name.or(name.as_deref());
        service.record_json(named.channel(), &named);
    }
}

impl Service {
    /// Not before the first tick, where a record would put the first keyframe off. That keyframe has the roster.
    fn record_member(&mut self, member: &Member<'_>) {
        if self.recorder.as_ref().is_some_and(|recorder| recorder.tick().is_some()) {
            self.record_json(roster_channel(), member);
        }
    }

    fn record_json(&mut self, spec: ChannelSpec, value: &impl Serialize) {
        let channel = self.channel(spec);
        self.recorder.iter_mut().for_each(|recorder| recorder.record(channel, json(value)));
    }

    pub(super) fn record_map(&mut self) {
        self.people.has_changed_map = true;
        let channel = self.channel(ChannelSpec::text("map"));
        self.recorder.iter_mut().for_each(|recorder| recorder.record(channel, &self.people.map));
    }

    #[cold]
    pub(super) fn add_people(&mut self, keyframe: &mut Keyframe) {
        if self.people.records_roster {
            keyframe.put(self.channel(roster_channel()), json(&self.people.members(None).collect::<Vec<_>>()));
        }
        if self.people.has_changed_map || self.ticks.wants_reset {
            keyframe.put(self.channel(ChannelSpec::text("map")), &self.people.map);
        }
    }

    /// For a game without keyframes, says again who is there and where, so that a new file or clip tells it too.
    pub(super) fn repeat_people(&mut self) {
        if self.recorder.as_ref().is_none_or(|recorder| recorder.stats().keyframes() > 0) {
            return;
        }
        if self.people.records_roster && !self.people.roster.is_empty() {
            let (channel, members) =
                (self.channel(roster_channel()), json(&self.people.members(None).collect::<Vec<_>>()));
            self.recorder.iter_mut().for_each(|recorder| recorder.record(channel, &members));
        }
        if self.people.has_changed_map {
            self.record_map();
        }
    }
}

fn roster_channel() -> ChannelSpec {
    ChannelSpec::json("roster").with_schema("tickreel.roster/1")
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these hold only strings and flags")
}

fn fit(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_BYTES_MAX)]
}
