//! What a host's handle points to: the host, and a flag that says whether a call on it is under way.
//!
//! Some engines shut down inside their signal handler, and so may close a host in the middle of another call. The flag
//! turns that into an error, where it would otherwise hang or crash. It uses plain loads and stores, since a locked
//! instruction would cost as much as a record. So it cannot be relied on between threads.

use std::sync::atomic::{
    AtomicBool,
    Ordering::{Relaxed, SeqCst},
    compiler_fence,
};

use super::{State, TickreelHost};
use crate::{arguments, status::*};

/// C gets a pointer to the first field. The flag lies outside it, so that it can be read while the host is borrowed.
#[repr(C)]
struct Slot {
    host: TickreelHost,
    is_busy: AtomicBool,
}

pub(super) fn into_handle(host: TickreelHost) -> *mut TickreelHost {
    arguments::into_handle(Slot { host, is_busy: AtomicBool::new(false) }).cast()
}

/// # Safety
///
/// `host` came from [`into_handle`], is in no call, and is not used again.
pub(super) unsafe fn free(host: *mut TickreelHost) {
    // SAFETY: as the caller promises.
    unsafe { arguments::free_handle(host.cast::<Slot>()) }
}

/// Runs a call on a host, unless that would interrupt another. If it panics, the host is broken from then on.
///
/// # Safety
///
/// `host` is null or a live host from [`into_handle`], which no other thread is using.
#[inline(always)]
pub(super) unsafe fn with_host(
    host: *mut TickreelHost,
    call: impl FnOnce(&mut TickreelHost) -> Outcome,
) -> TickreelStatus {
    if host.is_null() {
        return guard(|| Err(arguments::null("host")));
    }
    // SAFETY: the caller promises that the handle points to a live slot.
    let is_busy = unsafe { &(*host.cast::<Slot>()).is_busy };
    if is_busy.load(Relaxed) {
        return guard(|| Err(interrupted()));
    }
    is_busy.store(true, Relaxed);
    compiler_fence(SeqCst);
    // SAFETY: no other thread uses the host, and the flag keeps this thread's signal handlers from it.
    let status = guard_or(unsafe { &mut *host }, call, |host| host.state = State::Broken);
    compiler_fence(SeqCst);
    is_busy.store(false, Relaxed);
    status
}

#[cold]
fn interrupted() -> Failure {
    let cause = "another call on this host is under way; do not call it from a signal handler or a second thread";
    Failure::new(TICKREEL_ERROR_ORDER, cause)
}
