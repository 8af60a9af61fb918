//! The cameras' flags on the command line. A game's own flag of the same name takes the place of one of these.

use clap::{Arg, ArgMatches};

use crate::{
    camera_flags::{CameraFlags, FLAGS, MODE, PLAYER},
    camera_view::CameraView,
};

pub(super) fn flags() -> impl Iterator<Item = Arg> {
    FLAGS.into_iter().map(|(name, value_name, help)| {
        let is_number = ![MODE, PLAYER].contains(&name);
        let arg = Arg::new(name).long(name).value_name(value_name).help(help).help_heading("Camera");
        arg.allow_hyphen_values(is_number)
    })
}

/// The view that a command line asks for. A flag for which `is_games` holds belongs to the game, and is not read.
pub(super) fn read(matches: &ArgMatches, is_games: impl Fn(&str) -> bool) -> Result<CameraView, String> {
    let mut flags = CameraFlags::default();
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

#[cfg(test)]
mod tests {
    use bevy::math::Vec3;

    use super::*;
    use crate::{
        args::{ViewerArgs, ViewerOption},
        camera_flags::of_view,
        camera_view::CameraMode,
    };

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
        assert!(
            problems.len() == 2 && problems[0].contains("camera-zoom") && problems[1].contains("camera-position"),
            "{problems:?}"
        );
    }
}
