//! The server's side: once a tick, records what has changed in the registered types.
//!
//! Each registered component or resource has a tap, which finds its changes by Bevy's change detection and writes them.
//! Change detection does not show spawns, removals or events, so observers collect those in [`Noted`] until the next
//! capture.

mod notes;
mod parents;
mod taps;

use bevy::{
    ecs::{change_detection::Tick, entity_disabling::Disabled, message::MessageCursor},
    platform::collections::HashSet,
    prelude::*,
};
pub(super) use notes::{Noted, Notes};
use serde::Serialize;
use tickreel_recorder::{RecordingId, Refusal};

use self::{
    parents::ParentTap,
    taps::{ComponentTap, EntityTap, Pass, ResourceTap, Tap},
};
use super::wire::{self, Writer};
use crate::{RecordChannel, Recorded, Recording};

/// Once this much has been noted, it is recorded without waiting for a tick. That bounds the memory of a server that
/// changes its world but has stopped ticking.
const BACKLOG_BYTES_MAX: usize = 1 << 20;

/// Moves one type's new messages into [`Noted`], or discards them if there is no recording.
type MessageTap = Box<dyn FnMut(&World, Option<&mut Noted>) + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct Capture {
    /// The taps in the order of recording. That for entities is first, since playback ignores values of unknown
    /// entities.
    taps: Vec<(RecordChannel, Box<dyn Tap>)>,
    message_taps: Vec<MessageTap>,
    /// The recording that was last captured into, and Bevy's change tick at that capture.
    recorded: Option<(RecordingId, Tick)>,
    /// Whether a tick has begun whose changes are not recorded yet.
    is_pending: bool,
    buffer: Vec<u8>,
    /// The channels that have had a warning about a value that did not serialise.
    warned: HashSet<RecordChannel>,
}

/// Adds the built-in taps for entities, parents and `Disabled`, unless they are there already.
pub(super) fn add_entities(world: &mut World) {
    if !world.resource::<Capture>().taps.is_empty() {
        return;
    }
    world.add_observer(|added: On<Add, Recorded>, mut notes: Notes| notes.spawn(added.entity));
    add_entity_tap::<Remove, Recorded>(world, wire::ENTITIES, |world| Box::new(EntityTap::new(world)));
    add_entity_tap::<Discard, ChildOf>(world, wire::PARENTS, |world| Box::new(ParentTap::new(world)));
    add_entity_tap::<Remove, Disabled>(world, wire::DISABLED, |world| {
        Box::new(ComponentTap::new(world, |out, id, _: &Disabled| out.set(id, &())))
    });
}

pub(super) fn add_component<C: Component + Serialize>(world: &mut World, channel: RecordChannel) {
    add_entity_tap::<Remove, C>(world, channel, |world| {
        Box::new(ComponentTap::new(world, |out, id, value: &C| out.set(id, value)))
    });
}

/// Adds a tap, and an observer that notes when an entity may have lost what the tap records: the event `L` on `C`.
fn add_entity_tap<L: EntityEvent, C: Component>(
    world: &mut World,
    channel: RecordChannel,
    new: fn(&mut World) -> Box<dyn Tap>,
) {
    let tap = new(world);
    let number = add_tap(world, channel, tap);
    // An observer, because `RemovedComponents` forgets a removal after two frames, in which there may be no tick.
    world.add_observer(move |removed: On<L, C>, mut notes: Notes| notes.removal(number, removed.event_target()));
}

pub(super) fn add_resource<R: Resource + Serialize>(world: &mut World, channel: RecordChannel) {
    add_tap(world, channel, Box::new(ResourceTap::<R>::default()));
}

fn add_tap(world: &mut World, channel: RecordChannel, tap: Box<dyn Tap>) -> usize {
    world.resource_mut::<Noted>().removed.push(Vec::new());
    let taps = &mut world.resource_mut::<Capture>().into_inner().taps;
    taps.push((channel, tap));
    taps.len() - 1
}

pub(super) fn add_message<M: Message + Serialize>(world: &mut World, channel: RecordChannel) {
    let mut cursor = MessageCursor::<M>::default();
    world.resource_mut::<Capture>().message_taps.push(Box::new(move |world, noted| {
        match (world.get_resource::<Messages<M>>(), noted) {
            (Some(messages), Some(noted)) => cursor.read(messages).for_each(|message| noted.message(channel, message)),
            (Some(messages), None) => cursor.clear(messages),
            (None, _) => {}
        }
    }));
}

pub(crate) fn begin_tick(world: &mut World) {
    if let Some(mut capture) = world.get_resource_mut::<Capture>() {
        capture.is_pending = true;
        world.resource_mut::<Recording>().expect_late_records();
    }
}

