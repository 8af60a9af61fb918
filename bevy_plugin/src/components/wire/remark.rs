//! Remarks: how a tick's changes of one component type were made, which the values alone do not show.

use serde::{Deserialize, Serialize};

/// The most ids in one remark, which keeps its record under 40 KiB.
pub const IDS_MAX: usize = 4096;

/// The unit of a [`Pace`] is a tick divided by this.
const PARTS_PER_TICK: f64 = 256.0;

/// One record of the remarks' channel.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remark {
    /// The name of the component type.
    #[serde(rename = "type")]
    pub name: String,
    /// The entities on which the game replaced the component by inserting it. An empty list, in a keyframe, says that
    /// the game has done so before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inserted: Option<Vec<u64>>,
    /// The changes were made once a frame, and not in the tick.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<Pace>,
    /// The entities that `frame` is about, unless it is about all that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<u64>>,
}

/// When a frame's values held: their age at the end of the tick, and the time since the values before them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pace(u32, u32);

impl Pace {
    /// A slower frame counts as this many ticks, which bounds what interpolation keeps for a crafted demo.
    const SPAN_TICKS_MAX: f64 = 64.0;

    pub fn new(age_ticks: f64, span_ticks: f64) -> Self {
        Self((age_ticks * PARTS_PER_TICK).round() as u32, (span_ticks * PARTS_PER_TICK).round() as u32)
    }

    pub fn age_ticks(self) -> f64 {
        (f64::from(self.0) / PARTS_PER_TICK).min(1.0)
    }

    pub fn span_ticks(self) -> f64 {
        (f64::from(self.1.max(1)) / PARTS_PER_TICK).min(Self::SPAN_TICKS_MAX)
    }
}
