//! A client's own rolling recording, which a key turns into a bug report.
//!
//! It holds the player's inputs, the log and, with the feature `screenshots`, a small picture every two seconds. It names
//! the server's recording and ticks, so the viewer and the desk can show it beside the server's match.
//!
//! ```no_run
//! use bevy::{log::LogPlugin, prelude::*};
//! use bevy_tickreel::{client::*, prelude::*};
//!
//! let header = Header::new("ball", "", TickRate::hz(64));
//! App::new()
//!     .add_plugins(DefaultPlugins.set(LogPlugin { custom_layer: log_layer, ..default() }))
//!     .add_plugins(ClientRecordPlugin::new(header, "bug-reports").with_keys([KeyCode::KeyA, KeyCode::KeyD]))
//!     .add_observer(|saved: On<BugReportSaved>| println!("Please send us {}", saved.path.display()))
//!     .run();
//! ```
//!
//! The module needs the feature `client_recording`. It uses files and threads, so a browser does not have it.

mod folder;
mod frame;
mod inputs;
mod lines;
mod log;
mod recording;
mod report;
mod ring;
#[cfg(feature = "screenshots")]
mod screenshots;
mod suspension;

use std::{path::PathBuf, time::Duration};

use bevy::{
    app::MainScheduleOrder,
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};
use bevy_input::keyboard::KeyCode;
pub use log::log_layer;
pub use recording::{ClientRecording, suspend_client_recording};
pub use report::{BugReportFailed, BugReportSaved, ReportBug};
use tickreel_recorder::Header;

/// Keeps the client's last two minutes in memory, and saves them as a file on F9 or [`ReportBug`].
///
/// Nothing is written before that, and nothing is ever sent anywhere. The plugin adds the [`ClientRecording`] resource,
/// and is independent of a [`Recording`](crate::Recording) in the same app.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientRecordPlugin {
    header: Header,
    folder: PathBuf,
    folder_bytes_max: u64,
    ring_time: Duration,
    ring_bytes: usize,
    post_roll: Duration,
    report_key: Option<KeyCode>,
    keys: Vec<KeyCode>,
    wants_log: bool,
    #[cfg(feature = "screenshots")]
    screenshots: Option<screenshots::Settings>,
}

impl ClientRecordPlugin {
    /// Records under this header, and saves reports in `folder`, which is made for the first one.
    ///
    /// Give the header the game's name, build and tick rate. If it has a player, the first is taken to be the reporter.
    pub fn new(header: Header, folder: impl Into<PathBuf>) -> Self {
        Self {
            header,
            folder: folder.into(),
            folder_bytes_max: 256 << 20,
            ring_time: Duration::from_secs(120),
            ring_bytes: 16 << 20,
            post_roll: Duration::from_secs(3),
            report_key: Some(KeyCode::F9),
            keys: Vec::new(),
            wants_log: true,
            #[cfg(feature = "screenshots")]
            screenshots: Some(default()),
        }
    }

    /// Keeps this much `time`, in at most so many `bytes` of memory. Default 2 minutes and 16 MiB.
    ///
    /// The past is dropped in steps of up to 10 seconds, so a report can be that much longer. The least budget is one
    /// second and 64 KiB.
    pub fn with_budget(self, time: Duration, bytes: usize) -> Self {
        Self { ring_time: time.max(Duration::from_secs(1)), ring_bytes: bytes.max(64 << 10), ..self }
    }

    /// Goes on recording into a report for this long after its last mark. Default 3 seconds.
    pub fn with_post_roll(self, post_roll: Duration) -> Self {
        Self { post_roll, ..self }
    }

    /// Refuses a new report while those in the folder take this many bytes. None is ever deleted. Default 256 MiB.
    pub fn with_folder_bytes_max(self, folder_bytes_max: u64) -> Self {
        Self { folder_bytes_max, ..self }
    }

    /// Sets the key that reports a bug. Default F9. With `None`, only [`ReportBug`] does.
    pub fn with_report_key(self, key: impl Into<Option<KeyCode>>) -> Self {
        Self { report_key: key.into(), ..self }
    }

    /// Also records these keys: the game's controls.
    ///
    /// By default only keys that say nothing about typed text are recorded: the arrows, F1 to F12, Escape, Enter, Tab,
    /// Page Up and Page Down. A key that is listed here is recorded even as part of a password, unless the game
    /// [suspends](suspend_client_recording) recording for that.
    pub fn with_keys(self, keys: impl IntoIterator<Item = KeyCode>) -> Self {
        Self { keys: keys.into_iter().collect(), ..self }
    }

    /// Leaves the log out, and does not warn that [`log_layer`] is missing.
    pub fn without_log(self) -> Self {
        Self { wants_log: false, ..self }
    }

    /// Takes a screenshot of the primary window this often, and shrinks it until its longer side has at most `side_max`
    /// pixels. Default 2 seconds and 640 pixels. The side is kept between 16 and 1920.
    #[cfg(feature = "screenshots")]
    pub fn with_screenshots(self, interval: Duration, side_max: u16) -> Self {
        Self { screenshots: Some(screenshots::Settings::new(interval, side_max)), ..self }
    }

    /// Takes no screenshots, although the feature is on.
    #[cfg(feature = "screenshots")]
    pub fn without_screenshots(self) -> Self {
        Self { screenshots: None, ..self }
    }
}

/// The schedule that records a frame. It runs after `Last`, so it sees every suspension, screenshot request and exit of
/// the frame, and no game system needs ordering against it.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct RecordClientFrame;

impl Plugin for ClientRecordPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(ClientRecording::new(self.clone()))
            .add_observer(|report: On<ReportBug>, mut recording: ResMut<ClientRecording>| recording.mark(&report.note))
            .add_systems(RecordClientFrame, frame::record)
            .edit_schedule(RecordClientFrame, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
        app.world_mut().resource_mut::<MainScheduleOrder>().labels.push(RecordClientFrame.intern());
        #[cfg(feature = "screenshots")]
        if let Some(settings) = self.screenshots {
            app.insert_resource(screenshots::Screenshots::new(settings));
        }
    }
}
