//! The timeline, and scrubbing on it or on anything else that spans the demo.

use bevy::{picking::hover::Hovered, prelude::*, window::PrimaryWindow};
use bevy_tickreel::{
    player::{Demo, Mark, Timecode},
    prelude::*,
};
use tickreel_review::words;

use super::{
    paint::{Strip, strip},
    pointer::{Dragged, Pointers, Pressed, logical_rect},
    theme,
    tooltip::Tooltip,
    widgets::set_shown,
};
use crate::{
    axis::{share, tick_at},
    integrity::Integrity,
    schedule::{Show, ViewerSystems},
    state::ViewerState,
    survey::Survey,
    text::shorten,
};

const MARKS_HEIGHT: f32 = 14.0;
const TRACK_TOP: f32 = 19.0;
const TRACK_HEIGHT: f32 = 6.0;
const KNOB: f32 = 14.0;
/// The pointer snaps to a mark within this many logical pixels. A press becomes a drag once it has moved further.
const SNAP: f32 = 5.0;

/// A node whose width is the demo's length. Pressing and dragging on it seeks.
#[derive(Component)]
#[require(Hovered)]
pub struct Scrubber {
    /// The fraction of the node's height, from the top, in which the pointer snaps to marks.
    pub marks_share: f32,
}

/// On a node that is positioned along the time axis in each frame.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Follows {
    /// The node's left edge is at the playhead.
    Playhead,
    /// The node reaches from the start to the playhead.
    Played,
    /// The node covers the A-B loop.
    Loop,
}

/// The drag that is under way.
#[derive(Resource, Default)]
pub struct Scrub(Option<Drag>);

struct Drag {
    scrubber: Entity,
    pressed_at: Vec2,
    pointer: Vec2,
    /// Whether the pointer has gone further than [`SNAP`] since the press.
    moved: bool,
    /// Whether playback was running, and so continues after the drag.
    resume: bool,
    /// The tick at which the playhead is drawn, which playback may not have reached.
    tick: Option<u64>,
    /// The target of the last seek that this drag started.
    sought: Option<u64>,
}

impl Scrub {
    pub fn is_active(&self) -> bool {
        self.0.is_some()
    }

    /// Whether playback continues after the drag.
    pub fn resumes(&self) -> bool {
        self.0.as_ref().is_some_and(|drag| drag.resume)
    }

