//! The Tokio runtime on which all clients of a process make their requests. It lasts as long as the process.

use std::{io, sync::OnceLock, thread};

use tokio::runtime::{Builder, Handle, Runtime};

pub(crate) fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let started = RUNTIME.get_or_init(|| {
        Builder::new_multi_thread().worker_threads(2).thread_name("tickreel-fetch").enable_all().build()
    });
    started.as_ref().map_err(|error| io::Error::other(format!("cannot start a thread: {error}")))
}

/// Blocks until `work` is done. Tokio refuses to block inside a runtime, so such a caller waits on a helper thread.
pub(crate) fn block_on<T: Send>(work: impl Future<Output = io::Result<T>> + Send) -> io::Result<T> {
    let runtime = runtime()?;
    if Handle::try_current().is_err() {
        return runtime.block_on(work);
    }
    thread::scope(|scope| scope.spawn(|| runtime.block_on(work)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
