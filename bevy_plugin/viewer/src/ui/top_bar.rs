//! The bar that says which demo this is.

use bevy::prelude::*;
use bevy_tickreel::{Playback, player::Demo};

use super::{
    badge,
    icons::{Icon, Icons},
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{Look, Slot, back_to_game, button, filler, row, set_shown, set_text, small_button},
};
use crate::{
    action::ViewerAction,
    open::PickFiles,
    presence::Presence,
    schedule::Show,
    session::Session,
    state::ViewerState,
    survey::Survey,
    text::{IN_PAGE, shorten},
};

#[derive(Component)]
enum Caption {
    Title,
    Facts,
}

#[derive(Component)]
struct PanelButton;

#[derive(Component)]
struct CloseButton;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (caption, show_panel_button, show_close_button).in_set(Show::Update));
}

pub(super) fn bundle(fonts: &ViewerFonts, icons: &Icons) -> impl Bundle + use<> {
    let unshrinking = Node { flex_shrink: 0.0, ..default() };
    let title =
        (Caption::Title, Name::new("title"), unshrinking.clone(), theme::line(&fonts.bold, 14.0, theme::TEXT, ""));
    let facts = (Caption::Facts, unshrinking, theme::line(&fonts.regular, 13.0, theme::DIM, ""));
    (
        Node { height: px(44), padding: UiRect::left(px(16)).with_right(px(10)), ..row(6.0) },
        Children::spawn((
            Spawn((Node { min_width: px(90), ..filler() }, children![title, facts])),
            Spawn(badge::button(fonts)),
            SpawnIter(IN_PAGE.then(|| open_button(fonts)).into_iter()),
            Spawn(Slot::ListButton),
            Spawn((PanelButton, button(ViewerAction::TogglePanel, Look::FLAT, icons.node(Icon::Panel, theme::TEXT)))),
            Spawn(button(ViewerAction::ToggleHelp, Look::FLAT, theme::line(&fonts.bold, 14.0, theme::TEXT, "?"))),
            Spawn((CloseButton, back_to_game(fonts))),
        )),
    )
}

fn open_button(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let pick = |_: On<Clicked>, mut commands: Commands| commands.trigger(PickFiles);
    small_button("open", theme::line(&fonts.regular, 13.0, theme::ACCENT, "Open"), pick)
}

/// When the demo's first tick ran, such as `2026-03-01 21:40 UTC`.
pub(crate) fn start_time(demo: &Demo) -> String {
    tickreel_review::clock::start_of(demo).strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn caption(
    playback: Res<Playback>,
    session: Res<Session>,
    survey: Res<Survey>,
    state: Res<ViewerState>,
    mut captions: Query<(&Caption, &mut Text)>,
) {
    for (caption, mut text) in &mut captions {
        let words = match (caption, playback.demo()) {
            (Caption::Title, demo) => {
                let name = session.file_name().or(demo.map(|demo| demo.header().game().into()));
                shorten(name.as_deref().unwrap_or("No demo"), 60)
            }
            (Caption::Facts, Some(demo)) if !state.narrow => {
                let facts = [shorten(demo.header().game(), 30), shorten(&survey.map(&playback), 30), start_time(demo)];
                Vec::from_iter(facts.into_iter().filter(|fact| !fact.is_empty())).join("  ·  ")
            }
            (Caption::Facts, _) => String::new(),
        };
        set_text(&mut text, &words);
    }
}

fn show_panel_button(
    playback: Res<Playback>,
    state: Res<ViewerState>,
    button: Single<(&mut Look, &mut Node), With<PanelButton>>,
) {
    let (mut look, mut node) = button.into_inner();
    look.set_if_neq(Look::lit_if(state.shows_panel()));
    set_shown(&mut node, playback.demo().is_some());
}

fn show_close_button(presence: Res<Presence>, mut button: Single<&mut Node, With<CloseButton>>) {
    set_shown(&mut button, presence.in_game);
}
