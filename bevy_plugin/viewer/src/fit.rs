//! Scales the game's whole picture down to the stage.
//!
//! The game is not told. From after `PreUpdate` through `PostUpdate` its cameras have their own viewports, and the cursor
//! is where it points in the picture. So projections, `world_to_viewport` and the game's own viewport code all work as
//! they do in the whole window. From `Last` through `PreUpdate`, for drawing and picking, the viewports are scaled.

use bevy::{
    app::Propagate,
    camera::{NormalizedRenderTarget, RenderTarget, Viewport},
    ecs::message::MessageMutator,
    prelude::*,
    ui::{ComputedUiRenderTargetInfo, ComputedUiTargetCamera, UiSystems},
    window::{PrimaryWindow, WindowEvent},
};

use crate::{
    presence::{Presence, Shown},
    schedule::{AfterPicking, BeforeLast},
    state::ViewerState,
    ui_target::target_info,
};

/// The scale is rounded down to a multiple of one in this many. Bevy keeps an atlas of glyphs for each size of text, so
/// resizing the window would otherwise make new ones in every frame.
const SCALE_STEPS: f32 = 128.0;

/// Where the picture of the whole window goes, in physical pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Placement {
    corner: Vec2,
    scale: f32,
}

impl Placement {
    /// Centres the picture in the stage. `None` if it needs no scaling, or if there is no room for it.
    fn new(window: Vec2, stage: Rect) -> Option<Self> {
        // For one frame after a resize, the stage is that of the old size.
        let stage = stage.intersect(Rect::from_corners(Vec2::ZERO, window));
        let scale = ((stage.size() / window).min_element() * SCALE_STEPS + 1e-3).floor() / SCALE_STEPS;
        let corner = (stage.center() - window * scale / 2.0).round();
        (scale > 0.0 && scale < 1.0).then_some(Self { corner, scale })
    }

    /// Where a part of the window goes. The edges are rounded, so that viewports that touch still do.
    fn place(self, part: URect) -> URect {
        let [min, max] = [part.min, part.max].map(|at| (self.corner + at.as_vec2() * self.scale).round().as_uvec2());
        URect { min, max: max.max(min + 1) }
    }

    /// The point of the unscaled picture that shows at this point of the window.
    fn in_picture(self, point: Vec2) -> Vec2 {
        (point - self.corner) / self.scale
    }
}

#[derive(Resource, Default)]
pub(crate) struct Fit {
    placement: Option<Placement>,
    /// The cameras whose viewports are scaled at the moment.
    scaled: Vec<ScaledCamera>,
    /// The cursor's true position, while the `Window` has another.
    true_cursor: Option<Vec2>,
}

struct ScaledCamera {
    entity: Entity,
    own: Option<Viewport>,
    scaled: Option<URect>,
}

