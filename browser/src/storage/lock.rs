//! Tells every tab which demos are being recorded. The browser releases a Web Lock when its tab ends, however it ends.

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::{database::Entry, page};

#[wasm_bindgen]
extern "C" {
    type LockManager;

    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, while_held: &JsValue) -> Promise;

    #[wasm_bindgen(method)]
    fn query(this: &LockManager) -> Promise;
}

/// `None` on a page that came over plain HTTP, where browsers offer no locks.
fn manager() -> Option<LockManager> {
    page::global(&["navigator", "locks"]).ok()?
}

fn lock_name(entry: &Entry) -> String {
    format!("tickreel:{}", entry.id)
}

/// Marks a demo as being recorded, until it is dropped.
pub(super) struct WriterLock {
    release: Function,
}

impl WriterLock {
    /// `None` where the page can have no locks. Recording does not depend on them.
    pub async fn take(entry: &Entry) -> Option<Self> {
        let manager = manager()?;
        let taken = Promise::new(&mut |taken, refused| {
            // The lock is held until the promise that this returns is resolved.
            let while_held = Closure::once_into_js(move || {
                Promise::new(&mut |release, _| drop(taken.call1(&JsValue::NULL, &release)))
            });
            let released = JsFuture::from(manager.request(&lock_name(entry), &while_held));
            spawn_local(async move {
                if released.await.is_err() {
                    let _ = refused.call0(&JsValue::NULL);
                }
            });
        });
        Some(Self { release: JsFuture::from(taken).await.ok()?.unchecked_into() })
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        let _ = self.release.call0(&JsValue::NULL);
    }
}

/// The locks that this origin's tabs and workers hold.
pub(super) struct HeldLocks(Vec<String>);

impl HeldLocks {
    /// `None` where the page can have no locks.
    pub async fn query() -> Option<Self> {
        let state = JsFuture::from(manager()?.query()).await.ok()?;
        let held: Array = Reflect::get(&state, &"held".into()).ok()?.dyn_into().ok()?;
        Some(Self(held.iter().filter_map(|lock| Reflect::get(&lock, &"name".into()).ok()?.as_string()).collect()))
    }

    pub fn is_recording(&self, entry: &Entry) -> bool {
        self.0.contains(&lock_name(entry))
    }
}
