//! The latest chat, including team chat if the demo has any.

use arena::{ChatLine, Team};
use bevy::{prelude::*, text::LineHeight};

use super::slot::{Content, Pen, Slot, Slots};
use crate::{
    layout::{CHAT_LINE, HEADING, Layout, PADDING},
    scene::Scene,
    style,
};

const FONT_SIZE: f32 = 11.0;
const INSET: f32 = 6.0;
/// The most lines that one message takes.
const WRAPS_MAX: usize = 2;

pub fn build(dock: &mut ChildSpawnerCommands, layout: &Layout, pen: &Pen) {
    let section = Node {
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        padding: UiRect { bottom: pen.px(PADDING / 2.0), ..UiRect::horizontal(pen.px(INSET)) },
        border: UiRect::top(px(1)),
        ..default()
    };
    let heading = Node { height: pen.px(HEADING), align_items: AlignItems::Center, ..default() };
    let list = Node {
        flex_direction: FlexDirection::ColumnReverse,
        height: pen.px(CHAT_LINE * layout.chat_lines as f32),
        overflow: Overflow::clip(),
        ..default()
    };
    dock.spawn((section, BorderColor::all(style::BORDER))).with_children(|section| {
        section.spawn(heading).with_child(pen.bold("CHAT", 11.0, style::DIM));
        // With no width of its own, a slot would measure its text at one letter to a line.
        let slot =
            Node { width: px(width(layout)), flex_direction: FlexDirection::Column, flex_shrink: 0.0, ..default() };
        let slots = (0..layout.chat_lines).map(move |index| (Slot::<Said>::new(index), slot.clone()));
        section.spawn((list, Children::spawn(SpawnIter(slots))));
    });
}

/// The width available to a line, in logical pixels.
fn width(layout: &Layout) -> f32 {
    layout.dock.map_or(0.0, |dock| dock.width()) - 2.0 * (PADDING + INSET) * layout.scale
}

pub fn fill(scene: Res<Scene>, layout: Res<Layout>, mut slots: Slots<Said>) {
    let feed = &scene.replay.state.feed;
    let to_all = feed.chat.iter().map(|line| (line, false));
    let mut lines: Vec<_> = to_all.chain(feed.team_chat.iter().map(|line| (line, true))).collect();
    lines.sort_by_key(|(line, _)| line.tick);

    slots.fill(|index| lines.iter().rev().nth(index).map(|(line, to_team)| Said::new(line, *to_team, &layout)));
}

#[derive(PartialEq)]
pub struct Said {
    from: String,
    team: Team,
    text: String,
}

impl Said {
    fn new(line: &ChatLine, to_team: bool, layout: &Layout) -> Self {
        let letters_per_line = (width(layout) / style::width("n", FONT_SIZE * layout.scale)) as usize;
        let from = format!("{}{} ", style::name(&line.from), if to_team { " (team)" } else { "" });
        let text = style::fit(&line.text, (letters_per_line * WRAPS_MAX).saturating_sub(from.chars().count()));
        Self { from, team: line.team, text }
    }
}

impl Content for Said {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen) {
        // A fixed line height, so that the list's top edge always falls between two lines.
        let look = |color| {
            let height = LineHeight::Px((CHAT_LINE * pen.scale).round());
            (pen.font(&pen.fonts.regular, FONT_SIZE), TextColor(color), height)
        };
        let wrapped = TextLayout::linebreak(LineBreak::WordOrCharacter);
        slot.spawn((Text::new(&self.from), look(style::team_text(self.team)), wrapped))
            .with_child((TextSpan::new(&self.text), look(style::TEXT)));
    }
}
