//! The bookmarks on the timeline: white flags in a lane of their own below the track. A demo's marks are coloured lines
//! above it, so that neither can pass for the other, whatever they say.

use std::ops::RangeInclusive;

use bevy::{picking::hover::Hovered, prelude::*, window::PrimaryWindow};
use bevy_tickreel::{Playback, player::Demo};

use super::{
    bookmark_card::time_of,
    bookmark_input::{Ask, Verb, is_inside},
    paint::Canvas,
    pointer::{Pointers, Pressed, logical_rect},
    theme,
    tooltip::Tooltip,
    widgets::{Slot, set_shown},
};
use crate::{
    axis::share,
    bookmarks::{Bookmark, Bookmarks},
    schedule::Show,
    text::shorten,
};

const HEIGHT: u32 = 14;
/// A flag's width. The lane is wider than the timeline by this much on each side, so that a flag at either end is whole.
const FLAG: u32 = 10;
/// The timeline's margin.
const MARGIN: u32 = 16;
/// How many notes of the bookmarks on one tick the tooltip lists.
const NOTES_MAX: usize = 3;

/// Holds the ticks for which the lane was painted.
#[derive(Component, Default)]
#[require(Hovered)]
struct Lane(Option<RangeInclusive<u64>>);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(jump).add_systems(Update, (mount, paint, show_tooltip).chain().in_set(Show::Update));
}

fn mount(slots: Query<(Entity, &Slot), Added<Slot>>, mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    for (entity, _) in slots.iter().filter(|(_, slot)| **slot == Slot::BookmarkLane) {
        let image = ImageNode::new(images.add(Canvas::new(UVec2::ONE).into_image())).with_mode(NodeImageMode::Stretch);
        let image = (
            image,
            Node { position_type: PositionType::Absolute, width: percent(100), height: percent(100), ..default() },
        );
        let margin = UiRect::horizontal(px(MARGIN - FLAG)).with_bottom(px(2));
        let node = Node { display: Display::None, height: px(HEIGHT), margin, ..default() };
        commands.entity(entity).insert((
            Lane::default(),
            Name::new("bookmark lane"),
            node,
            children![(image, Pickable::IGNORE)],
        ));
    }
}

/// Where a flag's pole stands, in logical pixels from the left of a lane of this width.
fn pole(ticks: &RangeInclusive<u64>, tick: u64, width: f32) -> f32 {
    FLAG as f32 + share(ticks, tick) as f32 * (width - 2.0 * FLAG as f32).max(0.0)
}

fn paint(
    (playback, bookmarks): (Res<Playback>, Res<Bookmarks>),
    lane: Single<(&mut Lane, &mut Node, &ComputedNode, &Children)>,
    pictures: Query<&ImageNode>,
    mut images: ResMut<Assets<Image>>,
) {
    let (mut lane, mut node, computed, children) = lane.into_inner();
    let Some((demo, ticks)) = playback.demo().and_then(|demo| Some((demo, demo.ticks()?))) else { return };
    let mut inside = bookmarks.status.bookmarks.iter().filter(|bookmark| is_inside(demo, bookmark)).peekable();
    set_shown(&mut node, inside.peek().is_some());
    let Some(picture) = pictures.iter_many(children).next() else { return };
    let size = computed.size().as_uvec2().clamp(UVec2::ONE, UVec2::splat(8192));
    let is_resized = images.get(&picture.image).is_none_or(|image| image.size() != size);
    if !is_resized && !bookmarks.is_changed() && lane.0.as_ref() == Some(&ticks) {
        return;
    }
    let scale = computed.inverse_scale_factor().recip();
    let (mut canvas, colour) = (Canvas::new(size), theme::TEXT.to_srgba().to_u8_array());
    let (thickness, cloth) = ((2.0 * scale).round() as u32, (FLAG as f32 * scale) as u32);
    for bookmark in inside {
        let left = (pole(&ticks, bookmark.tick, size.x as f32 / scale) * scale - thickness as f32 / 2.0).round() as u32;
        canvas.fill(left..left + thickness, 0..size.y, colour);
        for row in 0..cloth {
            canvas.fill(left..left + cloth - (2 * row + 1).abs_diff(cloth) + 1, row..row + 1, colour);
        }
    }
    if let Some(mut image) = images.get_mut(&picture.image) {
        *image = canvas.into_image();
    }
    lane.0 = Some(ticks);
}

/// The bookmark whose flag is nearest to the pointer, if the pointer is on one.
fn under_pointer<'a>(demo: &Demo, bookmarks: &'a Bookmarks, area: Rect, pointer: Vec2) -> Option<&'a Bookmark> {
    let ticks = demo.ticks()?;
    let middle = |bookmark: &Bookmark| area.min.x + pole(&ticks, bookmark.tick, area.width()) + FLAG as f32 / 3.0;
    let inside = bookmarks.status.bookmarks.iter().filter(|bookmark| is_inside(demo, bookmark));
    let near = inside.map(|it| (it, (middle(it) - pointer.x).abs())).filter(|(_, distance)| *distance < FLAG as f32);
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(bookmark, _)| bookmark)
}

fn jump(
    press: On<Pressed>,
    window: Single<&Window, With<PrimaryWindow>>,
    lanes: Query<(&ComputedNode, &UiGlobalTransform), With<Lane>>,
    (playback, bookmarks): (Res<Playback>, Res<Bookmarks>),
    mut commands: Commands,
) {
    if press.button == PointerButton::Primary
        && let Some(((node, transform), demo)) = lanes.get(press.entity).ok().zip(playback.demo())
        && let Some(bookmark) = under_pointer(demo, &bookmarks, logical_rect(node, transform, &window), press.position)
    {
        commands.trigger(Ask(Verb::Jump, bookmark.clone()));
    }
}

fn show_tooltip(
    window: Single<&Window, With<PrimaryWindow>>,
    lane: Single<(&Hovered, &ComputedNode, &UiGlobalTransform), With<Lane>>,
    (playback, bookmarks, pointers): (Res<Playback>, Res<Bookmarks>, Res<Pointers>),
    mut tooltip: ResMut<Tooltip>,
) {
    let (hovered, node, transform) = *lane;
    let Some((demo, pointer)) = playback.demo().zip(pointers.cursor).filter(|_| hovered.get()) else { return };
    let area = logical_rect(node, transform, &window);
    let Some(tick) = under_pointer(demo, &bookmarks, area, pointer).map(|bookmark| bookmark.tick) else { return };
    let notes = bookmarks.status.bookmarks.iter().filter(|bookmark| bookmark.tick == tick && !bookmark.note.is_empty());
    let mut lines = vec!["⚑ Your bookmark, not part of the demo".to_owned()];
    lines.extend(notes.clone().take(NOTES_MAX).map(|bookmark| format!("“{}”", shorten(&bookmark.note, 200))));
    if notes.count() > NOTES_MAX {
        lines.push("The list has more notes on this tick.".into());
    }
    lines.push(format!("{}  ·  tick {tick}", time_of(demo, tick)));
    // Above the timeline, which it would otherwise cover.
    tooltip.0 = Some((lines.join("\n"), Rect::new(pointer.x, area.min.y - 2.0 * HEIGHT as f32, pointer.x, area.max.y)));
}
