//! Which file is open, and what to tell the user when one will not play.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::Duration,
};

use bevy::prelude::*;
use bevy_tickreel::{
    DemoGrew,
    player::{Demo, Error, ErrorKind, Evidence, PartSource, Timecode, printable},
    prelude::*,
};
use tickreel_review::export::Export;

use crate::{
    args::ViewerArgs,
    job::{self, Job},
    schedule::ViewerSystems,
    state::{Sheet, ViewerState},
    text::sentence,
    toast::Toast,
    url::is_url,
};

/// Playback may take one part in this many of a frame, if that is more than its own budget. Otherwise seeks would crawl
/// on a machine too slow for 50 frames a second.
const SLOW_FRAME_SHARE: u32 = 5;

/// For a demo at a URL, the panels read only three steps of this length around the playhead, so that viewing the demo
/// does not download all of it.
const REMOTE_READ_STEP: Duration = Duration::from_secs(15);

#[derive(Resource, Default)]
pub(crate) struct Session {
    /// The file that is open or opening. `None` if the game opened the demo by a command of its own.
    pub path: Option<PathBuf>,
    /// Why nothing plays, if the user must be told.
    pub notice: Option<Notice>,
    /// Whether `--at`, `--speed` and `--paused` are still to be applied. They hold for the first demo only.
    pub starting: bool,
    /// Whether the viewer has asked to open `path`, and the `DemoOpened` event is still to come.
    awaiting_path: bool,
    pub one_file: bool,
    /// Whether the demo is on a server, so that reading it costs a download.
    pub is_remote: bool,
    /// Whether the demo is live and has no tick yet.
    awaiting_ticks: bool,
    /// The work of opening a zip, which ends in its export or in why it is none.
    unpacking: Option<Job<Result<Export, String>>>,
    /// The evidence in the export that is open. It is never trusted.
    pub claim: Option<Evidence>,
    /// Whether the user or the game has asked for the list of a folder's demos, which then covers any open demo.
    pub is_listing: bool,
}

/// A message that stays in the window until playback starts or moves.
pub(crate) struct Notice {
    pub heading: String,
    pub sentence: String,
    /// Whether the sentence tells the user what to do next, so that the UI need not add its general hint.
    pub has_next_step: bool,
}

impl Notice {
    pub fn problem(heading: impl Into<String>, sentence: impl Into<String>) -> Self {
        Self { heading: heading.into(), sentence: sentence.into(), has_next_step: false }
    }

