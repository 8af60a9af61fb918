//! What the buttons and keys do.

use std::time::Duration;

use bevy::{
    prelude::*,
    window::{MonitorSelection, PrimaryWindow, WindowMode},
};
use bevy_tickreel::{
    TicksSkipped,
    player::{DemoPlayer, PlaybackStatus},
    prelude::*,
};

use crate::{
    clipboard,
    presence::{Presence, Shown},
    session::Session,
    state::{Field, Sheet, ViewerState},
    survey::Survey,
    toast::Toast,
};

const SPEEDS: [f64; 8] = [0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 8.0];
pub(crate) const JUMP: Duration = Duration::from_secs(5);
/// While playing, "previous mark" skips a mark this recent. Otherwise each press would land on the same mark again.
const MARK_GRACE: Duration = Duration::from_secs(1);

/// Something that a button or key does. A game can trigger one too: `commands.trigger(ViewerAction::NextMark)`.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ViewerAction {
    /// Plays or pauses; at the end, starts again.
    TogglePause,
    /// Jumps five seconds back.
    JumpBack,
    /// Jumps five seconds forward.
    JumpForward,
    /// Pauses, and steps one tick back.
    StepBack,
    /// Pauses, and steps one tick forward.
    StepForward,
    /// Switches to the next lower speed.
    Slower,
    /// Switches to the next higher speed.
    Faster,
    /// Plays in real time.
    NormalSpeed,
    /// Jumps to the mark before the playhead, among the kinds of mark that are shown.
    PreviousMark,
    /// Jumps to the mark after the playhead, among the kinds of mark that are shown.
    NextMark,
    /// Jumps to the first tick.
    Start,
    /// Jumps to the last tick.
    End,
    /// Jumps to the newest ticks of a match that is still running.
    GoLive,
    /// Opens the field that asks for a tick or time to jump to.
    GoTo,
    /// Sets the start of the A-B loop at the playhead.
    LoopStart,
    /// Sets the end of the A-B loop at the playhead.
    LoopEnd,
    /// Removes the loop.
    ClearLoop,
    /// Starts typing a search of the log.
    Search,
    /// Shows or hides the channels and the log.
    TogglePanel,
    /// Shows or hides the details of the integrity check.
    ToggleIntegrity,
    /// Copies the final hash to the clipboard.
    CopyHash,
    /// Hides or shows all the controls.
    ToggleUi,
    /// Enters or leaves full screen.
    ToggleFullscreen,
    /// Shows or hides the list of keys.
    ToggleHelp,
    /// Closes the open sheet or text field. If there is none, shows the controls and leaves full screen. Inside a
    /// game, it also closes the message about a demo that did not open.
    Dismiss,
    /// Closes the demo, or the message about one that did not open. Inside a game, that gives the game back.
    CloseDemo,
    /// Folds the panel of a client's recording down to its heading and lane, or unfolds it.
    ToggleClient,
    /// Pauses on the next bug report in a client's recording, or after the last one on the first.
    GoToClientReport,
    /// Closes a client's recording. The match stays open.
    CloseClient,
    /// Switches to the next camera mode.
    NextCamera,
    /// Returns to the game's own camera.
    GameCamera,
    /// Watches the next player. With Shift, its key watches the previous one.
    NextPlayer,
    /// Watches the previous player.
    PreviousPlayer,
    /// Shows or hides the menu of cameras and players.
    ToggleCameras,
    /// Copies the flags that show the present tick through the present camera.
    CopyView,
    /// Opens the list of the user's bookmarks, with a field for the note of a new one at the playhead.
    Bookmarks,
    /// Shows the list of a folder's demos over the open demo, or closes it. Inside a game it needs a folder: see
    /// [`ViewerPlugin::with_demo_folder`](crate::ViewerPlugin::with_demo_folder).
    ListDemos,
    /// Shows or hides the sheet that saves the A-B loop. In a page, this and the other actions for saving do nothing.
    ToggleSave,
    /// Saves the A-B loop as a clip, which is redacted unless the user has chosen otherwise on the open sheet.
    SaveClip,
    /// Saves the A-B loop as a video, through `ffmpeg`.
    SaveVideo,
    /// Stops the saving of a clip or video, and leaves no file.
    CancelSave,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(control_playback)
        .add_observer(control_ui)
        .add_observer(close_demo)
        .add_observer(copy_hash)
        .add_observer(repeat_loop_at_skip)
        .add_systems(PlaybackTick, repeat_loop);
}

