//! The server's plugin, which records through two virtual clients.
//!
//! The spectator stays connected, and its messages are recorded in place of being sent. The newcomer connects shortly
//! before each keyframe, only so that replicon sends it a snapshot of the whole world.

mod channels;
mod hidden;
mod history;
mod slot;
mod warnings;

use bevy::{app::RunFixedMainLoopSystems, ecs::system::SystemChangeTick, prelude::*};
use bevy_replicon::{
    prelude::*,
    server::{server_tick::ServerTick, visibility::client_visibility::ClientVisibility},
    shared::backend::channels::{ClientChannel, ServerChannel},
};
use bevy_tickreel::{
    adapter::{LeavingReplay, Unsent, is_replay_on},
    prelude::*,
    recorder::{Recorder, RecordingId},
};

use self::{channels::Channels, history::History, slot::ClientSlot};
use crate::{
    protocol::{self, Outline},
    stream,
};

/// Where a mutate message has the index that acknowledges it. That layout is private to replicon, so a test checks it.
const ACK_BYTES: std::ops::Range<usize> = 1..3;

/// Records all that replicon would send to one more client, while there is a recording and the server is running.
///
/// The app also needs `RepliconPlugins`, and a [`RecordPlugin`] or a `HostPlugin`.
#[derive(Debug, Default)]
pub struct RepliconRecordPlugin {
    audience: &'static str,
    sees_everything: bool,
    hides_clients: Option<bool>,
}

impl RepliconRecordPlugin {
    /// Sets who may see the stream, such as `staff` where the spectator is shown what players must not learn.
    #[must_use]
    pub fn with_audience(self, audience: &'static str) -> Self {
        Self { audience, ..self }
    }

    /// Lets the spectator see through all visibility filters, and through what the game hides with
    /// `ClientVisibility::set`. The demo then holds what players must not learn, so consider
    /// [`with_audience`](Self::with_audience).
    #[must_use]
    pub fn see_everything(self) -> Self {
        Self { sees_everything: true, ..self }
    }

    /// Sets whether the virtual clients are hidden from the game's observers and queries of `ConnectedClient` and
    /// `AuthorizedClient`.
    ///
    /// By default they are hidden, unless the game may need to meet them to give them their rights. That is so if one of
    /// its observers or required components names [`VirtualClient`], or if it has visibility filters and the plugin does
    /// not [`see_everything`](Self::see_everything).
    #[must_use]
    pub fn with_hidden_clients(self, is_hidden: bool) -> Self {
        Self { hides_clients: Some(is_hidden), ..self }
    }
}

/// Marks the recorder's virtual clients. Visibility filters look for their client components on these entities.
///
/// One is connected for as long as the recording runs, and a second for a frame or so before each keyframe. Treat them
/// alike: what a visibility filter shows to one, it must show to the other.
///
/// Unless they are [hidden](RepliconRecordPlugin::with_hidden_clients), each is also a `ConnectedClient` and an
/// `AuthorizedClient`, and the game must not give it a player or count it.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct VirtualClient;

#[derive(Resource)]
struct Tap {
    /// The client whose messages are recorded.
    spectator: ClientSlot,
    /// The client that connects briefly to be sent the whole world, which is what a keyframe needs.
    newcomer: ClientSlot,
    /// The recording that the spectator was connected for.
    recording: Option<RecordingId>,
    /// Whether the spectator has just connected, and the demo has no record of that yet.
    is_new: bool,
    history: History,
    /// Whether a snapshot for the next keyframe has been requested.
    is_prepared: bool,
    /// The demo's tick when replicon last sent.
    sent_at: u64,
    channels: Channels,
    outline: Outline,
    /// Whether there has been a keyframe since the outline was last recorded.
    owes_outline: bool,
}

