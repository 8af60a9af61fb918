//! The command line that every viewer shares.

mod camera;
mod saving;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use bevy_tickreel::player::{DemoPlayer, Digest, Evidence, Moment, PublicKey, printable};
use clap::{Arg, CommandFactory, FromArgMatches, Parser, error::ErrorKind};
use tickreel_files::read_small;
use tickreel_review::Trust;

use self::saving::SEQUENCE;
use crate::{camera_view::CameraView, url::UrlOpener};

/// The least and the greatest width or height of the window, in pixels.
const SIDE_MIN: u32 = 200;
const SIDE_MAX: u32 = 8192;

/// The id of `--client`. It differs from the flag's name, which a game's own flag may have.
const CLIENT: &str = "tickreel client";

/// Plays a tickreel demo. Press ? in the window for the keys.
#[derive(Parser)]
#[command(name = "viewer", after_help = "T is a tick (1842) or a time from the demo's first tick (1:30, 90s).")]
struct Flags {
    /// A demo, its URL, an evidence file that lies beside its demo, or a folder whose demos to list [default: the current
    /// folder]. Files can also be dropped on the window
    file: Option<PathBuf>,
    /// Take only the named file, and not the parts of its match that follow it
    #[arg(long)]
    one_file: bool,
    /// A file with the staff's token, to show to the server of the URL
    #[arg(long, value_name = "FILE", requires = "file")]
    token_file: Option<PathBuf>,
    /// A client's own recording, to show beside the match. Without --at, start at its bug report
    #[arg(id = CLIENT, long = "client", value_name = "FILE")]
    client: Option<PathBuf>,
    /// Start here [default: the start, or for a running match its newest tick]
    #[arg(long, value_name = "T")]
    at: Option<Moment>,
    /// From 0.25 to 8
    #[arg(long, value_name = "X", value_parser = speed)]
    speed: Option<f64>,
    /// Start paused
    #[arg(long)]
    paused: bool,
    /// Check the demo against this final hash
    // A string, because a usage error would repeat it, and 64 hex digits may be a secret key.
    #[arg(long, value_name = "HASH")]
    expect: Option<String>,
    /// Check it against this evidence
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// Check that it is signed with this key, given as its file or its text; repeat it to accept any of several
    #[arg(long, value_name = "KEY")]
    public_key: Vec<PathBuf>,
    /// The window's size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<UVec2>,
    /// Start with the controls hidden
    #[arg(long)]
    hide_ui: bool,
    /// Save the moment at --at as a picture, and exit
    #[arg(long, value_name = "OUT.png", requires = "file", value_parser = png, conflicts_with = "frames")]
    screenshot: Option<PathBuf>,
    /// Save 000000.png, 000001.png, ... from --at through --to into this new or empty folder, and exit
    #[arg(long, value_name = "DIR", requires = "file", group = SEQUENCE)]
    frames: Option<PathBuf>,
    /// Where --frames or --video ends [default: the demo's end]
    #[arg(long, value_name = "T", requires = SEQUENCE)]
    to: Option<Moment>,
    /// Pictures for each second of video [default: 30]
    #[arg(long, value_name = "N", requires = SEQUENCE, value_parser = clap::value_parser!(u32).range(1..=1000))]
    fps: Option<u32>,
}

pub(crate) fn speed(text: &str) -> Result<f64, &'static str> {
    let speed = text.trim().trim_end_matches(['x', 'X']).parse().ok();
    speed
        .filter(|speed| (DemoPlayer::SPEED_MIN..=DemoPlayer::SPEED_MAX).contains(speed))
        .ok_or("give a number from 0.25 to 8")
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (SIDE_MIN..=SIDE_MAX).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(UVec2::from).ok_or("give a width and a height from 200 to 8192, like 1280x720")
}

/// Requires the extension, since a screenshot overwrites its file and a mistyped command must not destroy a demo.
fn png(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|_| text.to_ascii_lowercase().ends_with(".png")).ok_or("the name must end in .png")
}

/// A flag of the game's own, such as `--follow NAME`. In a page's link that is `&follow=NAME`.
#[derive(Clone, Copy, Debug)]
pub struct ViewerOption {
    pub(crate) name: &'static str,
    value_name: &'static str,
    help: &'static str,
}

impl ViewerOption {
    /// The flag `--name VALUE_NAME`, with its line for `--help`.
    pub const fn new(name: &'static str, value_name: &'static str, help: &'static str) -> Self {
        Self { name, value_name, help }
    }
}

