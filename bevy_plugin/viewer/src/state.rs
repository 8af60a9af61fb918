//! What the controls are doing, for the game to read.

use std::ops::RangeInclusive;

use bevy::{prelude::*, window::WindowMode};

/// Marks the stage: the UI node that covers what the controls leave free. It exists from `Startup` on, so a game can
/// parent its HUD to it.
///
/// With [`ViewerPlugin::in_game`](crate::ViewerPlugin::in_game), only a query that names this component, such as
/// `Single<Entity, With<ViewerStage>>`, finds the stage.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct ViewerStage;

/// Where the controls are and what they are doing, so that a game can keep out of their way.
#[derive(Resource, Debug, Default)]
pub struct ViewerState {
    pub(crate) stage: Rect,
    pub(crate) pointer_taken: bool,
    pub(crate) hidden: bool,
    /// Whether the user wants the side panel open. While `None`, the panel is open unless the window is narrow.
    pub(crate) panel_choice: Option<bool>,
    pub(crate) narrow: bool,
    pub(crate) sheet: Option<Sheet>,
    pub(crate) field: Option<Field>,
    /// Whether the camera is being flown, or a text field took a key in this frame, even if that key closed the field.
    pub(crate) typed: bool,
    pub(crate) loop_start: Option<u64>,
    pub(crate) loop_end: Option<u64>,
    /// The mode that the window had before the user first switched full screen in the viewer.
    pub(crate) window_mode_before: Option<WindowMode>,
}

/// A modal overlay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sheet {
    Cameras,
    Help,
    Integrity,
    #[cfg(not(target_family = "wasm"))]
    Save,
}

/// A text field, which can have the keyboard focus.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    GoTo,
    Search,
    /// The note of a bookmark.
    Note,
    /// The filter of the list of demos.
    Filter,
}

impl ViewerState {
    pub(crate) fn new(hidden: bool) -> Self {
        Self { hidden, ..default() }
    }

    /// The part of the window that the controls leave free, in logical pixels from its top left corner.
    pub fn stage(&self) -> Rect {
        self.stage
    }

    /// Whether the pointer is neither over the controls nor dragging one, so that the game may use it.
    pub fn pointer_is_free(&self) -> bool {
        !self.pointer_taken
    }

    /// Whether keys are going into a text field or flying the camera, so that the game should ignore them.
    pub fn is_typing(&self) -> bool {
        self.field.is_some() || self.typed
    }

    /// Whether the controls are hidden.
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    /// The ticks that repeat, once both ends of the A-B loop are set.
    pub fn loop_ticks(&self) -> Option<RangeInclusive<u64>> {
        let (start, end) = self.loop_start.zip(self.loop_end)?;
        Some(start.min(end)..=start.max(end))
    }

    /// Gives a text field the keyboard focus, and makes sure that nothing hides the field.
    pub(crate) fn focus(&mut self, field: Field) {
        self.field = Some(field);
        self.hidden = false;
        self.sheet = None;
    }

    /// Opens a sheet, or closes it if it is open. A text field behind it loses the keyboard focus.
    pub(crate) fn toggle_sheet(&mut self, sheet: Sheet) {
        self.sheet = Some(sheet).filter(|sheet| self.sheet != Some(*sheet));
        self.field = None;
    }

    pub(crate) fn close_overlays(&mut self) {
        self.sheet = None;
        self.field = None;
    }

    pub(crate) fn clear_loop(&mut self) {
        self.loop_start = None;
        self.loop_end = None;
    }

    pub(crate) fn shows_panel(&self) -> bool {
        !self.hidden && self.panel_choice.unwrap_or(!self.narrow)
    }
}
