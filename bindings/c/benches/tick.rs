//! A tick of 32 records from C, through the shared library, against the same from Rust: `cargo bench -p tickreel-c`.
//!
//! It compiles `tick.c` with `cc` and loads it, so that both sides take turns in one process.

use std::{
    env,
    error::Error,
    ffi::{CString, c_char, c_int},
    hint::black_box,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use libloading::Library;
use tickreel_host::{ChannelId, Config, Header, Host, TickRate};
use tickreel_player::Demo;
use tickreel_suite::noise;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const RECORDS_PER_TICK: u64 = 32;
/// One turn is a chunk, so that each includes one handover to the encoder.
const TURN_TICKS: u64 = 64;
const WARM_TURNS: u64 = 100;
const TURNS: u64 = 1000;
/// Stands for the rest of a second, in which the encoder catches up.
const IDLE: Duration = Duration::from_millis(3);

fn main() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let library = build_c_side(scratch.path())?;
    println!("A tick of {RECORDS_PER_TICK} records of 48 bytes, as the median of {TURNS} turns of {TURN_TICKS} ticks:");
    for (polls, what) in [(false, "recording alone"), (true, "with the host's chores on every tick")] {
        let [rust, c] = compare(&library, polls)?;
        println!("  {what}: Rust {rust:.0} ns, C {c:.0} ns, {:.2}x", c / rust);
    }
    Ok(())
}

fn build_c_side(scratch: &Path) -> Outcome<Library> {
    let (source, output) = (Path::new(env!("CARGO_MANIFEST_DIR")), scratch.join("tick.so"));
    // Cargo builds the shared library beside the benchmark.
    let built = env::current_exe()?.with_file_name("");
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-shared", "-fPIC", "-o"]).arg(&output).arg(source.join("benches/tick.c"));
    cc.arg("-I").arg(source.join("include")).arg("-L").arg(&built).arg("-ltickreel_c");
    if !cc.arg(format!("-Wl,-rpath,{}", built.display())).status()?.success() {
        return Err("cc could not compile tick.c".into());
    }
    // SAFETY: neither `tick.c` nor the library runs code when it is loaded.
    Ok(unsafe { Library::new(output) }?)
}

/// The nanoseconds that a tick takes from Rust and from C.
fn compare(library: &Library, polls: bool) -> Outcome<[f64; 2]> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    let noise = noise(1, 1 << 16);
    let mut host = Host::start(Config::default().with_dir(folders[0].path()));
    host.begin(Header::new("bench", "none", TickRate::hz(64)));
    let world = host.channel("world");
    // SAFETY: the types are those of the functions in `tick.c`.
    let (open, c_ticks, close) = unsafe {
        (
            library.get::<unsafe extern "C" fn(*const c_char) -> c_int>(b"bench_open")?,
            library.get::<unsafe extern "C" fn(u64, u64, *const u8, c_int)>(b"bench_ticks")?,
            library.get::<extern "C" fn()>(b"bench_close")?,
        )
    };
    let setting = CString::new(format!("dir={}", folders[1].path().display()))?;
    // SAFETY: the text ends in a NUL byte.
    if unsafe { open(setting.as_ptr()) } != 0 {
        return Err("the C side could not begin its recording".into());
    }

    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..WARM_TURNS + TURNS {
        for (side, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            if side == 0 {
                rust_ticks(&mut host, world, turn * TURN_TICKS, &noise, polls);
            } else {
                // SAFETY: `tick.c` reads within the first 64 KiB of `noise`.
                unsafe { c_ticks(turn * TURN_TICKS, TURN_TICKS, noise.as_ptr(), polls.into()) };
            }
            if turn >= WARM_TURNS {
                times.push(start.elapsed());
            }
            thread::sleep(IDLE);
        }
    }
    host.shut_down();
    close();
    folders.iter().try_for_each(|folder| check_nothing_is_lost(folder.path()))?;
    Ok(times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e9 / TURN_TICKS as f64
    }))
}

#[inline(never)]
fn rust_ticks(host: &mut Host, world: ChannelId, first: u64, noise: &[u8], polls: bool) {
    // A game's records differ in size, so the copy must not be compiled for one.
    let record_bytes = black_box(48);
    for tick in first..first + TURN_TICKS {
        host.advance(tick, |keyframe| keyframe.put(world, &noise[..8192]));
        for number in 0..RECORDS_PER_TICK {
            host.record(world, &noise[((tick * 31 + number * 997) % 60_000) as usize..][..record_bytes]);
        }
        if polls {
            host.tend();
            while host.next_event().is_some() {}
        }
    }
}

/// A side that dropped records would be quick for the wrong reason.
fn check_nothing_is_lost(folder: &Path) -> Outcome {
    let file = folder.join("matches").read_dir()?.next().ok_or("nothing was recorded")??.path();
    let count = Demo::open(file)?.records().flatten().filter(|record| !record.is_keyframe()).count() as u64;
    if count != (WARM_TURNS + TURNS) * TURN_TICKS * RECORDS_PER_TICK {
        return Err(format!("only {count} records reached the demo; run it on an idle machine").into());
    }
    Ok(())
}
