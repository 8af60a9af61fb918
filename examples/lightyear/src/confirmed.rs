//! Records a client that predicts and rolls back: only the ticks and the values that the server has confirmed.
//!
//! The demo has the same names as the server's, so the same viewer plays both.

use bevy::prelude::*;
use bevy_replicon::client::ServerUpdateTick;
use bevy_tickreel::{AdvanceRecording, prelude::*};
use lightyear::prelude::*;
use serde::{Deserialize, Serialize};

use crate::protocol::{Coin, Collected, Player, Position, Score};

/// The server's last value of a component that the client may be predicting. It is stored exactly as `C` is.
#[derive(Component, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Confirmed<C>(C);

/// Records each entity that the client receives, on the server's tick numbers.
pub fn record_client(app: &mut App) {
    app.add_plugins(RecordPlugin::with_game_ticks());
    app.record_component::<Player>("player").record_component::<Coin>("coin");
    app.record_component::<Confirmed<Position>>("position").record_component::<Score>("score");
    app.record_message::<Collected>("collected");
    app.register_required_components::<Remote, Recorded>();
    app.add_systems(Update, (copy_confirmed::<Position>, begin_confirmed_tick).chain());
}

/// A predicted entity has the server's values in its history. Any other entity has them in the component itself.
fn copy_confirmed<C: Component + Clone + PartialEq>(
    entities: Query<(Entity, Option<&C>, Option<&ConfirmedHistory<C>>, Option<&Confirmed<C>>), With<Remote>>,
    mut commands: Commands,
) {
    for (entity, shown, history, copy) in &entities {
        let value = history.map_or(shown, |history| history.newest_present().map(|(_, value)| value));
        if value == copy.map(|copy| &copy.0) {
            continue;
        }
        match value {
            Some(value) => commands.entity(entity).insert(Confirmed(value.clone())),
            None => commands.entity(entity).remove::<Confirmed<C>>(),
        };
    }
}

/// Begins a tick of the demo when the client has all of a new server tick, and nothing of a later one.
fn begin_confirmed_tick(
    checkpoints: Res<ReplicationCheckpointMap>,
    updates: Res<ServerUpdateTick>,
    mutations: Res<ServerMutateTicks>,
    mut recorded: Local<Option<Tick>>,
    mut commands: Commands,
) {
    let Some(confirmed) = checkpoints.last_confirmed_checkpoint() else { return };
    // A tick can take several packets. If only some have arrived, the world is a mix of two ticks.
    let is_mixed = updates.is_newer(confirmed.replicon_tick) || mutations.last_tick().is_newer(confirmed.replicon_tick);
    if !is_mixed && *recorded != Some(confirmed.tick) {
        *recorded = Some(confirmed.tick);
        commands.queue(AdvanceRecording(confirmed.tick.0.into()));
    }
}
