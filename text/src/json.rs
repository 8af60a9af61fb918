//! JSON output that is safe to print on a terminal.
//!
//! JSON lets a string hold some control characters that a terminal would obey. Here they are written as `\u` escapes,
//! which leaves the value the same.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::acts_on_terminal;

/// Writes a value on one line, without a line break.
pub fn write(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Escaping))?)
}

/// Writes a value on one line, followed by a line break.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write(out, value)?;
    out.write_all(b"\n")
}

/// Writes text that is JSON already, escaping the characters that a terminal would obey.
pub fn write_escaped(out: &mut (impl Write + ?Sized), json: &str) -> io::Result<()> {
    // Characters below a space need nothing: inside a string JSON has escaped them, and outside one they are layout.
    let needs_escape = |c: char| c > ' ' && acts_on_terminal(c);
    let bytes = json.as_bytes();
    let mut written = 0;
    if !json.is_ascii() || bytes.contains(&0x7f) {
        for (at, c) in json.char_indices().filter(|(_, c)| needs_escape(*c)) {
            out.write_all(&bytes[written..at])?;
            write!(out, "\\u{:04x}", u32::from(c))?;
            written = at + c.len_utf8();
        }
    }
    out.write_all(&bytes[written..])
}

/// Returns what [`write_escaped`] writes.
pub fn escaped(json: &str) -> String {
    let mut bytes = Vec::with_capacity(json.len());
    write_escaped(&mut bytes, json).expect("writing to memory cannot fail");
    String::from_utf8(bytes).expect("the text is only split between characters")
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        write_escaped(out, fragment)
    }
}
