//! Runs the real `tickreel` command, and measures it.

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

pub struct Cost {
    pub seconds: f64,
    peak_kib: Option<u64>,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let peak = self.peak_kib.map_or("not measured".into(), |kib| format!("{:5.1} MiB", kib as f64 / 1024.0));
        write!(f, "{peak}, {:6.3} s", self.seconds)
    }
}

pub fn build() -> Result<PathBuf, Box<dyn std::error::Error>> {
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

/// Runs it in `folder`, with arguments that are split at spaces. Another exit code is an error.
pub fn measure(command: &Path, folder: &Path, line: &str, code: i32) -> Result<Cost, Box<dyn std::error::Error>> {
    let (start, mut peak) = (Instant::now(), None);
    let mut child = Command::new(command)
        .args(line.split(' '))
        .current_dir(folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    while child.try_wait()?.is_none() {
        peak = peak.max(peak_kib(child.id()));
        thread::sleep(Duration::from_millis(1));
    }
    match child.wait()? {
        status if status.code() == Some(code) => Ok(Cost { seconds: start.elapsed().as_secs_f64(), peak_kib: peak }),
        status => Err(format!("`tickreel {line}` has ended with {status}").into()),
    }
}
