//! A server that plays as fast as it can.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemParam},
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{
    HostNotice, HostPlugin, RecordPlugin, Recording,
    host::{HostBuilder, HostEvent},
    recorder::{Evidence, Recorder, TickRate},
};

use crate::{
    Case, Error, Feed, Field, MatchState, Member, Player, PlayerId, Projectile, ProjectileId, Round, ServerPlugin,
    Settings, TICK_HZ,
    game::{Map, Tick},
    record::Cases,
    truth::note_tick,
};

/// Bevy counts at most a quarter of a second in one frame.
const FRAME_TICKS_MAX: u64 = TICK_HZ as u64 / 4;

/// A match that is being played and recorded: a Bevy app whose clock the caller winds.
pub struct Server {
    app: App,
}

/// What a [`Server`] has left behind.
#[derive(Resource, Clone, Debug, Default)]
pub struct Outcome {
    /// The evidence for each match file, in order.
    pub matches: Vec<Evidence>,
    /// The bans and kicks, in order. Their clips have their results.
    pub cases: Vec<Case>,
    /// Whatever the host complained of, such as dropped records.
    pub trouble: Vec<String>,
}

impl Server {
    /// Sets a match up, to be recorded by `host`.
    pub fn new(settings: Settings, host: HostBuilder) -> Self {
        // A live server leaves `blocking` out.
        Self::with(settings, HostPlugin::new(settings.header()).with_host(host.blocking(true).start()))
    }

    /// Sets a match up whose clock shows `start` on the first tick and goes on with the ticks, so that its demo has the
    /// times of a match that was played at normal speed.
    pub fn starting_at(settings: Settings, host: HostBuilder, start: SystemTime) -> Self {
        let ticks = Arc::new(AtomicU64::new(0));
        let played = ticks.clone();
        let clock = move || start + TickRate::hz(TICK_HZ).duration_of(played.load(Relaxed));
        let mut server = Self::new(settings, host.clock(clock));
        server.app.add_systems(FixedLast, move |tick: Res<Tick>| ticks.store(tick.0, Relaxed));
        server
    }

    fn with(settings: Settings, recording: impl Plugin) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, recording, ServerPlugin(settings)))
            .init_resource::<Cases>()
            .init_resource::<Outcome>()
            .add_systems(FixedLast, note_tick)
            .add_observer(|notice: On<HostNotice>, mut outcome: ResMut<Outcome>| match &notice.event {
                HostEvent::MatchSealed(evidence) => outcome.matches.push(*evidence.clone()),
                HostEvent::Trouble { message, .. } => outcome.trouble.push(message.clone()),
                _ => {}
            });
        start_headless(&mut app);
        Self { app }
    }

    /// Plays so many ticks.
    pub fn run(&mut self, ticks: u64) {
        let end = self.ticks().saturating_add(ticks);
        while self.ticks() < end {
            let frame = TickRate::hz(TICK_HZ).duration_of(FRAME_TICKS_MAX.min(end - self.ticks()));
            self.app.insert_resource(TimeUpdateStrategy::ManualDuration(frame)).update();
        }
    }

    /// How many ticks it has played. The first is tick 0.
    pub fn ticks(&self) -> u64 {
        self.app.world().resource::<Tick>().0
    }

    /// The match as the server's entities and resources have it, whatever was recorded.
    pub fn state(&mut self) -> MatchState {
        let world = self.app.world_mut();
        world.run_system_cached(|state: TrueState| state.read()).expect("the game's resources are never removed")
    }

    /// The bans and kicks so far.
    pub fn cases(&self) -> &[Case] {
        &self.app.world().resource::<Cases>().0
    }

    /// The app, for instance to reach its [`Recording`].
    pub fn app_mut(&mut self) -> &mut App {
        &mut self.app
    }

    /// Exits, which waits until the files and clips are sealed.
    pub fn finish(mut self) -> Outcome {
        self.app.world_mut().write_message(AppExit::Success);
        self.app.world_mut().run_schedule(Last);
        let mut outcome = Outcome { cases: self.cases().to_vec(), ..self.app.world().resource::<Outcome>().clone() };
        // Files are sealed side by side.
        outcome.matches.sort_by_key(|evidence| evidence.ticks().map(|ticks| *ticks.start()));
        outcome
    }
}

/// Plays a match into the one file `path`, in memory that does not grow with its length. It uses a bare recorder and no
/// host, so a ban leaves no clip or mark.
pub fn record_match(settings: Settings, seconds: u64, path: &Path) -> Result<Evidence, Error> {
    let recorder = Recorder::builder(settings.header()).blocking(true).keyframe_interval(Duration::from_secs(3));
    let mut server = Server::with(settings, RecordPlugin::default());
    server.app.world_mut().resource_mut::<Recording>().start(recorder.file(path).file_bytes_max(None).start()?);
    server.run(seconds.saturating_mul(TICK_HZ.into()));
    Ok(server.app.world_mut().resource_mut::<Recording>().finish().ok_or("the recording has ended")?.wait()?)
}

/// Readies an app that is stepped by hand, and runs its first frame, in which no time passes.
pub(crate) fn start_headless(app: &mut App) {
    // These systems are so small that handing them to other threads would cost more than running them.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app.finish();
    app.cleanup();
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO)).update();
}

/// Reads the match from the ECS. It shares no code with recording, so that a mistake there cannot hide itself.
#[derive(SystemParam)]
pub struct TrueState<'w, 's> {
    map: Res<'w, Map>,
    round: Res<'w, Round>,
    feed: Res<'w, Feed>,
    players: Query<'w, 's, (&'static PlayerId, &'static Player, &'static Member)>,
    projectiles: Query<'w, 's, (&'static ProjectileId, &'static Projectile)>,
}

impl TrueState<'_, '_> {
    /// The map's walls.
    pub fn walls(&self) -> &[IRect] {
        &self.map.walls
    }

    /// All of it.
    pub fn read(&self) -> MatchState {
        MatchState {
            field: Field {
                walls: self.map.walls.clone(),
                players: self.players.iter().map(|(id, player, _)| (*id, *player)).collect(),
                projectiles: self.projectiles.iter().map(|(id, projectile)| (*id, *projectile)).collect(),
            },
            roster: self.players.iter().map(|(id, _, member)| (*id, member.clone())).collect(),
            round: self.round.clone(),
            feed: self.feed.clone(),
        }
    }
}
