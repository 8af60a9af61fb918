//! Reads a match from front to back, for `js/read.js`.

use std::{cell::RefCell, ops::RangeInclusive, rc::Rc};

use js_sys::Promise;
use tickreel_browser::resume;
use tickreel_player::{ChannelFilter, Entry, Error, ErrorKind};
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use super::{
    Shared,
    entry::{Entries, Gap, Maker, Mark},
    facts,
};
use crate::{failure::Failure, task};

/// Gives the entries of some ticks and channels.
#[wasm_bindgen]
pub struct Reader(Rc<RefCell<State>>);

struct State {
    shared: Rc<Shared>,
    reader: tickreel_player::Reader,
    ticks: RangeInclusive<u64>,
    entries: Entries,
    /// The earlier parts of the match, until their gap has been given.
    missing_start: Option<Gap>,
    /// The rest of the match, until its gap has been given.
    missing_end: Option<Gap>,
}

impl Reader {
    pub(super) fn new(shared: Rc<Shared>, ticks: RangeInclusive<u64>, filter: ChannelFilter, maker: Maker) -> Self {
        let demo = shared.demo();
        Self(Rc::new(RefCell::new(State {
            reader: demo.read().ticks(ticks.clone()).channels(filter).with_withheld(),
            missing_start: facts::missing_start(&demo),
            missing_end: facts::missing_end(&demo),
            entries: Entries::new(maker),
            shared,
            ticks,
        })))
    }
}

#[wasm_bindgen]
impl Reader {
    /// The next entry. It is `undefined` at the end, and `null` if bytes are missing: then call `nextLater`.
    pub fn next(&self) -> Result<JsValue, JsValue> {
        let mut state = self.0.borrow_mut();
        match state.take() {
            Err(error) if error.kind() == ErrorKind::NotReady => Ok(JsValue::NULL),
            taken => Ok(state.convert(taken)?),
        }
    }

    /// The next entry, once its bytes have come. It is `undefined` at the end.
    #[wasm_bindgen(js_name = nextLater)]
    pub fn next_later(&self, signal: AbortSignal) -> Promise {
        let state = self.0.clone();
        task::promise(Some(signal), async move {
            let taken = resume(|| state.borrow_mut().take()).await;
            state.borrow_mut().convert(taken)
        })
    }

    /// Goes on in the match as it is now.
    pub fn extend(&self) -> Result<(), JsValue> {
        let mut state = self.0.borrow_mut();
        let demo = state.shared.demo();
        state.missing_end = facts::missing_end(&demo);
        Ok(state.reader.extend(demo).map_err(|error| state.shared.failure(&error))?)
    }
}

enum Taken {
    Entry(Entry),
    Missing(Gap),
    End,
}

impl State {
    fn take(&mut self) -> Result<Taken, Error> {
        if let Some(gap) = self.missing_start.take().filter(|gap| gap.touches(&self.ticks)) {
            return Ok(Taken::Missing(gap));
        }
        Ok(match self.reader.next().transpose()? {
            Some(entry) => Taken::Entry(entry),
            None => self.missing_end.take().filter(|gap| gap.touches(&self.ticks)).map_or(Taken::End, Taken::Missing),
        })
    }

    fn convert(&mut self, taken: Result<Taken, Error>) -> Result<JsValue, Failure> {
        match taken.map_err(|error| self.shared.failure(&error))? {
            Taken::Entry(Entry::Record(record)) => self.entries.record(&record),
            Taken::Entry(Entry::Mark(mark)) => self.entries.other(&Mark::from(&mark)),
            Taken::Entry(Entry::Gap(gap)) => self.entries.other(&Gap::from(&gap)),
            Taken::Entry(Entry::Withheld(withheld)) => self.entries.other(&Gap::from(&withheld)),
            Taken::Entry(entry) => Err(Failure::new("internal", format_args!("no form is known for {entry:?}"))),
            Taken::Missing(gap) => self.entries.other(&gap),
            Taken::End => Ok(JsValue::UNDEFINED),
        }
    }
}