impl Plugin for RepliconRecordPlugin {
    fn build(&self, app: &mut App) {
        let tap = Tap {
            spectator: ClientSlot::new(app.world_mut()),
            newcomer: ClientSlot::new(app.world_mut()),
            recording: None,
            is_new: false,
            history: History::default(),
            is_prepared: false,
            sent_at: 0,
            channels: Channels::new(self.audience),
            outline: default(),
            owes_outline: false,
        };
        let sees_everything = self.sees_everything;
        app.insert_resource(tap)
            .init_resource::<Unsent>()
            .add_systems(RunFixedMainLoop, note_ticks_begin.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop))
            .add_systems(PostUpdate, note_sent.run_if(resource_changed::<ServerTick>).after(ServerSystems::Send))
            // After the frame's state transitions, and before its first tick.
            .add_systems(
                RunFixedMainLoop,
                connect_spectator.run_if(is_live).in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
            )
            // Run it again, for a recording that has started since then.
            .add_systems(
                PostUpdate,
                (connect_spectator.run_if(is_live), override_priorities, lift_filters.run_if(move || sees_everything))
                    .chain()
                    .in_set(Prepare)
                    .after(ServerSystems::IncrementTick)
                    .before(ServerSystems::Send),
            )
            .add_systems(
                PostUpdate,
                collect.in_set(Collect).after(ServerSystems::Send).before(ServerSystems::SendPackets),
            )
            .add_systems(
                PostUpdate,
                (warnings::not_running.run_if(is_live), warnings::seated, warnings::blind).after(collect),
            )
            .add_systems(RecordKeyframe, put_parts)
            // A replay borrows the game's entities while replicon is idle, so start from a new snapshot after it.
            .add_observer(|_: On<LeavingReplay>, commands: Commands, tap: Res<Tap>| disconnect(commands, tap));
    }

    // Use `cleanup`, because the game's registrations and replicon's systems are complete only then.
    fn cleanup(&self, app: &mut App) {
        let world = app.world_mut();
        let outline = protocol::outline(world);
        world.resource_mut::<Tap>().outline = outline;
        // No system is initialized yet, so only an observer or a required component can have registered the marker.
        let is_expected = world.component_id::<VirtualClient>().is_some();
        if !self.hides_clients.unwrap_or_else(|| !is_expected && (self.sees_everything || !hidden::has_filters(world)))
        {
            return;
        }
        hidden::set_up(world);
        let reveal = |world: &mut World| connections(world).for_each(|it| it.reveal(world));
        let conceal = |world: &mut World| connections(world).for_each(|it| it.conceal(world));
        app.add_systems(PostUpdate, reveal.after(Prepare).before(ServerSystems::Send))
            .add_systems(PostUpdate, conceal.after(ServerSystems::Send).before(collect))
            // Replicon despawns its clients when the server stops, but does not see these.
            .add_systems(OnExit(ServerState::Running), disconnect);
        if self.audience.is_empty() && !self.sees_everything {
            app.add_systems(PostUpdate, warnings::sees_secrets.after(collect));
        }
    }
}

/// The systems that get the virtual clients ready for replicon's sending.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Prepare;

/// The system that takes the virtual clients' messages out of those that are to be sent.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Collect;

type Connected<'w, 's> = Query<'w, 's, (), With<VirtualClient>>;

/// Whether the live game is running. During a replay its recording seems to be gone, but is only paused.
fn is_live(world: &World) -> bool {
    !is_replay_on(world)
}

/// The hidden connections of the clients that are connected.
fn connections(world: &World) -> impl Iterator<Item = hidden::Connection> + use<> {
    let tap = world.resource::<Tap>();
    let connected = |slot: &ClientSlot| world.get::<VirtualClient>(slot.entity()).map(|_| slot.connection());
    [&tap.spectator, &tap.newcomer].map(connected).into_iter().flatten()
}

fn disconnect(mut commands: Commands, tap: Res<Tap>) {
    tap.spectator.disconnect(&mut commands);
    tap.newcomer.disconnect(&mut commands);
}

fn note_ticks_begin(now: SystemChangeTick, mut unsent: ResMut<Unsent>) {
    unsent.ticks_began = now.this_run();
}

fn note_sent(now: SystemChangeTick, mut unsent: ResMut<Unsent>) {
    unsent.sent = now.this_run();
}

/// Forgets what has been hidden from the virtual clients since the last frame.
fn lift_filters(clients: Query<&mut ClientVisibility, With<VirtualClient>>) {
    for mut visibility in clients {
        *visibility = default();
    }
}

/// Keeps the spectator connected while there is a recording and the server is running.
fn connect_spectator(
    mut commands: Commands,
    mut tap: ResMut<Tap>,
    mut recording: ResMut<Recording>,
    state: Res<State<ServerState>>,
    connected: Connected,
) {
    recording.expect_late_records();
    let id = recording.recorder().map(|recorder| recorder.header().recording_id());
    // A new recording must hold nothing of the one before.
    let is_other = std::mem::replace(&mut tap.recording, id) != id;
    if is_other {
        tap.spectator.disconnect(&mut commands);
        tap.newcomer.disconnect(&mut commands);
        tap.history.clear();
    }
    if id.is_some() && (is_other || !connected.contains(tap.spectator.entity())) && *state == ServerState::Running {
        tap.spectator.connect(&mut commands);
        tap.is_new = true;
    }
}

