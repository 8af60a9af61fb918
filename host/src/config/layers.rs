//! Merges the sources of settings: the game's defaults, a file, the environment and flags.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use tickreel_recorder::SecretKey;

use super::{
    Config, Origin, Setting, file, flags, kubernetes,
    table::{Key, SPECS, holds_secret, nearest, plain},
};
use crate::{Error, ErrorKind};

const VARIABLE_PREFIX: &str = "TICKREEL_";
/// The name under which a variable or a flag gives the config file's path.
const CONFIG: &str = "config";

/// A setting as one layer gives it, not yet checked.
#[derive(Clone)]
pub(super) struct RawSetting {
    pub name: String,
    pub value: Option<OsString>,
    pub origin: Origin,
}

/// The sources of a [`Config`]. They rank in a fixed order, whichever is named first.
///
/// ```
/// # use tickreel_host::Config;
/// let layers = Config::layers().set("keyframe_seconds", "3").optional_file("replay.toml");
/// let config = layers.env([("TICKREEL_DIR", "demos")]).args(["--port", "1", "--replay-dir", "reels"]).load()?;
/// assert_eq!(config.dir().to_str(), Some("reels"));
/// # Ok::<(), tickreel_host::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ConfigLayers {
    game: Vec<RawSetting>,
    /// The config file, and whether it must exist.
    file: Option<(PathBuf, bool)>,
    variables: Vec<RawSetting>,
    flags: Vec<RawSetting>,
    /// `None` reads the key file only if recording is enabled.
    reads_key: Option<bool>,
}

impl ConfigLayers {
    /// Gives a setting a default of the game's own, which the operator's layers override.
    pub fn set(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.game.push(RawSetting { name: name.into(), value: Some(value.into()), origin: Origin::Game });
        self
    }

    /// Reads this TOML file, unless `--replay-config` names another. Relative paths in it count from its folder.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some((path.into(), true)), ..self }
    }

    /// Reads this TOML file if it exists, unless `--replay-config` or `TICKREEL_CONFIG` names another.
    pub fn optional_file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some((path.into(), false)), ..self }
    }

    /// Takes those of these variables whose names start with `TICKREEL_`. An empty one counts as not set. Those
    /// that Kubernetes makes for a Service, such as `TICKREEL_SERVICE_HOST`, are passed over.
    pub fn env(mut self, variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        for (variable, value) in variables {
            let (variable, value) = (variable.into().to_string_lossy().into_owned(), value.into());
            if let Some(name) =
                variable.to_ascii_uppercase().strip_prefix(VARIABLE_PREFIX).filter(|_| !value.is_empty())
                && !kubernetes::is_service_variable(name, &value)
            {
                self.variables.push(RawSetting {
                    name: name.into(),
                    value: Some(value),
                    origin: Origin::Environment(variable),
                });
            }
        }
        self
    }

    /// Takes the `--replay-*` flags among these arguments, and passes over the rest.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let given = |(flag, value): flags::Flag| RawSetting {
            name: flag[flags::PREFIX.len()..].into(),
            value,
            origin: Origin::Flag(flag),
        };
        self.flags.extend(flags::split(args.into_iter().map(Into::into)).0.into_iter().map(given));
        self
    }

    /// Takes this process's own environment and arguments.
    pub fn process(self) -> Self {
        self.env(env::vars_os()).args(env::args_os().skip(1))
    }

    /// Says whether [`load`](Self::load) reads the key file. By default it does so if recording is enabled.
    ///
    /// A tool that signs nothing passes `false`, and then works for users who may not read the key. A tool that writes
    /// to the ledger passes `true`, and then signs even while recording is off.
    pub fn read_key(self, reads_key: bool) -> Self {
        Self { reads_key: Some(reads_key), ..self }
    }

    /// Reads the config file and the key file, and checks every value. The error names the setting and its layer.
    pub fn load(mut self) -> Result<Config, Error> {
        let from_file = self.read_file()?;
        let mut config = Config::default();
        for given in [self.game, from_file, self.variables, self.flags].concat() {
            let setting = given.check()?;
            let slot = &mut config.settings[setting.key as usize];
            if matches!((&slot.origin, &setting.origin), (Origin::File(..), Origin::File(..))) {
                return Err(given.error(format_args!("{} is set twice", setting.name())));
            }
            *slot = setting;
        }
        if self.reads_key.unwrap_or(config.is_enabled()) {
            config.key = read_key(&config)?;
        }
        Ok(config)
    }

    fn read_file(&mut self) -> Result<Vec<RawSetting>, Error> {
        let take_last = |layer: &mut Vec<RawSetting>| layer.extract_if(.., |given| plain(&given.name) == CONFIG).last();
        let variable = take_last(&mut self.variables).filter(|_| !matches!(self.file, Some((_, true))));
        let file = match take_last(&mut self.flags).or(variable) {
            Some(given) => {
                Some((given.value.clone().ok_or_else(|| given.error("it needs a file's path"))?.into(), true))
            }
            None => self.file.take(),
        };
        let Some((path, required)) = file else { return Ok(Vec::new()) };
        match file::read_small(&path) {
            Ok(bytes) => file::parse(&path, &bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !required => Ok(Vec::new()),
            Err(error) => {
                let text = path.to_string_lossy();
                let message = format!("cannot read the config file {}: {error}", shown(&text, usize::MAX));
                let error = Error::new(ErrorKind::Config, message).with_source(error);
                Err(if holds_secret(&text) { error } else { error.with_path(&path) })
            }
        }
    }
}

