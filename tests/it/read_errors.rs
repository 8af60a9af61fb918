//! A source that is not ready, or fails, at any call: nothing is lost, and nothing is taken for a finding.

use std::{
    error::Error as _,
    fs, io,
    panic::{RefUnwindSafe, UnwindSafe},
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use tickreel_format::raw::chunk::SYNC;
use tickreel_player::{
    Checks, Demo, Edit, Error, ErrorKind, Follower, Opening, PartSource, Progress, RedactedView, Source, Verdict,
    Verification, recover, verify, verify_match,
};
use tickreel_recorder::ChannelSpec;
use tickreel_suite::{
    CountingSource, Memory,
    game::{self, Match},
    noise,
    parts::Parts,
};

use crate::helpers::{key, secs};

const KINDS: [(io::ErrorKind, ErrorKind); 2] =
    [(io::ErrorKind::WouldBlock, ErrorKind::NotReady), (io::ErrorKind::TimedOut, ErrorKind::Io)];

type Files = Vec<(String, Vec<u8>)>;

/// Files in memory, some of whose calls fail.
struct Disk {
    files: Files,
    error: io::ErrorKind,
    /// Whether the call with this number fails. All calls to all files are counted, from 0.
    fails: Box<dyn Fn(usize) -> bool + Send + Sync>,
    calls: AtomicUsize,
    /// How much of each file has been written. A file that is still to grow says so.
    written: Mutex<Vec<usize>>,
}

impl Disk {
    fn new(files: &Files, error: io::ErrorKind, fails: impl Fn(usize) -> bool + Send + Sync + 'static) -> Arc<Self> {
        let written = Mutex::new(files.iter().map(|(_, bytes)| bytes.len()).collect());
        Arc::new(Self { files: files.clone(), error, fails: Box::new(fails), calls: 0.into(), written })
    }

    fn sound(files: &Files) -> Arc<Self> {
        Self::new(files, io::ErrorKind::Other, |_| false)
    }

    fn part(self: &Arc<Self>, number: usize) -> PartSource {
        PartSource::new(&self.files[number].0, File(self.clone(), number))
    }

    fn parts(self: &Arc<Self>) -> Vec<PartSource> {
        (0..self.files.len()).map(|number| self.part(number)).collect()
    }

    fn call(&self) -> io::Result<()> {
        if (self.fails)(self.calls.fetch_add(1, SeqCst)) { Err(self.error.into()) } else { Ok(()) }
    }
}

struct File(Arc<Disk>, usize);

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        self.0.call().map(|()| self.0.written.lock().unwrap()[self.1] as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.call()?;
        self.0.files[self.1].1.read_at(offset, buffer)
    }

    fn may_grow(&self) -> io::Result<bool> {
        self.0.call().map(|()| self.0.written.lock().unwrap()[self.1] < self.0.files[self.1].1.len())
    }

    fn wait(&self) -> io::Result<()> {
        self.0.call()
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        self.0.call()?;
        Ok(self.0.files.iter().position(|(name, _)| path == name).map(|number| self.0.part(number)))
    }
}

/// One file with dictionaries, and with blocks that are larger than a scan reads ahead.
fn bulky() -> Vec<u8> {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("m.reel").keyframe_interval(secs(1)).start().unwrap();
    let channel = recorder.channel(ChannelSpec::bytes("world")).unwrap();
    for tick in 0..40 {
        recorder.advance(tick, |keyframe| keyframe.put(channel, noise(tick / 20, 300_000)));
    }
    recorder.finish().wait().unwrap();
    memory.bytes("m.reel")
}

fn short_match() -> Files {
    let mut files = Parts::record(|builder| builder.key(key('1')), |game| game.play(3000)).files;
    files.drain(..files.len() - 3);
    files
}

