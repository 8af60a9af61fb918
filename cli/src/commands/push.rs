//! `tickreel push`

mod reporting;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;
use tickreel_files::Access;
use tickreel_host::archive::Original;
use tickreel_remote::{ErrorKind, PushOutcome, Pushed, Pusher};
use tickreel_review::words;

use self::reporting::ReportingPusher;
use crate::{
    console,
    failure::{Exit, Failure},
    output,
    signal::Signal,
};

/// The shortest pause between rounds of `--watch`.
const PAUSE_MIN: Duration = Duration::from_secs(1);
/// A pause is this many times as long as the round before it, so that a large folder does not keep the machine busy.
const PAUSE_FACTOR: u32 = 10;
const PAUSE_MAX: Duration = Duration::from_secs(10);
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

/// Prints each file's outcome, and keeps the totals and the exit code.
struct Reporter {
    json: bool,
    /// The last outcome of each file that is not in the store, so that the next round does not print it again.
    reported: HashMap<PathBuf, PushOutcome>,
    uploaded: u64,
    present: u64,
    /// Whether the warning about a destination that ignores permissions has been given.
    has_warned: bool,
    exit: Exit,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let pusher = Pusher::new(&args.dir, &args.url).map_err(Failure::usage)?;
    let reporter = Reporter {
        json: args.json,
        reported: HashMap::new(),
        uploaded: 0,
        present: 0,
        has_warned: false,
        exit: Exit::Success,
    };
    let hold = format!("in a host's folder, what is not uploaded stays held as {}", pusher.hold_name());
    let pusher = ReportingPusher::start(pusher, &args.dir, args.watch)?;
    if args.watch {
        console::note(format_args!("pushing {} to {}; {hold}", args.dir.display(), args.url));
        return watch(Arc::new(pusher), reporter);
    }
    let exit = once(args, &pusher, reporter).unwrap_or_else(Failure::report);
    pusher.finish();
    if exit != Exit::Success {
        console::note(format_args!("{hold}; to give up on this URL, `tickreel release` that"));
    }
    Ok(exit)
}

fn once(args: &Args, pusher: &ReportingPusher, mut reporter: Reporter) -> Result<Exit, Failure> {
    pusher.hold().unwrap_or_else(console::warn);
    let (start, mut growing) = (Instant::now(), HashMap::<PathBuf, u64>::new());
    pusher
        .push(|file| match file.outcome() {
            PushOutcome::Live => _ = growing.insert(file.path().into(), size(file.path())),
            _ => reporter.report(file),
        })
        .map_err(Failure::usage)?;
    if !growing.is_empty() {
        while start.elapsed() < CRASH_WAIT && growing.iter().any(|(path, was)| size(path) == *was) {
            thread::sleep(Duration::from_millis(100));
        }
        pusher.push(|file| reporter.report(file)).map_err(Failure::usage)?;
    }
    if !args.json {
        let Reporter { uploaded, present, .. } = reporter;
        let mut summary = format!("{} uploaded, {present} there already", words::count(uploaded, "file"));
        if reporter.exit == Exit::Success && Original::at(&args.dir).is_some_and(|it| it.journal_path().exists()) {
            summary += "; the journal and holds are up to date";
        }
        console::print_lines(&[summary])?;
    }
    Ok(reporter.exit)
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

/// Whether `copy` is a local file that is more readable than its original.
fn is_exposed(original: &Path, copy: &Path) -> bool {
    let is_exposed =
        copy.metadata().is_ok_and(|file| file.is_file() && Access::of_copy(original, copy).is_exceeded_by(&file));
    // Retention may have deleted the original since it was uploaded, which leaves nothing to compare with.
    is_exposed && original.exists()
}

/// Holds and pushes until a signal comes. The threads are not waited for: an upload that is cut off is made again by
/// the next run.
fn watch(pusher: Arc<ReportingPusher>, mut reporter: Reporter) -> Result<Exit, Failure> {
    let signal = Signal::catch()?;
    pusher.hold().unwrap_or_else(console::warn);
    let (holder, uploader) = (pusher.clone(), pusher.clone());
    // Holding has its own thread, since an outage can hold the uploads up for minutes.
    let holding = repeat(move || holder.hold())?;
    let pushing = repeat(move || uploader.push(|file| reporter.report(file)))?;
    while !signal.comes_within(PAUSE_MIN) {
        if holding.is_finished() || pushing.is_finished() {
            return Err(Failure::usage("a thread has died"));
        }
    }
    pusher.end();
    Ok(Exit::Success)
}

/// Runs `round` again and again on a new thread. An error is printed unless the round before had the same one.
fn repeat(
    mut round: impl FnMut() -> Result<(), tickreel_remote::Error> + Send + 'static,
) -> Result<thread::JoinHandle<()>, Failure> {
    let work = move || {
        let mut last_outcome = Ok(());
        loop {
            let start = Instant::now();
            let outcome = round();
            if let Err(error) = &outcome
                && outcome != last_outcome
            {
                console::warn(error);
            }
            last_outcome = outcome;
            thread::sleep((start.elapsed() * PAUSE_FACTOR).clamp(PAUSE_MIN, PAUSE_MAX));
        }
    };
    thread::Builder::new().spawn(work).map_err(Failure::thread)
}

impl Reporter {
    fn report(&mut self, file: &Pushed) {
        let (path, url, outcome) = (file.path().display(), file.url(), file.outcome());
        if url.is_some() {
            self.reported.remove(file.path());
        } else if self.reported.insert(file.path().into(), outcome.clone()).as_ref() == Some(outcome) {
            return;
        }
        let (name, words, error) = match outcome {
            PushOutcome::Uploaded => ("uploaded", Some(format!("{path} -> {}", url.unwrap_or_default())), None),
            PushOutcome::Present => ("present", None, None),
            PushOutcome::Live => ("live", Some(format!("{path} is still being written")), None),
            PushOutcome::Failed(error) => ("failed", None, Some(error)),
            _ => ("not_a_demo", Some(format!("{path} is no demo, and is left out")), None),
        };
        if let Some(copy) = url.map(Path::new).filter(|_| *outcome == PushOutcome::Uploaded && !self.has_warned)
            && is_exposed(file.path(), copy)
        {
            output::warn_of_exposure(copy);
            self.has_warned = true;
        }
        self.uploaded += u64::from(*outcome == PushOutcome::Uploaded);
        self.present += u64::from(*outcome == PushOutcome::Present);
        if let Some(error) = error {
            console::note(format_args!("error: {path}: {error}"));
            let is_conflict = error.kind() == ErrorKind::Conflict || self.exit == Exit::Rejected;
            self.exit = if is_conflict { Exit::Rejected } else { Exit::Unusable };
        }
        let line = Line { path: path.to_string(), outcome: name, url, error: error.map(ToString::to_string) };
        // A failure to print is ignored, so that it does not stop the uploads.
        let _ = if self.json { console::print_json(&line) } else { console::print_lines(words.as_slice()) };
    }
}
