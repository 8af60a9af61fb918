//! The server's side: once a tick, records what has changed in the registered types.
//!
//! Each registered component or resource has a tap, which finds its changes by Bevy's change detection and writes them.
//! Change detection does not show spawns, removals or events, so observers collect those in [`Noted`] until the next
//! capture.

pub(super) mod add;
mod component;
mod frames;
mod notes;
mod only;
mod order;
mod parents;
mod repeats;
mod strays;
pub(super) mod taps;
mod unsent;

use bevy::{ecs::change_detection::Tick, platform::collections::HashSet, prelude::*};
pub(super) use notes::Noted;
pub(crate) use taps::unfiltered;
use tickreel_recorder::{RecordingId, Refusal};
pub use unsent::Unsent;

use self::{
    add::BUILT_IN_TAPS,
    frames::{Frame, FrameClock},
    taps::{Pass, Tap},
};
use super::wire::{self, Writer};
use crate::{RecordChannel, Recording};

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
    clock: FrameClock,
    /// The frame that ended before the pending tick, if one did.
    frame: Option<Frame>,
    buffer: Vec<u8>,
    /// The channels that have had a warning about a value that did not serialise.
    warned: HashSet<RecordChannel>,
}

pub(crate) fn begin_tick(world: &mut World) {
    let change_tick = world.increment_change_tick();
    if let Some(mut capture) = world.get_resource_mut::<Capture>() {
        capture.is_pending = true;
        capture.frame = capture.clock.begin_tick(change_tick);
        world.resource_mut::<Recording>().expect_late_records();
    }
}