/// Gives every entity full priority for the spectator. A lower priority lets a client's values lag, while a keyframe's
/// snapshot has the current ones, so a seek would differ from playing.
fn override_priorities(
    tap: Res<Tap>,
    mut clients: Query<&mut PriorityMap>,
    ranked: Query<Entity, (With<ReplicatePriority>, With<Replicated>)>,
) {
    let Ok(mut priorities) = clients.get_mut(tap.spectator.entity()) else { return };
    priorities.extend(ranked.iter().map(|entity| (entity, 1.0)));
}

/// Takes the virtual clients' messages before the backend can send them, records the spectator's, and schedules
/// snapshots.
fn collect(
    mut commands: Commands,
    mut tap: ResMut<Tap>,
    mut messages: ResMut<ServerMessages>,
    mut recording: ResMut<Recording>,
    server_tick: Res<ServerTick>,
    protocol: Res<ProtocolHash>,
    connected: Connected,
) {
    let Tap { spectator, newcomer, is_new, history, is_prepared, sent_at, channels, outline, owes_outline, .. } =
        &mut *tap;
    let (mut sent, mut snapshot) = (Vec::new(), None);
    messages.retain_sent(|(client, channel, message)| {
        if spectator.is(*client) {
            sent.push((*channel, message.clone()));
        } else if newcomer.is(*client) && *channel == usize::from(ServerChannel::Updates) {
            snapshot = Some(message.clone());
        }
        !spectator.is(*client) && !newcomer.is(*client)
    });
    // Messages from before the first tick are not recorded here. They reach the demo in its first keyframe.
    let tick = recording.recorder().and_then(Recorder::tick);
    let mut recorder = recording.recorder_mut().filter(|_| tick.is_some());
    if let Some(recorder) = &mut recorder
        && std::mem::take(owes_outline)
    {
        channels.record_outline(recorder, outline.as_flattened());
    }
    // Wait for the snapshot, so that the demo has no tick with an empty world before it.
    if server_tick.is_changed() && std::mem::take(is_new) && !history.is_empty() {
        history.clear();
        if let Some(recorder) = &mut recorder {
            channels.record(recorder, None, &stream::connect_payload(&protocol));
        }
    }
    for (channel, message) in sent {
        // Acknowledge each mutation at once, as a client without packet loss would.
        if let Some(ack) = message.get(ACK_BYTES).filter(|_| channel == usize::from(ServerChannel::Mutations)) {
            messages.insert_received(spectator.entity(), ClientChannel::MutationAcks, message.slice_ref(ack));
        }
        if let Some(recorder) = &mut recorder {
            channels.record(recorder, Some(channel), &message);
        }
        history.push(channel, message);
    }
    if !server_tick.is_changed() || !connected.contains(spectator.entity()) {
        return;
    }

    let tick = tick.unwrap_or(0);
    let ticks_per_send = tick.saturating_sub(std::mem::replace(sent_at, tick)).max(1);
    if connected.contains(newcomer.entity()) {
        history.start_over(snapshot);
        return newcomer.disconnect(&mut commands);
    }
    // Look three sends ahead: the newcomer gets its snapshot in the next send, and the rest allows for uneven frames.
    let is_due = !*is_prepared && recording.is_keyframe_due_within(ticks_per_send.saturating_mul(3));
    if is_due || history.is_long() {
        *is_prepared |= is_due;
        newcomer.connect(&mut commands);
    }
}

/// Writes a keyframe: a new connection, and the messages that bring an empty client to the spectator's state.
fn put_parts(mut tap: ResMut<Tap>, protocol: Res<ProtocolHash>, mut parts: KeyframeParts) {
    let Tap { recording, history, is_prepared, channels, owes_outline, .. } = &mut *tap;
    *is_prepared = false;
    *owes_outline = true;
    if parts.recorder_mut().map(|recorder| recorder.header().recording_id()) != *recording {
        history.clear();
    }
    channels.put(&mut parts, None, &stream::connect_payload(&protocol));
    for (channel, message) in history.messages() {
        channels.put(&mut parts, Some(*channel), message);
    }
}
