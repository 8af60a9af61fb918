//! One run: a server whose ticks, maps, players, bans, clock and disk all follow a seed.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, SystemTime},
};

use tempfile::TempDir;
use tickreel_suite::{mix, noise};

use super::{
    bans::{self, Ban},
    disk::{CAPACITY_BYTES, Calls, Health, SimulatedDisk},
    records::{self, Given, ToldLoss, demos_in, told_losses},
    retention::Retention,
    simulation::Simulation,
};
use crate::{Activity, ChannelId, Config, Folder, Header, Host, HostEvent, Offence, TickRate, Trouble, config::Key};

const HZ: u64 = 10;
const TICK_TIME: Duration = Duration::from_millis(1000 / HZ);
const STEPS: u64 = 500;
/// Longer than the longest wait of a pause, and than a clip's retries.
const CALM_TICKS: u64 = 70 * HZ;

struct Dice(u64);

impl Dice {
    fn below(&mut self, end: u64) -> u64 {
        self.0 += 1;
        mix(self.0) % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

pub struct Run {
    dice: Dice,
    config: Config,
    retention: Retention,
    disk: SimulatedDisk,
    /// What the system's clock says, in seconds since 1970.
    clock: Arc<AtomicU64>,
    simulation: Arc<Simulation>,
    host: Host,
    world: ChannelId,
    has_keyframes: bool,
    /// Some runs keep a sound disk, on which ticks are lost only if holds fill the budget.
    has_faults: bool,
    /// The tick that the game gives next.
    tick: u64,
    players: BTreeSet<String>,
    /// Whether the server has a player, as far as the host has been told.
    is_played: bool,
    /// Whether the settings ask for what is recorded now to be in a match file.
    is_wanted: bool,
    given: Vec<Given>,
    bans: Vec<Ban>,
    ban_count: u64,
    events: Vec<HostEvent>,
    /// How many of the events came from hosts that have been shut down.
    earlier_events: usize,
    /// How many of the records were given to those hosts.
    earlier_records: usize,
    challenges: BTreeSet<&'static str>,
    _temp: TempDir,
}

impl Run {
    /// Plays and checks the run of this seed, and says what it came across.
    pub fn play(seed: u64) -> BTreeSet<&'static str> {
        let mut run = Self::new(Dice(seed << 32));
        run.start_host();
        for _ in 0..STEPS {
            if run.has_faults && run.dice.below(25) == 0 {
                run.change_disk();
            }
            run.step();
        }
        if run.dice.below(3) > 0 {
            run.calm_down();
        }
        run.shut_down();
        let losses = told_losses(&run.events);
        records::check(&run.given, &demos_in(&run.disk, "matches"), &losses);
        run.check_bans();
        for event in &run.events {
            let text = event.to_string();
            run.challenges.extend(match event {
                HostEvent::Trouble { kind: Trouble::Paused, .. } => Some("paused"),
                HostEvent::Renumbered { .. } => Some("renumbered"),
                _ if text.contains("files wait for the disk") => Some("too many files"),
                _ if text.contains("did not answer in time to shut down") => Some("hung at exit"),
                _ => None,
            });
        }
        assert!(run.has_faults || losses.is_empty() || run.challenges.contains("paused"), "{losses:?}");
        run.challenges.extend((!losses.is_empty()).then_some("lost ticks"));
        run.challenges.extend(run.disk.state().demos.values().any(|demo| demo.is_deleted).then_some("deleted"));
        run.challenges
    }

    fn new(mut dice: Dice) -> Self {
        // Holds and ledgers are really synced, which takes most of the time on a real disk.
        let temp = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let mut layers = Config::layers().set("dir", temp.path()).set("min_free_mib", "0.25");
        for (name, choices) in [
            ("budget_mib", &["0.5", "1", "100"][..]),
            ("part_minutes", &["0.2", "1", "off"]),
            ("ring_seconds", &["0", "5", "20", "60"]),
            ("queue_mib", &["0.03", "16"]),
            ("keyframe_seconds", &["2", "10"]),
            ("clip_seconds", &["1", "10"]),
            ("post_roll_seconds", &["0", "2"]),
            ("fsync", &["chunk", "segment", "seal"]),
            ("record_empty", &["false", "false", "true"]),
        ] {
            layers = layers.set(name, dice.pick(choices));
        }
        let config = layers.load().unwrap();
        let retention = Retention {
            root: temp.path().into(),
            budget_bytes: config.mebibytes(Key::BudgetMib),
            target_free_bytes: Folder::new(&config).target_free_bytes(),
        };
        let disk = SimulatedDisk::default();
        Self {
            has_faults: dice.below(8) > 0,
            has_keyframes: dice.below(4) > 0,
            dice,
            config,
            simulation: Arc::new(Simulation::new(disk.clone(), retention.clone())),
            retention,
            disk,
            clock: Arc::new(1_800_000_000.into()),
            host: Host::start(Config::off()),
            world: ChannelId::INVALID,
            tick: 0,
            players: BTreeSet::new(),
            is_played: true,
            is_wanted: true,
            given: Vec::new(),
            bans: Vec::new(),
            ban_count: 0,
            events: Vec::new(),
            earlier_events: 0,
            earlier_records: 0,
            challenges: BTreeSet::new(),
            _temp: temp,
        }
    }

    fn start_host(&mut self) {
        self.simulation = Arc::new(Simulation::new(self.disk.clone(), self.retention.clone()));
        let clock = self.clock.clone();
        self.host = Host::builder(self.config.clone())
            .storage(self.disk.clone())
            .clock(move || SystemTime::UNIX_EPOCH + Duration::from_secs(clock.load(SeqCst)))
            .start_on(self.simulation.clone(), self.disk.clone());
        Folder::new(&self.config).prepare().unwrap();
        self.begin();
    }

    fn begin(&mut self) {
        self.host.begin(Header::new("model", "first", TickRate::hz(HZ as u32)));
        self.world = self.host.channel("world");
        self.players.clear();
        self.is_played = true;
        self.follow_players();
        self.tick = self.dice.pick(&[0, 1000]);
        self.play_ticks(1);
    }

    fn shut_down(&mut self) {
        if self.has_faults && self.dice.below(4) == 0 {
            self.disk.state().health = Health::Stalled(Calls::All);
        }
        let events_before = self.events.len();
        self.host.shut_down();
        self.take_events();
        self.challenges.extend((!told_losses(&self.events[events_before..]).is_empty()).then_some("lost at exit"));
        self.earlier_records = self.given.len();
        self.earlier_events = self.events.len();
    }

    fn step(&mut self) {
        let action = self.dice.below(200);
        // A failed test shows these lines, which tell the story of its last run.
        println!("action {action} on tick {:?}, before record {}", self.demo_tick(), self.given.len());
        match action {
            0..8 => self.host.change_map("next"),
            8..14 => self.join(),
            14..22 => self.leave(),
            22..24 => {
                self.host.log(Activity::chat("hello").by("unjoined"));
                self.is_wanted = true;
                self.record();
                self.host.leave("unjoined", "");
                self.follow_players();
            }
            24..29 => self.ban(),
            29..32 => drop(self.host.save_clip("nice", None)),
            32..36 => {
                for _ in 0..self.dice.pick(&[3, 15, 80]) {
                    self.simulation.pass(TICK_TIME);
                    self.host.tend();
                    self.work();
                }
                // The tick's first records are in a file by now, and its next may not get there.
                if self.has_faults && self.dice.below(2) == 0 {
                    self.disk.state().health = Health::Failing(Calls::In("matches"));
                    self.record();
                }
            }
            36..38 => self.tick += self.dice.pick(&[2, 30, 1000]),
            38..40 => self.tick = self.tick.saturating_sub(self.dice.pick(&[3, 100, u64::MAX])),
            40..42 => {
                self.host.advance_with(self.tick / 2, None);
                self.record();
                self.play_ticks(1);
            }
            42..44 => self.clock.store(self.dice.pick(&[5, 1_700_000_000, 1_800_000_000, 4_000_000_000]), SeqCst),
            44 if self.dice.below(2) == 0 => self.begin(),
            45 if self.dice.below(2) == 0 => {
                self.shut_down();
                self.start_host();
            }
            46 if self.dice.below(4) == 0 => (0..40).for_each(|_| self.ban()),
            47 if self.dice.below(2) == 0 => {
                if self.has_faults && self.dice.below(2) == 0 {
                    self.disk.state().health = Health::Stalled(Calls::Syncs);
                }
                for _ in 0..40 {
                    self.host.change_map("next");
                    self.play_ticks(2);
                }
            }
            48 if self.dice.below(2) == 0 => self.flood(),
            48..90 => self.record(),
            _ => {
                let ticks = self.dice.pick(&[1, 1, 2, 5, 20]);
                self.play_ticks(ticks);
            }
        }
    }

    fn change_disk(&mut self) {
        let calls =
            self.dice.pick(&[Calls::All, Calls::All, Calls::Syncs, Calls::In("matches"), Calls::In("evidence")]);
        let mut state = self.disk.state();
        state.health = Health::Sound;
        state.foreign_bytes = 0;
        match self.dice.below(9) {
            0 | 1 => state.health = Health::Stalled(calls),
            2 | 3 => state.health = Health::Failing(calls),
            4 => state.foreign_bytes = state.free_bytes().saturating_sub(self.dice.pick(&[0, 5000, 300_000])),
            5 => state.foreign_bytes = CAPACITY_BYTES - self.dice.pick(&[0, 400_000]),
            _ => {}
        }
        println!("the disk is {:?}, with {} bytes free", state.health, state.free_bytes());
    }

    fn play_ticks(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.play_tick();
            self.work();
        }
    }