/// Records the changes of the tick that began last, unless that has been done.
pub(crate) fn end_tick(world: &mut World) {
    if world.get_resource::<Capture>().is_some_and(|capture| capture.is_pending) {
        with_resources(world, Capture::record_changes);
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

/// Notes when a frame has ended, for a game whose ticks are the fixed schedule's.
pub(crate) fn note_frame_time(world: &mut World) {
    let overstep = world.get_resource::<Time<Fixed>>().map(Time::overstep_fraction_f64);
    if let Some((mut capture, overstep)) = world.get_resource_mut::<Capture>().zip(overstep) {
        capture.clock.end_frame(overstep);
    }
}

/// Continues a paused recording. `entities` are those that may have been spawned, changed or despawned meanwhile.
pub(crate) fn resume(world: &mut World, entities: &[Entity]) {
    with_resources(world, |capture, world, noted, recording| {
        capture.take_messages(world, None);
        if !capture.taps.is_empty() && recording.is_active() {
            for entity in entities {
                let exists = world.get_entity(*entity).is_ok();
                if exists { noted.spawned.push(*entity) } else { noted.removed[0].push(*entity) }
            }
        }
    });
}

/// Adds the whole state to the keyframe that is being made.
pub(crate) fn add_keyframe_parts(world: &mut World) {
    with_resources(world, Capture::put_parts);
}

/// Whether the demo holds entities, which it does once a type that is part of the state is registered.
pub(crate) fn records_entities(world: &World) -> bool {
    world.get_resource::<Capture>().is_some_and(|capture| !capture.taps.is_empty())
}

/// Whether any entity, marked or not, has a registered component.
pub(crate) fn has_registered_components(world: &World) -> bool {
    let taps = world.get_resource::<Capture>().map_or(&[][..], |capture| &capture.taps);
    taps.iter().skip(BUILT_IN_TAPS).any(|(_, tap)| tap.is_on_any_entity(world))
}

/// Runs `work` with the capture's resources taken out of the world. It does nothing if no type is registered.
fn with_resources(world: &mut World, work: impl FnOnce(&mut Capture, &mut World, &mut Noted, &mut Recording)) {
    // Taking a resource out applies the pending commands, whose observers need these resources.
    world.flush();
    world.try_resource_scope(|world, mut capture: Mut<Capture>| {
        world.try_resource_scope(|world, mut recording: Mut<Recording>| {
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

    /// Notes what an entity that is being despawned has changed since the last capture, which would never see it.
    fn note_despawn(&self, world: &World, entity: Entity, noted: &mut Noted) {
        noted.despawning = Some(entity);
        let Some((_, Some(since))) = self.progress(world.resource()) else { return };
        for (number, (channel, tap)) in self.taps.iter().enumerate().skip(BUILT_IN_TAPS) {
            let start = noted.payloads.len();
            match tap.last_value(world, entity, since, &mut noted.payloads) {
                Some(Ok(())) => noted.last_values.push((number, entity, start..noted.payloads.len())),
                Some(Err(cause)) => noted.failure(*channel, cause),
                None => {}
            }
        }
    }

    fn record_changes(&mut self, world: &mut World, noted: &mut Noted, recording: &mut Recording) {
        self.is_pending = false;
        let frame = self.frame.take();
        self.take_messages(world, recording.is_active().then_some(noted));
        // Before a recording's first tick there is nowhere to record, and its first capture will write the whole state.
        let has_tick = recording.recorder().is_some_and(|recorder| recorder.tick().is_some());
        let Some((id, since)) = self.progress(recording).filter(|_| has_tick) else { return noted.clear() };
        noted.sort_and_dedup();
        self.taps.iter_mut().for_each(|(_, tap)| tap.prepare(world, noted, since.is_none()));
        let now = world.increment_change_tick();
        if since.is_some() && !noted.despawned().is_empty() {
            self.record_last_changes(world, noted, recording);
        }
        for ((channel, tap), removed) in self.taps.iter_mut().zip(&noted.removed) {
            let mut emit = |payload: &[u8]| recording.record(*channel, payload);
            let mut out = Writer::new(&mut self.buffer, &mut emit);
            match since {
                Some(since) => tap.changes(&Pass { world, since, now, frame, noted, removed }, &mut out),
                None => tap.state(world, true, &mut out),
            }
            let Writer { failure, remarks, .. } = out;
            if let Some(cause) = failure {
                note_loss(*channel, &cause, &mut self.warned, recording);
            }
            wire::write_remarks(*channel, remarks, |channel, payload| recording.record(channel, payload));
        }
        #[cfg(feature = "reflect")]
        super::assets::record_changes(world, recording, now, since.is_none());
        for (channel, payload) in noted.messages() {
            match payload {
                Ok(payload) => recording.record(channel, payload),
                Err(cause) => note_loss(channel, cause, &mut self.warned, recording),
            }
        }
        noted.marks.iter().for_each(|mark| recording.mark(mark));
        noted.clear();
        self.recorded = Some((id, now));
    }

    /// Records what despawned entities lost and changed. It comes before the despawns, after which playback would
    /// ignore it.
    fn record_last_changes(&mut self, world: &World, noted: &Noted, recording: &mut Recording) {
        // An entity that came and went between two captures is not in the demo at all.
        let is_gone =
            |entity: &Entity| world.get_entity(*entity).is_err() && noted.spawned.binary_search(entity).is_err();
        for (number, (channel, _)) in self.taps.iter().enumerate().skip(BUILT_IN_TAPS) {
            let mut emit = |payload: &[u8]| recording.record(*channel, payload);
            let mut out = Writer::new(&mut self.buffer, &mut emit);
            out.remove(noted.removed[number].iter().filter(|entity| is_gone(entity)).map(|entity| entity.to_bits()));
            for (_, entity, range) in
                noted.last_values.iter().filter(|(tap, entity, _)| *tap == number && is_gone(entity))
            {
                out.set_with(entity.to_bits(), |bytes| {
                    bytes.extend_from_slice(&noted.payloads[range.clone()]);
                    Ok(())
                });
            }
            out.end_list();
        }
    }

    fn put_parts(&mut self, world: &mut World, noted: &mut Noted, recording: &mut Recording) {
        let Some((id, since)) = self.progress(recording).filter(|_| !self.taps.is_empty()) else { return };
        self.taps.iter_mut().for_each(|(_, tap)| tap.prepare(world, noted, since.is_none()));
        for (channel, tap) in &mut self.taps {
            let mut emit = |payload: &[u8]| recording.put_part(*channel, payload);
            let mut out = Writer::new(&mut self.buffer, &mut emit);
            tap.state(world, since.is_none(), &mut out);
            let Writer { failure, remarks, .. } = out;
            // Note a failure only in a recording's first state. After that, the value left its gap on the tick when it
            // changed.
            if let Some(cause) = failure.filter(|_| since.is_none()) {
                noted.failure(*channel, cause);
            }
            wire::write_remarks(*channel, remarks, |channel, payload| recording.put_part(channel, payload));
        }
        #[cfg(feature = "reflect")]
        super::assets::put_parts(world, recording, since.is_none());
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
