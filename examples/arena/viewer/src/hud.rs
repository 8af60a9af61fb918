//! The score, the kill feed, the scoreboard and the chat, as UI on the stage.

mod chat;
mod overlay;
mod scoreboard;
pub(crate) mod slot;

use bevy::{
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    prelude::*,
};
use bevy_tickreel_viewer::{ViewerFonts, ViewerStage};
pub use scoreboard::ScoreboardRow;
pub(crate) use scoreboard::Scrolled;

use self::slot::{Pen, group};
use crate::{
    View,
    layout::{Layout, PADDING},
    scene::Scene,
    style,
};

#[derive(Component)]
struct Hud;

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    let stale = |scene: Res<Scene>, view: Res<View>, layout: Res<Layout>, scrolled: Res<Scrolled>| {
        scene.is_changed() || view.is_changed() || layout.is_changed() || scrolled.is_changed()
    };
    let fill = (overlay::fill, scoreboard::fill, chat::fill).run_if(stale);
    (build, fill, slot::shade).chain()
}

/// Lays out empty slots whenever the stage changes, or a demo comes or goes.
fn build(
    mut commands: Commands,
    layout: Res<Layout>,
    scene: Res<Scene>,
    fonts: Res<ViewerFonts>,
    stage: Option<Single<Entity, With<ViewerStage>>>,
    old: Option<Single<Entity, With<Hud>>>,
) {
    if !layout.is_changed() && old.is_some() == scene.tick.is_some() {
        return;
    }
    if let Some(old) = old {
        commands.entity(*old).despawn();
    }
    if scene.tick.is_none() {
        return;
    }
    let pen = Pen { fonts: &fonts, scale: layout.scale };
    let whole = Node { position_type: PositionType::Absolute, width: percent(100), height: percent(100), ..default() };
    // Under anything that the controls put on the stage.
    let mut hud = commands.spawn((Hud, group(whole), ZIndex(-1)));
    if let Some(stage) = stage {
        hud.insert(ChildOf(*stage));
    }
    hud.with_children(|hud| {
        overlay::build(hud, &layout, &pen);
        let Some(dock) = layout.dock else { return };
        let node = Node {
            flex_direction: FlexDirection::Column,
            justify_content: JustifyContent::SpaceBetween,
            padding: UiRect::axes(pen.px(PADDING), pen.px(PADDING / 2.0)),
            border: if layout.tall { UiRect::top(px(1)) } else { UiRect::right(px(1)) },
            ..at(dock)
        };
        hud.spawn((node, BackgroundColor(style::PANEL), BorderColor::all(style::BORDER))).with_children(|dock| {
            scoreboard::build(dock, &layout, &pen);
            chat::build(dock, &layout, &pen);
        });
    });
}

/// A node that covers `rect` of the stage, and that nothing spills out of.
fn at(rect: Rect) -> Node {
    Node {
        position_type: PositionType::Absolute,
        left: px(rect.min.x),
        top: px(rect.min.y),
        width: px(rect.width()),
        height: px(rect.height()),
        overflow: Overflow::clip(),
        ..default()
    }
}
