//! The spectator's cameras in the 3D example.

use bevy::{
    camera::{ScalingMode, Viewport},
    core_pipeline::tonemapping::Tonemapping,
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
    },
    prelude::*,
};
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{
    CameraMode, CameraView, SteeredCamera, ViewerAction, ViewerArgs, ViewerCamera, ViewerKeys, ViewerOption,
    ViewerPlugin,
};

use crate::{
    Check,
    arena_view::differing,
    cameras::{assert_seek_shows_what_play_does, drag, fly, seek, set_view, view},
    checks,
    demos::Folder,
    tag,
    viewer::{Viewer, output_of},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    follow_and_first_person_look_alike_by_seek_and_by_play,
    a_player_is_kept_through_absence_renaming_and_death,
    flying_and_orbiting_work_while_paused_and_their_flags_give_the_same_view,
    a_games_keys_and_flags_are_left_to_it,
    a_marked_camera_is_steered_in_place_of_the_main_one,
    the_game_gets_an_orthographic_camera_back_untouched,
];

const SECOND: u64 = 30;

pub fn build(app: &mut App, folder: &Folder) {
    tag::record(&folder.path("tag.reel")).unwrap();
    let args = ViewerArgs::default().with_size(UVec2::new(480, 440));
    app.add_plugins((ViewerPlugin::new(args).fit_game(true), tag::drawing));
    // Shadows and multisampling would take most of the time of a processor that draws every pixel.
    app.add_systems(PostStartup, |mut sun: Single<&mut DirectionalLight>, mut msaa: Single<&mut Msaa>| {
        sun.shadow_maps_enabled = false;
        **msaa = Msaa::Off;
    });
}

fn open(viewer: &Viewer) -> Rect {
    viewer.open(&viewer.folder.path("tag.reel"));
    seek(viewer, 2 * SECOND);
    viewer.look().stage
}

/// The camera's pose as the game has set it, and as it is drawn.
fn poses(viewer: &Viewer) -> (Transform, Transform) {
    viewer.ask(|world| {
        let mut cameras = world.query_filtered::<(&Transform, &GlobalTransform), With<Camera3d>>();
        cameras.single(world).map(|(own, shown)| (*own, shown.compute_transform())).unwrap()
    })
}

/// The watched runner's account and eye.
fn watched(viewer: &Viewer) -> Option<(String, Vec3)> {
    viewer.ask(|world| {
        let runner = world.entity(world.resource::<ViewerCamera>().watched()?);
        let mark = runner.get::<Watchable>()?;
        Some((mark.id.clone()?, runner.get::<Transform>()?.transform_point(mark.eye)))
    })
}

fn follow_and_first_person_look_alike_by_seek_and_by_play(viewer: &Viewer) {
    let stage = open(viewer);
    viewer.keys("Tab");
    assert_seek_shows_what_play_does(viewer);
    viewer.keys("m");
    assert_seek_shows_what_play_does(viewer);
    assert!(poses(viewer).1.translation.abs_diff_eq(watched(viewer).unwrap().1, 1e-4));
    // The runner's black visor is right in front of the eye.
    let ahead = viewer.picture(Rect::from_center_size(stage.center(), Vec2::splat(40.0)));
    assert!(ahead.iter().filter(|pixel| pixel.iter().any(|part| *part > 90)).count() > ahead.len() / 2);
}

/// The demo is the example's as it was first recorded, which also keeps the stored form of `Watchable` readable.
fn a_player_is_kept_through_absence_renaming_and_death(viewer: &Viewer) {
    viewer.open(&tickreel_suite::golden::path("../v2/bevy/watchable.reel"));
    seek(viewer, 2 * SECOND);
    let account = |keys| {
        viewer.keys(keys);
        watched(viewer).unwrap().0
    };
    assert_eq!(["Tab", "shift+Tab", "Tab Tab", "3"].map(account), ["p1", "p4", "p2", "p3"]);
    seek(viewer, 7 * SECOND);
    viewer.until_text("camera notice", "Sam is not here now");
    let (own, shown) = poses(viewer);
    assert!(watched(viewer).is_none() && own.translation == shown.translation);
    seek(viewer, 13 * SECOND);
    assert_eq!(watched(viewer).unwrap().0, "p3");
    assert!(!viewer.look().shows("camera notice"));
    viewer.keys("Tab");
    viewer.until_text("camera notice", "Noor is dead");

    viewer.click("ToggleCameras");
    viewer.click("camera player");
    viewer.click("camera orbit");
    viewer.keys("Escape");
    viewer.until_text("ToggleCameras", "Orbit · Ada the Swift");
    viewer.keys("Home");
    viewer.until_text("ToggleCameras", "Orbit · Ada|");
    assert!(viewer.keys("question").text("help sheet").contains("Next camera|M"));

    set_view(viewer, CameraView::new(CameraMode::Follow).with_player("a link's words"));
    assert!(!viewer.until_text("camera notice", "The player to watch is not here").text("viewer").contains("link's"));
}

