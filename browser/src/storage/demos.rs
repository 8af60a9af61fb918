//! Listing, opening, downloading and deleting the stored demos.

use std::{
    io::{self, ErrorKind},
    time::{Duration, SystemTime},
};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, File, HtmlAnchorElement, StorageManager, Url};

use super::{
    database::{Database, Entry, Stores, piece_end, result},
    lock::HeldLocks,
    page::{self, io_error},
};
use crate::event_loop::sleep;

/// How much of a demo is in JavaScript's memory at once while it is opened, give or take a piece.
const BATCH_BYTES: f64 = (4 << 20) as f64;
/// How long a download's address stays valid. Some browsers read it only after they have asked where to save the file.
const DOWNLOAD_TIME: Duration = Duration::from_secs(300);

/// A file in the browser's storage: a match, one of its later parts, or a clip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredDemo {
    /// The path that the recorder was given.
    pub name: String,
    /// The size in bytes.
    pub size: u64,
    /// When the file was begun, by the player's clock.
    pub created: SystemTime,
    /// Whether some tab is still writing it. `None` on a page that came over plain HTTP, where the browser does not say.
    pub is_recording: Option<bool>,
}

/// The demos that pages of this origin have stored, oldest first.
pub async fn list() -> io::Result<Vec<StoredDemo>> {
    let database = Database::open().await?;
    let (names, entries) = database.read(|stores| Ok((stores.demos.get_all_keys()?, stores.demos.get_all()?))).await?;
    let (names, entries) = (Array::from(&result(&names)), Array::from(&result(&entries)));
    let stored = names.iter().zip(entries.iter());
    let stored: Vec<_> = stored.filter_map(|(name, entry)| name.as_string().zip(Entry::from_js(&entry))).collect();
    // The locks come before the sizes, so that a demo which is not being recorded has its final size.
    let locks = HeldLocks::query().await;
    let sizes: Vec<_> =
        database.read(|stores| stored.iter().map(|(_, entry)| stores.ask_size(entry)).collect()).await?;
    let describe = |(name, entry): (String, Entry), size| StoredDemo {
        name,
        size,
        created: entry.created(),
        is_recording: locks.as_ref().map(|locks| locks.is_recording(&entry)),
    };
    let mut demos: Vec<_> = stored.into_iter().zip(sizes).map(|(demo, size)| describe(demo, size())).collect();
    // A demo is stored together with its header, so one without bytes has just been deleted.
    demos.retain(|demo| demo.size > 0);
    demos.sort_by_key(|demo| demo.created);
    Ok(demos)
}

/// A stored demo as a file, to play or upload. For a demo that is being recorded, this is what is stored so far.
///
/// The bytes go to the browser a few megabytes at a time, and it keeps a large file on disk. The file stays readable
/// after the demo is deleted. Its name is what follows the last `/` of `name`.
pub async fn open(name: &str) -> io::Result<File> {
    let database = Database::open().await?;
    let entry = find(&database, name).await?.ok_or_else(|| not_found(name))?;
    let size = database.read(|stores| stores.ask_size(&entry)).await?();
    let blobs = Array::new();
    let mut read_bytes = 0;
    // A transaction for each batch lets recordings write in between.
    while read_bytes < size {
        let (start, end) = (read_bytes as f64, size as f64);
        let next = database.read(|stores| stores.pieces.get_key(&entry.keys(start, end)?.into())).await?;
        let Some(first_end) = piece_end(&result(&next)) else { break };
        let keys = entry.keys(start, end.min(first_end + BATCH_BYTES)).map_err(io_error)?;
        let ask =
            |stores: &Stores| Ok((stores.pieces.get_all_keys_with_key(&keys)?, stores.pieces.get_all_with_key(&keys)?));
        let (keys, pieces) = database.read(ask).await?;
        let (keys, pieces) = (Array::from(&result(&keys)), Array::from(&result(&pieces)));
        for (key, piece) in keys.iter().zip(pieces.iter()) {
            let end = piece.dyn_ref::<Uint8Array>().map(|piece| read_bytes + u64::from(piece.length()));
            read_bytes =
                end.filter(|end| Some(*end as f64) == piece_end(&key)).ok_or_else(|| damaged(name, read_bytes))?;
        }
        blobs.push(&Blob::new_with_u8_array_sequence(&pieces).map_err(io_error)?.into());
    }
    if find(&database, name).await? != Some(entry) {
        return Err(not_found(name));
    }
    if read_bytes != size {
        return Err(damaged(name, read_bytes));
    }
    File::new_with_blob_sequence(&blobs, name.rsplit('/').next().unwrap_or(name)).map_err(io_error)
}

