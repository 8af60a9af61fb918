//! All that the client does for bug reports: it keeps a recording of its own, and says on screen how to save it.

use std::{path::PathBuf, time::Duration};

use arena::{BUILD, TICK_HZ};
use bevy::prelude::*;
use bevy_tickreel::{
    client::{BugReportFailed, BugReportSaved, ClientRecordPlugin, ClientRecording},
    player::printable,
    prelude::*,
};
use bevy_tickreel_replicon::RepliconReceiveTickPlugin;
use bevy_tickreel_viewer::ViewerFonts;

use crate::{
    Look,
    hud::slot::{Pen, group},
    layout::Layout,
    style,
};

/// How long the player is told how saving went.
const OUTCOME_TIME: Duration = Duration::from_secs(10);

/// Lets the player save a bug report with F9. Add it beside [`ArenaClientPlugin`](crate::ArenaClientPlugin).
#[derive(Debug)]
pub struct BugReportPlugin {
    /// The player's name.
    pub name: String,
    /// The folder for the reports.
    pub folder: PathBuf,
}

impl Plugin for BugReportPlugin {
    fn build(&self, app: &mut App) {
        use KeyCode::{KeyA, KeyD, KeyS, KeyW};
        // The arena has no accounts that a client would know, so the name stands in for an id.
        let header =
            Header::new("arena", "", TickRate::hz(TICK_HZ)).with_build(BUILD).with_player(&self.name, &self.name);
        // Nothing is typed in this client, so the keys for walking can never be part of a secret.
        let recording = ClientRecordPlugin::new(header, &self.folder).with_keys([KeyW, KeyA, KeyS, KeyD]);
        app.add_plugins((recording, RepliconReceiveTickPlugin))
            .add_observer(|saved: On<BugReportSaved>, time: Res<Time<Real>>, mut commands: Commands| {
                let text = format!("Bug report saved as {}", saved.path.display());
                commands.insert_resource(Outcome { text, color: style::TEXT, at: time.elapsed() });
            })
            .add_observer(|failed: On<BugReportFailed>, time: Res<Time<Real>>, mut commands: Commands| {
                let text = format!("Bug report not saved: {}", failed.reason);
                commands.insert_resource(Outcome { text, color: style::WARNING, at: time.elapsed() });
            })
            .add_systems(Update, show.after(Look));
    }
}

/// How the last report went.
#[derive(Resource)]
struct Outcome {
    text: String,
    color: Color,
    at: Duration,
}

/// The line in the map's lower right corner.
#[derive(Component, Clone, PartialEq)]
struct Hint {
    text: String,
    color: Color,
    area: Rect,
}

fn show(
    mut commands: Commands,
    (recording, outcome): (Res<ClientRecording>, Option<Res<Outcome>>),
    (layout, fonts, time): (Res<Layout>, Res<ViewerFonts>, Res<Time<Real>>),
    shown: Option<Single<(Entity, &Hint)>>,
) {
    let (text, color) = match outcome.filter(|outcome| time.elapsed() < outcome.at + OUTCOME_TIME) {
        _ if recording.is_saving() => ("Saving a bug report…".into(), style::TEXT),
        Some(outcome) => (printable(&outcome.text).to_string(), outcome.color),
        None => (recording.report_key().map_or_else(String::new, |key| format!("{key:?}: report a bug")), style::DIM),
    };
    let hint = Hint { text, color, area: layout.map };
    if let Some(shown) = shown {
        if *shown.1 == hint {
            return;
        }
        commands.entity(shown.0).despawn();
    }
    let place = Node {
        position_type: PositionType::Absolute,
        left: px(hint.area.min.x),
        top: px(hint.area.min.y),
        width: px(hint.area.width()),
        height: px(hint.area.height()),
        justify_content: JustifyContent::End,
        align_items: AlignItems::End,
        ..default()
    };
    let pen = Pen { fonts: &fonts, scale: layout.scale };
    // A long path has no spaces to wrap at.
    let line = (
        Text::new(&hint.text),
        pen.font(&fonts.regular, 12.0),
        TextColor(hint.color),
        TextLayout { linebreak: LineBreak::WordOrCharacter, ..default() },
        Pickable::IGNORE,
    );
    let plate = Node { max_width: percent(100), padding: UiRect::axes(pen.px(6.0), pen.px(3.0)), ..default() };
    let plate = (group(plate), BackgroundColor(style::BACKGROUND), children![line]);
    commands.spawn((Name::new("bug report"), group(place), children![plate])).insert(hint);
}
