//! Records players, chat, events and maps as `docs/conventions.md` says.

use std::time::Duration;

use serde::{Serialize, Serializer};
use tickreel_recorder::{ChannelId, ChannelSpec, Keyframe};

use super::{
    Host, Service,
    people::{Left, UNJOINED_TIME, fit},
    recording::Recording,
};
use crate::{Activity, Trouble, event::Reporter};

/// How many channels of private chat and events the recorder is left to remember. A game may give each party of each match
/// an audience of its own. A channel that was forgotten is declared again when it is next used.
const PRIVATE_CHANNELS_MAX: usize = 1024;

/// How often the roster and the map are repeated for a game without keyframes. A cut keeps whole segments, which such a
/// game ends every 15 seconds, so each has a repeat.
pub(crate) const REPEAT_INTERVAL: Duration = Duration::from_secs(10);

/// What the host repeats in every keyframe.
#[derive(Clone, Copy)]
pub(super) enum Repeated {
    Roster,
    Map,
    Outline,
}

impl Repeated {
    pub const COUNT: usize = Self::Outline as usize + 1;

    fn channel(self) -> ChannelSpec {
        match self {
            Self::Roster => ChannelSpec::json("roster").with_schema("tickreel.roster/1"),
            Self::Map => ChannelSpec::text("map"),
            Self::Outline => ChannelSpec::outline(),
        }
    }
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

impl Host {
    /// Records that a player has joined or, if the id is there already, changed name. From then on the host keeps the
    /// roster, adds it to each keyframe, and knows when the server is empty.
    ///
    /// Ids and names are public, and cut to 1,024 bytes. Up to 16,384 players are kept.
    pub fn join(&mut self, id: &str, name: &str) {
        let (id, name) = (fit(id), fit(name));
        self.change_people(|recording, reporter| {
            recording.people.join(id, name);
            recording.record_member(&Member { event: Some("join"), id, name, reason: "" }, reporter);
        });
    }

    /// Records that a player has left, with a public reason or an empty one.
    pub fn leave(&mut self, id: &str, reason: &str) {
        let (id, reason) = (fit(id), fit(reason));
        self.change_people(|recording, reporter| match recording.people.leave(id) {
            Left::Roster(name) => {
                recording.record_member(&Member { event: Some("leave"), id, name: &name, reason }, reporter);
            }
            // It may be one of those in the roster under another id, who would then never leave.
            Left::Unknown if !recording.people.roster().is_empty() => {
                reporter.trouble(Trouble::Input, format_args!("the player {id:?} left, but no such player had joined"));
            }
            Left::Unjoined | Left::Unknown => {}
        });
    }

    /// Has keyframes list the header's players from the start, and not only after the first join or leave.
    pub(crate) fn record_starting_roster(&mut self) {
        self.change_people(|recording, _| recording.people.records_roster |= !recording.people.roster().is_empty());
    }

    /// Says whether nobody is on the server. [`join`](Self::join) and [`leave`](Self::leave) do so too, and until the
    /// first of these calls a server counts as played on.
    ///
    /// An empty server writes no match file, unless `record_empty` is set. The ring goes on.
    pub fn set_empty(&mut self, is_empty: bool) {
        self.change_people(|recording, _| recording.people.set_empty(is_empty));
    }

    /// Records a line of chat or an event, with its author's name.
    ///
    /// If its author has not joined, their join is taken to have been missed. The server then does not count as empty
    /// until they leave, or have been silent for five minutes.
    pub fn log(&mut self, activity: Activity<'_>) {
        if let Some(service) = &mut self.service {
            service.log(activity);
        }
    }

    fn change_people(&mut self, change: impl FnOnce(&mut Recording, &Reporter)) {
        let Some(service) = &mut self.service else { return };
        service.start_match_file_for_early_records();
        let Some(recording) = &mut service.recording else { return };
        let had_roster = recording.people.records_roster;
        change(recording, &service.site.reporter);
        // Until now the header has said who is there. Readers prefer a roster to it, so the roster must name them all.
        if !had_roster && recording.recorder.tick().is_some() && !recording.recorder.header().players().is_empty() {
            recording.record_roster(&service.site.reporter);
        }
        recording.repeatable_records = recording.recorder.stats().records();
        service.follow_people();
    }
}

impl Service {
    fn log(&mut self, activity: Activity<'_>) {
        let now = self.now();
        let Some(recording) = &mut self.recording else { return };
        let roster = recording.people.roster();
        let name = activity.id.and_then(|id| roster.get(fit(id)).cloned());
        let unjoined = match (activity.id, activity.name) {
            (Some(id), _) => name.is_none().then(|| fit(id)),
            (None, Some(name)) => Some(fit(name)).filter(|name| roster.values().all(|known| known != name)),
            (None, None) => None,
        };
        if let Some(player) = unjoined {
            if recording.people.is_empty() {
                let message = format_args!(
                    "the player {player:?} is active on a server that counted as empty, so their join was missed; they \
                     count as there until they leave or are silent for {} minutes",
                    UNJOINED_TIME.as_secs() / 60
                );
                self.site.reporter.trouble(Trouble::Input, message);
            }
            recording.people.hear_unjoined(player, now);
        }
        let mut named = activity;
        named.name = named.name.or(name.as_deref());
        recording.record_json(named.channel(), &named, &self.site.reporter);
        self.follow_people();
    }
}

impl Recording {
    /// Adds the roster, the map and its outline to a keyframe.
    #[cold]
    pub(super) fn add_people(&mut self, keyframe: &mut Keyframe, reporter: &Reporter) {
        // A part on a channel that could not be declared would cost the game its whole keyframe.
        if self.people.records_roster
            && let Some(channel) = self.repeated_channel(Repeated::Roster, reporter)
        {
            self.write_roster();
            keyframe.put(channel, &self.roster_json);
        }
        if (self.people.has_changed_map || self.has_new_map)
            && let Some(channel) = self.repeated_channel(Repeated::Map, reporter)
        {
            keyframe.put(channel, self.people.map());
        }
        self.add_outline(keyframe, reporter);
    }

