//! Work that JavaScript waits for, and can cancel.

use std::{future::poll_fn, pin::pin, task::Poll};

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::AbortSignal;

use crate::failure::Failure;

/// Starts `work`. If `signal` aborts first, the work is dropped, and the promise rejects with the signal's reason.
pub(crate) fn promise<T: Into<JsValue>>(
    signal: Option<AbortSignal>,
    work: impl Future<Output = Result<T, Failure>> + 'static,
) -> Promise {
    future_to_promise(async move {
        let result = match &signal {
            Some(signal) => until_aborted(signal, work).await,
            None => work.await,
        };
        Ok(result?.into())
    })
}

async fn until_aborted<T>(signal: &AbortSignal, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let mut listener = None;
    let mut aborted = pin!(JsFuture::from(Promise::new(&mut |resolve, _| listener = Some(resolve))));
    let listener = listener.expect("a promise calls its executor at once");
    signal.add_event_listener_with_callback("abort", &listener)?;
    let mut work = pin!(work);
    let result = poll_fn(|context| {
        if signal.aborted() || aborted.as_mut().poll(context).is_ready() {
            return Poll::Ready(Err(signal.reason().into()));
        }
        work.as_mut().poll(context)
    });
    let result = result.await;
    signal.remove_event_listener_with_callback("abort", &listener)?;
    // A `JsFuture` frees its memory only when its promise settles.
    listener.call0(&JsValue::UNDEFINED)?;
    result
}

/// A value as JSON text, which is how anything with more than a few fields goes to JavaScript.
pub(crate) fn json_text(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("the keys of these maps are strings")
}
