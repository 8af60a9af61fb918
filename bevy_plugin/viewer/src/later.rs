//! Lets the browser's event listeners and promises, which run between frames, change the world in the next frame.

use std::cell::RefCell;

use bevy::{ecs::world::CommandQueue, prelude::*};

use crate::schedule::ViewerSystems;

thread_local! {
    static QUEUE: RefCell<CommandQueue> = RefCell::default();
}

pub(crate) fn plugin(app: &mut App) {
    let take = |mut commands: Commands| QUEUE.with_borrow_mut(|queue| commands.append(queue));
    app.add_systems(Update, take.in_set(ViewerSystems::Input));
}

pub(crate) fn in_next_frame(change: impl FnOnce(&mut World) + Send + 'static) {
    QUEUE.with_borrow_mut(|queue| queue.push(change));
}