    /// The tick that the controls show.
    pub fn shown_tick(&self, playback: &Playback) -> Option<u64> {
        self.0.as_ref().and_then(|drag| drag.tick).or(playback.player().map(|player| player.target()))
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Scrub>()
        .add_observer(press)
        .add_observer(follow_pointer)
        .add_systems(Update, seek.in_set(ViewerSystems::Input))
        .add_systems(Update, (place, show_tooltip).in_set(Show::Update));
}

pub(super) fn bundle(images: &mut Assets<Image>) -> impl Bundle + use<> {
    let band = |top: f32, height: f32| Node {
        position_type: PositionType::Absolute,
        top: px(top),
        height: px(height),
        ..default()
    };
    let round = |node: Node, colour: Color| {
        (Node { border_radius: BorderRadius::MAX, ..node }, BackgroundColor(colour), Pickable::IGNORE)
    };
    let knob = Node {
        width: px(KNOB),
        margin: UiRect::left(px(-KNOB / 2.0)),
        ..band(TRACK_TOP + (TRACK_HEIGHT - KNOB) / 2.0, KNOB)
    };
    let looped =
        Node { border: UiRect::horizontal(px(2)), min_width: px(2), ..band(TRACK_TOP - 5.0, TRACK_HEIGHT + 10.0) };
    let height = TRACK_TOP + TRACK_HEIGHT + 7.0;
    (
        (Name::new("timeline"), Scrubber { marks_share: (MARKS_HEIGHT + 1.0) / height }),
        // Without a least width, the margins would make it negative in a root of no size, and Bevy would panic.
        Node { height: px(height), min_width: px(0), margin: UiRect::horizontal(px(16)).with_top(px(4)), ..default() },
        children![
            (
                (Follows::Loop, Name::new("loop range")),
                looped,
                BackgroundColor(theme::GOOD.with_alpha(0.12)),
                BorderColor::all(theme::GOOD),
                Pickable::IGNORE
            ),
            round(Node { width: percent(100), ..band(TRACK_TOP, TRACK_HEIGHT) }, theme::TRACK),
            (Follows::Played, round(band(TRACK_TOP, TRACK_HEIGHT), theme::ACCENT)),
            strip(Strip::Absences, band(TRACK_TOP - 2.0, TRACK_HEIGHT + 4.0), images),
            strip(Strip::Marks, band(2.0, MARKS_HEIGHT - 2.0), images),
            (Follows::Playhead, Name::new("playhead"), round(knob, theme::TEXT)),
        ],
    )
}

fn press(press: On<Pressed>, scrubbers: Query<(), With<Scrubber>>, playback: Res<Playback>, mut scrub: ResMut<Scrub>) {
    if let Some(player) =
        playback.player().filter(|_| scrubbers.contains(press.entity) && press.button == PointerButton::Primary)
    {
        let (pointer, resume) = (press.position, !player.is_paused() || scrub.resumes());
        scrub.0 = Some(Drag {
            scrubber: press.entity,
            pressed_at: pointer,
            pointer,
            moved: false,
            resume,
            tick: None,
            sought: None,
        });
    }
}

/// Tracks the pointer by drag events, which keep coming when it has left the window.
fn follow_pointer(moved: On<Dragged>, mut scrub: ResMut<Scrub>) {
    if let Some(drag) = scrub.0.as_mut().filter(|drag| drag.scrubber == moved.entity) {
        drag.pointer = moved.position;
        drag.moved |= (drag.pointer.x - drag.pressed_at.x).abs() > SNAP;
    }
}

/// The tick under the pointer, or the mark that the pointer snaps to. Among several marks the rarest kind wins, and then
/// the nearest mark.
fn tick_under_pointer<'a>(
    demo: &Demo,
    survey: &'a Survey,
    area: Rect,
    pointer: Vec2,
    marks_share: f32,
) -> Option<(u64, Option<&'a Mark>)> {
    let ticks = demo.ticks()?;
    let at = |x: f32| tick_at(&ticks, f64::from((x - area.min.x) / area.width().max(1.0)));
    let tick = at(pointer.x);
    let near = survey
        .marks_on(at(pointer.x - SNAP)..=at(pointer.x + SNAP))
        .filter(|_| pointer.y < area.min.y + area.height() * marks_share);
    let mark =
        near.min_by_key(|(mark, kind)| (survey.kinds[*kind].count, mark.tick().abs_diff(tick))).map(|(mark, _)| mark);
    Some((mark.map_or(tick, Mark::tick), mark))
}

fn seek(
    window: Single<&Window, With<PrimaryWindow>>,
    scrubbers: Query<(&Scrubber, &ComputedNode, &UiGlobalTransform)>,
    (mouse, touches): (Res<ButtonInput<MouseButton>>, Res<Touches>),
    playback: Res<Playback>,
    survey: Res<Survey>,
    mut scrub: ResMut<Scrub>,
    mut commands: Commands,
) {
    let Some(drag) = &mut scrub.0 else { return };
    let aimed = scrubbers.get(drag.scrubber).ok().filter(|(_, node, _)| !node.is_empty()).and_then(
        |(scrubber, node, transform)| {
            let marks_share = if drag.moved { f32::NEG_INFINITY } else { scrubber.marks_share };
            tick_under_pointer(
                playback.demo()?,
                &survey,
                logical_rect(node, transform, &window),
                drag.pointer,
                marks_share,
            )
        },
    );
    let released = aimed.is_none() || !(mouse.pressed(MouseButton::Left) || touches.iter().next().is_some());
    drag.tick = aimed.map(|(tick, _)| tick).or(drag.tick);
    // One seek at a time, each to wherever the pointer is by then, so that every seek arrives and its picture is seen.
    if let Some(tick) = drag
        .tick
        .filter(|_| drag.tick != drag.sought && (released || drag.sought.is_none() || !playback.is_catching_up()))
    {
        commands.queue(PlaybackCommand::Pause);
        commands.queue(PlaybackCommand::Seek(tick));
        drag.sought = Some(tick);
    }
    if scrub.0.take_if(|_| released).is_some_and(|drag| drag.resume) {
        commands.queue(PlaybackCommand::Play);
    }
}

