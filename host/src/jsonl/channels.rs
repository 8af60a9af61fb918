//! The channels that the input has named. A channel's first line fixes its audience for the whole recording.

use std::collections::{HashMap, HashSet};

use tickreel_recorder::{Audience, ChannelId, ChannelSpec, Encoding, limits};

use super::{fields::check_length, parse::RecordLine, sink::Sink};

pub(super) struct Channels {
    by_name: HashMap<Box<str>, Channel>,
    /// Audiences are counted here too, so that a mark with one too many gets an error. The recorder would only note a
    /// gap.
    audiences: HashSet<Audience>,
}

struct Channel {
    audience: Audience,
    /// The line that fixed the audience; `None` if `--audience` did.
    fixed_on: Option<u64>,
    /// The encodings and schemas that the name has been declared with.
    forms: Vec<(Encoding, Box<str>, ChannelId)>,
}

impl Default for Channels {
    fn default() -> Self {
        Self { by_name: HashMap::new(), audiences: HashSet::from([Audience::PUBLIC]) }
    }
}

impl Channels {
    /// Takes the values of `--audience`.
    pub fn new(assignments: &[String]) -> Result<Self, String> {
        let mut channels = Self::default();
        for assignment in assignments {
            channels.assign(assignment).map_err(|cause| format!("--audience {assignment}: {cause}"))?;
        }
        Ok(channels)
    }

    fn assign(&mut self, assignment: &str) -> Result<(), String> {
        // An empty label would mean public, and is more likely a shell variable that was not set.
        let parts = assignment.rsplit_once('=').filter(|(_, label)| !label.is_empty());
        let (name, label) = parts.ok_or("give a channel and a label, like team-chat=staff")?;
        match self.by_name.get(name) {
            Some(channel) => channel.require(name, label),
            None => self.add(name, Audience::new(label), None),
        }
    }

    /// The channel for the record on line `number`, declared if it is new.
    pub fn id(&mut self, sink: &mut impl Sink, record: &RecordLine<'_>, number: u64) -> Result<ChannelId, String> {
        let (name, label) = (&*record.channel, record.audience.as_deref());
        let Some(channel) = self.by_name.get_mut(name) else {
            self.add(name, Audience::new(label.unwrap_or_default()), Some(number))?;
            // A session goes on after a bad line, so the names of refused channels must not pile up.
            return self.id(sink, record, number).inspect_err(|_| _ = self.by_name.remove(name));
        };
        label.map_or(Ok(()), |label| channel.require(name, label))?;
        let mut forms = channel.forms.iter();
        if let Some((.., id)) =
            forms.find(|(encoding, schema, _)| *encoding == record.encoding && **schema == *record.schema)
        {
            return Ok(*id);
        }
        let spec = ChannelSpec::new(name, record.encoding).with_schema(&record.schema);
        let id = sink.channel(spec.with_audience(channel.audience.clone()))?;
        channel.forms.push((record.encoding, (*record.schema).into(), id));
        Ok(id)
    }

    fn add(&mut self, name: &str, audience: Audience, fixed_on: Option<u64>) -> Result<(), String> {
        check_length("the channel's name", name, limits::CHANNEL_NAME_BYTES)?;
        self.admit(&audience)?;
        self.by_name.insert(name.into(), Channel { audience, fixed_on, forms: Vec::new() });
        Ok(())
    }

    /// Fails if the recording has no room for this audience.
    pub fn admit(&mut self, audience: &Audience) -> Result<(), String> {
        check_length("the audience's label", audience.label(), limits::AUDIENCE_BYTES)?;
        if self.audiences.len() == limits::AUDIENCES && !self.audiences.contains(audience) {
            return Err(format!(
                "\"{audience}\" is over the limit of {} audiences, public included",
                limits::AUDIENCES
            ));
        }
        self.audiences.insert(audience.clone());
        Ok(())
    }

    /// The channels that `--audience` named and the input did not.
    pub fn never_seen(&self) -> Vec<&str> {
        let unseen = self.by_name.iter().filter(|(_, channel)| channel.fixed_on.is_none() && channel.forms.is_empty());
        let mut names: Vec<&str> = unseen.map(|(name, _)| &**name).collect();
        names.sort_unstable();
        names
    }
}

impl Channel {
    /// Fails unless `label` names the audience that the channel already has.
    fn require(&self, name: &str, label: &str) -> Result<(), String> {
        if label == self.audience.label() || Audience::new(label) == self.audience {
            return Ok(());
        }
        check_length("the audience's label", label, limits::AUDIENCE_BYTES)?;
        let origin = self.fixed_on.map_or("--audience".into(), |number| format!("line {number}"));
        Err(format!(
            "the channel \"{name}\" has the audience \"{}\" from {origin}, and cannot change to \"{label}\"",
            self.audience
        ))
    }
}
