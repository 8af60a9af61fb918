//! The resource through which a game adds to its client's recording.

use std::time::Duration;

use bevy::prelude::*;
use bevy_input::keyboard::KeyCode;
use serde::Serialize;
use tickreel_recorder::Header;

use super::{ClientRecordPlugin, report::Reports, ring::Ring};
use crate::{RecordChannel, ServerTick};

/// The most marks in one frame. A game that reports an error for each of its entities must not flood the report.
const FRAME_MARKS_MAX: usize = 8;

/// The client's rolling recording. Any system can add to it, and what it adds is recorded at the end of the frame.
///
/// When the app exits or drops this resource, a report that is being saved is ended and gets up to 10 seconds to be sealed.
#[derive(Resource)]
pub struct ClientRecording {
    pub(super) settings: ClientRecordPlugin,
    /// `None` before the first frame's end and after the last. The error says why recording could not start.
    pub(super) ring: Option<Result<Ring, String>>,
    pub(super) reports: Reports,
    pub(super) given: Given,
    pub(super) ticks_behind: u64,
}

/// What the game has given in this frame.
#[derive(Default)]
pub(super) struct Given {
    /// The header of a recording that is to begin.
    pub header: Option<Header>,
    pub server_tick: Option<Told>,
    pub is_suspended: bool,
    pub inputs: Vec<String>,
    /// The records for the game's own channels. A payload is `None` if its value could not be serialised.
    pub records: Vec<(RecordChannel, Option<Vec<u8>>)>,
    /// The labels of the marks.
    pub marks: Vec<String>,
}

/// The server's tick as the netcode has set it in this frame.
pub(super) struct Told {
    pub tick: Option<ServerTick>,
    /// Whether it surely comes from a connection, and not from a demo that is played through the netcode.
    pub is_live: bool,
}

impl ClientRecording {
    pub(super) fn new(settings: ClientRecordPlugin) -> Self {
        let given = Given { header: Some(settings.header.clone()), ..default() };
        Self { settings, ring: None, reports: default(), given, ticks_behind: 0 }
    }

    /// Says which tick of the server the client's state is from. The server gets the value from
    /// [`Recording::server_tick`](crate::Recording::server_tick) and sends it with that state.
    ///
    /// Pass `None` after leaving a server. While there is no tick from a server, that of this app's own
    /// [`Recording`](crate::Recording) is used, so a listen server need not call this. Calls are ignored while the app is
    /// [`replaying`](crate::replaying), since the value may then come from the demo.
    pub fn set_server_tick(&mut self, tick: impl Into<Option<ServerTick>>) {
        self.given.server_tick = Some(Told { tick: tick.into(), is_live: false });
    }

    /// Does as [`set_server_tick`](Self::set_server_tick), even during a killcam. It is for netcode adapters whose ticks
    /// are never in a demo.
    #[doc(hidden)]
    pub fn set_live_server_tick(&mut self, tick: Option<ServerTick>) {
        self.given.server_tick = Some(Told { tick, is_live: true });
    }

    /// Says that the client draws the match so many of the server's ticks behind the latest that it has, as a game that
    /// interpolates does. Default 0. It can be changed in every frame.
    pub fn set_ticks_behind(&mut self, ticks: u64) {
        self.ticks_behind = ticks;
    }

    /// Records no inputs, screenshots or records of the game's in this frame and for half a second after it. Call it in
    /// every frame in which a secret is typed or shown. The log and the server's ticks are still recorded.
    pub fn suspend(&mut self) {
        self.given.is_suspended = true;
    }

    /// Replaces the keys given to [`ClientRecordPlugin::with_keys`], for when the player has changed the controls.
    pub fn set_keys(&mut self, keys: impl IntoIterator<Item = KeyCode>) {
        self.settings.keys = keys.into_iter().collect();
    }

    /// The key that reports a bug, to show it to the player.
    pub fn report_key(&self) -> Option<KeyCode> {
        self.settings.report_key
    }

    /// Replaces the key given to [`ClientRecordPlugin::with_report_key`].
    pub fn set_report_key(&mut self, key: impl Into<Option<KeyCode>>) {
        self.settings.report_key = key.into();
    }

    /// Adds a line of the game's own to the inputs, such as `reload`.
    pub fn input(&mut self, line: impl Into<String>) {
        self.given.inputs.push(line.into());
    }

    /// Records a payload on a channel of the game's own. The channel's audience is replaced with `staff`.
    pub fn record(&mut self, channel: RecordChannel, payload: impl AsRef<[u8]>) {
        self.given.records.push((channel, Some(payload.as_ref().into())));
    }

    /// Records a value as MessagePack with field names. The channel's audience is replaced with `staff`.
    pub fn record_value<T: Serialize + ?Sized>(&mut self, channel: RecordChannel, value: &T) {
        self.given.records.push((channel, rmp_serde::to_vec_named(value).ok()));
    }

    /// Forgets the past and goes on under another header, for instance once a player has logged in. A report that is being
    /// saved ends here. One that was asked for earlier in this frame still gets the past.
    pub fn begin(&mut self, header: Header) {
        self.save_marks_now();
        self.given.inputs.clear();
        self.given.records.clear();
        self.given.header = Some(header);
    }

    /// Whether a report has been asked for, and is neither saved nor failed yet.
    pub fn is_saving(&self) -> bool {
        !self.given.marks.is_empty() || self.reports.is_saving()
    }

    pub(super) fn mark(&mut self, label: &str) {
        if self.given.marks.len() < FRAME_MARKS_MAX {
            self.given.marks.push(label.into());
        }
    }

    /// Saves this frame's marks on the last frame's tick, for a ring that will not see the end of this frame.
    fn save_marks_now(&mut self) {
        // Marks that were made after a `begin` belong to the ring that it starts.
        if let Some(Ok(ring)) = &mut self.ring
            && self.given.header.is_none()
            && !self.given.marks.is_empty()
        {
            for label in self.given.marks.drain(..) {
                ring.mark(&label);
            }
            // The time only sets the post-roll's end, and the ring's end comes before that.
            self.reports.keep(&mut ring.recorder, &self.settings, Duration::ZERO);
        }
    }

    /// Ends the ring, which seals the report that is open.
    pub(super) fn end_ring(&mut self) {
        self.reports.forget_open();
        if let Some(Ok(ring)) = self.ring.take() {
            // Each report has a result of its own to wait for.
            drop(ring.recorder.finish());
        }
    }
}

impl Drop for ClientRecording {
    // This covers a panic, and an app that is dropped without an `AppExit`.
    fn drop(&mut self) {
        self.save_marks_now();
        if !self.given.marks.is_empty() {
            self.reports.fail("the app has ended, and nothing was being recorded".into());
        }
        self.end_ring();
        self.reports.wait();
        self.reports.take_outcomes();
    }
}

/// A system that calls [`ClientRecording::suspend`]. Run it in `Last`, whenever a secret may be typed or shown:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel::client::suspend_client_recording;
/// # #[derive(Component)]
/// # struct ChatBox;
/// # let mut app = App::new();
/// app.add_systems(Last, suspend_client_recording.run_if(any_with_component::<ChatBox>));
/// ```
///
/// It does nothing in an app without a [`ClientRecordPlugin`].
pub fn suspend_client_recording(recording: Option<ResMut<ClientRecording>>) {
    if let Some(mut recording) = recording {
        recording.suspend();
    }
}
