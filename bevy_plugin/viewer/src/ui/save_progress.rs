//! What the window shows while a video is made: a small copy of the picture, how far it has got, and a way to cancel.

use bevy::{camera::visibility::RenderLayers, prelude::*, ui::picking_backend::UiPickingCamera};

use super::{
    nodes::Root,
    theme::{self, ViewerFonts},
    widgets::{Look, button, filler, row, set_text},
};
use crate::{
    action::ViewerAction,
    capture::stepper::Stepper,
    keep::canvas::{Canvas, ProgressCamera},
    keys::ViewerKeys,
    own::Own,
    schedule::{Show, ViewerSystems},
    state::ViewerStage,
};

/// The most room that the copy of the picture takes.
const PREVIEW_MAX: Vec2 = Vec2::new(480.0, 270.0);

#[derive(Component)]
struct Screen;

#[derive(Component)]
struct Bar;

#[derive(Component)]
struct Count;

pub(super) fn plugin(app: &mut App) {
    // Not in `Show::Update`, which stops with the controls. The screen must go even if they have gone first.
    let systems = (spawn_or_despawn, hide_controls, show_progress);
    app.add_systems(Update, systems.chain().in_set(ViewerSystems::Show).after(Show::Update).before(Show::Finish));
}

fn spawn_or_despawn(
    canvas: Option<Res<Canvas>>,
    (fonts, keys): (Res<ViewerFonts>, Res<ViewerKeys>),
    parts: Query<Entity, Or<(With<Screen>, With<ProgressCamera>)>>,
    mut commands: Commands,
) {
    if canvas.is_some() && parts.count() == 2 {
        return;
    }
    for part in &parts {
        commands.entity(part).try_despawn();
    }
    let Some(canvas) = canvas else { return };
    let camera = Camera { order: isize::MAX, clear_color: theme::BACKGROUND.into(), ..default() };
    let camera =
        commands.spawn((Own, ProgressCamera, Camera2d, camera, Msaa::Off, RenderLayers::none(), UiPickingCamera));
    let camera = UiTargetCamera(camera.id());
    commands.spawn((Own, Screen, Pickable::default(), camera, screen(&canvas, &fonts, &keys)));
}

fn screen(canvas: &Canvas, fonts: &ViewerFonts, keys: &ViewerKeys) -> impl Bundle + use<> {
    let whole = Node {
        width: percent(100),
        height: percent(100),
        padding: UiRect::all(px(12)),
        flex_direction: FlexDirection::Column,
        row_gap: px(10),
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        ..default()
    };
    let size = canvas.size().as_vec2();
    let preview = Node {
        width: px(size.x * (PREVIEW_MAX / size).min_element()),
        // In a small window, half of its shorter side.
        max_width: vmin(50.0 * size.x / size.y.max(size.x / 1.8)),
        aspect_ratio: Some(size.x / size.y),
        flex_shrink: 0.0,
        ..default()
    };
    let line = |node: Node| Node { width: px(PREVIEW_MAX.x), max_width: percent(100), flex_shrink: 0.0, ..node };
    let track = line(Node { height: px(6), border_radius: BorderRadius::MAX, ..default() });
    let bar = Node { width: percent(0), border_radius: BorderRadius::MAX, ..default() };
    let count = (Count, Name::new("video progress"), theme::line(&fonts.regular, 13.0, theme::DIM, ""));
    let cancel = theme::line(&fonts.regular, 13.0, theme::TEXT, &keys.with_keys("Cancel", ViewerAction::Dismiss));
    (
        (Name::new("video screen"), whole, GlobalZIndex(130)),
        children![
            theme::line(&fonts.bold, 16.0, theme::TEXT, "Making the video"),
            (preview, ImageNode::new(canvas.image.clone()), Outline::new(px(1), px(0), theme::TRACK)),
            (track, BackgroundColor(theme::TRACK), children![(Bar, bar, BackgroundColor(theme::ACCENT))]),
            (
                line(row(8.0)),
                children![(filler(), children![count]), button(ViewerAction::CancelSave, Look::RAISED, cancel)]
            ),
            theme::line(&fonts.regular, 12.0, theme::DIM, "Other keys and dropped files are ignored meanwhile."),
        ],
    )
}

/// Keeps all of the controls out of the video, also those that show while the user has hidden the bars. The stage holds
/// the game's HUD, and stays.
fn hide_controls(
    canvas: Option<Res<Canvas>>,
    mut roots: Query<&mut Visibility, (With<Root>, Without<ViewerStage>)>,
    mut stages: Query<&mut Visibility, With<ViewerStage>>,
    mut is_hidden: Local<bool>,
) {
    if !std::mem::replace(&mut *is_hidden, canvas.is_some()) && canvas.is_none() {
        return;
    }
    for mut root in &mut roots {
        root.set_if_neq(if *is_hidden { Visibility::Hidden } else { Visibility::Inherited });
    }
    // A stage that the game has hidden stays so.
    for mut stage in stages.iter_mut().filter(|stage| **stage != Visibility::Hidden) {
        stage.set_if_neq(if *is_hidden { Visibility::Visible } else { Visibility::Inherited });
    }
}

fn show_progress(
    stepper: If<Res<Stepper>>,
    bar: Single<&mut Node, With<Bar>>,
    mut count: Single<&mut Text, With<Count>>,
) {
    let (done, planned) = stepper.progress();
    bar.into_inner().map_unchanged(|node| &mut node.width).set_if_neq(percent(100.0 * done as f32 / planned as f32));
    set_text(&mut count, &format!("{done} of {planned} frames"));
}
