//! The panel, above the timeline, that holds everything from a client's recording.
//!
//! None of the client's text or marks is drawn outside this panel and the enlarged screenshot. Both carry the label, and a
//! colour that the server's marks never have.

use bevy::{prelude::*, window::PrimaryWindow};
use tickreel_review::client::{CAVEAT, LABEL};

use super::{
    client_lane, client_lines,
    client_shot::{self, SmallFrame},
    theme::{self, ViewerFonts},
    tooltip::Hint,
    widgets::{BUTTON_HEIGHT, Look, Scrolls, button, filler, row, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    client::{ClientView, Placed},
    schedule::Show,
    session::name_of,
    state::ViewerState,
    text::{sentence, shorten},
};

/// The height of the screenshot and the lines: in an ordinary window, and in one lower than [`LOW_WINDOW`].
const BODY_HEIGHT: (f32, f32) = (126.0, 75.0);
const LOW_WINDOW: f32 = 560.0;
const NOT_CHECKED: &str = "The badge does not cover it.";

#[derive(Component, PartialEq)]
enum Part {
    Panel,
    Body,
    /// The caveat and the notes: beside the lines in a wide window, and below them in a narrow one.
    Remarks,
    Notes,
    Report,
    Play,
    /// The line of the badge's details that says what the badge leaves out.
    BadgeRemark,
}

#[derive(Component)]
enum Words {
    Source,
    Notes,
    Play,
    Fold,
}

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((client_lane::plugin, client_lines::plugin, client_shot::plugin))
        .add_systems(Update, (arrange, write).in_set(Show::Update));
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let panel = Node {
        display: Display::None,
        flex_direction: FlexDirection::Column,
        // In a window too low for everything, the body gives way, so that the timeline stays in reach.
        min_height: px(0),
        border: UiRect::top(px(2)),
        ..default()
    };
    let body = Node {
        min_height: px(0),
        overflow: Overflow::clip(),
        padding: UiRect::horizontal(px(16)),
        column_gap: px(12),
        row_gap: px(4),
        ..default()
    };
    let records = Node { flex_grow: 1.0, min_width: px(0), column_gap: px(12), ..default() };
    let column = Node {
        flex_direction: FlexDirection::Column,
        flex_grow: 1.0,
        flex_basis: px(0),
        min_width: px(0),
        ..default()
    };
    let remarks = Node {
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        row_gap: px(4),
        overflow: Overflow::scroll_y(),
        ..default()
    };
    let remark = |colour, text: &str| {
        (Node { flex_shrink: 0.0, ..default() }, theme::paragraph(&fonts.regular, 11.0, colour, text))
    };
    let caveat = (Name::new("client caveat"), remark(theme::DIM, &format!("{CAVEAT} {NOT_CHECKED}")));
    let notes = (Part::Notes, Words::Notes, Name::new("client notes"), remark(theme::CAUTION, ""));
    (
        (Part::Panel, Name::new("client panel"), panel),
        (BackgroundColor(theme::CLIENT_PANEL), BorderColor::all(theme::CLIENT)),
        children![
            heading(fonts),
            (
                (Part::Body, body),
                children![
                    (
                        records,
                        children![
                            client_shot::small(fonts),
                            (column, children![client_shot::caption(fonts), client_lines::bundle(fonts)])
                        ]
                    ),
                    (Part::Remarks, Scrolls, remarks, children![caveat, notes]),
                ]
            ),
            client_lane::bundle(),
        ],
    )
}

fn heading(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let words = |text| theme::line(&fonts.regular, 12.0, theme::CLIENT, text);
    let label = (
        Node {
            padding: UiRect::axes(px(8), px(2)),
            min_width: px(0),
            overflow: Overflow::clip_x(),
            border_radius: BorderRadius::all(px(4)),
            ..default()
        },
        (Name::new("client label"), BackgroundColor(theme::CLIENT), Hint(format!("{CAVEAT} {NOT_CHECKED}"))),
        children![theme::line(&fonts.bold, 12.0, theme::BACKGROUND, &format!("{LABEL} · not checked"))],
    );
    let source = (Words::Source, Name::new("client source"), theme::line(&fonts.regular, 12.0, theme::DIM, ""));
    (
        Node {
            height: px(BUTTON_HEIGHT + 4.0),
            flex_shrink: 0.0,
            padding: UiRect::left(px(16)).with_right(px(10)),
            ..row(4.0)
        },
        children![
            label,
            (Node { margin: UiRect::left(px(6)), ..filler() }, children![source]),
            (Part::Play, button(ViewerAction::TogglePause, Look::FLAT, (Words::Play, words("")))),
            (Part::Report, button(ViewerAction::GoToClientReport, Look::FLAT, words("Bug report"))),
            button(ViewerAction::ToggleClient, Look::FLAT, (Words::Fold, words(""))),
            button(ViewerAction::CloseClient, Look::FLAT, words("✕")),
        ],
    )
}

