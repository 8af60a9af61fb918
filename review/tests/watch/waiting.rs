//! A source that cannot wait, as in a browser, gives the same as one that can.

use std::{collections::VecDeque, io, sync::Mutex};

use serde_json::{Value, json};
use tickreel_player::{Demo, Error, ErrorKind, PartSource};
use tickreel_review::watch::{Scan, Sight, View};
use tickreel_suite::awkward::awkward_demos;

use crate::support::{self, record, scanned, stretches};

/// Opens parts that answer "not ready" to each read but the last `kept` different ones.
fn fetching(parts: Vec<PartSource>, kept: usize) -> Demo {
    let slow = |part: PartSource| {
        let fetched = Mutex::new(VecDeque::new());
        part.watched(move |offset| {
            let mut fetched = fetched.lock().unwrap();
            if fetched.contains(&offset) {
                return Ok(());
            }
            fetched.push_front(offset);
            fetched.truncate(kept);
            Err(io::ErrorKind::WouldBlock.into())
        })
    };
    let mut opening = tickreel_player::Opening::of_match(parts.into_iter().map(slow));
    loop {
        if let Some(demo) = until_ready(|| opening.step()) {
            return demo;
        }
    }
}

fn until_ready<T>(mut step: impl FnMut() -> Result<T, Error>) -> T {
    let mut results = (0..10_000).map(|_| step());
    results.find(|it| !it.as_ref().is_err_and(|it| it.kind() == ErrorKind::NotReady)).expect("no progress").unwrap()
}

fn view_of(demo: Demo, sight: Sight) -> View {
    View::new(demo.clone(), demo.ticks(), false, sight)
}

fn results(scan: &Scan, view: &View) -> Value {
    json!([scan.timeline(view, 0), scan.log_page(0), scan.graphs("1")])
}

fn scanned_in_one_pass(view: &View) -> Scan {
    let mut scan = Scan::new(view);
    let mut pass = scan.pass(view);
    while !until_ready(|| scan.advance_in(&mut pass, || true)) {}
    scan
}

#[test]
fn not_ready_is_never_damage_and_skips_nothing() {
    let golden = ["dictionary", "damaged", "snapshots", "redacted", "cut", "gap", "unfinished"].map(|name| {
        (name, vec![PartSource::file(format!("{}/../tests/golden/v1/{name}.reel", env!("CARGO_MANIFEST_DIR")))])
    });
    for (about, parts) in awkward_demos().iter().map(|demo| (demo.about, demo.sources())).chain(golden) {
        let Ok(demo) = Demo::from_parts(parts.clone()) else { continue };
        let plain = view_of(demo, Sight::Everything);
        let slow = || view_of(fetching(parts.clone(), usize::MAX), Sight::Everything);
        assert_eq!(results(&scanned_in_one_pass(&slow()), &plain), results(&scanned(&plain), &plain), "{about}");
        let view = slow();
        for expected in stretches(&plain) {
            let stretch = until_ready(|| view.stretch(expected["from"].as_u64().unwrap(), true));
            assert_eq!(support::json(stretch), expected, "{about}");
        }
    }
}

#[test]
fn a_pass_gets_through_more_unseen_records_than_its_source_can_keep() {
    let bytes = record(200, |game, tick| {
        let audience = if (1..3900).contains(&tick) { "staff" } else { "public" };
        game.say("chat", audience, json!({"id": "1", "text": "hello"}));
    });
    let plain = support::view_of(&bytes, Sight::Public);
    let slow = view_of(fetching(vec![PartSource::new("a.reel", bytes)], 4), Sight::Public);
    assert_eq!(results(&scanned_in_one_pass(&slow), &slow), results(&scanned(&plain), &plain));
}
