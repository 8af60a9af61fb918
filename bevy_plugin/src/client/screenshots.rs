//! Takes the client's screenshots, one at a time. The main thread only passes their bytes on, and never copies a whole one.

mod encoder;
mod picture;

use std::time::Duration;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_render::view::screenshot::{Captured, Capturing, Screenshot, ScreenshotCaptured};
use bevy_window::{PrimaryWindow, Window, WindowOccluded};
use tickreel_player::client::SCREENSHOT_SIDE_MAX;
use tickreel_recorder::RecordingId;

use self::{encoder::Encoder, picture::Picture};
use super::ring::Ring;

/// How many frames a window must have been showing before it is shot. The renderer needs them to make its surface.
const SETTLE_FRAMES: u32 = 3;
/// After how many frames Bevy is taken to have lost a screenshot, which it does without a word if the window has no
/// surface. One normally comes in two or three frames. The wait doubles with each loss in a row.
const LOST_FRAMES: u32 = 120;
/// How long an exiting app waits for a screenshot that is being encoded for a report.
const EXIT_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    interval: Duration,
    side_max: u16,
}

impl Settings {
    pub fn new(interval: Duration, side_max: u16) -> Self {
        Self { interval, side_max: side_max.clamp(16, SCREENSHOT_SIDE_MAX) }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Duration::from_secs(2), 640)
    }
}

#[derive(Resource)]
pub(super) struct Screenshots {
    settings: Settings,
    encoder: Encoder,
    phase: Phase,
    /// The entity that asks Bevy for each screenshot. Reusing it saves spawning an observer each time.
    requester: Option<Entity>,
    /// When the next regular screenshot is due.
    due_at: Duration,
    /// Whether a mark is waiting for a screenshot to be taken.
    is_wanted: bool,
    /// For how many frames in a row the window has been showing.
    showing_frames: u32,
    is_occluded: bool,
    lost_frames: u32,
    /// The last problem that was logged, so that it is not logged with every screenshot.
    problem: Option<String>,
}

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    /// Bevy has been asked for a picture, so many frames ago.
    Capturing {
        taken: Taken,
        frames: u32,
    },
    Encoding(Taken),
}

/// When a screenshot was taken.
#[derive(Clone, Copy)]
struct Taken {
    recording: RecordingId,
    tick: u64,
    is_for_mark: bool,
}

