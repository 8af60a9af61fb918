//! Sweeps on a simulated disk. Its files are real, and its free space, its fullness and the time are made up.

use std::{
    fs, io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime},
};

use tempfile::TempDir;
use tickreel_format::SecretKey;
use tickreel_suite::noise;

use super::{BATCH_DEMOS, Sweeper, Swept};
use crate::{
    Config, DeletionReason, Error, Folder,
    folder::{Disks, disk::Room},
    ledger::{Entry, Event, Ledger, NotAppended},
    names::Subfolder,
    verify_ledger,
};

const MIB: u64 = 1 << 20;
/// What deleting aims for with a `min_free_mib` of 80.
const TARGET_BYTES: u64 = 100 * MIB;
const MINUTE: Duration = Duration::from_secs(60);

struct State {
    /// What is free apart from the demos that have been deleted.
    free_bytes: u64,
    free_inodes: u64,
    /// The part of the free bytes that only root may use.
    reserved_bytes: u64,
    /// Whether deleted demos keep their space.
    has_snapshot: bool,
    is_ledger_full: bool,
    /// Whether `matches` is on a disk of its own, which has plenty of room.
    has_roomy_matches: bool,
    now: SystemTime,
}

#[derive(Clone)]
struct Site {
    temp: Arc<TempDir>,
    demos: Vec<PathBuf>,
    demo_bytes: u64,
    state: Arc<Mutex<State>>,
}

impl Disks for Site {
    fn room(&self, folder: &Path) -> Option<Room> {
        let state = self.state();
        let freed = if state.has_snapshot { 0 } else { self.gone().len() as u64 };
        let is_apart = state.has_roomy_matches && folder.ends_with("matches");
        let free_bytes = if is_apart { 2 * TARGET_BYTES } else { state.free_bytes } + freed * self.demo_bytes;
        Some(Room {
            device: is_apart.into(),
            available_bytes: free_bytes.saturating_sub(state.reserved_bytes),
            free_bytes,
            free_inodes: state.free_inodes + freed,
            total_inodes: 1 << 20,
        })
    }

    fn append_if(
        &self,
        ledger: &Ledger<'_>,
        entry: &Entry,
        action: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), NotAppended> {
        if self.state().is_ledger_full {
            let error = Error::io("append to it", Path::new("ledger"))(io::ErrorKind::StorageFull.into());
            return Err(NotAppended { error, is_full: true });
        }
        ledger.append_if(entry, action)
    }
}

impl Site {
    /// Matches of one size, on a disk that is `short_bytes` under its target.
    fn new(count: usize, demo_bytes: u64, short_bytes: u64) -> Self {
        let temp = tempfile::tempdir().unwrap();
        fs::write(temp.path().join("key"), SecretKey::generate().unwrap().to_file_text()).unwrap();
        let name = |number| format!("matches/2026-01-01_000000Z_main_m_0123456789-{number}.reel");
        let demos = (0..count).map(|number| temp.path().join(name(number))).collect();
        let state = State {
            free_bytes: TARGET_BYTES - short_bytes,
            free_inodes: 1000,
            reserved_bytes: 0,
            has_snapshot: false,
            is_ledger_full: false,
            has_roomy_matches: false,
            now: SystemTime::now(),
        };
        let site = Self { temp: temp.into(), demos, demo_bytes, state: Arc::new(state.into()) };
        site.folder().prepare().unwrap();
        let mut content = noise(1, demo_bytes as usize);
        content[..16].fill(0);
        site.demos.iter().for_each(|demo| fs::write(demo, &content).unwrap());
        site
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn folder(&self) -> Folder {
        let layers = Config::layers().set("dir", self.temp.path()).set("key_file", self.temp.path().join("key"));
        Folder::new(&layers.set("min_free_mib", "80").load().unwrap())
    }

    /// A sweeper that remembers nothing, as after a restart.
    fn sweeper(&self) -> Sweeper {
        let site = self.clone();
        Sweeper { clock: Box::new(move || site.state().now), ..Sweeper::new(&self.folder(), self.clone()) }
    }

    fn sweep_after(&self, wait: Duration) -> Swept {
        self.state().now += wait;
        self.sweeper().sweep(SystemTime::now(), || ControlFlow::Continue(())).unwrap()
    }

    fn gone(&self) -> Vec<usize> {
        (0..self.demos.len()).filter(|number| !self.demos[*number].exists()).collect()
    }

    fn enter_in_ledger(&self) {
        for demo in &self.demos {
            let name = demo.file_name().unwrap().to_str().unwrap();
            let entry = Entry::new(Event::Unfinished, Subfolder::Matches, name, self.demo_bytes);
            self.folder().ledger().append(&entry).unwrap();
        }
    }

    fn vanished(&self) -> usize {
        let key = self.folder().config.secret_key().unwrap().public_key();
        verify_ledger(self.temp.path().join("ledgers/server-main.ledger"), &[key], None).unwrap().vanished().len()
    }

    fn deferred_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.temp.path().join("matches")).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| !self.demos.contains(path)).collect()
    }
}

