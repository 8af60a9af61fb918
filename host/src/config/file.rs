//! Reads a config file, and a key file.

use std::path::Path;

pub(super) use tickreel_files::read_small;

use super::{Origin, layers::RawSetting};
use crate::{Error, ErrorKind, toml_text};

/// The settings in a TOML file, in the file's order.
pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<RawSetting>, Error> {
    let invalid = |message: String| Error::new(ErrorKind::Config, message).with_path(path);
    let text = tickreel_text::decode(bytes)
        .map_err(|error| invalid(format!("file {}: {error}", path.display())).with_source(error))?;
    let origin = |line: usize| Origin::File(path.into(), line);
    let table = toml_text::parse(&text).map_err(|(line, cause)| invalid(format!("{}: {cause}", origin(line))))?;
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    let mut all = Vec::new();
    for (name, value) in entries {
        let (origin, name) = (origin(toml_text::line_at(&text, name.span().start)), name.get_ref().to_string());
        if value.get_ref().is_table() {
            return Err(invalid(format!("{origin}: settings stand at the top, in no [table]")));
        }
        all.push(RawSetting { name, value: toml_text::scalar(value.get_ref()).map(Into::into), origin });
    }
    Ok(all)
}
