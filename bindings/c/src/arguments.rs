//! Turns C's pointers into Rust's references, and Rust's text into C's.

use std::{
    borrow::Cow,
    ffi::{CStr, CString, c_char},
    ptr, slice,
};

use crate::status::Failure;

#[cold]
#[inline(never)]
pub(crate) fn null(name: &str) -> Failure {
    Failure::argument(format_args!("the argument \"{name}\" is null"))
}

/// A place for a result, cleared so that the caller finds null or 0 there after an error.
///
/// # Safety
///
/// `place` is null or can be written for `'a`. It need not be initialised.
pub(crate) unsafe fn result<'a, T>(place: *mut T, cleared: T, name: &str) -> Result<&'a mut T, Failure> {
    if place.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller promises that it can be written, and it is initialised before the reference is made.
    unsafe {
        place.write(cleared);
        Ok(&mut *place)
    }
}

/// An array of at most `count_max` items. An empty one may be null.
///
/// # Safety
///
/// `first` is null or points to `count` items that live for `'a`.
#[inline]
pub(crate) unsafe fn array<'a, T>(
    first: *const T,
    count: usize,
    count_max: usize,
    name: &str,
) -> Result<&'a [T], Failure> {
    if count > count_max {
        return Err(too_long(name, count, count_max));
    }
    if first.is_null() {
        return if count == 0 { Ok(&[]) } else { Err(null(name)) };
    }
    // SAFETY: the caller promises the items, and every limit is far below `isize::MAX`.
    Ok(unsafe { slice::from_raw_parts(first, count) })
}

#[cold]
#[inline(never)]
fn too_long(name: &str, count: usize, count_max: usize) -> Failure {
    Failure::argument(format_args!("the argument \"{name}\" has a length of {count}, over the limit of {count_max}"))
}

/// # Safety
///
/// `text` is null or ends in a NUL byte, and lives for `'a`.
#[inline]
pub(crate) unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// A player's text, in which bytes that are not UTF-8 become U+FFFD: a name must not keep a player out of the demo.
///
/// # Safety
///
/// As for [`c_text`].
#[inline]
pub(crate) unsafe fn lossy_text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: as the caller promises.
    unsafe { c_text(text) }.map(CStr::to_string_lossy)
}

/// The program's own text, such as a path, which must be UTF-8.
///
/// # Safety
///
/// As for [`c_text`].
pub(crate) unsafe fn optional_text<'a>(text: *const c_char, name: &str) -> Result<Option<&'a str>, Failure> {
    // SAFETY: as the caller promises.
    let text = unsafe { c_text(text) }.map(CStr::to_str).transpose();
    text.map_err(|error| Failure::argument(format_args!("the argument \"{name}\" is not UTF-8: {error}")))
}

/// The same as [`optional_text`], but null is an error.
///
/// # Safety
///
/// As for [`c_text`].
pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: as the caller promises.
    unsafe { optional_text(text, name) }?.ok_or_else(|| null(name))
}

/// Text for C to read, in a buffer that is reused.
#[derive(Default)]
pub(crate) struct TextBuffer(Vec<u8>);

impl TextBuffer {
    /// Replaces the text, and returns it for C. A NUL in it becomes U+FFFD, or a demo could cut its own labels short.
    pub fn set(&mut self, text: &str) -> *const c_char {
        self.0.clear();
        for (nth, piece) in text.split('\0').enumerate() {
            if nth > 0 {
                self.0.extend("\u{fffd}".bytes());
            }
            self.0.extend(piece.bytes());
        }
        self.0.push(0);
        self.0.as_ptr().cast()
    }
}

/// A value as one line of JSON for C, which is safe for a terminal.
pub(crate) fn json_text(value: &impl serde::Serialize) -> CString {
    let mut json = Vec::new();
    tickreel_text::json::write(&mut json, value).expect("writing to memory cannot fail");
    CString::new(json).expect("JSON escapes NUL")
}

/// Hands a new handle to C.
pub(crate) fn into_handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// Frees a handle, unless it is null. A panic on the way is logged.
///
/// # Safety
///
/// `handle` is null or came from [`into_handle`], and is not used again.
pub(crate) unsafe fn free_handle<T>(handle: *mut T) {
    crate::status::guard(|| {
        if let Some(handle) = ptr::NonNull::new(handle) {
            // SAFETY: as the caller promises.
            drop(unsafe { Box::from_raw(handle.as_ptr()) });
        }
        Ok(crate::TICKREEL_OK)
    });
}