/// Matches and lone files: whole, crashed, damaged, out of order and with strays.
fn cases() -> Vec<Files> {
    let whole = short_match();
    let changed = |number: usize, change: &dyn Fn(&mut Vec<u8>)| {
        let mut files = whole.clone();
        change(&mut files[number].1);
        files
    };
    let bulky = bulky();
    let lone = |bytes: Vec<u8>| vec![("lone.reel".to_owned(), bytes)];
    let mut damaged = bulky.clone();
    damaged[bulky.len() / 3] ^= 1;
    vec![
        changed(0, &|bytes| bytes[3000..].fill(0)),
        changed(0, &|bytes| bytes[30] ^= 1),
        changed(0, &|bytes| bytes[3000] ^= 1),
        // False sync markers, which recovery tries one after the other.
        changed(0, &|bytes| bytes[3000..3400].chunks_exact_mut(SYNC.len()).for_each(|at| at.copy_from_slice(SYNC))),
        changed(1, &|bytes| bytes[30] ^= 1),
        changed(1, &|bytes| bytes.push(1)),
        changed(2, &|bytes| bytes.clone_from(&whole[0].1)),
        changed(2, &|bytes| bytes.truncate(bytes.len() - 9)),
        lone(bulky[..bulky.len() - 9].to_vec()),
        lone(bulky),
        lone(damaged),
        whole,
    ]
}

fn checks() -> Checks {
    Checks::new().key(key('1')).public_key(key('1').public_key())
}

fn described(demo: &Demo) -> String {
    format!("{:?}", (demo.ticks(), demo.final_hash(), demo.damage(), demo.parts(), demo.strays(), demo.is_live()))
}

/// Repeats `step` through failed reads, and checks the progress that it reports on the way.
fn pump<T>(total: usize, mut step: impl FnMut() -> (Result<Option<T>, Error>, Progress)) -> Result<T, Error> {
    let mut done = 0;
    for _ in 0..100_000 {
        let (result, progress) = step();
        assert!((done..=progress.total_bytes()).contains(&progress.done_bytes()), "{progress:?} after {done}");
        done = progress.done_bytes();
        match result {
            Ok(Some(found)) => {
                assert_eq!((done, progress.total_bytes()), (total as u64, total as u64));
                return Ok(found);
            }
            Err(error) if !matches!(error.kind(), ErrorKind::NotReady | ErrorKind::Io) => return Err(error),
            _ => {}
        }
    }
    panic!("it makes no progress");
}

fn total(disk: &Disk) -> usize {
    disk.files.iter().map(|(_, bytes)| bytes.len()).sum()
}

fn open_in_steps(disk: &Arc<Disk>) -> Result<String, Error> {
    let mut opening = Opening::of_match(disk.parts());
    pump(total(disk), || (opening.step(), opening.progress())).map(|demo| described(&demo))
}

fn verify_in_steps(disk: &Arc<Disk>) -> Result<String, Error> {
    let mut verification = Verification::of_match(disk.parts(), &checks());
    pump(total(disk), || (verification.step(), verification.progress())).map(|report| format!("{report:?}"))
}

#[test]
fn steps_survive_not_ready_at_any_call_and_repeat_only_that_call() {
    for files in cases() {
        for run in [open_in_steps, verify_in_steps] {
            let sound = Disk::sound(&files);
            let expected = run(&sound);
            let calls = sound.calls.load(SeqCst);
            for nth in 0..calls {
                let disk = Disk::new(&files, io::ErrorKind::WouldBlock, move |call| call == nth);
                assert_eq!((run(&disk), disk.calls.load(SeqCst)), (expected.clone(), calls + 1), "call {nth}");
            }
            let never_at_once = Disk::new(&files, io::ErrorKind::WouldBlock, |call| call % 2 == 0);
            assert_eq!(run(&never_at_once), expected);
        }
    }
}

#[test]
fn steps_go_on_after_a_read_that_failed() {
    let files = short_match();
    for run in [open_in_steps, verify_in_steps] {
        assert_eq!(run(&Disk::new(&files, io::ErrorKind::TimedOut, |call| call % 2 == 0)), run(&Disk::sound(&files)));
    }
}

