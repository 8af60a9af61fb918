//! `info --json`

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::{Serialize, Serializer, ser::SerializeSeq};
use tickreel_player::{ChannelFilter, Demo, Digest, Entry, ErrorKind, Participant, PublicKey, RecordingId, SealReason};

use super::{Contents, start_time, utc};
use crate::json;

/// Of a demo that ends inside its header every field is still there, null or empty.
#[derive(Serialize)]
struct Info<'a> {
    recording_id: Option<RecordingId>,
    game: Option<&'a str>,
    map: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maps: Option<&'a [String]>,
    build: Option<&'a str>,
    server: Option<&'a str>,
    tick_rate: Option<serde_json::Number>,
    start_time: Option<String>,
    players: &'a [Participant],
    metadata: &'a BTreeMap<String, String>,
    signer: Option<PublicKey>,
    #[serde(flatten)]
    extent: json::Extent,
    duration_seconds: f64,
    unfinished: bool,
    seal_reason: Option<&'static str>,
    final_hash: Option<Digest>,
    damage: Option<json::Damage>,
    keyframe_ticks: Vec<u64>,
    gaps: Vec<json::Gap>,
    withheld: Vec<json::Withheld>,
    channels: Vec<Channel<'a>>,
    marks: Marks<'a>,
    #[serde(flatten)]
    files: Option<json::Files>,
}

#[derive(Serialize)]
struct Channel<'a> {
    name: &'a str,
    encoding: &'static str,
    schema: Option<&'a str>,
    audience: &'a str,
    records: u64,
    bytes: u64,
}

struct Marks<'a>(Option<&'a Demo>, &'a Contents);

pub fn write(out: &mut impl Write, demo: Option<&Demo>, contents: &Contents) -> io::Result<()> {
    let header = demo.map(Demo::header);
    let no_metadata = BTreeMap::new();
    let channels = contents.channels.iter().map(|(channel, usage)| Channel {
        name: channel.name(),
        encoding: channel.encoding().name(),
        schema: channel.schema(),
        audience: channel.audience().label(),
        records: usage.records,
        bytes: usage.bytes,
    });
    let info = Info {
        recording_id: header.map(|header| header.recording_id()),
        game: header.map(|header| header.game()),
        map: contents.maps.first().map(String::as_str).or(header.map(|header| header.map())),
        maps: (contents.maps.len() > 1).then_some(&contents.maps),
        build: header.map(|header| header.build()),
        server: header.map(|header| header.server()),
        tick_rate: header.and_then(|header| match header.tick_rate().ratio() {
            (whole, 1) => Some(whole.into()),
            _ => serde_json::Number::from_f64(header.tick_rate().as_hz()),
        }),
        start_time: demo.map(|demo| format!("{:.3}", utc(start_time(demo)))),
        players: header.map_or(&[], |header| header.players()),
        metadata: header.map_or(&no_metadata, |header| header.metadata()),
        signer: header.and_then(|header| header.signer()),
        extent: demo.and_then(Demo::ticks).into(),
        duration_seconds: demo.map_or(0.0, |demo| demo.duration().as_secs_f64()),
        unfinished: demo.is_none_or(|demo| demo.final_hash().is_none() && demo.damage().is_none()),
        seal_reason: demo.and_then(Demo::seal_reason).map(SealReason::name),
        final_hash: demo.and_then(Demo::final_hash),
        damage: contents.error.as_ref().filter(|error| error.kind() == ErrorKind::Damaged).map(Into::into),
        keyframe_ticks: demo.into_iter().flat_map(Demo::keyframe_ticks).collect(),
        gaps: json::list(&demo.map(Demo::gaps).unwrap_or_default()),
        withheld: json::list(&demo.map(Demo::withheld).unwrap_or_default()),
        channels: channels.collect(),
        marks: Marks(demo, contents),
        files: demo.and_then(json::Files::of),
    };
    json::write_line(out, &info)
}

impl Serialize for Marks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(demo, contents) = self;
        let Some(demo) = demo.filter(|_| contents.mark_count > contents.first_marks.len() as u64) else {
            return serializer.collect_seq(contents.first_marks.iter().map(json::Mark::from));
        };
        let mut list = serializer.serialize_seq(None)?;
        for entry in demo.read().channels(ChannelFilter::only([""; 0])) {
            match entry {
                Ok(Entry::Mark(mark)) => list.serialize_element(&json::Mark::from(&mark))?,
                // An error that the first reading met is reported after the output.
                Err(error) if contents.error.is_none() => return Err(serde::ser::Error::custom(error)),
                _ => {}
            }
        }
        list.end()
    }
}
