//! The client's screenshot at the playhead: small in the client's panel, and over the stage after a click.

use bevy::{prelude::*, ui_widgets::observe};
use bevy_tickreel::Playback;
use tickreel_review::client::{CAVEAT, LABEL};

use super::{
    client_lines::silence,
    pointer::Clicked,
    theme::{self, ViewerFonts},
    tooltip::Hint,
    widgets::{filler, row, set_shown, set_text, small_button},
};
use crate::{
    client::{ClientView, Picture, StepShot},
    schedule::Show,
    state::ViewerState,
    text::{sentence, shorten},
};

/// The small screenshot's box, whose size the panel sets.
#[derive(Component)]
pub struct SmallFrame;

#[derive(Component)]
struct Enlarged;

/// An image that is fitted into its parent.
#[derive(Component)]
struct Screen;

#[derive(Component)]
enum Words {
    /// How old the screenshot is.
    Caption,
    /// Why there is no image.
    Absence,
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (draw, write).in_set(Show::Update));
}

fn toggle_size(click: On<Clicked>, mut view: ResMut<ClientView>) {
    if click.button == PointerButton::Primary {
        view.is_enlarged = !view.is_enlarged;
    }
}

/// A box with the screenshot in its middle, or the reason why there is none.
fn frame(node: Node, name: &'static str, fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        overflow: Overflow::clip(),
        ..node
    };
    let image = ImageNode::default().with_mode(NodeImageMode::Stretch);
    let unplaced = Node { display: Display::None, position_type: PositionType::Absolute, ..default() };
    let absence = Node { width: percent(90), ..default() };
    let absence =
        (Words::Absence, Name::new("no screenshot"), absence, theme::paragraph(&fonts.regular, 11.0, theme::DIM, ""));
    (node, children![(Screen, Name::new(name), unplaced, image, Pickable::IGNORE), absence])
}

pub(super) fn small(fonts: &ViewerFonts) -> impl Bundle + use<> {
    (
        (SmallFrame, Name::new("client frame"), BackgroundColor(Color::BLACK), observe(toggle_size)),
        Hint("The client's word. Click to enlarge or shrink it.".into()),
        frame(Node { flex_shrink: 0.0, ..default() }, "client screenshot", fonts),
    )
}

/// The screenshot's age, with the buttons that step through the screenshots.
pub(super) fn caption(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let step = |name, arrow, hint: &str, step: StepShot| {
        let on_click = move |_: On<Clicked>, mut commands: Commands| commands.trigger(step);
        (Hint(hint.into()), small_button(name, theme::line(&fonts.regular, 12.0, theme::CLIENT, arrow), on_click))
    };
    let words = (Words::Caption, Name::new("client caption"), theme::line(&fonts.regular, 12.0, theme::TEXT, ""));
    (
        Node { flex_shrink: 0.0, ..row(0.0) },
        children![
            step("previous screenshot", "←", "Previous screenshot", StepShot::Back),
            step("next screenshot", "→", "Next screenshot", StepShot::Forward),
            (Node { margin: UiRect::left(px(4)), ..filler() }, children![words]),
        ],
    )
}

pub(super) fn enlarged(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node {
        display: Display::None,
        position_type: PositionType::Absolute,
        width: percent(100),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        row_gap: px(4),
        padding: UiRect::all(px(6)),
        border: UiRect::all(px(2)),
        ..default()
    };
    let label = theme::paragraph(&fonts.regular, 12.0, theme::CLIENT, &format!("{LABEL}. {CAVEAT}"));
    let rest = Node { flex_grow: 1.0, flex_basis: px(0), min_height: px(0), ..default() };
    (
        (Enlarged, Name::new("client enlarged"), node, GlobalZIndex(112), observe(toggle_size)),
        (BackgroundColor(theme::CLIENT_PANEL), BorderColor::all(theme::CLIENT)),
        children![label, (frame(rest, "large client screenshot", fonts), Pickable::IGNORE)],
    )
}

fn draw(
    (view, picture, state): (Res<ClientView>, Res<Picture>, Res<ViewerState>),
    mut enlarged: Single<&mut Node, With<Enlarged>>,
    mut screens: Query<(&mut Node, &mut ImageNode, &ChildOf), (With<Screen>, Without<Enlarged>)>,
    frames: Query<&ComputedNode>,
) {
    set_shown(&mut enlarged, view.is_enlarged && view.placed.is_some() && !state.hidden);
    let image = picture.decoded.as_ref().and_then(|decoded| decoded.image.as_ref().ok());
    for (mut node, mut drawn, child_of) in &mut screens {
        set_shown(&mut node, image.is_some());
        let handle = image.map(|(handle, _)| handle.clone()).unwrap_or_default();
        drawn.reborrow().map_unchanged(|drawn| &mut drawn.image).set_if_neq(handle);
        if let Some(((_, size), frame)) = image.zip(frames.get(child_of.parent()).ok()) {
            let room = frame.size() * frame.inverse_scale_factor();
            let fitted = (size.as_vec2() * (room / size.as_vec2()).min_element()).round();
            node.set_if_neq(Node { width: px(fitted.x), height: px(fitted.y), ..node.clone() });
        }
    }
}

fn write(playback: Res<Playback>, view: Res<ClientView>, picture: Res<Picture>, mut texts: Query<(&Words, &mut Text)>) {
    let Some(placed) = &view.placed else { return };
    let now = view.playhead(&playback);
    let caption = picture.decoded.as_ref().map_or_else(String::new, |decoded| {
        let age = placed.timeline.header().tick_rate().duration_of(now.saturating_sub(decoded.shot.tick));
        let unheard = decoded.shot.unheard.map(|time| format!("  ·  {}", silence(time))).unwrap_or_default();
        let (number, count) = (decoded.index + 1, placed.beside.shots.len());
        format!("Screenshot {number} of {count}, {:.1} s old{unheard}", age.as_secs_f64())
    });
    let absence = match picture.decoded.as_ref().map(|decoded| &decoded.image) {
        Some(Ok(_)) => String::new(),
        Some(Err(cause)) => shorten(&sentence(cause.trim_end_matches('.')), 120),
        None if view.shot_at(now).is_some() => "Reading…".into(),
        None if placed.beside.shots.is_empty() => "The recording has no screenshots here.".into(),
        None if !placed.beside.ticks.contains(&now) => "The recording does not cover this moment.".into(),
        None => "No screenshot of this moment.".into(),
    };
    for (words, mut text) in &mut texts {
        set_text(&mut text, if matches!(words, Words::Caption) { &caption } else { &absence });
    }
}
