//! Reads a range of a `Blob` or a `File`.

use std::{cell::Cell, io, ops::Range};

use js_sys::{ArrayBuffer, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use crate::event_loop::message_of;

/// The size of the buffer that a stream is read into.
const BUFFER_BYTES: u32 = 1 << 20;

thread_local! {
    /// The buffer of the last read, for the next.
    static SPARE: Cell<Option<ArrayBuffer>> = const { Cell::new(None) };
}

#[wasm_bindgen]
extern "C" {
    type Streamable;
    #[wasm_bindgen(method, catch)]
    fn stream(this: &Streamable) -> Result<Stream, JsValue>;

    type Stream;
    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn reader(this: &Stream, options: &Object) -> Result<Reader, JsValue>;

    type Reader;
    #[wasm_bindgen(method)]
    fn read(this: &Reader, into: &Uint8Array) -> Promise;

    type Chunk;
    #[wasm_bindgen(method, getter)]
    fn done(this: &Chunk) -> bool;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Chunk) -> Option<Uint8Array>;
}

pub(crate) async fn read(blob: &Blob, bytes: Range<u64>) -> io::Result<Vec<u8>> {
    let slice = blob.slice_with_f64_and_f64(bytes.start as f64, bytes.end as f64).map_err(unreadable)?;
    let len = (bytes.end - bytes.start) as usize;
    let content = match reader_of(&slice) {
        Ok(reader) => read_stream(&reader, len).await,
        Err(_) => JsFuture::from(slice.array_buffer()).await.map(|buffer| Uint8Array::new(&buffer).to_vec()),
    };
    let content = content.map_err(unreadable)?;
    if content.len() != len {
        return Err(io::Error::other("the file has become shorter since it was chosen"));
    }
    Ok(content)
}

/// A reader that fills a buffer of ours. Not every browser has one.
///
/// Any other way of reading makes a new buffer each time, and in a worker Chromium lets those pile up to the file's size.
fn reader_of(blob: &Blob) -> Result<Reader, JsValue> {
    let options = Object::new();
    Reflect::set(&options, &"mode".into(), &"byob".into())?;
    blob.unchecked_ref::<Streamable>().stream()?.reader(&options)
}

async fn read_stream(reader: &Reader, len: usize) -> Result<Vec<u8>, JsValue> {
    let mut content = Vec::with_capacity(len);
    loop {
        let buffer = SPARE.take().unwrap_or_else(|| ArrayBuffer::new(BUFFER_BYTES));
        let chunk: Chunk = JsFuture::from(reader.read(&Uint8Array::new(&buffer))).await?.unchecked_into();
        if let Some(filled) = chunk.value() {
            let start = content.len();
            content.resize(start + filled.length() as usize, 0);
            filled.copy_to(&mut content[start..]);
            SPARE.set(Some(filled.buffer()));
        }
        if chunk.done() {
            return Ok(content);
        }
    }
}

/// Browsers refuse to read a file that is no longer as it was, and blame its permissions.
fn unreadable(thrown: JsValue) -> io::Error {
    io::Error::other(format!("the file may have changed or moved since it was chosen ({})", message_of(&thrown)))
}
