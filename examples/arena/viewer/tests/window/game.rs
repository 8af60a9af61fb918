//! A small game that was not written for the viewer, and the checks that the viewer does not break it.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin, ViewerStage};

use crate::{
    Check, checks,
    demos::{FIRST, Folder},
    viewer::{self, SIZE, Viewer},
};

/// These run with each of the plugin's constructors.
pub const CHECKS: &[Check<Viewer>] = checks![
    the_games_queries_find_only_its_own_entities,
    the_games_observers_get_only_its_own_clicks,
    the_controls_outlive_a_teardown,
];

/// These run only with `ViewerPlugin::new`.
pub const VIEWER_CHECKS: &[Check<Viewer>] = checks![any_query_finds_the_stage];

pub const FIELD: [u8; 3] = [0, 0, 255];
pub const CORNER: [u8; 3] = [255, 0, 0];
/// The point of the world at which the game keeps its button's top left corner.
pub const BUTTON_ANCHOR: Vec3 = Vec3::new(200.0, -100.0, 0.0);

#[derive(Component)]
pub struct GameCamera;

/// What the game has noticed.
#[derive(Resource, Clone, Default)]
pub struct Noticed {
    /// The numbers of texts, nodes and cameras, as found in `Update`, `PostUpdate`, `Last` and an observer.
    counts: [[usize; 3]; 4],
    /// Whether a query that does not name `ViewerStage` finds the stage.
    finds_stage: bool,
    /// Whether the stage is meant to be an ordinary node, which the counts and the teardown then leave out.
    may_see_stage: bool,
    /// The names of the entities that were clicked, or "unnamed".
    pub clicks: Vec<String>,
    /// The point of the world under the cursor, and under the last `CursorMoved`.
    pub aim: [Option<Vec2>; 2],
}

#[derive(Event)]
struct Count;

/// While this exists, the game despawns every node in each frame.
#[derive(Resource)]
struct Teardown;

#[derive(SystemParam)]
struct Census<'w, 's> {
    texts: Query<'w, 's, &'static mut TextColor, With<Text>>,
    nodes: Query<'w, 's, &'static mut BackgroundColor>,
    stage: Single<'w, 's, Entity, With<ViewerStage>>,
    cameras: Query<'w, 's, &'static Camera>,
    noticed: ResMut<'w, Noticed>,
}

impl Census<'_, '_> {
    fn take(&mut self, place: usize) {
        let nodes = self.nodes.count() - usize::from(self.noticed.may_see_stage && self.nodes.contains(*self.stage));
        self.noticed.counts[place] = [self.texts.count(), nodes, self.cameras.count()];
    }
}

pub fn build_in_game(app: &mut App, _: &Folder) {
    build(app, ViewerPlugin::in_game().with_args(ViewerArgs::default().with_size(SIZE)));
}

pub fn build_as_viewer(app: &mut App, _: &Folder) {
    build(app, ViewerPlugin::new(viewer::args([], &[])));
    app.world_mut().resource_mut::<Noticed>().may_see_stage = true;
}

fn build(app: &mut App, plugin: ViewerPlugin) {
    // The controls are hidden from systems wherever those are added, but only from observers that follow the plugin.
    app.add_systems(Update, (|mut census: Census| census.take(0), aim, place_button, find_stage))
        .add_systems(PostUpdate, |mut census: Census| census.take(1))
        .add_plugins(plugin)
        .add_systems(Last, |mut census: Census| census.take(2))
        .add_systems(Update, (|mut commands: Commands| commands.trigger(Count), tear_down))
        .add_systems(Startup, (spawn_field, spawn_hud))
        .add_observer(|_: On<Count>, mut census: Census| census.take(3))
        .add_observer(note_click)
        .record_component::<Transform>("transform")
        .init_resource::<Noticed>()
        .insert_resource(ClearColor(colour(FIELD)));
}

pub fn colour([red, green, blue]: [u8; 3]) -> Color {
    Color::srgb_u8(red, green, blue)
}

pub fn camera() -> impl Bundle {
    (GameCamera, Camera2d, Msaa::Off)
}

/// The field is in the window's pixels, with a square in its top left and bottom right corners.
fn spawn_field(mut commands: Commands) {
    commands.spawn(camera());
    for side in [Vec2::new(-1.0, 1.0), Vec2::new(1.0, -1.0)] {
        let place = Transform::from_translation((side * (SIZE.as_vec2() / 2.0 - 20.0)).extend(0.0));
        commands.spawn((Sprite::from_color(colour(CORNER), Vec2::splat(40.0)), place));
    }
}

fn spawn_hud(mut commands: Commands) {
    let corner = Node { position_type: PositionType::Absolute, right: px(0), top: px(0), ..default() };
    commands.spawn((Name::new("score"), Text::new("Score: 0"), corner));
    let node = Node { position_type: PositionType::Absolute, width: px(100), height: px(50), ..default() };
    commands.spawn((Name::new("button"), Button, node, BackgroundColor(Color::WHITE)));
}

