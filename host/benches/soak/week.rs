//! The parent: it runs the servers round by round, and does to them what a week would.

mod reports;
mod verdict;

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::consts::{SIGINT, SIGTERM};
use tickreel_host::{Folder, Listing, PublicKey};

use crate::{
    HEAP, Result,
    audit::Audit,
    claims::Claims,
    disk::SmallDisk,
    findings::Findings,
    holds::Holds,
    options::Options,
    outages::Outages,
    plan::{self, DAY, Fill, HOUR, MINUTE, Plan, ROUND, Server, Time, When},
    process::Process,
    protocol::{Launch, Order, Report},
    site::Site,
    usage::Usage,
};

/// How long the hosts get to delete all that they may, as the disk is filled.
const SQUEEZE_TIME: Duration = Duration::from_secs(20);
const SWEEP_TIME: Duration = Duration::from_millis(10);
/// What a kill may cost before its moment: the open chunk, and two full queues of a thin crowd's records.
const KILL_LOSS: Time = ROUND;

struct Week<'a> {
    options: &'a Options,
    site: &'a Site,
    disk: &'a SmallDisk,
    folder: Folder,
    keys: [PublicKey; 2],
    started: Instant,
    /// The start of the current round.
    now: Time,
    running: [Running; 2],
    audit: Audit,
    claims: Claims,
    holds: Holds,
    outages: Outages,
    usage: Usage,
    findings: Findings,
    kills: u64,
    restarts: u64,
    used_bytes_max: u64,
}

/// A server's current process.
struct Running {
    process: Process,
    open_demos: BTreeSet<PathBuf>,
    unanswered_clips: i64,
    /// The part of a match file that it made last.
    newest_part: Option<PathBuf>,
    /// The round in which its match files were paused, while they are.
    paused_in: Option<Time>,
    /// Whether it has said that ticks are being lost, and not yet how many.
    owes_loss_report: bool,
    /// What it had allocated at the end of the last round.
    heap_bytes: u64,
}

impl Running {
    fn start(site: &Site, seed: u64, server: Server, time: Time) -> Result<Self> {
        let process = Process::spawn(&Launch { site: site.clone(), seed, server, time })?;
        Ok(Self {
            process,
            open_demos: BTreeSet::new(),
            unanswered_clips: 0,
            newest_part: None,
            paused_in: None,
            owes_loss_report: false,
            heap_bytes: 0,
        })
    }
}

pub fn run(options: &Options) -> Result<Findings> {
    // An interrupted soak must still unmount its disk.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    let root = tempfile::tempdir_in(&options.dir)?;
    let site = Site::create(root.path())?;
    let disk = SmallDisk::new(&site, options.may_mount);
    site.plant_foreign_files()?;
    let mut week = Week::start(options, &site, &disk)?;
    while week.now < options.days * DAY {
        if interrupted.load(Relaxed) {
            return Err("interrupted".into());
        }
        week.round().map_err(|error| format!("on {}: {error}", When(week.now)))?;
        week.now += ROUND;
    }
    Server::ALL.into_iter().try_for_each(|server| week.stop(server))?;
    week.judge()
}

impl<'a> Week<'a> {
    fn start(options: &'a Options, site: &'a Site, disk: &'a SmallDisk) -> Result<Self> {
        let (seed, keys) = (options.seed, [site.public_key(Server::Steady)?, site.public_key(Server::Rough)?]);
        let mut audit = Audit::new(seed, keys, options.days * DAY);
        let mut outages = Outages::new(plan::fills(options.days));
        for server in Server::ALL {
            outages.born(server, 0);
            for (fill, time) in &outages.fills {
                // A spike is over as soon as the hosts have made room. The longest wait for a retry is about a minute.
                let end = if *fill == Fill::Spike && disk.is_real { time.start + ROUND } else { time.end + 2 * MINUTE };
                audit.expect_outage(server, time.start - KILL_LOSS..end);
            }
        }
        Ok(Self {
            options,
            site,
            disk,
            folder: Folder::new(&site.config(Server::Steady)?),
            keys,
            started: Instant::now(),
            now: 0,
            running: [Running::start(site, seed, Server::Steady, 0)?, Running::start(site, seed, Server::Rough, 0)?],
            audit,
            claims: Claims::default(),
            holds: Holds::new(Plan::new(seed, Server::Steady)),
            outages,
            usage: Usage::default(),
            findings: Findings::default(),
            kills: 0,
            restarts: 0,
            used_bytes_max: 0,
        })
    }

    fn process(&mut self, server: Server) -> &mut Process {
        &mut self.running[server as usize].process
    }

    fn log(&self, what: impl std::fmt::Display) {
        if self.options.verbose {
            eprintln!("{:5.1} s, {}: {what}", self.started.elapsed().as_secs_f64(), When(self.now));
        }
    }

    fn round(&mut self) -> Result {
        let (now, plan) = (self.now, Plan::new(self.options.seed, Server::Rough));
        let into_fill = self.tend_disk()?;
        self.give_orders(into_fill)?;
        // Each full disk sees a restart and a kill.
        let is_killed = into_fill == Some(9 * ROUND) || plan.happens("kill", now, 4 * HOUR / ROUND);
        let is_restarted = into_fill == Some(HOUR) || plan.happens("restart", now, 8 * HOUR / ROUND);
        let doom = now + plan.roll("doom", now, ROUND - MINUTE);
        let in_post_roll = plan.players(doom) > 0 && plan.roll("post-roll", now, 3) == 0;
        if is_killed {
            self.process(Server::Rough).order(&Order::Doom { time: doom, in_post_roll })?;
        }
        Server::ALL.into_iter().try_for_each(|server| self.process(server).order(&Order::Play(now + ROUND)))?;
        if is_killed {
            self.kill(doom, Duration::from_micros(plan.roll("delay", now, if in_post_roll { 40_000 } else { 1000 })))?;
        } else {
            self.await_arrival(Server::Rough)?;
        }
        self.await_arrival(Server::Steady)?;
        self.inspect()?;
        if is_restarted && !is_killed {
            self.log("a restart");
            self.restarts += 1;
            self.stop(Server::Rough)?;
        }
        if is_killed || is_restarted {
            self.running[Server::Rough as usize] =
                Running::start(self.site, self.options.seed, Server::Rough, now + ROUND)?;
            self.outages.born(Server::Rough, now + ROUND);
        }
        Ok(())
    }

