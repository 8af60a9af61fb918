//! What lies over the map: the score, the kill feed, marks, and whom the view follows.

use std::time::Duration;

use arena::{Round, TICK_HZ, Team};
use bevy::prelude::*;
use bevy_tickreel::player::Timecode;

use super::{
    at,
    slot::{Content, Pen, Slots, button, group, spawn_slots},
};
use crate::{
    View,
    cameras::Spectator,
    layout::{Layout, PADDING},
    scene::Scene,
    style,
};

const KILL_SECONDS: f32 = 5.0;
/// From this width on, the corners beside the score have room for a line of text.
const WIDE_STRIP: f32 = 680.0;

pub fn build(hud: &mut ChildSpawnerCommands, layout: &Layout, pen: &Pen) {
    let centred = Node { justify_content: JustifyContent::Center, align_items: AlignItems::Center, ..at(layout.strip) };
    hud.spawn(group(centred)).with_children(|strip| spawn_slots::<Score>(strip, 1));

    let wide = layout.strip.width() >= WIDE_STRIP * layout.scale;
    let area = if wide { layout.map.union(layout.strip) } else { layout.map };
    let column = |flex_direction, align_items| {
        let padding = UiRect::axes(pen.px(PADDING), pen.px(3.0));
        group(Node { flex_direction, align_items, padding, ..at(area) })
    };
    hud.spawn(column(FlexDirection::Column, AlignItems::Start)).with_children(|list| spawn_slots::<Following>(list, 1));
    hud.spawn(column(FlexDirection::Column, AlignItems::End))
        .with_children(|list| spawn_slots::<KillLine>(list, if layout.is_low() { 2 } else { 5 }));
    hud.spawn(column(FlexDirection::ColumnReverse, AlignItems::Center))
        .with_children(|list| spawn_slots::<Notice>(list, layout.notices()));
}

pub fn fill(
    scene: Res<Scene>,
    view: Res<View>,
    layout: Res<Layout>,
    mut score: Slots<Score>,
    mut following: Slots<Following>,
    mut kills: Slots<KillLine>,
    mut notices: Slots<Notice>,
) {
    let state = &scene.replay.state;
    score.fill(|_| Score::of(&state.round, scene.tick?));
    following.fill(|_| Following::of(&view, &scene).filter(|_| !view.is_fixed));
    kills.fill(|index| {
        let kill = state.feed.kills.iter().rev().nth(index)?;
        scene.progress(kill.tick, KILL_SECONDS)?;
        Some(KillLine { killer: style::name(&kill.killer), victim: style::name(&kill.victim), team: kill.team })
    });
    let letters = ((layout.map.width() / layout.scale - 110.0) / style::width("n", 11.0)) as usize;
    notices.fill(|index| {
        let (mark, _) = scene.marks().nth(index)?;
        let (kind, label) = (style::fit(mark.kind(), 10).to_uppercase(), style::fit(mark.label(), letters));
        Some(Notice { kind, label, color: style::mark(mark.kind()) })
    });
}

#[derive(PartialEq)]
pub struct Score {
    points: [u32; 2],
    number: u32,
    /// The time left in the round, or `None` once the round is over.
    seconds_left: Option<u64>,
}

impl Score {
    fn of(round: &Round, tick: u64) -> Option<Self> {
        let seconds_left = round.live.then(|| round.ends_at.saturating_sub(tick).div_ceil(TICK_HZ.into()));
        (round.number > 0).then_some(Self { points: round.points, number: round.number, seconds_left })
    }
}

impl Content for Score {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        let cell = |width| {
            let (flex_direction, align_items) = (FlexDirection::Column, AlignItems::Center);
            group(Node { min_width: pen.px(width), flex_direction, align_items, ..default() })
        };
        let points = |team: Team| {
            (cell(48.0), children![pen.bold(self.points[team.index()].to_string(), 20.0, style::team(team))])
        };
        let time = match (self.seconds_left, self.points) {
            (Some(seconds), _) => Timecode::new(Duration::from_secs(seconds)).to_string(),
            (None, [red, blue]) if red == blue => "Draw".into(),
            (None, [red, blue]) => format!("{} wins", if red > blue { Team::Red } else { Team::Blue }),
        };
        let round = format!("ROUND {}", self.number);
        let clock = (cell(76.0), children![pen.bold(time, 14.0, style::TEXT), pen.text(round, 9.0, style::DIM)]);
        slot.spawn((pen.plate(38.0, style::BORDER), children![points(Team::Red), clock, points(Team::Blue)]));
    }
}

#[derive(PartialEq)]
pub struct KillLine {
    killer: String,
    victim: String,
    team: Team,
}

impl Content for KillLine {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        let other = if self.team == Team::Red { Team::Blue } else { Team::Red };
        slot.spawn(pen.plate(21.0, style::BORDER)).with_children(|plate| {
            plate.spawn(pen.text(&self.killer, 11.0, style::team_text(self.team)));
            plate.spawn(pen.text("→", 11.0, style::DIM));
            plate.spawn(pen.text(&self.victim, 11.0, style::team_text(other)));
        });
    }
}

/// A mark that playback has just passed.
#[derive(PartialEq)]
pub struct Notice {
    kind: String,
    label: String,
    color: Color,
}

impl Content for Notice {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        slot.spawn(pen.plate(28.0, self.color)).with_children(|plate| {
            plate.spawn(pen.bold(&self.kind, 11.0, self.color));
            plate.spawn(pen.text(&self.label, 12.0, style::TEXT));
        });
    }
}

/// Says what the view is doing when it is not the whole map. A click on it shows the whole map again.
#[derive(PartialEq)]
pub struct Following(String);

impl Following {
    fn of(view: &View, scene: &Scene) -> Option<Self> {
        Some(Self(match view.following().and_then(|id| scene.replay.player(id)) {
            Some(player) => format!("Following {}", style::name_of(&player)),
            None if view.zoom() == 1.0 && view.centre() == scene.bounds().unwrap_or_default().center() => return None,
            None => format!("Zoom {:.1}×", view.zoom()),
        }))
    }
}

impl Content for Following {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        let texts = children![pen.text(&self.0, 11.0, style::TEXT), pen.text("✕", 11.0, style::DIM)];
        slot.spawn((pen.plate(24.0, style::BORDER), texts))
            .insert(button())
            .observe(|_: On<Pointer<Click>>, mut spectator: Spectator| spectator.show_whole_map());
    }
}
