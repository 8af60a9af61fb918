//! Timers, and taking turns with the rest of the page. Everything here also exists in a worker and in node.

use std::{cell::Cell, time::Duration};

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::MessageChannel;
use web_time::Instant;

/// How long work may run before the page gets a turn: half of a frame at 60 Hz.
const TURN_TIME: Duration = Duration::from_millis(8);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, ms: f64) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);
}

thread_local! {
    static TURN_START: Cell<Instant> = Cell::new(Instant::now());
}

/// A call that is made after some time. Dropping the timer cancels it, so that it does not keep node from exiting.
pub(crate) struct Timer(JsValue);

impl Timer {
    pub fn start(time: Duration, callback: &Function) -> Self {
        Self(set_timeout(callback, time.as_secs_f64() * 1000.0))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(&self.0);
    }
}

pub(crate) async fn sleep(time: Duration) {
    let mut timer = None;
    let rung = Promise::new(&mut |resolve, _| timer = Some(Timer::start(time, &resolve)));
    // The promise is never rejected.
    let _ = JsFuture::from(rung).await;
}

/// Lets the page draw and take input, if work has run for some milliseconds since it last could. Call it in every long loop.
pub async fn breathe() {
    if TURN_START.get().elapsed() < TURN_TIME {
        return;
    }
    // A message and not a timer, which takes at least 4 ms, and a whole second in a hidden tab.
    if let Ok(channel) = MessageChannel::new() {
        let channel = OpenChannel(channel);
        let delivered = Promise::new(&mut |resolve, _| channel.0.port1().set_onmessage(Some(&resolve)));
        if channel.0.port2().post_message(&JsValue::NULL).is_ok() {
            let _ = JsFuture::from(delivered).await;
        }
    }
    TURN_START.set(Instant::now());
}

/// Closes its channel when dropped, since an open one keeps node from exiting.
struct OpenChannel(MessageChannel);

impl Drop for OpenChannel {
    fn drop(&mut self) {
        self.0.port1().close();
    }
}

/// The message of whatever JavaScript has thrown.
pub(crate) fn message_of(thrown: &JsValue) -> String {
    let message = js_sys::Reflect::get(thrown, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| thrown.as_string()).unwrap_or_else(|| "the browser gives no reason".into())
}
