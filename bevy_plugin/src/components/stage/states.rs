//! Playing a recorded `States` type: the demo holds the game in its state.

use bevy::{
    prelude::*,
    state::state::{FreelyMutableState, StateTransitionSystems},
};

use super::Scene;
use crate::{Codec, components::wire::Decoded};

/// The playback of one state type.
pub trait StateRole: Send + Sync {
    /// Remembers the game's own state, unless that is remembered already.
    fn remember(&mut self, world: &World);

    /// Holds the game in this state from the next transition on. `None` leaves the state to the game.
    fn hold(&mut self, scene: &mut Scene, bytes: Option<&[u8]>) -> Decoded<()>;

    /// Holds the game in the state that it had before the demo.
    fn hold_own(&mut self, world: &mut World);

    /// Leaves the state to the game again.
    fn release(&mut self, world: &mut World);

    /// Whether the game is in another state than the one it is held in.
    fn is_pending(&self, world: &World) -> bool;
}

/// The state that the game is held in.
#[derive(Resource)]
struct Held<S: FreelyMutableState>(S);

pub struct Holder<S> {
    codec: Codec<S>,
    /// `Some` once the game's own state is remembered. A sub-state may have had none.
    own: Option<Option<S>>,
    has_system: bool,
}

impl<S: FreelyMutableState> Holder<S> {
    pub fn new(codec: Codec<S>) -> Self {
        Self { codec, own: None, has_system: false }
    }

    fn set(&mut self, world: &mut World, state: Option<S>) {
        let Some(state) = state else { return drop(world.remove_resource::<Held<S>>()) };
        world.insert_resource(Held(state));
        // Add the system only now: if the schedule existed before `StatesPlugin`, that would not set it up.
        if !self.has_system {
            let system = steer::<S>.before(StateTransitionSystems::DependentTransitions);
            let added = world.try_schedule_scope(StateTransition, |_, schedule| _ = schedule.add_systems(system));
            self.has_system = added.is_ok();
        }
    }
}

impl<S: FreelyMutableState> StateRole for Holder<S> {
    fn remember(&mut self, world: &World) {
        self.own.get_or_insert_with(|| world.get_resource::<State<S>>().map(|state| state.get().clone()));
    }

    fn hold(&mut self, scene: &mut Scene, bytes: Option<&[u8]>) -> Decoded<()> {
        let state = bytes.map(|bytes| self.codec.read(bytes, scene)).transpose();
        self.set(scene.world, state.clone().ok().flatten());
        state.map(drop)
    }

    fn hold_own(&mut self, world: &mut World) {
        let own = self.own.take().flatten();
        self.set(world, own);
    }

    fn release(&mut self, world: &mut World) {
        // A demo that is closed from `OnEnter` or `OnExit` cannot run another transition, so that is left to the next.
        let is_pending = self.is_pending(world);
        if let Some(Held(own)) = world.remove_resource::<Held<S>>().filter(|_| is_pending)
            && let Some(mut next) = world.get_resource_mut::<NextState<S>>()
        {
            NextState::set(&mut next, own);
        }
    }

    fn is_pending(&self, world: &World) -> bool {
        let states = world.get_resource::<Held<S>>().zip(world.get_resource::<State<S>>());
        states.is_some_and(|(held, state)| *state.get() != held.0)
    }
}

/// Replaces whatever the game has asked for by the held state.
fn steer<S: FreelyMutableState>(
    held: Option<Res<Held<S>>>,
    state: Option<Res<State<S>>>,
    next: Option<ResMut<NextState<S>>>,
) {
    let Some((held, mut next)) = held.zip(next) else { return };
    if state.is_some_and(|state| *state.get() == held.0) {
        next.bypass_change_detection().reset();
    } else {
        NextState::set(&mut next, held.0.clone());
    }
}