fn control_playback(
    action: On<ViewerAction>,
    playback: Res<Playback>,
    survey: Res<Survey>,
    mut state: ResMut<ViewerState>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    use ViewerAction::*;

    let Some(player) = playback.player() else { return };
    // The seek's target, not the current position, so that quick presses add up even while a seek is under way.
    let now = player.target();
    let ticks_in = |time| player.demo().header().tick_rate().ticks_in(time).max(1);
    let command = match *action {
        TogglePause if player.status() == PlaybackStatus::Finished => {
            commands.queue(PlaybackCommand::Seek(state.loop_ticks().map_or(0, |ticks| *ticks.start())));
            Some(PlaybackCommand::Play)
        }
        TogglePause => Some(PlaybackCommand::TogglePause),
        JumpBack => Some(PlaybackCommand::Seek(now.saturating_sub(ticks_in(JUMP)))),
        JumpForward => Some(PlaybackCommand::Seek(now.saturating_add(ticks_in(JUMP)))),
        StepBack => Some(PlaybackCommand::Step(-1)),
        StepForward => Some(PlaybackCommand::Step(1)),
        Slower => SPEEDS.into_iter().rfind(|speed| *speed < player.speed()).map(PlaybackCommand::SetSpeed),
        Faster => SPEEDS.into_iter().find(|speed| *speed > player.speed()).map(PlaybackCommand::SetSpeed),
        NormalSpeed => Some(PlaybackCommand::SetSpeed(1.0)),
        PreviousMark => {
            let before = now.saturating_sub(if is_playing(player) { ticks_in(MARK_GRACE) } else { 0 });
            survey.marks_on(..before).next_back().map(|(mark, _)| PlaybackCommand::Seek(mark.tick()))
        }
        NextMark => {
            let after = now.checked_add(1).and_then(|from| survey.marks_on(from..).next());
            after.map(|(mark, _)| PlaybackCommand::Seek(mark.tick()))
        }
        Start => Some(PlaybackCommand::Seek(0)),
        GoLive => Some(PlaybackCommand::GoLive),
        End if player.demo().is_live() => Some(PlaybackCommand::GoLive),
        End => Some(PlaybackCommand::Seek(u64::MAX)),
        LoopStart => {
            state.loop_start = Some(now);
            state.loop_end.take_if(|end| *end <= now);
            None
        }
        LoopEnd => {
            match state.loop_start.or(player.demo().ticks().map(|ticks| *ticks.start())) {
                // A loop of one tick would look like a hang.
                Some(start) if start == now => toast.show("Go to where the loop should end, then set B".into()),
                start => {
                    state.loop_start = start;
                    state.loop_end = Some(now);
                }
            }
            None
        }
        ClearLoop => {
            state.clear_loop();
            None
        }
        _ => None,
    };
    if let Some(command) = command {
        commands.queue(command);
    }
}

pub(crate) fn is_playing(player: &DemoPlayer) -> bool {
    !player.is_paused() && !matches!(player.status(), PlaybackStatus::Finished | PlaybackStatus::Failed)
}

