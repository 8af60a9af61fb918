//! Writes the loop as a clip: a redacted excerpt that still verifies.

use std::{
    collections::BTreeSet,
    io::{self, Seek, Write},
    ops::RangeInclusive,
};

use bevy_tickreel::player::{
    Audience, ChannelFilter, Demo, Edit, Edited, Error, ErrorKind, Evidence, PartCopy, Timecode,
};
use tickreel_review::{export::ExportWriter, words};

use super::{place::Place, private::Private, saving::Saved};
use crate::{job::Worker, text::sentence};

type ClipWorker = Worker<Result<Saved, String>>;

pub(super) struct Clip {
    pub demo: Demo,
    pub ticks: RangeInclusive<u64>,
    pub kept: BTreeSet<Audience>,
    /// Evidence that the clip is to match. It is not copied, since it names the accused.
    pub evidence: Option<Evidence>,
    pub place: Place,
}

impl Clip {
    pub async fn save(&self, worker: &ClipWorker) -> Result<Saved, String> {
        let mut edit = Edit::new().cut(self.ticks.clone()).redact();
        for audience in &self.kept {
            edit = edit.keep(audience.label());
        }
        if let Some(evidence) = &self.evidence {
            edit = edit.for_evidence(evidence);
        }
        let parts = edit.parts(&self.demo).map_err(|error| error.to_string())?;
        let private = Private::scan(&self.demo, &self.ticks, &ChannelFilter::all(), worker).await;

        // A source that is not ready fails the copy with that error, and `step` starts it again.
        let attempt = || {
            // Several parts go into one zip, so that none is forgotten when the clip is shared.
            let mut started = match self.place.create(if parts.len() == 1 { "reel" } else { "zip" }) {
                Ok(started) => started,
                Err(cause) => return Ok(Err(cause)),
            };
            match write(&parts, &mut started.file, worker) {
                Ok(edited) => Ok(Ok((started, edited))),
                Err(error) if started.file.write_failed() => Ok(Err(started.blame(&error))),
                Err(error) => match error.downcast::<Error>() {
                    Ok(error) if error.kind() == ErrorKind::NotReady => Err(error),
                    Ok(error) => Ok(Err(error.to_string())),
                    Err(error) => Ok(Err(error.to_string())),
                },
            }
        };
        let (started, edited) = worker.step(attempt).await.ok_or("cancelled")?.map_err(|error| error.to_string())??;
        let mut saved = started.commit(edited.kept_audiences().next().is_some())?;
        saved.facts.extend(self.facts(&edited, parts.len()));
        saved.cautions.extend(self.cautions(&edited, &private, &parts));
        Ok(saved)
    }

    fn facts(&self, edited: &Edited, parts: usize) -> Vec<String> {
        let mut facts = Vec::new();
        if let Some(held) = edited.ticks() {
            let [from, to] = [held.start(), held.end()].map(|tick| Timecode::new(self.demo.time_of(*tick)));
            let is_wider = held.start() < self.ticks.start() || held.end() > self.ticks.end();
            let why = if is_wider { ", since a clip starts on a keyframe and ends with a segment" } else { "" };
            facts.push(format!("It holds {from} to {to} ({}){why}.", words::ticks(held)));
        }
        if let Some(removed) = words::audiences(edited.removed_audiences()) {
            facts.push(format!("It leaves out {removed}."));
        }
        if parts > 1 {
            facts.push(format!("The zip has {parts} parts of the match, and opens like a demo."));
        }
        facts
    }

    fn cautions(&self, edited: &Edited, private: &Private, parts: &[PartCopy]) -> Vec<String> {
        let mut cautions = Vec::new();
        if let Some(kept) = words::audiences(edited.kept_audiences()) {
            cautions.push(format!("It still holds {kept}, which anyone who has the clip can read."));
        }
        cautions.extend(private.loss(&self.kept));
        if !edited.has_start() {
            cautions.push("The demo has no keyframe to start the clip on, so a game may lack its state there.".into());
        }
        if edited.holds_earlier_keyframe() {
            cautions.push(sentence(words::EARLIER_KEYFRAME));
        }
        let last_part = self.demo.parts().last().map(|part| part.number());
        let has_last_part = last_part.is_none() || last_part == parts.last().map(PartCopy::number);
        if has_last_part && self.demo.final_hash().is_none() {
            let unsealed = "The match has no seal yet, so the clip verifies as unfinished and has no final hash.";
            cautions.push(unsealed.into());
        }
        if parts.len() < self.demo.parts().len() && self.evidence.is_none() {
            let advice = "To match evidence that reaches into those, drop it on the window and save again.";
            cautions.push(format!("The match's other parts are not in it. {advice}"));
        }
        cautions
    }
}

/// The player's errors come wrapped in I/O errors.
fn write(parts: &[PartCopy], mut file: impl Write + Seek, worker: &ClipWorker) -> io::Result<Edited> {
    let copy =
        |part: &PartCopy, output: &mut dyn Write| part.write(Cancellable(output, worker)).map_err(io::Error::other);
    if let [only] = parts {
        return copy(only, &mut file);
    }
    let mut zip = ExportWriter::new(file);
    let mut all = Vec::new();
    for part in parts {
        all.push(copy(part, &mut zip.part(part.number())?)?);
    }
    zip.finish()?;
    all.into_iter().reduce(Edited::followed_by).ok_or_else(|| io::Error::other("there is nothing to copy"))
}

/// A writer that fails once the job is cancelled. A copy writes after each segment that it reads.
struct Cancellable<'a>(&'a mut dyn Write, &'a ClipWorker);

impl Write for Cancellable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Err(io::Error::other("cancelled")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
