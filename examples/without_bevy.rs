//! Records a tiny match, saves a clip, verifies it and seeks in it: `cargo run --example without_bevy`.

use std::{error::Error, time::Duration};

use tickreel_player::{Checks, Demo, DemoPlayer, FileSource, PlaybackEvent, verify};
use tickreel_recorder::{ChannelSpec, Clip, Header, Mark, Recorder, TickRate};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (match_path, clip_path) = (folder.path().join("match.reel"), folder.path().join("ban.reel"));

    // The server. Its whole state is one score, and its records are the points won.
    let header = Header::new("points", "field", TickRate::hz(64));
    // Only because this one runs faster than real time: a live server leaves `blocking` out.
    let mut recorder = Recorder::builder(header).file(&match_path).blocking(true).start()?;
    let points = recorder.channel(ChannelSpec::msgpack("points"))?;
    let mut score = 0;
    for tick in 0..64 * 60 {
        recorder.advance(tick, |keyframe| keyframe.put_value(points, &score));
        score += tick % 3;
        recorder.record_value(points, &(tick % 3));
        while let Some(notice) = recorder.next_notice() {
            eprintln!("{notice}");
        }
    }
    recorder.mark(&Mark::new("ban", "scores too steadily"));
    let clip = recorder.save_clip(&clip_path, Clip::last(Duration::from_secs(15)))?;
    recorder.finish().wait()?;
    let evidence = clip.wait()?;
    println!("File this with the ban:\n{}", evidence.to_json());

    // The moderator. The clip's evidence holds against the full match too.
    let report = verify(&FileSource::open(&match_path)?, &Checks::new().evidence(evidence))?;
    println!("The match is {}.", report.verdict().name());

    // The spectator. A reset empties the state, and the keyframe and records fill it again.
    let mut player = DemoPlayer::new(Demo::open_file(&clip_path)?);
    let mut seen = 0;
    player.seek(u64::MAX);
    while let Some(event) = player.next_event()? {
        match event {
            PlaybackEvent::Reset { .. } => seen = 0,
            PlaybackEvent::Record(record) => seen += record.value::<u64>()?,
            PlaybackEvent::Seeked { tick, .. } => {
                println!("At tick {tick} the clip says {seen}; the server had {score}.")
            }
            _ => {}
        }
    }
    Ok(())
}
