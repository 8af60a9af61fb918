//! Many spectators of one match, which is written in real time while a server in another process serves it.
//!
//! Each spectator is a thread with a connection of its own that asks as the real client does. Ten more are that client.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::{SocketAddr, TcpStream},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use arena::Error;
use bevy_tickreel::player::{Demo, Edit, Follower, Source};
use tickreel_remote::Client;
use tickreel_suite::{
    growing::{backdate, block_ends},
    http::Message,
    wait_until,
};

pub const DELAY: Duration = Duration::from_secs(10);
/// The match has run for most of an hour when they join, and goes on for so many chunks.
const CHUNKS: usize = 120;
const REAL_CLIENTS: usize = 10;

/// How many bytes a spectator had, and since when.
type Arrivals = Vec<(usize, Instant)>;

pub fn run(path: &Path, spectators: usize) -> Result<(), Error> {
    let (whole, mut public, folder) = (fs::read(path)?, Vec::new(), tempfile::tempdir()?);
    Edit::new().redact().write(&Demo::open_file(path)?, &mut public)?;
    let [ends, public_ends] =
        [&whole, &public].map(|demo| block_ends(demo).into_iter().rev().take(CHUNKS + 1).rev().collect::<Vec<_>>());
    let mut file = fs::File::create_new(folder.path().join("live.reel"))?;
    file.lock()?;
    file.write_all(&whole[..ends[0]])?;
    backdate(&folder.path().join("live.reel"));
    let mut server = Command::new(env::current_exe()?)
        .arg("--serve")
        .arg(folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let address: SocketAddr =
        BufReader::new(server.stdout.take().ok_or("no output")?).lines().next().ok_or("no address")??.parse()?;
    let id =
        tickreel_suite::http::get(address, "/demos/live.reel", &["Range: bytes=0-0"]).header("tickreel-id").to_owned();
    // A server that starts during a match holds all of it back for one delay. The spectators join after that.
    let last_byte = format!("Range: bytes={0}-{0}", public_ends[0] - 1);
    thread::sleep(DELAY);
    wait_until("the match so far is released", || {
        tickreel_suite::http::get(address, "/demos/live.reel", &[&last_byte]).status() == 206
    });

    let (start, mut written) = (Instant::now(), Vec::new());
    let arrivals = thread::scope(|scope| {
        let light = (0..spectators).map(|_| scope.spawn(|| watch(address, &id, &public, public_ends[0])));
        let watching: Vec<_> = light.chain((0..REAL_CLIENTS).map(|_| scope.spawn(|| follow(address)))).collect();
        for (second, block) in (1..).zip(ends.windows(2)) {
            // A chunk of this match is a second or, where a keyframe cuts it, less.
            thread::sleep(Duration::from_secs(second).saturating_sub(start.elapsed()));
            written.push(Instant::now());
            file.write_all(&whole[block[0]..block[1]])?;
        }
        watching
            .into_iter()
            .map(|spectator| spectator.join().map_err(|_| "a spectator has failed")?)
            .collect::<Result<Vec<_>, Error>>()
    });
    let [status, stat] =
        ["status", "stat"].map(|name| fs::read_to_string(format!("/proc/{}/{name}", server.id())).unwrap_or_default());
    server.kill()?;
    server.wait()?;

    let mut lags = Vec::new();
    for arrivals in arrivals? {
        for (end, written) in public_ends[1..].iter().zip(&written) {
            let (_, arrived) =
                arrivals.iter().find(|(size, _)| size >= end).ok_or("a spectator has missed the ending")?;
            lags.push(arrived.duration_since(*written).as_secs_f64() - DELAY.as_secs_f64());
        }
    }
    lags.sort_by(f64::total_cmp);
    let at = |share: f64| lags[((lags.len() - 1) as f64 * share) as usize];
    println!("{spectators} spectators and {REAL_CLIENTS} real clients, for {CHUNKS} s with a delay of {DELAY:?}:");
    println!(
        "  each chunk came after the delay by: min {:.3} s, p50 {:.3} s, p99 {:.3} s, max {:.3} s",
        at(0.0),
        at(0.5),
        at(0.99),
        at(1.0)
    );
    let chunk_bytes = (public_ends[CHUNKS - 1] - public_ends[0]) / (CHUNKS - 1);
    println!("  a spectator takes {chunk_bytes} bytes a second");
    // Only Linux has these.
    if let Some(peak) =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok())
    {
        let hundredths: f64 =
            stat.rsplit(')').next().unwrap_or_default().split(' ').skip(12).take(2).flat_map(str::parse::<f64>).sum();
        println!(
            "  the server: {:.1} MiB at most, {:.1}% of a core",
            peak / 1024.0,
            hundredths / start.elapsed().as_secs_f64()
        );
    }
    Ok(())
}

/// Compares all that it gets with what it should.
fn watch(address: SocketAddr, id: &str, public: &[u8], mut size: usize) -> Result<Arrivals, Error> {
    let (mut stream, mut arrivals) = (BufReader::new(TcpStream::connect(address)?), Vec::new());
    while size < public.len() {
        stream
            .get_mut()
            .write_all(format!("GET /demos/live.reel?id={id}&from={size} HTTP/1.1\r\nHost: x\r\n\r\n").as_bytes())?;
        let answer = Message::read(&mut stream)?;
        if answer.header("tickreel-state").is_empty() || !public[size..].starts_with(&answer.body) {
            return Err(format!("a spectator got wrong bytes: {}", answer.line).into());
        }
        size += answer.body.len();
        arrivals.push((size, Instant::now()));
    }
    Ok(arrivals)
}

fn follow(address: SocketAddr) -> Result<Arrivals, Error> {
    let source = Client::new().open(&format!("http://{address}/demos/live.reel"))?;
    let (mut follower, mut arrivals) = (Follower::new(source.clone())?, Vec::new());
    while follower.demo().is_live() {
        follower.wait();
        arrivals.push((source.size()? as usize, Instant::now()));
    }
    follower.demo().final_hash().map(|_| arrivals).ok_or("a client has missed the seal".into())
}