    /// Records more than the shorter queue holds, while the background work stands still.
    fn flood(&mut self) {
        for _ in 0..6 * HZ {
            self.play_tick();
            (0..5).for_each(|_| self.record());
        }
    }

    fn play_tick(&mut self) {
        self.simulation.pass(TICK_TIME);
        self.host.advance(self.tick, |keyframe| {
            if self.has_keyframes {
                keyframe.put(self.world, self.tick.to_le_bytes());
            }
        });
        self.tick += 1;
        self.record();
    }

    /// Lets the background work go on, though not every time: threads fall behind too.
    fn work(&mut self) {
        if self.dice.below(4) > 0 {
            self.simulation.run_recorders();
        }
        if self.dice.below(4) == 0 {
            self.simulation.run_keeper();
        }
        self.take_events();
    }

    fn take_events(&mut self) {
        while let Some(event) = self.host.next_event() {
            println!("  {event}");
            self.events.push(event);
        }
    }

    fn demo_tick(&self) -> Option<u64> {
        self.host.recorder().unwrap().tick()
    }

    fn record(&mut self) {
        let place = self.given.len() as u64;
        self.host.record(self.world, [&place.to_le_bytes()[..], &noise(place, 150)].concat());
        let recording = self.host.recorder().unwrap().header().recording_id();
        self.given.push(Given { recording, tick: self.demo_tick().unwrap(), is_wanted: self.is_wanted });
    }

