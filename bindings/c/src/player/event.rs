//! A player's events as C reads them.

use std::{ffi::c_char, ptr};

use tickreel_player::{DemoPlayer, PlaybackEvent, Record};

use crate::{TickreelEncoding, TickreelPosition, arguments::TextBuffer, host::encoding_of};

/// What an event is.
pub type TickreelEventType = u32;

/// Forget the game's state. The parts of the keyframe of `tick`, if it has one, come next.
pub const TICKREEL_EVENT_RESET: TickreelEventType = 1;
/// Apply a record or a keyframe part.
pub const TICKREEL_EVENT_RECORD: TickreelEventType = 2;
/// A mark, such as a kill or a ban.
pub const TICKREEL_EVENT_MARK: TickreelEventType = 3;
/// All records of `tick` have been given. A simulation steps here.
pub const TICKREEL_EVENT_TICK_END: TickreelEventType = 4;
/// The ticks from `tick` to `last_tick` pass at once: the game skipped them, or they are withheld or lost.
pub const TICKREEL_EVENT_SKIPPED: TickreelEventType = 5;
/// Records are missing from `tick` to `last_tick`, so the state may be wrong until the next reset. `kind` is the cause.
pub const TICKREEL_EVENT_GAP: TickreelEventType = 6;
/// A seek has arrived at `tick`.
pub const TICKREEL_EVENT_SEEKED: TickreelEventType = 7;
/// The demo's last tick has played. Seeking still works.
pub const TICKREEL_EVENT_FINISHED: TickreelEventType = 8;

/// A record is a keyframe part.
pub const TICKREEL_IS_KEYFRAME: u32 = 1;
/// An event is on the way to a seek's target. Apply it to the state, but play no sound or effect for it.
pub const TICKREEL_IS_CATCHING_UP: u32 = 2;

/// One step of playback. A text that does not apply is empty, and never null. Texts come from the demo, so escape them
/// before they go into a terminal or a page.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TickreelEvent {
    /// A `TICKREEL_EVENT_` value.
    pub r#type: TickreelEventType,
    /// `TICKREEL_IS_` flags.
    pub flags: u32,
    /// The event's tick.
    pub tick: u64,
    /// The last tick of a gap or of skipped ticks; otherwise the same as `tick`.
    pub last_tick: u64,
    /// A record's channel.
    pub channel: *const c_char,
    /// The schema label of a record's channel.
    pub schema: *const c_char,
    /// Who may see a record or a mark: "public", or a label such as "staff". The player hides nothing.
    pub audience: *const c_char,
    /// A record's payload, which is not aligned and does not end in a NUL byte; null for other events.
    pub data: *const u8,
    /// The size of `data`, in bytes.
    pub size: usize,
    /// The decoded positions, if the record holds any; otherwise null.
    pub positions: *const TickreelPosition,
    /// The number of `positions`.
    pub position_count: usize,
    /// A mark's kind, or a gap's cause.
    pub kind: *const c_char,
    /// A mark's label.
    pub label: *const c_char,
    /// The id of the player whom a mark is about.
    pub subject: *const c_char,
    /// The encoding of a record's channel.
    pub encoding: TickreelEncoding,
}

impl TickreelEvent {
    /// An event that has only ticks.
    fn bare(r#type: TickreelEventType, tick: u64, last_tick: u64) -> Self {
        let empty = c"".as_ptr();
        Self {
            r#type,
            flags: 0,
            tick,
            last_tick,
            channel: empty,
            schema: empty,
            audience: empty,
            data: ptr::null(),
            size: 0,
            positions: ptr::null(),
            position_count: 0,
            kind: empty,
            label: empty,
            subject: empty,
            encoding: 0,
        }
    }
}

/// The event that C was last given, and the memory that it points to.
#[derive(Default)]
pub(super) struct EventBuffer {
    event: Option<TickreelEvent>,
    record: Option<Record>,
    texts: [TextBuffer; 4],
    positions: Vec<TickreelPosition>,
    position_texts: Vec<[TextBuffer; 3]>,
}

impl EventBuffer {
    /// Stores an event that `player` has just given; `None` if C has no type for it.
    pub fn fill(&mut self, event: PlaybackEvent, player: &DemoPlayer) -> Option<&TickreelEvent> {
        let on_tick = |r#type, tick| TickreelEvent::bare(r#type, tick, tick);
        let [audience, kind, label, subject] = &mut self.texts;
        let mut event = match event {
            PlaybackEvent::Reset { tick, .. } => on_tick(TICKREEL_EVENT_RESET, tick),
            PlaybackEvent::Record(record) => self.record(record),
            PlaybackEvent::Mark(mark) => TickreelEvent {
                audience: audience.set(mark.audience().label()),
                kind: kind.set(mark.kind()),
                label: label.set(mark.label()),
                subject: subject.set(mark.subject().unwrap_or_default()),
                ..on_tick(TICKREEL_EVENT_MARK, mark.tick())
            },
            PlaybackEvent::TickEnd { tick, .. } => on_tick(TICKREEL_EVENT_TICK_END, tick),
            PlaybackEvent::Skipped { first_tick, last_tick, .. } => {
                TickreelEvent::bare(TICKREEL_EVENT_SKIPPED, first_tick, last_tick)
            }
            PlaybackEvent::Gap(gap) => TickreelEvent {
                kind: kind.set(gap.cause().name()),
                ..TickreelEvent::bare(TICKREEL_EVENT_GAP, *gap.ticks().start(), *gap.ticks().end())
            },
            PlaybackEvent::Seeked { tick, .. } => on_tick(TICKREEL_EVENT_SEEKED, tick),
            PlaybackEvent::Finished => on_tick(TICKREEL_EVENT_FINISHED, player.target()),
            _ => return None,
        };
        if player.is_catching_up() {
            event.flags |= TICKREEL_IS_CATCHING_UP;
        }
        Some(self.event.insert(event))
    }

    fn record(&mut self, record: Record) -> TickreelEvent {
        let record = self.record.insert(record);
        self.positions.clear();
        if let Some(positions) = record.positions() {
            if self.position_texts.len() < positions.len() {
                self.position_texts.resize_with(positions.len(), Default::default);
            }
            let with_texts = positions.zip(&mut self.position_texts);
            self.positions.extend(with_texts.map(|(position, texts)| TickreelPosition::write(&position, texts)));
        }
        let [audience, channel, schema, _] = &mut self.texts;
        TickreelEvent {
            flags: if record.is_keyframe() { TICKREEL_IS_KEYFRAME } else { 0 },
            channel: channel.set(record.channel().name()),
            schema: schema.set(record.channel().schema().unwrap_or_default()),
            audience: audience.set(record.channel().audience().label()),
            data: record.payload().as_ptr(),
            size: record.payload().len(),
            positions: if self.positions.is_empty() { ptr::null() } else { self.positions.as_ptr() },
            position_count: self.positions.len(),
            encoding: encoding_of(record.channel()),
            ..TickreelEvent::bare(TICKREEL_EVENT_RECORD, record.tick(), record.tick())
        }
    }
}
