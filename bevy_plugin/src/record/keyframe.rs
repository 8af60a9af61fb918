//! Beginning a tick, with a keyframe from any number of systems.

use bevy::{
    ecs::{schedule::ScheduleLabel, system::SystemParam},
    prelude::*,
};
use serde::Serialize;
use tickreel_recorder::{Keyframe, Recorder};

use super::checks;
use crate::{RecordChannel, Recording, components::capture, positions};

/// The schedule that runs at the start of a tick when a keyframe is due. Each of its systems adds its share of the
/// state through [`KeyframeParts`]. Parts play back in the order in which they were added, so chain systems that depend
/// on that.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordKeyframe;

/// The keyframe that [`RecordKeyframe`] is making. In any other schedule, parts that are put in are ignored.
#[derive(SystemParam)]
pub struct KeyframeParts<'w> {
    recording: ResMut<'w, Recording>,
}

impl KeyframeParts<'_> {
    /// Adds a part: state from **before** this tick's records.
    pub fn put(&mut self, channel: RecordChannel, state: impl AsRef<[u8]>) {
        self.recording.put_part(channel, state);
    }

    /// Adds a part as MessagePack with field names.
    pub fn put_value<T: Serialize + ?Sized>(&mut self, channel: RecordChannel, state: &T) {
        if let Some((id, keyframe)) = self.recording.channel_id(channel).zip(self.keyframe_mut()) {
            keyframe.put_value(id, state);
        }
    }

    /// The recorder, to declare a channel whose name is only known while running.
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.recording.recorder_mut()
    }

    /// The keyframe itself, for channels that were declared on the recorder.
    pub fn keyframe_mut(&mut self) -> Option<&mut Keyframe> {
        self.recording.keyframe.as_mut()
    }
}

/// A command that begins this tick, and first runs [`RecordKeyframe`] if a keyframe is due.
///
/// With [`RecordPlugin::with_game_ticks`](crate::RecordPlugin::with_game_ticks), queue it at the start of each tick,
/// from a system that is ordered before those that change the state.
#[derive(Clone, Copy, Debug)]
pub struct AdvanceRecording(pub u64);

impl Command for AdvanceRecording {
    type Out = ();

    fn apply(self, world: &mut World) {
        if world.resource::<Recording>().sink.is_paused {
            return;
        }
        checks::check_tick(world, self.0);
        capture::end_tick(world);
        positions::end_tick(world);
        let mut recording = world.resource_mut::<Recording>();
        recording.close_tick();
        recording.keyframe = recording.sink.due_keyframe(self.0);
        if recording.keyframe.is_some() {
            capture::add_keyframe_parts(world);
            world.run_schedule(RecordKeyframe);
        }
        world.resource_mut::<Recording>().advance(self.0);
        capture::begin_tick(world);
        positions::begin_tick(world);
    }
}
