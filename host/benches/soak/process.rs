//! The parent's handle on a server process.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use crate::{
    Result,
    protocol::{LAUNCH_VARIABLE, Launch, Order, Report, write_line},
};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Dropping it kills it.
pub struct Process {
    child: Child,
    reports: Receiver<Report>,
}

impl Process {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let mut child = Command::new(env::current_exe()?)
            .env(LAUNCH_VARIABLE, serde_json::to_string(launch)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().ok_or("a server has no output")?).split(b'\n');
        let (sender, reports) = mpsc::channel();
        // A kill may tear the last line.
        let mut parsed = lines.map_while(|line| serde_json::from_slice(&line.ok()?).ok());
        thread::spawn(move || parsed.try_for_each(|report| sender.send(report)));
        Ok(Self { child, reports })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn order(&mut self, order: &Order) -> Result {
        Ok(write_line(self.child.stdin.as_mut().ok_or("a server has been stopped")?, order)?)
    }

    /// `None` once it has ended.
    pub fn next_report(&self) -> Result<Option<Report>> {
        match self.reports.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => Err("a server hangs".into()),
            report => Ok(report.ok()),
        }
    }

    /// Has it shut down cleanly.
    pub fn stop(&mut self) {
        self.child.stdin = None;
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) -> Result {
        Ok(self.child.kill()?)
    }

    /// Waits for its end, and says whether that was clean.
    pub fn wait(&mut self) -> Result<bool> {
        Ok(self.child.wait()?.success())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.kill().and_then(|()| self.wait());
    }
}
