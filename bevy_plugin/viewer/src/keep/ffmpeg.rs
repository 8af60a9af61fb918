//! Finds out what the user's ffmpeg can do, and runs it. No shell is involved.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use bevy::math::UVec2;
use tickreel_files::has_extension;

/// How often to check whether ffmpeg has exited.
pub(super) const POLL_EVERY: Duration = Duration::from_millis(5);
/// Listing the encoders is instant, but a first start may have to wait for a virus scanner.
const LISTING_TIME_MAX: Duration = Duration::from_secs(30);
/// How long the rest of its output may take once ffmpeg has exited. A program that it started may hold the pipe open.
const LAST_WORDS_TIME_MAX: Duration = Duration::from_secs(1);
/// Only this much of the end of an output is kept. The list of encoders has about 20 kB.
const OUTPUT_BYTES_MAX: usize = 256 << 10;
const ERROR_LINES_MAX: usize = 3;

/// The encoders to try, best first, with options for a picture that looks like the screen.
type Encoders = &'static [(&'static str, &'static str)];
const FOR_MP4: Encoders = &[("libx264", "-preset veryfast -crf 18"), ("libopenh264", "-b:v 12M"), ("mpeg4", "-q:v 2")];
const FOR_WEBM: Encoders = &[("libvpx-vp9", "-crf 24 -b:v 0 -cpu-used 4"), ("libvpx", "-crf 8 -b:v 12M")];

const HOW_TO_GET: &str = if cfg!(windows) {
    "Install it with `winget install ffmpeg`, then start this program again"
} else if cfg!(target_os = "macos") {
    "Install it with `brew install ffmpeg`"
} else {
    "Install your system's package, as with `sudo apt install ffmpeg`"
};

/// An ffmpeg that starts, and has an encoder for a kind of file.
pub(crate) struct Ffmpeg {
    program: PathBuf,
    encoder: (&'static str, &'static str),
    /// The options that choose the container, which the temporary file's name does not tell.
    container: &'static str,
}

impl Ffmpeg {
    /// Asks `program`, or else the ffmpeg on the `PATH`, for an encoder that suits a file with this name.
    pub(super) fn find(program: Option<&Path>, name: &Path, is_cancelled: impl Fn() -> bool) -> Result<Self, String> {
        let program = program.unwrap_or(Path::new("ffmpeg"));
        let (container, encoders) = match () {
            _ if has_extension(name, "webm") => ("-f webm", FOR_WEBM),
            _ if has_extension(name, "mkv") => ("-f matroska", FOR_MP4),
            // With the index at its start, a video plays while it downloads.
            _ if has_extension(name, "mov") => ("-movflags +faststart -f mov", FOR_MP4),
            _ => ("-movflags +faststart -f mp4", FOR_MP4),
        };
        let mut listing = Running::start(program, ["-hide_banner", "-encoders"].map(OsString::from), Stdio::null())?;
        let start = Instant::now();
        let status = loop {
            match listing.exit_status()? {
                Some(status) => break status,
                None if is_cancelled() || start.elapsed() > LISTING_TIME_MAX => {
                    return Err("ffmpeg does not answer".into());
                }
                None => thread::sleep(POLL_EVERY),
            }
        };
        if !status.success() {
            return Err(listing.failure(status));
        }
        let listed = listing.stdout.text();
        let has = |name: &str| listed.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        let Some(encoder) = encoders.iter().copied().find(|(name, _)| has(name)) else {
            let names = Vec::from_iter(encoders.iter().map(|(name, _)| *name)).join(", ");
            return Err(format!("this ffmpeg has none of the encoders {names}. Get a full build from ffmpeg.org"));
        };
        Ok(Self { program: program.into(), encoder, container })
    }

    /// Starts to encode pictures of this size, with four bytes for each pixel, over the file at the absolute `path`.
    pub(super) fn encode(&self, size: UVec2, fps: u32, path: &Path) -> Result<Running, String> {
        let (UVec2 { x: width, y: height }, UVec2 { x: even_width, y: even_height }) = (size, video_size(size));
        let Self { encoder: (encoder, quality), container, .. } = self;
        // The colours are converted and labelled as BT.709, which players assume for HD whatever the file says.
        let options = format!(
            "-hide_banner -nostats -loglevel error -y \
             -f rawvideo -pixel_format rgb0 -video_size {width}x{height} -framerate {fps} -i pipe:0 \
             -vf crop={even_width}:{even_height}:0:0,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p \
             -colorspace bt709 -color_primaries bt709 -color_trc bt709 -c:v {encoder} {quality} {container}"
        );
        // With `file:` in front, no path is read as an option or as another protocol.
        let mut output = OsString::from("file:");
        output.push(path);
        Running::start(&self.program, options.split(' ').map(OsString::from).chain([output]), Stdio::piped())
    }
}

/// The size of a video of such pictures. The usual pixel format needs even sides, so an odd one loses its last pixel.
pub(crate) fn video_size(picture: UVec2) -> UVec2 {
    picture / 2 * 2
}

/// A running ffmpeg. Dropping it ends the process.
pub(super) struct Running {
    child: Child,
    stdout: Drain,
    stderr: Drain,
}

impl Running {
    fn start(program: &Path, args: impl IntoIterator<Item = OsString>, stdin: Stdio) -> Result<Self, String> {
        let mut command = Command::new(program);
        command.args(args).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        // `CREATE_NO_WINDOW`, or a game without a console would open one for ffmpeg.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                format!("a video needs ffmpeg, and {program:?} was not found. {HOW_TO_GET}, or get it from ffmpeg.org")
            }
            _ => format!("{program:?} does not start: {error}"),
        })?;
        Ok(Self { stdout: Drain::new(child.stdout.take()), stderr: Drain::new(child.stderr.take()), child })
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin.take()
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>, String> {
        self.child.try_wait().map_err(|error| format!("cannot wait for ffmpeg: {error}"))
    }

    /// How it has ended, with its last lines of errors.
    pub fn failure(&self, status: ExitStatus) -> String {
        let errors = self.stderr.text();
        let lines: Vec<&str> = errors.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        match &lines[lines.len().saturating_sub(ERROR_LINES_MAX)..] {
            [] => format!("ffmpeg has stopped ({status})"),
            last => format!("ffmpeg has stopped ({status}): {}", last.join(" / ")),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads a pipe on a thread of its own, since ffmpeg stands still while one is full.
struct Drain {
    tail: Arc<Mutex<Vec<u8>>>,
    thread: Option<JoinHandle<()>>,
}

impl Drain {
    fn new(pipe: Option<impl Read + Send + 'static>) -> Self {
        let tail = Arc::new(Mutex::new(Vec::new()));
        let shared = tail.clone();
        let read = move || {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = [0; 16 << 10];
            loop {
                let len = match pipe.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(len) => len,
                };
                let mut tail = shared.lock().unwrap_or_else(PoisonError::into_inner);
                tail.extend(&buffer[..len]);
                let excess = tail.len().saturating_sub(OUTPUT_BYTES_MAX);
                tail.drain(..excess);
            }
        };
        Self { tail, thread: thread::Builder::new().name("tickreel-ffmpeg".into()).spawn(read).ok() }
    }

    /// The output of a process that has exited.
    fn text(&self) -> String {
        let start = Instant::now();
        while self.thread.as_ref().is_some_and(|thread| !thread.is_finished()) && start.elapsed() < LAST_WORDS_TIME_MAX
        {
            thread::sleep(POLL_EVERY);
        }
        String::from_utf8_lossy(&self.tail.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }
}
