//! The view from above, for a demo that has positions. Its picture depends only on the demo and the tick.

use std::{collections::BTreeMap, f64::consts::TAU};

use bevy::{math::DVec2, prelude::*, ui_widgets::observe, window::PrimaryWindow};
use bevy_tickreel::{
    DemoOpened, Playback,
    player::{Demo, Outline, Position},
};

use super::{
    marker::{Look, Marker, Parts, team_colour},
    projection::{Framing, Projection},
};
use crate::{
    schedule::Show,
    survey::Survey,
    text::shorten,
    tracks::Tracks,
    ui::{
        pointer::{Clicked, Dragged, Scrolled, logical_rect},
        theme::{self, ViewerFonts},
        widgets::{dot, row, set_shown, set_text},
    },
};

/// The most markers that are drawn. Each is several UI nodes.
const MARKERS_MAX: usize = 512;
const TEAMS_LISTED_MAX: usize = 8;
const NAME_CHARS_MAX: usize = 20;
/// The opacity of a player without health, and of a marker that is held at the edge because its place is out of view.
const FADED: f32 = 0.35;
/// Turning the wheel by this many pixels doubles or halves the zoom.
const WHEEL_PIXELS_PER_DOUBLING: f32 = 240.0;

#[derive(Component)]
struct Panel;

/// The part of the panel that shows the ground.
#[derive(Component)]
struct View;

#[derive(Component)]
struct Walls;

#[derive(Component)]
struct Legend;

#[derive(Component)]
struct Note;

#[derive(Resource, Default)]
struct Picture {
    framing: Framing,
    projection: Projection,
    /// The map that the framing and `fitted` are for.
    map: String,
    /// The bounds for a map without an outline.
    fitted: Option<[f64; 4]>,
    /// The outline that is painted, and how.
    painted: Option<(Outline, Projection)>,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Picture>()
        .add_observer(|_: On<DemoOpened>, mut picture: ResMut<Picture>| picture.framing = default())
        .add_systems(Update, (frame, place_markers).chain().in_set(Show::Update));
}

/// The panel, which is hidden unless the demo has positions.
pub fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let panel = Node {
        display: Display::None,
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        // The top of what is below stays in sight, to show that the page scrolls.
        height: percent(86),
        border_radius: BorderRadius::all(px(8)),
        ..default()
    };
    let view = Node { flex_grow: 1.0, overflow: Overflow::clip(), ..default() };
    let walls = Node { position_type: PositionType::Absolute, width: percent(100), height: percent(100), ..default() };
    let walls = (Walls, Name::new("outline"), walls, ImageNode::default().with_mode(NodeImageMode::Stretch));
    let foot = Node { height: px(26), padding: UiRect::horizontal(px(12)), overflow: Overflow::clip_x(), ..row(14.0) };
    let legend = (Legend, Name::new("teams"), Node { flex_grow: 1.0, flex_shrink: 0.0, ..row(6.0) });
    let note = (Note, Name::new("view note"), theme::line(&fonts.regular, 11.0, theme::DIM, ""));
    let gestures = (observe(zoom), observe(pan), observe(fit));
    let view = (View, Name::new("from above"), view, gestures, children![(walls, Pickable::IGNORE)]);
    (Panel, panel, BackgroundColor(theme::PANEL), children![view, (foot, children![legend, note])])
}

fn zoom(
    mut wheel: On<Scrolled>,
    view: Single<(&ComputedNode, &UiGlobalTransform), With<View>>,
    window: Single<&Window, With<PrimaryWindow>>,
    mut picture: ResMut<Picture>,
) {
    // Otherwise the page would scroll too.
    wheel.propagate(false);
    let pointer = wheel.position - logical_rect(view.0, view.1, &window).center();
    let Picture { framing, projection, .. } = &mut *picture;
    framing.zoom(*projection, (-wheel.pixels / WHEEL_PIXELS_PER_DOUBLING).exp2().into(), pointer);
}

fn pan(drag: On<Dragged>, mut picture: ResMut<Picture>) {
    let Picture { framing, projection, .. } = &mut *picture;
    framing.pan(*projection, drag.delta);
}

fn fit(click: On<Clicked>, mut picture: ResMut<Picture>) {
    if click.button == PointerButton::Secondary {
        picture.framing = default();
    }
}

