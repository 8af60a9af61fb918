//! The `replay` command of a server's console.

use std::time::Duration;

use tickreel_player::printable;
use tickreel_recorder::{Mark, limits};

use super::{Host, Service, people::fit, recording::Recording};
use crate::{Attribution, Offence, config::Key, keeper::Job, names, units::size};

const HELP: &str = "\
replay status                  what is being recorded, and what has reached the disk
replay save [SECONDS] [LABEL]  save the last moments as a clip
replay list [COUNT]            the newest demos
replay mark [LABEL]            mark this moment, for everyone
replay note TEXT               mark this moment, for staff only
replay ban NAME PLAYER [AGO] [REASON]
                               keep evidence as the case NAME; AGO is like 70s or 5m
replay report NAME PLAYER [AGO] [REASON]
                               the same, and only staff see that there was a report
replay receipt                 evidence for the match so far
replay hold NAME [FILE]        protect this match so far, or that of a demo, from deletion
replay release NAME            end a hold";
/// Whom the journal names for a line, if the host is not told who typed it.
const CONSOLE: &str = "console";
const LISTED: usize = 10;
const SECONDS_MAX: f64 = 86_400.0;

impl Host {
    /// Runs a console line if it starts with `replay` or `/replay`, and gives the reply; `None` for any other line.
    ///
    /// The reply is safe for a terminal, and may have several lines. It never waits, so what takes the disk is
    /// confirmed by a later [event](crate::HostEvent). Checking who may use the command is up to the game.
    pub fn console(&mut self, line: &str) -> Option<String> {
        self.console_by(line, None)
    }

    /// Runs a console line, and names `by` as the author of its case, hold or release.
    pub(crate) fn console_by(&mut self, line: &str, by: Option<&str>) -> Option<String> {
        let by = by.map_or(CONSOLE, fit);
        let (first, rest) = word(line.trim_start_matches('\u{feff}'));
        if !first.strip_prefix('/').unwrap_or(first).eq_ignore_ascii_case("replay") {
            return None;
        }
        let (command, rest) = word(rest);
        let Some(service) = &mut self.service else { return Some("recording is off".into()) };
        let lines = match &*command.to_ascii_lowercase() {
            "status" => service.status(),
            "list" => service.list(rest),
            "hold" => vec![service.hold(rest, Attribution::by(by))],
            "release" => vec![service.release(rest, Attribution::by(by))],
            "save" => vec![self.save(rest)],
            "mark" => vec![self.mark_now(Mark::new("note", excerpt(rest)))],
            "note" if rest.is_empty() => vec!["usage: replay note TEXT".into()],
            "note" => vec![self.mark_now(Mark::new("note", excerpt(rest)).with_audience("staff"))],
            kind @ ("ban" | "report") => vec![self.accuse(kind, rest, by).unwrap_or_else(|cause| cause)],
            "receipt" => match self.receipt().result() {
                Some(Err(error)) => vec![format!("no receipt can be given: {error}")],
                _ => vec!["the receipt will be in the log when this tick is over".into()],
            },
            "" | "help" => HELP.lines().map(Into::into).collect(),
            _ => [format!("there is no \"replay {}\"", excerpt(command))]
                .into_iter()
                .chain(HELP.lines().map(Into::into))
                .collect(),
        };
        Some(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
    }

    fn save(&mut self, arguments: &str) -> String {
        let Some(config) = self.config() else { return String::new() };
        let (first, rest) = word(arguments);
        let number = first
            .strip_suffix('s')
            .unwrap_or(first)
            .parse::<f64>()
            .ok()
            .filter(|_| !first.starts_with(char::is_alphabetic));
        let (seconds, label) = number.map_or((config.number(Key::ClipSeconds), arguments), |seconds| (seconds, rest));
        if !(0.0..=SECONDS_MAX).contains(&seconds) {
            return format!("the seconds must be from 0 to {SECONDS_MAX}");
        }
        let ring = config.number(Key::RingSeconds);
        let label = if label.is_empty() { "clip" } else { excerpt(label) };
        match self.save_clip(label, Some(Duration::from_secs_f64(seconds))).result() {
            Some(Err(error)) => format!("cannot save a clip: {error}"),
            _ if seconds > ring => {
                format!("saving the last {ring} s, which is all that the ring keeps, as \"{label}\"")
            }
            _ => format!("saving the last {seconds} s as \"{label}\""),
        }
    }

    fn mark_now(&mut self, mark: Mark) -> String {
        let Some(tick) = self.recorder().and_then(|recorder| recorder.tick()) else {
            return "nothing has been recorded yet".into();
        };
        self.mark(&mark);
        if mark.audience().is_public() {
            format!("marked tick {tick}; anyone who has the demo can read the label")
        } else {
            format!("marked tick {tick}, for staff only")
        }
    }

    /// Runs `replay ban` or `replay report`. Both outcomes are the reply.
    fn accuse(&mut self, kind: &str, arguments: &str, by: &str) -> Result<String, String> {
        let (name, rest) = quoted_word(arguments);
        let (player, rest) = quoted_word(rest);
        if name.is_empty() || player.is_empty() {
            return Err(format!("usage: replay {kind} NAME PLAYER [AGO] [REASON]"));
        }
        let service = self.service.as_ref().ok_or("recording is off")?;
        let known_id = service.player_id(player)?;
        let subject = known_id.as_deref().unwrap_or(player);
        let mut offence = Offence::new(kind, excerpt(name)).with_subject(subject).by(by);
        let (first, after_first) = word(rest);
        let ago = parse_ago(first)?;
        if let Some(time) = ago {
            offence = offence.ago(time);
        }
        // A person can try again, so nothing is marked or filed for a moment that was not recorded.
        service.place(offence.clone(), Duration::ZERO).map_err(|cause| format!("cannot keep evidence: {cause}"))?;
        let reason = excerpt(if ago.is_some() { after_first } else { rest });
        if let Some(Err(error)) = self.save_evidence(offence.with_reason(reason)).result() {
            return Err(format!("cannot keep evidence: {error}"));
        }
        let moment = if ago.is_some() { format!("{first} ago") } else { "this moment".into() };
        let doubt =
            if known_id.is_some() { "" } else { "; no recent player has that name or id, so it is filed as an id" };
        Ok(format!("keeping evidence of {moment} against \"{subject}\", as the case \"{}\"{doubt}", excerpt(name)))
    }
}

impl Service {
    /// The id of the present or recent player with this id or name; `None` if there is none.
    fn player_id(&self, player: &str) -> Result<Option<String>, String> {
        let ids: Vec<_> = self.recording.iter().flat_map(|recording| recording.people.ids_for(player)).collect();
        match ids[..] {
            [] => Ok(None),
            [id] => Ok(Some(id.into())),
            _ => Err(format!("several players have had that name; give one of the ids {}", ids.join(", "))),
        }
    }

