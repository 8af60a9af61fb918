//! The progress bar. There is one terminal, so there is one bar, and messages can step around it from anywhere.

use std::{
    io::{self, IsTerminal},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is over sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);

static CURRENT: Mutex<Option<(ProgressBar, Instant)>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<(ProgressBar, Instant)>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, [`reach`] moves a bar on standard error, if that is a terminal. Drop it before printing results.
#[must_use]
pub struct Progress(());

impl Progress {
    /// Without a total there is a count and no bar.
    pub fn start(doing: &'static str, total_bytes: Option<u64>) -> Self {
        if io::stderr().is_terminal() {
            let template = match total_bytes {
                Some(_) => "{prefix} [{wide_bar}] {bytes} of {total_bytes}, {eta} left",
                None => "{prefix}: {bytes} in {elapsed}",
            };
            let style = ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ");
            let bar = ProgressBar::with_draw_target(total_bytes, ProgressDrawTarget::hidden());
            *current() = Some((bar.with_style(style).with_prefix(doing), Instant::now()));
        }
        Self(())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((bar, _)) = current().take() {
            bar.finish_and_clear();
        }
    }
}

/// The work has come this far.
pub fn reach(bytes: u64) {
    if let Some((bar, started)) = &*current() {
        if bar.is_hidden() && started.elapsed() >= DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr_with_hz(10));
        }
        bar.set_position(bytes);
    }
}

/// Takes the bar off the screen while `write` writes there.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match &*current() {
        Some((bar, _)) => bar.suspend(write),
        None => write(),
    }
}
