//! Presses, clicks, drags and scrolling on the controls.
//!
//! The controls are taken out of Bevy's `HoverMap` and get events of their own, so that a game's global
//! `On<Pointer<Click>>` observer does not run for them.

use bevy::{
    input::mouse::MouseScrollUnit,
    picking::{
        PickingSystems,
        events::pointer_events,
        hover::{HoverMap, update_is_hovered},
        pointer::{PointerAction, PointerId, PointerInput, PointerLocation},
    },
    platform::collections::HashMap,
    prelude::*,
    ui::FocusPolicy,
    window::PrimaryWindow,
};

use crate::{own::Own, presence::Presence, schedule::Show};

/// How far one notch of the wheel scrolls, in logical pixels.
const LINE_PIXELS: f32 = 80.0;

// Each event goes to the node under the pointer, and then to its ancestors. Positions are in the window's logical pixels.

#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
pub struct Pressed {
    pub entity: Entity,
    pub button: PointerButton,
    pub position: Vec2,
}

/// A press on anything but the controls.
#[derive(Event)]
pub struct PressedElsewhere;

/// A button was released over the node on which it was pressed.
#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
pub struct Clicked {
    pub entity: Entity,
    pub button: PointerButton,
}

/// The pointer has moved with a button down. The node that was pressed gets this, even from outside the window.
#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
pub struct Dragged {
    pub entity: Entity,
    pub position: Vec2,
    pub delta: Vec2,
}

#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
pub struct Scrolled {
    pub entity: Entity,
    pub position: Vec2,
    /// How far the wheel went down.
    pub pixels: f32,
}

#[derive(Resource, Default)]
pub struct Pointers {
    /// The cursor's place in the window. During `Update`, the `Window` has its place in the game's picture.
    pub cursor: Option<Vec2>,
    /// The node under each pointer at the end of this frame's input, and of the last frame's.
    over: HashMap<PointerId, Entity>,
    over_before: HashMap<PointerId, Entity>,
    /// For each button that is down: the node that was pressed, and where the pointer was last seen.
    held: HashMap<(PointerId, PointerButton), (Entity, Vec2)>,
}

pub(super) fn plugin(app: &mut App) {
    let systems = (take_hovered, dispatch).chain().after(update_is_hovered).before(pointer_events);
    app.init_resource::<Pointers>()
        .add_systems(PreUpdate, systems.in_set(PickingSystems::Hover))
        .add_systems(Update, block_interaction.in_set(Show::Finish));
}

/// A node's area in the window, in logical pixels like the pointer's position.
pub fn logical_rect(node: &ComputedNode, transform: &UiGlobalTransform, window: &Window) -> Rect {
    Rect::from_center_size(transform.translation / window.scale_factor(), node.size() / window.scale_factor())
}

/// Keeps a game's button that reads `Interaction` from being pressed through the controls.
fn block_interaction(mut nodes: Query<(&Pickable, &mut FocusPolicy), Added<Own>>) {
    for (_, mut policy) in nodes.iter_mut().filter(|(pickable, _)| pickable.should_block_lower) {
        *policy = FocusPolicy::Block;
    }
}

fn take_hovered(own: Query<(), With<Own>>, mut hovered: ResMut<HoverMap>, pointers: ResMut<Pointers>) {
    let Pointers { over, over_before, .. } = pointers.into_inner();
    std::mem::swap(over, over_before);
    over.clear();
    for (pointer, hits) in hovered.iter_mut() {
        // There is one at most, since each of the controls' nodes that can be hovered blocks those below it.
        if let Some(node) = hits.keys().copied().find(|node| own.contains(*node)) {
            hits.remove(&node);
            over.insert(*pointer, node);
        }
    }
}

fn dispatch(
    mut inputs: MessageReader<PointerInput>,
    presence: Res<Presence>,
    window: Single<&Window, With<PrimaryWindow>>,
    locations: Query<(&PointerId, &PointerLocation)>,
    nodes: Query<(&ComputedNode, &UiGlobalTransform)>,
    pointers: ResMut<Pointers>,
    mut commands: Commands,
) {
    let Pointers { cursor, over, over_before, held } = pointers.into_inner();
    if presence.is_absent() {
        held.clear();
        return inputs.clear();
    }
    *cursor = window.cursor_position();
    for input in inputs.read() {
        let (pointer, position) = (input.pointer_id, input.location.position);
        let is_still_there =
            locations.iter().any(|(id, now)| *id == pointer && now.location() == Some(&input.location));
        // Bevy finds only what is under a pointer's last position. On a slow machine the pointer may have moved on within
        // the frame, and then this input was on the node that it left, the node that it reached, or neither.
        let covers = |node: &&Entity| {
            nodes.get(**node).is_ok_and(|(node, transform)| logical_rect(node, transform, &window).contains(position))
        };
        let target = match is_still_there {
            true => over.get(&pointer).copied(),
            false => over_before.get(&pointer).filter(covers).or(over.get(&pointer).filter(covers)).copied(),
        };
        match (input.action, target) {
            (PointerAction::Press(button), Some(entity)) => {
                held.insert((pointer, button), (entity, position));
                commands.trigger(Pressed { entity, button, position });
            }
            (PointerAction::Press(_), None) => commands.trigger(PressedElsewhere),
            (PointerAction::Release(button), _) => {
                if let Some((entity, _)) = held.remove(&(pointer, button)).filter(|(node, _)| Some(*node) == target) {
                    commands.trigger(Clicked { entity, button });
                }
            }
            (PointerAction::Move { .. }, _) => {
                for (_, (entity, last)) in held.iter_mut().filter(|((id, _), _)| *id == pointer) {
                    let delta = position - std::mem::replace(last, position);
                    commands.trigger(Dragged { entity: *entity, position, delta });
                }
            }
            (PointerAction::Scroll { unit, y, .. }, Some(entity)) => {
                let pixels = -y * if unit == MouseScrollUnit::Line { LINE_PIXELS } else { 1.0 };
                commands.trigger(Scrolled { entity, position, pixels });
            }
            (PointerAction::Scroll { .. }, None) => {}
            (PointerAction::Cancel, _) => held.retain(|(id, _), _| *id != pointer),
        }
    }
}
