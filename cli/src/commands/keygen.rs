//! `tickreel keygen`

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use tickreel_files::NewFile;
use tickreel_recorder::SecretKey;

use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// Where the secret key goes; its public half goes to FILE.pub
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let secret_path = &args.file;
    let mut public_path = secret_path.clone();
    public_path.as_mut_os_string().push(".pub");
    let key = SecretKey::generate().map_err(|error| Failure::usage(format_args!("cannot make a key: {error}")))?;

    let secret = filled(
        NewFile::create_private(secret_path).map_err(Failure::at(secret_path))?,
        secret_path,
        &key.to_file_text(),
    )?;
    let public = filled(
        NewFile::create(&public_path).map_err(Failure::at(&public_path))?,
        &public_path,
        &key.public_key().to_file_text(),
    )?;
    output::commit(secret, secret_path)?;
    // The secret was made a moment ago and has signed nothing, so it can go again.
    public.commit().map_err(Failure::at(&public_path)).inspect_err(|_| _ = fs::remove_file(secret_path))?;

    let mut lines = Vec::new();
    field(&mut lines, "Secret key", [format!("{} (keep it private; for record --key)", secret_path.display())]);
    let public_file = format!("{} (share it; for verify --public-key)", public_path.display());
    field(&mut lines, "Public key", [public_file, key.public_key().to_string()]);
    console::print_lines(&lines).map(|()| Exit::Success)
}

fn filled(mut file: NewFile, path: &Path, text: &str) -> Result<NewFile, Failure> {
    let written = file.write_all(text.as_bytes()).and_then(|()| file.flush());
    written.map(|()| file).map_err(|error| Failure::file(path, format_args!("cannot write it: {error}")))
}
