//! A server that plays as fast as it can.

use std::{path::Path, time::Duration};

use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemParam},
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{
    RecorderNotice, Recording,
    recorder::{Evidence, Recorder, RecorderBuilder, TickRate},
};

use crate::{
    Ban, Error, Feed, Field, MatchState, Member, Player, PlayerId, Projectile, ProjectileId, Round, Settings, TICK_HZ,
    game::{GamePlugin, Map, Tick},
    record::{Bans, RecordMatchPlugin},
    truth::note_tick,
};

/// Bevy counts at most a quarter of a second in one frame.
const FRAME_TICKS_MAX: u64 = TICK_HZ as u64 / 4;

/// A match that is being played and recorded: a Bevy app whose clock the caller winds.
pub struct Server {
    app: App,
}

/// How a match ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The evidence for the match file.
    pub evidence: Evidence,
    /// The bans, in order. Their clips are sealed.
    pub bans: Vec<Ban>,
    /// Whatever the recorder complained of, such as dropped records.
    pub trouble: Vec<String>,
}

#[derive(Resource, Default)]
struct Trouble(Vec<String>);

impl Server {
    /// The recorder's settings for a match that is played faster than real time. Add a file, a key and so on.
    pub fn recorder(settings: &Settings) -> RecorderBuilder {
        // A live server leaves `blocking` out. Keyframes are small here, and with this many a seek fits one frame.
        Recorder::builder(settings.header()).blocking(true).keyframe_interval(Duration::from_secs(3))
    }

    /// Sets a match up and starts `recorder`. A ban's clip goes into `clip_folder`, if there is one.
    pub fn new(settings: Settings, recorder: RecorderBuilder, clip_folder: Option<&Path>) -> Result<Self, Error> {
        let recording = RecordMatchPlugin { clip_folder: clip_folder.map(Into::into) };
        let mut app = App::new();
        app.add_plugins((TimePlugin, GamePlugin(settings), recording))
            .init_resource::<Trouble>()
            .add_systems(FixedLast, note_tick)
            .add_observer(|event: On<RecorderNotice>, mut trouble: ResMut<Trouble>| {
                trouble.0.extend(event.notice.is_trouble().then(|| event.notice.to_string()));
            });
        app.world_mut().resource_mut::<Recording>().start(recorder.start()?);
        start_headless(&mut app);
        Ok(Self { app })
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

    /// The bans so far.
    pub fn bans(&self) -> &[Ban] {
        &self.app.world().resource::<Bans>().made
    }

    /// The app, for instance to reach its [`Recording`].
    pub fn app_mut(&mut self) -> &mut App {
        &mut self.app
    }

    /// Ends the match, and waits until its file and clips are sealed.
    pub fn finish(mut self) -> Result<Outcome, Error> {
        let world = self.app.world_mut();
        let evidence = world.resource_mut::<Recording>().finish().ok_or("the recording has already ended")?.wait()?;
        let bans = std::mem::take(&mut world.resource_mut::<Bans>().made);
        for clip in bans.iter().filter_map(|ban| ban.clip.as_ref()) {
            clip.wait()?;
        }
        // The last notices are reported here.
        world.run_schedule(Last);
        Ok(Outcome { evidence, bans, trouble: std::mem::take(&mut world.resource_mut::<Trouble>().0) })
    }
}

/// Plays a match into the one file `path`, without a key or clips, in memory that does not grow with its length.
pub fn record_match(settings: Settings, seconds: u64, path: &Path) -> Result<Outcome, Error> {
    let mut server = Server::new(settings, Server::recorder(&settings).file(path).file_bytes_max(None), None)?;
    server.run(seconds.saturating_mul(TICK_HZ.into()));
    server.finish()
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
pub(crate) struct TrueState<'w, 's> {
    map: Res<'w, Map>,
    round: Res<'w, Round>,
    feed: Res<'w, Feed>,
    players: Query<'w, 's, (&'static PlayerId, &'static Player, &'static Member)>,
    projectiles: Query<'w, 's, (&'static ProjectileId, &'static Projectile)>,
}

impl TrueState<'_, '_> {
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
