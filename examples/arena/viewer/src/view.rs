//! Where the spectator looks.

use arena::{PlayerId, PlayerView};
use bevy::prelude::*;

use crate::{layout::Layout, scene::Scene};

const ZOOM_MAX: f32 = 12.0;
/// Following someone zooms in at least this far.
const FOLLOW_ZOOM: f32 = 1.8;
/// The margin around the fitted map, in logical pixels.
const MARGIN: f32 = 8.0;
/// The map's bounds in a demo whose walls are filtered out.
const BOUNDS: Rect = Rect { min: Vec2::new(-960.0, -540.0), max: Vec2::new(960.0, 540.0) };

/// Whom the spectator has asked to follow.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Id(PlayerId),
    /// A name or an account, from the command line.
    Named(String),
}

/// The camera. While it follows a player it stops at the map's edges, so a player near an edge is off centre.
#[derive(Resource, Clone, Debug, PartialEq)]
pub struct View {
    pub(crate) subject: Option<Subject>,
    pub(crate) wants_dock: bool,
    /// Whether the game, and not the spectator, chooses whom to follow.
    pub(crate) is_fixed: bool,
    zoom: f32,
    centre: Vec2,
    following: Option<PlayerId>,
    /// Where `centre` is in the window.
    anchor: Vec2,
    /// Logical pixels for each unit of the map.
    scale: f32,
}

impl View {
    pub(crate) fn new(follow: Option<&str>) -> Self {
        Self {
            subject: follow.map(|name| Subject::Named(name.into())),
            wants_dock: true,
            is_fixed: false,
            zoom: if follow.is_some() { FOLLOW_ZOOM } else { 1.0 },
            centre: Vec2::ZERO,
            following: None,
            anchor: Vec2::ZERO,
            scale: 1.0,
        }
    }

    /// The zoom factor: 1 fits the map, and more is closer. While the player to follow is not in the match, the whole map is
    /// shown.
    pub fn zoom(&self) -> f32 {
        self.zoom
    }

    /// The point of the map that is in the middle of its area, in units.
    pub fn centre(&self) -> Vec2 {
        self.centre
    }

    /// The player who is being followed, if they are in the match.
    pub fn following(&self) -> Option<PlayerId> {
        self.following
    }

    /// Where a point of the map is in the window, in logical pixels from its top left.
    pub fn to_window(&self, units: Vec2) -> Vec2 {
        let (x, y) = (units.x - self.centre.x, self.centre.y - units.y);
        Vec2::new(self.anchor.x + x * self.scale, self.anchor.y + y * self.scale)
    }

    pub(crate) fn scale(&self) -> f32 {
        self.scale
    }

    pub(crate) fn follow(&mut self, player: PlayerId) {
        self.subject = Some(Subject::Id(player));
        self.zoom = self.zoom.max(FOLLOW_ZOOM);
    }

    pub(crate) fn fit(&mut self) {
        self.subject = None;
        self.zoom = 1.0;
        self.centre = Vec2::ZERO;
    }

    /// Moves the map by so many pixels, and stops following any player.
    pub(crate) fn pan(&mut self, pixels: Vec2) {
        self.leave_absent_subject();
        self.subject = None;
        self.centre -= Vec2::new(pixels.x, -pixels.y) / self.scale;
    }

    /// Zooms so that what is at `pointer` stays there, unless a player is followed.
    pub(crate) fn zoom_by(&mut self, factor: f32, pointer: Vec2) {
        self.leave_absent_subject();
        let zoom = (self.zoom * factor).clamp(1.0, ZOOM_MAX);
        let (offset, scale) = (pointer - self.anchor, self.scale * zoom / self.zoom);
        self.centre += Vec2::new(offset.x, -offset.y) * (1.0 / self.scale - 1.0 / scale);
        self.zoom = zoom;
        self.scale = scale;
    }

    /// Forgets a player to follow who is not in the match, so that a gesture starts from what is on screen: the whole map.
    fn leave_absent_subject(&mut self) {
        if self.subject.is_some() && self.following.is_none() {
            self.fit();
        }
    }

    fn find<'a>(&self, scene: &'a Scene) -> Option<PlayerView<'a>> {
        let mut members = scene.replay.state.roster.values();
        let id = match self.subject.as_ref()? {
            Subject::Id(id) => *id,
            // Accounts first, since anyone can take another player's account as a display name.
            Subject::Named(name) => {
                let by_account = members.clone().find(|member| member.account == *name);
                by_account.or_else(|| members.find(|member| member.name.to_lowercase() == name.to_lowercase()))?.id
            }
        };
        scene.replay.player(id)
    }
}

pub(crate) fn aim(scene: Res<Scene>, layout: Res<Layout>, mut view: ResMut<View>) {
    let (bounds, area, followed) = (scene.bounds().unwrap_or(BOUNDS), layout.map_in_window(), view.find(&scene));
    let room = (area.size() - 2.0 * MARGIN).max(Vec2::ONE);
    let zoom = if view.subject.is_some() && followed.is_none() { 1.0 } else { view.zoom };
    let scale = (room / bounds.size().max(Vec2::ONE)).min_element() * zoom;

    let wanted = followed.map_or(view.centre, |player| player.position_at(scene.blend));
    // A free view may go until the map's edge is in the middle, so that the map stays under the pointer in a drag or zoom.
    let kept_inside = if view.subject.is_some() { room / (2.0 * scale) } else { Vec2::ZERO };
    let slack = (bounds.half_size() - kept_inside).max(Vec2::ZERO);
    let centre = wanted.clamp(bounds.center() - slack, bounds.center() + slack);

    let following = followed.map(|player| player.id);
    let aimed = View { centre, following, anchor: area.center(), scale, ..view.clone() };
    view.set_if_neq(aimed);
}