/// Has the browser save a stored demo among the player's downloads. A worker cannot do this.
///
/// Call it when the player clicks: a browser may ask before a page starts downloads of its own accord.
pub async fn download(name: &str) -> io::Result<()> {
    let no_page = || io::Error::new(ErrorKind::Unsupported, "only a page can start a download, and not a worker");
    let document = web_sys::window().and_then(|window| window.document()).ok_or_else(no_page)?;
    let file = open(name).await?;
    // Without a type, a browser may take the demo for text and add `.txt` to its name.
    let typed = file.slice_with_f64_and_f64_and_content_type(0.0, file.size(), "application/octet-stream");
    let address = Url::create_object_url_with_blob(&typed.map_err(io_error)?).map_err(io_error)?;
    let link: HtmlAnchorElement = document.create_element("a").map_err(io_error)?.unchecked_into();
    link.set_href(&address);
    link.set_download(&file.name());
    link.click();
    spawn_local(async move {
        sleep(DOWNLOAD_TIME).await;
        let _ = Url::revoke_object_url(&address);
    });
    Ok(())
}

/// Deletes a stored demo, and returns whether there was one. Each part of a match is deleted by its own name.
///
/// This fails with [`ErrorKind::ResourceBusy`] if some tab is known to be recording the demo.
pub async fn delete(name: &str) -> io::Result<bool> {
    let database = Database::open().await?;
    let Some(entry) = find(&database, name).await? else { return Ok(false) };
    if HeldLocks::query().await.is_some_and(|locks| locks.is_recording(&entry)) {
        return Err(io::Error::new(ErrorKind::ResourceBusy, format!("{name:?} is still being recorded")));
    }
    let name = JsValue::from(name);
    let deleted = database.write(|stores| {
        stores.pieces.delete(&entry.all_keys()?.into())?;
        // Another tab may have deleted the demo meanwhile, and given its name to a new one, which must stay.
        let current = stores.demos.get(&name)?;
        let (answer, demos, entry) = (current.clone(), stores.demos.clone(), entry.clone());
        let delete_name = Closure::once_into_js(move || {
            if Entry::from_js(&result(&answer)) == Some(entry) { demos.delete(&name).map(drop) } else { Ok(()) }
        });
        current.set_onsuccess(Some(delete_name.unchecked_ref()));
        Ok(())
    });
    deleted.await.map(|()| true)
}

/// Asks the browser not to evict this origin's storage when the disk runs low, and returns whether it has agreed.
///
/// Firefox asks the player, so call this when they choose to keep a demo. Other browsers decide by how much the site is
/// used. A worker and a page that came over plain HTTP cannot ask, and get `false`. The player can always clear the
/// storage, so a demo that matters should be downloaded or uploaded.
pub async fn persist() -> bool {
    let Ok(Some(manager)) = page::global::<StorageManager>(&["navigator", "storage"]) else { return false };
    let Ok(answer) = manager.persist() else { return false };
    JsFuture::from(answer).await.is_ok_and(|answer| answer.is_truthy())
}

async fn find(database: &Database, name: &str) -> io::Result<Option<Entry>> {
    let entry = database.read(|stores| stores.demos.get(&name.into())).await?;
    Ok(Entry::from_js(&result(&entry)))
}

fn not_found(name: &str) -> io::Error {
    io::Error::new(ErrorKind::NotFound, format!("this browser has no demo named {name:?} for this site"))
}

fn damaged(name: &str, offset: u64) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("{name:?} is damaged in the browser's storage, at byte {offset}"))
}
