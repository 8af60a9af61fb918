//! The process that holds the recordings.

use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use tickreel_player::Demo;
use tickreel_recorder::{ChannelId, Recorder};
use tickreel_suite::{Trace, shapes};

use crate::{
    Outcome,
    contender::Reel,
    input::{self, Tick},
    measure::cpu_seconds,
};

pub const RECORDINGS: usize = 500;
pub const PLAYERS: u16 = 16;
pub const HZ: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Playing,
    /// Ticks go on, with no records and an empty keyframe when one is due.
    Ticking,
    /// No call is made at all.
    Still,
}

impl Load {
    pub const ALL: [Self; 3] = [Self::Playing, Self::Ticking, Self::Still];

    pub fn name(self) -> &'static str {
        match self {
            Self::Playing => "playing",
            Self::Ticking => "idle and ticking",
            Self::Still => "idle and not ticking",
        }
    }

    /// How long it is measured.
    pub fn seconds(self) -> usize {
        match self {
            Self::Playing => 25,
            Self::Ticking => 10,
            Self::Still => 5,
        }
    }

    /// The ticks over which the recordings start, and those after which the measuring does. Matches on a real host
    /// do not all reach a keyframe together, so playing ones start over one keyframe interval.
    fn stagger_and_warm_ticks(self) -> (usize, usize) {
        if self == Self::Playing { (10 * HZ, 10 * HZ) } else { (HZ, 3 * HZ) }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    pub records_lost: u64,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub lag_seconds_max: f64,
    pub bytes_beside_rings: usize,
    pub ring_bytes: usize,
}

struct Server {
    recorder: Recorder,
    channels: Vec<ChannelId>,
    path: PathBuf,
    /// The host's tick on which its match begins.
    first_tick: usize,
}

impl Server {
    fn start(trace: &Trace, path: PathBuf, first_tick: usize) -> Outcome<Self> {
        let mut recorder = trace.recorder().blocking(false).file(&path).start()?;
        Ok(Self { channels: Reel::declare(&mut recorder, trace)?, recorder, path, first_tick })
    }

    fn tick(&mut self, load: Load, host_tick: usize, ticks: &[Tick]) {
        let Some(tick) = host_tick.checked_sub(self.first_tick) else { return };
        if load == Load::Playing || tick < HZ {
            Reel::feed(&mut self.recorder, &self.channels, &ticks[tick]);
        } else if load == Load::Ticking {
            self.recorder.advance(tick as u64, |keyframe| keyframe.put(self.channels[0], []));
        } else if tick == HZ {
            self.recorder.flush();
        }
    }
}

pub fn run(load: Load) -> Outcome<Usage> {
    let (stagger_ticks, warm_ticks) = load.stagger_and_warm_ticks();
    let end_tick = warm_ticks + load.seconds() * HZ;
    let trace = shapes::snapshots(PLAYERS, (end_tick / HZ) as u64);
    let (ticks, folder) = (input::ticks(&trace), tempfile::tempdir()?);
    let baseline_bytes = resident_bytes()?;
    let start_server =
        |n| Server::start(&trace, folder.path().join(format!("{n}.reel")), n * stagger_ticks / RECORDINGS);
    let mut servers = (0..RECORDINGS).map(start_server).collect::<Outcome<Vec<_>>>()?;

    let mut usage = Usage::default();
    let start = Instant::now();
    let due = |tick: usize| start + Duration::from_secs(tick as u64) / HZ as u32;
    let mut cpu_start = 0.0;
    // With nothing to tick, waking would be all that is measured.
    let is_run = |tick: &usize| load != Load::Still || *tick <= warm_ticks || *tick == end_tick;
    for tick in (0..=end_tick).filter(is_run) {
        thread::sleep(due(tick).saturating_duration_since(Instant::now()));
        usage.lag_seconds_max = usage.lag_seconds_max.max(due(tick).elapsed().as_secs_f64());
        if tick == warm_ticks {
            cpu_start = cpu_seconds();
        }
        if tick < end_tick {
            servers.iter_mut().for_each(|server| server.tick(load, tick, &ticks));
        }
        if tick % HZ == 0 {
            usage.ring_bytes = servers.iter().map(|server| server.recorder.stats().ring_bytes()).sum();
            let beside_rings = resident_bytes()?.saturating_sub(baseline_bytes + usage.ring_bytes);
            usage.bytes_beside_rings = usage.bytes_beside_rings.max(beside_rings);
        }
    }
    (usage.wall_seconds, usage.cpu_seconds) = (due(warm_ticks).elapsed().as_secs_f64(), cpu_seconds() - cpu_start);
    usage.records_lost = finish(servers)?;
    Ok(usage)
}

/// Seals every file, and counts the records that the game gave and the files do not hold.
fn finish(servers: Vec<Server>) -> Outcome<u64> {
    let ending = servers.into_iter().map(|server| (server.recorder.stats(), server.path, server.recorder.finish()));
    let mut lost = 0;
    for (stats, path, sealed) in ending.collect::<Vec<_>>() {
        sealed.wait()?;
        let mut stored = 0;
        for record in Demo::open_file(path)?.records() {
            stored += u64::from(!record?.is_keyframe());
        }
        lost += stats.records_lost().max(stats.records().abs_diff(stored));
    }
    Ok(lost)
}

fn resident_bytes() -> Outcome<usize> {
    let status = fs::read_to_string("/proc/self/status").map_err(|_| "measuring memory needs Linux's /proc")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(kib.ok_or("the kernel gives no VmRSS")?.parse::<usize>()? * 1024)
}
