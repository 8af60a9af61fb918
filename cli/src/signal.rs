//! Catches Ctrl-C and SIGTERM, for the commands that must shut down cleanly.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::Failure;

pub struct Signal(Arc<AtomicBool>);

impl Signal {
    /// From here on, SIGINT and SIGTERM only set a flag. SIGHUP is left alone, so that `nohup` works.
    pub fn catch() -> Result<Self, Failure> {
        let has_come = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, has_come.clone())
                .map_err(|error| Failure::usage(format_args!("cannot handle signals: {error}")))?;
        }
        Ok(Self(has_come))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Waits for a signal for at most `time`, and says whether one has come.
    #[cfg(feature = "remote")]
    pub fn comes_within(&self, time: std::time::Duration) -> bool {
        let start = std::time::Instant::now();
        while !self.has_come() && start.elapsed() < time {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        self.has_come()
    }
}
