//! Catches the system's requests to stop, for the commands that must shut down cleanly.

use crate::failure::Failure;

/// Proof that the requests are caught.
pub struct Signal(());

impl Signal {
    /// From here on, a request to stop no longer ends the process, and only shows in [`has_come`](Self::has_come).
    pub fn catch() -> Result<Self, Failure> {
        system::catch().map(Self).map_err(|error| Failure::usage(format_args!("cannot handle signals: {error}")))
    }

    pub fn has_come(&self) -> bool {
        system::has_come()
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

/// SIGINT and SIGTERM. SIGHUP is left alone, so that `nohup` works.
#[cfg(unix)]
mod system {
    use std::{
        io,
        sync::{
            Arc, LazyLock,
            atomic::{AtomicBool, Ordering::Relaxed},
        },
    };

    use signal_hook::consts::{SIGINT, SIGTERM};

    static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

    pub fn catch() -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, HAS_COME.clone())?;
        }
        Ok(())
    }

    pub fn has_come() -> bool {
        HAS_COME.load(Relaxed)
    }
}

/// Ctrl-C, Ctrl-Break, a closing console, logoff and shutdown.
///
/// After one of the last three, Windows ends the process as soon as the handler returns, or else after about 5 seconds.
/// Tokio's handler never returns from those, which gives the command that time. Its listeners need no runtime.
#[cfg(windows)]
mod system {
    use std::{
        io,
        sync::{Mutex, PoisonError},
        task::{Context, Waker},
    };

    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_logoff, ctrl_shutdown};

    /// Says whether an event has ever come.
    type Listener = Box<dyn FnMut() -> bool + Send>;

    /// Never dropped: an event that has no listener ends the process, which may be sealing a demo.
    static LISTENERS: Mutex<Vec<Listener>> = Mutex::new(Vec::new());

    pub fn catch() -> io::Result<()> {
        let (mut interrupt, mut break_key) = (ctrl_c()?, ctrl_break()?);
        let (mut close, mut logoff, mut shutdown) = (ctrl_close()?, ctrl_logoff()?, ctrl_shutdown()?);
        let mut has_come = false;
        let listener = move || {
            let context = &mut Context::from_waker(Waker::noop());
            has_come = has_come
                || interrupt.poll_recv(context).is_ready()
                || break_key.poll_recv(context).is_ready()
                || close.poll_recv(context).is_ready()
                || logoff.poll_recv(context).is_ready()
                || shutdown.poll_recv(context).is_ready();
            has_come
        };
        LISTENERS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(listener));
        Ok(())
    }

    pub fn has_come() -> bool {
        LISTENERS.lock().unwrap_or_else(PoisonError::into_inner).iter_mut().any(|listener| listener())
    }
}
