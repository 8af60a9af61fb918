//! A moderator's cases at the desk, through HTTP.

mod appeal;
mod copies;
mod opening;
mod pages;

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tickreel_host::{Case, ChannelId, ChannelSpec, Config, Folder, Header, Host, TickRate};
use tickreel_player::{Checks, Demo, Evidence, PartSource, PublicKey, verify_match};
use tickreel_recorder::SecretKey;
use tickreel_review::export::Export;
use tickreel_suite::{http::Message, noise};

use crate::staff_desk::{Browser, Desk, field};

/// Not 0, so that a time and a tick cannot be taken for each other.
const FIRST_TICK: u64 = 5000;
const DAY: Duration = Duration::from_secs(86_400);
const STAFF_WORD: &str = "whispered-word";
const REASON: &str = "reported by Zed <script>";

/// A game server with 10 ticks a second and a key, which the desk does not have.
struct Game {
    host: Host,
    dir: PathBuf,
    key: PublicKey,
    channels: [ChannelId; 2],
    tick: u64,
}

impl Game {
    /// Its clock is behind by `age`.
    fn start(dir: &Path, age: Duration, settings: &[(&str, &str)]) -> Self {
        let (key, key_file) = (SecretKey::generate().unwrap(), tempfile::NamedTempFile::new().unwrap());
        fs::write(&key_file, key.to_file_text()).unwrap();
        let mut layers = Config::layers().set("dir", dir).set("key_file", key_file.path());
        for (name, value) in
            [("min_free_mib", "0"), ("fsync", "seal"), ("post_roll_seconds", "0")].iter().chain(settings)
        {
            layers = layers.set(name, value);
        }
        let builder = Host::builder(layers.load().unwrap()).blocking(true);
        let mut host = builder.clock(move || SystemTime::now() - age).start();
        host.begin(Header::new("game", "yard", TickRate::hz(10)));
        let channels = [host.channel("world"), host.channel(ChannelSpec::bytes("whisper").with_audience("staff"))];
        for (id, name) in [("p1", "Quill <b>"), ("p2", "Twin"), ("p3", "twin")] {
            host.join(id, name);
        }
        Self { host, dir: dir.into(), key: key.public_key(), channels, tick: FIRST_TICK }
    }

    /// A match of a minute that has ended.
    fn played(dir: &Path, age: Duration, settings: &[(&str, &str)]) -> Self {
        let mut game = Self::start(dir, age, settings);
        game.play(600);
        game.host.shut_down();
        game
    }

    fn play(&mut self, ticks: u64) {
        let [world, whisper] = self.channels;
        for tick in self.tick..self.tick + ticks {
            self.host.advance(tick, |keyframe| keyframe.put(world, tick.to_le_bytes()));
            self.host.record(world, noise(tick, 100));
            self.host.record(whisper, STAFF_WORD);
        }
        self.tick += ticks;
    }

    /// The parts of its first match.
    fn parts(&self) -> Vec<PathBuf> {
        let files = reels(&self.dir.join("matches")).into_iter().map(PartSource::file);
        PartSource::group(files).first().into_iter().flatten().map(|part| part.path().into()).collect()
    }

    fn served_as(&self, desk: &Desk) -> String {
        tickreel_files::key_in(&desk.path(""), &self.parts()[0]).unwrap()
    }
}

fn reels(dir: &Path) -> Vec<PathBuf> {
    tickreel_files::walk(dir, |path| tickreel_files::has_extension(path, "reel")).into_iter().flatten().collect()
}

/// The folder as the command line opens it.
fn folder(dir: &Path) -> Folder {
    Folder::new(&Config::default().with_dir(dir))
}

fn only_case(dir: &Path) -> Case {
    let cases = folder(dir).cases().unwrap();
    assert_eq!(cases.all().len(), 1);
    cases.all()[0].clone()
}

fn history(case: &Case) -> Vec<String> {
    case.history().iter().map(|entry| format!("{} by {}", entry.action().name(), entry.by())).collect()
}

