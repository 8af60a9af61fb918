//! The client's lane, right above the timeline and on its scale: the stretch that the recording covers, and its marks as
//! rings.

use std::sync::{Arc, Weak};

use bevy::{prelude::*, ui_widgets::observe, window::PrimaryWindow};
use bevy_tickreel::Playback;
use tickreel_review::client::Line;

use super::{
    client_lines::in_full,
    pointer::{Dragged, Pressed, logical_rect},
    theme,
    timeline::Scrubber,
    tooltip::Hint,
};
use crate::{
    axis::{share, tick_at},
    client::{ClientView, GoTo, Placed, is_report},
    own::Own,
    schedule::Show,
};

const HEIGHT: f32 = 18.0;
const RING: f32 = 12.0;
/// How many marks get a ring: bug reports first, and then the latest. The list of lines has them all.
const RINGS_MAX: usize = 100;

#[derive(Component, PartialEq)]
enum Along {
    Stretch,
    Playhead,
}

/// The parent of the rings, with the placement that they were spawned for.
#[derive(Component, Default)]
struct Rings(Weak<Placed>);

/// A mark's ring, with its tick.
#[derive(Component)]
struct Ring(u64);

#[derive(Component)]
struct Track;

pub(super) fn plugin(app: &mut App) {
    app.add_observer(jump).add_systems(Update, (place, spawn_rings).in_set(Show::Update));
}

/// A node of this height, centred in the lane.
fn band(height: f32) -> Node {
    Node { position_type: PositionType::Absolute, top: px((HEIGHT - height) / 2.0), height: px(height), ..default() }
}

pub(super) fn bundle() -> impl Bundle + use<> {
    let whole = || Node { width: percent(100), ..band(HEIGHT) };
    let filled = |node: Node, colour: Color| (node, BackgroundColor(colour), Pickable::IGNORE);
    let pressed =
        |press: On<Pressed>, mut commands: Commands| commands.run_system_cached_with(scrub_alone, press.position);
    let dragged =
        |drag: On<Dragged>, mut commands: Commands| commands.run_system_cached_with(scrub_alone, drag.position);
    let playhead = Node { width: px(2), margin: UiRect::left(px(-1)), ..band(HEIGHT - 4.0) };
    (
        // It has a least width for the same reason as the timeline.
        Node {
            height: px(HEIGHT),
            min_width: px(0),
            flex_shrink: 0.0,
            margin: UiRect::axes(px(16), px(2)),
            ..default()
        },
        children![
            (
                (Track, Name::new("client lane"), Scrubber { marks_share: 0.0 }, whole()),
                observe(pressed),
                observe(dragged),
                children![
                    filled(Node { width: percent(100), ..band(2.0) }, theme::TRACK),
                    (
                        (Along::Stretch, Name::new("client stretch")),
                        filled(Node { min_width: px(2), ..band(4.0) }, theme::CLIENT)
                    ),
                    (Along::Playhead, filled(playhead, theme::TEXT)),
                ]
            ),
            (Rings::default(), whole(), Pickable::IGNORE),
        ],
    )
}

/// Where a tick lies, in percent of the lane. It is rounded, so that a long demo does not cause a layout in each frame.
fn percent_at(placed: &Placed, tick: u64) -> f32 {
    placed.timeline.ticks().map_or(0.0, |ticks| (share(&ticks, tick) * 1e4).round() as f32 / 100.0)
}

fn place(playback: Res<Playback>, view: Res<ClientView>, mut nodes: Query<(&Along, &mut Node)>) {
    let Some(placed) = &view.placed else { return };
    let [first, last] = [placed.beside.ticks.start(), placed.beside.ticks.end()].map(|tick| percent_at(placed, *tick));
    for (along, mut node) in &mut nodes {
        let (left, width) = match along {
            Along::Stretch => (first, percent(last - first)),
            Along::Playhead => (percent_at(placed, view.playhead(&playback)), node.width),
        };
        node.set_if_neq(Node { left: percent(left), width, ..node.clone() });
    }
}

fn spawn_rings(view: Res<ClientView>, rings: Single<(Entity, &mut Rings)>, mut commands: Commands) {
    let (parent, mut rings) = rings.into_inner();
    let Some(placed) = view.placed.as_ref().filter(|placed| Arc::as_ptr(placed) != rings.0.as_ptr()) else { return };
    rings.0 = Arc::downgrade(placed);
    let mut marks: Vec<&Line> = placed.marks().collect();
    // Later children lie on top.
    marks.sort_by_key(|mark| is_report(mark));
    commands.entity(parent).despawn_children().with_children(|parent| {
        for mark in &marks[marks.len().saturating_sub(RINGS_MAX)..] {
            let size = if is_report(mark) { RING + 4.0 } else { RING };
            let node = Node {
                left: percent(percent_at(placed, mark.tick)),
                width: px(size),
                margin: UiRect::left(px(-size / 2.0)),
                border: UiRect::all(px(2)),
                border_radius: BorderRadius::MAX,
                ..band(size)
            };
            let look = (BackgroundColor(theme::CLIENT_PANEL), BorderColor::all(theme::CLIENT));
            parent.spawn((Ring(mark.tick), Name::new("client mark"), Hint(in_full(mark)), node, look));
        }
    });
}

fn jump(press: On<Pressed>, rings: Query<&Ring>, mut commands: Commands) {
    if let Some(Ring(tick)) = rings.get(press.entity).ok().filter(|_| press.button == PointerButton::Primary) {
        commands.trigger(GoTo(*tick));
    }
}

/// Moves the playhead of a recording that is shown alone. Beside a match, the lane scrubs as the timeline does.
fn scrub_alone(
    In(pointer): In<Vec2>,
    window: Single<&Window, With<PrimaryWindow>>,
    view: Res<ClientView>,
    track: Query<(&ComputedNode, &UiGlobalTransform), (With<Track>, With<Own>)>,
    mut commands: Commands,
) {
    let placed = view.placed.as_ref().filter(|placed| placed.is_alone);
    if let Some((placed, (node, transform))) = placed.zip(track.single().ok()) {
        let area = logical_rect(node, transform, &window);
        let along = f64::from((pointer.x - area.min.x) / area.width().max(1.0));
        commands.trigger(GoTo(tick_at(&placed.beside.ticks, along)));
    }
}
