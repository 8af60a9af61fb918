//! The channels that the input has named. A channel's first line fixes its audience, and later lines inherit it.
//!
//! The input can name any number of channels, so idle ones are forgotten. If a private one is then named again without
//! a private audience, it is recorded for staff.

mod forgotten;
mod keyframe;

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use tickreel_recorder::{Audience, ChannelId, ChannelSpec, Encoding, limits};

use self::forgotten::ForgottenNames;
pub(super) use self::keyframe::KeyframeChannels;
use super::{
    fields::check_length,
    parse::{RecordLine, STAFF},
    sink::Sink,
};

/// How many forms are remembered. The largest keyframe needs this many at once.
const FORMS_MAX: usize = limits::CHANNELS;

#[derive(Default)]
pub(super) struct Channels {
    by_name: HashMap<Arc<str>, Channel>,
    /// The names that have forms, in the order in which they are checked for being idle. Each has the number of the
    /// line on which it joined the queue.
    queue: VecDeque<(Arc<str>, u64)>,
    form_count: usize,
    /// The first line of the keyframe that is being given. It holds the ids of forms that were used since, so those
    /// must not be released.
    keyframe_from: Option<u64>,
    forgotten_private: ForgottenNames,
    warning: Option<String>,
}

struct Channel {
    audience: Audience,
    origin: Origin,
    forms: Vec<Form>,
}

/// What gave a channel its audience.
#[derive(Clone, Copy)]
enum Origin {
    /// `--audience` did. Such a name is never forgotten.
    Flag { is_seen: bool },
    /// The line with this number did.
    Line(u64),
    /// The name may be that of a forgotten private channel, so it is for staff until a line gives a private audience.
    Doubt,
}

/// One encoding and schema that a name has been declared with.
struct Form {
    encoding: Encoding,
    schema: Box<str>,
    id: ChannelId,
    /// The number of the last line that used the form.
    last_line: u64,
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
        if let Some(channel) = self.by_name.get(name) {
            return channel.require(name, label);
        }
        check_lengths(name, label)?;
        let origin = Origin::Flag { is_seen: false };
        self.by_name.insert(name.into(), Channel { audience: Audience::new(label), origin, forms: Vec::new() });
        Ok(())
    }

    /// The channel for the record on line `number`, declared if it is new. The id is valid until
    /// [`forget_idle`](Self::forget_idle) is next called.
    pub fn id(&mut self, sink: &mut impl Sink, record: &RecordLine<'_>, number: u64) -> Result<ChannelId, String> {
        let (name, label) = (&*record.channel, record.audience.as_deref());
        let Some(channel) = self.by_name.get_mut(name) else { return self.add(sink, record, number) };
        match (channel.origin, label) {
            (Origin::Doubt, Some(label))
                if !Audience::new(label).is_public()
                    && !channel.forms.iter().any(|form| form.is_in_keyframe(self.keyframe_from)) =>
            {
                check_lengths(name, label)?;
                channel.audience = Audience::new(label);
                channel.origin = Origin::Line(number);
                self.form_count -= channel.release_forms(sink, |_| true);
            }
            (Origin::Doubt, _) | (_, None) => {}
            (_, Some(label)) => channel.require(name, label)?,
        }
        let mut forms = channel.forms.iter_mut();
        if let Some(form) = forms.find(|form| form.encoding == record.encoding && *form.schema == *record.schema) {
            form.last_line = number;
            return Ok(form.id);
        }
        let id = channel.declare(sink, record, number)?;
        self.form_count += 1;
        if let Origin::Flag { is_seen: is_seen @ false } = &mut channel.origin {
            *is_seen = true;
            self.queue.push_back((name.into(), number));
        }
        Ok(id)
    }

    /// Declares the channel of a record whose name is new, or has been forgotten.
    fn add(&mut self, sink: &mut impl Sink, record: &RecordLine<'_>, number: u64) -> Result<ChannelId, String> {
        let (name, label) = (&*record.channel, record.audience.as_deref().unwrap_or_default());
        check_lengths(name, label)?;
        let mut channel = Channel { audience: Audience::new(label), origin: Origin::Line(number), forms: Vec::new() };
        let is_doubtful = channel.audience.is_public() && self.forgotten_private.may_contain(name);
        if is_doubtful {
            channel.audience = Audience::new(STAFF);
            channel.origin = Origin::Doubt;
        }
        let id = channel.declare(sink, record, number)?;
        if is_doubtful {
            self.warning = Some(format!(
                "the channel \"{name}\" is recorded for {STAFF} only: an idle private channel that was forgotten seems \
                 to have had this name; give \"audience\" on every line of a private channel"
            ));
        }
        let name = Arc::<str>::from(name);
        self.queue.push_back((name.clone(), number));
        self.by_name.insert(name, channel);
        self.form_count += 1;
        Ok(id)
    }

    /// The audience of a channel that [`id`](Self::id) has just given.
    pub fn audience(&self, name: &str) -> Audience {
        self.by_name[name].audience.clone()
    }

    /// A warning about the record that [`id`](Self::id) last took.
    pub fn take_warning(&mut self) -> Option<String> {
        self.warning.take()
    }

    /// Before line `number`, forgets idle forms until no more than [`FORMS_MAX`] are left. `keyframe_from` is the
    /// first line of the keyframe that is being given, if there is one.
    pub fn forget_idle(&mut self, sink: &mut impl Sink, number: u64, keyframe_from: Option<u64>) {
        self.keyframe_from = keyframe_from;
        // A form that was used since its name joined the queue gets a second chance, so two rounds are enough.
        for _ in 0..2 * self.queue.len() {
            if self.form_count <= FORMS_MAX {
                return;
            }
            let Some((name, queued_on)) = self.queue.pop_front() else { return };
            let Some(channel) = self.by_name.get_mut(&name) else { continue };
            let is_idle = |form: &Form| form.last_line <= queued_on && !form.is_in_keyframe(keyframe_from);
            self.form_count -= channel.release_forms(sink, is_idle);
            if !channel.forms.is_empty() || matches!(channel.origin, Origin::Flag { .. }) {
                self.queue.push_back((name, number.saturating_sub(1)));
            } else if self.by_name.remove(&name).is_some_and(|channel| !channel.audience.is_public()) {
                self.forgotten_private.add(&name);
            }
        }
    }

    /// The channels that `--audience` named and the input did not.
    pub fn never_seen(&self) -> Vec<&str> {
        let unseen =
            self.by_name.iter().filter(|(_, channel)| matches!(channel.origin, Origin::Flag { is_seen: false }));
        let mut names: Vec<&str> = unseen.map(|(name, _)| &**name).collect();
        names.sort_unstable();
        names
    }
}

