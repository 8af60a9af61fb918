//! Opening a demo, and playing it.

mod event;
#[cfg(test)]
#[path = "../tests/unit/player.rs"]
mod tests;

use std::{
    ffi::{CString, c_char},
    path::PathBuf,
    ptr,
    time::Duration,
};

use tickreel_player::{Demo, DemoPlayer};
use tickreel_review::{Contents, json};

pub use self::event::*;
use crate::{
    arguments,
    demo::{self, Fault},
    status::*,
};

/// Plays one demo. It has no thread and no clock: give it the time that has passed, and take its events.
pub struct TickreelPlayer {
    player: DemoPlayer,
    path: PathBuf,
    /// Whether a call has panicked.
    is_broken: bool,
    event: EventBuffer,
    playback: Option<TickreelPlayback>,
    info: Option<CString>,
}

/// Where a player is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TickreelPlayback {
    /// The tick after which the game's state is, once all events have been taken.
    pub tick: u64,
    /// The demo's first tick; 0 if it has none.
    pub first_tick: u64,
    /// The demo's last tick; 0 if it has none.
    pub last_tick: u64,
    /// The demo's ticks per second.
    pub tick_rate: f64,
    /// How far time has got towards the next tick, from 0 up to 1, for interpolation.
    pub fraction: f64,
    /// The speed, where 1 is real time and 0 is paused.
    pub speed: f64,
}

/// Runs a call on a player. If it panics, the player is broken from then on.
///
/// # Safety
///
/// `player` is null or a live player, which no other thread is using.
unsafe fn with_player(
    player: *mut TickreelPlayer,
    call: impl FnOnce(&mut TickreelPlayer) -> Outcome,
) -> TickreelStatus {
    // SAFETY: as the caller promises.
    match unsafe { player.as_mut() } {
        None => guard(|| Err(arguments::null("player"))),
        Some(player) if player.is_broken => guard(|| Err(Failure::broken())),
        Some(player) => guard_or(player, call, |player| player.is_broken = true),
    }
}

/// Opens a demo with the later parts of its match, or a case's export (a zip). A match that is still being recorded opens
/// as far as it has got. The player starts at the first tick, at speed 1. On an error `*player` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_open(path: *const c_char, player: *mut *mut TickreelPlayer) -> TickreelStatus {
    guard(|| {
        // SAFETY: the crate's contract covers each pointer.
        let (player, path) =
            unsafe { (arguments::result(player, ptr::null_mut(), "player")?, arguments::text(path, "path")?) };
        let path = PathBuf::from(path);
        let demo = Demo::from_parts(demo::parts(&path)?.parts).map_err(|error| Fault::of_demo(&path, &error))?;
        *player = arguments::into_handle(TickreelPlayer {
            player: DemoPlayer::new(demo),
            path,
            is_broken: false,
            event: EventBuffer::default(),
            playback: None,
            info: None,
        });
        Ok(TICKREEL_OK)
    })
}

/// Gives what the demo says of itself, as the JSON object of `tickreel info --json`: its game, build, map, players, marks,
/// gaps and channels. The first call reads the whole demo. `*json` is valid until the player is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_info(player: *mut TickreelPlayer, json: *mut *const c_char) -> TickreelStatus {
    // SAFETY: the crate's contract covers `json`.
    let place = unsafe { arguments::result(json, ptr::null(), "json") };
    let describe = |player: &mut TickreelPlayer| {
        let (place, demo) = (place?, player.player.demo());
        let read = || arguments::json_text(&json::info(Some((demo, &Contents::read(demo)))));
        *place = player.info.get_or_insert_with(read).as_ptr();
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, describe) }
}

/// Lets `seconds` of real time pass, which makes events due. Call it once a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_advance(player: *mut TickreelPlayer, seconds: f64) -> TickreelStatus {
    let advance = |player: &mut TickreelPlayer| {
        let elapsed = Duration::try_from_secs_f64(seconds)
            .map_err(|_| Failure::argument(format_args!("{seconds} is not a time that can have passed")))?;
        player.player.advance(elapsed);
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, advance) }
}

/// Goes to the state after `tick`, clamped to the demo's ticks, also while paused. The events that follow lead to exactly
/// the state that playing from the start gives, and end in `TICKREEL_EVENT_SEEKED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_seek(player: *mut TickreelPlayer, tick: u64) -> TickreelStatus {
    let seek = |player: &mut TickreelPlayer| {
        player.player.seek(tick);
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, seek) }
}

/// Sets the speed: 0 pauses, and any higher speed plays, clamped between 0.25 and 8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_set_speed(player: *mut TickreelPlayer, speed: f64) -> TickreelStatus {
    let set = |TickreelPlayer { player, .. }: &mut TickreelPlayer| {
        if speed == 0.0 {
            player.pause();
        } else if speed > 0.0 {
            player.set_speed(speed);
            player.play();
        } else {
            return Err(Failure::argument(format_args!("the speed is {speed}, and must be 0 or more")));
        }
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, set) }
}

/// Gives the next event that is due, or returns `TICKREEL_NONE`. Call it until then after each advance or seek. It may read
/// the file. `*event` and all that it points to are valid until this is called again, or the player is freed.
///
/// Bytes that fail their hash are never given out: the call fails, and there are no further events until a seek.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_next_event(
    player: *mut TickreelPlayer,
    event: *mut *const TickreelEvent,
) -> TickreelStatus {
    // SAFETY: the crate's contract covers `event`.
    let place = unsafe { arguments::result(event, ptr::null(), "event") };
    let next = |TickreelPlayer { player, path, event, .. }: &mut TickreelPlayer| {
        let place = place?;
        while let Some(next) = player.next_event().map_err(|error| Fault::of_demo(path, &error))? {
            if let Some(filled) = event.fill(next, player) {
                *place = filled;
                return Ok(TICKREEL_OK);
            }
        }
        Ok(TICKREEL_NONE)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, next) }
}

/// Says where the player is now. `*playback` is valid until this is called again, or the player is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_playback(
    player: *mut TickreelPlayer,
    playback: *mut *const TickreelPlayback,
) -> TickreelStatus {
    // SAFETY: the crate's contract covers `playback`.
    let place = unsafe { arguments::result(playback, ptr::null(), "playback") };
    let tell = |TickreelPlayer { player, playback, .. }: &mut TickreelPlayer| {
        let (first_tick, last_tick) = player.demo().ticks().map_or((0, 0), |ticks| ticks.into_inner());
        *place? = playback.insert(TickreelPlayback {
            tick: player.target(),
            first_tick,
            last_tick,
            tick_rate: player.demo().header().tick_rate().as_hz(),
            fraction: player.fraction(),
            speed: if player.is_paused() { 0.0 } else { player.speed() },
        });
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `player`.
    unsafe { with_player(player, tell) }
}

/// Frees a player, and closes its files. A null player is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_player_free(player: *mut TickreelPlayer) {
    // SAFETY: the crate's contract covers `player`, which is not used afterwards.
    unsafe { arguments::free_handle(player) }
}
