//! Checks for a server whose demo will be empty or wrong.

use std::time::Duration;

use bevy::prelude::*;

use crate::{RecordKeyframe, Recorded, Recording, components::capture, warning::warn_once};

/// How long a game has to spawn its first marked entity.
const GRACE: Duration = Duration::from_secs(3);
/// Looking for entities reads every archetype, so it is not done on every tick.
const TICKS_BETWEEN_CHECKS: u64 = 16;
/// A tick that goes back by less than this is a rollback. A counter that starts again goes back further, or to its start.
const ROLLBACK_MAX: Duration = Duration::from_secs(1);

const NOTHING_MARKED: &str = "the demo has no entities: components are registered, but no entity is marked; add \
    `Recorded` to the entities to record, for instance with `#[require(Recorded)]` on one of their components";
const NOTHING_REGISTERED: &str = "the demo has no entities: some are marked `Recorded`, but no type is registered; call \
    `record_component` or `record_visuals` in this app too";
const NOTHING_RECORDED: &str = "the demo is empty: nothing was recorded; register types with `record_component` or \
    `record_visuals`, and mark entities with `Recorded`";
const ROLLBACK: &str = "ticks are being simulated again, as in a rollback, so the demo holds predictions and will play \
    wrongly; record confirmed ticks only, with `RecordPlugin::with_game_ticks` and `AdvanceRecording`";

#[derive(Resource, Default)]
pub(super) struct Checks {
    /// Whether any entity has ever been marked.
    has_marked: bool,
    has_warned_of_entities: bool,
    /// How many ticks have been recorded.
    ticks: u64,
    /// The game's own number of the last tick.
    tick: Option<u64>,
    /// `Time<Fixed>` on the last tick.
    fixed_time: Duration,
}

pub(super) fn plugin(app: &mut App) {
    let has_marked = !capture::unfiltered::<(), With<Recorded>>(app.world_mut()).query(app.world()).is_empty();
    app.insert_resource(Checks { has_marked, ..default() })
        .add_observer(|_: On<Add, Recorded>, mut checks: ResMut<Checks>| checks.has_marked = true);
}

/// Checks that the fixed schedule has moved on since its last run.
pub(super) fn check_fixed_time(world: &mut World) {
    let now = world.resource::<Time<Fixed>>().elapsed();
    let before = std::mem::replace(&mut world.resource_mut::<Checks>().fixed_time, now);
    let time = world.resource::<Time<Fixed>>();
    // A clock that has only just started is a new one, or one that the game does not advance.
    if now <= before && now > time.delta() {
        warn_once(world, ROLLBACK);
    }
}

/// Checks a tick that is about to begin.
pub(super) fn check_tick(world: &mut World, tick: u64) {
    let Some(rate) = world.resource::<Recording>().recorder().map(|recorder| recorder.header().tick_rate()) else {
        return;
    };
    let mut checks = world.resource_mut::<Checks>();
    checks.ticks += 1;
    let is_check_due = rate.duration_of(checks.ticks) >= GRACE && checks.ticks.is_multiple_of(TICKS_BETWEEN_CHECKS);
    let back = checks.tick.replace(tick).and_then(|before| before.checked_sub(tick)).filter(|back| *back > 0);
    if back.is_some_and(|back| rate.duration_of(back) < ROLLBACK_MAX) && tick > 1 {
        warn_once(world, ROLLBACK);
    }
    if is_check_due {
        check_entities(world, false);
    }
}

/// Checks that the demo has entities, if the game seems to want them in it.
pub(super) fn check_entities(world: &mut World, is_ending: bool) {
    let checks = world.resource::<Checks>();
    if checks.has_warned_of_entities || checks.ticks == 0 {
        return;
    }
    let text = if checks.has_marked {
        (!capture::records_entities(world)).then_some(NOTHING_REGISTERED)
    } else if is_ending && is_unused(world) {
        Some(NOTHING_RECORDED)
    } else {
        // While a component would bring the marker along, the server may just be waiting for its first player.
        (capture::has_registered_components(world) && (is_ending || !is_required(world))).then_some(NOTHING_MARKED)
    };
    if let Some(text) = text {
        world.resource_mut::<Checks>().has_warned_of_entities = true;
        warn_once(world, text);
    }
}

/// Whether the game has recorded nothing in any way.
fn is_unused(world: &World) -> bool {
    let has_records = world.resource::<Recording>().recorder().is_none_or(|recorder| recorder.stats().records() > 0);
    let has_keyframes = world.resource::<Schedules>().get(RecordKeyframe).is_some_and(|it| it.systems_len() > 0);
    !has_records && !has_keyframes && !capture::records_entities(world)
}

/// Whether a component of the game's requires `Recorded`.
fn is_required(world: &World) -> bool {
    let (marker, tree) = (world.component_id::<Recorded>(), world.component_id::<crate::RecordedTree>());
    let mut others = world.components().iter_registered().filter(|info| Some(info.id()) != tree);
    others.any(|info| info.required_components().iter_ids().any(|id| Some(id) == marker))
}