impl Channel {
    /// Adds the form of the record on line `number`.
    fn declare(&mut self, sink: &mut impl Sink, record: &RecordLine<'_>, number: u64) -> Result<ChannelId, String> {
        let spec = ChannelSpec::new(&record.channel, record.encoding).with_schema(&record.schema);
        let id = sink.channel(spec.with_audience(self.audience.clone()))?;
        // Nearly every name has a single form.
        if self.forms.is_empty() {
            self.forms.reserve_exact(1);
        }
        self.forms.push(Form { encoding: record.encoding, schema: (*record.schema).into(), id, last_line: number });
        Ok(id)
    }

    /// Removes the forms that `is_idle` accepts, also from the recorder, and returns how many there were.
    fn release_forms(&mut self, sink: &mut impl Sink, is_idle: impl Fn(&Form) -> bool) -> usize {
        let before = self.forms.len();
        for form in self.forms.extract_if(.., |form| is_idle(form)) {
            if let Some(recorder) = sink.recorder() {
                recorder.release_channel(form.id);
            }
        }
        self.forms.shrink_to_fit();
        before - self.forms.len()
    }

    /// Fails unless `label` names the audience that the channel already has.
    fn require(&self, name: &str, label: &str) -> Result<(), String> {
        if label == self.audience.label() || Audience::new(label) == self.audience {
            return Ok(());
        }
        check_lengths(name, label)?;
        let origin =
            if let Origin::Line(number) = self.origin { format!("line {number}") } else { "--audience".into() };
        Err(format!(
            "the channel \"{name}\" has the audience \"{}\" from {origin}, and cannot change to \"{label}\"",
            self.audience
        ))
    }
}

impl Form {
    fn is_in_keyframe(&self, keyframe_from: Option<u64>) -> bool {
        keyframe_from.is_some_and(|first_line| self.last_line >= first_line)
    }
}

fn check_lengths(name: &str, label: &str) -> Result<(), String> {
    check_length("the channel's name", name, limits::CHANNEL_NAME_BYTES)?;
    check_length("the audience's label", label, limits::AUDIENCE_BYTES)
}