    pub fn next_step(heading: &str, sentence: &str) -> Self {
        Self { has_next_step: true, ..Self::problem(heading, sentence) }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Session>()
        .add_systems(Update, (adapt_frame_budget, open_unpacked).in_set(ViewerSystems::Input))
        .add_observer(opened)
        .add_observer(grew)
        .add_observer(closed)
        .add_observer(failed)
        .add_observer(|_: On<Seeked>, mut session: ResMut<Session>| session.notice = None);
}

impl Session {
    pub fn file_name(&self) -> Option<String> {
        self.path.as_deref().map(name_of)
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn open(&mut self, path: PathBuf, commands: &mut Commands) {
        let open = if self.one_file { PlaybackCommand::OpenFile } else { PlaybackCommand::Open };
        commands.queue(open(path.clone()));
        self.expect_file(path);
    }

    /// Opens a zip in the background, since its demos may have to be unpacked into memory first.
    pub fn open_export(&mut self, zip: Result<PartSource, Error>, path: PathBuf, commands: &mut Commands) {
        commands.queue(PlaybackCommand::Close);
        self.expect_file(path);
        self.unpacking = Some(Job::spawn(async move |worker| {
            worker.publish(match zip {
                Ok(zip) => job::with_blocking_reads(|| Export::open(&zip)).await.map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            });
        }));
    }

    pub fn is_unpacking(&self) -> bool {
        self.unpacking.is_some()
    }

    /// Whether a demo is open, or on its way.
    pub fn has_demo(&self, playback: &Playback) -> bool {
        playback.demo().is_some() || playback.is_opening() || self.is_unpacking()
    }

    pub fn close(&mut self, commands: &mut Commands) {
        commands.queue(PlaybackCommand::Close);
        *self = Self { one_file: self.one_file, ..default() };
    }

    fn expect_file(&mut self, path: PathBuf) {
        self.unpacking = None;
        self.claim = None;
        self.path = Some(path);
        self.notice = None;
        self.awaiting_path = true;
        self.is_listing = false;
        self.is_remote = false;
    }

    /// Opens the demo that a URL has led to, or that was dropped on a page.
    pub fn open_source(&mut self, part: PartSource, commands: &mut Commands) {
        self.expect_file(part.path().into());
        self.is_remote = part.path().to_str().is_some_and(is_url);
        commands.queue(PlaybackCommand::OpenSource(if self.one_file { part.alone() } else { part }));
    }

    /// Shows a message that is not about the open demo. It must not stay over that demo, so then it is a toast.
    pub fn tell(&mut self, notice: Notice, playback: &Playback, toast: &mut Toast) {
        if self.has_demo(playback) {
            toast.show(format!("{}. {}", notice.heading, notice.sentence));
        } else {
            self.notice = Some(notice);
        }
    }

    /// The ticks that the panels may read in the background while the playhead is at `tick`.
    pub fn ticks_to_read(&self, demo: &Demo, tick: u64) -> Option<RangeInclusive<u64>> {
        let (all, step) = (demo.ticks()?, demo.header().tick_rate().ticks_in(REMOTE_READ_STEP).max(1));
        // Rounded to whole steps, so that the range does not change on every tick.
        let here = tick.clamp(*all.start(), *all.end()) / step * step;
        let near = here.saturating_sub(step).max(*all.start())..=here.saturating_add(2 * step - 1).min(*all.end());
        Some(if self.is_remote { near } else { all })
    }
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Plays an export once it has been opened.
fn open_unpacked(mut session: ResMut<Session>, mut commands: Commands) {
    match Job::poll(&mut session.bypass_change_detection().unpacking) {
        Some(Ok(mut export)) => {
            session.claim = export.claim;
            commands.queue(PlaybackCommand::OpenSource(export.parts.remove(0)));
        }
        Some(Err(cause)) => commands.queue(PlaybackCommand::Refuse(cause)),
        None => {}
    }
}

fn opened(
    opened: On<DemoOpened>,
    args: Res<ViewerArgs>,
    mut session: ResMut<Session>,
    mut state: ResMut<ViewerState>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    if let Some(stray) = opened.demo.strays().first() {
        toast.show(format!("{}.", printable(&stray.to_string())));
    }
    // The game may have opened the demo by a command of its own.
    if !std::mem::take(&mut session.awaiting_path) {
        session.path = None;
        session.is_remote = false;
        session.claim = None;
    }
    session.is_listing = false;
    state.clear_loop();
    begin(&opened.demo, &args, &mut session, &mut commands);
}

fn grew(
    grew: On<DemoGrew>,
    args: Res<ViewerArgs>,
    mut session: ResMut<Session>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    if session.awaiting_ticks {
        begin(&grew.demo, &args, &mut session, &mut commands);
    }
    match (grew.demo.damage(), grew.demo.final_hash()) {
        _ if grew.demo.is_live() => {}
        (Some(error), _) => toast.show(format!("No longer live. {}", sentence(&printable(error.cause())))),
        (None, Some(_)) => toast.show("The recording has ended.".into()),
        (None, None) => toast.show("The recording has broken off: its server has stopped.".into()),
    }
}

/// Seeks to where watching starts, once the demo has a tick, and applies the command line's speed and pause.
fn begin(demo: &Demo, args: &ViewerArgs, session: &mut Session, commands: &mut Commands) {
    session.awaiting_ticks = demo.is_live() && demo.ticks().is_none();
    let is_empty = demo.ticks().is_none() && !demo.is_live();
    session.notice = is_empty.then(|| Notice::problem("This demo is empty", "It holds no ticks."));
    if session.awaiting_ticks {
        return;
    }
    if !std::mem::take(&mut session.starting) {
        if demo.is_live() {
            commands.queue(PlaybackCommand::GoLive);
        }
        return;
    }
    if let Some(at) = args.at {
        commands.queue(PlaybackCommand::Seek(at.tick_in(demo)));
    } else if demo.is_live() && args.output.is_none() {
        commands.queue(PlaybackCommand::GoLive);
    }
    if let Some(speed) = args.speed {
        commands.queue(PlaybackCommand::SetSpeed(speed));
    }
    if args.paused || args.output.is_some() {
        commands.queue(PlaybackCommand::Pause);
    }
}

/// Closes the text field and the integrity sheet with the demo. Otherwise they would take keys and clicks while invisible.
fn closed(reset: On<StateReset>, mut state: ResMut<ViewerState>) {
    if reset.tick.is_none() {
        state.field = None;
        state.sheet.take_if(|sheet| *sheet == Sheet::Integrity);
    }
}

fn failed(failed: On<PlaybackFailed>, playback: Res<Playback>, mut session: ResMut<Session>) {
    let name = failed.path.as_deref().map_or("this demo".into(), name_of);
    session.notice = Some(match playback.demo() {
        Some(demo) => stopped(demo, &failed.error),
        None => Notice::problem(format!("Cannot open {name}"), sentence(&failed.error.to_string())),
    });
    if playback.demo().is_none() {
        session.path = None;
        session.starting = false;
        session.awaiting_path = false;
    }
}

fn stopped(demo: &Demo, error: &Error) -> Notice {
    let what = if error.kind() == ErrorKind::Damaged { "The demo is damaged" } else { "Playback stopped" };
    let place = error.tick().map(|tick| format!(" at {}", Timecode::new(demo.time_of(tick)))).unwrap_or_default();
    Notice::problem(
        format!("{what}{place}"),
        format!("{} Other parts may still play: click the timeline.", sentence(error.cause())),
    )
}

/// Raises playback's frame budget on a slow machine: see [`SLOW_FRAME_SHARE`].
fn adapt_frame_budget(
    time: Res<Time<Real>>,
    mut playback: ResMut<Playback>,
    mut budgets: Local<Option<(Duration, Duration)>>,
) {
    // `budgets` holds the game's own budget and the one that this system set. Any other value is a new one of the game's.
    let current = playback.frame_budget();
    // There is no limit while pictures are taken, and then the same budget is back.
    if current == Duration::MAX {
        return;
    }
    let own = budgets.filter(|(_, set)| *set == current).map_or(current, |(own, _)| own);
    let budget = own.max(time.delta().min(Duration::from_millis(250)) / SLOW_FRAME_SHARE);
    playback.set_frame_budget(budget);
    *budgets = Some((own, budget));
}
