//! Opening a case in an hour's match, beside verifying that match.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant, SystemTime},
};

use rustix::time::{ClockId, clock_gettime};
use tickreel_host::{Activity, CaseOpening, CaseRequest, Config, Folder, Header, Host, PublicKey, TickRate};
use tickreel_player::{Checks, PartSource, verify_match};
use tickreel_recorder::SecretKey;

use crate::{Outcome, percentile};

const HZ: u64 = 64;
const TICKS: u64 = 3600 * HZ;
const PLAYERS: u64 = 16;
const ROUNDS: usize = 7;
const RATIO_MAX: f64 = 1.5;
/// The match starts at 08:00 UTC on 15 January 2027, and the report is of its last minutes.
const START_SECONDS: u64 = 1_800_000_000;
const REPORTED: &str = "@2027-01-15T08:57Z";

/// Records an hour in which every player moves on every tick, and someone chats every five seconds.
fn record(config: Config) {
    let elapsed_ms = Arc::new(AtomicU64::new(0));
    let clock = elapsed_ms.clone();
    let now = move || SystemTime::UNIX_EPOCH + Duration::from_millis(START_SECONDS * 1000 + clock.load(Relaxed));
    let mut host = Host::builder(config).clock(now).blocking(true).start();
    host.begin(Header::new("bench", "yard", TickRate::hz(HZ as u32)));
    let world = host.channel("world");
    for player in 0..PLAYERS {
        host.join(&format!("id-{player}"), &format!("Player {player}"));
    }
    for tick in 0..TICKS {
        elapsed_ms.store(tick * 1000 / HZ, Relaxed);
        let coordinate = |axis: u64| (100.0 * (tick as f32 / (90 + axis) as f32).sin()).to_le_bytes();
        let state: Vec<u8> = (0..3 * PLAYERS).flat_map(coordinate).collect();
        host.advance(tick, |keyframe| keyframe.put(world, &state));
        host.record(world, &state);
        if tick % (5 * HZ) == 0 {
            host.log(Activity::chat("nice shot").by(&format!("id-{}", tick / HZ % PLAYERS)));
        }
    }
    host.shut_down();
}

/// The CPU time and the elapsed time of some work, in milliseconds.
fn times(work: impl FnOnce() -> Outcome) -> Result<[f64; 2], Box<dyn std::error::Error>> {
    let cpu = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime));
    let cpu_before = cpu()?;
    let start = Instant::now();
    work()?;
    Ok([cpu()? - cpu_before, start.elapsed()].map(|time| time.as_secs_f64() * 1e3))
}

/// Prints the medians, and returns the ratio of the CPU times.
fn compare(label: &str, folder: &Folder, demo: &Path, key: PublicKey) -> Result<f64, Box<dyn std::error::Error>> {
    let mut samples: [Vec<f64>; 4] = Default::default();
    for round in 0..ROUNDS {
        let verifying = times(|| Ok(verify_match(&PartSource::find(demo), &Checks::new().public_key(key)).map(drop)?))?;
        let request = CaseRequest::of_player(&format!("{label} {round}"), "player 7", REPORTED.parse()?);
        let opening = times(|| match folder.open_case(&request)? {
            CaseOpening::Opened(_) => Ok(()),
            CaseOpening::Ambiguous(_) => Err("several matches fit".into()),
        })?;
        for (samples, time) in samples.iter_mut().zip([verifying, opening].concat()) {
            samples.push(time);
        }
    }
    let [verify_cpu, verify_elapsed, open_cpu, open_elapsed] = samples.map(|mut samples| percentile(&mut samples, 0.5));
    println!(
        "  {label:8} {:.1} MB: verify {verify_cpu:.0} ms, open {open_cpu:.0} ms of CPU, {:.2}x; {:.2}x in elapsed time",
        demo.metadata()?.len() as f64 / 1e6,
        open_cpu / verify_cpu,
        open_elapsed / verify_elapsed
    );
    Ok(open_cpu / verify_cpu)
}

pub fn run() -> Outcome {
    let temp = tempfile::tempdir()?;
    let key = SecretKey::generate()?;
    fs::write(temp.path().join("key"), key.to_file_text())?;
    let layers = Config::layers().set("dir", temp.path().join("replays")).set("key_file", temp.path().join("key"));
    let config = layers.set("min_free_mib", "0").set("fsync", "seal").set("part_minutes", "off").load()?;
    let folder = Folder::new(&config);
    record(config);
    let demo = folder.path().join(folder.list()?.demos().first().ok_or("no match was recorded")?.path());

    println!("Opening a case by a player's name in an hour of {PLAYERS} players, median of {ROUNDS}:");
    let sealed = compare("sealed", &folder, &demo, key.public_key())?;
    // Without its last hundredth the match has no seal, and must be scanned as a running or crashed one is.
    fs::File::options().write(true).open(&demo)?.set_len(demo.metadata()?.len() / 100 * 99)?;
    let crashed = compare("crashed", &folder, &demo, key.public_key())?;
    if sealed.max(crashed) <= RATIO_MAX {
        Ok(())
    } else {
        Err(format!("opening a case takes over {RATIO_MAX}x").into())
    }
}
