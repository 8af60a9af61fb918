//! Reads a config file, and a key file.

use std::path::Path;

pub(super) use tickreel_files::read_small;
use tickreel_text::paste;
use toml::de::{DeTable, DeValue};

use super::{Origin, layers::RawSetting};
use crate::{Error, ErrorKind};

/// The settings in a TOML file, in the file's order. No error repeats the file's text, since the operator may have
/// named a key file by mistake. For that reason the TOML parser's error, which holds the text, is not kept as a source.
pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<RawSetting>, Error> {
    let invalid = |message: String| Error::new(ErrorKind::Config, message).with_path(path);
    let text = tickreel_text::decode(bytes)
        .map_err(|error| invalid(format!("file {}: {error}", path.display())).with_source(error))?;
    let origin = |at: usize| Origin::File(path.into(), 1 + text.bytes().take(at).filter(|byte| *byte == b'\n').count());
    let table = DeTable::parse(&text).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        let line = text.get(..at).and_then(|before| text.lines().nth(before.matches('\n').count())).unwrap_or_default();
        let hint = paste::trouble(line).or(line.contains('\\').then_some("put a Windows path in single quotes"));
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        invalid(format!("{}: it is not TOML: {}{hint}", origin(at), error.message()))
    })?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    let mut all = Vec::new();
    for (name, value) in entries {
        let (origin, name) = (origin(name.span().start), name.get_ref().to_string());
        let value = match value.get_ref() {
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Integer(number) => {
                i128::from_str_radix(number.as_str(), number.radix()).ok().map(|number| number.to_string())
            }
            DeValue::Float(number) => Some(number.as_str().into()),
            DeValue::Boolean(flag) => Some(flag.to_string()),
            DeValue::Table(_) => return Err(invalid(format!("{origin}: settings stand at the top, in no [table]"))),
            _ => None,
        };
        all.push(RawSetting { name, value: value.map(Into::into), origin });
    }
    Ok(all)
}
