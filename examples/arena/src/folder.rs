//! Where the command's files go. Nothing is ever overwritten.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use arena::Error;

/// Makes the chosen folder, or else the next numbered one.
pub fn prepare(chosen: Option<PathBuf>) -> Result<PathBuf, Error> {
    let parent = chosen.as_deref().unwrap_or(Path::new("demos"));
    fs::create_dir_all(parent).map_err(at(parent))?;
    let mut entries = fs::read_dir(parent).map_err(at(parent))?;
    if chosen.is_some() {
        return match entries.next() {
            None => Ok(parent.into()),
            Some(_) => Err(format!("{} is not empty; give --out a new folder", parent.display()).into()),
        };
    }
    let numbers = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    let mut number = u64::from(numbers.max().unwrap_or(0));
    loop {
        number += 1;
        let folder = parent.join(format!("{number:03}"));
        match fs::create_dir(&folder) {
            // Another run has just taken it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map_err(at(&folder)).map(|()| folder),
        }
    }
}

pub fn write_new(path: &Path, text: &str) -> Result<(), Error> {
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(at(path))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(at(path))
}

/// Puts the path into an error.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Error + use<> {
    let path = path.display().to_string();
    move |error| format!("{path}: {error}").into()
}