fn flying_and_orbiting_work_while_paused_and_their_flags_give_the_same_view(viewer: &Viewer) {
    let stage = open(viewer);
    let start = poses(viewer).0;
    viewer.keys("m");
    fly(viewer, "a", 200);
    viewer.input("mousedown 3");
    viewer.look();
    assert!(viewer.look().typing, "the game is told to ignore held keys too");
    viewer.input("mouseup 3");
    let moved = poses(viewer).1.translation - start.translation;
    assert!(moved.length() > 1.0 && moved.normalize().abs_diff_eq(*start.left(), 1e-3), "{moved}");
    assert_eq!(viewer.look().text("loop"), "Loop", "A flies, and sets no loop");
    drag(viewer, 3, Vec2::new(60.0, 0.0));
    let flown = poses(viewer).1;
    assert!(flown.forward().dot(*start.right()) > 0.2, "dragging right looks right");
    seek(viewer, 5 * SECOND);
    assert!(poses(viewer).1 == flown && poses(viewer).0 != start, "the game moves its camera, but not the picture");

    viewer.keys("m");
    let distance = || poses(viewer).1.translation.distance(watched(viewer).unwrap().1);
    let far = distance();
    drag(viewer, 1, Vec2::new(-70.0, 20.0));
    viewer.input("click --delay 0 4");
    assert!(distance() < 0.9 * far, "the wheel brings the camera closer");

    let picture = viewer.picture(stage);
    viewer.keys("0");
    let flags = output_of("xclip", "-o -selection clipboard");
    assert!(flags.starts_with("--at=150 --camera=orbit --watch=p1 --camera-direction="), "{flags}");
    let value = |name| flags.split(' ').find_map(|flag| flag.strip_prefix(name)).unwrap();
    let (yaw, pitch) = value("--camera-direction=").split_once(',').unwrap();
    let copied = CameraView::new(CameraMode::Orbit).with_player("p1");
    let copied = copied.with_direction(yaw.parse().unwrap(), pitch.parse().unwrap());
    viewer.pass(10_000);
    viewer.keys("r");
    assert_eq!(view(viewer), CameraView::default());
    set_view(viewer, copied.with_distance(value("--camera-distance=").parse().unwrap()));
    assert_eq!(differing(&viewer.picture(stage), &picture), 0);
}

fn a_games_keys_and_flags_are_left_to_it(viewer: &Viewer) {
    open(viewer);
    viewer.ask(|world| {
        let mut keys = world.resource_mut::<ViewerKeys>();
        keys.bind('u', ViewerAction::NextCamera);
        keys.describe("Q / E, Y, U", "The game's own");
        // On AZERTY, the key for "slower" is in the row of digits.
        let (window, logical_key) = (Entity::PLACEHOLDER, Key::Character("-".into()));
        let (key_code, state) = (KeyCode::Digit2, ButtonState::Pressed);
        world.write_message(KeyboardInput { key_code, logical_key, state, text: None, repeat: true, window });
    });
    assert!(!viewer.keys("e").shows("save sheet"));
    assert_eq!(view(viewer).mode, CameraMode::Game, "a held shortcut chooses no player");
    let seen = viewer.keys("question");
    assert!(seen.text("help sheet").contains("Next camera|M|U") && !seen.text("help sheet").contains("client"));

    let names = ["stretch", "client", "client-recording", "video", "watch"];
    let line = ["game".into()].into_iter().chain(names.map(|name| format!("--{name}=own")));
    let args = ViewerArgs::parse(line, &names.map(|name| ViewerOption::new(name, "X", ""))).unwrap();
    assert_eq!(names.map(|name| args.option(name)), [Some("own"); 5]);
}

fn a_marked_camera_is_steered_in_place_of_the_main_one(viewer: &Viewer) {
    open(viewer);
    let inset = viewer.ask(|world| {
        let viewport = Some(Viewport { physical_size: UVec2::splat(60), ..default() });
        let camera = (Camera3d::default(), Camera { order: 1, viewport, ..default() }, Tonemapping::None, Msaa::Off);
        world.spawn((camera, SteeredCamera::default().with_up(Dir3::Z))).id()
    });
    viewer.look();
    set_view(viewer, CameraView::new(CameraMode::Orbit).with_direction(0.0, -90.0).with_distance(6.0));
    let eye = watched(viewer).unwrap().1;
    let (shown, is_main_left_alone) = viewer.ask(move |world| {
        let shown = world.entity_mut(inset).get::<GlobalTransform>().unwrap().translation();
        world.despawn(inset);
        let mut cameras = world.query_filtered::<(&Transform, &GlobalTransform), With<Camera3d>>();
        (shown, cameras.single(world).is_ok_and(|(own, shown)| own.translation == shown.translation()))
    });
    assert!(shown.abs_diff_eq(eye + Vec3::Z * 6.0, 1e-3) && is_main_left_alone, "{shown} is not above {eye}");
}

/// What the game's systems find as their camera's projection.
#[derive(Resource)]
struct Found(String);

fn the_game_gets_an_orthographic_camera_back_untouched(viewer: &Viewer) {
    let stage = open(viewer);
    viewer.ask(|world| {
        let scaling_mode = ScalingMode::FixedVertical { viewport_height: 20.0 };
        let mut projection = world.query_filtered::<&mut Projection, With<Camera3d>>().single_mut(world).unwrap();
        *projection = OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }.into();
        let find = |projection: Single<&Projection, With<Camera3d>>, mut commands: Commands| {
            commands.insert_resource(Found(format!("{:?}", *projection)));
        };
        world.resource_mut::<Schedules>().add_systems(SpawnScene, find);
    });
    let before = viewer.picture(stage);
    let found = || viewer.ask(|world| world.resource::<Found>().0.clone());
    let own = found();
    let mut pictures = vec![before.clone()];
    let orbit = CameraView::new(CameraMode::Orbit);
    for view in [orbit.clone(), orbit.with_zoom(3.0), CameraView::new(CameraMode::FirstPerson)] {
        set_view(viewer, view);
        let picture = viewer.picture(stage);
        assert!(pictures.iter().all(|other| differing(other, &picture) > 1000));
        assert_eq!(found(), own);
        pictures.push(picture);
    }
    viewer.keys("r");
    assert_eq!(differing(&viewer.picture(stage), &before), 0);
}