#[derive(SystemParam)]
pub(super) struct Photographer<'w, 's> {
    shots: Option<ResMut<'w, Screenshots>>,
    window: Query<'w, 's, (Entity, &'static Window), With<PrimaryWindow>>,
    occlusions: Option<MessageReader<'w, 's, WindowOccluded>>,
    /// The requests that the renderer will take after this frame.
    requests: Query<'w, 's, &'static Screenshot, Without<Capturing>>,
}

impl Photographer<'_, '_> {
    /// Records a finished screenshot, and takes the next if it is due. Returns whether that of a mark is still to come.
    pub fn tend(
        &mut self,
        ring: &mut Ring,
        now: Duration,
        is_marked: bool,
        is_allowed: bool,
        is_exiting: bool,
        commands: &mut Commands,
    ) -> bool {
        let Some(shots) = self.shots.as_deref_mut() else { return false };
        let window = self.window.iter().next();
        let primary = window.map(|(entity, _)| entity);
        if let Some(occlusions) = &mut self.occlusions {
            for occlusion in occlusions.read().filter(|occlusion| Some(occlusion.window) == primary) {
                shots.is_occluded = occlusion.occluded;
            }
        }
        // A minimised window has no size on Windows, and is occluded elsewhere.
        let is_showing = !shots.is_occluded
            && window.is_some_and(|(_, it)| it.visible && it.physical_width() > 1 && it.physical_height() > 1);
        shots.showing_frames = if is_showing { shots.showing_frames.saturating_add(1) } else { 0 };
        shots.collect(ring, is_exiting, commands);

        shots.is_wanted = (shots.is_wanted || is_marked) && is_allowed && is_showing;
        let is_due = shots.is_wanted || (is_allowed && now >= shots.due_at);
        if is_due && matches!(shots.phase, Phase::Idle) && shots.showing_frames > SETTLE_FRAMES && !is_exiting {
            // Bevy takes one screenshot of a window in a frame, and drops the others. Leave the frame to whoever wants it.
            let target = Screenshot::primary_window().normalize(primary);
            if self.requests.iter().all(|request| request.normalize(primary) != target) {
                shots.take(ring, now, commands);
            }
        }
        match shots.phase {
            Phase::Idle => shots.is_wanted,
            Phase::Capturing { taken, .. } | Phase::Encoding(taken) => shots.is_wanted || taken.is_for_mark,
        }
    }
}

impl Screenshots {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            encoder: Encoder::start(settings.side_max),
            phase: Phase::Idle,
            requester: None,
            due_at: Duration::ZERO,
            is_wanted: false,
            showing_frames: 0,
            is_occluded: false,
            lost_frames: LOST_FRAMES,
            problem: None,
        }
    }

    fn take(&mut self, ring: &Ring, now: Duration, commands: &mut Commands) {
        let requester = self.requester.filter(|entity| commands.get_spawned_entity(*entity).is_ok());
        let requester = requester.unwrap_or_else(|| commands.spawn_empty().observe(pass_on).id());
        commands.entity(requester).try_insert(Screenshot::primary_window());
        self.requester = Some(requester);
        self.due_at = now.saturating_add(self.settings.interval);
        let taken = Taken {
            recording: ring.recorder.header().recording_id(),
            tick: ring.recorder.tick().unwrap_or(0),
            is_for_mark: std::mem::take(&mut self.is_wanted),
        };
        self.phase = Phase::Capturing { taken, frames: 0 };
    }

    /// Follows the screenshot that is under way, and records it once it is encoded.
    fn collect(&mut self, ring: &mut Ring, is_exiting: bool, commands: &mut Commands) {
        match &mut self.phase {
            Phase::Idle => {}
            Phase::Capturing { frames, .. } if *frames < self.lost_frames => *frames += 1,
            Phase::Capturing { .. } => {
                // The entity must stay: Bevy panics if a picture does arrive for one that is gone. It then despawns it.
                if let Some(requester) = self.requester.take() {
                    commands.entity(requester).try_remove::<Screenshot>();
                }
                self.lost_frames = self.lost_frames.saturating_mul(2);
                self.phase = Phase::Idle;
                self.note_problem("the renderer has not delivered it".into());
            }
            &mut Phase::Encoding(taken) => {
                let wait = if is_exiting && taken.is_for_mark { EXIT_WAIT } else { Duration::ZERO };
                let Some(encoded) = self.encoder.take_payload(wait) else { return };
                self.phase = Phase::Idle;
                match encoded {
                    // The game may have begun another recording meanwhile, which must hold nothing from before.
                    Ok(Some(payload)) if taken.recording == ring.recorder.header().recording_id() => {
                        ring.recorder.record(ring.screenshots, payload);
                    }
                    Ok(_) => {}
                    Err(problem) => self.note_problem(problem),
                }
            }
        }
    }

    fn note_problem(&mut self, problem: String) {
        if self.problem.as_ref() != Some(&problem) {
            warn!("a screenshot for bug reports is left out: {problem}");
            self.problem = Some(problem);
        }
    }
}

/// Moves a picture's bytes from Bevy's event to the encoder.
fn pass_on(mut captured: On<ScreenshotCaptured>, mut shots: ResMut<Screenshots>, mut commands: Commands) {
    let Phase::Capturing { taken, .. } = shots.phase else { return };
    if shots.requester != Some(captured.entity) {
        return;
    }
    // With `Captured`, Bevy would despawn the entity.
    commands.entity(captured.entity).try_remove::<(Screenshot, Capturing, Captured)>();
    let image = &mut captured.event_mut().image;
    let picture = Picture {
        width: image.width() as usize,
        height: image.height() as usize,
        format: image.texture_descriptor.format,
        bytes: image.data.take().unwrap_or_default(),
    };
    shots.encoder.give(picture, taken.tick);
    shots.phase = Phase::Encoding(taken);
    shots.lost_frames = LOST_FRAMES;
}
