//! Draws the map, the players and their shots.

use arena::{HEALTH_MAX, PLAYER_RADIUS, PlayerView, to_units};
use bevy::{camera::visibility::NoFrustumCulling, prelude::*, sprite_render::AlphaMode2d};

use crate::{
    View,
    canvas::{Canvas, Ink, heading},
    labels::{Label, Labels, Topic},
    layout::Layout,
    scene::Scene,
    style, traces,
};

const FLOOR: Color = Color::srgb_u8(0x14, 0x18, 0x20);
const GRID: Color = Color::srgb_u8(0x1b, 0x20, 0x2a);
const WALL: Color = Color::srgb_u8(0x2c, 0x34, 0x43);
const WALL_EDGE: Color = Color::srgb_u8(0x45, 0x51, 0x67);
const HEALTHY: Color = Color::srgb_u8(0x4f, 0xb8, 0x7a);

// Lengths in the map's units.
const GRID_STEP: f32 = 120.0;
const AIM_LINE: f32 = 100.0;
/// The length of the aim line of a player who is followed or marked.
const LONG_AIM_LINE: f32 = 700.0;
const TRACER: f32 = 46.0;

/// However far out the view is, a player keeps this radius in pixels.
const RADIUS_MIN: f32 = 4.0;
/// Below this many pixels for each unit, names shrink so that they do not bury the players.
const SMALL_SCALE: f32 = 0.3;

#[derive(Component)]
pub struct Picture;

/// Draws one frame.
pub struct Painter<'a> {
    pub canvas: Canvas,
    pub scene: &'a Scene,
    pub view: &'a View,
    pub layout: &'a Layout,
    pub labels: Vec<Label>,
    /// A player's radius, in pixels.
    pub radius: f32,
    walls: Vec<Rect>,
}

pub fn spawn(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>, mut materials: ResMut<Assets<ColorMaterial>>) {
    commands.spawn((Camera2d, Msaa::Off));
    let material = materials.add(ColorMaterial { alpha_mode: AlphaMode2d::Blend, ..default() });
    let mesh = meshes.add(Canvas::new(1.0).into_mesh());
    commands.spawn((Picture, Mesh2d(mesh), MeshMaterial2d(material), NoFrustumCulling));
}

pub fn draw(
    scene: Res<Scene>,
    view: Res<View>,
    layout: Res<Layout>,
    camera: Single<(&Camera, &mut Transform), With<Camera2d>>,
    picture: Single<&Mesh2d, With<Picture>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut labels: ResMut<Labels>,
) -> Result {
    // The camera only makes the world's coordinates the window's, so that lines and names keep their size at any zoom.
    let (camera, mut transform) = camera.into_inner();
    let middle = camera.logical_viewport_size().unwrap_or_default() / 2.0;
    transform.set_if_neq(Transform::from_xyz(middle.x, -middle.y, 0.0));
    if !(scene.is_changed() || view.is_changed() || layout.is_changed()) {
        return Ok(());
    }

    let walls = scene.replay.state.field.walls.iter();
    let mut painter = Painter {
        canvas: Canvas::new(camera.target_scaling_factor().unwrap_or(1.0)),
        scene: &scene,
        view: &view,
        layout: &layout,
        labels: Vec::new(),
        radius: (PLAYER_RADIUS * view.scale()).max(RADIUS_MIN),
        walls: walls.map(|wall| Rect::from_corners(to_units(wall.min), to_units(wall.max))).collect(),
    };
    painter.paint();
    labels.0 = painter.labels;
    Ok(meshes.insert(&picture.0, painter.canvas.into_mesh())?)
}

