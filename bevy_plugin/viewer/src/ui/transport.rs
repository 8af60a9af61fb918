//! The row of buttons under the timeline, with the time and the speed.

use bevy::prelude::*;
use bevy_tickreel::{
    Playback,
    player::{PlaybackStatus, Timecode},
};

use super::{
    camera_menu,
    icons::{Icon, Icons},
    theme::{self, ViewerFonts},
    timeline::Scrub,
    widgets::{Does, Look, Slot, button, filler, row, set_shown, set_text},
};
use crate::{
    action::{ViewerAction, is_playing},
    presence::OffersSaving,
    schedule::Show,
    state::ViewerState,
};

#[derive(Component, Clone, Copy)]
enum Readout {
    Elapsed,
    Total,
    Tick,
    Speed,
    Loop,
}

#[derive(Component)]
struct PlayIcon;

#[derive(Component)]
struct LoopButton;

#[derive(Component)]
struct LiveButton;

#[derive(Component)]
struct SaveButton;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (read_out, show_loop, show_live, show_save).in_set(Show::Update));
}

pub(super) fn bundle(fonts: &ViewerFonts, icons: &Icons) -> impl Bundle + use<> {
    use ViewerAction::*;

    let pictured = |action, icon| button(action, Look::FLAT, icons.node(icon, theme::TEXT));
    let worded = |action, words| button(action, Look::FLAT, theme::line(&fonts.regular, 13.0, theme::TEXT, words));
    let readout = |readout: Readout, name, size, colour| {
        (readout, Name::new(name), theme::line(&fonts.regular, size, colour, ""))
    };
    let speed = (Node { width: px(42), ..default() }, readout(Readout::Speed, "speed", 13.0, theme::TEXT));
    let bar = Node {
        flex_wrap: FlexWrap::Wrap,
        row_gap: px(2),
        padding: UiRect::horizontal(px(10)).with_bottom(px(8)),
        ..row(14.0)
    };
    (
        bar,
        children![
            (
                row(2.0),
                children![
                    pictured(PreviousMark, Icon::PreviousMark),
                    worded(JumpBack, "−5s"),
                    pictured(StepBack, Icon::StepBack),
                    button(TogglePause, Look::PRIMARY, (PlayIcon, icons.node(Icon::Pause, theme::BACKGROUND))),
                    pictured(StepForward, Icon::StepForward),
                    worded(JumpForward, "+5s"),
                    pictured(NextMark, Icon::NextMark),
                    (LiveButton, button(GoLive, Look::RAISED, theme::line(&fonts.bold, 12.0, theme::TEXT, "LIVE"))),
                ]
            ),
            (
                Node { column_gap: px(5), min_width: px(150), ..filler() },
                children![
                    readout(Readout::Elapsed, "elapsed", 14.0, theme::TEXT),
                    readout(Readout::Total, "total", 14.0, theme::DIM),
                ]
            ),
            (
                Node { flex_grow: 1.0, justify_content: JustifyContent::End, ..row(2.0) },
                children![
                    button(GoTo, Look::FLAT, readout(Readout::Tick, "tick", 13.0, theme::DIM)),
                    Slot::BookmarkButton,
                    (SaveButton, worded(ToggleSave, "Save")),
                    (LoopButton, button(LoopStart, Look::FLAT, readout(Readout::Loop, "loop", 13.0, theme::TEXT))),
                    worded(Slower, "−"),
                    button(
                        NormalSpeed,
                        Look::RAISED,
                        (
                            Node { justify_content: JustifyContent::Center, ..speed.0 },
                            Pickable::IGNORE,
                            children![speed.1]
                        )
                    ),
                    worded(Faster, "+"),
                ]
            ),
            camera_menu::button(fonts),
        ],
    )
}

fn read_out(
    playback: Res<Playback>,
    scrub: Res<Scrub>,
    state: Res<ViewerState>,
    icons: Res<Icons>,
    mut readouts: Query<(&Readout, &mut Text)>,
    play: Single<&mut ImageNode, With<PlayIcon>>,
) {
    let Some((player, tick)) = playback.player().zip(scrub.shown_tick(&playback)).filter(|_| !state.hidden) else {
        return;
    };
    let demo = player.demo();
    for (readout, mut text) in &mut readouts {
        let words = match readout {
            Readout::Elapsed => format!("{:.2}", Timecode::new(demo.time_of(tick))),
            Readout::Total if player.status() == PlaybackStatus::Buffering => "loading…".into(),
            Readout::Total => {
                format!("/ {:.2}", Timecode::new(demo.time_of(demo.ticks().map_or(0, |ticks| *ticks.end()))))
            }
            Readout::Tick => format!("Go to · tick {tick}"),
            Readout::Speed => format!("{}×", player.speed()),
            Readout::Loop => match (state.loop_start, state.loop_end) {
                (None, _) => "Loop",
                (_, None) => "Set B",
                _ => "A–B ×",
            }
            .into(),
        };
        set_text(&mut text, &words);
    }
    let icon = match player.status() {
        _ if is_playing(player) || scrub.resumes() => Icon::Pause,
        PlaybackStatus::Finished => Icon::Again,
        _ => Icon::Play,
    };
    play.into_inner().map_unchanged(|node| &mut node.image).set_if_neq(icons.get(icon));
}

/// The LIVE button is shown while the match runs, and is red while the playhead keeps up with the match.
fn show_live(playback: Res<Playback>, button: Single<(&mut Node, &mut Look), With<LiveButton>>) {
    let (mut node, mut look) = button.into_inner();
    set_shown(&mut node, playback.demo().is_some_and(|demo| demo.is_live()));
    let keeps_up = playback.player().is_some_and(|player| player.keeps_up());
    look.set_if_neq(if keeps_up { Look(theme::LIVE, theme::LIVE) } else { Look::RAISED });
}

/// A narrow window has room for the button only when there is a loop to save.
fn show_save(
    state: Res<ViewerState>,
    offer: Option<Res<OffersSaving>>,
    mut button: Single<&mut Node, With<SaveButton>>,
) {
    set_shown(&mut button, offer.is_some() && (!state.narrow || state.loop_ticks().is_some()));
}

/// One button sets the loop's start, then its end, and then clears the loop.
fn show_loop(state: Res<ViewerState>, button: Single<(&mut Does, &mut Look), With<LoopButton>>) {
    let (mut does, mut look) = button.into_inner();
    does.set_if_neq(Does(match (state.loop_start, state.loop_end) {
        (None, _) => ViewerAction::LoopStart,
        (_, None) => ViewerAction::LoopEnd,
        _ => ViewerAction::ClearLoop,
    }));
    look.set_if_neq(Look::lit_if(state.loop_start.is_some()));
}