#[test]
fn no_more_goes_than_the_shortfall_needs_and_a_dry_run_agrees() {
    let site = Site::new(10, MIB, 5 * MIB + MIB / 2);
    assert_eq!(site.sweeper().dry_run(SystemTime::now()).unwrap().deletions.len(), 6);
    assert!(site.sweep_after(MINUTE).stopped_at.is_none());
    assert_eq!(site.gone(), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn deleting_that_frees_nothing_stops_across_restarts_until_the_space_comes_back() {
    for (short_bytes, lost, needed) in [(MIB / 2, 1, 1), (7 * MIB, 4, 7)] {
        let site = Site::new(10, MIB, short_bytes);
        site.state().has_snapshot = true;
        assert!(site.sweep_after(MINUTE).is_settling);
        for _ in 0..5 {
            let swept = site.sweep_after(MINUTE);
            let error = swept.stopped_at.unwrap().error().unwrap().to_string();
            assert!(!swept.is_settling && error.contains("freed nothing"), "{error}");
        }
        assert!(site.sweeper().dry_run(SystemTime::now()).unwrap().deletions.is_empty());
        assert_eq!(site.gone().len(), lost);
        site.state().has_snapshot = false;
        assert!(site.sweep_after(MINUTE).stopped_at.is_none());
        assert_eq!(site.gone().len(), needed);
        assert_eq!(super::Unfreed::load(site.temp.path()), Ok(Vec::new()));
    }
}

#[test]
fn space_that_shows_late_is_seen_despite_other_writes() {
    let site = Site::new(10, MIB, 50 * MIB);
    site.state().has_snapshot = true;
    site.sweep_after(MINUTE);
    site.state().free_bytes -= 20 * MIB;
    assert!(site.sweep_after(Duration::from_secs(2)).is_settling);
    site.state().has_snapshot = false;
    site.sweep_after(Duration::from_secs(2));
    assert_eq!(site.gone().len(), 10);
}

#[test]
fn trials_get_rarer_and_one_that_frees_its_space_ends_the_stop() {
    let site = Site::new(12, MIB, 50 * MIB);
    site.state().has_snapshot = true;
    site.sweep_after(MINUTE);
    let gone_after = |minutes: u32| {
        site.sweep_after(MINUTE * minutes);
        site.gone().len()
    };
    assert_eq!([9, 1, 19, 1, 39].map(gone_after), [4, 5, 5, 6, 6]);
    // Another program takes the space in the moment that it comes back.
    site.state().has_snapshot = false;
    site.state().free_bytes -= 6 * MIB;
    assert_eq!([0, 1].map(gone_after), [6, 12]);
}

#[test]
fn space_that_only_root_may_use_counts_as_freed() {
    let site = Site::new(8, MIB, 90 * MIB);
    site.state().reserved_bytes = 50 * MIB;
    assert!(site.sweep_after(MINUTE).stopped_at.is_none() && site.gone().len() == 8);
}

#[test]
fn demos_on_a_disk_with_room_do_not_go_for_another_disk() {
    let site = Site::new(3, 4096, 50 * MIB);
    site.state().has_roomy_matches = true;
    assert!(site.sweep_after(MINUTE).deletions.is_empty());
}

/// A folder whose `matches` and `clips` are on disks of their own, each with ten demos of 1 MiB that alternate in age.
#[derive(Clone)]
struct TwoDisks {
    site: Site,
    clips: Vec<PathBuf>,
    /// How far the disks of `matches` and of `clips` are under their target.
    short_bytes: [u64; 2],
}

impl Disks for TwoDisks {
    fn room(&self, folder: &Path) -> Option<Room> {
        let disk = usize::from(folder.ends_with("clips"));
        // Only the disk of `matches` can have a snapshot.
        let freed = if disk == 0 && self.site.state().has_snapshot { 0 } else { self.gone()[disk] as u64 };
        let free_bytes = TARGET_BYTES - self.short_bytes[disk] + freed * MIB;
        Some(Room { device: disk as u64, available_bytes: free_bytes, free_bytes, free_inodes: 0, total_inodes: 0 })
    }
}

impl TwoDisks {
    fn new(short_bytes: [u64; 2]) -> Self {
        let mut site = Site::new(20, MIB, 0);
        for (number, demo) in site.demos.iter_mut().enumerate() {
            let subfolder = ["matches", "clips"][number % 2];
            let name = format!("{subfolder}/2026-01-01_0000{number:02}Z_main_m_0123456789-{number}.reel");
            let moved = site.temp.path().join(name);
            fs::rename(&demo, &moved).unwrap();
            *demo = moved;
        }
        let clips = site.demos.extract_if(.., |demo| demo.parent().unwrap().ends_with("clips")).collect();
        Self { site, clips, short_bytes }
    }

    fn sweep(&self) -> Swept {
        let mut sweeper = Sweeper::new(&self.site.folder(), self.clone());
        sweeper.sweep(SystemTime::now(), || ControlFlow::Continue(())).unwrap()
    }

    /// How many matches and how many clips are gone.
    fn gone(&self) -> [usize; 2] {
        [self.site.gone().len(), self.clips.iter().filter(|clip| !clip.exists()).count()]
    }
}

#[test]
fn each_disk_loses_only_what_its_own_shortfall_needs() {
    for needed in [[3, 0], [0, 3], [2, 7], [7, 2]] {
        let disks = TwoDisks::new(needed.map(|demos| demos as u64 * MIB));
        assert!(disks.sweep().stopped_at.is_none());
        assert_eq!(disks.gone(), needed);
    }
}

#[test]
fn a_snapshot_on_one_disk_stops_deleting_there_and_only_there() {
    let disks = TwoDisks::new([9 * MIB, 8 * MIB]);
    disks.site.state().has_snapshot = true;
    for _restart in 0..2 {
        assert!(disks.sweep().stopped_at.unwrap().demo().path().starts_with("matches"));
        assert_eq!(disks.gone(), [4, 8]);
    }
}

#[cfg(unix)]
#[test]
fn a_hard_linked_backup_of_one_disk_stops_deleting_there_and_only_there() {
    let disks = TwoDisks::new([2 * MIB, 2 * MIB]);
    for (number, demo) in disks.site.demos[..8].iter().enumerate() {
        fs::hard_link(demo, disks.site.temp.path().join(format!("backup-{number}"))).unwrap();
    }
    assert!(disks.sweep().stopped_at.unwrap().demo().path().starts_with("matches"));
    assert_eq!(disks.gone(), [0, 2]);
}

#[cfg(unix)]
#[test]
fn a_few_hard_linked_demos_are_passed_over() {
    let site = Site::new(5, MIB, MIB);
    fs::hard_link(&site.demos[0], site.temp.path().join("kept")).unwrap();
    let swept = site.sweep_after(MINUTE);
    assert!(swept.stopped_at.is_none() && site.demos[0].ends_with(swept.passed_over().unwrap().path()));
    assert_eq!(site.gone(), [1]);
}

#[test]
fn a_disk_without_inodes_is_pruned() {
    let site = Site::new(140, 4096, 0);
    site.state().free_inodes = 0;
    assert_eq!(site.sweeper().dry_run(SystemTime::now()).unwrap().deletions.len(), 128);
    assert!(site.sweep_after(MINUTE).deletions.iter().all(|deletion| deletion.reason() == DeletionReason::FreeSpace));
    assert!(site.gone().into_iter().eq(0..128));
}

#[test]
fn a_hold_can_be_made_during_a_sweep_and_is_honoured() {
    let site = Site::new(BATCH_DEMOS + 2, 4096, 50 * MIB);
    let hold_the_last = || {
        site.folder().hold("appeal", &site.demos[BATCH_DEMOS + 1..]).unwrap();
        ControlFlow::Continue(())
    };
    site.sweeper().sweep(SystemTime::now(), hold_the_last).unwrap();
    assert!(site.gone().into_iter().eq(0..=BATCH_DEMOS));
}

#[test]
fn deletions_on_a_full_disk_reach_the_ledger_after_a_restart() {
    let site = Site::new(3, 4096, 8192);
    site.enter_in_ledger();
    site.state().is_ledger_full = true;
    site.sweep_after(MINUTE);
    assert!(site.sweeper().append_deferred().is_err());
    assert_eq!((site.gone().len(), site.vanished()), (2, 2));
    site.state().is_ledger_full = false;
    site.sweeper().append_deferred().unwrap();
    assert_eq!((site.vanished(), site.deferred_files().len()), (0, 0));
}

#[test]
fn a_deferred_line_cannot_be_moved_to_another_demo() {
    let site = Site::new(2, 4096, 4096);
    site.enter_in_ledger();
    site.state().is_ledger_full = true;
    site.sweep_after(MINUTE);
    let forged = site.deferred_files()[0].to_str().unwrap().replace("-0.reel", "-1.reel");
    fs::write(forged, "").and_then(|()| fs::remove_file(&site.demos[1])).unwrap();
    site.state().is_ledger_full = false;
    site.sweeper().append_deferred().unwrap();
    assert_eq!(site.vanished(), 1);
}

#[test]
fn a_deferred_line_is_dropped_if_its_demo_is_still_there() {
    let site = Site::new(1, 4096, 4096);
    site.state().is_ledger_full = true;
    site.sweep_after(MINUTE);
    fs::write(&site.demos[0], "").unwrap();
    site.sweeper().append_deferred().unwrap();
    assert!(site.deferred_files().is_empty());
}
