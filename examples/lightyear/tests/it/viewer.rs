//! A headless viewer, and what it shows while playing and after seeks.

use std::{collections::BTreeMap, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};
use coins::{demo::demo_types, protocol::*};

use crate::lan::{Thing, Truth, app, assert_no_warning, frame, things};

pub struct Viewer {
    app: App,
    demo: Demo,
}

impl Viewer {
    /// Opens the demo in an app with the registered types and whatever `extend` adds.
    pub fn new(demo: &Demo, extend: impl FnOnce(&mut App)) -> Self {
        assert_eq!(demo.gaps(), []);
        let app = app(|app| {
            // With no time limit, a frame's outcome does not depend on the machine.
            extend(app.add_plugins(PlaybackPlugin::default().with_frame_budget(Duration::MAX)));
            app.add_plugins(demo_types).init_resource::<Truth>();
            app.add_systems(PlaybackTick, (note_things, note_messages));
        });
        Self { app, demo: demo.clone() }
    }

    /// Plays the demo from start to end, and returns what each tick showed.
    pub fn play(&mut self) -> Truth {
        self.send(PlaybackCommand::Load(self.demo.clone()));
        let ticks = self.demo.ticks().unwrap();
        for _ in ticks.clone() {
            frame(&mut self.app, TICK);
        }
        let shown = std::mem::take(&mut *self.app.world_mut().resource_mut::<Truth>());
        assert!(shown.things.keys().copied().eq(ticks), "every tick is played");
        assert_no_warning(&self.app);
        shown
    }

    /// Seeks to every tick, from the two ends in turn so that seeks go both ways, and returns what each showed.
    pub fn seek_everywhere(&mut self) -> BTreeMap<u64, Vec<Thing>> {
        assert!(self.demo.keyframe_ticks().count() > 2, "seeks start from several keyframes");
        self.send(PlaybackCommand::Load(self.demo.clone()));
        let ticks = self.demo.ticks().unwrap();
        let order = ticks.clone().rev().zip(ticks).take_while(|(late, early)| late >= early);
        let mut shown = BTreeMap::new();
        for tick in order.flat_map(|(late, early)| [late, early]) {
            self.send(PlaybackCommand::Seek(tick));
            assert_eq!(self.app.world().resource::<Playback>().tick(), Some(tick));
            shown.insert(tick, things(self.app.world_mut()));
        }
        shown
    }

    fn send(&mut self, command: PlaybackCommand) {
        self.app.world_mut().commands().queue(command);
        self.app.world_mut().flush();
        frame(&mut self.app, Duration::ZERO);
    }
}

fn note_things(world: &mut World) {
    let tick = world.resource::<Playback>().tick().unwrap();
    let things = things(world);
    world.resource_mut::<Truth>().things.insert(tick, things);
}

fn note_messages(playback: Res<Playback>, mut collected: MessageReader<Collected>, mut shown: ResMut<Truth>) {
    shown.messages.extend(collected.read().map(|message| (playback.tick().unwrap(), *message)));
}

/// Compares tick by tick, so that a failure names the first tick and entity that differ.
#[track_caller]
pub fn assert_same(shown: &BTreeMap<u64, Vec<Thing>>, expected: &BTreeMap<u64, Vec<Thing>>) {
    assert!(shown.keys().eq(expected.keys()), "{:?} are not {:?}", shown.keys(), expected.keys());
    for (tick, things) in shown {
        assert_eq!(things.len(), expected[tick].len(), "entities on tick {tick}");
        for (thing, expected) in things.iter().zip(&expected[tick]) {
            assert_eq!(thing, expected, "on tick {tick}");
        }
    }
}
