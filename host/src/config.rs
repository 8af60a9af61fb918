//! The settings in force, and where each came from.

mod file;
mod flags;
mod layers;
mod table;

use std::{
    ffi::OsString,
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use tickreel_recorder::{Fsync, RecorderBuilder, SecretKey};

pub use self::layers::ConfigLayers;
pub(crate) use self::table::Key;
use self::table::{SPECS, Value};
use crate::{
    Error,
    units::{KIB, MIB},
};

/// Where a setting's value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// tickreel's default.
    Default,
    /// The game's own default, from [`ConfigLayers::set`].
    Game,
    /// A config file, and the line in it.
    File(PathBuf, usize),
    /// This environment variable.
    Environment(String),
    /// This flag.
    Flag(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Game => f.write_str("the game's default"),
            Self::File(path, line) => write!(f, "file {}, line {line}", path.display()),
            Self::Environment(name) => write!(f, "environment variable {name}"),
            Self::Flag(name) => write!(f, "flag {name}"),
        }
    }
}

/// One setting as it is in force.
#[derive(Clone, Debug)]
pub struct Setting {
    key: Key,
    value: Value,
    origin: Origin,
}

impl Setting {
    /// Its name in a config file, such as `ring_seconds`.
    pub fn name(&self) -> &'static str {
        self.key.spec().name
    }

    /// Its value, written as in a config file.
    pub fn value(&self) -> String {
        self.value.to_string()
    }

    /// Where the value came from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }
}

/// A host's settings, checked. Later layers win: defaults, a TOML file, `TICKREEL_*` variables, `--replay-*` flags.
///
/// The project's `docs/operating.md` lists every setting.
#[derive(Clone, Debug)]
pub struct Config {
    /// In the order of [`Key`].
    settings: Vec<Setting>,
    key: Option<SecretKey>,
}

impl Default for Config {
    /// The defaults alone.
    fn default() -> Self {
        let setting =
            |spec: &table::Spec| Setting { key: spec.key, value: spec.default_value(), origin: Origin::Default };
        Self { settings: SPECS.iter().map(setting).collect(), key: None }
    }
}

impl Config {
    /// Reads this process's environment and arguments, and the file that `TICKREEL_CONFIG` or `--replay-config` names.
    pub fn load() -> Result<Self, Error> {
        Self::layers().process().load()
    }

    /// Begins with the defaults, to choose the layers oneself.
    pub fn layers() -> ConfigLayers {
        ConfigLayers::default()
    }

    /// Recording turned off: for a server that should run on although its settings are wrong.
    pub fn off() -> Self {
        let mut config = Self::default();
        config.settings[Key::Enabled as usize] =
            Setting { key: Key::Enabled, value: Value::Flag(false), origin: Origin::Game };
        config
    }

    /// `args` without the `--replay-*` flags and their values, for the game's own parser.
    pub fn other_args(args: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
        flags::split(args.into_iter().map(Into::into)).1
    }

    /// Every setting, in the order of the manual.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Whether anything is recorded.
    pub fn is_enabled(&self) -> bool {
        self.flag(Key::Enabled)
    }

    /// The folder that holds `matches`, `clips` and `evidence`.
    pub fn dir(&self) -> &Path {
        self.path(Key::Dir)
    }

    pub(crate) fn secret_key(&self) -> Option<&SecretKey> {
        self.key.as_ref()
    }

    pub(crate) fn server(&self) -> &str {
        self.text(Key::Server)
    }

    pub(crate) fn flag(&self, key: Key) -> bool {
        matches!(self.settings[key as usize].value, Value::Flag(true))
    }

    /// 0 for one that is off.
    pub(crate) fn number(&self, key: Key) -> f64 {
        if let Value::Number(number) = self.settings[key as usize].value { number } else { 0.0 }
    }

    pub(crate) fn seconds(&self, key: Key) -> Duration {
        Duration::from_secs_f64(self.number(key))
    }

    pub(crate) fn mebibytes(&self, key: Key) -> u64 {
        (self.number(key) * MIB) as u64
    }

    /// A time that is given in units of `seconds`, unless it is off.
    pub(crate) fn time_limit(&self, key: Key, seconds: f64) -> Option<Duration> {
        Some(Duration::from_secs_f64(self.number(key) * seconds)).filter(|limit| !limit.is_zero())
    }

    fn text(&self, key: Key) -> &str {
        if let Value::Text(text) = &self.settings[key as usize].value { text } else { "" }
    }

    fn path(&self, key: Key) -> &Path {
        if let Value::Path(path) = &self.settings[key as usize].value { path } else { Path::new("") }
    }

    /// Passes on what concerns the recorder.
    pub(crate) fn apply(&self, builder: RecorderBuilder) -> RecorderBuilder {
        let bytes = |key: Key, unit: f64| (self.number(key) * unit) as usize;
        // Only sealed parts can be deleted, so one must never be most of the budget.
        let part_bytes = self.mebibytes(Key::PartMib).min(self.mebibytes(Key::BudgetMib) / 8);
        let builder = builder
            .chunk_time(self.seconds(Key::ChunkSeconds))
            .chunk_bytes(bytes(Key::ChunkKib, KIB))
            .keyframe_interval(self.seconds(Key::KeyframeSeconds))
            .compression(Some(self.number(Key::Compression) as i32).filter(|level| *level > 0))
            .fsync(match self.text(Key::Fsync) {
                "chunk" => Fsync::Chunk,
                "seal" => Fsync::Seal,
                _ => Fsync::Segment,
            })
            .ring_time(self.seconds(Key::RingSeconds))
            .ring_bytes(bytes(Key::RingMib, MIB))
            .record_bytes_max(bytes(Key::RecordKib, KIB))
            .keyframe_bytes_max(bytes(Key::KeyframeMib, MIB))
            .queue_bytes(bytes(Key::QueueMib, MIB))
            .file_bytes_max(Some(part_bytes))
            .file_time_max(self.time_limit(Key::PartMinutes, 60.0));
        self.key.clone().into_iter().fold(builder, RecorderBuilder::key)
    }
}
