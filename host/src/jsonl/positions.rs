//! The lines of the types `positions` and `outline`.

use std::borrow::Cow;

use tickreel_recorder::{Audience, ChannelSpec, ListedPositions, Outline, PositionFault};

use super::{
    fields::{Field, Fields, check_length, is_empty_collection, missing},
    parse::RecordLine,
};
use crate::host::positions_channel_name;

const POSITIONS_FIELDS: &[Field] = &[Field::Type, Field::Tick, Field::Players, Field::Channel, Field::Audience];
/// The longest text of an outline's lines that is parsed, which bounds the memory that they take. It allows 128 bytes
/// for each point.
const LINES_BYTES_MAX: usize = 1 << 20;

/// Reads a `positions` line as the record that it stands for.
pub(super) fn positions<'a>(fields: &Fields<'a>) -> Result<RecordLine<'a>, String> {
    fields.allow_only(POSITIONS_FIELDS, "a line of the type \"positions\"")?;
    let tick = fields.tick()?;
    let players = fields.raw(Field::Players).ok_or_else(|| missing(Field::Players))?;
    let listed = if is_empty_collection(players) {
        ListedPositions::default()
    } else {
        ListedPositions::from_json(players.as_bytes())
            .ok_or(r#""players" must be a list like [{"id":"7","x":1.5,"y":-3}]"#)?
    };
    let audience = fields.string(Field::Audience)?;
    let usual_name = || Cow::Owned(positions_channel_name(&Audience::new(audience.as_deref().unwrap_or_default())));
    let channel = fields.string(Field::Channel)?.unwrap_or_else(usual_name);
    let spec = ChannelSpec::positions("");
    Ok(RecordLine {
        tick,
        channel,
        encoding: spec.encoding(),
        schema: spec.schema().unwrap_or_default().to_owned().into(),
        audience,
        keyframe: false,
        reset: false,
        payload: &[],
        positions: Some(listed),
    })
}

/// Reads the outline of an `outline` line.
pub(super) fn outline(fields: &Fields<'_>) -> Result<Outline, String> {
    let bounds = fields.raw(Field::Bounds).ok_or_else(|| missing(Field::Bounds))?;
    let bounds = serde_json::from_str(bounds).or(Err(r#""bounds" must be four numbers, like [0,0,40,30]"#))?;
    let lines = fields.raw(Field::Lines).filter(|raw| !is_empty_collection(raw)).unwrap_or("[]");
    check_length(Field::Lines, lines, LINES_BYTES_MAX)?;
    let lines: Vec<Vec<[f64; 2]>> = serde_json::from_str(lines)
        .or(Err(r#""lines" must be a list of lines, each a list of points, like [[[0,0],[10,0],[10,5]]]"#))?;
    Outline::new(bounds, lines).map_err(|error| error.to_string())
}

impl RecordLine<'_> {
    /// What was wrong with some of the line's positions, and how often. The other positions are recorded.
    pub fn position_faults(&self) -> &[(PositionFault, u64)] {
        self.positions.as_ref().map_or(&[], |listed| &listed.faults)
    }
}
