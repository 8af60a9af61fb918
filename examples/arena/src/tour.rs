//! The command's steps: as the server, as a moderator, and as a spectator.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use arena::{Ban, Checked, Error, Server, Settings, TICK_HZ, Truth, check_playback};
use bevy_tickreel::{
    player::{Checks, Demo, FileSource, Verdict, verify},
    recorder::{Evidence, PublicKey, SecretKey},
};

use crate::{
    console::{argument, clock, line, size, step},
    folder::{at, read, write_new},
};

const MATCH_SEEKS: u32 = 200;
const CLIP_SEEKS: u32 = 20;

/// What was filed with a ban.
struct Case {
    clip: PathBuf,
    evidence: PathBuf,
}

pub fn run(settings: Settings, seconds: u64, folder: &Path) -> Result<(), Error> {
    let (match_path, key_path) = (folder.join("match.reel"), folder.join("server.pub"));
    // The secret half lives only as long as this run. A real server keeps one from `tickreel keygen`.
    let key = SecretKey::generate()?;
    write_new(&key_path, &key.public_key().to_file_text())?;

    let Settings { bots, seed } = settings;
    step("Playing", format_args!("{bots} bots for {} at {TICK_HZ} Hz, seed {seed}", clock(seconds)))?;
    let start = Instant::now();
    let recorder = Server::recorder(&settings).file(&match_path).key(key);
    let mut server = Server::new(settings, recorder, Some(folder))?;
    let truth = Truth::watch(&mut server, seconds * u64::from(TICK_HZ));
    let outcome = server.finish()?;
    if let Some(trouble) = outcome.trouble.first() {
        return Err(trouble.as_str().into());
    }
    let demo = Demo::open(&match_path)?;
    let kills = demo.marks().filter(|mark| mark.kind() == "kill").count();
    let took = start.elapsed().as_secs_f64();
    step("Recorded", format_args!("{} with {kills} kills, in {took:.1} s", describe(&match_path)?))?;

    let cases = outcome.bans.iter().map(file_ban).collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() {
        step("No ban", "the match was too short to catch the cheater; try more --seconds")?;
    }

    // From here on, only what is on disk counts.
    let signed = Checks::new().public_key(PublicKey::parse(read(&key_path)?)?);
    if cases.is_empty() {
        require_whole(&match_path, &signed.clone().evidence(outcome.evidence))?;
        step("Verified", "the match is whole and signed by the server's key")?;
    }
    for case in &cases {
        let checks = signed.clone().evidence(Evidence::parse(read(&case.evidence)?)?);
        require_whole(&case.clip, &checks)?;
        require_whole(&match_path, &checks)?;
        step("Verified", "clip and match are whole, signed by the server's key, and fit the evidence")?;
    }

    report_replay("the match", check_playback(&demo, &truth, MATCH_SEEKS)?)?;
    for case in &cases {
        report_replay("the clip", check_playback(&Demo::open(&case.clip)?, &truth, CLIP_SEEKS)?)?;
    }
    suggest(&match_path, &key_path, cases.first())
}

fn file_ban(ban: &Ban) -> Result<Case, Error> {
    let evidence = ban.clip.as_ref().ok_or("the ban has no clip")?.wait()?;
    let clip = evidence.path().ok_or("the clip has no file")?;
    let case = Case { clip: clip.into(), evidence: clip.with_extension("json") };
    write_new(&case.evidence, &format!("{}\n", evidence.to_json()))?;

    let (who, when) = (&ban.member, clock(ban.tick / u64::from(TICK_HZ)));
    step("Banned", format_args!("{} ({}) at {when}, after {} aim snaps", who.name, who.account, ban.snaps))?;
    let [from, to] = (evidence.ticks().map(|ticks| [*ticks.start(), ticks.end() + 1]).unwrap_or_default())
        .map(|tick| clock(tick / u64::from(TICK_HZ)));
    step("Clipped", format_args!("{} from {from} to {to}", describe(clip)?))?;
    step("Evidence", case.evidence.display())?;
    line(format_args!("\n{}\n", evidence.to_json()))?;
    Ok(case)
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

fn report_replay(what: &str, checked: Checked) -> Result<(), Error> {
    let (ticks, seeks) = (checked.ticks, checked.forward_seeks + checked.backward_seeks);
    step("Replayed", format_args!("{what}: all {ticks} ticks and {seeks} seeks both ways equal the server's state"))
}

fn suggest(match_path: &Path, key_path: &Path, case: Option<&Case>) -> Result<(), Error> {
    let (demo, key) = (argument(match_path), argument(key_path));
    let shown = case.map_or(demo.clone(), |case| argument(&case.clip));
    let evidence = case.map(|case| format!(" --evidence {}", argument(&case.evidence))).unwrap_or_default();
    line("\nTry next:")?;
    line(format_args!("  cargo run --release -p arena-viewer --features window -- {shown}{evidence}"))?;
    line(format_args!("  cargo run -p tickreel -- info {demo}"))?;
    line(format_args!("  cargo run -p tickreel -- cat {shown} --channel kills --channel chat"))?;
    line(format_args!("  cargo run -p tickreel -- verify {shown}{evidence} --public-key {key}"))
}
