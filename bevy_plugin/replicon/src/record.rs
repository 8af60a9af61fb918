//! The server's plugin: a spectator that is never sent a packet, and a second one for keyframes.

mod channels;
mod history;
mod seat;

use bevy::{app::RunFixedMainLoopSystems, prelude::*};
use bevy_replicon::{
    prelude::*,
    server::server_tick::ServerTick,
    shared::backend::channels::{ClientChannel, ServerChannel},
};
use bevy_tickreel::{
    prelude::*,
    recorder::{Recorder, RecordingId},
};

use self::{channels::Channels, history::History, seat::Seat};
use crate::stream;

/// Where replicon has the index that acknowledges a mutate message. That is private to it, so a test watches over this.
const ACK_BYTES: std::ops::Range<usize> = 1..3;

/// Records all that replicon would send to one more client, while there is a recording and the server is running.
///
/// The app also needs `RepliconPlugins`, and a [`RecordPlugin`] or a `HostPlugin`.
#[derive(Debug, Default)]
pub struct RepliconRecordPlugin {
    audience: &'static str,
}

impl RepliconRecordPlugin {
    /// Sets who may see the stream, such as `staff` where the spectator is shown what players must not learn.
    #[must_use]
    pub fn with_audience(self, audience: &'static str) -> Self {
        Self { audience }
    }
}

/// Marks the recorder's clients. To replicon they are like any other, so give them no player and no seat.
///
/// One is there for as long as the recording, and a second comes for a frame or so before each keyframe. Treat them
/// alike: what a visibility filter shows to one, it must show to the other.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct VirtualClient;

#[derive(Resource)]
struct Tap {
    spectator: Seat,
    /// A newcomer is sent the whole world, which is what a keyframe needs.
    newcomer: Seat,
    /// The recording that the spectator is there for.
    recording: Option<RecordingId>,
    /// The spectator has connected afresh, and the demo has not been told.
    is_new: bool,
    history: History,
    /// A newcomer has been for the coming keyframe.
    is_prepared: bool,
    /// The demo's tick at the latest send.
    sent_at: u64,
    channels: Channels,
}

impl Plugin for RepliconRecordPlugin {
    fn build(&self, app: &mut App) {
        let tap = Tap {
            spectator: Seat::new(app.world_mut()),
            newcomer: Seat::new(app.world_mut()),
            recording: None,
            is_new: false,
            history: History::default(),
            is_prepared: false,
            sent_at: 0,
            channels: Channels::new(self.audience),
        };
        app.insert_resource(tap)
            // After the frame's state transitions, and before its first tick.
            .add_systems(RunFixedMainLoop, attend.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop))
            // Again, for a recording that has started since.
            .add_systems(
                PostUpdate,
                (attend, outrank_priorities).chain().after(ServerSystems::IncrementTick).before(ServerSystems::Send),
            )
            .add_systems(PostUpdate, collect.after(ServerSystems::Send).before(ServerSystems::SendPackets))
            .add_systems(RecordKeyframe, put_parts);
    }
}

type Seated<'w, 's> = Query<'w, 's, (), (With<VirtualClient>, With<ConnectedClient>)>;

fn attend(
    mut commands: Commands,
    mut tap: ResMut<Tap>,
    mut recording: ResMut<Recording>,
    state: Res<State<ServerState>>,
    seated: Seated,
) {
    recording.expect_late_records();
    let id = recording.recorder().map(|recorder| recorder.header().recording_id());
    // A new recording must hold nothing of the one before.
    let is_other = std::mem::replace(&mut tap.recording, id) != id;
    if is_other {
        tap.spectator.leave(&mut commands);
        tap.newcomer.leave(&mut commands);
        tap.history.clear();
    }
    if id.is_some() && (is_other || !seated.contains(tap.spectator.entity())) && *state == ServerState::Running {
        tap.spectator.take(&mut commands);
        tap.is_new = true;
    }
}

/// A priority saves bandwidth by leaving a client behind, and a keyframe would not be as far behind as the stream.
fn outrank_priorities(
    tap: Res<Tap>,
    mut clients: Query<&mut PriorityMap>,
    ranked: Query<Entity, (With<ReplicatePriority>, With<Replicated>)>,
) {
    let Ok(mut priorities) = clients.get_mut(tap.spectator.entity()) else { return };
    priorities.extend(ranked.iter().map(|entity| (entity, 1.0)));
}

/// Takes both clients' messages away from the backend.
fn collect(
    mut commands: Commands,
    mut tap: ResMut<Tap>,
    mut messages: ResMut<ServerMessages>,
    mut recording: ResMut<Recording>,
    server_tick: Res<ServerTick>,
    protocol: Res<ProtocolHash>,
    seated: Seated,
) {
    let Tap { spectator, newcomer, is_new, history, is_prepared, sent_at, channels, .. } = &mut *tap;
    let (mut sent, mut snapshot) = (Vec::new(), None);
    messages.retain_sent(|(client, channel, message)| {
        if *client == spectator.entity() {
            sent.push((*channel, message.clone()));
        } else if *client == newcomer.entity() && *channel == usize::from(ServerChannel::Updates) {
            snapshot = Some(message.clone());
        }
        *client != spectator.entity() && *client != newcomer.entity()
    });
    // What comes before the first tick reaches the demo in its first keyframe.
    let tick = recording.recorder().and_then(Recorder::tick);
    let mut recorder = recording.recorder_mut().filter(|_| tick.is_some());
    if std::mem::take(is_new) && !history.is_empty() {
        history.clear();
        recorder.iter_mut().for_each(|recorder| channels.record(recorder, None, &stream::connect_payload(&protocol)));
    }
    for (channel, message) in sent {
        if let Some(ack) = message.get(ACK_BYTES).filter(|_| channel == usize::from(ServerChannel::Mutations)) {
            messages.insert_received(spectator.entity(), ClientChannel::MutationAcks, message.slice_ref(ack));
        }
        recorder.iter_mut().for_each(|recorder| channels.record(recorder, Some(channel), &message));
        history.push(channel, message);
    }
    if !server_tick.is_changed() || !seated.contains(spectator.entity()) {
        return;
    }

    let tick = tick.unwrap_or(0);
    let stride = tick.saturating_sub(std::mem::replace(sent_at, tick)).max(1);
    if seated.contains(newcomer.entity()) {
        history.start_over(snapshot);
        return newcomer.leave(&mut commands);
    }
    // The newcomer is served by the next send, and one more is allowed for uneven frames.
    let is_due = !*is_prepared && recording.is_keyframe_due_within(stride.saturating_mul(3));
    if is_due || history.is_long() {
        *is_prepared |= is_due;
        newcomer.take(&mut commands);
    }
}

fn put_parts(mut tap: ResMut<Tap>, protocol: Res<ProtocolHash>, mut parts: KeyframeParts) {
    let Tap { recording, history, is_prepared, channels, .. } = &mut *tap;
    *is_prepared = false;
    if parts.recorder_mut().map(|recorder| recorder.header().recording_id()) != *recording {
        history.clear();
    }
    channels.put(&mut parts, None, &stream::connect_payload(&protocol));
    for (channel, message) in history.messages() {
        channels.put(&mut parts, Some(*channel), message);
    }
}
