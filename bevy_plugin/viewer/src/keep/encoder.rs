//! Feeds pictures to ffmpeg, off the main thread, and gives up on an ffmpeg that hangs.

use std::{
    io::Write,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use super::ffmpeg::{POLL_EVERY, Running};

/// The most pictures that wait for ffmpeg. When it falls behind, the next picture is drawn later.
const QUEUED_MAX: usize = 2;
/// ffmpeg counts as hanging if it has work, and for this long neither takes a picture nor writes to its file.
pub(super) const STALL_TIME_MAX: Duration = Duration::from_secs(60);

/// What the main thread sends.
pub(super) enum Piece {
    Picture(Vec<u8>),
    /// The video is whole. A queue that closes without this has broken off.
    End,
}

pub(super) fn queue() -> (SyncSender<Piece>, Receiver<Piece>) {
    mpsc::sync_channel(QUEUED_MAX)
}

#[derive(Default)]
struct Feeding {
    pictures: AtomicU64,
    /// Whether ffmpeg is waiting for the next picture. That time does not count towards [`STALL_TIME_MAX`].
    is_starved: AtomicBool,
    is_whole: AtomicBool,
}

/// Returns the number of pictures once ffmpeg has written all of them to `path`. In any case ffmpeg has ended.
pub(super) fn run(
    mut ffmpeg: Running,
    pieces: Receiver<Piece>,
    path: &Path,
    stall_time_max: Duration,
    is_cancelled: impl Fn() -> bool,
) -> Result<u64, String> {
    let feeding = Arc::new(Feeding::default());
    let (stdin, shared) = (ffmpeg.take_stdin().ok_or("ffmpeg has no input")?, feeding.clone());
    // A write to a hanging ffmpeg blocks. So another thread writes, and this one stays free to end the process.
    let feeder = thread::Builder::new().name("tickreel-video".into()).spawn(move || feed(stdin, &pieces, &shared));
    feeder.map_err(|error| format!("cannot start a thread: {error}"))?;

    let (mut progress, mut since) = ((0, 0), Instant::now());
    while !is_cancelled() {
        let status = ffmpeg.exit_status()?;
        let now @ (pictures, bytes) = (feeding.pictures.load(SeqCst), path.metadata().map_or(0, |file| file.len()));
        match status {
            Some(status) if status.success() && feeding.is_whole.load(SeqCst) && bytes > 0 => return Ok(pictures),
            Some(status) => return Err(ffmpeg.failure(status)),
            None if now != progress || feeding.is_starved.load(SeqCst) => {
                progress = now;
                since = Instant::now();
            }
            None if since.elapsed() > stall_time_max => {
                return Err(format!("ffmpeg has done nothing for {} seconds", stall_time_max.as_secs()));
            }
            None => {}
        }
        thread::sleep(POLL_EVERY);
    }
    Err("cancelled".into())
}

/// Ends by closing `stdin`, which tells ffmpeg to finish.
fn feed(mut stdin: impl Write, pieces: &Receiver<Piece>, feeding: &Feeding) {
    loop {
        feeding.is_starved.store(true, SeqCst);
        let piece = pieces.recv();
        feeding.is_starved.store(false, SeqCst);
        match piece {
            // If the write fails, ffmpeg has gone, and its own message says why.
            Ok(Piece::Picture(pixels)) if stdin.write_all(&pixels).is_ok() => feeding.pictures.fetch_add(1, SeqCst),
            Ok(Piece::End) => return feeding.is_whole.store(true, SeqCst),
            _ => return,
        };
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    use bevy::math::UVec2;

    use super::{super::ffmpeg::Ffmpeg, *};

    #[test]
    fn an_ffmpeg_that_takes_nothing_is_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let [program, video] = ["ffmpeg", "a.mp4"].map(|name| folder.path().join(name));
        fs::write(&program, "#!/bin/sh\n[ $2 = -encoders ] && echo 'V libx264' || exec sleep 600\n").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
        let running = Ffmpeg::find(Some(&program), &video, || false).unwrap().encode(UVec2::splat(512), 30, &video);
        let (sender, pieces) = queue();
        sender.send(Piece::Picture(vec![0; 4 * 512 * 512])).unwrap();
        let error = run(running.unwrap(), pieces, &video, Duration::from_millis(50), || false).unwrap_err();
        assert!(error.contains("has done nothing"), "{error}");
    }
}