    /// For a game without keyframes, says again who is there and where, so that any file, clip or cut tells it too.
    pub(super) fn repeat_people(&mut self, reporter: &Reporter) {
        if self.recorder.stats().keyframes() > 0 {
            return;
        }
        self.people.repeated_tick = self.recorder.tick();
        self.record_roster(reporter);
        // A new map is recorded when its first tick begins.
        if !self.has_new_map {
            if self.people.has_changed_map {
                self.record_map(reporter);
            }
            self.record_outline(reporter);
        }
    }

    /// Repeats the roster and the map if the last repeat was long enough before `tick`.
    pub(super) fn repeat_people_if_due(&mut self, tick: u64, reporter: &Reporter) {
        let repeated_tick = *self.people.repeated_tick.get_or_insert(tick);
        if tick.saturating_sub(repeated_tick) >= self.rate().ticks_in(REPEAT_INTERVAL) {
            self.repeat_people(reporter);
        }
    }

    /// Repeats the roster and the map on a match's last tick, since its last segment may be too short to have a repeat.
    pub(super) fn repeat_people_at_end(&mut self, reporter: &Reporter) {
        if !self.has_new_map && self.people.repeated_tick != self.recorder.tick() {
            self.repeat_people(reporter);
        }
    }

    /// Names the map that is about to be left, which only the header may have named so far. Otherwise a clip across the
    /// change would seem to be all on the new map.
    pub(super) fn leave_map(&mut self, reporter: &Reporter) {
        let is_under_way = self.recorder.tick().is_some() && !self.has_new_map;
        if is_under_way && self.recorder.stats().keyframes() == 0 {
            self.record_roster(reporter);
            self.record_map(reporter);
            self.record_outline(reporter);
        }
    }

    /// Records everyone who is there, if the host keeps the roster.
    fn record_roster(&mut self, reporter: &Reporter) {
        if self.people.records_roster {
            let channel = self.repeated_channel(Repeated::Roster, reporter).unwrap_or(ChannelId::INVALID);
            self.write_roster();
            self.recorder.record(channel, &self.roster_json);
        }
    }

    pub(super) fn record_map(&mut self, reporter: &Reporter) {
        self.people.has_changed_map = true;
        let channel = self.repeated_channel(Repeated::Map, reporter).unwrap_or(ChannelId::INVALID);
        self.recorder.record(channel, self.people.map());
    }

    /// Not before the first tick, where a record would put the first keyframe off. That keyframe has the roster.
    fn record_member(&mut self, member: &Member<'_>, reporter: &Reporter) {
        if self.recorder.tick().is_some() {
            self.record_json(Repeated::Roster.channel(), member, reporter);
        }
    }

    fn record_json(&mut self, spec: ChannelSpec, value: &impl Serialize, reporter: &Reporter) {
        let channel = self.own_channel(spec, reporter).unwrap_or(ChannelId::INVALID);
        self.recorder.record(channel, serde_json::to_vec(value).expect("these hold only strings and flags"));
    }

    /// Declares one of the host's own channels. The game may use the same name with another audience.
    pub(super) fn own_channel(&mut self, spec: ChannelSpec, reporter: &Reporter) -> Option<ChannelId> {
        let is_private = !spec.audience().is_public();
        let channel = self.recorder.hosts_channel(spec).map_err(|error| reporter.trouble(Trouble::Loss, error)).ok()?;
        if is_private && self.private_channels.len() == PRIVATE_CHANNELS_MAX {
            self.positions_channels.clear();
            for old in self.private_channels.drain().filter(|old| *old != channel) {
                self.recorder.release_hosts_channel(old);
            }
        }
        if is_private {
            self.private_channels.insert(channel);
        }
        Some(channel)
    }

    /// The ids are remembered because declaring a channel allocates, which a keyframe must not.
    pub(super) fn repeated_channel(&mut self, repeated: Repeated, reporter: &Reporter) -> Option<ChannelId> {
        let channel =
            self.repeated_channels[repeated as usize].or_else(|| self.own_channel(repeated.channel(), reporter));
        self.repeated_channels[repeated as usize] = channel;
        channel
    }

    /// Puts everyone who is there into `roster_json`.
    fn write_roster(&mut self) {
        let members = self.people.roster().iter().map(|(id, name)| Member { event: None, id, name, reason: "" });
        self.roster_json.clear();
        serde_json::Serializer::new(&mut self.roster_json).collect_seq(members).expect("these hold only strings");
    }
}
