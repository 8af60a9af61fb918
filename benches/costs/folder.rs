//! How each folder command's CPU time grows with ten times the demos and ten times the ledgers.

use std::{
    error::Error,
    fs,
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{Outcome, command::build};

const DEMOS: [usize; 2] = [2_000, 20_000];
const DEMOS_PER_SERVER: usize = 20;
/// A linear command takes 10 times as long, and a quadratic one 100. Sorting and caches add a little to the former.
const RATIO_MAX: f64 = 20.0;
/// The kernel counts CPU time in steps of 10 ms, so quick commands are run this often.
const REPEATS: usize = 10;
/// Limits under which every demo, being backdated by a day, is too old, and the disk's free space does not matter.
const EXPIRED: &str = "--replay-keep-days 0.5 --replay-min-free-mib 0";

/// A folder with a host's folder `replays` in it.
struct Site<'a> {
    command: &'a Path,
    root: PathBuf,
    /// The paths of every other demo, with spaces between them.
    half: String,
}

type Step = fn(&Site<'_>) -> Outcome;

/// Each step's name, how often it is run, and what it runs. Later steps rely on what earlier ones have changed.
const STEPS: [(&str, usize, Step); 12] = [
    ("list", REPEATS, |site| site.run("list replays")),
    ("find", 1, |site| site.run("find replays --map yard")),
    ("verify", 1, |site| site.run("verify replays")),
    ("verify, naming half", 1, |site| site.run(&format!("verify {}", site.half))),
    ("host, starting", REPEATS, |site| site.run("host --tick-rate 10 --replay-min-free-mib 0")),
    ("serve, listing", 1, |site| site.serve_listing()),
    ("push", 1, |site| site.run("push replays archive")),
    ("push again", 1, |site| site.run("push replays archive")),
    ("hold half twice, release once", 1, |site| {
        site.run(&format!("hold appeal {}", site.half))?;
        site.run(&format!("hold other {}", site.half))?;
        site.run("release other")
    }),
    ("prune --dry-run", REPEATS, |site| site.run(&format!("prune --dry-run {EXPIRED}"))),
    ("prune the other half", 1, |site| {
        site.run(&format!("prune {EXPIRED}"))?;
        let left = fs::read_dir(site.root.join("replays/matches"))?.count();
        if left == site.half.split(' ').count() { Ok(()) } else { Err(format!("{left} demos are left").into()) }
    }),
    ("verify after that", 1, |site| site.run("verify replays")),
];

impl<'a> Site<'a> {
    fn new(command: &'a Path, root: PathBuf, demos: usize) -> Result<Self, Box<dyn Error>> {
        let mut site = Self { command, root, half: String::new() };
        for subfolder in ["matches", "ledgers"] {
            fs::create_dir_all(site.root.join("replays").join(subfolder))?;
        }
        let a_match = |tick: usize| {
            format!(
                "{{\"type\":\"map\",\"map\":\"yard\"}}\n{{\"tick\":{tick},\"channel\":\"world\",\"json\":1,\"keyframe\":true}}\n"
            )
        };
        fs::write(site.root.join("in.jsonl"), (0..DEMOS_PER_SERVER).map(a_match).collect::<String>())?;
        for server in 0..demos / DEMOS_PER_SERVER {
            site.add_server(server)?;
        }
        let names = fs::read_dir(site.root.join("replays/matches"))?.collect::<io::Result<Vec<_>>>()?;
        if names.len() != demos {
            return Err(format!("the servers have made {} demos, and not {demos}", names.len()).into());
        }
        let paths = names.iter().step_by(2).map(|demo| format!("replays/matches/{}", demo.file_name().display()));
        site.half = paths.collect::<Vec<_>>().join(" ");
        Ok(site)
    }

    /// A server lists its folder whenever it closes a demo, so it records into an empty one, which is quicker.
    fn add_server(&self, server: usize) -> Outcome {
        let line = format!("host --tick-rate 10 --replay-min-free-mib 0 --replay-dir new --replay-server s{server}");
        if !self.command(&line).stdin(fs::File::open(self.root.join("in.jsonl"))?).status()?.success() {
            return Err("a server has failed".into());
        }
        for subfolder in ["matches", "ledgers"] {
            for file in fs::read_dir(self.root.join("new").join(subfolder))? {
                let file = file?;
                tickreel_suite::growing::backdate(&file.path());
                fs::rename(file.path(), self.root.join("replays").join(subfolder).join(file.file_name()))?;
            }
        }
        Ok(())
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(self.command);
        command.args(line.split(' ')).current_dir(&self.root);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        match self.command(line).status()? {
            status if status.success() => Ok(()),
            status => Err(format!("`tickreel {line:.80}` has ended with {status}").into()),
        }
    }

    /// Starts a server, fetches every page of its list of demos, and ends it.
    fn serve_listing(&self) -> Outcome {
        let mut server = self.command("serve replays --listen 127.0.0.1:0").stdout(Stdio::piped()).spawn()?;
        let mut fetch = || -> Outcome {
            let mut greeting = String::new();
            BufReader::new(server.stdout.as_mut().ok_or("no output")?).read_line(&mut greeting)?;
            let (_, address) = greeting.trim_end().trim_end_matches('/').rsplit_once("//").ok_or("no address")?;
            let listed = count_listed(address)?;
            if listed == 2 * self.half.split(' ').count() {
                Ok(())
            } else {
                Err(format!("{listed} demos are listed").into())
            }
        };
        let fetched = fetch();
        server.kill().and_then(|()| server.wait())?;
        fetched
    }

    /// The CPU seconds that one run of a step takes.
    fn measure(&self, repeats: usize, step: Step) -> Result<f64, Box<dyn Error>> {
        let before = children_cpu_seconds()?;
        (0..repeats).try_for_each(|_| step(self))?;
        Ok((children_cpu_seconds()? - before) / repeats as f64)
    }
}

/// How many demos the server at `address` lists.
fn count_listed(address: &str) -> Result<usize, Box<dyn Error>> {
    let mut listed = 0;
    let mut query = String::new();
    loop {
        let mut stream = TcpStream::connect(address)?;
        write!(stream, "GET /demos{query} HTTP/1.0\r\nHost: {address}\r\n\r\n")?;
        let answer = io::read_to_string(stream)?;
        let (_, body) = answer.split_once("\r\n\r\n").ok_or("the answer has no body")?;
        let page: serde_json::Value = serde_json::from_str(body)?;
        listed += page["demos"].as_array().map_or(0, Vec::len);
        let Some(next) = page["next"].as_str() else { return Ok(listed) };
        query = format!("?after={next}");
    }
}

/// The user and system time of the child processes that have ended, which Linux gives in hundredths of a second.
fn children_cpu_seconds() -> Result<f64, Box<dyn Error>> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    // These are fields 16 and 17. Field 2 is the program's name in brackets, which may hold spaces.
    let (_, from_third) = stat.rsplit_once(") ").ok_or("/proc/self/stat has an unknown form")?;
    let hundredths: Result<f64, _> = from_third.split(' ').skip(13).take(2).map(str::parse::<f64>).sum();
    Ok(hundredths? / 100.0)
}

pub fn run() -> Outcome {
    if !cfg!(target_os = "linux") {
        println!("The folder commands are measured only on Linux.");
        return Ok(());
    }
    let command = build()?;
    let folder = tempfile::tempdir()?;
    let [small, large] = DEMOS.map(|demos| Site::new(&command, folder.path().join(demos.to_string()), demos));
    let sites = [small?, large?];
    println!("CPU time for {} and for {} demos, with a ledger for every {DEMOS_PER_SERVER}:", DEMOS[0], DEMOS[1]);
    let mut steep = Vec::new();
    for (name, repeats, step) in STEPS {
        let small = sites[0].measure(repeats, step)?;
        let large = sites[1].measure(repeats, step)?;
        println!("  {name:30} {small:6.3} s | {large:6.3} s | {:.1}x", large / small);
        if large > small * RATIO_MAX {
            steep.push(name);
        }
    }
    if steep.is_empty() { Ok(()) } else { Err(format!("over {RATIO_MAX}x: {}", steep.join("; ")).into()) }
}