    fn join(&mut self) {
        let id = self.dice.below(2).to_string();
        self.host.join(&id, "player");
        self.players.insert(id);
        self.is_played = true;
        self.follow_players();
    }

    fn leave(&mut self) {
        if let Some(id) = self.players.pop_first() {
            self.host.leave(&id, "");
            self.is_played = !self.players.is_empty();
            self.follow_players();
        }
    }

    fn follow_players(&mut self) {
        self.is_wanted = self.is_played || self.config.flag(Key::RecordEmpty);
    }

    fn ban(&mut self) {
        self.ban_count += 1;
        let recording = self.host.recorder().unwrap().header().recording_id();
        let now = self.demo_tick().unwrap();
        let earlier = &self.given[self.given.len().saturating_sub(1 + self.dice.below(400) as usize)];
        let is_late = self.dice.below(4) == 0 && earlier.recording == recording && earlier.tick < now;
        let tick = if is_late { earlier.tick } else { now };
        let offence = Offence::ban(&format!("ban-{}", self.ban_count)).ago(TICK_TIME * (now - tick) as u32);
        // The part with an earlier tick may have been pruned before the ban.
        let is_wanted = self.is_wanted && !is_late;
        self.bans.push(Ban { clip: self.host.save_evidence(offence), recording, tick, is_late, is_wanted });
    }

    /// Checks the bans so far, and releases their holds.
    fn check_bans(&mut self) {
        let matches = demos_in(&self.disk, "matches");
        self.challenges.extend(bans::check(&self.bans, &self.retention.root, &matches, &self.events));
        for ban in self.bans.drain(..) {
            // It has no hold if there was nothing to hold.
            let _ = Folder::new(&self.config).release(ban.clip.label());
        }
    }

    /// Gives the host a sound disk and a player, until its status and its demos must tell of all that it has lost.
    fn calm_down(&mut self) {
        self.disk.state().health = Health::Sound;
        self.disk.state().foreign_bytes = 0;
        self.join();
        self.play_ticks(CALM_TICKS + 20 * HZ);
        // Holds may be what keeps match files paused.
        self.check_bans();
        self.play_ticks(2 * CALM_TICKS);
        let losses = told_losses(&self.events[self.earlier_events..]);
        let status = self.host.console("replay status").unwrap();
        let ticks: u64 = losses.iter().map(|ToldLoss { ticks, .. }| ticks).sum();
        assert!(
            !status.contains("PAUSED") && status.contains(&format!(", {ticks} tick(s) in no")),
            "{ticks}: {status}"
        );
        let matches = demos_in(&self.disk, "matches");
        records::check_marks(&matches, &losses);
        let events = &self.events[self.earlier_events..];
        let has_gaps = records::check_gaps(&self.given[self.earlier_records..], &matches, &status, events);
        self.challenges.extend(has_gaps.then_some("gap"));
        self.challenges.extend((ticks > 0).then_some("loss marked"));
    }
}
