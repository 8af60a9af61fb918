//! Every setting: its name, its default and the values that it takes.

use std::{
    ffi::OsStr,
    fmt,
    path::{Path, PathBuf},
};

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Enabled,
    Dir,
    Server,
    Secret,
    RecordMatches,
    RecordEmpty,
    PartMib,
    PartMinutes,
    BudgetMib,
    KeepDays,
    MinFreeMib,
    HoldPercent,
    RingSeconds,
    RingMib,
    ClipSeconds,
    PostRollSeconds,
    ChunkSeconds,
    ChunkKib,
    KeyframeSeconds,
    Compression,
    Fsync,
    RecordKib,
    KeyframeMib,
    QueueMib,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Flag,
    /// A number from the first bound to the second.
    Number(f64, f64),
    /// A number within these bounds, or `off`, which 0 also means.
    Limit(f64, f64),
    /// A whole number within these bounds, or `off`.
    Level(f64, f64),
    Choice(&'static [&'static str]),
    Name,
    Path,
    /// A path, or an empty value for none.
    OptionalPath,
}

pub(super) struct Spec {
    pub key: Key,
    pub name: &'static str,
    default: &'static str,
    pub kind: Kind,
}

const fn spec(key: Key, name: &'static str, default: &'static str, kind: Kind) -> Spec {
    Spec { key, name, default, kind }
}

/// A pebibyte.
const MIB_MAX: f64 = (1 << 30) as f64;
const SERVER_BYTES_MAX: usize = 32;

/// One for each [`Key`], in that order.
pub(super) const SPECS: [Spec; 24] = [
    spec(Key::Enabled, "enabled", "true", Kind::Flag),
    spec(Key::Dir, "dir", "replays", Kind::Path),
    spec(Key::Server, "server", "main", Kind::Name),
    spec(Key::Secret, "key_file", "", Kind::OptionalPath),
    spec(Key::RecordMatches, "record_matches", "true", Kind::Flag),
    spec(Key::RecordEmpty, "record_empty", "false", Kind::Flag),
    spec(Key::PartMib, "part_mib", "512", Kind::Number(0.02, MIB_MAX)),
    spec(Key::PartMinutes, "part_minutes", "60", Kind::Limit(0.01, 525_600.0)),
    spec(Key::BudgetMib, "budget_mib", "10240", Kind::Number(0.125, MIB_MAX)),
    spec(Key::KeepDays, "keep_days", "off", Kind::Limit(0.001, 36_500.0)),
    spec(Key::MinFreeMib, "min_free_mib", "256", Kind::Number(0.0, MIB_MAX)),
    spec(Key::HoldPercent, "hold_percent", "50", Kind::Number(1.0, 100.0)),
    spec(Key::RingSeconds, "ring_seconds", "60", Kind::Number(0.0, 86_400.0)),
    spec(Key::RingMib, "ring_mib", "32", Kind::Number(0.0, 2048.0)),
    spec(Key::ClipSeconds, "clip_seconds", "30", Kind::Number(0.0, 86_400.0)),
    spec(Key::PostRollSeconds, "post_roll_seconds", "5", Kind::Number(0.0, 600.0)),
    spec(Key::ChunkSeconds, "chunk_seconds", "1", Kind::Number(0.01, 60.0)),
    spec(Key::ChunkKib, "chunk_kib", "256", Kind::Number(1.0, 8192.0)),
    spec(Key::KeyframeSeconds, "keyframe_seconds", "10", Kind::Number(0.1, 86_400.0)),
    spec(Key::Compression, "compression", "3", Kind::Level(1.0, 19.0)),
    spec(Key::Fsync, "fsync", "segment", Kind::Choice(&["chunk", "segment", "seal"])),
    spec(Key::RecordKib, "record_kib", "1024", Kind::Number(1.0, 16_384.0)),
    spec(Key::KeyframeMib, "keyframe_mib", "64", Kind::Number(0.01, 64.0)),
    spec(Key::QueueMib, "queue_mib", "16", Kind::Number(0.01, 2048.0)),
];

/// The value of a [`Setting`](crate::Setting). It prints as in a config file, and serialises as a plain boolean, number
/// or string.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SettingValue {
    /// `true` or `false`.
    Flag(bool),
    /// A number, in the unit that the setting's name ends in.
    Number(f64),
    /// A limit or a level that is turned off.
    Off,
    /// A name, or one of a few choices.
    Text(String),
    /// A path, which is empty if an optional one is not set.
    Path(PathBuf),
}

