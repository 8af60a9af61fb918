//! What the catalogue costs and saves: `cargo bench -p tickreel --bench catalogue [-- MATCHES]`.
//!
//! `MATCHES` is the size of the large folder, 10,000 by default. The run fails if a figure misses its target.

mod corpus;
mod searches;

use std::{
    env, fs,
    path::Path,
    process::{Command, ExitCode},
    thread::sleep,
    time::{Duration, Instant},
};

use tickreel_player::{Checks, FileSource, Verdict, verify};
use tickreel_remote::{Server, Token};
use tickreel_suite::http;

const TOKEN: &str = "a-token-for-the-benchmark";
/// How often the server is asked whether it has finished something.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Prints figures beside their targets, and remembers a miss.
#[derive(Default)]
struct Targets {
    is_missed: bool,
}

impl Targets {
    fn at_most(&mut self, what: &str, figure: f64, limit: f64, unit: &str) {
        self.is_missed |= figure > limit;
        println!("{what}: {figure:.2}{unit} (at most {limit}{unit}){}", if figure > limit { "  MISSED" } else { "" });
    }
}

fn main() -> ExitCode {
    let large: u64 = env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let (folder, mut targets) = (tempfile::tempdir().unwrap(), Targets::default());
    let path = |name: &str| folder.path().join(name);

    let counts = [large / 10, large];
    corpus::write_chat_only(&path("small"), counts[0], &path("large"), large);
    println!("Matches of 16 players and 500 lines of chat, with nothing else in them");
    let servers = [("small", counts[0]), ("large", large)].map(|(name, count)| {
        let (server, ratio) = build(&path(name), &path(&format!("{name}.sqlite")));
        println!("  {count} matches: building costs {ratio:.1}x verifying");
        server
    });
    let [small_ms, large_ms] = searches::compare(&servers, counts);
    targets.at_most(&format!("p95 of all searches in {large} matches"), large_ms, 100.0, " ms");
    targets.at_most(&format!("against {small_ms:.2} ms in {}", counts[0]), large_ms / small_ms, 3.0, "x");

    let game = corpus::with_positions();
    let waits = (0..5).map(|nth| time_until_searchable(&servers[1], &path("large"), nth, &game));
    targets.at_most("Slowest of 5 closed files to become searchable", waits.fold(0.0, f64::max), 5.0, " s");
    compare_find(&path("large"), &path("large.sqlite"));
    drop(servers);
    let (restarted, seconds) = timed(|| start(&path("large"), &path("large.sqlite")));
    println!("  a restart is complete after {seconds:.2} s");
    drop(restarted);

    let count = (large / 25).max(2);
    let megabytes = game.len() as f64 / 1e6;
    println!("\n{count} matches of 10 minutes that also have positions at 64 Hz, {megabytes:.1} MB each");
    fs::create_dir(path("games")).unwrap();
    fs::write(path("games/0.reel"), &game).unwrap();
    for nth in 1..count {
        fs::hard_link(path("games/0.reel"), path(&format!("games/{nth}.reel"))).unwrap();
    }
    let (_server, ratio) = build(&path("games"), &path("games.sqlite"));
    targets.at_most("Building against verifying", ratio, 2.0, "x");
    compare_find(&path("games"), &path("games.sqlite"));
    if targets.is_missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// Starts a server, and waits until its catalogue is complete.
fn start(demos: &Path, catalogue: &Path) -> Server {
    let builder = Server::builder(demos).listen(([127, 0, 0, 1], 0).into()).token(Token::parse(TOKEN).unwrap());
    let server = builder.catalogue(catalogue).start().unwrap();
    while !http::get(server.address(), "/?player=nobody-has-this-name", &[]).text().contains("No match fits") {
        sleep(POLL_INTERVAL);
    }
    server
}

/// Builds a catalogue, and gives the time for that as a multiple of the time to verify the demos. Both take one thread.
fn build(demos: &Path, catalogue: &Path) -> (Server, f64) {
    let ((), verifying) = timed(|| {
        for entry in fs::read_dir(demos).unwrap() {
            let report = verify(&FileSource::open(entry.unwrap().path()).unwrap(), &Checks::new()).unwrap();
            assert_eq!(report.verdict(), Verdict::Whole);
        }
    });
    let (server, building) = timed(|| start(demos, catalogue));
    let megabytes = fs::metadata(catalogue).unwrap().len() as f64 / 1e6;
    println!("  verifying {verifying:.2} s, building {building:.2} s, catalogue {megabytes:.0} MB");
    (server, building / verifying)
}

/// The seconds from closing a file until a search gives it.
fn time_until_searchable(server: &Server, demos: &Path, nth: u64, game: &[u8]) -> f64 {
    // The server looks at the folder at intervals, so each file comes at another point between two looks.
    sleep(Duration::from_millis(nth * 230));
    let name = format!("closed-{nth}.reel");
    fs::write(demos.join(&name), game).unwrap();
    let target = format!("/?chat={}", corpus::PLANTED_WORD);
    let ((), seconds) = timed(|| {
        while !http::get(server.address(), &target, &[]).text().contains(&name) {
            sleep(POLL_INTERVAL);
        }
    });
    seconds
}

/// Times `find --player` with and without the catalogue of a running server.
fn compare_find(demos: &Path, catalogue: &Path) {
    let find = |flags: &[&Path]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickreel"));
        command.arg("find").arg(demos).args(["--player", &corpus::player(0).0]).args(flags);
        timed(|| command.output().unwrap())
    };
    let ((expected, without), (output, with)) = (find(&[]), find(&["--catalogue".as_ref(), catalogue]));
    assert!(output == expected && output.status.success() && !output.stdout.is_empty());
    println!("  find takes {without:.2} s, and {with:.2} s with the catalogue: {:.0}x faster", without / with);
}
