//! The flags and link parameters that choose a camera: reading them, and writing those of a view.

use bevy::prelude::*;
use clap::{Arg, ArgMatches};

use crate::camera_view::{CameraMode, CameraView};

const MODE: &str = "camera";
const PLAYER: &str = "watch";
const POSITION: &str = "camera-position";
const DIRECTION: &str = "camera-direction";
const DISTANCE: &str = "camera-distance";
const ZOOM: &str = "camera-zoom";

/// Each flag's name, the name of its value, and its line for `--help`.
const FLAGS: [(&str, &str, &str); 6] = [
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
    pub fn args() -> impl Iterator<Item = Arg> {
        FLAGS.into_iter().map(|(name, value_name, help)| {
            let is_number = ![MODE, PLAYER].contains(&name);
            let arg = Arg::new(name).long(name).value_name(value_name).help(help).help_heading("Camera");
            arg.allow_hyphen_values(is_number)
        })
    }

    /// The view that a command line asks for. A flag for which `is_games` holds belongs to the game, and is not read.
    pub fn from_matches(matches: &ArgMatches, is_games: impl Fn(&str) -> bool) -> Result<CameraView, String> {
        let mut flags = Self::default();
        for (name, ..) in FLAGS.into_iter().filter(|(name, ..)| !is_games(name)) {
            if let Some(value) = matches.get_one::<String>(name) {
                flags.read(name, value).map_err(|cause| format!("--{name}: {cause}"))?;
            }
        }
        match flags.finish() {
            (view, unused) if unused.is_empty() => Ok(view),
            (view, unused) => Err(format!("--{} does not go with --camera {}", unused[0], view.mode.flag_value())),
        }
    }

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

/// The numbers in a list with commas, or none if any part of it is not a number within reach.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::{ViewerArgs, ViewerOption};

    fn parse(flags: &str) -> Result<CameraView, String> {
        let parsed = ViewerArgs::parse(format!("v {flags}").split(' '), &[]);
        parsed.map(|args| args.camera).map_err(|error| error.to_string())
    }

    #[test]
    fn a_views_flags_give_that_view() {
        for view in [
            CameraView::default(),
            CameraView::new(CameraMode::Free).with_position(Vec3::new(-0.1, 1e-7, 3e8)).with_direction(-7.25, -90.0),
            CameraView::new(CameraMode::Orbit).with_player("Ада").with_distance(1.0 / 3.0),
            CameraView::new(CameraMode::FirstPerson).with_zoom(2.0),
        ] {
            let flags = Vec::from_iter(of_view(&view).into_iter().map(|(name, value)| format!("--{name} {value}")));
            assert_eq!(parse(&flags.join(" ")), Ok(view));
        }
    }

    #[test]
    fn the_mode_follows_from_the_other_flags_or_is_spelled_freely() {
        let modes = ["--paused", "--watch Ada", "--camera-zoom 2", "--camera First_Person"];
        let expected = [CameraMode::Game, CameraMode::Follow, CameraMode::Free, CameraMode::FirstPerson];
        assert_eq!(modes.map(|flags| parse(flags).unwrap().mode), expected);
    }

    #[test]
    fn bad_and_contradictory_flags_are_named() {
        for (flags, cause) in [
            ("--camera drone", "first-person"),
            ("--camera-position 1,NaN,3", "--camera-position: give two or three"),
            ("--camera-direction 0,91", "-90 to 90"),
            ("--camera-distance -1", "--camera-distance: give"),
            ("--camera-zoom 0", "--camera-zoom: give"),
            ("--camera free --watch Ada", "--watch does not go with --camera free"),
            ("--watch Ada --camera-position 1,2", "--camera-position does not go with --camera follow"),
        ] {
            let error = parse(flags).unwrap_err();
            assert!(error.contains(cause), "{flags}: {error}");
        }
    }

    #[test]
    fn a_games_flag_of_the_same_name_wins() {
        let options = [ViewerOption::new("camera", "NAME", "")];
        let args = ViewerArgs::parse(["v", "--camera", "drone"], &options).unwrap();
        assert_eq!((args.option("camera"), &args.camera), (Some("drone"), &CameraView::default()));
        let link = ViewerArgs::from_link(vec![("camera".into(), "free".into())], &options);
        assert_eq!((link.option("camera"), &link.camera), (Some("free"), &CameraView::default()));
    }

    #[test]
    fn a_link_chooses_a_camera_and_names_what_it_leaves_out() {
        let pairs = [("camera", "orbit"), ("watch", "Ada"), ("camera-zoom", "x"), ("camera-position", "1,2")];
        let link = ViewerArgs::from_link(pairs.map(|(name, value)| (name.into(), value.into())).into(), &[]);
        assert_eq!(link.camera, CameraView::new(CameraMode::Orbit).with_player("Ada"));
        let problems = link.link_problems.unwrap();
        assert!(problems.len() == 2 && problems[0].contains(ZOOM) && problems[1].contains(POSITION), "{problems:?}");
    }
}
