//! The integrity badge, and the sheet of details that a click on it opens.

use bevy::prelude::*;
use bevy_tickreel::{Playback, player::printable};
use tickreel_review::Tone;

use super::{
    client_panel,
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{self, Does, Look, button_node, card, dot, filler, row, set_shown, set_text, small_button},
};
use crate::{
    action::ViewerAction,
    integrity::Integrity,
    schedule::Show,
    state::{Sheet, ViewerState},
};

#[derive(Component, PartialEq)]
enum Part {
    Button,
    Sheet,
    HashRow,
    Forget,
}

#[derive(Component)]
enum Words {
    Label,
    Heading,
    Hash,
}

#[derive(Component)]
struct Light;

#[derive(Component)]
struct Details;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (show, list_details.run_if(resource_changed::<Integrity>)).in_set(Show::Update));
}

pub(super) fn button(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        flex_shrink: 1.0,
        justify_content: JustifyContent::Start,
        overflow: Overflow::clip_x(),
        padding: UiRect::horizontal(px(12)),
        column_gap: px(8),
        border_radius: BorderRadius::MAX,
        ..button_node()
    };
    let label = (Words::Label, Name::new("badge label"), theme::line(&fonts.regular, 13.0, theme::TEXT, ""));
    let parts = (Part::Button, Name::new("ToggleIntegrity"), Does(ViewerAction::ToggleIntegrity), Look::RAISED);
    (parts, node, children![(Light, dot(theme::DIM)), label])
}

pub(super) fn sheet(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let column = |gap: f32| Node { flex_direction: FlexDirection::Column, row_gap: px(gap), ..default() };
    let node = Node {
        position_type: PositionType::Absolute,
        top: px(50),
        right: px(10),
        width: px(460),
        max_width: percent(95),
        padding: UiRect::all(px(16)),
        ..column(12.0)
    };
    let heading = (Words::Heading, filler(), theme::paragraph(&fonts.bold, 14.0, theme::TEXT, ""));
    let words = |text| theme::line(&fonts.regular, 12.0, theme::ACCENT, text);
    let forget =
        |_: On<Clicked>, mut integrity: ResMut<Integrity>| integrity.change_trust(|trusted| *trusted = default());
    let hash = (Words::Hash, Name::new("final hash"), filler(), theme::paragraph(&fonts.mono, 12.0, theme::TEXT, ""));
    let copy =
        widgets::button(ViewerAction::CopyHash, Look::LIT, theme::line(&fonts.regular, 13.0, theme::TEXT, "Copy"));
    (
        (Part::Sheet, Name::new("integrity sheet"), card(node), GlobalZIndex(121)),
        children![
            (
                row(8.0),
                children![heading, (Part::Forget, small_button("forget checks", words("Forget checks"), forget))]
            ),
            (Details, column(7.0)),
            client_panel::badge_remark(fonts),
            (Part::HashRow, row(10.0), children![term(fonts, "Final hash"), hash, copy]),
        ],
    )
}

fn term(fonts: &ViewerFonts, name: &str) -> impl Bundle + use<> {
    (Node { width: px(84), flex_shrink: 0.0, ..default() }, theme::line(&fonts.regular, 13.0, theme::DIM, name))
}

fn show(
    playback: Res<Playback>,
    state: Res<ViewerState>,
    integrity: Res<Integrity>,
    mut parts: Query<(&Part, &mut Node)>,
    mut texts: Query<(&Words, &mut Text)>,
    mut light: Single<&mut BackgroundColor, With<Light>>,
) {
    let hash = playback.demo().and_then(|demo| demo.final_hash());
    for (part, mut node) in &mut parts {
        let shown = match part {
            Part::Button => playback.demo().is_some(),
            Part::Sheet => playback.demo().is_some() && state.sheet == Some(Sheet::Integrity),
            Part::HashRow => hash.is_some(),
            Part::Forget => integrity.has_checks(),
        };
        set_shown(&mut node, shown);
    }
    for (words, mut text) in &mut texts {
        match words {
            // Cut off in the middle, "matches the evidence" could lose the range that limits it.
            Words::Label if state.narrow => set_text(&mut text, &integrity.finding.state),
            Words::Label | Words::Heading => set_text(&mut text, &integrity.finding.label()),
            Words::Hash => {
                let digits = hash.map(|hash| hash.to_string()).unwrap_or_default();
                let (first, second) = digits.split_at(digits.len() / 2);
                set_text(&mut text, &format!("{first}\n{second}"));
            }
        }
    }
    light.set_if_neq(BackgroundColor(match integrity.finding.tone {
        Tone::Neutral => theme::DIM,
        Tone::Good => theme::GOOD,
        Tone::Caution => theme::CAUTION,
        Tone::Bad => theme::BAD,
    }));
}

fn list_details(
    integrity: Res<Integrity>,
    fonts: Res<ViewerFonts>,
    list: Single<Entity, With<Details>>,
    mut commands: Commands,
) {
    commands.entity(*list).despawn_children().with_children(|list| {
        for (name, text) in &integrity.finding.details {
            let text = (filler(), theme::paragraph(&fonts.regular, 13.0, theme::TEXT, &printable(text)));
            list.spawn((Node { column_gap: px(10), ..default() }, children![term(&fonts, name), text]));
        }
    });
}