fn place_button(camera: Single<(&Camera, &GlobalTransform)>, mut button: Single<&mut Node, With<Button>>) {
    if let Ok(point) = camera.0.world_to_viewport(camera.1, BUTTON_ANCHOR) {
        button.left = px(point.x);
        button.top = px(point.y);
    }
}

fn aim(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut moves: MessageReader<CursorMoved>,
    mut noticed: ResMut<Noticed>,
) {
    let in_world = |point| camera.0.viewport_to_world_2d(camera.1, point).ok();
    noticed.aim[0] = window.cursor_position().and_then(in_world);
    if let Some(moved) = moves.read().last() {
        noticed.aim[1] = in_world(moved.position);
    }
}

fn note_click(click: On<Pointer<Click>>, names: Query<&Name>, mut noticed: ResMut<Noticed>) {
    if click.entity == click.original_event_target() {
        noticed.clicks.push(names.get(click.entity).map_or("unnamed".into(), Name::to_string));
    }
}

fn find_stage(stage: Single<Entity, With<ViewerStage>>, nodes: Query<&ComputedNode>, mut noticed: ResMut<Noticed>) {
    noticed.finds_stage = nodes.contains(*stage);
}

fn tear_down(
    _: If<Res<Teardown>>,
    nodes: Query<Entity, With<Node>>,
    stage: Single<Entity, With<ViewerStage>>,
    noticed: Res<Noticed>,
    mut commands: Commands,
) {
    for node in nodes.iter().filter(|node| !(noticed.may_see_stage && *node == *stage)) {
        commands.entity(node).try_despawn();
    }
}

pub fn noticed(viewer: &Viewer) -> Noticed {
    viewer.ask(|world| world.resource::<Noticed>().clone())
}

/// Clicks the middle of `area`. Bevy reports a click only if the pointer came in an earlier frame.
pub fn click_slowly(viewer: &Viewer, area: Rect) -> Vec<String> {
    viewer.ask(|world| world.resource_mut::<Noticed>().clicks.clear());
    viewer.hover(area.center());
    viewer.click_at(area.center());
    noticed(viewer).clicks
}

fn the_games_queries_find_only_its_own_entities(viewer: &Viewer) {
    viewer.open_plain();
    assert!(viewer.keys("question").shows("help sheet"));
    assert_eq!(noticed(viewer).counts, [[1, 2, 1]; 4]);
}

fn any_query_finds_the_stage(viewer: &Viewer) {
    viewer.open_plain();
    assert!(noticed(viewer).finds_stage);
}

fn the_games_observers_get_only_its_own_clicks(viewer: &Viewer) {
    let seen = viewer.open_plain();
    assert_eq!(click_slowly(viewer, seen.rect("StepForward")), [""; 0]);
    assert_eq!(viewer.look().tick(), FIRST + 1);
    // Without the panel, which lies over the button if the game is not fitted.
    viewer.keys("p");
    viewer.look();
    let button = viewer.ask(|world| {
        let mut buttons = world.query_filtered::<&UiGlobalTransform, With<Button>>();
        let centre = buttons.single(world).unwrap().translation;
        let camera = world.query_filtered::<&Camera, With<GameCamera>>().single(world).unwrap();
        centre + camera.physical_viewport_rect().unwrap().min.as_vec2()
    });
    assert_eq!(click_slowly(viewer, Rect::from_center_size(button, Vec2::ONE)), ["button"]);
}

fn the_controls_outlive_a_teardown(viewer: &Viewer) {
    let root = || {
        viewer.ask(|world| {
            let stage = world.query_filtered::<Entity, With<ViewerStage>>().single(world).unwrap();
            std::iter::successors(Some(stage), |node| world.get::<ChildOf>(*node).map(ChildOf::parent)).last()
        })
    };
    viewer.open_plain();
    let before = root();
    viewer.ask(|world| world.insert_resource(Teardown));
    viewer.until("the game's nodes are gone", |seen| !seen.shows("score"));
    assert_eq!(root(), before);

    // An errand's query sees the controls, as one of an observer that is older than the plugin does.
    viewer.ask(|world| {
        world.remove_resource::<Teardown>();
        let nodes: Vec<Entity> = world.query_filtered::<Entity, With<Node>>().iter(world).collect();
        nodes.into_iter().for_each(|node| _ = world.try_despawn(node));
        world.run_system_cached(spawn_hud).unwrap();
    });
    viewer.until("the controls are back", |seen| seen.shows("channel events") && seen.shows("log row"));
    assert_ne!(root(), before);
    assert_eq!(viewer.click("StepForward").tick(), FIRST + 1);
    viewer.ask(|world| PlaybackCommand::Close.apply(world));
}
