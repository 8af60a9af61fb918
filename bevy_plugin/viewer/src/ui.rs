//! The controls' frame: a bar above, a bar below, the panel at the side, and the game's stage between them.

mod badge;
pub(crate) mod channels;
mod fields;
mod help;
mod icons;
mod log_panel;
mod notices;
pub(crate) mod paint;
pub(crate) mod theme;
pub(crate) mod timeline;
pub(crate) mod tooltip;
pub(crate) mod top_bar;
mod transport;
pub(crate) mod widgets;

use bevy::{picking::hover::Hovered, prelude::*, window::PrimaryWindow};
use bevy_tickreel::Playback;

use self::{
    theme::ViewerFonts,
    timeline::Scrub,
    widgets::{logical_rect, set_shown},
};
use crate::{
    schedule::{Show, ViewerSystems},
    state::{ViewerStage, ViewerState},
};

/// Below this width the panel is closed at first, and covers the stage when open.
const NARROW_WIDTH: f32 = 820.0;

/// The node that holds all the controls.
#[derive(Component)]
struct Root;

#[derive(Component, Clone, Copy, PartialEq)]
enum Region {
    TopBar,
    Panel,
    BottomBar,
}

/// The fraction of a wide window's width that the side panel takes.
#[derive(Resource)]
pub(crate) struct PanelShare(pub f32);

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(PanelShare(0.27))
        .add_systems(PreStartup, (theme::load_fonts, icons::draw, spawn).chain())
        .add_systems(Update, measure.in_set(ViewerSystems::Input))
        .add_systems(Update, arrange.in_set(Show::Update))
        .add_plugins((widgets::plugin, tooltip::plugin, paint::plugin, fields::plugin, notices::plugin, help::plugin))
        .add_plugins((top_bar::plugin, badge::plugin, timeline::plugin, transport::plugin))
        .add_plugins((channels::plugin, log_panel::plugin));
}

fn spawn(fonts: Res<ViewerFonts>, icons: Res<icons::Icons>, mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let (fonts, icons) = (&*fonts, &*icons);
    let whole = Node { width: percent(100), height: percent(100), flex_direction: FlexDirection::Column, ..default() };
    let middle = Node { flex_grow: 1.0, min_height: px(0), flex_basis: px(0), ..default() };
    let stage = Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), overflow: Overflow::clip(), ..default() };
    let column = |border: UiRect| {
        let node = Node { flex_direction: FlexDirection::Column, flex_shrink: 0.0, border, ..default() };
        (node, BackgroundColor(theme::PANEL), BorderColor::all(theme::LINE))
    };
    commands.spawn((
        (Root, Name::new("viewer"), whole, Pickable::IGNORE, Hovered::default(), GlobalZIndex(100)),
        children![
            (Region::TopBar, column(UiRect::bottom(px(1))), children![top_bar::bundle(fonts, icons)]),
            (
                middle,
                Pickable::IGNORE,
                children![
                    (ViewerStage, Name::new("stage"), stage, Pickable::IGNORE, children![notices::card(fonts)]),
                    (
                        (Region::Panel, Name::new("panel"), column(UiRect::left(px(1)))),
                        children![channels::bundle(fonts), log_panel::bundle(fonts)]
                    ),
                    fields::go_to(fonts),
                    notices::toast(fonts),
                ]
            ),
            (
                (Region::BottomBar, column(UiRect::top(px(1)))),
                children![timeline::bundle(&mut images), transport::bundle(fonts, icons)]
            ),
            help::backdrop(),
            badge::sheet(fonts),
            tooltip::bundle(fonts),
        ],
    ));
}

fn measure(
    window: Single<&Window, With<PrimaryWindow>>,
    stage: Single<(&ComputedNode, &UiGlobalTransform), With<ViewerStage>>,
    root: Single<&Hovered, With<Root>>,
    scrub: Res<Scrub>,
    mut state: ResMut<ViewerState>,
) {
    let stage = logical_rect(stage.0, stage.1, &window);
    let pointer_taken = root.get() || scrub.is_active();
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
    share: Res<PanelShare>,
    mut regions: Query<(&Region, &mut Node)>,
) {
    let has_ticks = playback.demo().is_some_and(|demo| demo.ticks().is_some());
    for (region, mut node) in &mut regions {
        match region {
            Region::TopBar => set_shown(&mut node, !state.hidden),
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
