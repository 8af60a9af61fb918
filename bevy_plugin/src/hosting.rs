//! The plugin for a server that records for as long as it runs.

use std::sync::{Mutex, PoisonError};

use bevy::prelude::*;
use tickreel_host::{Config, ConfigLayers, Header, Host, HostEvent};

use crate::{RecordPlugin, Recording};

/// Records through a [`Host`], which names, rotates and prunes the files as the operator has set it up.
///
/// Systems record through [`Recording`] as usual, and reach the host with [`Recording::host_mut`]. The plugin calls
/// [`Host::tend`] in each frame, so the host treats a paused `Time<Virtual>` as a server that has stopped ticking. The
/// host is shut down on `AppExit`. If the settings are wrong, that is logged and the game runs on with recording off.
///
/// This adds [`RecordPlugin::default`] unless the app has a `RecordPlugin`, so add [`RecordPlugin::with_game_ticks`]
/// first.
///
/// ```no_run
/// use bevy::prelude::*;
/// use bevy_tickreel::prelude::*;
///
/// let header = Header::new("points", "field", TickRate::hz(64));
/// App::new().add_plugins((MinimalPlugins, bevy::log::LogPlugin::default(), HostPlugin::new(header))).run();
/// ```
#[derive(Debug)]
#[must_use]
pub struct HostPlugin {
    header: Header,
    /// In a mutex because `build` has only `&self`, and must move the host out.
    source: Mutex<Option<Source>>,
}

#[derive(Debug)]
enum Source {
    Layers(ConfigLayers),
    Started(Host),
}

impl HostPlugin {
    /// Begins a recording with this header, and with the settings that [`Config::load`] finds.
    pub fn new(header: Header) -> Self {
        Self { header, source: Mutex::new(None) }
    }

    /// Takes the settings from these layers alone, such as
    /// `Config::layers().set("clip_seconds", "15").optional_file("replay.toml").process()`.
    pub fn with_config(self, layers: ConfigLayers) -> Self {
        Self { source: Mutex::new(Some(Source::Layers(layers))), ..self }
    }

    /// Uses a host that the game has started: from a [`Config`] that it has loaded, or with [`Host::builder`].
    pub fn with_host(self, host: Host) -> Self {
        Self { source: Mutex::new(Some(Source::Started(host))), ..self }
    }
}

/// An event from the host, such as a saved clip, a sealed match file or a problem. It is logged as well.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct HostNotice {
    /// What happened.
    pub event: HostEvent,
}

impl Plugin for HostPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<RecordPlugin>() {
            app.add_plugins(RecordPlugin::default());
        }
        let mut start = |config: Config| {
            let dir = config.dir().to_owned();
            if config.is_enabled() {
                app.add_systems(PreStartup, move || info!("recording into {dir:?}"));
            }
            Host::start(config)
        };
        let host = match self.source.lock().unwrap_or_else(PoisonError::into_inner).take() {
            None => Config::load().map(&mut start),
            Some(Source::Layers(layers)) => layers.load().map(&mut start),
            Some(Source::Started(host)) => Ok(host),
        };
        match host {
            Ok(mut host) => {
                host.begin(self.header.clone());
                *app.world_mut().resource_mut::<Recording>().host_mut() = host;
            }
            // Log at startup and not now, since `LogPlugin` may be added after this plugin.
            Err(error) => _ = app.add_systems(PreStartup, move || error!("recording is off: {error}")),
        }
    }
}

/// Calls [`Host::tend`], which a game that is not ticking needs too, and triggers the host's events.
pub(crate) fn tend(world: &mut World) {
    world.resource_mut::<Recording>().bypass_change_detection().host_mut().tend();
    while let Some(event) = world.resource_mut::<Recording>().bypass_change_detection().host_mut().next_event() {
        world.trigger(HostNotice { event });
    }
}
