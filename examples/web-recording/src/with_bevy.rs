//! A Bevy game without a window that records a short match and a clip. The same systems write to the disk natively, and
//! to the browser's storage on the web, where the game also lists the stored demos and downloads its own.

use std::time::Duration;

use bevy::{app::ScheduleRunnerPlugin, log::LogPlugin, prelude::*};
use bevy_tickreel::{
    KeyframeParts, RecordChannel, RecordKeyframe, RecordPlugin, RecorderNotice, Recording,
    recorder::{Clip, Header, Notice, Recorder, TickRate},
};

const SCORE: RecordChannel = RecordChannel::msgpack("score");
const CLIP_SCORE: u32 = 100;
const FINAL_SCORE: u32 = 256;

#[derive(Resource, Default)]
struct Score(u32);

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins(MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16))))
        .add_plugins((LogPlugin::default(), RecordPlugin::default()))
        .init_resource::<Score>()
        .add_systems(Startup, start)
        .add_systems(FixedUpdate, play)
        .add_systems(RecordKeyframe, |score: Res<Score>, mut parts: KeyframeParts| parts.put_value(SCORE, &score.0))
        .add_observer(log_evidence)
        .add_systems(Last, exit_after_match);
    #[cfg(target_family = "wasm")]
    app.add_plugins(stored::plugin);
    app.run()
}

fn start(mut recording: ResMut<Recording>) -> Result {
    let mut recorder = Recorder::builder(Header::new("counting", "plain", TickRate::hz(64))).start()?;
    // A demo is never overwritten, so each match needs a name of its own.
    let name = format!("match-{}.reel", recorder.header().recording_id());
    recorder.start_file(name)?;
    recording.start(recorder);
    Ok(())
}

fn play(mut score: ResMut<Score>, mut recording: ResMut<Recording>) {
    let Some(id) = recording.recorder().map(|recorder| recorder.header().recording_id()) else { return };
    score.0 += 1;
    recording.record_value(SCORE, &score.0);
    match score.0 {
        CLIP_SCORE => _ = recording.save_clip(format!("clip-{id}.reel"), Clip::last(Duration::from_secs(1))),
        FINAL_SCORE => recording.finish_after_tick(),
        _ => {}
    }
}

/// The plugin logs trouble, such as a full storage, by itself.
fn log_evidence(event: On<RecorderNotice>) {
    if let Notice::FileFinished(evidence) = &event.notice {
        info!("evidence: {}", evidence.to_json());
    }
}

/// A native app waits for its files as it exits. A page stays open, to hear that they are sealed.
fn exit_after_match(score: Res<Score>, mut exit: MessageWriter<AppExit>) {
    if score.0 == FINAL_SCORE && !cfg!(target_family = "wasm") {
        exit.write(AppExit::Success);
    }
}

#[cfg(target_family = "wasm")]
mod stored {
    use bevy::{prelude::*, tasks::IoTaskPool};
    use bevy_tickreel::{RecorderNotice, browser::storage, recorder::Notice};

    pub fn plugin(app: &mut App) {
        app.add_systems(Startup, list).add_observer(download);
    }

    fn list() {
        let listing = async {
            match storage::list().await {
                Ok(demos) => demos.iter().for_each(|demo| info!("stored: {} has {} bytes", demo.name, demo.size)),
                Err(error) => warn!("{error}"),
            }
        };
        IoTaskPool::get().spawn_local(listing).detach();
    }

    fn download(event: On<RecorderNotice>) {
        let Notice::FileFinished(evidence) = &event.notice else { return };
        let Some(name) = evidence.path().map(|path| path.display().to_string()) else { return };
        let downloading = async move {
            if let Err(error) = storage::download(&name).await {
                warn!("{error}");
            }
        };
        IoTaskPool::get().spawn_local(downloading).detach();
    }
}
