//! The golden files, and how their expectations are spelt.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tickreel_player::{ChannelSpec, Demo, Mark};

/// Where one of format version 1 lies.
pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/v1").join(name)
}

/// Tick, kind, audience, channel, encoding, schema, and the payload in hex or, if it is over 32 bytes, its SHA-256.
pub fn record_line(tick: u64, kind: &str, channel: &ChannelSpec, payload: &[u8]) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let payload = if payload.len() > 32 { format!("sha256:{}", hex(&Sha256::digest(payload))) } else { hex(payload) };
    let (encoding, schema) = (channel.encoding().name(), channel.schema().unwrap_or("-"));
    format!("{tick}\t{kind}\t{}\t{}\t{encoding}\t{schema}\t{payload}", channel.audience().label(), channel.name())
}

/// Tick, `mark`, audience, kind, label and subject.
pub fn mark_line(tick: u64, mark: &Mark) -> String {
    format!(
        "{tick}\tmark\t{}\t{}\t{}\t{}",
        mark.audience().label(),
        mark.kind(),
        mark.label(),
        mark.subject().unwrap_or("-")
    )
}

/// What a demo says of itself.
pub fn facts(demo: &Demo) -> Value {
    let (header, ticks) = (demo.header(), |ticks: RangeInclusive<u64>| [*ticks.start(), *ticks.end()]);
    let players: Vec<_> = header.players().iter().map(|player| [player.id(), player.name()]).collect();
    json!({
        "header": [header.game(), header.map(), header.build(), header.server(), header.tick_rate().ratio(), players, header.metadata()],
        "final_hash": demo.parts()[0].final_hash(),
        "seal_reasons": Vec::from_iter(demo.parts().iter().map(|part| part.seal_reason().map(|reason| reason.name()))),
        "ticks": demo.ticks().map(ticks),
        "public_marks": Vec::from_iter(demo.marks().map(|mark| mark_line(mark.tick(), mark))),
        "gaps": Vec::from_iter(demo.gaps().iter().map(|gap| (ticks(gap.ticks()), gap.cause().name(), gap.records()))),
        "withheld": Vec::from_iter(demo.withheld().iter().map(|part| (ticks(part.ticks()), part.audience().map(ToString::to_string)))),
    })
}
