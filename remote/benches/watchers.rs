//! What it costs the server when many people watch one live match in their browsers.
//!
//! An hour of 64 players has been played, and the next minute is written in real time while another process serves it.
//! Each viewer follows a player, and asks for what the browser's player asks for, as often. It needs Linux's `/proc`.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use tickreel_recorder::{ChannelSpec, Header, Recorder, TickRate};
use tickreel_remote::Server;
use tickreel_suite::{
    Memory,
    growing::block_ends,
    http::{self, Message},
    moves::{Crowd, HZ},
    wait_until,
};

const VIEWERS: usize = 200;
const PLAYERS: usize = 64;
const PLAYED_SECONDS: u64 = 3600;
const LIVE_CHUNKS: usize = 60;
const DELAY: Duration = Duration::from_secs(5);
const CORES_MAX: f64 = 0.5;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<()> {
    if let Some(folder) = env::args().skip_while(|arg| arg != "--serve").nth(1) {
        let server = Server::builder(folder).listen(([127, 0, 0, 1], 0).into()).delay(DELAY).start()?;
        println!("{}", server.address());
        // It ends when the benchmark does.
        io::stdin().read_to_end(&mut Vec::new())?;
        return Ok(());
    }
    let (demo, folder) = (record()?, tempfile::tempdir()?);
    let ends = block_ends(&demo);
    let ends = &ends[ends.len() - LIVE_CHUNKS - 1..];
    let mut file = fs::File::create_new(folder.path().join("live.reel"))?;
    file.lock()?;
    file.write_all(&demo[..ends[0]])?;
    let mut command = Command::new(env::current_exe()?);
    let mut server = command.arg("--serve").arg(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let address: SocketAddr =
        BufReader::new(server.stdout.take().ok_or("no output")?).lines().next().ok_or("no address")??.parse()?;
    let overview = || serde_json::from_slice::<Value>(&http::get(address, "/data/live.reel?overview", &[]).body);
    wait_until("the match so far is released", || overview().is_ok_and(|it| it["last_tick"].is_u64()));
    let id = overview()?["id"].as_str().ok_or("no id")?.to_owned();

    let (start, cpu_before) = (Instant::now(), cpu_seconds(server.id())?);
    let bytes = thread::scope(|scope| {
        let id = &id;
        let viewers = (0..VIEWERS).flat_map(|number| {
            [scope.spawn(move || play(address, id)), scope.spawn(move || keep_up(address, id, number))]
        });
        let viewers: Vec<_> = viewers.collect();
        for (second, block) in (1..).zip(ends.windows(2)) {
            thread::sleep(Duration::from_secs(second).saturating_sub(start.elapsed()));
            file.write_all(&demo[block[0]..block[1]])?;
        }
        viewers.into_iter().map(|viewer| viewer.join().map_err(|_| "a viewer has failed")?).sum::<Result<usize>>()
    })?;
    let seconds = start.elapsed().as_secs_f64();
    let cores = (cpu_seconds(server.id())? - cpu_before) / seconds;
    let status = fs::read_to_string(format!("/proc/{}/status", server.id()))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim();
    server.wait()?;
    println!("{VIEWERS} viewers of a live match of {PLAYERS} players, for {seconds:.0} s, joining included:");
    println!("  the server: {:.1}% of a core, and at most {peak}", cores * 100.0);
    println!("  a viewer takes {:.1} kB a second", bytes as f64 / VIEWERS as f64 / seconds / 1000.0);
    if cores < CORES_MAX { Ok(()) } else { Err(format!("the server may take {CORES_MAX} of a core").into()) }
}

fn record() -> Result<Vec<u8>> {
    let memory = Memory::default();
    let header = Header::new("crowd", "square", TickRate::hz(HZ));
    let header = (0..PLAYERS).fold(header, |all, nth| all.with_player(&Crowd::id(nth).to_string(), &format!("P{nth}")));
    let mut recorder = Recorder::builder(header).storage(memory.clone()).blocking(true).file("live.reel").start()?;
    let positions = recorder.channel(ChannelSpec::positions("positions"))?;
    let chat = recorder.channel(ChannelSpec::json("chat").with_schema("tickreel.chat/1"))?;
    let mut crowd = Crowd::new(PLAYERS);
    for tick in 0..PLAYED_SECONDS * u64::from(HZ) {
        recorder.advance(tick, |_| {});
        recorder.record_positions(positions, crowd.step());
        if tick % u64::from(2 * HZ) == 0 {
            recorder.record(chat, json!({"id": Crowd::id(0), "text": format!("tick {tick} already")}).to_string());
        }
    }
    recorder.finish().wait()?;
    Ok(memory.bytes("live.reel"))
}

/// The CPU time that a process has taken so far.
fn cpu_seconds(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let hundredths = stat.rsplit(')').next().unwrap_or_default().split(' ').skip(12).take(2);
    Ok(hundredths.flat_map(str::parse::<f64>).sum::<f64>() / 100.0)
}

/// One of a browser's connections.
struct Connection {
    stream: BufReader<TcpStream>,
    bytes: usize,
}

impl Connection {
    fn open(address: SocketAddr) -> Result<Self> {
        Ok(Self { stream: BufReader::new(TcpStream::connect(address)?), bytes: 0 })
    }

    /// Up to `bytes_max` of the answer's JSON. Reading all of every answer would leave the server no core.
    fn ask(&mut self, query: &str, bytes_max: u64) -> Result<String> {
        let request = format!("GET /data/live.reel?{query} HTTP/1.1\r\nHost: x\r\nAccept-Encoding: gzip\r\n\r\n");
        self.stream.get_mut().write_all(request.as_bytes())?;
        let (answer, mut json) = (Message::read(&mut self.stream)?, String::new());
        self.bytes += answer.body.len();
        match answer.status() {
            200 => drop(GzDecoder::new(&answer.body[..]).take(bytes_max).read_to_string(&mut json)?),
            204 => {}
            _ => return Err(format!("{query}: {}", answer.line).into()),
        }
        Ok(json)
    }

    fn ask_whole(&mut self, query: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.ask(query, u64::MAX)?)?)
    }
}

