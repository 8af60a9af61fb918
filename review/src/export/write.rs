//! Writes an export.

use std::io::{self, Seek, Write};

use tickreel_player::PartSource;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// Writes a zip of flat, stored entries. Demos are compressed already, and stored ones can be read in place.
pub struct ExportWriter<W: Write + Seek>(ZipWriter<W>);

impl<W: Write + Seek> ExportWriter<W> {
    /// Starts a zip in `output`.
    pub fn new(output: W) -> Self {
        Self(ZipWriter::new(output).set_auto_large_file())
    }

    /// Starts the entry for the part with this number, and returns where to write it. Its name tells nothing of the
    /// server or the case.
    pub fn part(&mut self, number: u32) -> io::Result<impl Write> {
        self.file(&PartSource::new("match.reel", Vec::new()).path_of_part(number).to_string_lossy())
    }

    /// Starts the entry with this name, and returns where to write it.
    pub fn file(&mut self, name: &str) -> io::Result<impl Write + use<'_, W>> {
        self.0.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        Ok(&mut self.0)
    }

    /// Ends the zip, and gives the output back.
    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.finish()?)
    }
}
