//! What the desk's player shows of a match, made from files or a URL in place of a server. `js/worker/watch.js` calls it.

use std::{cell::RefCell, rc::Rc};

use js_sys::{Date, Promise};
use serde::Serialize;
use tickreel_browser::{Live, breathe, open, repeat, resume};
use tickreel_player::{Participant, Source};
use tickreel_review::{
    Summary,
    watch::{Pass, Scan, Sight, View},
};
use wasm_bindgen::prelude::*;

use crate::{
    failure::Failure,
    input::{Files, Given},
    task::{json_text, promise},
};

/// The most that a compressed zip may unpack to on a page. Its demos are held in memory, which takes about three times
/// their size at the peak.
pub(crate) const UNPACKED_BYTES_MAX: u64 = 16 << 20;
/// How long the match is read before the player gets the timeline so far.
const SLICE_MS: f64 = 400.0;
/// How much is read for the timeline of a match that is not to be downloaded whole. The map's outline comes this early.
const START_SECONDS: u64 = 10;
/// A match of up to this size is not worth asking the viewer about. It is the size of a few photographs.
const SMALL_BYTES_MAX: u64 = 8 << 20;

/// An open match.
#[wasm_bindgen]
pub struct Watch(Rc<State>);

struct State {
    view: RefCell<View>,
    sight: Sight,
    scan: RefCell<Scan>,
    /// The scan's place between two calls.
    pass: RefCell<Option<Pass>>,
    /// Taken out while it is waited on.
    live: RefCell<Option<Live>>,
    is_large: bool,
}

impl State {
    fn view(&self) -> View {
        self.view.borrow().clone()
    }
}

#[wasm_bindgen]
impl Watch {
    /// Opens a match. Unless it `shows_private`, only what is public is shown, whatever else the files hold.
    #[wasm_bindgen(unchecked_return_type = "Promise<Watch>")]
    pub fn open(given: Given, shows_private: bool) -> Promise {
        promise(None, async move {
            let files = Files::find_first_within(&given, UNPACKED_BYTES_MAX).await?;
            let failed = |error| Failure::of_demo(&files.path, &error);
            let (demo, live) = match &files.parts[..] {
                [first] => Live::open(first.clone()).await.map(|live| (live.demo().clone(), Some(live))),
                parts => open(parts.to_vec()).await.map(|demo| (demo, None)),
            }
            .map_err(failed)?;
            // The sizes of parts that a follower has found are not known here.
            let bytes = files.parts.iter().map(|part| part.size().unwrap_or(0)).fold(0, u64::saturating_add);
            let is_large = bytes > SMALL_BYTES_MAX || demo.parts().len() > files.parts.len();
            let sight = if shows_private { Sight::Everything } else { Sight::Public };
            let view = View::of(demo, sight);
            let scan = Scan::new(&view).into();
            Ok(Self(Rc::new(State { view: view.into(), sight, scan, pass: None.into(), live: live.into(), is_large })))
        })
    }

    /// Whether reading all of the match would be a large download.
    #[wasm_bindgen(getter, js_name = isLarge)]
    pub fn is_large(&self) -> bool {
        self.0.is_large
    }

    /// Waits until a running match has grown or ended. It gives `false` if the match had ended before.
    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn changed(&self) -> Promise {
        let state = self.0.clone();
        promise(None, async move {
            let Some(mut live) = state.live.take() else { return Ok(false) };
            let has_changed = live.changed().await;
            state.view.replace(View::of(live.demo().clone(), state.sight));
            state.live.replace(Some(live));
            Ok(has_changed)
        })
    }

    /// The JSON of `Overview`, less what only a server knows.
    pub fn overview(&self) -> String {
        json_text(&self.0.view().overview())
    }

    /// The JSON of a `Stretch`, or `null`.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn stretch(&self, from: f64, with_bytes: bool) -> Promise {
        let view = self.0.view();
        promise(None, async move { Ok(json_text(&repeat(|| view.stretch(from as u64, with_bytes)).await?)) })
    }

    /// Reads on for the timeline, in the whole match or only at its start. It gives whether there is no more to read
    /// for now. Only one call may be under way at a time.
    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn advance(&self, is_whole: bool) -> Promise {
        let state = self.0.clone();
        promise(None, async move {
            let view = if is_whole { state.view() } else { state.view().start(START_SECONDS) };
            let mut pass = state.pass.take().unwrap_or_else(|| state.scan.borrow().pass(&view));
            let until = Date::now() + SLICE_MS;
            // The smallest steps, since what one step reads cannot leave the cache.
            while !resume(|| state.scan.borrow_mut().advance_in(&mut pass, || true)).await? {
                breathe().await;
                if Date::now() >= until {
                    state.pass.replace(Some(pass));
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// The JSON of the `Timeline` so far.
    pub fn timeline(&self) -> String {
        let view = self.0.view();
        // A running match is always a little ahead of its scan.
        let lag = if view.is_live() { view.window_ticks() } else { 0 };
        json_text(&self.0.scan.borrow().timeline(&view, lag))
    }

    /// The JSON of a `LogPage`.
    pub fn log(&self, first: usize) -> String {
        json_text(&self.0.scan.borrow().log_page(first))
    }

    /// The JSON of a player's `Motion`.
    pub fn motion(&self, player: &str) -> String {
        json_text(&self.0.scan.borrow().graphs(player))
    }

    /// The JSON of `Facts` in `js/worker/watch.js`, as far as the timeline has been read.
    pub fn facts(&self) -> String {
        let summary = self.0.scan.borrow().summary(&self.0.view());
        json_text(&Facts {
            game: &summary.game,
            server: &summary.server,
            start_ms: summary.start.as_millisecond(),
            seconds: summary.duration.as_secs_f64(),
            maps: &summary.maps,
            map_doubt: summary.map_is_doubtful.then_some(Summary::DOUBT),
            players: &summary.players,
            players_doubt: (summary.doubtful_players > 0).then_some(Summary::DOUBT),
        })
    }
}

#[derive(Serialize)]
struct Facts<'a> {
    game: &'a str,
    server: &'a str,
    start_ms: i64,
    seconds: f64,
    maps: &'a [String],
    map_doubt: Option<&'static str>,
    players: &'a [Participant],
    players_doubt: Option<&'static str>,
}
