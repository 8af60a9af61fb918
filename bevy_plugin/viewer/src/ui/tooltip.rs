//! The single tooltip. Whatever is under the pointer must request it again in each frame.

use bevy::{picking::hover::Hovered, prelude::*, window::PrimaryWindow};

use super::{
    pointer::logical_rect,
    theme::{self, ViewerFonts},
    widgets::{Does, card, set_shown, set_text},
};
use crate::{action::ViewerAction, keys::ViewerKeys, schedule::Show, state::ViewerState};

const MARGIN: f32 = 6.0;

/// This frame's request: the text, and the area that the tooltip must not cover.
#[derive(Resource, Default)]
pub struct Tooltip(pub Option<(String, Rect)>);

/// A tooltip that does not change.
#[derive(Component)]
#[require(Hovered)]
pub struct Hint(pub String);

#[derive(Component)]
struct Bubble;

#[derive(Component)]
struct BubbleText;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Tooltip>().add_systems(Update, (hint.in_set(Show::Update), place.in_set(Show::Finish)));
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node { position_type: PositionType::Absolute, padding: UiRect::axes(px(9), px(5)), ..default() };
    let text = (BubbleText, Name::new("tooltip text"), theme::paragraph(&fonts.regular, 12.0, theme::TEXT, ""));
    (Bubble, card(node), Pickable::IGNORE, GlobalZIndex(130), children![text])
}

fn hint(
    window: Single<&Window, With<PrimaryWindow>>,
    keys: Res<ViewerKeys>,
    state: Res<ViewerState>,
    nodes: Query<(AnyOf<(&Hint, &Does)>, &Hovered, &ComputedNode, &UiGlobalTransform)>,
    mut tooltip: ResMut<Tooltip>,
) {
    for (about, _, node, transform) in nodes.iter().filter(|(_, hovered, ..)| hovered.get()) {
        let text = match about {
            (Some(Hint(text)), _) => text.clone(),
            // The button of an open sheet or field needs no explaining, and its tooltip would cover it.
            (_, Some(Does(ViewerAction::GoTo))) if state.is_typing() => continue,
            (_, Some(Does(ViewerAction::ToggleCameras))) if state.sheet.is_some() => continue,
            (_, Some(Does(action))) => keys.hint(*action),
            _ => continue,
        };
        tooltip.0 = Some((text, logical_rect(node, transform, &window)));
    }
}

fn place(
    window: Single<&Window, With<PrimaryWindow>>,
    mut tooltip: ResMut<Tooltip>,
    bubble: Single<(&mut Node, &ComputedNode, &mut Visibility), With<Bubble>>,
    mut text: Single<&mut Text, With<BubbleText>>,
) {
    let (mut node, computed, mut visibility) = bubble.into_inner();
    set_shown(&mut node, tooltip.0.is_some());
    let Some((words, anchor)) = tooltip.0.take() else { return };
    set_text(&mut text, &words);
    // The size comes from the last frame's layout, so in its first frame the tooltip cannot be placed.
    visibility.set_if_neq(if computed.is_empty() { Visibility::Hidden } else { Visibility::Inherited });
    // The game's `UiScale`, if that applies to the controls.
    let scale = (computed.inverse_scale_factor() * window.scale_factor()).recip();
    let (size, room) = (computed.size() * computed.inverse_scale_factor(), window.size() / scale);
    let (min, max) = (anchor.min / scale, anchor.max / scale);
    let left = (min.x.midpoint(max.x) - size.x / 2.0).min(room.x - size.x - MARGIN).max(MARGIN).round();
    let (top, bottom) = if min.y > size.y + 2.0 * MARGIN {
        (auto(), px(room.y - min.y + MARGIN))
    } else {
        (px(max.y + MARGIN), auto())
    };
    let max_width = px((room.x - 2.0 * MARGIN).min(440.0));
    node.set_if_neq(Node { left: px(left), top, bottom, max_width, ..node.clone() });
}
