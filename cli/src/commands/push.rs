//! `tickreel push`

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;
use tickreel_remote::{ErrorKind, PushOutcome, Pushed, Pusher};
use tickreel_review::words;

use crate::{
    console,
    failure::{Exit, Failure},
    signal::Signal,
};

/// Between rounds, unless the folder is so large that they would take more than this share of the time.
const INTERVAL: Duration = Duration::from_secs(1);
const WORK_SHARE: u32 = 10;
const REST_MAX: Duration = Duration::from_secs(10);
/// A crashed demo counts as growing for 5 seconds after its last write, and one run should still take it.
const CRASH_WAIT: Duration = Duration::from_millis(5500);

#[derive(clap::Args)]
#[command(after_help = "Credentials, the region and the endpoint come from the usual AWS_* variables.
It exits with 1 if the destination holds other bytes under a name, and with 2 if anything else is not uploaded.")]
pub struct Args {
    /// The folder to upload, with its subfolders
    dir: PathBuf,
    /// s3://BUCKET/PATH, file:///PATH, or a folder's path
    url: String,
    /// Keep running, and upload each demo once it has ended
    #[arg(long)]
    watch: bool,
    /// Write one JSON object for each file, one to a line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    path: String,
    outcome: &'static str,
    url: Option<&'a str>,
    error: Option<String>,
}

/// What has been said of each file, so that a round does not say it again.
struct Teller {
    json: bool,
    told: HashMap<PathBuf, PushOutcome>,
    counts: [u64; 2],
    exit: Exit,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let pusher = Pusher::new(&args.dir, &args.url).map_err(Failure::usage)?;
    let teller = Teller { json: args.json, told: HashMap::new(), counts: [0; 2], exit: Exit::Success };
    let hold = format!("in a host's folder, what is not uploaded stays held as {}", pusher.hold_name());
    if args.watch {
        console::note(format_args!("pushing {} to {}; {hold}", args.dir.display(), args.url));
        return watch(Arc::new(pusher), teller);
    }
    let exit = once(args, &pusher, teller).unwrap_or_else(Failure::report);
    if exit != Exit::Success {
        console::note(format_args!("{hold}; to give up on this URL, `tickreel release` that"));
    }
    Ok(exit)
}

fn once(args: &Args, pusher: &Pusher, mut teller: Teller) -> Result<Exit, Failure> {
    pusher.hold().unwrap_or_else(console::warn);
    let (start, mut growing) = (Instant::now(), HashMap::<PathBuf, u64>::new());
    pusher
        .push(|file| match file.outcome() {
            PushOutcome::Live => _ = growing.insert(file.path().into(), size(file.path())),
            _ => teller.tell(file),
        })
        .map_err(Failure::usage)?;
    if !growing.is_empty() {
        while start.elapsed() < CRASH_WAIT && growing.iter().any(|(path, was)| size(path) == *was) {
            thread::sleep(Duration::from_millis(100));
        }
        pusher.push(|file| teller.tell(file)).map_err(Failure::usage)?;
    }
    if !args.json {
        let [uploaded, present] = teller.counts;
        console::print_lines(&[format!("{} uploaded, {present} there already", words::count(uploaded, "file"))])?;
    }
    Ok(teller.exit)
}

fn size(path: &std::path::Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

/// An upload that a signal cuts off is simply made again, so the threads are not waited for.
fn watch(pusher: Arc<Pusher>, mut teller: Teller) -> Result<Exit, Failure> {
    let signal = Signal::catch()?;
    pusher.hold().unwrap_or_else(console::warn);
    let holder = pusher.clone();
    // Apart from the uploads, which an outage can hold up for minutes.
    let holding = repeat(move || holder.hold())?;
    let pushing = repeat(move || pusher.push(|file| teller.tell(file)))?;
    while !signal.comes_within(INTERVAL) {
        if holding.is_finished() || pushing.is_finished() {
            return Err(Failure::usage("a thread has died"));
        }
    }
    Ok(Exit::Success)
}

fn repeat(
    mut round: impl FnMut() -> Result<(), tickreel_remote::Error> + Send + 'static,
) -> Result<thread::JoinHandle<()>, Failure> {
    let work = move || {
        let mut trouble = None;
        loop {
            let (start, now) = (Instant::now(), round().err());
            now.iter().filter(|_| now != trouble).for_each(console::warn);
            trouble = now;
            thread::sleep((start.elapsed() * WORK_SHARE).clamp(INTERVAL, REST_MAX));
        }
    };
    thread::Builder::new().spawn(work).map_err(|error| Failure::usage(format_args!("cannot start a thread: {error}")))
}

impl Teller {
    fn tell(&mut self, file: &Pushed) {
        let (path, url, outcome) = (file.path().display(), file.url(), file.outcome());
        if url.is_some() {
            self.told.remove(file.path());
        } else if self.told.insert(file.path().into(), outcome.clone()).as_ref() == Some(outcome) {
            return;
        }
        let (name, words, error) = match outcome {
            PushOutcome::Uploaded => ("uploaded", Some(format!("{path} -> {}", url.unwrap_or_default())), None),
            PushOutcome::Present => ("present", None, None),
            PushOutcome::Live => ("live", Some(format!("{path} is still being written")), None),
            PushOutcome::Failed(error) => ("failed", None, Some(error)),
            _ => ("not_a_demo", Some(format!("{path} is no demo, and is left out")), None),
        };
        self.counts[0] += u64::from(*outcome == PushOutcome::Uploaded);
        self.counts[1] += u64::from(*outcome == PushOutcome::Present);
        if let Some(error) = error {
            console::note(format_args!("error: {path}: {error}"));
            let is_conflict = error.kind() == ErrorKind::Conflict || self.exit == Exit::Rejected;
            self.exit = if is_conflict { Exit::Rejected } else { Exit::Unusable };
        }
        let line = Line { path: path.to_string(), outcome: name, url, error: error.map(ToString::to_string) };
        // Uploading matters more than telling of it.
        let _ = if self.json { console::print_json(&line) } else { console::print_lines(words.as_slice()) };
    }
}
