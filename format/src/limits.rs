//! The limits of format version 1 that a game can run into. Each constant is a maximum.

const MIB: usize = 1 << 20;

/// Bytes in an encoded header.
pub const HEADER_BYTES: usize = MIB;
/// Bytes in a channel's name.
pub const CHANNEL_NAME_BYTES: usize = 1024;
/// Bytes in a channel's schema label.
pub const SCHEMA_BYTES: usize = 255;
/// Bytes in an audience's label.
pub const AUDIENCE_BYTES: usize = 64;
/// Bytes in each of a mark's kind, label and subject.
pub const MARK_TEXT_BYTES: usize = 1024;
/// Channels in one segment, and so in one keyframe. A recording can have any number.
pub const CHANNELS: usize = 16_384;
/// Audiences in one segment, and so in one keyframe, the public one included. A recording can have any number.
pub const AUDIENCES: usize = 32;
/// Bytes in one record.
pub const RECORD_BYTES: usize = 16 * MIB;
/// Bytes in all the parts of one keyframe.
pub const KEYFRAME_BYTES: usize = 64 * MIB;
/// Parts in one keyframe.
pub const KEYFRAME_PARTS: usize = 1 << 18;
/// Positions in one record.
pub const POSITIONS: usize = 16_384;
/// Bytes in a position's id, as in the roster's.
pub const POSITION_ID_BYTES: usize = 1024;
/// Bytes in each of a position's team and kind.
pub const POSITION_LABEL_BYTES: usize = 255;
/// The size of any number in a position or an outline, positive or negative. An `f64` holds thousandths up to it.
pub const POSITION_VALUE: f64 = 1e12;
/// Points in all the lines of an outline.
pub const OUTLINE_POINTS: usize = 8192;
/// Bytes in a key file or an evidence file.
pub const TEXT_FILE_BYTES: usize = tickreel_text::FILE_BYTES_MAX;
