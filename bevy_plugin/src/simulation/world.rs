//! A `World` as a `Simulation`.

use std::borrow::BorrowMut;

use bevy::{
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};
use serde::{Serialize, de::DeserializeOwned};
use tickreel_determinism::{GameError, Inputs, Simulation, StateParts};

/// The schedule that sets up the state before the first tick, from the [`Seed`]. It runs again before each keyframe is
/// loaded, so it must also despawn what an earlier run has left.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SimulationStart;

/// The schedule that plays one tick with the [`TickInputs`]. It runs on one thread, but systems that touch the same
/// data still need an explicit order, or another build may run them in a different one.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SimulationTick;

/// The seed that the match started from.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

/// The players' inputs. A server sets them before each tick, and a replay sets them from the demo.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct TickInputs(pub Inputs);

type Save = Box<dyn Fn(&mut World, &mut StateParts) + Send + Sync>;
type Load = Box<dyn Fn(&mut World, &StateParts) -> Result<(), GameError> + Send + Sync>;

#[derive(Resource, Default)]
struct Parts {
    state: Vec<(Save, Load)>,
    summary: Vec<Save>,
}

/// Adds a part of the saved state: `save` is a system that returns it, and `load` is a system that restores it.
///
/// A query's order is not part of the state, so sort entities by an id of the game's, here and wherever order matters.
pub fn add_state_part<T, M, N>(
    app: &mut App,
    name: &'static str,
    save: impl IntoSystem<(), T, M> + 'static,
    load: impl IntoSystem<In<T>, (), N> + 'static,
) where
    T: Serialize + DeserializeOwned + 'static,
{
    let world = app.world_mut();
    let (save, load) = (saver(world, name, save), world.register_system(load));
    let load: Load = Box::new(move |world, state| {
        Ok(world.run_system_with(load, state.value(name)?).map_err(|error| error.to_string())?)
    });
    world.get_resource_or_init::<Parts>().state.push((save, load));
}

/// Adds a part for checksums and comparisons to cover. If the game adds none, they cover the parts of the saved state.
pub fn add_summary_part<T: Serialize + 'static, M>(
    app: &mut App,
    name: &'static str,
    summarise: impl IntoSystem<(), T, M> + 'static,
) {
    let save = saver(app.world_mut(), name, summarise);
    app.world_mut().get_resource_or_init::<Parts>().summary.push(save);
}

fn saver<T: Serialize + 'static, M>(
    world: &mut World,
    name: &'static str,
    system: impl IntoSystem<(), T, M> + 'static,
) -> Save {
    let system = world.register_system(system);
    Box::new(move |world, state| match world.run_system(system) {
        Ok(value) => state.put_value(name, &value),
        Err(error) => state.fail(format_args!("the system for the part {name:?} cannot run: {error}")),
    })
}

/// A `World`, owned or borrowed, as a [`Simulation`]: for a [`SyncTest`](tickreel_determinism::SyncTest), an
/// [`InputPlayer`](tickreel_determinism::InputPlayer) or an audit.
#[derive(Debug)]
pub struct SimulatedWorld<W = World>(pub W);

impl SimulatedWorld {
    /// A new world with only the systems and state parts that the plugin `game` adds.
    pub fn new(game: impl Plugin) -> Self {
        let mut app = App::new();
        app.add_plugins(game).finish();
        app.cleanup();
        Self(std::mem::take(app.world_mut()))
    }
}

impl<W: BorrowMut<World>> SimulatedWorld<W> {
    fn with_parts<R: Default>(&mut self, work: impl FnOnce(&mut World, &Parts) -> R) -> R {
        self.0.borrow_mut().try_resource_scope(|world, parts: Mut<Parts>| work(world, &parts)).unwrap_or_default()
    }
}

impl<W: BorrowMut<World>> Simulation for SimulatedWorld<W> {
    fn start(&mut self, seed: u64) {
        let world = self.0.borrow_mut();
        world.init_resource::<TickInputs>();
        if !world.contains_resource::<Seed>() {
            let mut schedules = world.resource_mut::<Schedules>();
            schedules.entry(SimulationStart).set_executor(SingleThreadedExecutor::new());
            schedules.entry(SimulationTick).set_executor(SingleThreadedExecutor::new());
        }
        world.insert_resource(Seed(seed));
        world.run_schedule(SimulationStart);
    }

    fn step(&mut self, inputs: &Inputs) {
        let world = self.0.borrow_mut();
        world.resource_mut::<TickInputs>().map_unchanged(|all| &mut all.0).clone_from_if_neq(inputs);
        world.run_schedule(SimulationTick);
    }

    fn save(&mut self, state: &mut StateParts) {
        self.with_parts(|world, parts| parts.state.iter().for_each(|(save, _)| save(world, state)));
    }

    fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
        let failure = self.with_parts(|world, parts| parts.state.iter().find_map(|(_, load)| load(world, state).err()));
        failure.map_or(Ok(()), Err)
    }

    fn summarise(&mut self, state: &mut StateParts) {
        self.with_parts(|world, parts| match &parts.summary[..] {
            [] => parts.state.iter().for_each(|(save, _)| save(world, state)),
            summary => summary.iter().for_each(|save| save(world, state)),
        });
    }
}
