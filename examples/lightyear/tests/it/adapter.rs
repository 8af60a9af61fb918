//! What the adapter for bevy_replicon does on a lightyear server.

use std::collections::BTreeSet;

use bevy_tickreel::prelude::*;
use bevy_tickreel_replicon::RepliconRecordPlugin;

use crate::lan::{Lan, finish_file, start_file, warnings};

#[test]
fn the_replicon_adapter_is_sent_no_entity_and_says_so() {
    let mut lan =
        Lan::new(|app| start_file(app.add_plugins((RecordPlugin::default(), RepliconRecordPlugin::default()))));
    lan.join(1, |_| {});
    lan.collect(3);

    let [warning] = warnings(&lan.server) else { panic!("{:?}", warnings(&lan.server)) };
    assert!(warning.contains("on lightyear, record registered types"), "{warning}");
    let demo = finish_file(&mut lan.server);
    let channels: BTreeSet<_> = demo.records().map(|record| record.unwrap().channel().name().to_owned()).collect();
    // lightyear sends a mutate message on every tick, even an empty one. Entities would be in `replicon-updates`.
    assert!(channels.contains("replicon-mutations") && !channels.contains("replicon-updates"), "{channels:?}");
}
