//! Draws the messages in the window: a card that says why nothing plays, and the toast.

use bevy::prelude::*;
use bevy_tickreel::Playback;

use super::{
    theme::{self, ViewerFonts},
    widgets::{self, back_to_game, centred, set_shown, set_text},
};
use crate::{
    action::ViewerAction,
    keys::ViewerKeys,
    presence::{Presence, Shown},
    schedule::Show,
    session::Session,
    state::ViewerState,
    text::{IN_PAGE, shorten},
    toast::Toast,
};

#[derive(Component)]
enum Container {
    Card,
    /// The row with the button that closes the card, for when there is no top bar.
    Close,
    Toast,
}

#[derive(Component)]
enum Label {
    Heading,
    Sentence,
    Toast,
}

/// What the card must know of the list of a folder's demos.
#[derive(Resource, Default)]
pub struct ListState {
    /// Whether the list takes the card's place.
    pub is_shown: bool,
    /// Why a viewer without a demo has no list, as a sentence.
    pub why_empty: Option<String>,
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ListState>()
        .add_observer(explain_hidden_controls)
        .add_systems(Update, show.in_set(Show::Update));
}

pub(super) fn card(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(8),
        // A fixed width: with `max_width`, layout would give the card the height of its text before wrapping.
        width: px(480),
        padding: UiRect::axes(px(24), px(20)),
        ..default()
    };
    let heading = (Label::Heading, Name::new("message heading"), theme::paragraph(&fonts.bold, 16.0, theme::TEXT, ""));
    let sentence = (Label::Sentence, Name::new("message"), theme::paragraph(&fonts.regular, 14.0, theme::DIM, ""));
    let close = Node { justify_content: JustifyContent::End, ..default() };
    let close = (Container::Close, close, children![back_to_game(fonts)]);
    (
        centred(AlignItems::Center),
        GlobalZIndex(110),
        children![(Container::Card, widgets::card(node), children![heading, sentence, close])],
    )
}

pub(super) fn toast(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node { padding: UiRect::axes(px(14), px(8)), ..default() };
    let wraps = Node { max_width: px(490), ..default() };
    let text = (Label::Toast, Name::new("toast"), wraps, theme::paragraph(&fonts.regular, 13.0, theme::TEXT, ""));
    (
        centred(AlignItems::End),
        GlobalZIndex(125),
        children![(Container::Toast, widgets::card(node), Pickable::IGNORE, children![text])],
    )
}

fn explain_hidden_controls(action: On<ViewerAction>, keys: Res<ViewerKeys>, mut toast: ResMut<Toast>) {
    if *action == ViewerAction::ToggleUi {
        toast.show(keys.with_keys("Show the controls", ViewerAction::ToggleUi));
        toast.while_hidden = true;
    }
}

fn show(
    time: Res<Time<Real>>,
    (session, state, presence): (Res<Session>, Res<ViewerState>, Res<Presence>),
    (playback, list): (Res<Playback>, Res<ListState>),
    mut toast: ResMut<Toast>,
    mut boxes: Query<(&Container, &mut Node)>,
    mut texts: Query<(&Label, &mut Text)>,
    mut had_overlay: Local<bool>,
) {
    // An older toast would cover the sheet or field that the user has just opened.
    let has_overlay = state.sheet.is_some() || state.field.is_some();
    let is_in_the_way = !std::mem::replace(&mut *had_overlay, has_overlay) && has_overlay && !toast.is_changed();
    if is_in_the_way || (toast.while_hidden && !state.hidden) {
        *toast = default();
    }
    let message = match (&session.notice, playback.demo()) {
        (Some(notice), demo) => {
            let mut sentence = shorten(&notice.sentence, 500);
            if demo.is_none() && !notice.has_next_step {
                sentence += match IN_PAGE {
                    true => "\n\nDrop another demo on the page, or click Open.",
                    false => "\n\nDrop another demo on the window to open it.",
                };
            }
            Some((shorten(&notice.heading, 100), sentence))
        }
        (None, Some(demo)) if demo.is_live() && demo.ticks().is_none() => {
            Some(("Waiting for the match…".into(), "It plays as soon as its first ticks are released.".into()))
        }
        (None, None) if playback.is_opening() && session.is_remote => {
            Some(("Opening…".into(), "Asking the server.".into()))
        }
        (None, None) if playback.is_opening() || session.is_unpacking() => {
            Some(("Opening…".into(), "A demo without a seal is read through first.".into()))
        }
        (None, None) if IN_PAGE => Some((
            "Drop a demo here, or click Open".into(),
            "Give all the parts of a match at once, and evidence or a public key to check it. Nothing is uploaded."
                .into(),
        )),
        (None, None) => {
            let hint = "Evidence and public keys can be dropped too, to check it.";
            let folder = list
                .why_empty
                .as_ref()
                .map(|why| format!("\n\n{} Drop a folder to list its demos.", shorten(why, 300)));
            Some(("Drop a demo here".into(), format!("{hint}{}", folder.unwrap_or_default())))
        }
        (None, Some(_)) => None,
    };
    for (which, mut node) in &mut boxes {
        let shown = match which {
            Container::Card => message.is_some() && !list.is_shown,
            Container::Close => presence.shown == Shown::Notice,
            Container::Toast => !toast.time_left.is_zero(),
        };
        set_shown(&mut node, shown);
    }
    let (heading, sentence) = message.unwrap_or_default();
    for (words, mut text) in &mut texts {
        set_text(
            &mut text,
            match words {
                Label::Heading => &heading,
                Label::Sentence => &sentence,
                Label::Toast => &toast.text,
            },
        );
    }
    toast.time_left = toast.time_left.saturating_sub(time.delta());
}
