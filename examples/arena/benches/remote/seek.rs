//! What it takes to open the match by its URL and seek, counted by a proxy in between.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use arena::Error;
use bevy_tickreel::player::{DemoPlayer, Follower, PlaybackEvent, Source};
use tickreel_remote::Client;
use tickreel_suite::{
    growing::GrowingFile,
    http::{self, Fate},
    mix,
};

const SEEKS: u64 = 50;

pub fn run(path: &Path) -> Result<(), Error> {
    let folder = path.parent().ok_or("the demo has no folder")?;
    let mut running = GrowingFile::create(&folder.join("running.reel"), &fs::read(path)?);
    running.grow_to(95);
    let server = crate::serve(folder, Duration::ZERO)?;
    let answers = Arc::new(Mutex::new(Vec::new()));
    let noted = answers.clone();
    let proxy = http::proxy(server.address(), |_| Fate::Pass, move |bytes| noted.lock().unwrap().push(bytes));
    println!("Opening an hour of 64 players and seeking, the worst of {SEEKS} new clients:");
    for (what, name) in [("sealed", "hour"), ("running", "running")] {
        let (mut requests, mut bytes, mut size, mut times) = (0, 0, 0, Vec::new());
        for seed in 0..SEEKS {
            let (start, source) = (Instant::now(), Client::new().open(&format!("http://{proxy}/demos/{name}.reel"))?);
            let mut player = DemoPlayer::new(Follower::new(source.clone())?.demo().clone());
            player.seek(mix(seed) % player.demo().ticks().ok_or("the demo is empty")?.end());
            while !matches!(player.next_event()?, Some(PlaybackEvent::Seeked { .. })) {
                thread::yield_now();
            }
            times.push(start.elapsed());
            let sizes = std::mem::take(&mut *answers.lock().unwrap());
            (requests, bytes, size) = (requests.max(sizes.len()), bytes.max(sizes.iter().sum()), source.size()?);
        }
        let first = times[0];
        times.sort();
        println!(
            "  {what:8} {requests} requests, {bytes} of {size} bytes ({:.2}%); {first:.0?} for the first, then {:.0?} at the median",
            bytes as f64 * 100.0 / size as f64,
            times[times.len() / 2],
        );
    }
    Ok(())
}
