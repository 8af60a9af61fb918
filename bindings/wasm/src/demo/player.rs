//! Plays a match, for `js/demo-player.js`.

use std::{cell::RefCell, rc::Rc, time::Duration};

use js_sys::Promise;
use serde::Serialize;
use tickreel_browser::arrival;
use tickreel_player::{ChannelFilter, DemoPlayer, PlaybackEvent, PlaybackStatus};
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use super::{
    Shared,
    entry::{Entries, Gap, Maker, Mark, Tick},
    facts,
};
use crate::{failure::Failure, task};

/// A [`DemoPlayer`], whose methods of the same names have the details.
#[wasm_bindgen]
pub struct Player(Rc<RefCell<State>>);

struct State {
    shared: Rc<Shared>,
    player: DemoPlayer,
    entries: Entries,
    /// Whether the player has finished, and a gap for the missing rest of the match has been given in place of that.
    owes_finished: bool,
}

/// The events of `js/types.js` that are no entries.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Event {
    Reset { tick: Tick },
    TickEnd { tick: Tick },
    Skipped { first_tick: Tick, last_tick: Tick },
    Seeked { tick: Tick },
    Finished,
}

impl Player {
    pub(super) fn new(shared: Rc<Shared>, filter: ChannelFilter, maker: Maker) -> Self {
        let mut player = DemoPlayer::new(shared.demo());
        player.set_channels(filter);
        Self(Rc::new(RefCell::new(State { shared, player, entries: Entries::new(maker), owes_finished: false })))
    }

    /// Runs a command that may move the player away from the end.
    fn command(&self, command: impl FnOnce(&mut DemoPlayer)) {
        let mut state = self.0.borrow_mut();
        command(&mut state.player);
        state.owes_finished &= state.player.status() == PlaybackStatus::Finished;
    }
}

#[wasm_bindgen]
impl Player {
    /// The next event; `undefined` if none is due, or while buffering.
    pub fn next(&self) -> Result<JsValue, JsValue> {
        Ok(self.0.borrow_mut().next()?)
    }

    /// Waits until some fetch has ended. Call it while the player is buffering.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn buffer(&self, signal: AbortSignal) -> Promise {
        // Polled now, so that an arrival before the promise's task starts is not missed.
        let mut arrived = Box::pin(arrival());
        let _ = arrived.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
        task::promise(Some(signal), async move {
            arrived.await;
            Ok(JsValue::UNDEFINED)
        })
    }

    /// Goes on in the match as it is now.
    pub fn extend(&self) -> Result<(), JsValue> {
        let mut state = self.0.borrow_mut();
        let demo = state.shared.demo();
        Ok(state.player.extend(demo).map_err(|error| state.shared.failure(&error))?)
    }

    /// Lets real time pass.
    pub fn advance(&self, seconds: f64) {
        self.command(|player| player.advance(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)));
    }

    /// Goes to the state after `tick`.
    pub fn seek(&self, tick: u64) {
        self.command(|player| player.seek(tick));
    }

    /// Pauses and moves by `ticks`.
    pub fn step(&self, ticks: i64) {
        self.command(|player| player.step(ticks));
    }

    /// Plays a live match's newest ticks.
    #[wasm_bindgen(js_name = goLive)]
    pub fn go_live(&self) {
        self.command(DemoPlayer::go_live);
    }

    /// Whether time stands still.
    #[wasm_bindgen(getter)]
    pub fn paused(&self) -> bool {
        self.0.borrow().player.is_paused()
    }

    /// Pauses or plays.
    #[wasm_bindgen(setter)]
    pub fn set_paused(&self, is_paused: bool) {
        self.command(if is_paused { DemoPlayer::pause } else { DemoPlayer::play });
    }

    /// The speed; 1 is real time.
    #[wasm_bindgen(getter)]
    pub fn speed(&self) -> f64 {
        self.0.borrow().player.speed()
    }

    /// Sets the speed, within the player's limits.
    #[wasm_bindgen(setter)]
    pub fn set_speed(&self, speed: f64) {
        self.command(|player| player.set_speed(speed));
    }

    /// `PlayerStatus` of `js/types.js`.
    #[wasm_bindgen(getter)]
    pub fn status(&self) -> String {
        let name = match self.0.borrow().player.status() {
            PlaybackStatus::Playing => "playing",
            PlaybackStatus::Paused => "paused",
            PlaybackStatus::Buffering => "buffering",
            PlaybackStatus::Waiting => "waiting",
            PlaybackStatus::Finished => "finished",
            _ => "failed",
        };
        name.into()
    }

    /// Whether a seek is under way.
    #[wasm_bindgen(getter)]
    pub fn seeking(&self) -> bool {
        self.0.borrow().player.is_catching_up()
    }

    /// The last tick that has been played in full.
    #[wasm_bindgen(getter)]
    pub fn position(&self) -> Option<u64> {
        self.0.borrow().player.position()
    }

    /// How far time has got towards the next tick.
    #[wasm_bindgen(getter)]
    pub fn fraction(&self) -> f64 {
        self.0.borrow().player.fraction()
    }
}

impl State {
    fn next(&mut self) -> Result<JsValue, Failure> {
        if std::mem::take(&mut self.owes_finished) {
            return self.entries.other(&Event::Finished);
        }
        let Some(event) = self.player.next_event().map_err(|error| self.shared.failure(&error))? else {
            return Ok(JsValue::UNDEFINED);
        };
        let event = match event {
            PlaybackEvent::Record(record) => return self.entries.record(&record),
            PlaybackEvent::Mark(mark) => return self.entries.other(&Mark::from(&mark)),
            PlaybackEvent::Gap(gap) => return self.entries.other(&Gap::from(&gap)),
            PlaybackEvent::Reset { tick, .. } => Event::Reset { tick: Tick(tick) },
            PlaybackEvent::TickEnd { tick, .. } => Event::TickEnd { tick: Tick(tick) },
            PlaybackEvent::Seeked { tick, .. } => Event::Seeked { tick: Tick(tick) },
            PlaybackEvent::Skipped { first_tick, last_tick, .. } => {
                Event::Skipped { first_tick: Tick(first_tick), last_tick: Tick(last_tick) }
            }
            PlaybackEvent::Finished => match facts::missing_end(self.player.demo()) {
                Some(gap) => {
                    self.owes_finished = true;
                    return self.entries.other(&gap);
                }
                None => Event::Finished,
            },
            event => return Err(Failure::new("internal", format_args!("no form is known for {event:?}"))),
        };
        self.entries.other(&event)
    }
}
