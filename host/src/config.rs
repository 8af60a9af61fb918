//! The settings in force, and where each came from.

mod file;
mod flags;
mod kubernetes;
mod layers;
mod table;

use std::{
    ffi::OsString,
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use tickreel_recorder::{Fsync, RecorderBuilder, SecretKey};

pub(crate) use self::table::Key;
use self::table::SPECS;
pub use self::{layers::ConfigLayers, table::SettingValue};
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
    /// The environment variable with this name.
    Environment(String),
    /// The command-line flag with this name.
    Flag(String),
    /// The program itself, over every layer, as with [`Config::with_dir`].
    Override,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Game => f.write_str("the game's default"),
            Self::File(path, line) => write!(f, "file {}, line {line}", path.display()),
            Self::Environment(name) => write!(f, "environment variable {name}"),
            Self::Flag(name) => write!(f, "flag {name}"),
            Self::Override => f.write_str("set by the program"),
        }
    }
}

/// One setting, with the value that is in force.
#[derive(Clone, Debug)]
pub struct Setting {
    key: Key,
    value: SettingValue,
    origin: Origin,
}

impl Setting {
    /// The setting's name in a config file, such as `ring_seconds`.
    pub fn name(&self) -> &'static str {
        self.key.spec().name
    }

    /// The setting's value, written as in a config file.
    pub fn value(&self) -> String {
        self.value.to_string()
    }

    /// The setting's value with its type.
    pub fn typed_value(&self) -> &SettingValue {
        &self.value
    }

    /// The flag that gives the setting on a command line, such as `--replay-ring-seconds`.
    pub fn flag(&self) -> String {
        flags::flag_for(self.name())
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
    /// One for each [`Key`], in that order.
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

    /// Starts from the defaults, for a caller who chooses which layers to read.
    pub fn layers() -> ConfigLayers {
        ConfigLayers::default()
    }

    /// A config with recording turned off: for a server that should run on although its settings are wrong.
    pub fn off() -> Self {
        let mut config = Self::default();
        config.settings[Key::Enabled as usize] =
            Setting { key: Key::Enabled, value: SettingValue::Flag(false), origin: Origin::Game };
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

    /// The setting with this name, such as `ring_seconds`, in any letter case and with hyphens or underscores.
    pub fn setting(&self, name: &str) -> Option<&Setting> {
        Key::named(name).map(|key| &self.settings[key as usize])
    }

    /// Replaces the setting `dir`, whichever layer gave it: for a tool that is told which folder to work on.
    #[must_use]
    pub fn with_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        let value = SettingValue::Path(dir.into());
        self.settings[Key::Dir as usize] = Setting { key: Key::Dir, value, origin: Origin::Override };
        self
    }

    /// Whether anything is recorded.
    pub fn is_enabled(&self) -> bool {
        self.flag(Key::Enabled)
    }

    /// The folder that holds `matches`, `clips` and `evidence`.
    pub fn dir(&self) -> &Path {
        self.path(Key::Dir)
    }

    /// The limit on the encoder's queue, and on each file's queue: the setting `queue_mib`.
    pub fn queue_bytes(&self) -> usize {
        self.mebibytes(Key::QueueMib) as usize
    }

    /// The limit on a record's size: the setting `record_kib`.
    #[doc(hidden)]
    pub fn record_bytes_max(&self) -> usize {
        (self.number(Key::RecordKib) * KIB) as usize
    }

    /// The server's name in file names and in its ledger's name.
    pub(crate) fn server(&self) -> &str {
        self.text(Key::Server)
    }

    pub(crate) fn secret_key(&self) -> Option<&SecretKey> {
        self.key.as_ref()
    }

    pub(crate) fn flag(&self, key: Key) -> bool {
        matches!(self.settings[key as usize].value, SettingValue::Flag(true))
    }

    /// A numeric setting in its own unit; 0 if the setting is off.
    pub(crate) fn number(&self, key: Key) -> f64 {
        if let SettingValue::Number(number) = self.settings[key as usize].value { number } else { 0.0 }
    }

    pub(crate) fn seconds(&self, key: Key) -> Duration {
        Duration::from_secs_f64(self.number(key))
    }

    pub(crate) fn mebibytes(&self, key: Key) -> u64 {
        (self.number(key) * MIB) as u64
    }

    /// A time limit whose unit is so many `seconds`; `None` if the limit is off.
    pub(crate) fn time_limit(&self, key: Key, seconds: f64) -> Option<Duration> {
        Some(Duration::from_secs_f64(self.number(key) * seconds)).filter(|limit| !limit.is_zero())
    }

    fn text(&self, key: Key) -> &str {
        if let SettingValue::Text(text) = &self.settings[key as usize].value { text } else { "" }
    }

    fn path(&self, key: Key) -> &Path {
        if let SettingValue::Path(path) = &self.settings[key as usize].value { path } else { Path::new("") }
    }

    /// Gives `builder` the settings that concern the recorder.
    pub(crate) fn apply(&self, builder: RecorderBuilder) -> RecorderBuilder {
        let bytes = |key: Key, unit: f64| (self.number(key) * unit) as usize;
        // Retention cannot delete the part that is being written, so a part is kept to an eighth of the budget.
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
            .record_bytes_max(self.record_bytes_max())
            .keyframe_bytes_max(bytes(Key::KeyframeMib, MIB))
            .queue_bytes(self.queue_bytes())
            .file_bytes_max(Some(part_bytes))
            .file_time_max(self.time_limit(Key::PartMinutes, 60.0));
        match &self.key {
            Some(key) => builder.key(key.clone()),
            None => builder,
        }
    }
}
