//! The peak memory of the real `tickreel verify` and `tickreel cat` on a demo of 1 GiB.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use tickreel_recorder::{Fsync, Header, Recorder, TickRate};
use tickreel_suite::noise;

use crate::Outcome;

const DEMO_BYTES: u64 = 1 << 30;

fn record(path: &Path) -> Outcome {
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(64)));
    let mut recorder = builder.file(path).file_bytes_max(None).fsync(Fsync::Seal).blocking(true).start()?;
    let (world, events) = (recorder.channel("world")?, recorder.channel("events")?);
    for tick in 0..DEMO_BYTES / 7000 {
        recorder.advance(tick, |keyframe| keyframe.put(world, noise(!tick, 400_000)));
        recorder.record(world, noise(tick, 7000));
        (0..8).for_each(|number| recorder.record(events, [number; 12]));
    }
    recorder.finish().wait()?;
    Ok(())
}

fn build_command() -> Result<PathBuf, Box<dyn std::error::Error>> {
    let arguments = ["build", "--quiet", "--release", "-p", "tickreel", "--message-format=json"];
    let output = Command::new(env::var("CARGO")?).args(arguments).stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    executable.ok_or_else(|| "the tickreel command did not build".into())
}

/// The kernel's high-water mark of a running process, in KiB. Only Linux gives it.
fn peak_kib(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()
}

pub fn run() -> Outcome {
    let (command, folder) = (build_command()?, tempfile::tempdir()?);
    let path = folder.path().join("large.reel");
    record(&path)?;
    let size = path.metadata()?.len();
    println!("Peak memory on a demo of {:.2} GiB:", size as f64 / (1u64 << 30) as f64);
    for (state, len, exit_code) in [("sealed", size, 0), ("unfinished", size - 1, 3)] {
        fs::File::options().write(true).open(&path)?.set_len(len)?;
        for arguments in [&["verify"][..], &["cat"], &["cat", "--json"]] {
            let start = Instant::now();
            let mut child = Command::new(&command)
                .args(arguments)
                .arg(&path)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
            let mut peak = None;
            while child.try_wait()?.is_none() {
                peak = peak.max(peak_kib(child.id()));
                thread::sleep(Duration::from_millis(2));
            }
            if child.wait()?.code() != Some(if arguments == ["verify"] { exit_code } else { 0 }) {
                return Err(format!("{arguments:?} failed on the {state} demo").into());
            }
            let peak = peak.map_or("not measured".into(), |kib| format!("{:.1} MiB", kib as f64 / 1024.0));
            println!("  {:10} {state:10} {peak}, {:.1} s", arguments.join(" "), start.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
