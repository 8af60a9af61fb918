//! Key and evidence files, read within a bound and without ever repeating a secret.

use std::{ffi::OsString, fmt::Display, path::Path};

use regex::Regex;
use tickreel_files as files;

use crate::failure::Failure;

/// Reads the file that `flag` names, which may be a pipe, and parses it.
pub fn read<T, E: Display>(flag: &str, path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T, E>) -> Result<T, Failure> {
    if crate::url::is_url(path) {
        return Err(Failure::usage(format_args!("{flag} takes a file, and no URL: save a copy of it first")));
    }
    let bytes = files::read_small(path).map_err(|error| {
        // What names no file may be the key's digits.
        let path = hide_digits(&path.to_string_lossy());
        Failure::usage(format_args!("{flag} {path}: cannot read this file: {error}"))
    })?;
    parse(bytes)
        .map_err(|error| Failure::usage(format_args!("{flag} {}: {}", path.display(), hide_digits(&error.to_string()))))
}

/// Fails if an argument holds the content of a secret key's file, or a password.
pub fn refuse_pasted_secret(args: &[OsString]) -> Result<(), Failure> {
    let is_secret = |arg: &OsString| {
        let arg = arg.to_string_lossy().to_ascii_lowercase();
        // The prefix alone is a fair thing to search a demo for.
        let mut after_prefix = arg.split("tickreel-secret-key:").skip(1);
        after_prefix.any(|rest| rest.trim_start().bytes().take_while(u8::is_ascii_hexdigit).count() >= 8)
    };
    let has_password = |arg: &OsString| {
        let arg = arg.to_string_lossy().to_ascii_lowercase();
        let rest = ["http://", "https://", "s3://"].iter().find_map(|scheme| arg.strip_prefix(scheme));
        rest.and_then(|rest| rest.split('/').next()?.split_once('@')).is_some_and(|(user, _)| user.contains(':'))
    };
    if let Some(number) = args.iter().position(has_password) {
        return Err(Failure::usage(format_args!(
            "argument {number} is a URL with a password, which other users and the shell's history can see; \
             use --token-file or the AWS variables"
        )));
    }
    match args.iter().position(is_secret) {
        Some(number) => Err(Failure::usage(format_args!(
            "argument {number} holds a secret key, which other users and the shell's history can see; \
             give --key the path of its file"
        ))),
        None => Ok(()),
    }
}

fn hide_digits(text: &str) -> String {
    Regex::new("[0-9A-Fa-f]{48,}").expect("the pattern is valid").replace_all(text, "(digits not shown)").into_owned()
}
