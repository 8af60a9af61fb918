//! The options of `startRecording`.

use std::{collections::BTreeMap, time::Duration};

use serde::Deserialize;
use tickreel_recorder::{Header, Recorder, RecorderBuilder};

use crate::failure::Failure;

/// The scripts have checked the types. The recorder checks the limits.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    game: String,
    map: String,
    tick_rate: String,
    build: String,
    metadata: BTreeMap<String, String>,
    /// `None` to keep only the ring, for clips.
    name: Option<String>,
    keyframe_seconds: Option<f64>,
    ring_seconds: Option<f64>,
    part_bytes: Option<f64>,
}

impl Settings {
    pub fn into_builder(self) -> Result<RecorderBuilder, Failure> {
        let tick_rate = self.tick_rate.parse().map_err(|error| Failure::new("invalid", error))?;
        let header = Header::new(&self.game, &self.map, tick_rate).with_build(&self.build);
        let header = self.metadata.iter().fold(header, |header, (key, value)| header.with_metadata(key, value));
        let mut builder = Recorder::builder(header);
        if let Some(name) = self.name {
            builder = builder.file(name);
        }
        if let Some(time) = self.keyframe_seconds {
            builder = builder.keyframe_interval(seconds(time));
        }
        if let Some(time) = self.ring_seconds {
            builder = builder.ring_time(seconds(time));
        }
        if let Some(bytes) = self.part_bytes {
            builder = builder.file_bytes_max(Some(bytes as u64));
        }
        Ok(builder)
    }
}

/// The scripts pass no negative number, so one that is no `Duration` is too large.
pub(super) fn seconds(time: f64) -> Duration {
    Duration::try_from_secs_f64(time).unwrap_or(Duration::MAX)
}
