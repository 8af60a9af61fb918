//! While a video is made, the window's cameras draw to an image, and the window is free to show the progress.
//!
//! As with fitting, the game is not told. Its cameras have another target only from after `Last` until the next frame.
//! From after `PreUpdate` through `PostUpdate` the window has no cursor and keeps the size that it had, so that resizing
//! or minimising it does not show in the video.

use bevy::{
    camera::{CameraUpdateSystems, ImageRenderTarget, RenderTarget, RenderTargetInfo},
    ecs::{message::MessageMutator, query::Allow},
    prelude::*,
    render::render_resource::TextureFormat,
    ui::UiSystems,
    window::{PrimaryWindow, WindowRef, WindowResized, WindowResolution},
};

use crate::{
    fit::Fit,
    own::Own,
    schedule::{AfterLast, AfterPicking, BeforeLast, RedirectCameras},
};

/// Exists while the game is drawn to an image.
#[derive(Resource)]
pub(crate) struct Canvas {
    pub image: Handle<Image>,
    resolution: WindowResolution,
}

/// On the one camera that still draws to the window.
#[derive(Component)]
pub(crate) struct ProgressCamera;

/// The true values of what has been replaced for a part of the frame.
#[derive(Resource, Default)]
struct Replaced {
    resolution: Option<WindowResolution>,
    cursor: Option<Vec2>,
    targets: Vec<(Entity, RenderTarget)>,
    /// Whether the game has last been told the canvas's size, and not the window's.
    is_size_false: bool,
}

pub(super) fn plugin(app: &mut App) {
    let has_canvas = resource_exists::<Canvas>;
    app.init_resource::<Replaced>()
        .add_systems(First, restore_targets)
        .add_systems(AfterPicking, (announce_size, replace_window).chain())
        .add_systems(
            PostUpdate,
            size_progress_camera.run_if(has_canvas).after(CameraUpdateSystems).before(UiSystems::Prepare),
        )
        .add_systems(BeforeLast, restore_window)
        .add_systems(AfterLast, replace_targets.in_set(RedirectCameras).run_if(has_canvas));
}

impl Canvas {
    pub(super) fn new(resolution: WindowResolution, images: &mut Assets<Image>) -> Self {
        let UVec2 { x: width, y: height } = resolution.physical_size();
        Self {
            image: images.add(Image::new_target_texture(width, height, TextureFormat::Rgba8UnormSrgb, None)),
            resolution,
        }
    }

    pub fn size(&self) -> UVec2 {
        self.resolution.physical_size()
    }

    pub(super) fn target(&self) -> RenderTarget {
        RenderTarget::Image(ImageRenderTarget {
            handle: self.image.clone(),
            scale_factor: self.resolution.scale_factor(),
        })
    }
}

/// Tells the cameras and the game to measure the window again, when it takes the canvas's size and when it gets its own
/// back.
fn announce_size(
    canvas: Option<Res<Canvas>>,
    primary: Single<(Entity, &mut Window), With<PrimaryWindow>>,
    mut replaced: ResMut<Replaced>,
    mut resizes: MessageWriter<WindowResized>,
) {
    let (entity, mut window) = primary.into_inner();
    let is_size_false = canvas.is_some_and(|canvas| canvas.resolution != window.resolution);
    if std::mem::replace(&mut replaced.is_size_false, is_size_false) != is_size_false {
        window.set_changed();
        resizes.write(WindowResized { window: entity, width: window.width(), height: window.height() });
    }
}

// The systems below bypass change detection, since the game and winit find each value as they left it.

fn replace_window(
    canvas: Option<Res<Canvas>>,
    primary: Single<(Entity, &mut Window), With<PrimaryWindow>>,
    fit: Res<Fit>,
    mut replaced: ResMut<Replaced>,
    mut resizes: MessageMutator<WindowResized>,
) {
    let Some(canvas) = canvas else { return resizes.clear() };
    let (entity, mut window) = primary.into_inner();
    let window = window.bypass_change_detection();
    for resize in resizes.read().filter(|resize| resize.window == entity) {
        resize.width = canvas.resolution.width();
        resize.height = canvas.resolution.height();
    }
    // Until the controls have gone, fitting moves the cursor and puts it back.
    if fit.picture(window).is_none() {
        replaced.cursor = window.physical_cursor_position();
        window.set_physical_cursor_position(None);
    }
    replaced.resolution = Some(std::mem::replace(&mut window.resolution, canvas.resolution.clone()));
}

fn size_progress_camera(replaced: Res<Replaced>, mut camera: Single<&mut Camera, (With<ProgressCamera>, Allow<Own>)>) {
    if let Some(window) = &replaced.resolution {
        let info = RenderTargetInfo { physical_size: window.physical_size(), scale_factor: window.scale_factor() };
        camera.bypass_change_detection().computed.target_info = Some(info);
    }
}

fn restore_window(mut window: Single<&mut Window, With<PrimaryWindow>>, mut replaced: ResMut<Replaced>) {
    let window = window.bypass_change_detection();
    if let Some(resolution) = replaced.resolution.take() {
        window.resolution = resolution;
    }
    if let Some(point) = replaced.cursor.take() {
        window.set_physical_cursor_position(Some(point.as_dvec2()));
    }
}

fn replace_targets(
    canvas: Res<Canvas>,
    primary: Single<Entity, With<PrimaryWindow>>,
    mut cameras: Query<(Entity, &mut RenderTarget), (With<Camera>, Without<ProgressCamera>, Allow<Own>)>,
    mut replaced: ResMut<Replaced>,
) {
    for (entity, mut target) in &mut cameras {
        let is_on_window = match *target {
            RenderTarget::Window(WindowRef::Primary) => true,
            RenderTarget::Window(WindowRef::Entity(window)) => window == *primary,
            _ => false,
        };
        if is_on_window {
            replaced.targets.push((entity, std::mem::replace(target.bypass_change_detection(), canvas.target())));
        }
    }
}

fn restore_targets(mut cameras: Query<&mut RenderTarget, Allow<Own>>, mut replaced: ResMut<Replaced>) {
    for (entity, own) in replaced.targets.drain(..) {
        if let Ok(mut target) = cameras.get_mut(entity) {
            *target.bypass_change_detection() = own;
        }
    }
}