    /// Fills or frees the disk, and says how long the current fill has lasted.
    fn tend_disk(&mut self) -> Result<Option<Time>> {
        if self.outages.fills.iter().any(|(_, time)| time.end == self.now) {
            self.log("the disk is freed");
            self.disk.free()?;
        }
        let Some((fill, time)) = self.outages.fills.iter().find(|(_, time)| time.contains(&self.now)).cloned() else {
            return Ok(None);
        };
        if self.now == time.start {
            self.log(format_args!("the disk fills: {fill:?}"));
        }
        if self.now == time.start || fill != Fill::Spike {
            self.disk.fill(fill)?;
        }
        if self.now == time.start && fill != Fill::Spike && self.disk.is_real {
            self.squeeze(fill)?;
        }
        Ok(Some(self.now - time.start))
    }

    /// Takes what the hosts free until they have nothing left to delete, so that it is one full disk and not many.
    fn squeeze(&mut self, fill: Fill) -> Result {
        let deadline = Instant::now() + SQUEEZE_TIME;
        while Instant::now() < deadline {
            // A dry run would also be empty whenever a host has just made room.
            let is_last = self.folder.list()?.demos().iter().all(|demo| {
                let is_foreign = self.site.foreign_files().contains(&self.folder.path().join(demo.path()));
                is_foreign || demo.is_live() || !demo.holds().is_empty()
            });
            for server in Server::ALL {
                // It has the host look at its folder.
                self.process(server).order(&Order::Console("replay status".into()))?;
            }
            thread::sleep(SWEEP_TIME);
            self.disk.fill(fill)?;
            if is_last {
                return Ok(());
            }
        }
        Err("the hosts do not make room on a full disk".into())
    }

    fn give_orders(&mut self, into_fill: Option<Time>) -> Result {
        if into_fill == Some(HOUR / 2) {
            self.process(Server::Steady).order(&Order::Ban)?;
        }
        // A release could make enough room to end a full disk early.
        if into_fill.is_none() {
            for name in self.holds.take_due(self.now, &self.audit, &mut self.findings) {
                self.process(Server::Steady).order(&Order::Console(format!("replay release {name}")))?;
            }
        }
        let half_way = self.options.days / 2 * DAY + 12 * HOUR + 2 * ROUND;
        if let Some(sabotage) = self.options.sabotage.filter(|_| self.now == half_way) {
            sabotage.commit_on(self.site, &self.folder)?;
            self.process(Server::Steady).order(&Order::Sabotage(sabotage))?;
        }
        Ok(())
    }

    fn await_arrival(&mut self, server: Server) -> Result {
        self.listen_until(server, |report| matches!(report, Report::Arrived { .. }))?;
        self.outages.survived(server, self.now);
        Ok(())
    }

    fn kill(&mut self, doom: Time, delay: Duration) -> Result {
        self.log("a kill");
        self.listen_until(Server::Rough, |report| matches!(report, Report::KillMe))?;
        thread::sleep(delay);
        self.process(Server::Rough).kill()?;
        self.kills += 1;
        self.listen_to_end(Server::Rough, true)?;
        // A host gives the number of a pause's lost ticks only once the pause is over.
        let since = self.running[Server::Rough as usize].paused_in.unwrap_or(doom);
        self.audit.excuse_kill(Server::Rough, since.saturating_sub(KILL_LOSS)..self.now + ROUND);
        Ok(())
    }

    fn stop(&mut self, server: Server) -> Result {
        self.process(server).stop();
        self.listen_to_end(server, false)
    }

    fn inspect(&mut self) -> Result {
        self.used_bytes_max = self.used_bytes_max.max(self.site.used_bytes());
        let allocated_before = HEAP.allocated();
        let listing = self.folder.list()?;
        let listing_bytes = HEAP.allocated().saturating_sub(allocated_before) as u64;
        let plan = Plan::new(self.options.seed, Server::Steady);
        let Running { process, heap_bytes, .. } = &self.running[Server::Steady as usize];
        if plan.players(self.now) == 0 && plan.players(self.now + ROUND) == 0 {
            // At night the ring is always equally full. A host also keeps a listing of the folder, which grows with
            // the number of demos, as more and more small clips are held.
            self.usage.note_heap(self.now / DAY, heap_bytes.saturating_sub(listing_bytes));
        } else if plan.players(self.now + ROUND) > 0 && !self.outages.covers(self.now) {
            // Only while a match is being written, so that like is compared with like.
            let [kib, threads, descriptors] = self.usage.sample(process.id())?;
            if self.now.is_multiple_of(4 * HOUR) {
                let memory =
                    format!("{} KiB allocated, of which {} are a listing", heap_bytes >> 10, listing_bytes >> 10);
                self.log(format_args!(
                    "Steady has {memory}; {kib} KiB resident, {threads} threads, {descriptors} files"
                ));
            }
        }
        self.inspect_folder(&listing);
        Ok(())
    }

    fn inspect_folder(&mut self, listing: &Listing) {
        self.holds.inspect(&self.folder, listing, self.now, &mut self.findings);
        self.claims.inspect(listing, self.holds.bytes(), self.now);
    }
}
