//! Fitting the game's cameras and UI to the stage.

use bevy::{
    camera::{RenderTarget, Viewport},
    prelude::*,
    render::render_resource::TextureFormat,
};
use bevy_tickreel::prelude::*;

use crate::{
    Check, checks,
    demos::FIRST,
    game::{BUTTON_ANCHOR, CORNER, FIELD, GameCamera, noticed},
    probe::Seen,
    viewer::{SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    the_whole_picture_shows_in_the_stage,
    the_cursor_points_into_the_picture,
    viewports_keep_their_proportions_and_are_given_back,
    the_controls_need_no_camera_or_scale_of_the_games,
];

fn viewport_of(world: &World, camera: Entity) -> Option<URect> {
    let camera = world.get::<Camera>(camera).unwrap();
    camera.viewport.as_ref().and(camera.physical_viewport_rect())
}

fn game_camera(viewer: &Viewer) -> Entity {
    viewer.ask(|world| world.query_filtered::<Entity, With<GameCamera>>().single(world).unwrap())
}

/// The part of the window that the game's picture takes, once that has followed the stage.
pub fn picture_area(viewer: &Viewer) -> Rect {
    let camera = game_camera(viewer);
    viewer.look();
    viewer.ask(move |world| world.get::<Camera>(camera).unwrap().physical_viewport_rect().unwrap().as_rect())
}

#[track_caller]
fn assert_near(actual: Vec2, expected: Vec2, pixels: f32) {
    assert!(actual.abs_diff_eq(expected, pixels), "{actual} is not {expected}");
}

/// Checks that the picture is as large as fits, in the window's proportions, and returns its area and scale.
#[track_caller]
fn assert_fits(viewer: &Viewer, window: UVec2) -> (Rect, f32, Seen) {
    let (area, seen) = (picture_area(viewer), viewer.look());
    let scale = (seen.stage.size() / window.as_vec2()).min_element();
    assert_eq!(seen.stage.union(area), seen.stage);
    assert_near(area.center(), seen.stage.center(), 1.0);
    assert_near(area.size(), window.as_vec2() * scale, 10.0);
    (area, area.width() / window.x as f32, seen)
}

fn the_whole_picture_shows_in_the_stage(viewer: &Viewer) {
    let whole = viewer.look();
    viewer.open_plain();
    let (area, scale, seen) = assert_fits(viewer, SIZE);
    assert!(scale < 0.7, "{scale}");
    let pixels = viewer.picture(area);
    let row = area.width() as usize;
    assert_eq!([pixels[0], pixels[pixels.len() - 1], pixels[(50.0 * scale) as usize]], [CORNER, CORNER, FIELD]);
    // The game's UI is measured from its viewport's corner.
    assert_near(seen.rect("score").max, whole.rect("score").max * scale, 2.0);
    let button = seen.rect("button");
    assert_near(button.min, whole.rect("button").min * scale, 2.0);
    assert_near(button.size(), whole.rect("button").size() * scale, 2.0);
    assert_eq!(pixels[button.center().y as usize * row + button.center().x as usize], [255; 3]);

    viewer.keys("p");
    assert!(assert_fits(viewer, SIZE).1 > scale);
    let smaller = UVec2::new(700, 400);
    viewer.resize(smaller);
    assert_fits(viewer, smaller);
    viewer.resize(SIZE);
    viewer.keys("h");
    let (_, scale, seen) = assert_fits(viewer, SIZE);
    assert_eq!((scale, seen.rect("score")), (1.0, whole.rect("score")));
}

fn the_cursor_points_into_the_picture(viewer: &Viewer) {
    viewer.open_plain();
    let (area, _, seen) = assert_fits(viewer, SIZE);
    viewer.hover(area.min + seen.rect("button").min);
    for aim in noticed(viewer).aim {
        assert_near(aim.unwrap(), BUTTON_ANCHOR.truncate(), 3.0);
    }
    viewer.hover(area.min + seen.rect("button").center());
    let interaction = || viewer.ask(|world| *world.query::<&Interaction>().single(world).unwrap());
    assert_eq!(interaction(), Interaction::Hovered);
    viewer.keys("question");
    viewer.look();
    assert_eq!(interaction(), Interaction::None, "the help sheet covers the button");
    viewer.keys("Escape");
    viewer.hover(seen.rect("timeline").center());
    assert_eq!(noticed(viewer).aim[0], None);
    assert!(viewer.until_text("tooltip text", "tick").text("tooltip text").contains("1:00"));
}

fn viewports_keep_their_proportions_and_are_given_back(viewer: &Viewer) {
    let viewport =
        |part: URect| Some(Viewport { physical_position: part.min, physical_size: part.size(), ..default() });
    let (right, corner) = (URect::new(SIZE.x / 2, 0, SIZE.x, SIZE.y), URect::new(0, 0, 100, 50));
    let (split, offscreen) = viewer.ask(move |world| {
        let image = Image::new_target_texture(64, 64, TextureFormat::Rgba8UnormSrgb, None);
        let target = RenderTarget::from(world.resource_mut::<Assets<Image>>().add(image));
        let split = Camera { order: 1, viewport: viewport(right), ..default() };
        (world.spawn((Camera2d, Msaa::Off, split)).id(), world.spawn((Camera2d, Msaa::Off, target)).id())
    });
    let whole = game_camera(viewer);
    let viewports = || viewer.ask(move |world| [whole, split, offscreen].map(|camera| viewport_of(world, camera)));
    viewer.open_plain();
    let (area, scale, _) = assert_fits(viewer, SIZE);
    let [_, Some(half), None] = viewports() else { panic!("{:?}", viewports()) };
    assert_near(half.min.as_vec2(), Vec2::new(area.center().x, area.min.y), 1.0);
    assert_eq!(half.max.as_vec2(), area.max);

    viewer.ask(move |world| world.get_mut::<Camera>(split).unwrap().viewport = viewport(corner));
    let moved = viewports()[1].unwrap().as_rect();
    assert_eq!(moved.min, area.min);
    assert_near(moved.size(), corner.size().as_vec2() * scale, 1.0);

    viewer.ask(|world| PlaybackCommand::Close.apply(world));
    assert_eq!(viewports(), [None, Some(corner), None]);
    viewer.ask(move |world| [split, offscreen].map(|camera| world.despawn(camera)));
}

fn the_controls_need_no_camera_or_scale_of_the_games(viewer: &Viewer) {
    let before = viewer.open_plain();
    let (button, camera) = (before.rect("TogglePause"), game_camera(viewer));
    let drawn = viewer.picture(button);
    viewer.ask(move |world| {
        world.insert_resource(UiScale(3.0));
        world.despawn(camera);
    });
    assert_eq!(viewer.look().rect("TogglePause"), button);
    assert!(viewer.picture(button) == drawn);
    assert_eq!(viewer.click("StepForward").tick(), FIRST + 1);
    viewer.until_text("warnings", "the game has no camera");

    // Unlike the other checks' cameras, this one has Bevy's default multisampling.
    let camera = viewer.ask(|world| world.spawn((GameCamera, Camera2d)).id());
    let (area, scale, seen) = assert_fits(viewer, SIZE);
    assert_eq!(viewer.picture(area)[0], CORNER);
    assert!(viewer.picture(button) == drawn);
    viewer.ask(move |world| {
        world.insert_resource(UiScale(1.0));
        world.entity_mut(camera).insert(Msaa::Off);
    });
    assert_near(seen.rect("button").size(), Vec2::new(300.0, 150.0) * scale, 2.0);
}
