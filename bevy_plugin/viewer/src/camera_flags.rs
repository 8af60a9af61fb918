//! The flags and link parameters that choose a camera: reading them, and writing those of a view.

use bevy::prelude::*;

use crate::camera_view::{CameraMode, CameraView};

pub(crate) const MODE: &str = "camera";
pub(crate) const PLAYER: &str = "watch";
const POSITION: &str = "camera-position";
const DIRECTION: &str = "camera-direction";
const DISTANCE: &str = "camera-distance";
const ZOOM: &str = "camera-zoom";

/// Each flag's name, the name of its value, and its line for `--help`.
pub(crate) const FLAGS: [(&str, &str, &str); 6] = [
    (MODE, "MODE", "game, free, orbit, follow or first-person [default: game, or what the flags below need]"),
    (PLAYER, "WHO", "The id or name of the player to watch"),
    (POSITION, "X,Y[,Z]", "Where the free camera is"),
    (DIRECTION, "YAW[,PITCH]", "Degrees to the left and up"),
    (DISTANCE, "D", "How far a 3D camera is from the player"),
    (ZOOM, "Z", "How many times larger things look"),
];

/// The camera's flags that have been read so far.
#[derive(Default)]
pub(crate) struct CameraFlags {
    mode: Option<CameraMode>,
    view: CameraView,
}

impl CameraFlags {
    /// Takes one flag's value. A name that is not one of the camera's is ignored.
    pub fn read(&mut self, name: &str, value: &str) -> Result<(), &'static str> {
        let in_range = |number: f32, (min, max)| (min..=max).contains(&number);
        let view = &mut self.view;
        match (name, &numbers(value)[..]) {
            (MODE, _) => {
                let letters = |text: &str| text.replace(['-', '_', ' '], "").to_ascii_lowercase();
                let mode = CameraMode::ALL.into_iter().find(|mode| letters(mode.flag_value()) == letters(value));
                self.mode = Some(mode.ok_or("give game, free, orbit, follow or first-person")?);
            }
            (PLAYER, _) if value.is_empty() => return Err("give a player's id or name"),
            (PLAYER, _) => view.player = Some(value.into()),
            (POSITION, &[x, y]) => view.position = Some(Vec3::new(x, y, 0.0)),
            (POSITION, &[x, y, z]) => view.position = Some(Vec3::new(x, y, z)),
            (POSITION, _) => return Err("give two or three numbers of at most 1e9, like 4,2.5,-10"),
            (DIRECTION, &[yaw]) => view.direction = Some(Vec2::new(yaw, 0.0)),
            (DIRECTION, &[yaw, pitch]) if pitch.abs() <= 90.0 => view.direction = Some(Vec2::new(yaw, pitch)),
            (DIRECTION, _) => return Err("give a yaw, and perhaps a pitch from -90 to 90, in degrees, like 45,-20"),
            (DISTANCE, &[distance]) if in_range(distance, CameraView::DISTANCES) => view.distance = Some(distance),
            (DISTANCE, _) => return Err("give a number from 0.0001 to 1e9"),
            (ZOOM, &[zoom]) if in_range(zoom, CameraView::ZOOMS) => view.zoom = Some(zoom),
            (ZOOM, _) => return Err("give a number from 0.001 to 1000"),
            _ => {}
        }
        Ok(())
    }

    /// The view, and the names of the flags that were given but mean nothing in its mode.
    pub fn finish(self) -> (CameraView, Vec<&'static str>) {
        let implied = match &self.view {
            view if view.player.is_some() || view.distance.is_some() => CameraMode::Follow,
            view if *view != CameraView::default() => CameraMode::Free,
            _ => CameraMode::Game,
        };
        let given = CameraView { mode: self.mode.unwrap_or(implied), ..self.view };
        let names = |view: &CameraView| Vec::from_iter(of_view(view).into_iter().map(|(name, _)| name));
        let (mut unused, view) = (names(&given), given.tidied());
        unused.retain(|name| !names(&view).contains(name));
        (view, unused)
    }
}

/// The numbers in a list with commas, or none if any part of it is not a number from -1e9 to 1e9.
fn numbers(text: &str) -> Vec<f32> {
    let number = |part: &str| part.trim().parse().ok().filter(|it: &f32| it.abs() <= CameraView::DISTANCES.1);
    text.split(',').map(number).collect::<Option<_>>().unwrap_or_default()
}

/// The names and values of the flags that give this view. Numbers keep all their digits, so the picture is the same.
pub(crate) fn of_view(view: &CameraView) -> Vec<(&'static str, String)> {
    let flags = [
        (MODE, Some(view.mode.flag_value().into())),
        (PLAYER, view.player.clone()),
        (POSITION, view.position.map(|Vec3 { x, y, z }| format!("{x},{y},{z}"))),
        (DIRECTION, view.direction.map(|Vec2 { x, y }| format!("{x},{y}"))),
        (DISTANCE, view.distance.map(|distance| distance.to_string())),
        (ZOOM, view.zoom.map(|zoom| zoom.to_string())),
    ];
    flags.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
