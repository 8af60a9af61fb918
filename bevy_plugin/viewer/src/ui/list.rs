//! A list of any length that has nodes only for the rows in view, with the wheel and a scroll bar.

use std::ops::Range;

use bevy::{prelude::*, window::PrimaryWindow};

use super::{
    pointer::{Dragged, Pressed, Scrolled, logical_rect},
    theme,
    widgets::{Look, set_shown},
};
use crate::schedule::Show;

const BAR_WIDTH: f32 = 12.0;
/// The thumb's least length, as a fraction of the bar.
const THUMB_MIN: f32 = 0.06;

/// On the node that the rows are children of.
#[derive(Component, Default)]
pub struct List {
    row_height: f32,
    len: usize,
    /// How many rows fit.
    pub page: usize,
    first: usize,
    /// The scrolling left over after whole rows, as a fraction of a row.
    wheel: f32,
    /// The row that was selected in the last frame.
    selected: Option<usize>,
}

/// A row's number in its list, and what it shows.
#[derive(Component)]
pub struct Row<T>(pub usize, pub T);

pub type Rows<'w, 's, T> = Query<'w, 's, (Entity, &'static mut Row<T>, &'static mut Node, &'static mut Look)>;

#[derive(Component)]
struct Bar;

#[derive(Component)]
struct Thumb;

pub(super) fn plugin(app: &mut App) {
    app.add_observer(scroll)
        .add_observer(|press: On<Pressed>, bars: Bars| bars.scroll_to(press.entity, press.position))
        .add_observer(|drag: On<Dragged>, bars: Bars| bars.scroll_to(drag.entity, drag.position))
        .add_systems(Update, place_thumb.in_set(Show::Finish));
}

pub fn bundle(name: &'static str, row_height: f32, node: Node) -> impl Bundle {
    let absolute = Node { position_type: PositionType::Absolute, ..default() };
    let bar = Node { right: px(0), width: px(BAR_WIDTH), height: percent(100), ..absolute.clone() };
    let thumb = Node { left: px(3), right: px(3), border_radius: BorderRadius::MAX, ..absolute };
    let thumb = (Thumb, thumb, BackgroundColor(theme::FAINT), Pickable::IGNORE);
    (
        (List { row_height, ..default() }, Name::new(name), Node { overflow: Overflow::clip(), ..node }),
        children![(Bar, Name::new(format!("{name} bar")), bar, children![thumb])],
    )
}

impl List {
    /// The numbers of the rows in view. A selection that has moved is brought into view.
    pub fn in_view(&mut self, node: &ComputedNode, len: usize, selected: Option<usize>) -> Range<usize> {
        self.len = len;
        if node.is_empty() {
            return 0..0;
        }
        // Layout rounds to whole pixels.
        self.page = (((node.size().y * node.inverse_scale_factor() + 1.0) / self.row_height) as usize).max(1);
        if let Some(row) = selected.filter(|_| selected != self.selected) {
            self.first = self.first.clamp((row + 1).saturating_sub(self.page), row);
        }
        self.selected = selected;
        self.first = self.first.min(self.last_first());
        self.first..len.min(self.first + self.page)
    }

    /// Makes the rows of the list `entity` show these items. A row that stays in view is only moved, since shaping text
    /// is the expensive part. `fill` adds the children of a new row.
    pub fn show<T: PartialEq + Send + Sync + 'static>(
        &self,
        entity: Entity,
        mut items: Vec<(usize, T)>,
        rows: &mut Rows<T>,
        commands: &mut Commands,
        fill: impl Fn(&mut EntityCommands, &T),
    ) {
        let top = |number: usize| px((number - self.first) as f32 * self.row_height);
        let look_of = |number| Look::lit_if(Some(number) == self.selected);
        for (entity, mut row, node, mut look) in rows {
            let Some(at) = items.iter().position(|(_, item)| *item == row.1) else {
                commands.entity(entity).despawn();
                continue;
            };
            row.0 = items.remove(at).0;
            node.map_unchanged(|node| &mut node.top).set_if_neq(top(row.0));
            look.set_if_neq(look_of(row.0));
        }
        for (number, item) in items {
            let node = Node {
                position_type: PositionType::Absolute,
                top: top(number),
                left: px(0),
                right: px(BAR_WIDTH),
                height: px(self.row_height),
                padding: UiRect::horizontal(px(8)),
                border_radius: BorderRadius::all(px(6)),
                ..super::widgets::row(10.0)
            };
            let mut row = commands.spawn((node, look_of(number), ChildOf(entity)));
            fill(&mut row, &item);
            row.insert(Row(number, item));
        }
    }

    fn last_first(&self) -> usize {
        self.len.saturating_sub(self.page)
    }

    fn thumb_share(&self) -> f32 {
        (self.page as f32 / self.len.max(1) as f32).clamp(THUMB_MIN, 1.0)
    }
}

fn scroll(wheel: On<Scrolled>, mut lists: Query<&mut List>) {
    if let Ok(mut list) = lists.get_mut(wheel.entity) {
        list.wheel += wheel.pixels / list.row_height;
        let steps = list.wheel.trunc();
        list.wheel -= steps;
        list.first = list.first.saturating_add_signed(steps as isize).min(list.last_first());
    }
}

#[derive(bevy::ecs::system::SystemParam)]
struct Bars<'w, 's> {
    window: Single<'w, 's, &'static Window, With<PrimaryWindow>>,
    bars: Query<'w, 's, (&'static ChildOf, &'static ComputedNode, &'static UiGlobalTransform), With<Bar>>,
    lists: Query<'w, 's, &'static mut List>,
}

impl Bars<'_, '_> {
    /// Puts the middle of the thumb under the pointer, if `entity` is a scroll bar.
    fn scroll_to(mut self, entity: Entity, pointer: Vec2) {
        let Ok((child_of, node, transform)) = self.bars.get(entity) else { return };
        let Ok(mut list) = self.lists.get_mut(child_of.parent()) else { return };
        let (area, thumb) = (logical_rect(node, transform, &self.window), list.thumb_share());
        let share = ((pointer.y - area.min.y) / area.height().max(1.0) - thumb / 2.0) / (1.0 - thumb).max(0.01);
        list.first = (share.clamp(0.0, 1.0) * list.last_first() as f32).round() as usize;
    }
}

fn place_thumb(lists: Query<&List>, parents: Query<&ChildOf>, mut thumbs: Query<(Entity, &mut Node), With<Thumb>>) {
    for (thumb, mut node) in &mut thumbs {
        let Some(list) = lists.iter_many(parents.iter_ancestors(thumb)).next() else { continue };
        set_shown(&mut node, list.last_first() > 0);
        let share = list.thumb_share();
        let top = (1.0 - share) * list.first as f32 / list.last_first().max(1) as f32;
        node.set_if_neq(Node { top: percent(100.0 * top), height: percent(100.0 * share), ..node.clone() });
    }
}
