//! The sheet that saves the loop as a clip or a video.

mod content;

use bevy::prelude::*;

use self::content::{Block, Choice, Sources, Tone};
use super::{
    nodes::Root,
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{Look, Scrolls, button, button_node, centred, row},
};
use crate::{action::ViewerAction, clipboard, keep::saving::Saving, schedule::Show};

#[derive(Component)]
struct Overlay;

/// The node that holds the sheet's blocks.
#[derive(Component)]
struct Blocks;

/// What a node shows.
#[derive(Component)]
struct Shows(Block);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(choose).add_systems(Update, (open_or_close, fill).chain().in_set(Show::Update));
}

fn open_or_close(
    sources: Sources,
    root: Single<Entity, With<Root>>,
    overlay: Option<Single<Entity, With<Overlay>>>,
    mut commands: Commands,
) {
    match (overlay, sources.is_open()) {
        (Some(overlay), false) => commands.entity(*overlay).despawn(),
        (None, true) => {
            let sheet = Node {
                flex_direction: FlexDirection::Column,
                row_gap: px(8),
                width: px(520),
                max_height: percent(100),
                padding: UiRect::axes(px(20), px(16)),
                overflow: Overflow::scroll_y(),
                border: UiRect::all(px(1)),
                border_radius: BorderRadius::all(px(10)),
                ..default()
            };
            let look = (BackgroundColor(theme::PANEL), BorderColor::all(theme::TRACK));
            let sheet = (Blocks, Name::new("save sheet"), Scrolls, sheet, look);
            commands.spawn((Overlay, centred(AlignItems::Center), GlobalZIndex(121), ChildOf(*root), children![sheet]));
        }
        _ => {}
    }
}

/// Spawns only the blocks that have changed, so that a click on another is not lost.
fn fill(
    sources: Sources,
    fonts: Res<ViewerFonts>,
    sheet: Single<(Entity, Option<&Children>, &mut ScrollPosition), With<Blocks>>,
    shown: Query<(Entity, &Shows)>,
    mut commands: Commands,
) {
    let (sheet, children, mut scroll) = sheet.into_inner();
    let wanted = sources.blocks();
    let mut old: Vec<_> = shown.iter_many(children.into_iter().flatten()).collect();
    if old.iter().map(|(_, Shows(block))| block).eq(&wanted) {
        return;
    }
    // The progress and the outcome come right after the title, where a small window may have scrolled away from.
    if old.get(1).map(|(_, Shows(block))| block) != wanted.get(1) {
        scroll.y = 0.0;
    }
    let mut nodes = Vec::new();
    for block in wanted {
        nodes.push(match old.iter().position(|(_, Shows(own))| *own == block) {
            Some(index) => old.remove(index).0,
            None => spawn(block, &fonts, commands.spawn(ChildOf(sheet))),
        });
    }
    for (node, _) in old {
        commands.entity(node).despawn();
    }
    commands.entity(sheet).replace_children(&nodes);
}

fn spawn(block: Block, fonts: &ViewerFonts, mut node: EntityCommands) -> Entity {
    let words = |colour, text: &str| theme::line(&fonts.regular, 13.0, colour, text);
    let line = Node { flex_shrink: 0.0, ..row(6.0) };
    match &block {
        Block::Title => {
            let title =
                (Node { flex_grow: 1.0, ..default() }, theme::line(&fonts.bold, 16.0, theme::TEXT, "Save the loop"));
            node.insert((
                line,
                children![title, button(ViewerAction::Dismiss, Look::FLAT, words(theme::DIM, "Close"))],
            ));
        }
        Block::Heading(text) => {
            let rule =
                Node { border: UiRect::top(px(1)), padding: UiRect::top(px(10)), margin: UiRect::top(px(4)), ..line };
            node.insert((
                rule,
                BorderColor::all(theme::LINE),
                children![theme::line(&fonts.bold, 14.0, theme::TEXT, text)],
            ));
        }
        Block::Text(tone, text) => {
            let colour = match tone {
                Tone::Plain => theme::DIM,
                Tone::Good => theme::GOOD,
                Tone::Caution => theme::CAUTION,
                Tone::Bad => theme::BAD,
            };
            node.insert((Node { flex_shrink: 0.0, ..default() }, theme::paragraph(&fonts.regular, 13.0, colour, text)));
        }
        Block::Buttons(choices) => {
            node.insert(Node { flex_wrap: FlexWrap::Wrap, row_gap: px(6), ..line }).with_children(|line| {
                for (choice, label, is_on) in choices {
                    let (look, colour) = match choice {
                        Choice::Act(_) if *is_on => (Look::PRIMARY, theme::BACKGROUND),
                        _ if *is_on => (Look::LIT, theme::TEXT),
                        _ => (Look::RAISED, theme::TEXT),
                    };
                    let name = match choice {
                        Choice::Act(action) => format!("{action:?}"),
                        Choice::Keep(audience) => format!("keep {audience}"),
                        Choice::FrameRate(fps) => format!("{fps} fps"),
                        Choice::CopyPath(_) => "copy path".into(),
                    };
                    let shape = Node { max_width: percent(100), overflow: Overflow::clip_x(), ..button_node() };
                    let shape =
                        Node { justify_content: JustifyContent::Start, padding: UiRect::horizontal(px(12)), ..shape };
                    line.spawn((Name::new(name), choice.clone(), look, shape, children![words(colour, label)]));
                }
            });
        }
    }
    node.insert(Shows(block)).id()
}

fn choose(click: On<Clicked>, choices: Query<&Choice>, mut saving: ResMut<Saving>, mut commands: Commands) {
    match choices.get(click.entity).ok().filter(|_| click.button == PointerButton::Primary) {
        Some(Choice::Act(action)) => commands.trigger(*action),
        Some(Choice::Keep(audience)) if saving.kept.contains(audience) => _ = saving.kept.remove(audience),
        Some(Choice::Keep(audience)) => _ = saving.kept.insert(audience.clone()),
        Some(Choice::FrameRate(fps)) => saving.fps = *fps,
        Some(Choice::CopyPath(path)) => commands.queue(clipboard::copy(path.clone(), |result| match result {
            Ok(()) => "Path copied".into(),
            Err(cause) => format!("The path could not be copied: {cause}"),
        })),
        None => {}
    }
}
