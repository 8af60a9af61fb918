//! Runs a recorder that has no threads: the same encoder and writers, called in turn by the recorder's owner.

use std::{fmt, sync::Arc, time::Duration};

use crate::{
    encoder::Encoder,
    mode::Mode,
    queue::Taken,
    shared::Shared,
    writer::{Progress, Writer},
};

/// Does the work of a recorder that has no threads. It comes from
/// [`RecorderBuilder::start_without_threads`](crate::RecorderBuilder::start_without_threads).
///
/// After the recorder is finished or dropped, go on calling [`run`](Self::run) until
/// [`is_finished`](Self::is_finished). Dropping the pump before that fails the open files, and leaves them unsealed.
///
/// ```
/// use tickreel_recorder::{Header, Recorder, TickRate};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("match.reel");
/// let rate = TickRate::hz(64);
/// let builder = Recorder::builder(Header::new("arena", "dm_box", rate)).file(path);
/// let (mut recorder, mut pump) = builder.start_without_threads()?;
/// let world = recorder.channel("world")?;
/// for tick in 0..640 {
///     pump.run(rate.duration_of(tick));
///     recorder.advance(tick, |keyframe| keyframe.put(world, b"the whole state"));
///     recorder.record(world, b"what changed");
/// }
/// let evidence = recorder.finish();
/// while !pump.is_finished() {
///     pump.run(rate.duration_of(640));
/// }
/// assert_eq!(evidence.wait()?.ticks(), Some(0..=639));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a recorder without threads writes nothing unless its pump is run"]
pub struct Pump {
    shared: Arc<Shared>,
    /// The time that the first run was given.
    origin: Option<Duration>,
    /// `None` once the recording has ended and every chunk is encoded.
    encoder: Option<Encoder>,
    /// The open files, oldest first, so that a match's earlier part is sealed before the part that waits for it.
    writers: Vec<PumpedWriter>,
}

struct PumpedWriter {
    writer: Writer,
    progress: Progress,
}

impl Pump {
    pub(crate) fn new(encoder: Encoder) -> Self {
        Self { shared: encoder.shared.clone(), origin: None, encoder: Some(encoder), writers: Vec::new() }
    }

    /// Tells the recorder the time, encodes the chunks that it has closed, and writes all that the storage takes now.
    ///
    /// `now` is a steady time since any fixed origin. It is the recorder's only steady clock until the next run, and a
    /// time before an earlier one counts as that earlier one.
    ///
    /// A call to the [`Storage`](crate::Storage) that gives [`WouldBlock`](std::io::ErrorKind::WouldBlock) is made
    /// again in the next run. Other files go on meanwhile.
    pub fn run(&mut self, now: Duration) {
        if let Mode::Pumped { told } = &self.shared.mode {
            told.set(told.get().max(now.saturating_sub(*self.origin.get_or_insert(now))));
        }
        self.shared.pauses.look(self.shared.mode.now());
        self.run_writers(|_| true);
        // Each batch is written before the next is encoded, or a long wait between two runs would overflow the files'
        // queues on a healthy storage.
        while let Some(encoder) = &mut self.encoder {
            let taken = encoder.take_batch();
            let new_writers = encoder.take_new_writers().into_iter();
            self.writers.extend(new_writers.map(|writer| PumpedWriter { writer, progress: Progress::Waiting }));
            if matches!(taken, Taken::Closed) {
                self.encoder = None;
            }
            self.run_writers(|progress| progress != Progress::Blocked);
            if matches!(taken, Taken::Empty) {
                break;
            }
        }
        self.shared.report_stalls();
    }

    /// Whether all work is done: the recorder is finished or dropped, and every file is closed.
    pub fn is_finished(&self) -> bool {
        self.encoder.is_none() && self.writers.is_empty()
    }

    /// Runs the writers whose last progress is `wanted`, and drops those that have closed their files.
    fn run_writers(&mut self, wanted: impl Fn(Progress) -> bool) {
        self.writers.retain_mut(|pumped| {
            if wanted(pumped.progress) {
                pumped.progress = pumped.writer.run();
            }
            pumped.progress != Progress::Closed
        });
    }
}

impl fmt::Debug for Pump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pump").field("is_finished", &self.is_finished()).finish_non_exhaustive()
    }
}
