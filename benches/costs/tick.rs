//! Allocations and system calls on the tick thread, once it is warm.

use std::{
    env, fs,
    hint::{black_box, spin_loop},
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use tickreel_recorder::{ChannelId, ChannelSpec, Header, Recorder, TickRate};
use tickreel_suite::noise;

use crate::{Outcome, percentile};

/// The argument with which the benchmark runs itself under `strace`.
pub const TRACED: &str = "traced-ticks";
/// Looking this path up marks both ends of the measured ticks in the trace.
const FENCE: &str = "tickreel-fence";
const HZ: u64 = 64;
const RECORDS_PER_TICK: u64 = 32;
const IDLE: Duration = Duration::from_micros(250);
const WARM_TICKS: u64 = 60 * HZ;
const TICKS: u64 = 600 * HZ;

struct Server {
    recorder: Recorder,
    channels: [ChannelId; 2],
    bytes: Vec<u8>,
    tick: u64,
    _folder: tempfile::TempDir,
}

impl Server {
    fn warm() -> Result<Self, Box<dyn std::error::Error>> {
        let folder = tempfile::tempdir()?;
        let header = Header::new("bench", "none", TickRate::hz(HZ as u32));
        let mut recorder = Recorder::builder(header).file(folder.path().join("match.reel")).start()?;
        let channels = [recorder.channel("world")?, recorder.channel(ChannelSpec::msgpack("events"))?];
        let mut server = Self { recorder, channels, bytes: noise(1, 1 << 16), tick: 0, _folder: folder };
        for _ in 0..WARM_TICKS {
            server.tick();
            idle();
        }
        Ok(server)
    }

    fn tick(&mut self) {
        let [world, events] = self.channels;
        self.recorder.advance(self.tick, |keyframe| keyframe.put(world, &self.bytes[..8192]));
        for number in 1..RECORDS_PER_TICK {
            self.recorder.record(world, &self.bytes[((self.tick * 31 + number * 997) % 60_000) as usize..][..48]);
        }
        self.recorder.record_value(events, &(self.tick, "shot"));
        black_box(self.recorder.next_notice());
        self.tick += 1;
    }
}

/// Stands for the rest of a real tick, in which the encoder catches up. It spins, since sleeping is a system call.
fn idle() {
    let start = Instant::now();
    while start.elapsed() < IDLE {
        spin_loop();
    }
}

pub fn run() -> Outcome {
    let mut server = Server::warm()?;
    let mut micros = Vec::with_capacity(TICKS as usize);
    let allocations = allocation_counter::measure(|| {
        for _ in 0..TICKS {
            let start = Instant::now();
            server.tick();
            micros.push(start.elapsed().as_secs_f64() * 1e6);
            idle();
        }
    });
    println!("Tick thread, over {} records in {} chunks, keyframes included:", TICKS * RECORDS_PER_TICK, TICKS / HZ);
    println!("  allocations   {}", allocations.count_total);
    match system_calls() {
        Ok(calls) => {
            let futex = calls.iter().filter(|call| call.starts_with("futex(") && call.contains("FUTEX_WAKE")).count();
            println!("  system calls  {}, of which {futex} wake the encoder", calls.len());
        }
        Err(error) => println!("  system calls  not counted, since strace could not run: {error}"),
    }
    let (median, slow) = (percentile(&mut micros, 0.5), percentile(&mut micros, 0.99));
    println!("  a tick of {RECORDS_PER_TICK} records: p50 {median:.2} µs, p99 {slow:.2} µs");
    Ok(())
}

/// Without `-f`, `strace` follows only the main thread, which is the one that ticks.
fn system_calls() -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let log = tempfile::NamedTempFile::new()?;
    let status = Command::new("strace").arg("-o").arg(log.path()).arg(env::current_exe()?).arg(TRACED).status()?;
    let text = fs::read_to_string(log.path())?;
    let lines: Vec<&str> = text.lines().collect();
    match lines.split(|line| line.contains(FENCE)).collect::<Vec<_>>()[..] {
        [_, measured, _] if status.success() => Ok(measured.iter().map(|line| line.to_string()).collect()),
        _ => Err("its log does not show the measured ticks".into()),
    }
}

pub fn run_traced() -> Outcome {
    let mut server = Server::warm()?;
    black_box(Path::new(FENCE).exists());
    for _ in 0..TICKS {
        server.tick();
        idle();
    }
    black_box(Path::new(FENCE).exists());
    Ok(())
}
