//! A position as C gives it to the host and gets it from the player.

use std::ffi::c_char;

use tickreel_player::Position;

use crate::arguments::{TextBuffer, lossy_text};

/// A position has its `z`.
pub const TICKREEL_HAS_Z: u32 = 1;
/// A position has its `yaw`.
pub const TICKREEL_HAS_YAW: u32 = 2;
/// A position has its `pitch`.
pub const TICKREEL_HAS_PITCH: u32 = 4;
/// A position has its `health`.
pub const TICKREEL_HAS_HEALTH: u32 = 8;

/// Where a player, or a thing such as a ball, is on one tick. Numbers are stored to a thousandth. This struct is used in
/// arrays, so it will never change.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TickreelPosition {
    /// The id that the player joined with, or any id of a thing.
    pub id: *const c_char,
    /// The team's name; null or empty for none.
    pub team: *const c_char,
    /// What the thing is, such as "ball"; null or empty for a player.
    pub kind: *const c_char,
    /// The first ground coordinate, in the game's units. Seen from above, +x is right.
    pub x: f64,
    /// The second ground coordinate. Seen from above, +y is up.
    pub y: f64,
    /// The height.
    pub z: f64,
    /// The facing, in radians anticlockwise from +x.
    pub yaw: f64,
    /// How far up the player looks, in radians above the horizon.
    pub pitch: f64,
    /// The health, on the game's own scale.
    pub health: f64,
    /// Which of the last four numbers are given, as `TICKREEL_HAS_` flags.
    pub has: u32,
}

impl TickreelPosition {
    /// # Safety
    ///
    /// Each of the texts is null or ends in a NUL byte, and lives as long as `self`.
    #[inline]
    pub(crate) unsafe fn read(&self) -> Position<'_> {
        // SAFETY: as the caller promises.
        let text = |text| unsafe { lossy_text(text) }.unwrap_or_default();
        let mut position =
            Position::new(text(self.id), self.x, self.y).with_team(text(self.team)).with_kind(text(self.kind));
        if self.has & TICKREEL_HAS_Z != 0 {
            position = position.with_z(self.z);
        }
        if self.has & TICKREEL_HAS_YAW != 0 {
            position = position.with_yaw(self.yaw);
        }
        if self.has & TICKREEL_HAS_PITCH != 0 {
            position = position.with_pitch(self.pitch);
        }
        if self.has & TICKREEL_HAS_HEALTH != 0 {
            position = position.with_health(self.health);
        }
        position
    }

    /// The position for C, with its id, team and kind in `texts`.
    pub(crate) fn write(position: &Position<'_>, [id, team, kind]: &mut [TextBuffer; 3]) -> Self {
        let mut has = 0;
        let mut number = |flag: u32, value: Option<f64>| {
            has |= value.map_or(0, |_| flag);
            value.unwrap_or(0.0)
        };
        Self {
            id: id.set(position.id()),
            team: team.set(position.team().unwrap_or_default()),
            kind: kind.set(position.kind().unwrap_or_default()),
            x: position.x(),
            y: position.y(),
            z: number(TICKREEL_HAS_Z, position.z()),
            yaw: number(TICKREEL_HAS_YAW, position.yaw()),
            pitch: number(TICKREEL_HAS_PITCH, position.pitch()),
            health: number(TICKREEL_HAS_HEALTH, position.health()),
            has,
        }
    }
}
