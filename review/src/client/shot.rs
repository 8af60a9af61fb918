//! A client's screenshot, which is read from its recording only when it is wanted.

use std::time::Duration;

use tickreel_player::{
    Demo,
    client::{SCREENSHOT_SCHEMA, SCREENSHOT_SIDE_MAX, split_screenshot},
};
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

/// A screenshot on a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shot {
    /// The tick that the client showed when it was taken. That of a report's mark has the mark's tick.
    pub tick: u64,
    /// How long ago the client had got that tick from the server, if over a second.
    pub unheard: Option<Duration>,
    /// Whether it was taken for a report's mark.
    pub is_for_report: bool,
    pub(super) stored: Stored,
}

/// Where a screenshot's record is in the client's recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored {
    own_tick: u64,
    /// How many screenshots precede it on that tick.
    index: usize,
}

impl Stored {
    /// The place of a screenshot on `own_tick`, given that of the one before it.
    pub fn after(previous: Option<Self>, own_tick: u64) -> Self {
        let index = previous.filter(|previous| previous.own_tick == own_tick).map_or(0, |previous| previous.index + 1);
        Self { own_tick, index }
    }
}

impl Shot {
    /// Reads the JPEG from the client's recording, and checks that its header is sound and its size within the limit.
    pub fn jpeg(&self, client: &Demo) -> Result<Vec<u8>, String> {
        let Stored { own_tick, index } = self.stored;
        let records = client.read().ticks(own_tick..=own_tick).records();
        let mut shots = records.filter(|record| {
            let Ok(record) = record else { return true };
            !record.is_keyframe() && record.channel().schema() == Some(SCREENSHOT_SCHEMA)
        });
        let record = shots.nth(index).transpose().map_err(|error| error.cause().to_owned())?;
        let (_, jpeg) = (record.as_ref().and_then(|record| split_screenshot(record.payload())))
            .ok_or("the screenshot is not in this recording")?;

        let mut decoder = JpegDecoder::new(ZCursor::new(jpeg));
        decoder
            .decode_headers()
            .map_err(|error| format!("the screenshot is not a JPEG: {}", error.to_string().trim()))?;
        match decoder.dimensions() {
            Some((width, height)) if width.max(height) > SCREENSHOT_SIDE_MAX.into() => {
                Err(format!("the screenshot has {width}x{height} pixels, and a side may have {SCREENSHOT_SIDE_MAX}"))
            }
            _ => Ok(jpeg.to_vec()),
        }
    }
}
