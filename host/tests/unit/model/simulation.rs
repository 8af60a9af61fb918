//! Runs a host's background work on the test's thread, in made-up time.

use std::{
    io,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use crossbeam_channel::Receiver;
use tickreel_recorder::{Pump, Recorder, RecorderBuilder};

use super::{
    disk::{Calls, Health, SimulatedDisk},
    retention::Retention,
};
use crate::{keeper::Worker, runtime::Runtime, status::Heartbeat};

/// The time that passes in each step of a wait.
const WAIT_STEP: Duration = Duration::from_millis(100);

pub struct Simulation {
    millis: AtomicU64,
    disk: SimulatedDisk,
    retention: Retention,
    pumps: Mutex<Vec<Pump>>,
    /// The keeper, and when its next turn is due if no work comes.
    keeper: Mutex<Option<(Worker, Duration)>>,
}

impl Simulation {
    pub fn new(disk: SimulatedDisk, retention: Retention) -> Self {
        Self { millis: 0.into(), disk, retention, pumps: Mutex::default(), keeper: Mutex::default() }
    }

    pub fn pass(&self, time: Duration) {
        self.millis.fetch_add(time.as_millis() as u64, SeqCst);
    }

    pub fn run_recorders(&self) {
        self.pumps.lock().unwrap().retain_mut(|pump| {
            pump.run(self.now());
            !pump.is_finished()
        });
    }

    pub fn run_keeper(&self) {
        if self.disk.state().health == Health::Stalled(Calls::All) {
            return;
        }
        let mut keeper = self.keeper.lock().unwrap();
        let Some((worker, due)) = &mut *keeper else { return };
        if self.now() >= *due || worker.wait_for_work(Duration::ZERO) {
            match self.retention.watch(&self.disk, || worker.turn()) {
                Some(rest) => *due = self.now() + rest,
                None => *keeper = None,
            }
        }
    }
}

impl Runtime for Simulation {
    fn now(&self) -> Duration {
        Duration::from_millis(self.millis.load(SeqCst))
    }

    fn start_recorder(&self, builder: RecorderBuilder) -> Result<Recorder, tickreel_recorder::Error> {
        let (recorder, pump) = builder.start_without_threads()?;
        self.pumps.lock().unwrap().push(pump);
        Ok(recorder)
    }

    fn start_keeper(&self, worker: Worker) -> io::Result<()> {
        *self.keeper.lock().unwrap() = Some((worker, Duration::ZERO));
        Ok(())
    }

    /// The heartbeat only reads the host's figures, so the model leaves it out.
    fn start_heartbeat(&self, _heartbeat: Heartbeat) -> io::Result<()> {
        Ok(())
    }

    fn wait(&self, signal: &Receiver<()>, timeout: Duration) -> bool {
        let deadline = self.now() + timeout;
        loop {
            self.pass(WAIT_STEP);
            // A host that is dropped by a failed check shuts down, which must not hide that check's message.
            if std::thread::panicking() {
                return false;
            }
            self.run_recorders();
            self.run_keeper();
            if signal.try_recv().is_ok() {
                return true;
            }
            if self.now() >= deadline {
                return false;
            }
        }
    }

    /// The process ends, and with it whatever still waits for the disk.
    fn join(&self, _timeout: Duration) -> bool {
        if !std::thread::panicking() {
            self.pumps.lock().unwrap().clear();
            *self.keeper.lock().unwrap() = None;
        }
        true
    }
}