/// The form under a match's player, filled in for 0:20 to 0:30.
#[derive(Clone)]
struct Form(Vec<(&'static str, String)>);

impl Form {
    fn of(browser: &Browser, name: &str) -> Self {
        let page = browser.get(&format!("/staff/watch/{name}"));
        let hidden = ["once", "match", "start"].map(|name| (name, field(&page, name)));
        let typed = [("from", "0:20"), ("to", "0:30"), ("at", "0:25.3"), ("subject", "p1"), ("reason", REASON)];
        Self(hidden.into_iter().chain(typed.map(|(name, value)| (name, value.into()))).collect())
    }

    fn with(&self, name: &'static str, value: &str) -> Self {
        Self(self.0.iter().filter(|(own, _)| *own != name).cloned().chain([(name, value.into())]).collect())
    }

    fn send_once(&self, browser: &Browser) -> Message {
        browser.post("/staff/cases/open", &Vec::from_iter(self.0.iter().map(|(name, value)| (*name, &**value))))
    }

    fn send(&self, browser: &Browser) -> Message {
        outcome(browser, self.send_once(browser))
    }

    /// Opens the case, and gives the address of its page.
    fn open(&self, browser: &Browser) -> String {
        location(&self.send(browser))
    }
}

/// Where an answer from under `/staff/cases/` leads.
#[track_caller]
fn location(answer: &Message) -> String {
    assert_eq!(answer.status(), 303, "{}", answer.text());
    answer.header("location").strip_prefix("../..").unwrap().into()
}

/// Waits for an action that is slow, as any can be on a busy machine.
fn outcome(browser: &Browser, mut answer: Message) -> Message {
    if answer.header("location").contains("/pending?") {
        let pending = location(&answer);
        tickreel_suite::wait_until("the action ends", || {
            answer = browser.get(&pending);
            answer.status() != 202
        });
    }
    answer
}

/// Loads a case's page, and sends one of its forms.
fn act(browser: &Browser, case: &str, action: &str, fields: &[(&str, &str)]) -> Message {
    let once = field(&browser.get(case), "once");
    let target = case.replacen("/case?", &format!("/{action}?"), 1);
    outcome(browser, browser.post(&target, &[&[("once", &*once)], fields].concat()))
}

/// The first address in a page that starts like this, from the site's root.
#[track_caller]
fn address(page: &Message, start: &str) -> String {
    let text = page.text();
    let from = text.find(start).unwrap_or_else(|| panic!("no {start} in {text}"));
    text[from..].split('"').next().unwrap().replace("&amp;", "&")
}

fn export(browser: &Browser, case: &str) -> Message {
    browser.get(&address(&act(browser, case, "export", &[]), "/staff/cases/zip?"))
}

fn make_link(browser: &Browser, case: &str) -> String {
    address(&act(browser, case, "link", &[("hours", "168")]), "/appeal/")
}

#[track_caller]
fn assert_matches(parts: &[PartSource], key: PublicKey, evidence: &Evidence) {
    let report = verify_match(parts, &Checks::new().public_key(key).evidence(evidence.clone())).unwrap();
    assert!(report.checks().len() == 2 && report.checks().iter().all(|it| it.failure().is_none()), "{report:?}");
    assert!(report.damage().is_none() && report.shows_moment(), "{report:?}");
}

/// Checks that a download is the server's own record of the evidence's stretch, with nothing in it that is for staff.
#[track_caller]
fn assert_is_export(download: &Message, key: PublicKey, evidence: &Evidence) {
    assert_eq!((download.status(), download.header("content-type")), (200, "application/zip"));
    assert_eq!(download.header("content-disposition"), "attachment; filename=\"appeal.zip\"");
    let export = Export::open(&PartSource::new("appeal.zip", download.body.clone())).unwrap();
    assert_matches(&export.parts, key, evidence);
    let demo = Demo::from_parts(export.parts).unwrap();
    let channels: Vec<_> = demo.records().map(|record| record.unwrap().channel().name().to_owned()).collect();
    assert!(channels.contains(&"world".into()) && !channels.contains(&"whisper".into()));
}
