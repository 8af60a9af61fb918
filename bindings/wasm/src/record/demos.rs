//! The demos in the browser's storage.

use std::time::SystemTime;

use serde_json::{Value, json};
use tickreel_browser::storage::{self, StoredDemo};
use wasm_bindgen::prelude::*;
use web_sys::File;

use super::notice::storage_failure;
use crate::failure::Failure;

/// The stored demos, as a list in JSON.
#[wasm_bindgen(js_name = listStored)]
pub async fn list() -> Result<String, Failure> {
    let describe = |demo: StoredDemo| {
        let created_ms = demo.created.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as f64;
        json!({ "name": demo.name, "size": demo.size, "created": created_ms, "isRecording": demo.is_recording })
    };
    Ok(storage::list().await.map_err(storage_failure)?.into_iter().map(describe).collect::<Value>().to_string())
}

/// A stored demo as a file.
#[wasm_bindgen(js_name = openStored)]
pub async fn open(name: String) -> Result<File, Failure> {
    storage::open(&name).await.map_err(storage_failure)
}

/// Starts the download of a stored demo.
#[wasm_bindgen(js_name = downloadStored)]
pub async fn download(name: String) -> Result<(), Failure> {
    storage::download(&name).await.map_err(storage_failure)
}

/// Deletes a stored demo, and returns whether there was one.
#[wasm_bindgen(js_name = deleteStored)]
pub async fn delete(name: String) -> Result<bool, Failure> {
    storage::delete(&name).await.map_err(storage_failure)
}

/// Asks the browser not to evict the storage, and returns whether it has agreed.
#[wasm_bindgen(js_name = persistStored)]
pub async fn persist() -> bool {
    storage::persist().await
}
