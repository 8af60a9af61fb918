//! Spawns the controls when they are wanted, and despawns them when they are not.

use bevy::{
    app::Propagate,
    picking::hover::Hovered,
    prelude::*,
    ui::{ComputedUiRenderTargetInfo, ComputedUiTargetCamera},
};

use super::{
    badge, camera, camera_menu, channels, client_panel, client_shot, fields, help,
    icons::Icons,
    log_panel, notices,
    theme::{self, ViewerFonts},
    timeline, tooltip, top_bar, transport, warning_bar,
    widgets::Slot,
};
use crate::{
    integrity::Integrity,
    own::{Own, OwnScope},
    presence::Presence,
    schedule::Show,
    state::ViewerStage,
    survey::Survey,
};

/// The node that holds all the controls.
#[derive(Component)]
pub struct Root;

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Region {
    TopBar,
    Panel,
    BottomBar,
}

/// The node that the bars and the panel leave free. The stage, which also exists without the controls, fills it.
#[derive(Component)]
pub struct Middle;

/// The node whose borders cover the parts of the stage beside the game's scaled picture.
#[derive(Component)]
pub struct Margins;

pub(super) fn plugin(app: &mut App) {
    let is_absent = |presence: Res<Presence>| presence.is_absent();
    app.add_systems(PreStartup, (theme::load_fonts, spawn).chain())
        .configure_sets(Update, (Show::Update, Show::Finish).run_if(has_controls))
        .add_systems(Update, spawn.run_if(lacks_nodes).after(Show::Gather).before(Show::Update))
        // After one more update, in which the controls stop their background jobs and give back the input method.
        .add_systems(Update, despawn.run_if(is_absent.and_then(has_controls)).after(Show::Finish));
}

fn has_controls(roots: Query<(), (With<Root>, With<Own>)>) -> bool {
    !roots.is_empty()
}

/// Whether a demo has just come, or the game has despawned the viewer's nodes.
fn lacks_nodes(
    presence: Res<Presence>,
    roots: Query<Option<&UiTargetCamera>, (With<Root>, With<Own>)>,
    cameras: Query<(), (With<Camera>, With<Own>)>,
    stages: Query<(), With<ViewerStage>>,
) -> bool {
    let has_all = roots.single().is_ok_and(|camera| camera.is_none() || !cameras.is_empty());
    stages.is_empty() || !(presence.is_absent() || has_all)
}

fn spawn(world: &mut World) {
    despawn(world);
    let stage = world.query_filtered::<Entity, With<ViewerStage>>().iter(world).next();
    let stage = stage.unwrap_or_else(|| {
        let node = Node { overflow: Overflow::clip(), ..cover() };
        world.spawn((ViewerStage, Name::new("stage"), node, Pickable::IGNORE)).id()
    });
    let presence = world.resource::<Presence>();
    if presence.is_absent() {
        return;
    }
    let needs_camera = presence.in_game || presence.fits_game;

    let scope = OwnScope::begin(world);
    world.init_resource::<Icons>();
    let controls = world.resource_scope(|world, mut images: Mut<Assets<Image>>| {
        controls(world.resource(), world.resource(), &mut images)
    });
    let root = world.spawn(controls).id();
    if needs_camera {
        let camera = world.spawn(camera::bundle()).id();
        world.entity_mut(root).insert(UiTargetCamera(camera));
    }
    if let Ok(middle) = world.query_filtered::<Entity, With<Middle>>().single(world) {
        // The stage is no longer a root, and takes its camera from the controls.
        world.entity_mut(stage).remove::<(Propagate<ComputedUiTargetCamera>, Propagate<ComputedUiRenderTargetInfo>)>();
        world.entity_mut(middle).insert_child(1, stage);
    }
    scope.end(world);
    // The lists that show these two are filled when they change.
    world.resource_mut::<Survey>().set_changed();
    world.resource_mut::<Integrity>().set_changed();
}

/// Despawns the controls and their camera. The stage stays, with whatever the game has put on it.
fn despawn(world: &mut World) {
    let stages: Vec<Entity> = world.query_filtered::<Entity, With<ViewerStage>>().iter(world).collect();
    for stage in stages {
        world.entity_mut(stage).remove::<ChildOf>();
    }
    let mut roots = world.query_filtered::<Entity, (With<Own>, Or<(With<Root>, With<Camera>)>)>();
    for root in roots.iter(world).collect::<Vec<_>>() {
        world.despawn(root);
    }
}

/// A node that covers its parent.
fn cover() -> Node {
    Node { position_type: PositionType::Absolute, width: percent(100), height: percent(100), ..default() }
}

fn controls(fonts: &ViewerFonts, icons: &Icons, images: &mut Assets<Image>) -> impl Bundle + use<> {
    let whole = Node { width: percent(100), height: percent(100), flex_direction: FlexDirection::Column, ..default() };
    let between_bars = Node { flex_grow: 1.0, min_height: px(0), flex_basis: px(0), ..default() };
    let middle = Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), overflow: Overflow::clip(), ..default() };
    let margins = (Margins, cover(), BorderColor::all(theme::BACKGROUND), Pickable::IGNORE);
    let column = |border: UiRect| {
        let node = Node { flex_direction: FlexDirection::Column, flex_shrink: 0.0, border, ..default() };
        (node, BackgroundColor(theme::PANEL), BorderColor::all(theme::LINE))
    };
    (
        (Own, Root, Name::new("viewer"), whole, Pickable::IGNORE, Hovered::default(), GlobalZIndex(100)),
        children![
            (
                (Region::TopBar, column(UiRect::bottom(px(1)))),
                children![top_bar::bundle(fonts, icons), warning_bar::bundle(fonts)]
            ),
            (
                between_bars,
                Pickable::IGNORE,
                children![
                    (
                        Middle,
                        middle,
                        Pickable::IGNORE,
                        children![
                            margins,
                            camera_menu::notice(fonts),
                            notices::card(fonts),
                            client_shot::enlarged(fonts)
                        ]
                    ),
                    (
                        (Region::Panel, Name::new("panel"), column(UiRect::left(px(1)))),
                        children![channels::bundle(fonts), log_panel::bundle(fonts)]
                    ),
                    camera_menu::menu(fonts),
                    fields::go_to(fonts),
                    Slot::BookmarkCard,
                    Slot::DemoList,
                    notices::toast(fonts),
                ]
            ),
            client_panel::bundle(fonts),
            (
                (Region::BottomBar, column(UiRect::top(px(1)))),
                children![timeline::bundle(images), Slot::BookmarkLane, transport::bundle(fonts, icons)]
            ),
            help::backdrop(),
            badge::sheet(fonts),
            tooltip::bundle(fonts),
        ],
    )
}