impl Serialize for SettingValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Flag(flag) => flag.serialize(serializer),
            // As 512 and not 512.0. No setting is negative.
            Self::Number(number) if number.fract() == 0.0 => (*number as u64).serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Off => "off".serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Path(path) => path.to_string_lossy().serialize(serializer),
        }
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            // TOML writes booleans and strings as JSON does.
            _ => serde_json::to_value(self).map_err(|_| fmt::Error)?.fmt(f),
        }
    }
}

impl Key {
    pub(super) fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    /// The setting with this name, in any letter case and with hyphens or underscores.
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = plain(name);
        SPECS.iter().find(|spec| spec.name == name).map(|spec| spec.key)
    }
}

/// A setting's name as the table spells it: in lower case and with underscores.
pub(super) fn plain(name: &str) -> String {
    name.to_ascii_lowercase().replace('-', "_")
}

/// The one of `names` that is most like `name`.
pub(super) fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> &'a str {
    let name: String = plain(name).chars().take(64).collect();
    let likeness = |known: &&str| {
        strsim::jaro_winkler(&name, known)
            + strsim::sorensen_dice(&name, known)
            + strsim::normalized_levenshtein(&name, known)
    };
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

pub(super) fn read_flag(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    }
}

impl Spec {
    pub fn default_value(&self) -> SettingValue {
        self.read(self.default.as_ref(), Path::new("")).expect("a test reads every default")
    }

    /// Parses `given`. The error completes "must be ...". A relative path counts from `base`.
    pub fn read(&self, given: &OsStr, base: &Path) -> Result<SettingValue, String> {
        let text = given.to_string_lossy();
        // A value from a file with Windows line ends, or from a careless copy, brings white space along.
        let text = text.trim();
        match self.kind {
            Kind::Flag => read_flag(text).map(SettingValue::Flag).ok_or_else(|| "true or false".into()),
            Kind::Number(least, most) => read_number(text, least, most, ""),
            Kind::Limit(..) | Kind::Level(..)
                if read_flag(text) == Some(false) || text.eq_ignore_ascii_case("none") =>
            {
                Ok(SettingValue::Off)
            }
            Kind::Level(least, most) if text.parse().is_ok_and(|level: f64| level.fract() != 0.0) => {
                Err(format!("a whole number from {least} to {most}, or off"))
            }
            Kind::Limit(least, most) | Kind::Level(least, most) => read_number(text, least, most, ", or off"),
            Kind::Choice(choices) => match choices.iter().find(|choice| text.eq_ignore_ascii_case(choice)) {
                Some(choice) => Ok(SettingValue::Text((*choice).into())),
                None => {
                    Err(format!("one of {}; the nearest is {}", choices.join(", "), nearest(text, choices.to_vec())))
                }
            },
            Kind::Name => {
                let fits = (1..=SERVER_BYTES_MAX).contains(&text.len())
                    && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                let name = fits.then(|| SettingValue::Text(text.to_ascii_lowercase()));
                name.ok_or_else(|| format!("1 to {SERVER_BYTES_MAX} letters from a to z, digits and hyphens"))
            }
            Kind::OptionalPath if text.is_empty() => Ok(SettingValue::Path(PathBuf::new())),
            Kind::Path | Kind::OptionalPath if holds_secret(text) => Err("a path, and never the key itself".into()),
            Kind::Path | Kind::OptionalPath if text.is_empty() || text.contains(char::is_control) => {
                Err("a path without control characters; in TOML, put a Windows path in single quotes".into())
            }
            Kind::Path | Kind::OptionalPath => {
                Ok(SettingValue::Path(base.join(given.to_str().map_or(given, |_| text.as_ref()))))
            }
        }
    }
}

fn read_number(text: &str, least: f64, most: f64, or_else: &str) -> Result<SettingValue, String> {
    match text.parse::<f64>() {
        Ok(number) if (least..=most).contains(&number) => Ok(SettingValue::Number(number.abs())),
        Ok(number) if !number.is_nan() => {
            Err(format!("from {least} to {most}{or_else}; the nearest is {}", number.clamp(least, most)))
        }
        _ => Err(format!("a number from {least} to {most}{or_else}, without a unit")),
    }
}

/// Whether `text` could be a secret key that was pasted in the wrong place.
pub(super) fn holds_secret(text: &str) -> bool {
    let is_digits = text.chars().all(|c| c.is_ascii_hexdigit() || c.is_whitespace()) && text.len() >= 48;
    is_digits || text.to_ascii_lowercase().contains("tickreel-secret-key:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_finds_its_own_spec_and_its_default_is_valid() {
        for spec in &SPECS {
            assert_eq!((spec.key.spec().name, Key::named(spec.name)), (spec.name, Some(spec.key)));
            assert!(spec.read(spec.default.as_ref(), Path::new("")).is_ok(), "{}", spec.name);
        }
    }
}