/// What a viewer starts with. The default is no file and no flags.
///
/// Read it from a command line, or build it:
///
/// ```
/// # use bevy_tickreel_viewer::ViewerArgs;
/// let args = ViewerArgs::default().with_file("match.reel").with_speed(2.0).with_ui_hidden(true);
/// ```
#[derive(Resource, Clone, Debug, Default)]
pub struct ViewerArgs {
    pub(crate) file: Option<PathBuf>,
    pub(crate) one_file: bool,
    pub(crate) client: Option<PathBuf>,
    pub(crate) urls: UrlOpener,
    pub(crate) at: Option<Moment>,
    pub(crate) speed: Option<f64>,
    pub(crate) paused: bool,
    pub(crate) trusted: Trust,
    pub(crate) size: Option<UVec2>,
    pub(crate) hide_ui: bool,
    pub(crate) camera: CameraView,
    pub(crate) output: Option<Output>,
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    pub(crate) save_folder: Option<PathBuf>,
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    pub(crate) ffmpeg: Option<PathBuf>,
    /// If these arguments come from a page's link: what is wrong with it, one sentence for each parameter.
    pub(crate) link_problems: Option<Vec<String>>,
    pub(crate) options: BTreeMap<&'static str, String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Output {
    Screenshot(PathBuf),
    Frames {
        folder: PathBuf,
        to: Option<Moment>,
        fps: u32,
    },
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    Video {
        path: PathBuf,
        to: Option<Moment>,
        fps: u32,
    },
}

/// Why a command line cannot be used, or the text that `--help` asked for.
#[derive(Debug)]
pub struct ArgsError(clap::Error);

impl ArgsError {
    /// Prints the message, and exits the process with code 2, or with 0 after `--help`.
    ///
    /// A page has no process to exit, so there it throws the message as a JavaScript error.
    pub fn exit(&self) -> ! {
        #[cfg(target_family = "wasm")]
        wasm_bindgen::throw_str(&self.to_string());
        #[cfg(not(target_family = "wasm"))]
        self.0.exit()
    }
}

impl fmt::Display for ArgsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ArgsError {}

impl ViewerArgs {
    /// Reads these arguments, of which the first is the program's name, and the evidence and key files that they name.
    ///
    /// The `--replay-*` flags are skipped, since `HostPlugin` reads them, unless one of `options` has such a name.
    pub fn parse(
        args: impl IntoIterator<Item = impl Into<OsString>>,
        options: &[ViewerOption],
    ) -> Result<Self, ArgsError> {
        let own = |option: &ViewerOption| {
            Arg::new(option.name).long(option.name).value_name(option.value_name).help(option.help)
        };
        let mut command = saving::add_to(Flags::command().args(options.iter().map(own)));
        let is_games = |name: &str| options.iter().any(|option| option.name == name);
        if is_games("client") {
            let name = Some("client-recording").filter(|name| !is_games(name)).unwrap_or("tickreel-client");
            command = command.mut_arg(CLIENT, |ours| ours.long(name));
        }
        let command = command.args(camera::flags().filter(|arg| !is_games(arg.get_id().as_str())));
        let args: Vec<OsString> = match options.iter().any(|option| option.name.starts_with("replay-")) {
            #[cfg(not(target_family = "wasm"))]
            false => bevy_tickreel::host::Config::other_args(args),
            _ => args.into_iter().map(Into::into).collect(),
        };
        let matches = command.try_get_matches_from(args).map_err(ArgsError)?;
        let flags = Flags::from_arg_matches(&matches).map_err(ArgsError)?;
        let invalid =
            |cause: String| ArgsError(clap::Error::raw(ErrorKind::ValueValidation, format!("{}\n", printable(&cause))));
        let trusted = flags.trusted().map_err(invalid)?;
        let urls = match &flags.token_file {
            Some(path) => load("--token-file", path, UrlOpener::with_token).map_err(invalid)?,
            None => UrlOpener::default(),
        };
        let (saving, to, fps) = (saving::read(&matches), flags.to, flags.fps.unwrap_or(30));
        let frames = flags.frames.map(|folder| Output::Frames { folder, to, fps });
        let video = saving.video.map(|path| Output::Video { path, to, fps });
        let value = |option: &ViewerOption| Some((option.name, matches.get_one::<String>(option.name)?.clone()));
        Ok(Self {
            file: flags.file,
            one_file: flags.one_file,
            client: flags.client,
            urls,
            at: flags.at,
            speed: flags.speed,
            paused: flags.paused,
            trusted,
            size: flags.size,
            hide_ui: flags.hide_ui,
            camera: camera::read(&matches, is_games).map_err(invalid)?,
            output: flags.screenshot.map(Output::Screenshot).or(frames).or(video),
            save_folder: saving.folder,
            ffmpeg: saving.ffmpeg,
            link_problems: None,
            options: options.iter().filter_map(value).collect(),
        })
    }

