//! Checks that a script's picture is taken through the camera that its flags name.

use super::{roster::Player, state::ViewerCamera};
use crate::{
    camera_view::{CameraMode, CameraView},
    text::shorten,
};

/// An error lists this many players, and counts the rest.
const LISTED_MAX: usize = 40;

impl ViewerCamera {
    /// Checks that the picture on screen is of the view that the flags ask for.
    pub(crate) fn check(&self, asked: &CameraView) -> Result<(), String> {
        if asked.mode == CameraMode::Game {
            return Ok(());
        }
        if !self.is_available() {
            return Err("--camera: this viewer has no camera that it can move".into());
        }
        if self.is_flat() && asked.distance.is_some() {
            return Err("--camera-distance is for 3D games. In 2D, give --camera-zoom".into());
        }
        let meant = asked.player.as_deref().map(|who| (shorten(who, 60), self.roster.called(who)));
        match meant {
            Some((who, found)) if found.len() > 1 => {
                Err(format!("--watch: \"{who}\" could be any of {}", self.list(&found)))
            }
            _ if self.shot.is_some() => Ok(()),
            _ if self.roster.is_empty() => Err("--camera: there is no one to watch at --at".into()),
            meant => Err(format!(
                "--watch: \"{}\" is not there at --at. These are: {}",
                meant.map(|(who, _)| who).unwrap_or_default(),
                self.list(&Vec::from_iter(self.roster.iter()))
            )),
        }
    }

    /// What to give `--watch` for each of these players, with their names where those differ.
    fn list(&self, players: &[&Player]) -> String {
        let describe = |player: &&Player| match self.roster.handle(player) {
            handle if handle == player.mark.name => shorten(&handle, 60),
            handle => format!("{} ({})", shorten(&handle, 60), shorten(&player.mark.name, 60)),
        };
        let listed = Vec::from_iter(players.iter().take(LISTED_MAX).map(describe)).join(", ");
        match players.len().saturating_sub(LISTED_MAX) {
            0 => listed,
            more => format!("{listed}, and {more} more"),
        }
    }
}
