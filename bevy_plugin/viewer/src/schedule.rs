//! The system sets that order the viewer's work within a frame.

use bevy::prelude::*;

/// The viewer's systems, in `Update`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewerSystems {
    /// Before `PlaybackSystems`: turns keys and drags into commands, and updates [`ViewerState`](crate::ViewerState). A
    /// game's own input goes after this set.
    Input,
    /// After `PlaybackSystems`: brings the controls up to date.
    Show,
}

/// The steps of [`ViewerSystems::Show`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Show {
    /// Collects the results of background jobs.
    Gather,
    /// Updates the UI nodes from the state.
    Update,
    /// Does what depends on the updated nodes: hover styles, the tooltip, a screenshot.
    Finish,
}
