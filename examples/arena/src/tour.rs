//! The command's steps: as the server, as a moderator, and as a spectator.

use std::{
    io::Write,
    path::{self, Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use arena::{Case, Checked, Error, Server, Settings, TICK_HZ, Truth, check_playback, replay_defaults};
use bevy_tickreel::{
    host::{Config, Host, verify_ledger},
    player::{Checks, Demo, FileSource, Verdict, verify},
    recorder::{Evidence, PublicKey, SecretKey},
};
use tempfile::NamedTempFile;

use crate::{
    folder::{at, read, write_new},
    output::{argument, clock, line, size, step},
};

const MATCH_SEEKS: u32 = 200;
const CLIP_SEEKS: u32 = 20;
const LEDGER: &str = "ledgers/server-arena.ledger";

/// What was filed with a ban.
struct Filed {
    clip: PathBuf,
    evidence: PathBuf,
}

pub fn run(settings: Settings, seconds: u64, folder: &Path) -> Result<(), Error> {
    let key_path = folder.join("server.pub");
    let config = configure(folder, &key_path)?;

    let Settings { bots, seed } = settings;
    step("Playing", format_args!("{bots} bots for {} at {TICK_HZ} Hz, seed {seed}", clock(seconds)))?;
    let start = Instant::now();
    let mut server =
        Server::starting_at(settings, Host::builder(config), SystemTime::now() - Duration::from_secs(seconds));
    let truth = Truth::watch(&mut server, seconds * u64::from(TICK_HZ));
    let outcome = server.finish();
    if let Some(trouble) = outcome.trouble.first() {
        return Err(trouble.as_str().into());
    }
    let [sealed] = &outcome.matches[..] else { return Err("the match is not in one sealed file".into()) };
    let match_path = inside(folder, sealed.path())?;
    let demo = Demo::open_file(&match_path)?;
    let kills = demo.marks().filter(|mark| mark.kind() == "kill").count();
    let took = start.elapsed().as_secs_f64();
    step("Recorded", format_args!("{} with {kills} kills, in {took:.1} s", describe(&match_path)?))?;

    let cases = outcome.cases.iter().map(|case| report_ban(case, folder)).collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() {
        step("No ban", "the match was too short to catch the cheater; try more --seconds")?;
    }

    // From here on, only what is on disk counts.
    let key = PublicKey::parse(read(&key_path)?)?;
    let signed = Checks::new().public_key(key);
    if cases.is_empty() {
        require_whole(&match_path, &signed.clone().evidence(sealed.clone()))?;
        step("Verified", "the match is whole and signed by the server's key")?;
    }
    for case in &cases {
        let checks = signed.clone().evidence(Evidence::parse(read(&case.evidence)?)?);
        require_whole(&case.clip, &checks)?;
        require_whole(&match_path, &checks)?;
        step("Verified", "clip and match are whole, signed by the server's key, and fit the evidence")?;
    }
    check_ledger(&folder.join(LEDGER), key, 1 + cases.len() as u64)?;

    report_replay("the match", check_playback(&demo, &truth, MATCH_SEEKS)?)?;
    for case in &cases {
        report_replay("the clip", check_playback(&Demo::open_file(&case.clip)?, &truth, CLIP_SEEKS)?)?;
    }
    suggest(&match_path, &key_path, cases.first())?;
    suggest_desk(folder)
}

/// The arena's settings and none of the operator's, so that the run is the same everywhere.
fn configure(folder: &Path, public_key: &Path) -> Result<Config, Error> {
    let key = SecretKey::generate()?;
    write_new(public_key, &key.public_key().to_file_text())?;
    // Only its owner can read this file, and it goes once it is loaded. A real server keeps one from `tickreel keygen`.
    let mut secret = NamedTempFile::new_in(folder).map_err(at(folder))?;
    secret.write_all(key.to_file_text().as_bytes()).map_err(at(folder))?;
    // The last separator keeps a space at the end of the folder's name from being trimmed.
    let layers = replay_defaults().set("dir", path::absolute(folder)?.join("")).set("key_file", secret.path());
    // The match is to be one file, however long it is, and to be written however little room there is.
    let one_file = [("part_minutes", "off"), ("part_mib", "1024"), ("record_empty", "true"), ("min_free_mib", "0")];
    Ok(one_file.into_iter().fold(layers, |layers, (name, value)| layers.set(name, value)).load()?)
}

/// A path of the host's, which is absolute, by way of the folder as the user named it.
fn inside(folder: &Path, path: Option<&Path>) -> Result<PathBuf, Error> {
    Ok(folder.join(path.ok_or("the host named no file")?.strip_prefix(path::absolute(folder)?)?))
}

fn report_ban(case: &Case, folder: &Path) -> Result<Filed, Error> {
    let evidence = case.clip.result().ok_or("the ban's clip was not saved")??;
    let filed = Filed { clip: inside(folder, evidence.path())?, evidence: inside(folder, case.clip.evidence_file())? };

    let (who, when) = (&case.punishment.member, clock(case.tick / u64::from(TICK_HZ)));
    step("Banned", format_args!("{} ({}) at {when}, after {}", who.name, who.account, case.punishment.reason))?;
    let [from, to] = (evidence.ticks().map(|ticks| [*ticks.start(), ticks.end() + 1]).unwrap_or_default())
        .map(|tick| clock(tick / u64::from(TICK_HZ)));
    step("Clipped", format_args!("{} from {from} to {to}", describe(&filed.clip)?))?;
    step("Evidence", filed.evidence.display())?;
    line(format_args!("\n{}\n", evidence.to_json()))?;
    Ok(filed)
}

fn describe(path: &Path) -> Result<String, Error> {
    Ok(format!("{} ({})", path.display(), size(path.metadata().map_err(at(path))?.len())))
}

fn require_whole(path: &Path, checks: &Checks) -> Result<(), Error> {
    match verify(&FileSource::open(path)?, checks)?.verdict() {
        Verdict::Whole => Ok(()),
        verdict => Err(format!("{} does not verify: the verdict is \"{}\"", path.display(), verdict.name()).into()),
    }
}

fn check_ledger(path: &Path, key: PublicKey, demos: u64) -> Result<(), Error> {
    let report = verify_ledger(path, &[key], None)?;
    if !report.is_whole() || report.present() != demos {
        return Err(format!("{} does not verify: {report:?}", path.display()).into());
    }
    step("Verified", format_args!("{} is whole, signed, and lists every file", path.display()))
}

fn report_replay(what: &str, checked: Checked) -> Result<(), Error> {
    let (ticks, seeks) = (checked.ticks, checked.forward_seeks + checked.backward_seeks);
    step("Replayed", format_args!("{what}: all {ticks} ticks and {seeks} seeks both ways equal the server's state"))
}

fn suggest(match_path: &Path, key_path: &Path, case: Option<&Filed>) -> Result<(), Error> {
    let (demo, key) = (argument(match_path), argument(key_path));
    let shown = case.map_or(demo.clone(), |case| argument(&case.clip));
    let evidence = case.map(|case| format!(" --evidence {}", argument(&case.evidence))).unwrap_or_default();
    line("\nTry next:")?;
    line(format_args!("  cargo run --release -p arena-viewer --features window -- {shown}{evidence}"))?;
    line(format_args!("  cargo run -p tickreel -- info {demo}"))?;
    line(format_args!("  cargo run -p tickreel -- cat {shown} --channel kills --channel chat"))?;
    line(format_args!("  cargo run -p tickreel -- verify {shown}{evidence} --public-key {key}"))
}

fn suggest_desk(folder: &Path) -> Result<(), Error> {
    // The desk's accounts and cases go beside the folder that it serves, and not into it. A path like `.` has no name to
    // add to.
    let named = if folder.file_name().is_some() { folder.into() } else { folder.canonicalize().map_err(at(folder))? };
    let mut state = named.file_name().unwrap_or_default().to_owned();
    state.push("-desk");
    line("\nWatch the match and moderate it in a browser:")?;
    let (folder, state) = (argument(folder), argument(&named.with_file_name(state)));
    line(format_args!("  cargo run -p tickreel -- serve {folder} --desk {state}"))
}