/// The line for the badge's details.
pub(super) fn badge_remark(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let text = "This is about the server's match only. The client's recording is not checked, and can be forged.";
    let node = Node { display: Display::None, ..default() };
    (Part::BadgeRemark, Name::new("badge remark"), node, theme::paragraph(&fonts.regular, 13.0, theme::CLIENT, text))
}

fn arrange(
    window: Single<&Window, With<PrimaryWindow>>,
    (view, state): (Res<ClientView>, Res<ViewerState>),
    mut parts: Query<(&Part, &mut Node)>,
    frame: Single<&mut Node, (With<SmallFrame>, Without<Part>)>,
) {
    let placed = view.placed.as_deref();
    let height = if window.height() < LOW_WINDOW { BODY_HEIGHT.1 } else { BODY_HEIGHT.0 };
    let mut frame = frame.into_inner();
    frame.set_if_neq(Node { height: px(height), width: px((height * 16.0 / 9.0).round()), ..frame.clone() });
    for (part, mut node) in &mut parts {
        match part {
            Part::Panel => set_shown(&mut node, placed.is_some() && !state.hidden),
            Part::BadgeRemark => set_shown(&mut node, placed.is_some()),
            Part::Play => set_shown(&mut node, view.is_alone()),
            Part::Report => set_shown(&mut node, placed.is_some_and(|placed| placed.reports().next().is_some())),
            Part::Notes => {
                set_shown(&mut node, placed.is_some_and(|placed| placed.is_alone || !placed.beside.notes.is_empty()))
            }
            Part::Body => {
                set_shown(&mut node, !view.is_folded);
                let flex_direction = if state.narrow { FlexDirection::Column } else { FlexDirection::Row };
                node.set_if_neq(Node { flex_direction, ..node.clone() });
            }
            Part::Remarks => {
                let (width, max_height) = if state.narrow { (auto(), px(52)) } else { (percent(27), px(height)) };
                node.set_if_neq(Node { width, max_height, ..node.clone() });
            }
        }
    }
}

/// The file's name, and who the recording says that the player is.
fn source(placed: &Placed) -> String {
    let file = shorten(&name_of(&placed.recording.path), 60);
    // The marks around each piece keep right-to-left text from changing places with the viewer's own words.
    match placed.recording.content.player() {
        Some(player) => {
            let (name, id) = (shorten(player.name(), 32), shorten(player.id(), 32));
            let id = if id == name { String::new() } else { format!(" (\u{2068}{id}\u{2069})") };
            format!("claims to be “\u{2068}{name}\u{2069}”{id}  ·  {file}")
        }
        None => file,
    }
}

/// What is lost or left out, one line for each.
fn notes(placed: &Placed) -> String {
    let alone = placed.is_alone.then(|| format!("Shown on its own ticks. {}", placed.recording.what_to_fetch()));
    let notes = alone.into_iter().chain(placed.beside.notes.iter().map(|note| sentence(note)));
    Vec::from_iter(notes.map(|note| shorten(&note, 600))).join("\n")
}

fn write(view: Res<ClientView>, mut texts: Query<(&Words, &mut Text)>) {
    let Some(placed) = &view.placed else { return };
    for (words, mut text) in &mut texts {
        let new = match words {
            Words::Source => source(placed),
            Words::Notes => notes(placed),
            Words::Play => if view.plays_alone { "Pause" } else { "Play" }.into(),
            Words::Fold => if view.is_folded { "Show" } else { "Hide" }.into(),
        };
        set_text(&mut text, &new);
    }
}
