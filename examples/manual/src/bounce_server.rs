//! `docs/bevy-guide.md`: its server.

use crate::bounce;

use bevy::{app::{ScheduleRunnerPlugin, TerminalCtrlCHandlerPlugin}, log::LogPlugin, prelude::*};
use bevy_tickreel::prelude::*; // +

fn main() -> AppExit {
    let runner = ScheduleRunnerPlugin::run_loop(std::time::Duration::from_secs(1) / 64);
    App::new()
        .add_plugins((MinimalPlugins.set(runner), LogPlugin::default(), TerminalCtrlCHandlerPlugin, bounce::simulation))
        .add_plugins((bounce::demo_types, HostPlugin::new(Header::new("bounce", "ring", TickRate::hz(64))))) // +
        .run()
}