impl Painter<'_> {
    fn paint(&mut self) {
        let scene = self.scene;
        let mut players: Vec<_> = scene.replay.players().collect();
        players.sort_by_cached_key(|player| (self.stands_out(player), player.id));
        let (living, dead): (Vec<_>, Vec<_>) = players.iter().partition(|view| view.player.is_alive());

        self.map();
        for player in dead {
            self.remains(player);
        }
        traces::kills(self);
        traces::turns(self);
        for player in &living {
            self.aim_line(player);
        }
        self.shots();
        for player in &living {
            self.body(player);
        }
        for player in &players {
            traces::highlight(self, player);
        }
        traces::turn_labels(self);
        for player in players.iter().rev() {
            self.name(player);
        }
    }

    fn stands_out(&self, player: &PlayerView) -> bool {
        self.view.following() == Some(player.id) || self.scene.mark_on(player).is_some()
    }

    /// Where a player is in the window.
    pub fn place(&self, player: &PlayerView) -> Vec2 {
        self.view.to_window(player.position_at(self.scene.blend))
    }

    /// How many units one can see from a point in a direction, up to `limit`.
    pub fn sight(&self, from: Vec2, radians: f32, limit: f32) -> f32 {
        let direction = Vec2::from_angle(radians);
        let Rect { min, max } = Rect::from_corners(from, from + direction * limit);
        let near =
            |wall: &&Rect| wall.min.x <= max.x && wall.max.x >= min.x && wall.min.y <= max.y && wall.max.y >= min.y;
        // The slab method: the ray hits a wall if it is between the wall's sides on both axes at once.
        self.walls.iter().filter(near).fold(limit, |sight, wall| {
            let (a, b) = ((wall.min - from) / direction, (wall.max - from) / direction);
            let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
            if enters <= leaves { sight.min(enters) } else { sight }
        })
    }

    fn map(&mut self) {
        let Some(bounds) = self.scene.bounds() else { return };
        let view = self.view;
        // A rectangle of the map is drawn as a wide line, since the camera may be turned.
        let fill = |canvas: &mut Canvas, rect: Rect, ink: Ink| {
            let [from, to] = [rect.min.x, rect.max.x].map(|x| view.to_window(rect.center().with_x(x)));
            canvas.line(from, to, rect.height() * view.scale(), ink);
        };
        fill(&mut self.canvas, bounds, FLOOR.into());

        let steps = |min: f32, max: f32| {
            ((min / GRID_STEP).ceil() as i32..=(max / GRID_STEP).floor() as i32).map(|step| step as f32 * GRID_STEP)
        };
        let columns = steps(bounds.min.x, bounds.max.x).map(|x| (bounds.min.with_x(x), bounds.max.with_x(x)));
        let rows = steps(bounds.min.y, bounds.max.y).map(|y| (bounds.min.with_y(y), bounds.max.with_y(y)));
        for (from, to) in columns.chain(rows) {
            self.canvas.line(view.to_window(from), view.to_window(to), 1.0, GRID.into());
        }
        // All edges before all faces, so that walls which touch become one shape.
        for (grow, color) in [(1.5, WALL_EDGE), (0.5, WALL)] {
            let ink = color.into();
            for wall in &self.walls {
                fill(&mut self.canvas, wall.inflate(grow / view.scale()), ink);
            }
        }
    }

    fn remains(&mut self, player: &PlayerView) {
        let (centre, ink) = (self.place(player), Ink::from(style::team(player.player.team)).faded(0.22));
        for arm in [Vec2::ONE, Vec2::new(1.0, -1.0)].map(|arm| arm * self.radius * 0.6) {
            self.canvas.line(centre - arm, centre + arm, (self.radius * 0.25).max(1.5), ink);
        }
    }

    fn aim_line(&mut self, player: &PlayerView) {
        let (color, limit, strength) = match self.stands_out(player) {
            true => (style::TEXT, LONG_AIM_LINE, 0.55),
            false => (style::team(player.player.team), AIM_LINE, 0.4),
        };
        let (centre, aim, ink) = (self.place(player), self.scene.aim_of(player), Ink::from(color).faded(strength));
        let sight = self.sight(player.position_at(self.scene.blend), aim, limit);
        let end = centre + heading(self.view.on_screen(aim)) * sight * self.view.scale();
        self.canvas.streak(centre, end, 1.0, [ink, ink.faded(1.0 - sight / limit)]);
    }

    fn shots(&mut self) {
        let field = &self.scene.replay.state.field;
        for shot in field.projectiles.values() {
            let velocity = to_units(shot.velocity);
            let head = to_units(shot.position) - velocity * (1.0 - self.scene.blend);
            // A new shot's tail must not stick out behind the gun.
            let flown = field.players.get(&shot.owner).map_or(TRACER, |by| head.distance(to_units(by.pose.position)));
            let tail = head - velocity.normalize_or_zero() * flown.min(TRACER);
            let inks = [Ink::from(style::team(shot.team)).faded(0.0), style::team_text(shot.team).into()];
            let width = (self.radius * 0.28).max(1.5);
            self.canvas.streak(self.view.to_window(tail), self.view.to_window(head), width, inks);
        }
    }

    fn body(&mut self, player: &PlayerView) {
        let (centre, radius) = (self.place(player), self.radius);
        let aim = heading(self.view.on_screen(self.scene.aim_of(player)));
        self.canvas.line(centre, centre + aim * radius * 1.75, (radius * 0.4).max(2.0), style::TEXT.into());
        self.canvas.disc(centre, radius, style::team(player.player.team).into());

        let health = f32::from(player.player.health) / f32::from(HEALTH_MAX);
        let (half, height) = (radius * 1.3, (radius * 0.25).clamp(2.0, 5.0));
        let left = centre + Vec2::new(-half, -radius * 1.5 - height);
        let color = if health > 0.4 { HEALTHY } else { style::WARNING };
        self.canvas.line(left, left + Vec2::X * 2.0 * half, height, WALL_EDGE.into());
        self.canvas.line(left, left + Vec2::X * 2.0 * half * health, height, color.into());
    }

    fn name(&mut self, player: &PlayerView) {
        let stands_out = self.stands_out(player);
        let usual = if self.view.scale() < SMALL_SCALE { 9.0 } else { 11.0 };
        let size = (if stands_out { 12.0 } else { usual } * self.layout.scale).round();
        let color = if stands_out { style::TEXT } else { style::team_text(player.player.team) };
        self.labels.push(Label {
            topic: Topic::Player(player.id),
            text: style::name_of(player),
            centre: self.place(player)
                + Vec2::Y * (if stands_out { self.radius * 2.1 } else { self.radius } + size * 0.6 + 5.0),
            size,
            bold: stands_out,
            color: color.with_alpha(if player.player.is_alive() || stands_out { 1.0 } else { 0.0 }),
        });
    }
}
