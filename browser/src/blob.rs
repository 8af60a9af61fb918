//! Reads a range of a `Blob` or a `File`.

use std::{io, ops::Range};

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use crate::event_loop::message_of;

#[wasm_bindgen]
extern "C" {
    type ArrayBuffer;
    #[wasm_bindgen(method, catch)]
    fn transfer(this: &ArrayBuffer, len: u32) -> Result<JsValue, JsValue>;
}

pub(crate) async fn read(blob: &Blob, bytes: Range<u64>) -> io::Result<Vec<u8>> {
    let slice = blob.slice_with_f64_and_f64(bytes.start as f64, bytes.end as f64).map_err(unreadable)?;
    let buffer = JsFuture::from(slice.array_buffer()).await.map_err(unreadable)?;
    let content = Uint8Array::new(&buffer).to_vec();
    // Frees the buffer now, where the garbage collector would let tens of megabytes pile up. Node 20 cannot do that.
    let _ = buffer.unchecked_ref::<ArrayBuffer>().transfer(0);
    if content.len() as u64 != bytes.end - bytes.start {
        return Err(io::Error::other("the file has become shorter since it was chosen"));
    }
    Ok(content)
}

/// Browsers refuse to read a file that is no longer as it was, and blame its permissions.
fn unreadable(thrown: JsValue) -> io::Error {
    io::Error::other(format!("the file may have changed or moved since it was chosen ({})", message_of(&thrown)))
}
