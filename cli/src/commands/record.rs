//! `tickreel record`

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use tickreel_host::jsonl::Import;
use tickreel_recorder::{Evidence, Fsync, Header, Notice, Recorder, SecretKey, TickRate, limits};
use tickreel_text::json;

use crate::{
    console,
    failure::{Exit, Failure},
    input::{Event, Input, Stream},
    small_file,
};

/// A chunk that has been open for this long is written out. It is a little over a chunk's second, so that a live game's
/// chunks still close on whole ticks.
const FLUSH_AGE: Duration = Duration::from_millis(1250);

#[derive(clap::Args)]
#[command(after_help = r#"Each line of input is one record, with exactly one of "text", "json" and "base64":
  {"tick":12,"channel":"chat","text":"gg"}"#)]
pub struct Args {
    /// The demo to make; it must not exist
    out: PathBuf,
    /// Read this file instead of standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Ticks per second, like 64, 59.94 or 200/3
    #[arg(long, value_name = "N")]
    tick_rate: TickRate,
    /// The game's name, for the header
    #[arg(long, value_name = "G")]
    game: Option<String>,
    /// The map's name, for the header
    #[arg(long, value_name = "M")]
    map: Option<String>,
    /// When the first tick ran, for importing an earlier match, like 2026-03-01T21:40:05+01:00
    #[arg(long, value_name = "TIME", value_parser = start_time)]
    start_time: Option<SystemTime>,
    /// Sign with this secret key, from `tickreel keygen`
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Give a channel an audience, like team-chat=staff; may repeat
    #[arg(long, value_name = "CHANNEL=LABEL")]
    audience: Vec<String>,
    /// The zstd level, from 1 to 19, or `off` [default: 3]
    #[arg(long, value_name = "LEVEL", value_parser = compression)]
    compression: Option<Compression>,
}

#[derive(Clone, Copy)]
struct Compression(Option<i32>);

fn compression(text: &str) -> Result<Compression, &'static str> {
    if text.eq_ignore_ascii_case("off") {
        return Ok(Compression(None));
    }
    text.parse().map(|level| Compression(Some(level))).map_err(|_| "give a level from 1 to 19, or off")
}

fn start_time(text: &str) -> Result<SystemTime, &'static str> {
    let wanted = "give a date, a time and an offset, like 2026-03-01T21:40:05+01:00 or 2026-03-01T20:40Z";
    let time: Timestamp = text.trim().parse().or(Err(wanted))?;
    let unix_ms = time.as_millisecond().try_into().or(Err("a demo cannot hold a time before 1970"))?;
    Ok(SystemTime::UNIX_EPOCH + Duration::from_millis(unix_ms))
}

/// Why recording stopped before the input ended.
enum Stop {
    Signal,
    /// What is wrong with the line that is being read.
    BadLine(String),
    /// The demo cannot be written. The recorder's result says why.
    OutputFailed,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut import = Import::new(&args.audience).map_err(Failure::usage)?;
    let key = args.key.as_deref().map(|path| small_file::read("--key", path, SecretKey::parse)).transpose()?;
    let input = Input::open(args.input.as_deref())?;
    let (name, is_file) = (input.name().to_owned(), input.is_file());
    let mut stream = input.start_with_progress()?;
    let mut recorder = start_recorder(args, &import, key, is_file)?;
    let stop = pump(&mut stream, &mut import, &mut recorder).err();
    let line = import.line_number();
    import.finish(&mut recorder, console::warn);
    print_notices(&mut recorder);
    let sealed = finish(recorder);
    drop(stream);

    let exit = match &stop {
        Some(Stop::BadLine(cause)) => Failure::usage(format_args!("{name}: line {line}: {cause}")).report(),
        _ => Exit::Success,
    };
    let evidence = sealed.map_err(Failure::usage)?;
    if let Some(stop) = stop {
        let why = if matches!(stop, Stop::Signal) { "stopped by a signal; " } else { "" };
        console::note(format_args!(
            "{why}what came before line {line} is sealed as a valid demo in {}",
            args.out.display()
        ));
    }
    print_evidence(&args.out, &evidence).map(|()| exit)
}

fn start_recorder(args: &Args, import: &Import, key: Option<SecretKey>, from_file: bool) -> Result<Recorder, Failure> {
    let (game, map) = (args.game.as_deref().unwrap_or_default(), args.map.as_deref().unwrap_or_default());
    let mut builder = Recorder::builder(Header::new(game, map, args.tick_rate))
        .file(&args.out)
        .blocking(true)
        .ring_time(Duration::ZERO)
        .file_bytes_max(None)
        .record_bytes_max(limits::RECORD_BYTES)
        // After a power cut, an input file can be converted again and a live match cannot, so only a live one is synced
        // as it goes.
        .fsync(if from_file { Fsync::Seal } else { Fsync::default() });
    if let Some(start) = args.start_time {
        builder = builder.clock(import.clock(start, args.tick_rate));
    }
    if let Some(key) = key {
        builder = builder.key(key);
    }
    if let Some(Compression(level)) = args.compression {
        builder = builder.compression(level);
    }
    builder.start().map_err(Failure::usage)
}

fn pump(stream: &mut Stream, import: &mut Import, recorder: &mut Recorder) -> Result<(), Stop> {
    loop {
        let event = stream.next();
        let Some(block) = event.bytes(import.is_mid_line()) else {
            return match event {
                Event::Signal => Err(Stop::Signal),
                Event::Failed(error) => Err(Stop::BadLine(format!("cannot read it: {error}"))),
                _ => Ok(()),
            };
        };
        import.feed(recorder, block, console::warn).map_err(Stop::BadLine)?;
        recorder.flush_if_older(FLUSH_AGE);
        print_notices(recorder);
        if !recorder.has_file() {
            return Err(Stop::OutputFailed);
        }
    }
}

/// Seals the demo, and says so if the disk stalls meanwhile.
fn finish(recorder: Recorder) -> Result<Evidence, tickreel_recorder::Error> {
    let mut notices = recorder.late_notices();
    let sealing = recorder.finish();
    loop {
        if let Some(result) = sealing.wait_timeout(Duration::from_secs(1)) {
            return result;
        }
        notices.by_ref().filter(|notice| matches!(notice, Notice::FileStalled { .. })).for_each(console::warn);
    }
}

fn print_notices(recorder: &mut Recorder) {
    while let Some(notice) = recorder.next_notice() {
        match notice {
            // Finishing the recorder gives this same error.
            Notice::Failed(_) if !recorder.has_file() => {}
            trouble if trouble.is_trouble() => console::warn(trouble),
            finished_part => console::note(finished_part),
        }
    }
}

fn print_evidence(out: &Path, evidence: &Evidence) -> Result<(), Failure> {
    if let Some(last) = evidence.path().filter(|last| *last != Path::new(&*out.to_string_lossy())) {
        console::warn(format_args!(
            "{}: its index filled up, so the recording is in several parts; the evidence is for the last, {}",
            out.display(),
            last.display()
        ));
    }
    console::print(|out| json::write_escaped(out, &evidence.to_json()).and_then(|()| writeln!(out)))
}
