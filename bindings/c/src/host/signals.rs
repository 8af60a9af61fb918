//! Keeps the game's signals away from the library's threads.
//!
//! The system gives a signal to any thread that does not block it. On one of ours, SIGTERM would end a game that waits
//! for it with `sigwait`, or run the game's handler beside its tick. A new thread inherits its parent's mask.

/// Runs `start_threads` with signals blocked on this thread. Those that come meanwhile are delivered afterwards.
#[cfg(unix)]
pub(super) fn without_signals<T>(start_threads: impl FnOnce() -> T) -> T {
    use std::{mem::MaybeUninit, ptr};

    /// Restores the mask, after a panic too.
    struct Restore(libc::sigset_t);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is one that `pthread_sigmask` gave.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }

    let (mut blocked, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    // SAFETY: each pointer is to a whole set, for which zeros are valid.
    let _restore = unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        // A thread's own faults must still reach the game's crash reporter.
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
        Restore(before.assume_init())
    };
    start_threads()
}

/// Windows runs a console's handlers on threads of its own.
#[cfg(not(unix))]
pub(super) fn without_signals<T>(start_threads: impl FnOnce() -> T) -> T {
    start_threads()
}