fn place(playback: Res<Playback>, scrub: Res<Scrub>, state: Res<ViewerState>, mut nodes: Query<(&Follows, &mut Node)>) {
    let Some((ticks, now)) = playback.demo().and_then(Demo::ticks).zip(scrub.shown_tick(&playback)) else { return };
    // Rounded to a ten-thousandth, which is finer than a pixel, so that a long demo does not cause a layout in each frame.
    let place = |tick: u64| (share(&ticks, tick) * 1e4).round() as f32 / 100.0;
    let looped = state.loop_ticks().or(state.loop_start.map(|start| start..=start));
    for (follows, mut node) in &mut nodes {
        let (left, width) = match (follows, &looped) {
            (Follows::Playhead, _) => (percent(place(now)), node.width),
            (Follows::Played, _) => (px(0), percent(place(now))),
            (Follows::Loop, Some(looped)) => {
                (percent(place(*looped.start())), percent(place(*looped.end()) - place(*looped.start())))
            }
            (Follows::Loop, None) => (node.left, node.width),
        };
        set_shown(&mut node, *follows != Follows::Loop || looped.is_some());
        if (left, width) != (node.left, node.width) {
            node.left = left;
            node.width = width;
        }
    }
}

/// A mark's line in the tooltip. A game may call its marks anything, but they must not read like the user's bookmarks.
fn describe(mark: &Mark) -> String {
    let kind = shorten(mark.kind(), 30);
    let is_lookalike = kind.contains('⚑') || words::fold_case_and_accents(&kind).contains("bookmark");
    let origin = if is_lookalike { "Recorded in the demo  ·  " } else { "" };
    format!("{origin}{kind}: {}", shorten(&words::mark_detail(mark), 120))
}

fn show_tooltip(
    window: Single<&Window, With<PrimaryWindow>>,
    scrubbers: Query<(Entity, &Scrubber, &Hovered, &ComputedNode, &UiGlobalTransform)>,
    playback: Res<Playback>,
    (survey, integrity, scrub): (Res<Survey>, Res<Integrity>, Res<Scrub>),
    pointers: Res<Pointers>,
    mut tooltip: ResMut<Tooltip>,
) {
    let dragged = scrub.0.as_ref().filter(|drag| drag.moved);
    let mut in_use = scrubbers
        .iter()
        .filter(|(entity, _, hovered, ..)| dragged.map_or(hovered.get(), |drag| drag.scrubber == *entity));
    let Some(((_, scrubber, _, node, transform), demo)) = in_use.next().zip(playback.demo()) else { return };
    let Some(pointer) = dragged.map(|drag| drag.pointer).or(pointers.cursor) else { return };
    let area = logical_rect(node, transform, &window);
    let marks_share = if dragged.is_some() { f32::NEG_INFINITY } else { scrubber.marks_share };
    let at = |x: f32| {
        tick_under_pointer(demo, &survey, area, pointer.with_x(x), f32::NEG_INFINITY).map_or(0, |(tick, _)| tick)
    };
    let Some((tick, mark)) = tick_under_pointer(demo, &survey, area, pointer, marks_share) else { return };

    let near = at(pointer.x - SNAP)..=at(pointer.x + SNAP);
    let touches = |part: std::ops::RangeInclusive<u64>| part.start() <= near.end() && near.start() <= part.end();
    let mark = mark.map(describe);
    let gap = survey.gaps.iter().find(|gap| touches(gap.ticks())).map(|gap| format!("Records lost: {}", gap.cause()));
    let withheld = survey.withheld.iter().find(|part| part.ticks().contains(&tick)).map(|part| {
        format!("Withheld: {}", part.audience().map_or("everything".into(), |audience| shorten(audience.label(), 40)))
    });
    let damage = integrity.finding.damaged_tick.filter(|tick| near.contains(tick)).map(|_| "Damaged here".into());
    let time = format!("{:.1}  ·  tick {tick}", Timecode::new(demo.time_of(tick)));
    let lines: Vec<String> = [mark, gap, withheld, damage, Some(time)].into_iter().flatten().collect();
    let x = pointer.x.clamp(area.min.x, area.max.x);
    tooltip.0 = Some((lines.join("\n"), Rect::new(x, area.min.y, x, area.max.y)));
}
