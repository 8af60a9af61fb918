//! The host's settings, for the commands that take them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Serialize, Serializer};
use tickreel_host::{Config, ConfigLayers, Folder, Origin, Setting, SettingValue};
use tickreel_player::printable;
use tickreel_text::json;

use crate::{console, failure::Failure};

pub const HELP: &str = "Any setting can be given in the config file (budget_mib = 500), as a variable \
(TICKREEL_BUDGET_MIB=500) or as a flag\n(--replay-budget-mib 500); the later of these wins. `tickreel config` lists them.";

#[derive(clap::Args)]
pub struct SettingsArgs {
    /// Read settings from this TOML file [default: $TICKREEL_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// Whether a command needs the server's key. One that signs nothing then works for users who may not read the key.
#[derive(PartialEq, Eq)]
pub enum Key {
    Needed,
    Unused,
}

impl SettingsArgs {
    pub fn load(&self) -> Result<Config, Failure> {
        self.layers().load().map_err(Failure::usage)
    }

    /// Loads the settings, and reads the key only if it is needed.
    pub fn load_with(&self, key: Key) -> Result<Config, Failure> {
        self.layers().read_key(key == Key::Needed).load().map_err(Failure::usage)
    }

    /// Loads the settings, with `dir` in place of the configured folder if it is given. The folder must exist.
    pub fn open(&self, dir: Option<&Path>, key: Key) -> Result<(Config, Folder), Failure> {
        let mut config = self.load_with(key)?;
        if let Some(dir) = dir {
            config = config.with_dir(dir);
        }
        let folder = Folder::new(&config);
        let cause = match fs::read_dir(folder.path()) {
            Ok(mut entries) => {
                // Without a warning, a nightly job that names the parent or a subfolder by mistake would succeed for
                // ever.
                if entries.next().is_some() && !folder.path().join("matches").is_dir() {
                    console::warn(format_args!(
                        "{}: it has no `matches`, so it is no host's folder",
                        folder.path().display()
                    ));
                }
                return Ok((config, folder));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => "there is no such folder".into(),
            Err(error) => format!("cannot list it: {error}"),
        };
        let origin = config.setting("dir").filter(|_| dir.is_none()).map(|dir| format!(" (dir: {})", dir.origin()));
        Err(Failure::file(folder.path(), cause + &origin.unwrap_or_default()))
    }

    fn layers(&self) -> ConfigLayers {
        let layers = Config::layers().process();
        match &self.config {
            Some(file) => layers.file(file),
            None => layers,
        }
    }
}

/// Lines of TOML, each with its origin as a comment, and safe for a terminal.
pub fn as_toml(settings: &[&Setting]) -> Vec<String> {
    let line = |setting: &&Setting| {
        let assignment = format!("{} = {}", setting.name(), json::escaped(&setting.value()));
        format!("{assignment:<28} # {}", printable(&setting.origin().to_string()))
    };
    settings.iter().map(line).collect()
}

/// Serialises settings as an object with a member for each.
pub struct AsJson<'a>(pub &'a [&'a Setting]);

#[derive(Serialize)]
struct Member<'a> {
    value: &'a SettingValue,
    layer: &'static str,
    origin: String,
}

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|setting| {
            let layer = match setting.origin() {
                Origin::File(..) => "file",
                Origin::Environment(_) => "environment",
                Origin::Flag(_) => "flag",
                _ => "default",
            };
            (setting.name(), Member { value: setting.typed_value(), layer, origin: setting.origin().to_string() })
        }))
    }
}