#[test]
fn a_failed_call_gives_its_error_or_changes_nothing() {
    type Run = fn(&Arc<Disk>) -> Result<String, Error>;
    let runs: [Run; 5] = [
        |disk| verify_match(&disk.parts(), &checks()).map(|report| format!("{report:?}")),
        |disk| verify(&disk.part(0), &checks()).map(|report| format!("{report:?}")),
        |disk| disk.part(0).announced_parts().map(|parts| format!("{parts:?}")),
        |disk| {
            let mut copy = Vec::new();
            recover(&disk.part(0), &mut copy).map(|recovery| format!("{recovery:?} {}", copy.len()))
        },
        // Why a file is a stray does not matter where no seal announces it.
        |disk| {
            Demo::from_parts(disk.parts())
                .map(|demo| format!("{:?}", (demo.parts(), demo.damage(), demo.strays().len())))
        },
    ];
    for files in cases() {
        for (number, run) in runs.iter().enumerate() {
            let sound = Disk::sound(&files);
            let expected = run(&sound);
            for nth in 0..sound.calls.load(SeqCst) {
                for (io_kind, kind) in KINDS {
                    match run(&Disk::new(&files, io_kind, move |call| call == nth)) {
                        Err(error) if error.kind() == kind => {
                            assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io_kind);
                        }
                        found => assert_eq!(found, expected, "run {number}, call {nth}, {io_kind}"),
                    }
                }
            }
        }
    }
}

/// Follows a match whose files are written one after the other, a third at a time, starting with no byte.
fn follow(disk: &Arc<Disk>) -> Result<Demo, Error> {
    let sizes = std::mem::replace(&mut *disk.written.lock().unwrap(), vec![0; disk.files.len()]);
    disk.written.lock().unwrap()[0] = sizes[0] / 4;
    let mut follower = Follower::new(disk.part(0))?;
    for (number, size) in sizes.into_iter().enumerate() {
        for third in 1..=3 {
            disk.written.lock().unwrap()[number] = size * third / 3;
            follower.refresh();
        }
    }
    follower.refresh();
    Ok(follower.demo().clone())
}

#[test]
fn a_follower_outlasts_not_ready_and_reports_any_other_failure() {
    let files = short_match();
    let sound = Disk::sound(&files);
    let expected = described(&follow(&sound).unwrap());
    assert_eq!(expected, described(&Demo::from_parts(Disk::sound(&files).parts()).unwrap()));
    for nth in 0..sound.calls.load(SeqCst) {
        for (io_kind, kind) in KINDS {
            match follow(&Disk::new(&files, io_kind, move |call| call == nth)) {
                // It was still opening the first part.
                Err(error) => assert!(error.kind() == kind && nth < 8, "call {nth}: {error}"),
                Ok(demo) if demo.damage().is_some() => {
                    let found = (demo.damage().unwrap().kind(), kind, demo.strays());
                    assert_eq!(found, (ErrorKind::Io, ErrorKind::Io, &[][..]), "call {nth}");
                }
                Ok(demo) => assert_eq!(described(&demo), expected, "call {nth}, {io_kind}"),
            }
        }
    }
}

#[test]
fn a_view_is_what_redact_writes_however_its_original_comes() {
    for bytes in [Match::plain(300).bytes, bulky()] {
        let mut expected = Vec::new();
        Edit::new().redact().write(&Demo::from_source(bytes.clone()).unwrap(), &mut expected).unwrap();
        let (size, files) = (bytes.len() as u64, vec![("a.reel".to_owned(), bytes)]);
        let disk = Disk::new(&files, io::ErrorKind::WouldBlock, |call| (3..1000).contains(&call) && call % 2 == 0);
        let mut view = RedactedView::open(disk.part(0), size / 10).unwrap();
        for tenth in 1..=10 {
            assert!(!view.is_sealed() && (0..100).any(|_| view.scan_to(size * tenth / 10).is_ok()));
        }
        disk.calls.store(1000, SeqCst);
        let mut found = vec![0; view.size() as usize];
        view.read_at(0, &mut found).unwrap();
        assert!(view.is_sealed() && view.is_current().unwrap() && found == expected);
    }
}