/// Asks for each stretch from just before the live edge to the match's last tick, and returns the bytes received.
fn play(address: SocketAddr, id: &str) -> Result<usize> {
    let mut connection = Connection::open(address)?;
    let overview = connection.ask_whole("overview")?;
    let [last, window] = ["last_tick", "window_ticks"].map(|name| overview[name].as_u64().unwrap_or(1));
    let mut from = (last / window - 1) * window;
    while from < PLAYED_SECONDS * u64::from(HZ) {
        let start = connection.ask(&format!("id={id}&stretch={from}"), 64)?;
        if let Some((_, rest)) = start.split_once(r#""to":"#) {
            from = rest.split(',').next().unwrap_or_default().parse::<u64>()? + 1;
        }
    }
    Ok(connection.bytes)
}

/// Keeps the timeline, the log and one player's graphs up to date until the match ends, and returns the bytes received.
fn keep_up(address: SocketAddr, id: &str, number: usize) -> Result<usize> {
    // People do not all join in the same instant.
    thread::sleep(Duration::from_secs(5) * number as u32 / VIEWERS as u32);
    let (mut connection, mut line) = (Connection::open(address)?, Value::from(0));
    loop {
        let is_complete = connection.ask(&format!("id={id}&timeline"), 64)?.contains(r#""complete":true"#);
        loop {
            let next = connection.ask_whole(&format!("id={id}&log={line}"))?["next"].take();
            if std::mem::replace(&mut line, next) == line {
                break;
            }
        }
        connection.ask(&format!("id={id}&motion={}", Crowd::id(number % PLAYERS)), 1)?;
        for _ in 0..if is_complete { 2 } else { 0 } {
            if connection.ask_whole("overview")?["live"] == false {
                return Ok(connection.bytes);
            }
            thread::sleep(Duration::from_millis(2500));
        }
    }
}
