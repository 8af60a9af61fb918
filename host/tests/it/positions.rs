//! Positions through the host's Rust API.

use tickreel_host::{Audience, Position, Trouble};
use tickreel_player::Demo;

use crate::support::{HZ, Site, troubles};

#[test]
fn positions_for_ever_new_audiences_stay_with_their_audience() {
    let site = Site::new();
    let mut server = site.server("");
    // More audiences than the host remembers, so that each is forgotten before it comes again.
    for tick in 0..2500 {
        server.play(1);
        let party = format!("party-{}", tick % 1200);
        server.host.record_positions_for(&Audience::new(&party), [Position::new(&party, tick, 0)]);
        server.host.record_positions([Position::new("public", tick, 0)]);
    }
    assert_eq!(troubles(server.stop()), []);
    let demo = Demo::open(&site.demos("matches")[0]).unwrap();
    let records: Vec<_> = demo.records().map(Result::unwrap).filter(|record| record.is_positions()).collect();
    assert_eq!(records.len(), 5000);
    for record in records {
        assert_eq!(record.positions().unwrap().next().unwrap().id(), record.channel().audience().label());
    }
}

#[test]
fn a_bad_position_on_every_tick_is_input_trouble_that_does_not_flood_the_log() {
    let site = Site::new();
    let mut server = site.server("");
    for _ in 0..5 * HZ {
        server.play(1);
        server.host.record_positions([Position::new(1, f64::NAN, 0)]);
    }
    // The first, and then one with the count of the others.
    assert_eq!(troubles(server.stop()), [Trouble::Input; 2]);
}