    /// Opens this demo, export, evidence or URL at the start. In a browser it is a demo's URL, which may be relative to
    /// the page's.
    #[must_use]
    pub fn with_file(self, path_or_url: impl Into<PathBuf>) -> Self {
        Self { file: Some(path_or_url.into()), ..self }
    }

    /// Takes only the named file, and not the parts of its match that follow it, as `--one-file` does.
    #[must_use]
    pub fn with_one_file(self, one_file: bool) -> Self {
        Self { one_file, ..self }
    }

    /// Shows the client's recording in this file or at this URL beside the match, as `--client` does.
    #[must_use]
    pub fn with_client(self, path_or_url: impl Into<PathBuf>) -> Self {
        Self { client: Some(path_or_url.into()), ..self }
    }

    /// Shows the staff's token to the server of the file's URL, as `--token-file` does.
    #[cfg(all(feature = "urls", not(target_family = "wasm")))]
    #[must_use]
    pub fn with_token(self, token: bevy_tickreel::remote::Token) -> Self {
        Self { urls: token.into(), ..self }
    }

    /// Starts the first demo at this tick or time, as `--at` does.
    #[must_use]
    pub fn with_start(self, at: Moment) -> Self {
        Self { at: Some(at), ..self }
    }

    /// Plays the first demo at this speed, as `--speed` does. Playback keeps it between 0.25 and 8.
    #[must_use]
    pub fn with_speed(self, speed: f64) -> Self {
        Self { speed: Some(speed), ..self }
    }

    /// Starts the first demo paused, as `--paused` does.
    #[must_use]
    pub fn with_paused(self, paused: bool) -> Self {
        Self { paused, ..self }
    }

    /// Starts with the controls hidden, as `--hide-ui` does.
    #[must_use]
    pub fn with_ui_hidden(self, hide_ui: bool) -> Self {
        Self { hide_ui, ..self }
    }

    /// Shows the first demo through this camera, as `--camera`, `--watch` and the flags for a pose do.
    #[must_use]
    pub fn with_camera(self, camera: CameraView) -> Self {
        Self { camera, ..self }
    }

    /// Gives the window this size in physical pixels, as `--size` does. Each side is kept between 200 and 8192.
    #[must_use]
    pub fn with_size(self, size: UVec2) -> Self {
        Self { size: Some(size.clamp(UVec2::splat(SIDE_MIN), UVec2::splat(SIDE_MAX))), ..self }
    }

    /// Saves clips and videos in this folder, which is created if need be, as `--save-to` does.
    #[must_use]
    pub fn with_save_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { save_folder: Some(folder.into()), ..self }
    }

    /// Makes videos with this ffmpeg, such as one that comes with the game, as `--ffmpeg` does.
    #[must_use]
    pub fn with_ffmpeg(self, program: impl Into<PathBuf>) -> Self {
        Self { ffmpeg: Some(program.into()), ..self }
    }

    /// Checks demos against this final hash, as `--expect` does.
    #[must_use]
    pub fn with_final_hash(mut self, hash: Digest) -> Self {
        self.trusted.final_hash = Some(hash);
        self
    }

    /// Checks demos against this evidence, as `--evidence` does.
    #[must_use]
    pub fn with_evidence(mut self, evidence: Evidence) -> Self {
        self.trusted.evidence = Some(evidence);
        self
    }

    /// Checks that demos are signed with this key, as `--public-key` does. Call it again to accept any of several.
    #[must_use]
    pub fn with_public_key(mut self, key: PublicKey) -> Self {
        self.trusted.public_keys.push((key, PathBuf::new()));
        self
    }

    /// The value of one of the game's own flags.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }
}

fn load<T, E: fmt::Display>(flag: &str, path: &Path, parse: fn(Vec<u8>) -> Result<T, E>) -> Result<T, String> {
    // A value that names no file may be a pasted secret, so the message does not repeat it.
    let bytes = read_small(path).map_err(|error| format!("{flag}: cannot read the file: {error}"))?;
    parse(bytes).map_err(|error| format!("{flag} {}: {error}", path.display()))
}

/// Reads a public key from its file, or else from `given` itself. The path that comes with a key's text is empty.
fn public_key(given: &Path) -> Result<(PublicKey, PathBuf), String> {
    if !given.exists()
        && let Some(key) = Trust::public_key_in_text(given)
    {
        return Ok((key.map_err(|error| format!("--public-key: {error}"))?, PathBuf::new()));
    }
    Ok((load("--public-key", given, PublicKey::parse)?, given.into()))
}