/// The key in the setting `key_file`; `None` if that names no file.
fn read_key(config: &Config) -> Result<Option<SecretKey>, Error> {
    let path = config.path(Key::Secret);
    if path.as_os_str().is_empty() {
        return Ok(None);
    }
    let origin = &config.settings[Key::Secret as usize].origin;
    let failed = |cause: String| {
        Error::new(ErrorKind::Config, format_args!("{origin}: key_file {}: {cause}", path.display())).with_path(path)
    };
    let bytes =
        file::read_small(path).map_err(|error| failed(format!("cannot read it: {error}")).with_source(error))?;
    SecretKey::parse(bytes).map(Some).map_err(|error| failed(error.to_string()).with_source(error))
}

impl std::fmt::Debug for ConfigLayers {
    // Values are not checked yet, and one may be a secret in the wrong place.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ConfigLayers").finish_non_exhaustive()
    }
}

impl RawSetting {
    fn error(&self, cause: impl std::fmt::Display) -> Error {
        let error = Error::new(ErrorKind::Config, format_args!("{}: {cause}", self.origin));
        if let Origin::File(path, _) = &self.origin { error.with_path(path) } else { error }
    }

    fn check(&self) -> Result<Setting, Error> {
        let Some(key) = Key::named(&self.name) else {
            let names = SPECS.iter().map(|spec| spec.name);
            let names_file = matches!(self.origin, Origin::Environment(_) | Origin::Flag(_));
            let near = nearest(&self.name, names.chain(names_file.then_some(CONFIG)));
            let near = match self.origin {
                Origin::Environment(_) => format!("{VARIABLE_PREFIX}{}", near.to_ascii_uppercase()),
                Origin::Flag(_) => flags::flag_for(near),
                _ => near.into(),
            };
            let name = shown(&plain(&self.name), 64);
            return Err(self.error(format_args!("there is no setting {name}; the nearest is {near}")));
        };
        let spec = key.spec();
        let given =
            self.value.as_ref().ok_or_else(|| self.error(format_args!("{} needs a single value", spec.name)))?;
        let base = if let Origin::File(path, _) = &self.origin { path.parent() } else { None };
        let value = spec.read(given, base.unwrap_or(Path::new(""))).map_err(|wanted| {
            self.error(format_args!("{} is {}, and must be {wanted}", spec.name, shown(&given.to_string_lossy(), 64)))
        })?;
        Ok(Setting { key, value, origin: self.origin.clone() })
    }
}

/// Quotes what the operator wrote for an error message: shortened, and hidden if it may be a secret key.
fn shown(text: &str, chars_max: usize) -> String {
    if holds_secret(text) {
        return "(not shown, as it looks like a secret key)".into();
    }
    format!("\"{}\"", text.chars().take(chars_max).collect::<String>())
}
