//! Hides the viewer's entities from the game's queries, so that a `Single<&mut Text>` still finds one text.
//!
//! [`Own`] is a disabling component: a query that does not name it skips its entities. Bevy adds that filter when a
//! query is created, and a system creates its queries once. So the filter is taken out of force while the systems that
//! must see the controls are initialised, and is in force for all others.
//!
//! Inside a game, [`ViewerStage`] is a disabling component too, since the stage is there while the game is played. In a
//! program that only shows demos it is an ordinary node, which that program may look up with any query.

use bevy::{
    camera::{CameraUpdateSystems, visibility::VisibilitySystems},
    ecs::{
        entity::EntityHashSet,
        entity_disabling::DefaultQueryFilters,
        schedule::{InternedSystemSet, NodeId, ScheduleLabel},
    },
    picking::PickingSystems,
    prelude::*,
    text::{detect_text_needs_rerender, load_font_assets_into_font_collection},
    ui::{UiSystems, picking_backend::ui_picking},
};

use crate::{
    presence::Presence,
    schedule::{BeforeLast, ViewerSystems},
    state::ViewerStage,
};

/// On every entity of the viewer's, except the stage. Children of such an entity get it too.
#[derive(Component)]
pub(crate) struct Own;

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(adopt)
        .add_systems(PreStartup, show_to_bevy)
        .add_systems(First, hide)
        .add_systems(BeforeLast, show_to_renderer);
}

/// A stretch of code in which new queries and observers see the viewer's entities.
#[must_use]
pub(crate) struct OwnScope {
    observers_before: EntityHashSet,
}

impl OwnScope {
    pub fn begin(world: &mut World) -> Self {
        set_hidden(world, false);
        Self { observers_before: observers(world) }
    }

    /// Hides the viewer's entities again, and with them the observers that were added since `begin`.
    pub fn end(self, world: &mut World) {
        world.flush();
        for observer in observers(world).difference(&self.observers_before) {
            world.entity_mut(*observer).insert(Own);
        }
        hide(world);
    }
}

fn observers(world: &mut World) -> EntityHashSet {
    world.query_filtered::<Entity, With<Observer>>().iter(world).collect()
}

fn hide(world: &mut World) {
    set_hidden(world, true);
}

/// Decides whether the queries that are created from now on skip the viewer's entities.
fn set_hidden(world: &mut World, hidden: bool) {
    let is_in_game = world.get_resource::<Presence>().is_some_and(|presence| presence.in_game);
    let both = [world.register_component::<Own>(), world.register_component::<ViewerStage>()];
    let own = if is_in_game { &both[..] } else { &both[..1] };
    let Some(mut filters) = world.get_resource_mut::<DefaultQueryFilters>() else { return };
    // A component cannot be unregistered, so the list is built anew.
    let before = std::mem::replace(&mut *filters, DefaultQueryFilters::empty());
    before.disabling_ids().filter(|id| !own.contains(id)).for_each(|id| filters.register_disabling_component(id));
    if hidden {
        own.iter().for_each(|id| filters.register_disabling_component(*id));
    }
}

/// Initialises the systems that update, lay out and pick the controls, so that they see them.
///
/// `UiSystems::Prepare` is left out, or Bevy would move the game's UI to the viewer's camera. `ui::camera` does its work
/// for the controls.
fn show_to_bevy(world: &mut World) {
    let scope = OwnScope::begin(world);
    let picking = [UiSystems::Focus.intern(), ui_picking.into_system_set().intern(), PickingSystems::Hover.intern()];
    initialise(world, PreUpdate, &picking);
    initialise(world, Update, &[ViewerSystems::Input.intern(), ViewerSystems::Show.intern()]);
    let layout = [
        CameraUpdateSystems.intern(),
        load_font_assets_into_font_collection.into_system_set().intern(),
        detect_text_needs_rerender.into_system_set().intern(),
        UiSystems::Propagate.intern(),
        UiSystems::Content.intern(),
        UiSystems::Layout.intern(),
        UiSystems::PostLayout.intern(),
        UiSystems::Stack.intern(),
        VisibilitySystems::VisibilityPropagate.intern(),
    ];
    initialise(world, PostUpdate, &layout);
    scope.end(world);
}

/// Initialises the systems in these sets and in their subsets. They keep their queries when the schedule, on its first
/// run, initialises all of its systems.
fn initialise(world: &mut World, schedule: impl ScheduleLabel, sets: &[InternedSystemSet]) {
    world.schedule_scope(schedule, |world, schedule| {
        let graph = schedule.graph_mut();
        let mut left: Vec<_> = sets.iter().filter_map(|set| graph.system_sets.get_key(*set)).map(NodeId::Set).collect();
        while let Some(node) = left.pop() {
            left.extend(graph.hierarchy().graph().neighbors(node));
            if let Some(system) = node.as_system().and_then(|key| graph.systems.get_mut(key)) {
                system.initialize(world);
            }
        }
    });
}

/// Shows the viewer's entities to the queries that are created from here until the next frame. The renderer creates
/// its queries then.
fn show_to_renderer(world: &mut World) {
    // The game's systems in `Last` would otherwise be initialised after this one, and see the controls.
    world.schedule_scope(Last, |world, last| last.graph_mut().initialize(world));
    set_hidden(world, false);
}

/// Makes a node that was added below one of the viewer's its own too, with the node's descendants.
fn adopt(
    added: On<Insert, ChildOf>,
    parents: Query<&ChildOf, Without<ViewerStage>>,
    own: Query<(), With<Own>>,
    children: Query<&Children>,
    mut commands: Commands,
) {
    if !parents.get(added.entity).is_ok_and(|child_of| own.contains(child_of.parent())) {
        return;
    }
    for node in std::iter::once(added.entity).chain(children.iter_descendants(added.entity)) {
        // The default `Pickable` changes nothing, unless the game has set `UiPickingSettings::require_markers`.
        commands.entity(node).try_insert_if_new((Own, Pickable::default()));
    }
}
