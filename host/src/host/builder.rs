//! Starts a host.

use std::{fmt, sync::Arc, time::SystemTime};

use tickreel_recorder::{Disk, Storage};

use super::{Host, Service, Site, service::Clock};
use crate::{
    Config, Folder, Trouble,
    event::Reporter,
    folder::{Disks, Sweeper, SystemDisks},
    keeper::Keeper,
    names::Namer,
    runtime::{Runtime, Threaded},
    status::{Heartbeat, Pulse},
};

/// Sets a [`Host`] up for a test or a simulation. A live server needs only [`Host::start`].
#[must_use]
pub struct HostBuilder {
    config: Config,
    storage: Box<dyn Storage>,
    clock: Clock,
    blocking: bool,
}

impl HostBuilder {
    pub(super) fn new(config: Config) -> Self {
        Self { config, storage: Box::new(Disk), clock: Arc::new(SystemTime::now), blocking: false }
    }

    /// Writes demos through this, to make them fail. It must put them on the [`Disk`], where the host looks for them.
    pub fn storage(self, storage: impl Storage) -> Self {
        Self { storage: Box::new(storage), ..self }
    }

    /// Takes the times in demos and their names from this. Files still age by the system's clock.
    pub fn clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// Makes the tick wait for the encoder, the disk and pruning: for anything that runs faster than real time.
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    /// Starts it, without waiting for the disk.
    pub fn start(self) -> Host {
        self.start_on(Arc::new(Threaded::new()), SystemDisks)
    }

    pub(super) fn start_on(self, runtime: Arc<dyn Runtime>, disks: impl Disks + Send + 'static) -> Host {
        if !self.config.is_enabled() {
            return Host { service: None, reporter: None };
        }
        let folder = Folder::new(&self.config);
        let time = runtime.clone();
        let reporter = Reporter::new(move || time.now());
        let (pulse, listener) = Pulse::new();
        let sweeper = Sweeper::new(&folder, disks);
        let service = match Keeper::start(&folder, self.storage, sweeper, &reporter, pulse, &runtime) {
            Ok(keeper) => {
                if let Err(error) =
                    runtime.start_heartbeat(Heartbeat::new(&folder, listener, &reporter, runtime.clone()))
                {
                    reporter
                        .alarm(Trouble::Folder, format_args!("no status file is kept: cannot start a thread: {error}"));
                }
                let namer = Namer { server: self.config.server().into(), count: 0 };
                let site = Site { folder, keeper, reporter: reporter.clone(), clock: self.clock, namer };
                Some(Box::new(Service::new(site, runtime, self.blocking)))
            }
            Err(error) => {
                let message = format_args!("nothing is being recorded: cannot start a thread: {error}");
                reporter.alarm(Trouble::Loss, message);
                None
            }
        };
        Host { service, reporter: Some(reporter) }
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBuilder").field("config", &self.config).finish_non_exhaustive()
    }
}
