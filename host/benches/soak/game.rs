//! A small game and its moderators, which use a host as a real server would.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use tickreel_host::{Activity, ChannelId, Header, Host, Offence, SavedClip, TickRate};

use crate::{
    Result,
    plan::{DAY, HOUR, MINUTE, Plan, SECOND, Server, Time, fold},
    protocol::{Launch, Report},
    watched::WatchedDisk,
};

pub const CHANNEL: &str = "world";
const MAPS: [&str; 8] =
    ["dm_box", "../../etc/passwd", "CON", "地图 1", "a.part2.reel", "", "C:\\maps\\*?", "x@y\n\u{202e}z"];
/// A midnight, in seconds since 1970.
const FIRST_MIDNIGHT: u64 = 1_772_323_200;
/// More than the host writes at once.
const WAVE_BANS: u64 = 40;
/// A disk gets whole seconds to finish a clip in real life, so the game slows down while one is under way.
const CLIP_TICK_TIME: Duration = Duration::from_micros(200);
const DOZE_TIME: Duration = Duration::from_millis(2200);

pub struct Game {
    pub host: Host,
    pub time: Time,
    /// Leaves the next record out, as a sabotage.
    pub drops_record: bool,
    server: Server,
    plan: Plan,
    world: ChannelId,
    state: u64,
    /// The server's own tick counter.
    tick: u64,
    /// The last two ticks that the host was given, the later one last.
    given_ticks: [u64; 2],
    /// The time of the last tick, until its number has been reported.
    played_time: Option<Time>,
    /// How far the demo's ticks are ahead of the server's, as the host has said.
    demo_lead: u64,
    /// How far the time is ahead of the demo's ticks, as the parent was last told.
    reported_lag: Option<u64>,
    players: u64,
    match_end: Time,
    /// Seconds since 1970.
    clock: Arc<AtomicU64>,
    clock_error_seconds: i64,
    clips: Vec<SavedClip>,
    /// When the last offender strikes again.
    relapse: Option<Time>,
}

