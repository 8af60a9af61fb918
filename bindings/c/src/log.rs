//! The log, which waits in a queue until the game asks for it.
//!
//! The library keeps no callback and calls none from its own threads. Many runtimes, such as LuaJIT and Unity's, crash
//! on such a call, and a kept pointer would outlive the plugin that gave it.

use std::{
    ffi::{c_char, c_void},
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use tickreel_host::jsonl::{LineQueue, Priority};
use tickreel_text::printable;

use crate::{
    TICKREEL_OK, TickreelStatus,
    arguments::{TextBuffer, null},
    status::guard,
};

/// A log line that says what happened, such as that a file was sealed.
pub const TICKREEL_LOG_INFO: i32 = 1;
/// A log line that an operator should read, such as that the disk is full.
pub const TICKREEL_LOG_WARNING: i32 = 2;

/// Takes one line of the log, without a line feed. `level` is a `TICKREEL_LOG_` value, and a warning's line starts with
/// "warning: " or "error: ". `line` is valid until the callback returns. The callback may call the library, but must not
/// throw or jump out.
pub type TickreelLogCallback = Option<unsafe extern "C" fn(user: *mut c_void, level: i32, line: *const c_char)>;

/// How many lines one call passes on, so that a callback which causes more lines cannot keep it going.
const LINES_PER_CALL_MAX: usize = 4096;

/// The lines of all hosts, as [`tickreel_host::log`] words them. It is `None` until the first line.
static QUEUE: Mutex<Option<LineQueue>> = Mutex::new(None);

fn queue() -> MutexGuard<'static, Option<LineQueue>> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends what the libraries log into the queue.
pub(crate) fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        tickreel_host::log::install(|is_trouble, line| {
            let line = printable(&line).into_owned();
            let new_queue = || LineQueue::new(|lines| format!("warning: {lines} line(s) of this log were dropped"));
            queue()
                .get_or_insert_with(new_queue)
                .push(if is_trouble { Priority::Event } else { Priority::Reply }, line);
        });
    });
}

/// Calls `callback` on this thread with each line that any host has logged since the last call, or with the oldest 4,096.
/// Call it once a frame or once a second, and after closing a host. Up to 4 MiB of lines wait; beyond that, a line says
/// how many were dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_poll_log(callback: TickreelLogCallback, user: *mut c_void) -> TickreelStatus {
    guard(|| {
        let callback = callback.ok_or_else(|| null("callback"))?;
        let mut text = TextBuffer::default();
        // The lock is free while the callback runs.
        let next = || queue().as_mut()?.pop_with_priority();
        for (priority, line) in std::iter::from_fn(next).take(LINES_PER_CALL_MAX) {
            let level = if priority == Priority::Reply { TICKREEL_LOG_INFO } else { TICKREEL_LOG_WARNING };
            // SAFETY: the caller promises that the callback can be called with `user`, and the text outlives the call.
            unsafe { callback(user, level, text.set(&line)) };
        }
        Ok(TICKREEL_OK)
    })
}
