//! Shares the stage out between the map and the dock, which holds the scoreboard and the chat.

use bevy::prelude::*;
use bevy_tickreel_viewer::ViewerState;

use crate::View;

// In logical pixels, before `Layout::scale`.
pub const ROW: f32 = 20.0;
pub const HEADING: f32 = 28.0;
pub const CHAT_LINE: f32 = 16.0;
pub const PADDING: f32 = 8.0;
/// The height of a mark's notice, with its margins.
const NOTICE: f32 = 32.0;
/// The height of the strip above the map, which holds the score.
const STRIP: f32 = 48.0;
const DOCK_WIDTH: f32 = 236.0;
const DOCK_HEIGHT_MIN: f32 = 190.0;
/// The dock gives way to keep the map this wide, since play could not be followed on a narrower one.
const MAP_WIDTH_MIN: f32 = 480.0;

/// Where things go, in logical pixels from the stage's top left.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The stage's top left in the window.
    pub origin: Vec2,
    /// The area of the score.
    pub strip: Rect,
    /// The area that the map is fitted into.
    pub map: Rect,
    pub dock: Option<Rect>,
    /// Whether the dock is under the map, with the teams side by side.
    pub tall: bool,
    /// The factor by which text is enlarged on a large stage.
    pub scale: f32,
    /// How many players of each team the scoreboard has room for.
    pub rows: usize,
    pub chat_lines: usize,
}

impl Layout {
    fn new(stage: Rect, wants_dock: bool) -> Self {
        let Vec2 { x: width, y: height } = stage.size().max(Vec2::ONE).round();
        let scale = if width >= 1300.0 && height >= 850.0 { 1.25 } else { 1.0 };
        let (strip, tall) = (STRIP * scale, height > width * 0.9);

        let (dock, rest) = if tall {
            let edge = (strip + width * 0.66).round().min(height);
            (Rect::new(0.0, edge, width, height), Rect::new(0.0, 0.0, width, edge))
        } else {
            let edge = (DOCK_WIDTH * scale).min(width);
            (Rect::new(0.0, 0.0, edge, height), Rect::new(edge, 0.0, width, height))
        };
        let fits = dock.height() >= DOCK_HEIGHT_MIN * scale && (tall || rest.width() >= MAP_WIDTH_MIN);
        let (dock, rest) =
            if wants_dock && fits { (Some(dock), rest) } else { (None, Rect::new(0.0, 0.0, width, height)) };

        let room = dock.map_or(0.0, |dock| dock.height()) / scale;
        let chat_lines = ((room * 0.22 / CHAT_LINE) as usize).clamp(2, 12);
        let teams = room - chat_lines as f32 * CHAT_LINE - HEADING - 2.0 * PADDING;
        let rows = ((if tall { teams } else { teams / 2.0 } - HEADING) / ROW) as usize;
        Self {
            origin: stage.min,
            strip: Rect::new(rest.min.x, 0.0, width, strip),
            map: Rect::new(rest.min.x, strip, width, rest.max.y.max(strip + 1.0)),
            dock,
            tall,
            scale,
            rows,
            chat_lines,
        }
    }

    /// Whether the map's area has room for only a few lines over it.
    pub fn is_low(&self) -> bool {
        self.map.height() < 400.0
    }

    /// How many marks' notices may lie along the map's bottom edge.
    pub fn notices(&self) -> usize {
        if self.is_low() { 1 } else { 2 }
    }

    pub fn notices_height(&self) -> f32 {
        (self.notices() as f32 * NOTICE + PADDING) * self.scale
    }

    /// The map's area in the window.
    pub fn map_in_window(&self) -> Rect {
        Rect::from_corners(self.map.min + self.origin, self.map.max + self.origin)
    }
}

/// Computes the layout. Without the replay controls, the stage is the whole window.
pub fn measure(state: Option<Res<ViewerState>>, window: Single<&Window>, view: Res<View>, mut layout: ResMut<Layout>) {
    let stage = state.map_or(Rect::from_corners(Vec2::ZERO, window.size()), |state| state.stage());
    layout.set_if_neq(Layout::new(stage, view.wants_dock));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dock_never_covers_the_map_and_its_rows_fit() {
        for (width, height) in (0..30).flat_map(|x| (0..30).map(move |y| (x as f32 * 90.0, y as f32 * 60.0))) {
            let layout = Layout::new(Rect::new(0.0, 0.0, width, height), true);
            let Some(dock) = layout.dock else { continue };
            assert!(dock.intersect(layout.map).is_empty(), "{layout:?}");
            let teams = (HEADING + layout.rows as f32 * ROW) * if layout.tall { 1.0 } else { 2.0 };
            let chat = HEADING + layout.chat_lines as f32 * CHAT_LINE;
            assert!(layout.rows > 0 && (teams + chat) * layout.scale <= dock.height(), "{layout:?}");
        }
    }
}