    fn list(&self, count: &str) -> Vec<String> {
        let Ok(count) = (if count.is_empty() { Ok(LISTED) } else { count.parse() }) else {
            return vec!["usage: replay list [COUNT]".into()];
        };
        // It is as the keeper last saw it, so the next one should be fresh.
        self.site.keeper.nudge();
        let Some(listing) = self.site.keeper.findings(|findings| findings.listing.clone()) else {
            return vec!["the folder has not been read yet, or cannot be".into()];
        };
        let newest = &listing.demos()[listing.demos().len().saturating_sub(count)..];
        let lines = newest.iter().map(|demo| {
            let held =
                if demo.holds().is_empty() { String::new() } else { format!("  held: {}", demo.holds().join(", ")) };
            let bytes = if demo.is_live() { "open".into() } else { size(demo.bytes()) };
            format!("{bytes:>10}  {}{held}", demo.path().display())
        });
        let (total, folder) = (listing.demos().len(), self.site.folder.path().display());
        lines.chain([format!("{} of {total} demo(s) in {folder}", newest.len())]).collect()
    }

    fn hold(&mut self, arguments: &str, by: Attribution) -> String {
        // A name may have spaces, and a demo's has none.
        let demo =
            arguments.rsplit_once(char::is_whitespace).filter(|(_, last)| last.to_ascii_lowercase().ends_with(".reel"));
        let name = excerpt(demo.map_or(arguments, |(name, _)| name.trim_end()));
        let is_demo = |name: &str| name.rsplit(['/', '\\']).next().and_then(names::parse).is_some();
        match demo {
            _ if name.is_empty() || is_demo(name) => "usage: replay hold NAME [FILE]".into(),
            Some((_, demo)) => {
                self.ask(Job::Hold(name.into(), demo.into(), by), format!("holding {demo} as \"{name}\""))
            }
            None => match self.holds.hold_match(name, self.recording.as_ref().and_then(Recording::unwritten_ticks), by)
            {
                Ok(()) => {
                    self.tend_holds(self.now());
                    format!("holding this match so far as \"{name}\"")
                }
                Err(cause) => cause.into(),
            },
        }
    }

    fn release(&mut self, name: &str, by: Attribution) -> String {
        if name.is_empty() {
            return "usage: replay release NAME".into();
        }
        self.holds.cancel(excerpt(name));
        self.ask(Job::Release(excerpt(name).into(), by), format!("releasing \"{}\"", excerpt(name)))
    }

    fn ask(&self, job: Job, reply: String) -> String {
        if self.site.keeper.ask(job) { reply } else { "the disk does not answer; try again later".into() }
    }
}

/// The first word, and the rest.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}

/// The first word or, if the text starts with a quote, all up to the closing quote; and the rest.
fn quoted_word(text: &str) -> (&str, &str) {
    let quoted = text.trim().strip_prefix('"').and_then(|text| text.split_once('"'));
    quoted.map_or_else(|| word(text), |(first, rest)| (first, rest.trim_start()))
}

/// Reads a time like `70s`, `5m` or `1.5h`; `None` for a word that starts a reason.
fn parse_ago(word: &str) -> Result<Option<Duration>, String> {
    let in_seconds = |(unit, seconds): (char, f64)| {
        let number = word.strip_suffix([unit, unit.to_ascii_uppercase()])?.parse::<f64>().ok()?;
        number.is_finite().then_some(number * seconds)
    };
    let Some(seconds) = [('s', 1.0), ('m', 60.0), ('h', 3600.0)].into_iter().find_map(in_seconds) else {
        // Taken as the reason, `2min` would file the present instead.
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(
                "write how long ago like 70s, 5m or 1.5h; put a reason that starts with a digit in quotes".into()
            );
        }
        return Ok(None);
    };
    Duration::try_from_secs_f64(seconds).map(Some).map_err(|_| format!("{} is no time in the past", excerpt(word)))
}

/// Without the quotes that a console may leave on, and short enough for a mark.
fn excerpt(text: &str) -> &str {
    let text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
    &text[..text.floor_char_boundary(limits::MARK_TEXT_BYTES)]
}
