//! The spectator's choice of camera, and the player and pose that it gave in the latest frame.

use bevy::prelude::*;
use bevy_tickreel::prelude::*;

use super::{
    marks::Marks,
    roster::{Player, Roster},
    shot::{Home, Shot, Target},
    subject::Subject,
};
use crate::{
    args::ViewerArgs,
    camera_view::{CameraMode, CameraView},
    text::shorten,
};

/// The spectator's camera. A game can read it and drive it. It returns to the game's own when a demo closes.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel_viewer::{CameraMode, ViewerCamera};
/// fn look_through(click: On<Pointer<Click>>, mut camera: ResMut<ViewerCamera>) {
///     camera.watch(click.entity);
///     camera.set_mode(CameraMode::FirstPerson);
/// }
/// ```
#[derive(Resource, Debug, Default)]
pub struct ViewerCamera {
    /// The mode and the pose. The player is in `subject`.
    pub(super) view: CameraView,
    pub(super) subject: Subject,
    pub(super) is_disabled: bool,
    pub(super) is_flying: bool,
    /// The speed of free flight in units a second, once it has been measured from the scene.
    pub(super) speed: Option<f32>,
    pub(crate) roster: Roster,
    /// The game's own view. `None` while there is no demo, or no camera to move.
    pub(super) home: Option<Home>,
    pub(super) watched: Option<(Entity, Target)>,
    /// The pose that is shown. `None` while the game's own camera is.
    pub(super) shot: Option<Shot>,
    /// Whether the player to watch is absent. A seek that is under way does not make this true.
    is_missing: bool,
}

pub(super) fn plugin(app: &mut App) {
    let mut camera = ViewerCamera::default();
    camera.set_view(app.world().resource::<ViewerArgs>().camera.clone());
    app.insert_resource(camera).add_observer(|reset: On<StateReset>, mut camera: ResMut<ViewerCamera>| {
        if reset.tick.is_none() {
            *camera = ViewerCamera { is_disabled: camera.is_disabled, ..default() };
        }
    });
}

impl ViewerCamera {
    /// The present mode.
    pub fn mode(&self) -> CameraMode {
        self.view.mode
    }

    /// Switches the mode as its button does: free flight and orbit start from the present view.
    pub fn set_mode(&mut self, mode: CameraMode) {
        let before = self.view.clone();
        if mode == before.mode {
            return;
        }
        let mut view = CameraView { distance: before.distance, ..CameraView::new(mode) };
        if let Some((home, shot)) = self.shown() {
            let has_eye = [mode, before.mode].contains(&CameraMode::FirstPerson);
            // In 3D first person has a lens of its own, so its zoom says nothing about the other modes'.
            view.zoom = Some(shot.zoom).filter(|_| self.shot.is_some() && (home.is_flat() || !has_eye));
            if mode.watches_player() && !before.mode.watches_player() {
                view.zoom.take_if(|zoom| *zoom < home.watch_zoom);
            }
            if matches!(mode, CameraMode::Free | CameraMode::Orbit) {
                view.position = Some(shot.position);
                view.direction = Some(home.direction_of(shot.rotation));
            }
        }
        self.view = view.tidied();
        self.is_missing &= mode.watches_player();
    }

    /// The mode, the player and the pose. Given to [`set_view`](Self::set_view) on this tick, it shows the same picture.
    pub fn view(&self) -> CameraView {
        let player = match (self.watched_player(), &self.subject) {
            (Some(player), _) => Some(self.roster.handle(player)),
            (None, Subject::Known(known)) => Some(self.roster.handle(&known.last)),
            (None, Subject::Called(who)) => Some(who.clone()),
            (None, _) => None,
        };
        CameraView { player, ..self.view.clone() }.tidied()
    }

    /// Sets the mode, the player and the pose, as the flags do. A player who is not there yet is watched once they come.
    pub fn set_view(&mut self, view: CameraView) {
        self.view = view.tidied();
        self.subject = self.view.player.take().map_or(Subject::Anyone, Subject::Called);
        self.watched = None;
        self.is_missing = false;
    }