fn control_ui(
    action: On<ViewerAction>,
    playback: Res<Playback>,
    presence: Res<Presence>,
    mut state: ResMut<ViewerState>,
    mut windows: Query<&mut Window, With<PrimaryWindow>>,
) {
    if presence.shown != Shown::Controls {
        return;
    }
    let has_demo = playback.demo().is_some();
    // Without ticks there is no panel, and its invisible search field would swallow the user's keys.
    let has_ticks = playback.demo().is_some_and(|demo| demo.ticks().is_some());
    match *action {
        ViewerAction::GoTo if has_ticks => state.focus(Field::GoTo),
        ViewerAction::Search if has_ticks => {
            state.focus(Field::Search);
            state.panel_choice = Some(true);
        }
        ViewerAction::TogglePanel => {
            state.panel_choice = Some(!state.shows_panel());
            state.hidden = false;
            state.field = None;
        }
        ViewerAction::ToggleIntegrity if has_demo => state.toggle_sheet(Sheet::Integrity),
        ViewerAction::ToggleHelp => state.toggle_sheet(Sheet::Help),
        ViewerAction::ToggleUi => {
            state.hidden = !state.hidden;
            state.close_overlays();
        }
        ViewerAction::ToggleFullscreen => {
            for mut window in &mut windows {
                state.window_mode_before.get_or_insert(window.mode);
                let full = WindowMode::BorderlessFullscreen(MonitorSelection::Current);
                window.mode = if window.mode == WindowMode::Windowed { full } else { WindowMode::Windowed };
            }
        }
        ViewerAction::Dismiss if state.sheet.is_some() || state.field.is_some() => state.close_overlays(),
        ViewerAction::Dismiss => {
            state.hidden = false;
            // A game that runs in full screen by its own choice stays so.
            let normal = if presence.in_game { state.window_mode_before } else { Some(WindowMode::Windowed) };
            if let Some((mode, window)) = normal.zip(windows.single_mut().ok()) {
                window.map_unchanged(|window| &mut window.mode).set_if_neq(mode);
            }
        }
        _ => {}
    }
}

fn close_demo(action: On<ViewerAction>, presence: Res<Presence>, mut session: ResMut<Session>, mut commands: Commands) {
    if *action == ViewerAction::CloseDemo || (*action == ViewerAction::Dismiss && presence.shown == Shown::Notice) {
        session.close(&mut commands);
    }
}

fn copy_hash(action: On<ViewerAction>, playback: Res<Playback>, mut toast: ResMut<Toast>, mut commands: Commands) {
    let Some(demo) = playback.demo().filter(|_| *action == ViewerAction::CopyHash) else { return };
    let Some(hash) = demo.final_hash() else { return toast.show("This demo has no seal, and so no final hash".into()) };
    commands.queue(clipboard::copy(hash.to_string(), |result| match result {
        Ok(()) => "Final hash copied".into(),
        Err(cause) => format!("The hash could not be copied: {cause}"),
    }));
}

/// Repeats the loop if its end lies where no tick plays: in a long pause of the recording, or in a cut-out stretch.
fn repeat_loop_at_skip(
    skip: On<TicksSkipped>,
    playback: Res<Playback>,
    state: Res<ViewerState>,
    mut commands: Commands,
) {
    let Some((ticks, player)) = state.loop_ticks().zip(playback.player()) else { return };
    // If the loop's start is in the skipped ticks too, there is nothing to repeat.
    let ends_here = *ticks.start() < skip.first_tick && (skip.first_tick - 1..=skip.last_tick).contains(ticks.end());
    if ends_here && !player.is_paused() && !player.is_catching_up() {
        commands.queue(PlaybackCommand::Seek(*ticks.start()));
    }
}

fn repeat_loop(playback: Res<Playback>, state: Res<ViewerState>, mut commands: Commands) {
    let Some(((ticks, player), tick)) = state.loop_ticks().zip(playback.player()).zip(playback.tick()) else { return };
    // The tick after the loop's end counts too, for resuming from a pause on the end. Any later, the user has left the loop.
    let at_end = (*ticks.end()..=ticks.end().saturating_add(1)).contains(&tick);
    if at_end && !player.is_paused() && !player.is_catching_up() {
        commands.queue(PlaybackCommand::Seek(*ticks.start()));
    }
}
