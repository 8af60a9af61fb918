//! What a call returns, and the message of the last error. Every exported function runs inside [`guard`].

use std::{
    any::Any,
    cell::RefCell,
    ffi::c_char,
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use tickreel_text::printable;

/// The result of a call. Errors are negative.
pub type TickreelStatus = i32;

/// The call succeeded.
pub const TICKREEL_OK: TickreelStatus = 0;
/// There is no further answer or event for now.
pub const TICKREEL_NONE: TickreelStatus = 1;
/// The tick was taken, and a keyframe is due on it.
pub const TICKREEL_KEYFRAME_DUE: TickreelStatus = 2;
/// An argument is null, too large or otherwise wrong, or a line of JSON was skipped.
pub const TICKREEL_ERROR_ARGUMENT: TickreelStatus = -1;
/// The call came out of order, such as a record before the first tick.
pub const TICKREEL_ERROR_ORDER: TickreelStatus = -2;
/// A setting, the config file or the key file is wrong.
pub const TICKREEL_ERROR_CONFIG: TickreelStatus = -3;
/// A file cannot be read, or the disk does not answer.
pub const TICKREEL_ERROR_IO: TickreelStatus = -4;
/// The file is damaged, is no demo, or needs a later version of the library.
pub const TICKREEL_ERROR_DEMO: TickreelStatus = -5;
/// The library has a bug. From then on, the host or player that met it refuses all but closing and freeing.
pub const TICKREEL_ERROR_PANIC: TickreelStatus = -6;

/// Enough for two long paths and a cause.
const MESSAGE_BYTES_MAX: usize = 2047;

/// Text that ends in a NUL byte. It has a fixed size, so that the thread that owns it needs no destructor of ours.
struct Message {
    bytes: [u8; MESSAGE_BYTES_MAX + 1],
    len: usize,
}

thread_local! {
    static LAST_ERROR: RefCell<Message> = const { RefCell::new(Message { bytes: [0; MESSAGE_BYTES_MAX + 1], len: 0 }) };
}

impl Write for Message {
    /// Keeps as much as fits, with control characters escaped, since a message can quote a player's text.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let text = printable(text);
        let kept = text.floor_char_boundary(MESSAGE_BYTES_MAX - self.len);
        self.bytes[self.len..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.len += kept;
        self.bytes[self.len] = 0;
        if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// The message of the last error on the calling thread, on one line; empty if there was none. It is never null, and
/// stays as it is until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn tickreel_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.bytes.as_ptr().cast())
}

/// A copy of the message of the last error on this thread.
pub(crate) fn last_message() -> String {
    LAST_ERROR.with_borrow(|message| String::from_utf8_lossy(&message.bytes[..message.len]).into_owned())
}

/// A call that has failed. Its message is stored already.
#[derive(Clone, Copy)]
pub(crate) struct Failure(TickreelStatus);

pub(crate) type Outcome = Result<TickreelStatus, Failure>;

impl Failure {
    #[cold]
    #[inline(never)]
    pub fn new(status: TickreelStatus, cause: impl fmt::Display) -> Self {
        LAST_ERROR.with_borrow_mut(|message| {
            message.len = 0;
            message.bytes[0] = 0;
            // A message that is too long is cut.
            let _ = write!(message, "{cause}");
        });
        Self(status)
    }

    #[cold]
    pub fn argument(cause: impl fmt::Display) -> Self {
        Self::new(TICKREEL_ERROR_ARGUMENT, cause)
    }

    /// The failure of a host or player that has panicked before, so that its state cannot be trusted.
    #[cold]
    pub fn broken() -> Self {
        Self::new(TICKREEL_ERROR_PANIC, "an earlier call met a bug in tickreel, so this handle takes no more calls")
    }
}

/// Runs the body of an exported function, and turns a panic into an error.
#[inline(always)]
pub(crate) fn guard(call: impl FnOnce() -> Outcome) -> TickreelStatus {
    guard_or(&mut (), |()| call(), |()| {})
}

/// Does as [`guard`] for a call on a handle. After a panic it calls `mark_broken`, since the handle may be half changed.
#[inline(always)]
pub(crate) fn guard_or<T>(
    handle: &mut T,
    call: impl FnOnce(&mut T) -> Outcome,
    mark_broken: impl FnOnce(&mut T),
) -> TickreelStatus {
    match catch_unwind(AssertUnwindSafe(|| call(handle))) {
        Ok(Ok(status) | Err(Failure(status))) => status,
        Err(panic) => {
            mark_broken(handle);
            report_panic(panic)
        }
    }
}

#[cold]
#[inline(never)]
fn report_panic(panic: Box<dyn Any + Send>) -> TickreelStatus {
    let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
    let message = format!("tickreel has a bug: {}", text.unwrap_or("it panicked"));
    tracing::error!(target: "tickreel", "{message}");
    Failure::new(TICKREEL_ERROR_PANIC, message).0
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    fn last_error() -> String {
        // SAFETY: the message always ends in a NUL byte.
        unsafe { CStr::from_ptr(tickreel_last_error()) }.to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(guard(|| panic!("at {}", 7)), TICKREEL_ERROR_PANIC);
        assert_eq!(last_error(), "tickreel has a bug: at 7");
    }

    #[test]
    fn a_message_is_escaped_and_cut_between_characters() {
        Failure::argument(format_args!("a\0\n{}", "é".repeat(5000)));
        let message = last_error();
        assert!(message.len() >= MESSAGE_BYTES_MAX - 1 && message.ends_with('é'), "{message}");
        assert!(!message.contains(char::is_control));
    }
}
