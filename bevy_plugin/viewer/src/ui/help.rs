//! The sheet of keys, and the backdrop that closes any sheet.

use bevy::{prelude::*, ui_widgets::observe};

use super::{
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{Scrolls, row, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    camera::ViewerCamera,
    keys::ViewerKeys,
    schedule::Show,
    state::{Sheet, ViewerState},
};

#[derive(Component)]
struct Backdrop;

/// The sheet's title, which is its first child.
#[derive(Component)]
struct Title;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (show, say_if_it_scrolls).in_set(Show::Update));
}

fn say_if_it_scrolls(title: Single<(&mut Text, &ChildOf), With<Title>>, sheets: Query<&ComputedNode>) {
    let (mut text, sheet) = title.into_inner();
    let scrolls = sheets.get(sheet.parent()).is_ok_and(|sheet| sheet.content_size.y > sheet.size.y + 1.0);
    set_text(&mut text, if scrolls { "Keys (scroll for more)" } else { "Keys" });
}

pub(super) fn backdrop() -> impl Bundle {
    let node = Node {
        display: Display::None,
        position_type: PositionType::Absolute,
        width: percent(100),
        height: percent(100),
        padding: UiRect::all(px(12)),
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        ..default()
    };
    let dismiss = |_: On<Clicked>, mut commands: Commands| commands.trigger(ViewerAction::Dismiss);
    (Backdrop, node, GlobalZIndex(120), observe(dismiss))
}

/// The help sheet is spawned each time that it opens, so that it lists the current key bindings.
fn show(
    state: Res<ViewerState>,
    (keys, camera): (Res<ViewerKeys>, Res<ViewerCamera>),
    fonts: Res<ViewerFonts>,
    backdrop: Single<(Entity, &mut Node, &mut BackgroundColor, Has<Children>), With<Backdrop>>,
    mut commands: Commands,
) {
    let (entity, mut node, mut shade, spawned) = backdrop.into_inner();
    let wanted = state.sheet == Some(Sheet::Help);
    set_shown(&mut node, state.sheet.is_some());
    shade.set_if_neq(BackgroundColor(if wanted { Color::BLACK.with_alpha(0.8) } else { Color::NONE }));
    if wanted && !spawned {
        let keys = camera.keys_for_help(&keys);
        commands.entity(entity).with_children(|backdrop| spawn_sheet(backdrop, &keys, &fonts, state.narrow));
    } else if spawned && !wanted {
        commands.entity(entity).despawn_children();
    }
}

fn spawn_sheet(backdrop: &mut ChildSpawnerCommands, keys: &ViewerKeys, fonts: &ViewerFonts, narrow: bool) {
    let rows = keys.sheet().count().div_ceil(if narrow { 1 } else { 2 }).max(1) as u16;
    let grid = Node {
        display: Display::Grid,
        grid_auto_flow: GridAutoFlow::Column,
        grid_template_rows: RepeatedGridTrack::px(rows, 28.0),
        grid_auto_columns: GridTrack::px(320.0),
        column_gap: px(36),
        flex_shrink: 0.0,
        ..default()
    };
    let sheet = Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(12),
        max_height: percent(100),
        padding: UiRect::axes(px(24), px(20)),
        overflow: Overflow::scroll_y(),
        border: UiRect::all(px(1)),
        border_radius: BorderRadius::all(px(10)),
        ..default()
    };
    let cap = Node { padding: UiRect::axes(px(7), px(2)), border_radius: BorderRadius::all(px(4)), ..default() };
    let sheet =
        (Name::new("help sheet"), Scrolls, sheet, BackgroundColor(theme::PANEL), BorderColor::all(theme::TRACK));
    backdrop.spawn(sheet).with_children(|sheet| {
        sheet.spawn((Title, Name::new("help title"), theme::line(&fonts.bold, 16.0, theme::TEXT, "Keys")));
        sheet.spawn(grid).with_children(|grid| {
            for (names, words) in keys.sheet() {
                grid.spawn(row(4.0)).with_children(|line| {
                    line.spawn((
                        Node { flex_grow: 1.0, ..default() },
                        theme::line(&fonts.regular, 13.0, theme::TEXT, words),
                    ));
                    for name in names {
                        let name = theme::line(&fonts.regular, 12.0, theme::TEXT, &name);
                        line.spawn((cap.clone(), BackgroundColor(theme::HOVER), children![name]));
                    }
                });
            }
        });
    });
}
