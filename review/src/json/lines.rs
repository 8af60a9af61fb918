//! Writes a demo as JSON Lines, which `tickreel record` reads back to the same bytes.

use std::io::{self, Write};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Serialize;
use serde_json::value::RawValue;
use tickreel_player::{Audience, Encoding, Entry, Record, limits};
use tickreel_text::json;

/// A multiple of three, so that only a payload's last piece is padded.
const BASE64_PIECE_BYTES: usize = 3 << 14;

/// Writes the entries of one demo, a line each.
#[derive(Debug)]
pub struct LineWriter {
    /// The demo's first tick, if a `tick` line is to preserve it.
    first_tick: Option<u64>,
    /// The tick that `record` would be on after the lines so far.
    reached: Option<u64>,
    on_terminal: bool,
    base64: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Typed<'a> {
    Tick {
        tick: u64,
    },
    Mark(super::Mark<'a>),
    Gap(super::Gap),
    /// A withheld stretch is written as a gap with a cause of its own. Programs that were written before it had a line
    /// know gaps, so they keep working and show the hole too.
    #[serde(rename = "gap")]
    Withheld {
        #[serde(flatten)]
        gap: super::Gap,
        /// Null if everything is withheld.
        audience: Option<&'a str>,
    },
}

impl LineWriter {
    /// With `first_tick`, the lines preserve where the demo starts even if nothing is recorded on that tick.
    ///
    /// Escaping a `json` payload for a terminal keeps its value but not its bytes, so it is done only `on_terminal`.
    pub fn new(first_tick: Option<u64>, on_terminal: bool) -> Self {
        Self { first_tick, reached: None, on_terminal, base64: String::new() }
    }

    /// Writes an entry's line.
    pub fn entry(&mut self, out: &mut impl Write, entry: &Entry) -> io::Result<()> {
        match entry {
            Entry::Record(record) => {
                self.reach(out, Some(record.tick()))?;
                self.record(out, record)
            }
            Entry::Mark(mark) => {
                self.reach(out, Some(mark.tick()))?;
                json::write_line(out, &Typed::Mark(mark.into()))
            }
            Entry::Gap(gap) => {
                self.reach(out, None)?;
                json::write_line(out, &Typed::Gap(gap.into()))
            }
            Entry::Withheld(withheld) => {
                // What was cut off before the demo's first tick comes before that tick's line.
                if self.first_tick < Some(*withheld.ticks().start()) {
                    self.reach(out, None)?;
                }
                let gap = super::Gap { ticks: withheld.ticks().into(), records_lost: None, cause: "withheld" };
                json::write_line(out, &Typed::Withheld { gap, audience: withheld.audience().map(Audience::label) })
            }
            _ => Ok(()),
        }
    }

    /// Writes a `tick` line for the end of the demo, unless the last entry was on that tick.
    pub fn finish(&mut self, out: &mut impl Write, last_tick: Option<u64>) -> io::Result<()> {
        self.reach(out, None)?;
        let Some(tick) = last_tick.filter(|last| self.reached < Some(*last)) else { return Ok(()) };
        self.reached = Some(tick);
        json::write_line(out, &Typed::Tick { tick })
    }

    /// Moves on to `tick`. Before the first entry it writes a `tick` line for the start of the demo, unless that is `tick`.
    fn reach(&mut self, out: &mut impl Write, tick: Option<u64>) -> io::Result<()> {
        let first = self.first_tick.filter(|_| self.reached.is_none());
        self.reached = tick.or(self.reached).or(first);
        first.filter(|_| first != tick).map_or(Ok(()), |tick| json::write_line(out, &Typed::Tick { tick }))
    }

    fn record(&mut self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let channel = record.channel();
        out.write_all(br#"{"tick":"#)?;
        json::write(out, &record.tick())?;
        string_field(out, "channel", channel.name())?;
        self.payload(out, record)?;
        if let Some(schema) = channel.schema() {
            string_field(out, "schema", schema)?;
        }
        if record.is_keyframe() {
            out.write_all(br#","keyframe":true"#)?;
        }
        if record.is_reset() {
            out.write_all(br#","reset":true"#)?;
        }
        if !channel.audience().is_public() {
            string_field(out, "audience", channel.audience().label())?;
        }
        if let Some(decoded) = record.msgpack_as_json().or_else(|| record.positions_as_json()) {
            out.write_all(br#","decoded":"#)?;
            json::write_escaped(out, &decoded)?;
        }
        out.write_all(b"}\n")
    }

    fn payload(&mut self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let encoding = record.channel().encoding();
        // Escapes can make text six times as long, which for a larger keyframe would pass the line limit.
        let as_text =
            matches!(encoding, Encoding::Text | Encoding::Json) && record.payload().len() <= limits::RECORD_BYTES;
        match (encoding, as_text.then(|| record.text()).flatten()) {
            (Encoding::Text, Some(text)) => string_field(out, "text", text),
            (Encoding::Json, Some(text)) if survives_as_json(text) => {
                out.write_all(br#","json":"#)?;
                if self.on_terminal { json::write_escaped(out, text) } else { out.write_all(text.as_bytes()) }
            }
            _ => {
                out.write_all(br#","base64":""#)?;
                for piece in record.payload().chunks(BASE64_PIECE_BYTES) {
                    self.base64.clear();
                    STANDARD.encode_string(piece, &mut self.base64);
                    out.write_all(self.base64.as_bytes())?;
                }
                out.write_all(b"\"")?;
                if encoding == Encoding::Bytes { Ok(()) } else { string_field(out, "encoding", encoding.name()) }
            }
        }
    }
}

fn string_field(out: &mut impl Write, name: &str, value: &str) -> io::Result<()> {
    [",\"", name, "\":"].iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
    json::write(out, value)
}

/// Whether a line can hold `text` as a JSON value, and reading the line gives back exactly the same bytes.
fn survives_as_json(text: &str) -> bool {
    !text.contains('\n')
        && !text.contains('\r')
        && serde_json::from_str::<&RawValue>(text).is_ok_and(|value| value.get().len() == text.len())
}