#[test]
fn a_view_does_not_take_a_failed_read_for_an_overwritten_original() {
    let bytes = Match::plain(300).bytes;
    let (size, original) = (bytes.len() as u64, CountingSource::new(bytes));
    let mut view = RedactedView::open(original.clone(), size).unwrap();
    view.scan_to(size).unwrap();
    original.answer(Some(io::ErrorKind::TimedOut));
    assert_eq!(view.is_current().unwrap_err().kind(), io::ErrorKind::TimedOut);
    // This is what a read gives once the original has become shorter.
    original.answer(Some(io::ErrorKind::UnexpectedEof));
    assert!(!view.is_current().unwrap());
    original.answer(None);
    assert!(view.is_current().unwrap());
}

#[test]
fn a_lone_file_is_verified_a_chunk_at_a_time_on_any_thread() {
    let bytes = Match::plain(300).bytes;
    let expected = format!("{:?}", verify(&bytes, &Checks::new()).unwrap());
    let mut verification = Verification::of_file(bytes.clone(), &Checks::new());
    let mut opening = Opening::of_file(bytes[..bytes.len() - 9].to_vec());
    let run = move || {
        // Thirty seconds are thirty chunks.
        assert!((0..30).all(|_| verification.step().unwrap().is_none() && opening.step().unwrap().is_none()));
        let report = pump(bytes.len(), || (verification.step(), verification.progress())).unwrap();
        assert_eq!((report.verdict(), format!("{report:?}")), (Verdict::Whole, expected));
        assert!(verification.step().unwrap().is_some());
        assert!(pump(bytes.len() - 9, || (opening.step(), opening.progress())).unwrap().parts().is_empty());
        assert!(opening.step().unwrap().is_some());
    };
    std::thread::spawn(run).join().unwrap();
}

#[test]
fn an_error_names_its_file_and_keeps_its_traits() {
    fn has_traits<T: Clone + Eq + Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    has_traits::<Error>();
    assert_eq!(size_of::<Error>(), size_of::<usize>());

    let (played, folder) = (Parts::plain(), tempfile::tempdir().unwrap());
    played.save(folder.path());
    let [first, second, missing] = ["match.reel", "match.part2.reel", "no/x.reel"].map(|name| folder.path().join(name));
    let error = Demo::open(&missing).unwrap_err();
    assert_eq!(error.path(), Some(&*missing));
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
    assert_eq!(Edit::new().save(&Demo::open_file(&first).unwrap(), &missing).unwrap_err().path(), Some(&*missing));

    let mut damaged = played.files[1].1.clone();
    damaged[3000] ^= 1;
    fs::write(&second, &damaged).unwrap();
    let first_error = |demo: Result<Demo, Error>| demo.unwrap().records().find_map(Result::err).unwrap();
    assert_eq!(first_error(Demo::open(&first)).path(), Some(&*second));
    let (named, unnamed) = (first_error(Demo::open_file(&second)), first_error(Demo::from_source(damaged)));
    assert_eq!((named.path(), unnamed.path(), &named), (Some(&*second), None, &unnamed));
    let report = verify_match(&PartSource::find(&first), &Checks::new()).unwrap();
    assert_eq!(report.damage().unwrap().path(), Some(&*second));

    // A part that cannot be read is an error, and a file after the match's end is a stray whatever it is.
    fs::create_dir(folder.path().join("match.part99.reel")).unwrap();
    assert_eq!(Demo::open(&first).unwrap().strays().len(), 1);
    assert_eq!(verify_match(&PartSource::find(&first), &Checks::new()).unwrap().strays().len(), 1);
    fs::remove_file(&second).unwrap();
    fs::create_dir(&second).unwrap();
    assert_eq!(Demo::open(&first).unwrap_err().path(), Some(&*second));
    assert_eq!(verify_match(&PartSource::find(&first), &Checks::new()).unwrap_err().path(), Some(&*second));
}
