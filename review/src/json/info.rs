//! The object of `info --json`.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer, ser::SerializeSeq};
use tickreel_player::{ChannelFilter, Demo, Entry, ErrorKind, Participant, PublicKey};

use crate::{Contents, Ending, json};

/// The object for a demo. One that ends inside its header is `None`, and gets every field as null or empty.
pub fn info<'a>(read: Option<(&'a Demo, &'a Contents)>) -> impl Serialize {
    static NO_METADATA: BTreeMap<String, String> = BTreeMap::new();
    let (demo, contents) = read.unzip();
    let header = demo.map(Demo::header);
    let summary = contents.map(|contents| &contents.summary);
    let error = contents.and_then(|contents| contents.error.as_ref());
    let channels = contents.into_iter().flat_map(channels);
    Info {
        facts: json::facts(summary),
        build: header.map(|header| header.build()),
        server: header.map(|header| header.server()),
        tick_rate: header.and_then(|header| match header.tick_rate().ratio() {
            (whole, 1) => Some(whole.into()),
            _ => serde_json::Number::from_f64(header.tick_rate().as_hz()),
        }),
        players: summary.map_or(&[], |summary| &summary.players),
        metadata: header.map_or(&NO_METADATA, |header| header.metadata()),
        signer: header.and_then(|header| header.signer()),
        unfinished: summary.is_none_or(|summary| summary.ending == Ending::Unfinished),
        damage: error.filter(|error| error.kind() == ErrorKind::Damaged).map(Into::into),
        keyframe_ticks: demo.into_iter().flat_map(Demo::keyframe_ticks).collect(),
        gaps: json::list(&demo.map(Demo::gaps).unwrap_or_default()),
        withheld: json::list(&demo.map(Demo::withheld).unwrap_or_default()),
        channels: channels.collect(),
        other_channels: contents
            .map(|contents| contents.other_channels)
            .filter(|usage| usage.records > 0)
            .map(|usage| OtherChannels { records: usage.records, bytes: usage.bytes }),
        marks: Marks(read),
        later_part: demo.and_then(Demo::later_part).map(Into::into),
        files: demo.and_then(|demo| json::Files::if_several(demo.parts(), demo.strays())),
    }
}

#[derive(Serialize)]
struct Info<'a, F> {
    #[serde(flatten)]
    facts: F,
    build: Option<&'a str>,
    server: Option<&'a str>,
    tick_rate: Option<serde_json::Number>,
    players: &'a [Participant],
    metadata: &'a BTreeMap<String, String>,
    signer: Option<PublicKey>,
    unfinished: bool,
    damage: Option<json::Damage>,
    keyframe_ticks: Vec<u64>,
    gaps: Vec<json::Gap>,
    withheld: Vec<json::Withheld>,
    channels: Vec<Channel<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_channels: Option<OtherChannels>,
    marks: Marks<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    later_part: Option<json::LaterPart>,
    #[serde(flatten)]
    files: Option<json::Files>,
}

#[derive(Serialize)]
struct OtherChannels {
    records: u64,
    bytes: u64,
}

/// A channel, and how much it holds.
#[derive(Serialize)]
pub struct Channel<'a> {
    name: &'a str,
    encoding: &'static str,
    schema: Option<&'a str>,
    audience: &'a str,
    records: u64,
    bytes: u64,
}

/// The channels as `info --json` lists them, largest first.
pub fn channels(contents: &Contents) -> impl Iterator<Item = Channel<'_>> {
    contents.channels.iter().map(|(channel, usage)| Channel {
        name: channel.name(),
        encoding: channel.encoding().name(),
        schema: channel.schema(),
        audience: channel.audience().label(),
        records: usage.records,
        bytes: usage.bytes,
    })
}

/// All marks of a demo. If there are more than [`Contents`] keeps, the demo is read again as they are written.
struct Marks<'a>(Option<(&'a Demo, &'a Contents)>);

impl Serialize for Marks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some((demo, contents)) = self.0.filter(|(_, all)| all.mark_count > all.first_marks.len() as u64) else {
            let kept = self.0.iter().flat_map(|(_, contents)| &contents.first_marks);
            return serializer.collect_seq(kept.map(json::Mark::from));
        };
        let mut list = serializer.serialize_seq(None)?;
        for entry in demo.read().channels(ChannelFilter::only([""; 0])) {
            match entry {
                Ok(Entry::Mark(mark)) => list.serialize_element(&json::Mark::from(&mark))?,
                // An error that the first reading met is in `contents`, and the caller reports it after the output.
                Err(error) if contents.error.is_none() => return Err(serde::ser::Error::custom(error)),
                _ => {}
            }
        }
        list.end()
    }
}