impl Fit {
    /// The part of the window that shows the game's picture, in logical pixels, if that is scaled.
    pub fn picture(&self, window: &Window) -> Option<Rect> {
        let part = self.placement?.place(URect::from_corners(UVec2::ZERO, window.physical_size())).as_rect();
        Some(Rect { min: part.min / window.scale_factor(), max: part.max / window.scale_factor() })
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Fit>();
    if app.world().resource::<Presence>().fits_game {
        app.add_systems(AfterPicking, (restore_viewports, move_cursor_into_picture))
            .add_systems(PostUpdate, (plan, scale_ui).chain().after(UiSystems::Prepare).before(UiSystems::Propagate))
            .add_systems(BeforeLast, (scale_viewports, restore_cursor));
    }
}

fn plan(
    window: Option<Single<&Window, With<PrimaryWindow>>>,
    (presence, state): (Res<Presence>, Res<ViewerState>),
    mut fit: ResMut<Fit>,
) {
    fit.placement = window.filter(|_| presence.shown == Shown::Controls).and_then(|window| {
        let [min, max] = [state.stage.min, state.stage.max].map(|corner| (corner * window.scale_factor()).round());
        Placement::new(window.physical_size().as_vec2(), Rect { min, max })
    });
}

/// The part of the primary window that a camera draws to. `None` if it draws to an image or another window.
pub(crate) fn part_of_window(camera: &Camera, target: &RenderTarget, primary: Entity) -> Option<URect> {
    match target.normalize(Some(primary))? {
        NormalizedRenderTarget::Window(window) if window.entity() == primary => camera.physical_viewport_rect(),
        _ => None,
    }
}

/// Lays out the game's UI for the scaled viewports, so that its text is sharp and its logical size is unchanged.
fn scale_ui(
    fit: Res<Fit>,
    primary: Single<Entity, With<PrimaryWindow>>,
    cameras: Query<(&Camera, &RenderTarget)>,
    mut roots: Query<(&Propagate<ComputedUiTargetCamera>, &mut Propagate<ComputedUiRenderTargetInfo>)>,
) {
    let Some(placement) = fit.placement else { return };
    // Bevy writes each root's values anew in every frame, so the scale does not add up and needs no undoing.
    for (camera, mut info) in &mut roots {
        let camera = camera.0.get().and_then(|camera| cameras.get(camera).ok());
        if let Some(part) = camera.and_then(|(camera, target)| part_of_window(camera, target, *primary)) {
            *info = target_info(info.0.scale_factor() * placement.scale, placement.place(part).size());
        }
    }
}

// The four systems below bypass change detection, since the game and winit find each value as they left it.

fn scale_viewports(
    primary: Single<(Entity, &Window), With<PrimaryWindow>>,
    mut cameras: Query<(Entity, &mut Camera, &RenderTarget)>,
    mut fit: ResMut<Fit>,
) {
    let Some(placement) = fit.placement else { return };
    let (primary, window) = *primary;
    for (entity, mut camera, target) in &mut cameras {
        let Some(part) = part_of_window(&camera, target, primary) else { continue };
        let (camera, part) = (camera.bypass_change_detection(), placement.place(part));
        let own = camera.viewport.take();
        let mut viewport =
            Viewport { physical_position: part.min, physical_size: part.size(), ..own.clone().unwrap_or_default() };
        viewport.clamp_to_size(window.physical_size());
        camera.viewport = Some(viewport);
        fit.scaled.push(ScaledCamera { entity, own, scaled: camera.physical_viewport_rect() });
    }
}

fn restore_viewports(mut fit: ResMut<Fit>, mut commands: Commands) {
    for ScaledCamera { entity, own, scaled } in fit.scaled.drain(..) {
        // Not by a query, which would miss a camera that has been disabled meanwhile.
        commands.queue(move |world: &mut World| {
            // Any other viewport is a new one of the game's, and stays.
            let camera = world.get_mut::<Camera>(entity).filter(|camera| camera.physical_viewport_rect() == scaled);
            if let Some(mut camera) = camera {
                camera.bypass_change_detection().viewport = own;
            }
        });
    }
}

fn move_cursor_into_picture(
    primary: Single<(Entity, &mut Window), With<PrimaryWindow>>,
    state: Res<ViewerState>,
    mut moves: MessageMutator<CursorMoved>,
    mut events: MessageMutator<WindowEvent>,
    mut fit: ResMut<Fit>,
) {
    let Some(placement) = fit.placement else {
        moves.clear();
        events.clear();
        return;
    };
    let (primary, mut window) = primary.into_inner();
    // Bevy writes each move twice: as a message of its own, and among the window's events.
    let among_events = events.read().filter_map(|event| match event {
        WindowEvent::CursorMoved(moved) => Some(moved),
        _ => None,
    });
    for moved in moves.read().chain(among_events).filter(|moved| moved.window == primary) {
        moved.position = placement.in_picture(moved.position * window.scale_factor()) / window.scale_factor();
        moved.delta = moved.delta.map(|delta| delta / placement.scale);
    }
    fit.true_cursor = window.physical_cursor_position();
    // Over the controls or beside the picture, the game has no cursor, as if that had left its window.
    let shown = fit.true_cursor.filter(|_| state.pointer_is_free()).map(|point| placement.in_picture(point).as_dvec2());
    window.bypass_change_detection().set_physical_cursor_position(shown);
}

fn restore_cursor(mut window: Single<&mut Window, With<PrimaryWindow>>, mut fit: ResMut<Fit>) {
    if let Some(point) = fit.true_cursor.take() {
        window.bypass_change_detection().set_physical_cursor_position(Some(point.as_dvec2()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Vec2 = Vec2::new(1000.0, 600.0);

    #[test]
    fn the_picture_is_centred_and_halves_still_touch() {
        let placement = Placement::new(WINDOW, Rect::new(0.0, 40.0, 500.0, 540.0)).unwrap();
        assert_eq!(placement, Placement { corner: Vec2::new(0.0, 140.0), scale: 0.5 });
        assert_eq!(placement.place(URect::new(0, 0, 333, 600)), URect::new(0, 140, 167, 440));
        assert_eq!(placement.place(URect::new(333, 0, 1000, 600)), URect::new(167, 140, 500, 440));
        assert_eq!(placement.in_picture(Vec2::new(250.0, 290.0)), WINDOW / 2.0);
    }

    #[test]
    fn a_whole_or_empty_stage_scales_nothing() {
        for stage in [Rect::from_corners(Vec2::ZERO, WINDOW), Rect::default(), Rect::new(0.0, 700.0, 500.0, 800.0)] {
            assert_eq!(Placement::new(WINDOW, stage), None);
        }
        assert_eq!(Placement::new(Vec2::ZERO, Rect::new(0.0, 0.0, 5.0, 5.0)), None);
    }
}
