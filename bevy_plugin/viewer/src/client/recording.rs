//! Recognises a client's recording, and reads it.

use std::path::PathBuf;

use bevy_tickreel::player::{Demo, PartSource, client::is_client};
use tickreel_review::client::ClientRecording;

use crate::text::sentence;

/// A client's recording that has been read.
pub(crate) struct Recording {
    pub path: PathBuf,
    /// The file, from which each screenshot is read when it is wanted.
    pub demo: Demo,
    pub content: ClientRecording,
}

/// Whether a file that starts with these bytes is a client's recording. The bytes must include the whole header.
pub(crate) fn starts_client_recording(start: &[u8]) -> bool {
    Demo::could_start_with(start) && Demo::from_source(start.to_vec()).is_ok_and(|demo| is_client(demo.header()))
}

impl Recording {
    /// Reads the whole file, or says why it cannot be used.
    pub fn read(file: &PartSource) -> Result<Self, String> {
        let demo = Demo::from_source(file.clone()).map_err(|error| error.to_string())?;
        let content = ClientRecording::read(&demo).map_err(|error| error.to_string())?;
        if demo.ticks().is_none() {
            return Err("it is a client's recording that holds no ticks".into());
        }
        Ok(Self { path: file.path().into(), demo, content })
    }

    /// Tells the user which match the recording needs.
    pub fn what_to_fetch(&self) -> String {
        let next_step = if self.content.spans().is_empty() { "" } else { " Fetch that demo, and drop it here." };
        sentence(&self.content.wanted()) + next_step
    }
}
