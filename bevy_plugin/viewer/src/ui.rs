//! The controls' frame: a bar above, a bar below, the panel at the side, and the game's stage between them.

mod badge;
#[cfg(not(target_family = "wasm"))]
mod bookmark_card;
#[cfg(not(target_family = "wasm"))]
mod bookmark_input;
#[cfg(not(target_family = "wasm"))]
mod bookmark_lane;
mod camera;
mod camera_menu;
pub(crate) mod channels;
mod client_lane;
mod client_lines;
mod client_panel;
mod client_shot;
#[cfg(not(target_family = "wasm"))]
mod demo_list;
#[cfg(not(target_family = "wasm"))]
mod demo_list_input;
mod fields;
mod help;
mod icons;
#[cfg(not(target_family = "wasm"))]
mod list;
mod log_panel;
mod nodes;
mod notices;
pub(crate) mod paint;
pub(crate) mod pointer;
mod quick_click;
#[cfg(not(target_family = "wasm"))]
mod save_progress;
#[cfg(not(target_family = "wasm"))]
mod save_sheet;
pub(crate) mod theme;
pub(crate) mod timeline;
pub(crate) mod tooltip;
pub(crate) mod top_bar;
mod transport;
mod warning_bar;
pub(crate) mod widgets;

use bevy::{picking::hover::Hovered, prelude::*, window::PrimaryWindow};
use bevy_tickreel::Playback;

use self::{
    nodes::{Margins, Middle, Region, Root},
    pointer::logical_rect,
    timeline::Scrub,
    widgets::set_shown,
};
use crate::{
    fit::Fit,
    presence::{Presence, Shown},
    schedule::{Show, ViewerSystems},
    state::ViewerState,
};

/// Below this width the panel is closed at first, and covers the stage when open.
const NARROW_WIDTH: f32 = 820.0;

/// The fraction of a wide window's width that the side panel takes.
#[derive(Resource)]
pub(crate) struct PanelShare(pub f32);

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(PanelShare(0.27))
        .add_systems(Update, measure.in_set(ViewerSystems::Input))
        .add_systems(Update, (arrange, cover_margins).in_set(Show::Update))
        .add_plugins((nodes::plugin, camera::plugin, pointer::plugin, quick_click::plugin, warning_bar::plugin))
        .add_plugins((widgets::plugin, tooltip::plugin, paint::plugin, fields::plugin, notices::plugin, help::plugin))
        .add_plugins(camera_menu::plugin)
        .add_plugins((top_bar::plugin, badge::plugin, timeline::plugin, transport::plugin))
        .add_plugins((channels::plugin, log_panel::plugin, client_panel::plugin));
    #[cfg(not(target_family = "wasm"))]
    app.add_plugins(list::plugin);
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn bookmarks_plugin(app: &mut App) {
    app.add_plugins((bookmark_input::plugin, bookmark_card::plugin, bookmark_lane::plugin));
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn demo_list_plugin(app: &mut App) {
    app.add_plugins((demo_list_input::plugin, demo_list::plugin));
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn saving_plugin(app: &mut App) {
    app.add_plugins((save_sheet::plugin, save_progress::plugin));
}

fn measure(
    window: Single<&Window, With<PrimaryWindow>>,
    middle: Option<Single<(&ComputedNode, &UiGlobalTransform), With<Middle>>>,
    root: Option<Single<&Hovered, With<Root>>>,
    scrub: Res<Scrub>,
    mut state: ResMut<ViewerState>,
) {
    let stage = match middle {
        Some(middle) => logical_rect(middle.0, middle.1, &window),
        None => Rect::from_corners(Vec2::ZERO, window.size()),
    };
    let pointer_taken = root.is_some_and(|hovered| hovered.get()) || scrub.is_active();
    let narrow = window.width() < NARROW_WIDTH;
    // Written only on a change, so that a game can use change detection.
    if (stage, pointer_taken, narrow) != (state.stage, state.pointer_taken, state.narrow) {
        state.stage = stage;
        state.pointer_taken = pointer_taken;
        state.narrow = narrow;
    }
}

fn arrange(
    window: Single<&Window, With<PrimaryWindow>>,
    state: Res<ViewerState>,
    playback: Res<Playback>,
    presence: Res<Presence>,
    share: Res<PanelShare>,
    mut regions: Query<(&Region, &mut Node)>,
) {
    let has_ticks = playback.demo().is_some_and(|demo| demo.ticks().is_some());
    for (region, mut node) in &mut regions {
        match region {
            Region::TopBar => set_shown(&mut node, !state.hidden && presence.shown == Shown::Controls),
            Region::BottomBar => set_shown(&mut node, !state.hidden && has_ticks),
            Region::Panel => {
                set_shown(&mut node, state.shows_panel() && has_ticks);
                let (position_type, width) = match state.narrow {
                    true => (PositionType::Absolute, percent(100)),
                    false => (PositionType::Relative, px((window.width() * share.0).max(340.0).round())),
                };
                node.set_if_neq(Node { position_type, width, height: percent(100), ..node.clone() });
            }
        }
    }
}

/// Covers the stage beside the game's scaled picture, which would otherwise have the game's clear colour and no edge.
fn cover_margins(
    window: Single<&Window, With<PrimaryWindow>>,
    (state, fit): (Res<ViewerState>, Res<Fit>),
    margins: Single<&mut Node, With<Margins>>,
) {
    let picture = fit.picture(&window).filter(|_| !state.hidden).unwrap_or(state.stage);
    let [before, after] = [picture.min - state.stage.min, state.stage.max - picture.max].map(|gap| gap.max(Vec2::ZERO));
    let border = UiRect::new(px(before.x), px(after.x), px(before.y), px(after.y));
    margins.into_inner().map_unchanged(|node| &mut node.border).set_if_neq(border);
}
