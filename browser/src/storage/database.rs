//! The IndexedDB database and its layout, which `docs/browser-recording.md` describes. Later releases must read it.

use std::{io, time::SystemTime};

use js_sys::{Array, Date, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbFactory, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransaction};

use super::page::{self, io_error};

const NAME: &str = "tickreel";
const VERSION: u32 = 1;
/// A demo's name leads to its [`Entry`].
const DEMOS: &str = "demos";
/// `[id, end]` leads to the bytes of the demo `id` that end at the offset `end`.
const PIECES: &str = "pieces";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(extends = IdbDatabase)]
    type Connection;

    #[wasm_bindgen(method, catch, js_name = transaction)]
    fn begin(this: &Connection, stores: &Array, mode: &str, options: &Object) -> Result<IdbTransaction, JsValue>;

    #[wasm_bindgen(extends = IdbTransaction)]
    type Committable;

    #[wasm_bindgen(method, catch)]
    fn commit(this: &Committable) -> Result<(), JsValue>;

    #[wasm_bindgen(extends = IdbObjectStore)]
    type Store;

    #[wasm_bindgen(method, catch, js_name = openKeyCursor)]
    fn key_cursor(this: &Store, range: &IdbKeyRange, direction: &str) -> Result<IdbRequest, JsValue>;
}

/// What is stored under a demo's name. It never changes.
#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    /// Random, so that a demo never gets the pieces of a deleted one that had its name.
    pub id: String,
    created_ms: f64,
}

impl Entry {
    pub fn new() -> io::Result<Self> {
        let id = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { id: format!("{id:016x}"), created_ms: Date::now() })
    }

    /// `None` for a value that is no entry, such as the `undefined` of a name that is not in use.
    pub fn from_js(value: &JsValue) -> Option<Self> {
        let field = |name: &str| Reflect::get(value, &name.into()).ok();
        Some(Self { id: field("id")?.as_string()?, created_ms: field("created")?.as_f64()? })
    }

    pub fn to_js(&self) -> Object {
        object(&[("id", self.id.as_str().into()), ("created", self.created_ms.into())])
    }

    pub fn created(&self) -> SystemTime {
        page::from_unix_ms(self.created_ms)
    }

    /// The key of the piece that ends at `end`.
    pub fn key(&self, end: f64) -> JsValue {
        Array::of2(&self.id.as_str().into(), &end.into()).into()
    }

    /// The keys of the pieces that end after `start`, and at `end` or before.
    pub fn keys(&self, start: f64, end: f64) -> Result<IdbKeyRange, JsValue> {
        IdbKeyRange::bound_with_lower_open(&self.key(start), &self.key(end), true)
    }

    pub fn all_keys(&self) -> Result<IdbKeyRange, JsValue> {
        self.keys(0.0, f64::INFINITY)
    }
}

/// A connection, which is closed when it is dropped. Transactions that have begun still complete.
pub(super) struct Database(Connection);

impl Database {
    /// Connects, and makes the database if this origin has none.
    pub async fn open() -> io::Result<Self> {
        let missing = || io::Error::new(io::ErrorKind::Unsupported, "there is no IndexedDB here to keep demos in");
        let factory: IdbFactory = page::global(&["indexedDB"])?.ok_or_else(missing)?;
        let request = factory.open_with_u32(NAME, VERSION).map_err(io_error)?;
        let upgrading = request.clone();
        let create_stores = Closure::<dyn Fn() -> Result<(), JsValue>>::new(move || {
            let database: IdbDatabase = upgrading.result()?.unchecked_into();
            database.create_object_store(DEMOS)?;
            database.create_object_store(PIECES).map(drop)
        });
        // JavaScript owns the closure, since the event also comes if this future is dropped.
        request.set_onupgradeneeded(Some(create_stores.into_js_value().unchecked_ref()));
        let ended = Promise::new(&mut |resolve, _| {
            request.set_onsuccess(Some(&resolve));
            request.set_onerror(Some(&resolve));
        });
        JsFuture::from(ended).await.map_err(io_error)?;
        match request.error().map_err(io_error)? {
            Some(exception) => Err(io_error(exception.into())),
            None => Ok(Self(request.result().map_err(io_error)?.unchecked_into())),
        }
    }

    /// Makes the requests of `ask` in a transaction that only reads. Once the future is ready, they have their results.
    pub fn read<T, F: FnOnce(&Stores) -> Result<T, JsValue>>(
        &self,
        ask: F,
    ) -> impl Future<Output = io::Result<T>> + use<T, F> {
        self.transact("readonly", ask)
    }

    /// Makes the requests of `ask` now, in one transaction. Once the future is ready, its changes are on the disk. After
    /// an error, none of them was made.
    pub fn write<T, F: FnOnce(&Stores) -> Result<T, JsValue>>(
        &self,
        ask: F,
    ) -> impl Future<Output = io::Result<T>> + use<T, F> {
        self.transact("readwrite", ask)
    }

    fn transact<T, F: FnOnce(&Stores) -> Result<T, JsValue>>(
        &self,
        mode: &str,
        ask: F,
    ) -> impl Future<Output = io::Result<T>> + use<T, F> {
        let begun = Stores::begin(&self.0, mode).and_then(|stores| {
            let asked = ask(&stores).inspect_err(|_| drop(stores.transaction.abort()))?;
            let ended = Promise::new(&mut |resolve, reject| {
                stores.transaction.set_oncomplete(Some(&resolve));
                stores.transaction.set_onabort(Some(&reject));
            });
            Ok((asked, stores.transaction, JsFuture::from(ended)))
        });
        async move {
            let (asked, transaction, ended) = begun.map_err(io_error)?;
            ended.await.map(|_| asked).map_err(|_| io_error(transaction.error().into()))
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// The stores, inside one transaction.
pub(super) struct Stores {
    transaction: IdbTransaction,
    pub demos: IdbObjectStore,
    pub pieces: IdbObjectStore,
}

impl Stores {
    fn begin(connection: &Connection, mode: &str) -> Result<Self, JsValue> {
        // Without "strict", a transaction completes before the disk has it, and evidence would not mean that it does.
        let options = object(&[("durability", "strict".into())]);
        let transaction = connection.begin(&Array::of2(&DEMOS.into(), &PIECES.into()), mode, &options)?;
        Ok(Self { demos: transaction.object_store(DEMOS)?, pieces: transaction.object_store(PIECES)?, transaction })
    }

    /// Asks the browser to commit without first coming back to the page, which may be gone by then.
    pub fn commit(&self) -> Result<(), JsValue> {
        self.transaction.unchecked_ref::<Committable>().commit()
    }

    /// Asks for a demo's size, and gives what reads the answer after the transaction.
    pub fn ask_size(&self, entry: &Entry) -> Result<impl FnOnce() -> u64 + use<>, JsValue> {
        let last_piece = self.pieces.unchecked_ref::<Store>().key_cursor(&entry.all_keys()?, "prev")?;
        Ok(move || {
            let key = Reflect::get(&result(&last_piece), &"key".into());
            key.ok().and_then(|key| piece_end(&key)).unwrap_or(0.0) as u64
        })
    }
}

/// The offset at which the piece with this key ends.
pub(super) fn piece_end(key: &JsValue) -> Option<f64> {
    Reflect::get_u32(key, 1).ok()?.as_f64()
}

/// The result of a request whose transaction is complete.
pub(super) fn result(request: &IdbRequest) -> JsValue {
    request.result().unwrap_or_default()
}

fn object(fields: &[(&str, JsValue)]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // Setting a property of a plain object cannot fail.
        let _ = Reflect::set(&object, &(*name).into(), value);
    }
    object
}
