//! Expands `*` and `?` in path arguments, which cmd and PowerShell leave to the program.
//!
//! No file name on Windows can hold either character, so quoting makes no difference. Other arguments, such as a
//! search, a reason or a URL, are never expanded.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Component, Path, PathBuf},
};

use clap::{Arg, ArgMatches, Command, ValueHint, builder::ValueParser};
use regex::Regex;

use crate::{failure::Failure, url};

const WILDCARDS: [char; 2] = ['*', '?'];
/// Separates an argument from its index while the parser finds out what it is. No real argument holds this character.
const TAG: char = '\0';

/// The arguments, with each pattern for a path replaced by its matches.
pub fn expand(command: &Command, mut args: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let tag = |(index, arg): (usize, &OsString)| match arg.to_str() {
        Some(text) if text.contains(WILDCARDS) => format!("{text}{TAG}{index}").into(),
        _ => arg.clone(),
    };
    let tagged: Vec<OsString> = args.iter().enumerate().map(tag).collect();
    if tagged == args {
        return Ok(args);
    }
    // Errors are left to the real parse. There may be none by then, as when `diff *.reel` finds its two demos.
    let Ok(parsed) = taking_any_values(command.clone()).try_get_matches_from(tagged) else { return Ok(args) };
    let mut patterns = patterns_in(command, &parsed);
    // From the last to the first, so that the indices stay true.
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.index));
    for pattern in patterns {
        let expanded = pattern.expand(&args[pattern.index].to_string_lossy())?;
        args.splice(pattern.index..=pattern.index, expanded);
    }
    Ok(args)
}

/// A path argument that has a wildcard.
struct Pattern<'a> {
    text: &'a str,
    /// Its place on the command line.
    index: usize,
    arg: &'a Arg,
}

impl Pattern<'_> {
    /// What takes the place of `given`, which is the pattern with at most a `--flag=` in front.
    fn expand(&self, given: &str) -> Result<Vec<OsString>, Failure> {
        let found = matches(Path::new(self.text));
        match (self.arg.get_long(), &found[..]) {
            (None, []) => Err(Failure::file(Path::new(self.text), "no file matches this pattern")),
            (None, _) => Ok(found.into_iter().map(PathBuf::into_os_string).collect()),
            // The flag's own error knows whether it may repeat the value, which could be a pasted token.
            (Some(_), []) => Ok(vec![given.into()]),
            (Some(_), [path]) => {
                let mut flag = OsString::from(given.strip_suffix(self.text).unwrap_or_default());
                flag.push(path);
                Ok(vec![flag])
            }
            (Some(flag), _) => {
                Err(Failure::usage(format_args!("--{flag} takes one path, and {} matches {}", self.text, found.len())))
            }
        }
    }
}

/// The command without its checks of values, which the tags would fail.
fn taking_any_values(command: Command) -> Command {
    let loosen =
        |arg: Arg| if arg.get_action().takes_values() { arg.value_parser(ValueParser::os_string()) } else { arg };
    command.ignore_errors(true).mut_args(loosen).mut_subcommands(taking_any_values)
}

fn patterns_in<'a>(command: &'a Command, parsed: &'a ArgMatches) -> Vec<Pattern<'a>> {
    let mut patterns = Vec::new();
    // The parser gives this hint to every argument whose type is a path.
    for arg in command.get_arguments().filter(|arg| arg.get_value_hint() == ValueHint::AnyPath) {
        let values = parsed.get_raw(arg.get_id().as_str()).into_iter().flatten();
        for (text, index) in values.filter_map(|value| value.to_str()?.split_once(TAG)) {
            let path = Path::new(text);
            let is_pattern = !url::is_url(path) && path.components().any(|step| wild_name(step).is_some());
            if is_pattern && let Ok(index) = index.parse() {
                patterns.push(Pattern { text, index, arg });
            }
        }
    }
    if let Some((name, parsed)) = parsed.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        patterns.extend(patterns_in(subcommand, parsed));
    }
    patterns
}

/// The step's name if it has a wildcard. The `?` of a prefix such as `\\?\C:` is none.
fn wild_name(step: Component<'_>) -> Option<&str> {
    let Component::Normal(name) = step else { return None };
    name.to_str().filter(|name| name.contains(WILDCARDS))
}

/// The paths that match, sorted. As in a Unix shell, a wildcard does not match the dot that starts a hidden name.
fn matches(pattern: &Path) -> Vec<PathBuf> {
    // What comes before the first wildcard stays as it was typed.
    let is_plain = |start: &&Path| start.components().all(|step| wild_name(step).is_none());
    let start = pattern.ancestors().find(is_plain).unwrap_or(Path::new(""));
    let mut found = vec![start.to_path_buf()];
    for step in pattern.components().skip(start.components().count()) {
        let names =
            |folder: &Path| wild_name(step).map_or_else(|| vec![step.as_os_str().into()], |it| names(folder, it));
        let inside = |folder: &PathBuf| names(folder).iter().map(|name| tickreel_files::join(folder, name)).collect();
        found = found.iter().flat_map::<Vec<_>, _>(inside).collect();
    }
    found.retain(|path| path.symlink_metadata().is_ok());
    found.sort();
    // A file's name must not pass for a flag.
    let is_like_flag = |path: &Path| path.as_os_str().as_encoded_bytes().starts_with(b"-");
    found.into_iter().map(|path| if is_like_flag(&path) { tickreel_files::join(".", path) } else { path }).collect()
}

/// The names in a folder that match, in any letter case.
fn names(folder: &Path, pattern: &str) -> Vec<OsString> {
    let expression = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    let Ok(expression) = Regex::new(&format!("(?is)^{expression}$")) else { return Vec::new() };
    let is_match = |name: &OsStr| {
        let name = name.to_string_lossy();
        expression.is_match(&name) && (pattern.starts_with('.') || !name.starts_with('.'))
    };
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().map_while(Result::ok);
    entries.map(|entry| entry.file_name()).filter(|name| is_match(name)).collect()
}
