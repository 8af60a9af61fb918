//! The camera that draws the controls: one of the viewer's own, or else the game's.

use bevy::{
    camera::{CameraOutputMode, MsaaWriteback, RenderTarget, visibility::RenderLayers},
    ecs::query::Allow,
    prelude::*,
    render::render_resource::BlendState,
    ui::{DefaultUiCamera, UiSystems, picking_backend::UiPickingCamera},
    window::PrimaryWindow,
};

use super::theme;
use crate::{
    fit::part_of_window,
    own::Own,
    schedule::{AfterLast, RedirectCameras},
    state::ViewerStage,
    ui_target::{target_camera, target_info},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, aim_roots.after(UiSystems::Prepare).before(UiSystems::Propagate))
        .add_systems(AfterLast, match_multisampling.before(RedirectCameras));
}

/// A camera that draws only the controls, over whatever the game's cameras have drawn.
pub(super) fn bundle() -> impl Bundle {
    let output_mode = CameraOutputMode::Write {
        blend_state: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        // Only a window's first camera clears it, so this colour shows only if the game has no camera.
        clear_color: theme::BACKGROUND.into(),
    };
    let camera = Camera {
        order: isize::MAX,
        clear_color: Color::NONE.into(),
        output_mode,
        msaa_writeback: MsaaWriteback::Off,
        ..default()
    };
    (Own, Camera2d, camera, Msaa::Off, RenderLayers::none(), UiPickingCamera)
}

/// Gives the viewer's cameras the `Msaa` of the game's 2D cameras. Bevy shares one depth texture among a window's 2D
/// cameras, and quits with a validation error if their sample counts differ.
fn match_multisampling(
    mut own: Query<&mut Msaa, (With<Camera2d>, With<Own>)>,
    of_game: Query<(&Camera, &RenderTarget, &Msaa), (With<Camera2d>, Without<Own>)>,
    primary: Single<Entity, With<PrimaryWindow>>,
) {
    let beside = of_game
        .iter()
        .find(|(camera, target, _)| camera.is_active && part_of_window(camera, target, *primary).is_some());
    for mut own in &mut own {
        own.set_if_neq(beside.map_or(Msaa::Off, |(.., msaa)| *msaa));
    }
}

/// Does for the viewer's root nodes what `UiSystems::Prepare` does for the game's. On the viewer's own camera, the game's
/// `UiScale` does not apply.
fn aim_roots(
    roots: Query<(Entity, Option<&UiTargetCamera>), (Or<(With<Own>, With<ViewerStage>)>, With<Node>, Without<ChildOf>)>,
    cameras: Query<&Camera, Allow<Own>>,
    own: Query<(), With<Own>>,
    default_camera: DefaultUiCamera,
    ui_scale: Res<UiScale>,
    mut commands: Commands,
) {
    for (root, chosen) in &roots {
        let entity = chosen.map(UiTargetCamera::entity).or_else(|| default_camera.get()).unwrap_or(Entity::PLACEHOLDER);
        let camera = cameras.get(entity).ok();
        let scale = camera.and_then(Camera::target_scaling_factor).unwrap_or(1.0);
        let scale = if own.contains(entity) { scale } else { scale * ui_scale.0 };
        let size = camera.and_then(Camera::physical_viewport_size).unwrap_or_default();
        commands.entity(root).try_insert((target_camera(entity), target_info(scale, size)));
    }
}