/// Records the changes of the tick that began last, unless that has been done.
pub(crate) fn end_tick(world: &mut World) {
    if world.get_resource::<Capture>().is_some_and(|capture| capture.is_pending) {
        with_resources(world, |capture, world, noted, recording| capture.record_changes(world, noted, recording));
    }
}

/// Runs at the end of each frame. What happens between two ticks is recorded on the second, but Bevy drops messages
/// after two frames, so they are copied now.
pub(crate) fn end_frame(world: &mut World, is_ending: bool) {
    with_resources(world, |capture, world, noted, recording| {
        capture.take_messages(world, recording.is_active().then_some(noted));
        if capture.is_pending || is_ending || noted.bytes() > BACKLOG_BYTES_MAX {
            capture.record_changes(world, noted, recording);
        }
    });
}

/// Adds the whole state to the keyframe that is being made.
pub(crate) fn add_keyframe_parts(world: &mut World) {
    with_resources(world, Capture::put_parts);
}

/// Runs `work` with the capture's resources taken out of the world. It does nothing if no type is registered.
fn with_resources(world: &mut World, work: impl FnOnce(&mut Capture, &mut World, &mut Noted, &mut Recording)) {
    world.try_resource_scope(|world, mut capture: Mut<Capture>| {
        world.resource_scope(|world, mut recording: Mut<Recording>| {
            let mut noted = std::mem::take(&mut *world.resource_mut::<Noted>());
            work(&mut capture, world, &mut noted, &mut recording);
            *world.resource_mut::<Noted>() = noted;
        });
    });
}

impl Capture {
    fn take_messages(&mut self, world: &World, mut noted: Option<&mut Noted>) {
        self.message_taps.iter_mut().for_each(|tap| tap(world, noted.as_deref_mut()));
    }

    /// The running recording's id, and the change tick of the last capture into it, which is `None` before the first.
    fn progress(&self, recording: &Recording) -> Option<(RecordingId, Option<Tick>)> {
        let id = recording.recorder()?.header().recording_id();
        Some((id, self.recorded.filter(|(known, _)| *known == id).map(|(_, since)| since)))
    }

    fn record_changes(&mut self, world: &mut World, noted: &mut Noted, recording: &mut Recording) {
        self.is_pending = false;
        self.take_messages(world, Some(noted));
        // Before a recording's first tick there is nowhere to record, and its first capture will write the whole state.
        let has_tick = recording.recorder().is_some_and(|recorder| recorder.tick().is_some());
        let Some((id, since)) = self.progress(recording).filter(|_| has_tick) else { return noted.clear() };
        let now = world.increment_change_tick();
        noted.sort_and_dedup();
        for ((channel, tap), removed) in self.taps.iter_mut().zip(&noted.removed) {
            let mut emit = |payload: &[u8]| recording.record(*channel, payload);
            let mut out = Writer::new(&mut self.buffer, &mut emit);
            match since {
                Some(since) => tap.changes(&Pass { world, since, now, noted, removed }, &mut out),
                None => tap.state(world, true, &mut out),
            }
            if let Some(cause) = out.failure {
                note_loss(*channel, &cause, &mut self.warned, recording);
            }
        }
        for (channel, payload) in noted.messages() {
            match payload {
                Ok(payload) => recording.record(channel, payload),
                Err(cause) => note_loss(channel, cause, &mut self.warned, recording),
            }
        }
        noted.clear();
        self.recorded = Some((id, now));
    }

    fn put_parts(&mut self, world: &mut World, noted: &mut Noted, recording: &mut Recording) {
        let Some((id, since)) = self.progress(recording).filter(|_| !self.taps.is_empty()) else { return };
        for (channel, tap) in &mut self.taps {
            let mut emit = |payload: &[u8]| recording.put_part(*channel, payload);
            let mut out = Writer::new(&mut self.buffer, &mut emit);
            tap.state(world, since.is_none(), &mut out);
            // Note a failure only in a recording's first state. After that, the value left its gap on the tick when it
            // changed.
            if let Some(cause) = out.failure.filter(|_| since.is_none()) {
                noted.failure(*channel, cause);
            }
        }
        if since.is_none() {
            noted.clear_entities();
            self.recorded = Some((id, world.increment_change_tick()));
        }
    }
}

/// Notes in the demo that a value of `channel` did not serialise, and logs that once for each channel.
fn note_loss(channel: RecordChannel, cause: &str, warned: &mut HashSet<RecordChannel>, recording: &mut Recording) {
    if let Some(recorder) = recording.recorder_mut() {
        recorder.note_lost_record(Refusal::NotSerializable);
    }
    if warned.insert(channel) {
        warn!("a value of {:?} is left out of the demo: {cause}", channel.name());
    }
}
