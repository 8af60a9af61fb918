//! The renderer leaves out whatever still waits for its shader. This keeps such frames out of the pictures.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use bevy::{
    prelude::*,
    render::{
        Render, RenderApp, RenderSystems,
        render_resource::{CachedPipelineState, PipelineCache},
    },
};

use super::clock::HeldClock;

const POLL_EVERY: Duration = Duration::from_millis(2);

/// Shared with the renderer's thread.
#[derive(Resource, Clone, Default)]
pub(super) struct Shaders(Arc<Flags>);

#[derive(Default)]
struct Flags {
    are_awaited: AtomicBool,
    are_missing: AtomicBool,
}

impl Shaders {
    /// Whether the last frame lacked a shader, because its source was still loading.
    pub fn are_missing(&self) -> bool {
        self.0.are_missing.load(SeqCst)
    }
}

pub(super) fn plugin(app: &mut App) {
    let shaders = Shaders::default();
    if let Some(renderer) = app.get_sub_app_mut(RenderApp) {
        let are_awaited = |shaders: Res<Shaders>| shaders.0.are_awaited.load(SeqCst);
        renderer.insert_resource(shaders.clone());
        renderer.add_systems(
            Render,
            compile.run_if(are_awaited).after(RenderSystems::Prepare).before(RenderSystems::Render),
        );
    }
    app.insert_resource(shaders).add_systems(Last, |held: Option<Res<HeldClock>>, shaders: Res<Shaders>| {
        shaders.0.are_awaited.store(held.is_some(), SeqCst)
    });
}

/// Makes the frame wait for the shaders that it is the first to use. So a picture can be taken in the very frame in which
/// something new appears.
fn compile(mut cache: ResMut<PipelineCache>, shaders: Res<Shaders>) {
    cache.process_queue();
    while cache.pipelines().any(|pipeline| matches!(pipeline.state, CachedPipelineState::Creating(_))) {
        thread::sleep(POLL_EVERY);
        cache.process_queue();
    }
    shaders.0.are_missing.store(cache.waiting_pipelines().next().is_some(), SeqCst);
}
