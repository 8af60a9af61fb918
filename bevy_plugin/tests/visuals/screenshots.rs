//! A client's screenshots, with the tests in the renderer's place.

use bevy::{asset::RenderAssetUsages, prelude::*};
use bevy_render::{
    render_resource::{Extent3d, TextureDimension, TextureFormat},
    view::screenshot::{Captured, Capturing, Screenshot, ScreenshotCaptured},
};
use bevy_tickreel::{client::ReportBug, player::Demo};
use bevy_window::{PrimaryWindow, Window, WindowOccluded};
use tickreel_suite::wait_until;
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

use crate::client_game::{Game, HZ, read};

fn game() -> (Game, Entity) {
    let mut app = App::new();
    let window = app.add_message::<WindowOccluded>().world_mut().spawn((Window::default(), PrimaryWindow)).id();
    (Game::in_app(app, |plugin| plugin), window)
}

/// Takes the new requests, as the renderer does after a frame.
fn extract(game: &mut Game) -> Vec<Entity> {
    let world = game.world();
    let mut query = world.query_filtered::<Entity, (With<Screenshot>, Without<Capturing>)>();
    let requests: Vec<_> = query.iter(world).collect();
    requests.iter().for_each(|request| _ = world.entity_mut(*request).insert(Capturing));
    requests
}

/// How many requests come in ten frames of this length.
fn requests_in(game: &mut Game, millis: u64) -> usize {
    let frame = |_| {
        game.pass(millis);
        extract(game).len()
    };
    (0..10).map(frame).sum()
}

fn next_request(game: &mut Game) -> Entity {
    let mut request = None;
    wait_until("a screenshot is requested", || {
        game.pass(0);
        request = extract(game).pop();
        request.is_some()
    });
    request.unwrap()
}

/// Delivers a picture whose upper half has this pixel, and whose lower half is zeros.
fn deliver(game: &mut Game, entity: Entity, format: TextureFormat, pixel: &[u8]) {
    let size = Extent3d { width: 1366, height: 100, depth_or_array_layers: 1 };
    let bytes = [pixel.repeat(1366 * 50), vec![0; pixel.len() * 1366 * 50]].concat();
    let image = Image::new(size, TextureDimension::D2, bytes, format, RenderAssetUsages::MAIN_WORLD);
    game.world().entity_mut(entity).insert(Captured);
    game.world().trigger(ScreenshotCaptured { entity, image });
    game.world().flush();
}

/// Marks a moment, and returns the report once the mark's screenshot has been asked for and delivered.
fn report_with_shot(game: &mut Game) -> Demo {
    game.world().trigger(ReportBug::default());
    let request = next_request(game);
    game.pass(100);
    deliver(game, request, TextureFormat::Rgba8UnormSrgb, &[255; 4]);
    game.world().write_message(AppExit::Success);
    game.pass(0);
    Demo::open_file(game.told().outcomes.remove(0).unwrap()).unwrap()
}

#[test]
fn each_format_of_a_window_gives_the_same_small_picture_on_the_tick_when_it_was_taken() {
    let (mut game, _) = game();
    // Orange: full red, half of the green as a display shows it, and no blue. The HDR red is four times as bright as white.
    let formats: [(_, &[u8]); 5] = [
        (TextureFormat::Rgba8UnormSrgb, &[255, 128, 0, 255]),
        (TextureFormat::Bgra8UnormSrgb, &[0, 128, 255, 7]),
        (TextureFormat::Rgb10a2Unorm, &(1023_u32 | 512 << 10).to_le_bytes()),
        (TextureFormat::Rgba16Unorm, &[255, 255, 0, 128, 0, 0, 255, 255]),
        (TextureFormat::Rgba16Float, &[0x00, 0x44, 0xe8, 0x32, 0x00, 0xbc, 0x00, 0x3c]),
    ];
    // Neither a format that is not known nor a frame in which nothing was drawn gives a picture.
    let useless: [(_, &[u8]); 2] = [(TextureFormat::R8Unorm, &[9]), (TextureFormat::Rgba8Unorm, &[0; 4])];
    for (format, pixel) in formats.into_iter().chain(useless) {
        let request = next_request(&mut game);
        // At most one is under way, however late it is.
        assert_eq!(requests_in(&mut game, 300), 0);
        deliver(&mut game, request, format, pixel);
    }
    let report = report_with_shot(&mut game);
    let shots = read(&report).shots;
    assert_eq!(Vec::from_iter(shots.iter().map(|shot| shot.tick)), [0, 3, 6, 9, 12, 21].map(|second| second * HZ));
    for (shot, (format, _)) in shots.iter().zip(formats) {
        let jpeg = shot.jpeg(&report).unwrap();
        let mut decoder = JpegDecoder::new(ZCursor::new(&jpeg));
        let rgb = decoder.decode().unwrap();
        assert_eq!(decoder.dimensions(), Some((640, 46)));
        let corners = [&rgb[..3], &rgb[rgb.len() - 3..]].concat();
        let is_near = corners.iter().zip([255, 128, 0, 0, 0, 0]).all(|(got, wanted)| got.abs_diff(wanted) < 8);
        assert!(is_near, "{format:?} gives {corners:?}");
    }
}

#[test]
fn a_frame_that_someone_else_shoots_is_left_to_them() {
    #[derive(Resource)]
    struct Exporting;
    let (mut game, window) = game();
    let export = move |mut commands: Commands| _ = commands.spawn(Screenshot::window(window));
    game.app.insert_resource(Exporting).add_systems(Last, export.run_if(resource_exists::<Exporting>));
    assert_eq!(requests_in(&mut game, 1000), 10);
    game.world().remove_resource::<Exporting>();
    assert_eq!(requests_in(&mut game, 0), 1);
}

#[test]
fn none_is_taken_while_suspended_or_minimised_not_even_for_a_mark() {
    let (mut game, window) = game();
    for _ in 0..10 {
        game.recording().suspend();
        game.pass(1000);
    }
    game.recording().suspend();
    assert_eq!((read(&game.report()).shots.len(), extract(&mut game).len()), (0, 0));

    game.world().write_message(WindowOccluded { window, occluded: true });
    assert_eq!(requests_in(&mut game, 1000), 0);
    game.world().write_message(WindowOccluded { window, occluded: false });
    game.world().get_mut::<Window>(window).unwrap().resolution.set_physical_resolution(0, 0);
    assert_eq!(requests_in(&mut game, 1000), 0);
    game.world().get_mut::<Window>(window).unwrap().resolution.set_physical_resolution(640, 480);
    assert_eq!(requests_in(&mut game, 0), 1);
}

#[test]
fn a_lost_screenshot_holds_up_neither_a_report_nor_later_ones_and_is_ignored_if_it_comes_late() {
    let (mut game, _) = game();
    let lost = next_request(&mut game);
    game.world().trigger(ReportBug::default());
    assert_eq!(requests_in(&mut game, 1000), 0);
    game.outcome().unwrap();

    let next = next_request(&mut game);
    deliver(&mut game, lost, TextureFormat::Rgba8Unorm, &[255; 4]);
    deliver(&mut game, next, TextureFormat::Rgba8Unorm, &[0; 4]);
    assert_eq!(read(&report_with_shot(&mut game)).shots.len(), 1);
}