/// Shows the panel, works out the projection, and paints the outline.
fn frame(
    playback: Res<Playback>,
    (survey, tracks): (Res<Survey>, Res<Tracks>),
    mut panel: Single<&mut Node, With<Panel>>,
    view: Single<&ComputedNode, With<View>>,
    walls: Single<(&mut ImageNode, &mut Visibility), With<Walls>>,
    mut picture: ResMut<Picture>,
    mut images: ResMut<Assets<Image>>,
) {
    let tally = &survey.tally;
    let player = playback.player().filter(|_| tally.channels.iter().any(|channel| channel.has_positions));
    set_shown(&mut panel, player.is_some());
    let Some(player) = player else { return };
    let (demo, tick) = (player.demo(), player.target());
    let map = tally.maps.at(demo, tick);
    if survey.is_changed() || picture.map != map {
        picture.fitted = tally.ground.fitted_bounds(demo, &tally.maps, map);
    }
    if picture.map != map {
        picture.map = map.into();
        picture.framing = default();
    }
    // While a seek's positions are being read, the last picture stays as it is.
    if tracks.at(tick).is_none() {
        return;
    }
    let outline = tally.ground.outline(demo, &tally.maps, player.channels(), tick);
    let bounds = outline.map(Outline::bounds).or(picture.fitted).unwrap_or([-1.0, -1.0, 1.0, 1.0]);
    let projection = Projection::new(bounds, view.size() * view.inverse_scale_factor(), picture.framing);
    picture.projection = projection;

    let (mut image, mut visibility) = walls.into_inner();
    visibility.set_if_neq(if outline.is_some() { Visibility::Inherited } else { Visibility::Hidden });
    if let Some(outline) = outline
        && picture.painted.as_ref().is_none_or(|(painted, how)| (painted, *how) != (outline, projection))
    {
        image.image = images.add(projection.paint(outline, view.inverse_scale_factor().recip()));
        picture.painted = Some((outline.clone(), projection));
    }
}

fn place_markers(
    playback: Res<Playback>,
    (survey, tracks, picture, fonts): (Res<Survey>, Res<Tracks>, Res<Picture>, Res<ViewerFonts>),
    (view, legend): (Single<Entity, With<View>>, Single<Entity, With<Legend>>),
    mut texts: ParamSet<(Parts, Single<&mut Text, With<Note>>)>,
    mut markers: Local<Vec<Marker>>,
    mut listed: Local<BTreeMap<String, Color>>,
    mut commands: Commands,
) {
    let Some(player) = playback.player() else { return };
    let (demo, tick) = (player.demo(), player.target());
    let Some(mut positions) = tracks.at(tick) else {
        // The markers of another demo must not stay.
        if tracks.is_empty() {
            markers.iter().for_each(|marker| marker.show(None, &mut texts.p0()));
        }
        return set_text(&mut texts.p1(), "Loading…");
    };
    let (mut looks, mut teams) = (Vec::new(), BTreeMap::new());
    for position in positions.by_ref().take(MARKERS_MAX) {
        let team = position.team().map(|team| (team, team_colour(team, survey.tally.ground.team_number(team))));
        if let Some((team, colour)) = team.filter(|_| teams.len() < TEAMS_LISTED_MAX) {
            teams.insert(shorten(team, NAME_CHARS_MAX), colour);
        }
        let colour = team.map_or(theme::TEXT, |(_, colour)| colour);
        looks.push(look(&position, colour, name(&position, demo, &survey, tick), picture.projection));
    }
    for (number, marker) in markers.iter().enumerate() {
        marker.show(looks.get(number), &mut texts.p0());
    }
    // New markers show from the next frame on.
    while markers.len() < looks.len() {
        markers.push(Marker::spawn(*view, &fonts, &mut commands));
    }
    let note = match positions.count() {
        0 if looks.is_empty() => "No positions at this moment".into(),
        0 => "Wheel to zoom, drag to pan, right-click to fit".into(),
        more => format!("{more} more are not drawn"),
    };
    set_text(&mut texts.p1(), &note);

    if *listed != teams {
        commands.entity(*legend).despawn_children().with_children(|legend| {
            for (team, colour) in &teams {
                legend.spawn(dot(*colour));
                let spaced = Node { margin: UiRect::right(px(8)), ..default() };
                legend.spawn((spaced, theme::line(&fonts.regular, 11.0, theme::TEXT, team)));
            }
        });
        *listed = teams;
    }
}

/// A thing's kind, a player's name, or else `#` and the id.
fn name(position: &Position<'_>, demo: &Demo, survey: &Survey, tick: u64) -> String {
    match position.kind().or_else(|| survey.tally.ground.name(demo, position.id(), tick)) {
        Some(name) => shorten(name, NAME_CHARS_MAX),
        None => format!("#{}", shorten(position.id(), NAME_CHARS_MAX)),
    }
}

fn look(position: &Position<'_>, colour: Color, name: String, projection: Projection) -> Look {
    let place = projection.to_view([position.x(), position.y()]);
    let in_view = place.clamp(DVec2::ZERO, projection.size.as_dvec2());
    let is_faded = in_view != place || position.health().is_some_and(|health| health <= 0.0);
    Look {
        place: in_view.as_vec2(),
        yaw: position.yaw().map(|yaw| (yaw % TAU) as f32),
        colour: if is_faded { colour.with_alpha(FADED) } else { colour },
        is_player: position.kind().is_none(),
        name: if in_view == place { name } else { String::new() },
    }
}
