//! The recorder that holds the client's recent past, on ticks of real time.

use std::time::Duration;

use bevy::{platform::collections::HashMap, prelude::*};
use tickreel_player::client::{self, AUDIENCE, REPORT_MARK};
use tickreel_recorder::{ChannelId, Error, Header, Mark, Notice, Recorder, Refusal, limits};

use super::{ClientRecordPlugin, folder::CappedFolder};
use crate::{RecordChannel, ServerTick};

/// The ring drops its past from one keyframe to the next, so this is how far it can exceed its time.
const KEYFRAME_INTERVAL: Duration = Duration::from_secs(10);
/// Enough for the largest screenshot, even one of noise.
const RECORD_BYTES_MAX: usize = 4 << 20;

pub(super) struct Ring {
    pub recorder: Recorder,
    pub input: ChannelId,
    pub log: ChannelId,
    #[cfg(feature = "screenshots")]
    pub screenshots: ChannelId,
    server_tick: ChannelId,
    game_channels: HashMap<RecordChannel, ChannelId>,
    /// The app's real time on tick 0.
    began: Duration,
    /// The server's tick that was recorded last.
    shown: Option<ServerTick>,
}

impl Ring {
    pub fn start(header: Header, settings: &ClientRecordPlugin, now: Duration) -> Result<Self, Error> {
        let mut recorder = Recorder::builder(client::header(header))
            .ring_time(settings.ring_time)
            .ring_bytes(settings.ring_bytes)
            .keyframe_interval(KEYFRAME_INTERVAL.min(settings.ring_time / 4))
            .record_bytes_max(RECORD_BYTES_MAX)
            .storage(CappedFolder { bytes_max: settings.folder_bytes_max })
            .start()?;
        Ok(Self {
            server_tick: recorder.channel(client::server_tick_channel())?,
            input: recorder.channel(client::input_channel())?,
            log: recorder.channel(client::log_channel())?,
            #[cfg(feature = "screenshots")]
            screenshots: recorder.channel(client::screenshot_channel())?,
            recorder,
            game_channels: default(),
            began: now,
            shown: None,
        })
    }

    /// Begins a frame that shows this tick of the server. Several frames can share one of the ring's ticks.
    pub fn begin_frame(&mut self, now: Duration, shown: Option<ServerTick>) {
        let tick = self.recorder.header().tick_rate().ticks_in(now.saturating_sub(self.began));
        self.recorder.advance(tick, |keyframe| match &self.shown {
            Some(shown) => keyframe.put_value(self.server_tick, shown),
            // A clip starts on a keyframe. Without this one, a report would lack what came before the first connection.
            None => keyframe.put(self.server_tick, []),
        });
        if let Some(shown) = shown.filter(|shown| self.shown != Some(*shown)) {
            self.recorder.record_value(self.server_tick, &shown);
            self.shown = Some(shown);
        }
    }

    pub fn record_lines(&mut self, channel: ChannelId, lines: Vec<String>) {
        for line in lines {
            self.recorder.record(channel, line);
        }
    }

    pub fn record_for_game(&mut self, channel: RecordChannel, payload: Option<Vec<u8>>) {
        let id = *self.game_channels.entry(channel).or_insert_with(|| {
            let declared = self.recorder.channel(channel.with_audience(AUDIENCE));
            // Records on an invalid channel leave gaps, so the loss shows in the report.
            declared.inspect_err(|error| warn!("{error}")).unwrap_or(ChannelId::INVALID)
        });
        match payload {
            Some(payload) => self.recorder.record(id, payload),
            None => self.recorder.note_lost_record(Refusal::NotSerializable),
        }
    }

    pub fn mark(&mut self, label: &str) {
        let label = &label[..label.floor_char_boundary(limits::MARK_TEXT_BYTES)];
        self.recorder.mark(&Mark::new(REPORT_MARK, label).with_audience(AUDIENCE));
    }

    pub fn log_notices(&mut self) {
        while let Some(notice) = self.recorder.next_notice() {
            // How a file has ended is logged with its report.
            if !matches!(notice, Notice::FileFinished(_) | Notice::Failed(_)) {
                warn!("the client's recording: {notice}");
            }
        }
    }
}
