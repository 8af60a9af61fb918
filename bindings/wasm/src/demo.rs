//! An open match, which `js/match.js` holds.

mod decode;
mod entry;
mod facts;
mod player;
mod reader;
mod summary;

use std::{
    cell::{Cell, RefCell},
    path::Path,
    rc::Rc,
};

use js_sys::Promise;
use tickreel_browser::Live;
use tickreel_player::{ChannelFilter, Demo};
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use self::{entry::Maker, player::Player, reader::Reader};
use crate::{
    failure::Failure,
    input::{Files, Given},
    task::{self, json_text},
};

/// Opens a match. If it `follows`, one that is still being recorded grows through [`Opened::changed`].
#[wasm_bindgen(unchecked_return_type = "Promise<Opened>")]
pub fn open(given: Given, follows: bool, signal: Option<AbortSignal>) -> Promise {
    task::promise(signal, async move {
        // Only a URL can grow.
        let follows = follows && given.is_url();
        let Files { path, mut parts, .. } =
            if follows { Files::find_first(&given).await? } else { Files::find(&given).await? };
        // As in the command, a part that the user has named is played from its own start.
        parts.drain(..parts.iter().position(|part| part.path() == path).unwrap_or(0));
        let opened = match follows {
            true => Live::open(parts.remove(0)).await.map(|live| (live.demo().clone(), Some(live))),
            false => tickreel_browser::open(parts).await.map(|demo| (demo, None)),
        };
        let (demo, live) = opened.map_err(|error| Failure::of_demo(&path, &error))?;
        Ok(Opened(Rc::new(Shared { path: path.into(), demo: demo.into(), live: live.into() })))
    })
}

/// An open match.
#[wasm_bindgen]
pub struct Opened(Rc<Shared>);

/// What a match shares with its readers and players.
struct Shared {
    path: Box<Path>,
    /// The match as far as it is known.
    demo: RefCell<Demo>,
    /// `None` if the match is not followed, and while a call waits for it to change.
    live: Cell<Option<Live>>,
}

impl Shared {
    fn demo(&self) -> Demo {
        self.demo.borrow().clone()
    }

    fn failure(&self, error: &tickreel_player::Error) -> Failure {
        Failure::of_demo(&self.path, error)
    }
}

#[wasm_bindgen]
impl Opened {
    /// The JSON of `Header` in `js/types.js`.
    pub fn header(&self) -> String {
        json_text(&facts::header(&self.0.demo()))
    }

    /// The JSON of `Facts` in `js/match.js`.
    pub fn facts(&self) -> String {
        json_text(&facts::Facts::new(&self.0.demo()))
    }

    /// The JSON of the public marks.
    pub fn marks(&self) -> String {
        json_text(&Vec::from_iter(self.0.demo().marks().map(entry::Mark::from)))
    }

    /// Waits until a followed match has grown or ended. Only one call may wait at a time, and aborting it ends the
    /// following for good.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn changed(&self, signal: AbortSignal) -> Promise {
        let shared = self.0.clone();
        task::promise(Some(signal), async move {
            if let Some(mut live) = shared.live.take() {
                live.changed().await;
                shared.demo.replace(live.demo().clone());
                shared.live.set(Some(live));
            }
            Ok(JsValue::UNDEFINED)
        })
    }

    /// Reads all of the match, and gives the JSON of `Summary` in `js/types.js`.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn summary(&self, signal: AbortSignal) -> Promise {
        let shared = self.0.clone();
        task::promise(Some(signal), async move {
            summary::read(&shared.demo()).await.map_err(|error| shared.failure(&error))
        })
    }

    /// A reader of the ticks from `from` to `to`, on `only` these channels or else on all but these.
    pub fn reader(&self, from: u64, to: u64, channels: Vec<String>, only: bool, maker: Maker) -> Reader {
        Reader::new(self.0.clone(), from..=to, filter(channels, only), maker)
    }

    /// A player at the start, of `only` these channels or else of all but these.
    pub fn player(&self, channels: Vec<String>, only: bool, maker: Maker) -> Player {
        Player::new(self.0.clone(), filter(channels, only), maker)
    }
}

fn filter(channels: Vec<String>, only: bool) -> ChannelFilter {
    if only { ChannelFilter::only(channels) } else { ChannelFilter::except(channels) }
}

/// Lets the page have a turn, if it has waited for some milliseconds.
#[wasm_bindgen]
pub async fn breathe() {
    tickreel_browser::breathe().await;
}
