//! Starts a host.

use std::{fmt, sync::Arc, time::SystemTime};

use tickreel_recorder::{Disk, Storage, Threads, TickRate};

use super::{Clips, Clock, Host, MatchFile, People, Service, Ticks};
use crate::{Config, Folder, Trouble, event::Reporter, keeper::Keeper, names::Namer};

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
        if !self.config.is_enabled() {
            return Host { service: None, reporter: None };
        }
        let (folder, reporter) = (Folder::new(&self.config), Reporter::default());
        let threads = Threads::default();
        let failed = |error| {
            reporter.alarm(Trouble::Loss, format_args!("nothing is being recorded: cannot start a thread: {error}"))
        };
        let service =
            Keeper::start(&folder, self.storage, &reporter, &threads).map_err(failed).ok().map(|keeper| Service {
                folder,
                keeper,
                threads,
                reporter: reporter.clone(),
                clock: self.clock,
                blocking: self.blocking,
                namer: Namer { server: self.config.server().into(), count: 0 },
                recorder: None,
                ended: Vec::new(),
                sealing: Vec::new(),
                ticks: Ticks::new(TickRate::hz(1)),
                match_file: MatchFile::default(),
                clips: Clips::default(),
                people: People::default(),
                swept_at_bytes: 0,
            });
        service.iter().for_each(Service::catch_up);
        Host { service: service.map(Box::new), reporter: Some(reporter) }
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBuilder").field("config", &self.config).finish_non_exhaustive()
    }
}
