//! Holds input that comes faster than real time back to the encoder's pace. The encoder never waits for the disk.

use std::{
    thread,
    time::{Duration, Instant},
};

use tickreel_host::{ChannelId, ChannelSpec, Config, Host, Keyframe, Mark};

use crate::{jsonl::Sink, settings};

/// Well under the number that the recorder's queue has places for.
const QUEUED_CHUNKS_MAX: usize = 256;
/// An encoder that finishes no chunk in this time is not waited for until it has caught up.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Paced {
    pub host: Host,
    queued_bytes_max: usize,
    has_given_up: bool,
}

impl Paced {
    pub fn start(config: Config) -> Self {
        let queued_bytes_max = (settings::number(&config, "queue_mib") * f64::from(1 << 20) / 2.0) as usize;
        Self { host: Host::start(config), queued_bytes_max, has_given_up: false }
    }

    /// The host, once it has room for another chunk.
    pub fn ready(&mut self) -> &mut Host {
        let mut seen = None;
        while let Some(backlog) = self.backlog() {
            let since = seen.filter(|(before, _)| *before == backlog).map_or_else(Instant::now, |(_, since)| since);
            if self.has_given_up || since.elapsed() >= PATIENCE {
                self.has_given_up = true;
                return &mut self.host;
            }
            seen = Some((backlog, since));
            thread::sleep(Duration::from_micros(500));
        }
        self.has_given_up = false;
        &mut self.host
    }

    /// The bytes that wait for the encoder, if it is behind.
    fn backlog(&self) -> Option<usize> {
        let stats = self.host.recorder()?.stats();
        (stats.queued_bytes() > self.queued_bytes_max || stats.queued_chunks() > QUEUED_CHUNKS_MAX)
            .then(|| stats.queued_bytes())
    }
}

impl Sink for Paced {
    const TAKES_RESTARTS: bool = true;

    fn channel(&mut self, spec: ChannelSpec) -> Result<ChannelId, String> {
        // The recorder says what is wrong with a channel, where the host would note its records as lost.
        self.host.recorder_mut().ok_or("nothing is being recorded")?.channel(spec).map_err(|error| error.to_string())
    }

    fn new_keyframe(&mut self) -> Keyframe {
        self.host.new_keyframe()
    }

    fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        self.ready().advance_with(tick, keyframe);
    }

    fn record(&mut self, channel: ChannelId, payload: &[u8]) {
        self.ready().record(channel, payload);
    }

    fn mark(&mut self, mark: &Mark) {
        self.ready().mark(mark);
    }
}