impl Game {
    pub fn start(&Launch { ref site, seed, server, time }: &Launch) -> Result<Self> {
        let clock = Arc::new(AtomicU64::new(FIRST_MIDNIGHT + time / SECOND));
        let seconds = clock.clone();
        let host = Host::builder(site.config(server)?)
            .storage(WatchedDisk(site.clone()))
            .clock(move || SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.load(Relaxed)))
            .blocking(true)
            .start();
        let mut game = Self {
            host,
            time,
            drops_record: false,
            server,
            plan: Plan::new(seed, server),
            world: ChannelId::INVALID,
            state: time,
            tick: 0,
            given_ticks: [0; 2],
            played_time: None,
            demo_lead: 0,
            reported_lag: None,
            players: 0,
            match_end: time + 20 * MINUTE,
            clock,
            clock_error_seconds: 0,
            clips: Vec::new(),
            relapse: None,
        };
        game.begin();
        Ok(game)
    }

    fn begin(&mut self) {
        self.host.begin(Header::new("soak", MAPS[0], TickRate::hz(SECOND as u32)));
        self.host.set_empty(true);
        self.world = self.host.channel(CHANNEL);
        self.tick = 0;
        self.demo_lead = 0;
        self.reported_lag = None;
        self.players = 0;
    }

    /// Takes in that the host has renumbered the ticks, and says whether it named the ones that it was given.
    pub fn renumber(&mut self, from: u64, tick: u64, demo_tick: u64) -> bool {
        self.demo_lead = demo_tick - tick;
        self.given_ticks == [from, tick]
    }

    /// Tells the parent what the demo calls the tick that was just played, unless that follows from the last report.
    pub fn report_numbering(&mut self) {
        let Some(time) = self.played_time.take() else { return };
        let demo_tick = self.given_ticks[1] + self.demo_lead;
        let lag = time.wrapping_sub(demo_tick);
        if self.reported_lag.replace(lag) != Some(lag)
            && let Some(recorder) = self.host.recorder()
        {
            Report::Numbering { time, recording: recorder.header().recording_id().to_string(), demo_tick }.send();
        }
    }

    /// A step back of a second or less would be a late tick, and not a new count.
    fn restart_counter(&mut self) {
        if self.tick > 2 * SECOND {
            self.tick = 0;
        }
    }

    pub fn step(&mut self) {
        self.wind_clock();
        let players = self.plan.players(self.time);
        if players == 0 && self.players == 0 && self.server == Server::Rough {
            self.host.tend();
        } else {
            self.rotate();
            self.play_tick(players);
            if players == 0 && self.server == Server::Rough {
                self.fall_asleep();
            }
            self.clips.retain(|clip| clip.result().is_none());
            if !self.clips.is_empty() {
                thread::sleep(CLIP_TICK_TIME);
            }
        }
        self.time += 1;
    }

    /// A host goes by real time to tell that ticks have stopped, so this much of the night is not hurried.
    fn fall_asleep(&mut self) {
        let start = Instant::now();
        while start.elapsed() < DOZE_TIME {
            self.host.tend();
            thread::sleep(DOZE_TIME / 40);
        }
    }

    fn happens(&self, what: &str, interval: Time) -> bool {
        self.plan.happens(what, self.time, interval)
    }

    fn roll(&self, what: &str, limit: u64) -> u64 {
        self.plan.roll(what, self.time, limit)
    }

    fn wind_clock(&mut self) {
        if self.happens("clock jump", 12 * HOUR) {
            self.clock_error_seconds = [0, -3600, 3600, -400 * 86_400, 400 * 86_400][self.roll("jump", 5) as usize];
        }
        let seconds = FIRST_MIDNIGHT + self.time / SECOND;
        self.clock.store(seconds.saturating_add_signed(self.clock_error_seconds), Relaxed);
    }

    /// What happens between two ticks.
    fn rotate(&mut self) {
        if self.happens("counter restart", 8 * HOUR) {
            self.restart_counter();
        }
        if self.time < self.match_end {
            return;
        }
        let longest = if self.roll("marathon", 6) == 0 { 4 * HOUR } else { 30 * MINUTE };
        self.match_end = self.time + 1 + self.roll("length", longest);
        match self.roll("rotation", 12) {
            0 => return self.begin(),
            1..4 => self.restart_counter(),
            _ => {}
        }
        self.host.change_map(MAPS[self.roll("map", MAPS.len() as u64) as usize]);
    }

    fn play_tick(&mut self, players: u64) {
        self.host.advance(self.tick, |keyframe| keyframe.put(self.world, self.state.to_le_bytes()));
        self.given_ticks = [self.given_ticks[1], self.tick];
        self.played_time = Some(self.time);
        for seat in self.players..players {
            self.host.join(&format!("seat-{seat}"), &format!("Player {}", self.time / HOUR));
        }
        for seat in players..self.players {
            self.host.leave(&format!("seat-{seat}"), "quit");
        }
        let payload = self.plan.payload(self.time);
        if !std::mem::take(&mut self.drops_record) {
            self.host.record(self.world, &payload);
        }
        (self.state, self.tick, self.players) = (fold(self.state, &payload), self.tick + 1, players);
        if players > 0 {
            self.moderate();
        }
        if self.time.is_multiple_of(SECOND) {
            self.host.tend();
        }
    }

    fn moderate(&mut self) {
        if self.happens("chat", MINUTE) {
            self.host.log(Activity::chat("gg").by("seat-0"));
        }
        if self.happens("ban", 2 * HOUR) {
            self.ban(0);
            // Half of them fall into the post-roll of the first.
            self.relapse = (self.roll("relapse", 2) == 0).then(|| self.time + 1 + self.roll("delay", 20 * SECOND));
        }
        if self.relapse.take_if(|time| *time <= self.time).is_some() || self.happens("kick", 3 * HOUR) {
            self.punish(Offence::kick(&self.name("кик #", 0)));
        }
        if self.time % DAY == HOUR + self.server as u64 * 20 * HOUR {
            (1..=WAVE_BANS).for_each(|number| self.ban(number));
        }
        if self.happens("save", 2 * HOUR) {
            Report::ClipAsked.send();
            self.host.console("replay save 90 what/a\\shot");
        }
        if self.happens("hold", 16 * HOUR) {
            self.host.console(&format!("replay hold {}", self.name("report ", 0)));
        }
        if self.happens("status", HOUR) {
            self.host.console("replay status");
            self.host.console("replay list");
        }
    }

    pub fn ban(&mut self, number: u64) {
        self.punish(Offence::ban(&self.name("ban-", number)).with_reason("aim snap"));
    }

    fn punish(&mut self, offence: Offence) {
        Report::ClipAsked.send();
        self.clips.push(self.host.save_evidence(offence.with_subject("seat-0")));
    }

    fn name(&self, kind: &str, number: u64) -> String {
        format!("{kind}{}-{}-{number}", self.server.name(), self.time)
    }
}
