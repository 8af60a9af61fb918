//! The button that shows the camera's mode and player, the menu that it opens, and the notice about an absent player.

use bevy::prelude::*;

use super::{
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{self, Does, Look, Scrolls, button_node, card, centred, filler, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    camera::ViewerCamera,
    camera_view::CameraMode,
    schedule::Show,
    state::{Sheet, ViewerState},
    text::shorten,
};

/// The menu lists this many players. Tab reaches the others.
const ROWS_MAX: usize = 100;

#[derive(Component, Clone, Copy, PartialEq)]
enum Part {
    Button,
    Menu,
    Notice,
}

#[derive(Component)]
enum Words {
    Button,
    Notice,
    PlayersHeading,
}

/// The list of players, with the entities and labels of its rows.
#[derive(Component, Default)]
struct PlayerList(Vec<(Entity, String)>);

/// What a click on a row of the menu chooses.
#[derive(Component, Clone, Copy)]
enum Choice {
    Mode(CameraMode),
    Player(Entity),
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(choose).add_systems(Update, (show, list_players, light_choices).chain().in_set(Show::Update));
}

/// Its width is fixed, so that a player's name cannot move the other controls.
pub(super) fn button(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node { display: Display::None, width: px(180), ..button_node() };
    let words = (Words::Button, theme::line(&fonts.regular, 13.0, theme::TEXT, ""));
    (
        (Part::Button, Does(ViewerAction::ToggleCameras), Name::new("ToggleCameras"), Look::RAISED, node),
        children![(filler(), Pickable::IGNORE, children![words]), theme::line(&fonts.regular, 11.0, theme::DIM, "▴")],
    )
}

pub(super) fn menu(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let column = Node { flex_direction: FlexDirection::Column, flex_shrink: 0.0, ..default() };
    let node = Node {
        position_type: PositionType::Absolute,
        right: px(10),
        bottom: px(6),
        width: px(250),
        max_width: percent(90),
        max_height: percent(97),
        padding: UiRect::all(px(6)),
        overflow: Overflow::scroll_y(),
        ..column.clone()
    };
    let heading = |text| {
        let node = Node { margin: UiRect::axes(px(8), px(4)), flex_shrink: 0.0, ..default() };
        (node, theme::line(&fonts.bold, 11.0, theme::DIM, text))
    };
    let modes = CameraMode::ALL.map(|mode| row(fonts, Choice::Mode(mode), mode.label()));
    let copy = theme::line(&fonts.regular, 13.0, theme::ACCENT, "Copy this view");
    (
        (Part::Menu, Name::new("camera menu"), Scrolls, card(node), GlobalZIndex(121)),
        Children::spawn((
            Spawn(heading("CAMERA")),
            SpawnIter(modes.into_iter()),
            Spawn(widgets::button(ViewerAction::CopyView, Look::FLAT, copy)),
            Spawn((Words::PlayersHeading, heading(""))),
            Spawn((PlayerList::default(), column)),
        )),
    )
}

fn row(fonts: &ViewerFonts, choice: Choice, label: &str) -> impl Bundle + use<> {
    let name = match choice {
        Choice::Mode(mode) => format!("camera {}", mode.flag_value()),
        Choice::Player(_) => "camera player".into(),
    };
    let words = (filler(), Pickable::IGNORE, children![theme::line(&fonts.regular, 13.0, theme::TEXT, label)]);
    (choice, Name::new(name), Look::FLAT, Node { height: px(26), ..button_node() }, children![words])
}

/// It shows even while the controls are hidden, so that a video cannot pass the game's camera off as the player's.
pub(super) fn notice(fonts: &ViewerFonts) -> impl Bundle + use<> {
    // Below the top edge, where many games have their score.
    let node = Node { margin: UiRect::top(px(44)), padding: UiRect::axes(px(12), px(6)), ..default() };
    let words = theme::paragraph(&fonts.regular, 13.0, theme::CAUTION, "");
    let words = (Words::Notice, Name::new("camera notice"), words);
    (
        centred(AlignItems::Start),
        GlobalZIndex(105),
        children![(Part::Notice, card(node), Pickable::IGNORE, children![words])],
    )
}

fn choose(click: On<Clicked>, choices: Query<&Choice>, mut camera: ResMut<ViewerCamera>) {
    match choices.get(click.entity).ok().filter(|_| click.button == PointerButton::Primary) {
        Some(Choice::Mode(mode)) => camera.set_mode(*mode),
        Some(Choice::Player(entity)) => camera.watch(*entity),
        None => {}
    }
}

fn show(
    camera: Res<ViewerCamera>,
    mut state: ResMut<ViewerState>,
    mut parts: Query<(&Part, &mut Node)>,
    mut texts: Query<(&Words, &mut Text)>,
) {
    if state.sheet == Some(Sheet::Cameras) && !camera.is_available() {
        state.sheet = None;
    }
    let notice = camera.notice();
    for (part, mut node) in &mut parts {
        let is_shown = match part {
            Part::Button => camera.is_enabled(),
            Part::Menu => state.sheet == Some(Sheet::Cameras),
            Part::Notice => notice.is_some(),
        };
        set_shown(&mut node, is_shown);
    }
    for (words, mut text) in &mut texts {
        let new = match (words, camera.roster.len()) {
            (Words::Button, _) => match (camera.mode(), camera.subject_name()) {
                (CameraMode::Free, _) => "Free camera".into(),
                (mode, Some(name)) => format!("{} · {name}", mode.label()),
                (mode, None) => mode.label().into(),
            },
            (Words::Notice, _) => notice.clone().unwrap_or_default(),
            (Words::PlayersHeading, 0) => "NO ONE TO WATCH NOW".into(),
            (Words::PlayersHeading, count) if count > ROWS_MAX => format!("WATCH · {ROWS_MAX} OF {count}"),
            (Words::PlayersHeading, _) => "WATCH".into(),
        };
        set_text(&mut text, &new);
    }
}

fn list_players(
    (camera, state, fonts): (Res<ViewerCamera>, Res<ViewerState>, Res<ViewerFonts>),
    list: Single<(Entity, &mut PlayerList)>,
    mut commands: Commands,
) {
    if state.sheet != Some(Sheet::Cameras) {
        return;
    }
    let numbered = camera.players().take(ROWS_MAX).zip(1..);
    let rows = Vec::from_iter(numbered.map(|((entity, name), nth)| (entity, format!("{nth}   {}", shorten(name, 32)))));
    let (entity, mut list) = list.into_inner();
    if list.0 != rows {
        commands.entity(entity).despawn_children().with_children(|list| {
            for (player, label) in &rows {
                list.spawn(row(&fonts, Choice::Player(*player), label));
            }
        });
        list.0 = rows;
    }
}

fn light_choices(camera: Res<ViewerCamera>, mut rows: Query<(&Choice, &mut Look, &mut Node)>) {
    for (choice, mut look, mut node) in &mut rows {
        let (is_offered, is_chosen) = match *choice {
            Choice::Mode(mode) => (camera.offers(mode), camera.mode() == mode),
            Choice::Player(entity) => (true, camera.watched() == Some(entity)),
        };
        set_shown(&mut node, is_offered);
        look.set_if_neq(Look::lit_if(is_chosen));
    }
}
