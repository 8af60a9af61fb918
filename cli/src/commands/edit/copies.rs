//! Writes the copies of a match's parts: as one zip, or as files that are named as parts.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use tickreel_files::NewFile;
use tickreel_player::{Edited, PartCopy, PartSource};
use tickreel_review::export::{EVIDENCE_NAME, ExportWriter};

use crate::{failure::Failure, open::Given, other_parts, output};

/// What was written.
pub struct Copies {
    /// The files, in order.
    pub paths: Vec<PathBuf>,
    /// What they hold together.
    pub edited: Edited,
}

/// Writes all the copies or none. There must be at least one.
pub fn write(given: &Given, parts: &[PartCopy], out: &Path) -> Result<Copies, Failure> {
    let is_zip = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    if is_zip { write_zip(given, parts, out) } else { write_files(given, parts, out) }
}

fn write_zip(given: &Given, parts: &[PartCopy], out: &Path) -> Result<Copies, Failure> {
    let mut file = output::copy_of(given.file.path(), out)?;
    let written = fill_zip(given, parts, &mut file);
    let edited = written.map_err(|error| match error.downcast() {
        Ok(error) => failure(given, &file, out, &error),
        Err(error) => Failure::file(out, format_args!("cannot write it: {error}")),
    })?;
    // Evidence names the accused, so a zip with it stays as private as its source.
    if edited.kept_audiences().next().is_none() && given.claim.is_none() {
        file.make_public();
    }
    output::commit(file, out).map(|()| Copies { paths: vec![out.into()], edited })
}

/// The player's errors come wrapped in I/O errors.
fn fill_zip(given: &Given, parts: &[PartCopy], file: &mut NewFile) -> io::Result<Edited> {
    let mut zip = ExportWriter::new(file);
    let mut all = Vec::new();
    for part in parts {
        all.push(part.write(zip.part(part.number())?).map_err(io::Error::other)?);
    }
    if let Some(claim) = &given.claim {
        zip.file(EVIDENCE_NAME)?.write_all(claim.to_json().as_bytes())?;
    }
    zip.finish().map(|_| together(all))
}

/// The first copy is `out`, and the others are named as the parts that follow it.
fn write_files(given: &Given, parts: &[PartCopy], out: &Path) -> Result<Copies, Failure> {
    let first = PartSource::file(out);
    let later = (1..parts.len() as u32).map(|nth| first.path_of_part(first.number().saturating_add(nth)));
    let paths: Vec<PathBuf> = [out.into()].into_iter().chain(later).collect();
    let is_one_of_several = given.parts.len() > 1 || other_parts::exist(given.file.path());
    let mut files = Vec::new();
    let mut all = Vec::new();
    for (part, path) in parts.iter().zip(&paths) {
        // A script that runs the command on each part in turn asks for the later parts' copies more than once.
        if is_one_of_several && let Some(edited) = written_already(part, path) {
            all.push(edited);
            continue;
        }
        let mut file = output::copy_of(given.file.path(), path)?;
        let edited = part.write(&mut file).map_err(|error| failure(given, &file, path, &error))?;
        if edited.kept_audiences().next().is_none() {
            file.make_public();
        }
        all.push(edited);
        files.push((file, path));
    }
    commit_all(files).map(|()| Copies { paths, edited: together(all) })
}

/// Names the first file last, so that whoever finds it finds the rest too. After a failure, no file keeps its name.
fn commit_all(files: Vec<(NewFile, &PathBuf)>) -> Result<(), Failure> {
    let mut committed = Vec::new();
    for (file, path) in files.into_iter().rev() {
        if let Err(failure) = output::commit(file, path) {
            for path in committed {
                let _ = fs::remove_file(path);
            }
            return Err(failure);
        }
        committed.push(path);
    }
    Ok(())
}

/// What the copy holds, if the file at `path` is that very copy.
fn written_already(part: &PartCopy, path: &Path) -> Option<Edited> {
    let file = path.is_file().then(|| File::open(path).ok())??;
    let mut comparison = Comparison(BufReader::new(file));
    let edited = part.write(&mut comparison).ok()?;
    matches!(comparison.0.read(&mut [0]), Ok(0)).then_some(edited)
}

/// A writer that fails unless it is given the next bytes of a file.
struct Comparison(BufReader<File>);

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut found = vec![0; bytes.len()];
        self.0.read_exact(&mut found)?;
        if found == bytes { Ok(bytes.len()) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn together(parts: Vec<Edited>) -> Edited {
    parts.into_iter().reduce(Edited::followed_by).expect("an edit has at least one part")
}

/// Blames the copy at `path` if writing to it has failed, and otherwise the demo.
fn failure(given: &Given, copy: &NewFile, path: &Path, error: &tickreel_player::Error) -> Failure {
    if copy.write_failed() { Failure::file(path, error) } else { Failure::demo(given.file.path(), error) }
}
