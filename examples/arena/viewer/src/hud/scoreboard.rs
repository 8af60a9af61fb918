//! The scoreboard: each team's players, best first. A click follows a player, and the wheel scrolls a long team.

use std::cmp::Reverse;

use arena::{PlayerId, Team};
use bevy::prelude::*;

use super::slot::{Content, Pen, Slot, Slots, button, group};
use crate::{
    View,
    cameras::Spectator,
    input,
    layout::{HEADING, Layout, PADDING, ROW},
    scene::Scene,
    style,
};

const TEAMS: [Team; 2] = [Team::Red, Team::Blue];
const ROWS_PER_LINE: f32 = 2.0;

/// Marks the UI node of a player's row.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoreboardRow(pub PlayerId);

/// How many rows each team's list is scrolled down.
#[derive(Resource, Default)]
pub struct Scrolled([f32; 2]);

pub fn build(dock: &mut ChildSpawnerCommands, layout: &Layout, pen: &Pen) {
    let flex_direction = if layout.tall { FlexDirection::Row } else { FlexDirection::Column };
    dock.spawn(Node { flex_direction, column_gap: pen.px(PADDING), ..default() }).with_children(|board| {
        for team in TEAMS {
            let width = percent(if layout.tall { 50 } else { 100 });
            let mut list =
                board.spawn(Node { flex_direction: FlexDirection::Column, width, min_width: px(0), ..default() });
            list.observe(move |scroll: On<Pointer<Scroll>>, mut scrolled: ResMut<Scrolled>| {
                scrolled.0[team.index()] -= input::lines(scroll.unit, scroll.y) * ROWS_PER_LINE;
            });
            list.with_child((Slot::<Heading>::new(team.index()), Node::default()));
            for row in 0..layout.rows {
                // The slot takes the click, since its content may be rebuilt between the press and the release.
                list.with_children(|list| {
                    let node = Node { border_radius: BorderRadius::all(pen.px(4.0)), ..default() };
                    list.spawn((Slot::<Row>::new(row * 2 + team.index()), node, button())).observe(follow);
                });
            }
        }
    });
}

fn follow(click: On<Pointer<Click>>, rows: Query<&Slot<Row>>, mut spectator: Spectator) {
    match rows.get(click.entity).ok().and_then(|slot| slot.content.as_ref()) {
        Some(row) if row.followed => spectator.show_whole_map(),
        Some(row) => spectator.watch(row.id),
        None => {}
    }
}

pub fn fill(
    scene: Res<Scene>,
    view: Res<View>,
    layout: Res<Layout>,
    mut scrolled: ResMut<Scrolled>,
    mut headings: Slots<Heading>,
    mut rows: Slots<Row>,
) {
    let teams = TEAMS.map(|team| {
        let mut players: Vec<_> = scene.replay.players().filter(|view| view.player.team == team).collect();
        players.sort_by_key(|view| (Reverse(view.player.kills), view.player.deaths, view.id));
        let scrolled = &mut scrolled.bypass_change_detection().0[team.index()];
        *scrolled = scrolled.clamp(0.0, players.len().saturating_sub(layout.rows) as f32);
        (players, *scrolled as usize)
    });
    headings.fill(|index| {
        let ((players, first), wins) = (&teams[index], scene.replay.state.round.wins[index]);
        let detail = match players.len() {
            count if count > layout.rows => format!("{wins} won · {}–{} of {count}", first + 1, first + layout.rows),
            _ => format!("{wins} won"),
        };
        Some(Heading { team: TEAMS[index], detail })
    });
    rows.fill(|index| {
        let (players, first) = &teams[index % 2];
        let shown = players.get(first + index / 2)?;
        Some(Row {
            id: shown.id,
            name: style::name_of(shown),
            kills: shown.player.kills,
            deaths: shown.player.deaths,
            dot: shown.player.is_alive().then(|| style::team(shown.player.team)),
            marked: scene.mark_on(shown).map(|(mark, _)| style::mark(mark.kind())),
            followed: view.following() == Some(shown.id),
        })
    });
}

fn line(pen: &Pen, height: f32) -> Node {
    Node {
        width: percent(100),
        height: pen.px(height),
        padding: UiRect::horizontal(pen.px(6.0)),
        column_gap: pen.px(6.0),
        align_items: AlignItems::Center,
        border_radius: BorderRadius::all(pen.px(4.0)),
        ..default()
    }
}

/// A node that takes the remaining width of a line, and clips what is wider.
fn stretch() -> impl Bundle {
    group(Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), overflow: Overflow::clip(), ..default() })
}

#[derive(PartialEq)]
pub struct Heading {
    team: Team,
    detail: String,
}

impl Content for Heading {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        let node = Node { padding: UiRect { top: pen.px(4.0), ..line(pen, HEADING).padding }, ..line(pen, HEADING) };
        slot.spawn(group(node)).with_children(|line| {
            line.spawn(pen.bold(self.team.to_string().to_uppercase(), 11.0, style::team(self.team)));
            line.spawn(stretch()).with_child(pen.text(&self.detail, 10.0, style::DIM));
            line.spawn(pen.mono("K   D", 12.0, style::DIM));
        });
    }
}

#[derive(PartialEq)]
pub struct Row {
    id: PlayerId,
    name: String,
    kills: u32,
    deaths: u32,
    /// The colour of the player's dot, or `None` while the player is dead.
    dot: Option<Color>,
    marked: Option<Color>,
    followed: bool,
}

impl Content for Row {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        let background = BackgroundColor(if self.followed { style::SELECTED } else { Color::NONE });
        let color = self.marked.unwrap_or(if self.dot.is_some() { style::TEXT } else { style::DIM });
        let dot = Node { width: pen.px(6.0), height: pen.px(6.0), border_radius: BorderRadius::MAX, ..default() };
        slot.spawn((ScoreboardRow(self.id), group(line(pen, ROW)), background)).with_children(|line| {
            line.spawn((group(dot), BackgroundColor(self.dot.unwrap_or(style::BORDER))));
            line.spawn(stretch()).with_child(pen.text(&self.name, 12.0, color));
            line.spawn(pen.mono(format!("{} {:3}", self.kills, self.deaths), 12.0, color));
        });
    }
}