impl Flags {
    fn trusted(&self) -> Result<Trust, String> {
        let hash = self.expect.as_deref().map(str::parse).transpose();
        Ok(Trust {
            final_hash: hash.map_err(|error| format!("--expect: {error}"))?,
            evidence: self.evidence.as_deref().map(|path| load("--evidence", path, Evidence::parse)).transpose()?,
            secret_key: None,
            public_keys: self.public_key.iter().map(|given| public_key(given)).collect::<Result<_, String>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<ViewerArgs, ArgsError> {
        ViewerArgs::parse(line.split(' '), &[ViewerOption::new("follow", "NAME", "")])
    }

    #[test]
    fn flags_take_what_people_type() {
        let args = parse("v a.reel --at 90s --speed 2X --size 800x600 --follow bot").unwrap();
        assert_eq!(
            (args.speed, args.size, args.option("follow")),
            (Some(2.0), Some(UVec2::new(800, 600)), Some("bot"))
        );
    }

    #[test]
    fn a_public_key_may_be_given_as_its_text() {
        let key = bevy_tickreel::player::SecretKey::generate().unwrap().public_key();
        let args = parse(&format!("v --public-key {}", key.to_file_text().trim())).unwrap();
        assert_eq!(args.trusted.public_keys, [(key, PathBuf::new())]);
    }

    #[test]
    fn the_hosts_flags_are_left_to_the_host() {
        let args = parse("v --replay-dir demos --replay-keep-days=3 --replay-enabled a.reel --paused").unwrap();
        assert_eq!((args.file, args.paused), (Some("a.reel".into()), true));
        let own = ViewerArgs::parse(["v", "--replay-mode", "ghost"], &[ViewerOption::new("replay-mode", "MODE", "")]);
        assert_eq!(own.unwrap().option("replay-mode"), Some("ghost"));
    }

    #[test]
    fn a_games_flag_takes_the_place_of_one_for_saving() {
        let args = ViewerArgs::parse(["v", "--video", "low"], &[ViewerOption::new("video", "QUALITY", "")]).unwrap();
        assert!(args.option("video") == Some("low") && args.output.is_none());
    }

    #[test]
    fn the_builder_sets_what_the_flags_do() {
        let (key, hash) = (bevy_tickreel::player::SecretKey::generate().unwrap().public_key(), "ab".repeat(32));
        let flags = "a.reel --one-file --at 1:30 --speed 2 --paused --hide-ui --size 800x200";
        let parsed = parse(&format!("v {flags} --expect {hash} --public-key {}", key.to_file_text().trim())).unwrap();
        let built = ViewerArgs::default()
            .with_file("a.reel")
            .with_one_file(true)
            .with_start("1:30".parse().unwrap())
            .with_speed(2.0)
            .with_paused(true)
            .with_ui_hidden(true)
            .with_size(UVec2::new(800, 0))
            .with_final_hash(hash.parse().unwrap())
            .with_public_key(key);
        assert_eq!(format!("{built:?}"), format!("{parsed:?}"));
    }

    #[test]
    fn a_games_own_client_flag_wins() {
        let built = ViewerArgs::default().with_client("c.reel");
        assert_eq!(format!("{:?}", parse("v --client c.reel").unwrap()), format!("{built:?}"));
        let line = ["v", "--client", "7", "--client-recording", "c.reel"];
        let args = ViewerArgs::parse(line, &[ViewerOption::new("client", "ID", "")]).unwrap();
        assert_eq!((args.option("client"), &args.client), (Some("7"), &built.client));
    }

    #[test]
    fn bad_flags_are_named() {
        for (line, cause) in [
            ("v --speed 9", "0.25 to 8"),
            ("v --speed NaN", "0.25 to 8"),
            ("v a.reel --screenshot a.reel", ".png"),
            ("v --screenshot a.png", "FILE"),
            ("v a.reel --to 5", "--frames"),
            ("v a.reel --video a.reel", ".mp4"),
            ("v --video a.mp4", "FILE"),
            ("v a.reel --video a.mp4 --frames a", "cannot be used with"),
            ("v --expect abcd", "shortened"),
            ("v --public-key no-such-file", "--public-key: cannot read"),
            ("v --public-key tickreel-public-key:abcd", "public key"),
            ("v --evidence no-such-file", "--evidence: cannot read"),
        ] {
            let error = parse(line).unwrap_err().to_string();
            assert!(error.contains(cause), "{line}: {error}");
        }
    }
}
