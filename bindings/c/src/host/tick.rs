//! The calls of every tick. None waits, and none allocates once the recorder's buffers have grown.

use std::ffi::c_void;

use tickreel_host::jsonl::{OutOfOrder, TICK_MAX};
use tickreel_recorder::limits;

use super::{TickreelChannel, TickreelHost, with_host};
use crate::{TickreelPosition, arguments, status::*};

/// A keyframe holds a state that the records before it do not lead to, as after a round's restart. Playback then
/// applies it always, and not only in a seek.
pub const TICKREEL_KEYFRAME_RESET: u32 = 1;

/// It catches a count that is garbage. The recorder reports positions over its own, lower limit, and keeps the others.
const POSITIONS_MAX: usize = 1 << 20;

#[cold]
#[inline(never)]
pub(super) fn out_of_order(fault: OutOfOrder) -> Failure {
    let cause = match fault {
        OutOfOrder::NoHeader => "nothing is being recorded; send a \"header\" line first",
        OutOfOrder::NoTick => "no tick has begun; call tickreel_host_tick first",
        OutOfOrder::LatePart => "a keyframe part must come before everything else of its tick",
    };
    Failure::new(TICKREEL_ERROR_ORDER, cause)
}

/// Begins a tick, which may be up to 2^53. Ticks may skip, and the same number again continues the same tick. A lower tick
/// than the last is late, or a restart of the game's counter, as docs/operating.md says.
///
/// If this returns `TICKREEL_KEYFRAME_DUE`, give the game's whole state with `tickreel_host_keyframe_part` next. A
/// keyframe stays due until one is given, and a game without keyframes can ignore that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_tick(host: *mut TickreelHost, tick: u64) -> TickreelStatus {
    let begin = |host: &mut TickreelHost| {
        if tick > TICK_MAX {
            host.session.note_wild_tick(tick);
            return Err(Failure::argument(format_args!("the tick {tick} is over {TICK_MAX}")));
        }
        let is_due = host.is_on()? && host.session.tick(tick).map_err(out_of_order)?;
        Ok(if is_due { TICKREEL_KEYFRAME_DUE } else { TICKREEL_OK })
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, begin) }
}

/// Adds a part to the current tick's keyframe: the state before any of this tick's records. A keyframe may be given
/// though none is due. All its parts must come before the tick's records and lines.
///
/// `flags` is 0 or `TICKREEL_KEYFRAME_RESET`. If one part's arguments are refused, the whole keyframe is left out, and so
/// is one that is too large, which gives a "trouble" answer. If a part comes late, the demo notes a gap unless the
/// keyframe is no reset and none of its parts came in time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_keyframe_part(
    host: *mut TickreelHost,
    channel: TickreelChannel,
    data: *const c_void,
    size: usize,
    flags: u32,
) -> TickreelStatus {
    let add = |host: &mut TickreelHost| {
        if !host.is_on()? {
            return Ok(TICKREEL_OK);
        }
        let part = host.channels.id(channel).and_then(|id| {
            if flags & !TICKREEL_KEYFRAME_RESET != 0 {
                return Err(Failure::argument(format_args!("the flags {flags} are not 0 or TICKREEL_KEYFRAME_RESET")));
            }
            // SAFETY: the crate's contract covers `data`.
            Ok((id, unsafe { arguments::array(data.cast::<u8>(), size, limits::KEYFRAME_BYTES, "data") }?))
        });
        host.session.keyframe_part(part.ok(), flags & TICKREEL_KEYFRAME_RESET != 0).map_err(out_of_order)?;
        part.map(|_| TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, add) }
}

/// Records a payload on the current tick, of at most the setting `record_kib`. `data` may be null if `size` is 0. If the
/// record is refused, the demo notes a gap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_record(
    host: *mut TickreelHost,
    channel: TickreelChannel,
    data: *const c_void,
    size: usize,
) -> TickreelStatus {
    let record = |host: &mut TickreelHost| {
        if !host.is_on()? {
            return Ok(TICKREEL_OK);
        }
        let checked = host.channels.id(channel).and_then(|id| {
            // SAFETY: the crate's contract covers `data`.
            Ok((id, unsafe { arguments::array(data.cast::<u8>(), size, host.record_bytes_max, "data") }?))
        });
        let (id, payload) = checked.inspect_err(|_| host.session.note_lost_record())?;
        host.session.record(id, payload).map_err(out_of_order)?;
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, record) }
}

/// Records where everyone is on the current tick, so that the desk can draw the match from above. The channel is
/// declared with `TICKREEL_ENCODING_POSITIONS`. List everyone who is to be shown, each time.
///
/// A position that cannot be stored, such as one with NaN, gives a "trouble" answer, and the others are recorded. A text
/// that is not UTF-8 is repaired, which allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_positions(
    host: *mut TickreelHost,
    channel: TickreelChannel,
    positions: *const TickreelPosition,
    count: usize,
) -> TickreelStatus {
    let record = |host: &mut TickreelHost| {
        if !host.is_on()? {
            return Ok(TICKREEL_OK);
        }
        let checked = host.channels.positions_id(channel).and_then(|id| {
            // SAFETY: the crate's contract covers `positions`.
            let positions = unsafe { arguments::array(positions, count, POSITIONS_MAX, "positions") }?;
            match positions.iter().position(|position| position.id.is_null()) {
                Some(index) => Err(Failure::argument(format_args!("positions[{index}].id is null"))),
                None => Ok((id, positions)),
            }
        });
        let (id, positions) = checked.inspect_err(|_| host.session.note_lost_record())?;
        // SAFETY: the crate's contract covers the texts of each position.
        let positions = positions.iter().map(|position| unsafe { position.read() });
        host.session.record_positions(id, positions).map_err(out_of_order)?;
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, record) }
}