    /// The entities that can be watched, each with its name, in the order in which Tab steps through them.
    pub fn players(&self) -> impl Iterator<Item = (Entity, &str)> {
        self.roster.iter().map(|player| (player.entity, &*player.mark.name))
    }

    /// Watches the player who is this `Watchable` entity now. From the game's or the free camera, it switches to follow.
    pub fn watch(&mut self, entity: Entity) {
        let player = self.roster.iter().find(|player| player.entity == entity);
        self.subject = player.map_or(Subject::Entity(entity), Subject::of);
        if !self.view.mode.watches_player() {
            self.set_mode(CameraMode::Follow);
        }
    }

    /// The entity that the camera is on. `None` if the mode watches no one, and while the player is absent.
    pub fn watched(&self) -> Option<Entity> {
        self.watched.filter(|_| self.view.mode.watches_player()).map(|(entity, _)| entity)
    }

    /// Whether the right mouse button is held to steer the camera. The viewer then ignores its shortcuts, as a game should.
    pub fn is_flying(&self) -> bool {
        self.is_flying
    }

    /// Turns the cameras off or on, with their button and keys. They are on at first.
    pub fn set_enabled(&mut self, is_enabled: bool) {
        self.is_disabled = !is_enabled;
    }

    pub(crate) fn is_enabled(&self) -> bool {
        !self.is_disabled
    }

    /// Whether a demo shows through a camera that the viewer can move.
    pub(crate) fn is_available(&self) -> bool {
        self.home.is_some()
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.home.is_some_and(|home| home.is_flat())
    }

    /// The game's own view, and the pose that is on screen.
    pub(super) fn shown(&self) -> Option<(Home, Shot)> {
        let shot = self.shot.filter(|_| self.view.mode != CameraMode::Game);
        self.home.map(|home| (home, shot.unwrap_or(home.shot())))
    }

    fn watched_player(&self) -> Option<&Player> {
        let entity = self.watched()?;
        self.roster.iter().find(|player| player.entity == entity)
    }

    /// The name of the player to watch, even while they are absent, made safe to show.
    ///
    /// It is only ever a name from the demo. Showing what `watch` says would let a link put any words into the window.
    pub(crate) fn subject_name(&self) -> Option<String> {
        match &self.subject {
            Subject::Known(known) if self.view.mode.watches_player() => Some(shorten(&known.last.mark.name, 32)),
            _ => None,
        }
    }

    /// Says that the watched player is absent or dead, since the picture alone would not show that.
    pub(crate) fn notice(&self) -> Option<String> {
        match self.subject_name() {
            Some(name) if self.is_missing => Some(format!("{name} is not here now. This is the game's camera.")),
            None if self.is_missing && !self.roster.is_empty() => {
                Some("The player to watch is not here now. This is the game's camera.".into())
            }
            None if self.is_missing => Some("There is no one to watch now. This is the game's camera.".into()),
            name => name.filter(|_| self.watched_player().is_some_and(|it| it.mark.is_dead)).map(|it| it + " is dead."),
        }
    }

    /// Finds the watched player and the pose for this frame. `home` is `None` if the game has no camera.
    pub(super) fn aim(
        &mut self,
        home: Option<Home>,
        playback: &Playback,
        marks: &Marks,
        place_of: impl Fn(Entity) -> Option<GlobalTransform>,
    ) {
        self.home = home.filter(|_| !self.is_disabled && playback.tick().is_some());
        let Some(home) = self.home else {
            self.roster = default();
            self.watched = None;
            self.shot = None;
            self.is_missing = false;
            return;
        };
        marks.update(&mut self.roster);
        let (is_seeking, watches) = (playback.is_catching_up(), self.view.mode.watches_player());
        let player = if watches { self.subject.find(&self.roster, is_seeking) } else { None };
        let found = player.and_then(|player| Some((player.entity, marks.target(player.entity, &home, place_of)?)));
        // A game may have no entities for a part of a seek, and the picture should not flicker meanwhile.
        if found.is_some() || !is_seeking || !watches {
            self.watched = found;
            self.is_missing = watches && found.is_none();
        }
        self.shot = home.shoot(&self.view, self.watched.map(|(_, target)| target));
    }
}
