//! A client without a window, whose clock the tests turn.

use std::{path::PathBuf, time::Duration};

use bevy::{
    input::{
        ButtonState, InputPlugin,
        keyboard::{Key, KeyboardInput},
    },
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{
    DemoWarning,
    client::{BugReportFailed, BugReportSaved, ClientRecordPlugin, ClientRecording, ReportBug},
    player::Demo,
    prelude::*,
};
use tempfile::TempDir;
use tickreel_review::client::{self as review, Beside, LineKind};
use tickreel_suite::wait_until;

pub const HZ: u64 = 50;

/// What the plugin has told the game.
#[derive(Resource, Default)]
pub struct Told {
    pub outcomes: Vec<Result<PathBuf, BugReportFailed>>,
    pub warnings: Vec<String>,
}

pub struct Game {
    pub app: App,
    pub folder: TempDir,
}

pub fn header() -> Header {
    Header::new("game", "", TickRate::hz(HZ as u32))
}

impl Game {
    pub fn new(set_up: impl FnOnce(ClientRecordPlugin) -> ClientRecordPlugin) -> Self {
        Self::in_app(App::new(), set_up)
    }

    pub fn in_app(mut app: App, set_up: impl FnOnce(ClientRecordPlugin) -> ClientRecordPlugin) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let plugin = ClientRecordPlugin::new(header(), folder.path().join("reports")).with_post_roll(Duration::ZERO);
        app.add_plugins((TimePlugin, InputPlugin, set_up(plugin)))
            .init_resource::<Told>()
            .add_observer(|it: On<BugReportSaved>, mut told: ResMut<Told>| told.outcomes.push(Ok(it.path.clone())))
            .add_observer(|it: On<BugReportFailed>, mut told: ResMut<Told>| told.outcomes.push(Err(it.clone())))
            .add_observer(|it: On<DemoWarning>, mut told: ResMut<Told>| told.warnings.push(it.text.clone()));
        let mut game = Self { app, folder };
        game.pass(0);
        game
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn recording(&mut self) -> Mut<'_, ClientRecording> {
        self.world().resource_mut()
    }

    pub fn told(&mut self) -> Mut<'_, Told> {
        self.world().resource_mut()
    }

    /// Runs a frame that takes this long.
    pub fn pass(&mut self, millis: u64) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(millis))).update();
    }

    pub fn key(&mut self, key_code: KeyCode, state: ButtonState) {
        let (logical_key, window) = (Key::Character("§".into()), Entity::PLACEHOLDER);
        let text = Some("§".into());
        self.world().write_message(KeyboardInput { key_code, logical_key, state, text, repeat: false, window });
    }

    pub fn tap(&mut self, keys: &[KeyCode]) {
        for key in keys {
            self.key(*key, ButtonState::Pressed);
            self.key(*key, ButtonState::Released);
        }
    }

    /// Lets a report without a post-roll end, and waits for its outcome.
    pub fn outcome(&mut self) -> Result<PathBuf, BugReportFailed> {
        (0..3).for_each(|_| self.pass(20));
        wait_until("the report is saved or has failed", || {
            self.pass(0);
            !self.told().outcomes.is_empty()
        });
        assert!(!self.recording().is_saving());
        self.told().outcomes.remove(0)
    }

    pub fn report(&mut self) -> Demo {
        self.world().trigger(ReportBug::default());
        Demo::open_file(self.outcome().unwrap()).unwrap()
    }
}

/// A report on its own ticks, which must have lost nothing.
pub fn read(report: &Demo) -> Beside {
    let all = review::ClientRecording::read(report).unwrap().alone();
    assert_eq!(all.notes, [""; 0]);
    all
}

pub fn lines(report: &Demo, kind: LineKind) -> Vec<String> {
    read(report).lines.into_iter().filter(|line| line.kind == kind).map(|line| line.text).collect()
}
