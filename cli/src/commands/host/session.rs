//! Turns lines into calls on the host, and what it has to say into answers.

use std::{mem, time::Duration};

use tickreel_host::{Activity, Config, Header, SavedClip};

use super::{
    answer::Answer,
    keyframes::{Keyframes, may_be_part},
    log::BadLines,
    outbox::Outbox,
    paced::Paced,
};
use crate::{
    jsonl::{self, Action, Feed, Line, RecordLine, Request, Typed},
    settings,
};

pub struct Session {
    sink: Paced,
    is_enabled: bool,
    /// From the flags.
    defaults: Option<Header>,
    feed: Feed,
    keyframes: Keyframes,
    /// Those that are being saved, which the host keeps within a bound.
    clips: Vec<(SavedClip, Request)>,
    answers: Outbox,
    bad_lines: BadLines,
    payload: Vec<u8>,
}

impl Session {
    pub fn start(config: Config, header: Option<Header>, answers: Outbox) -> Self {
        let mut session = Self {
            is_enabled: config.is_enabled(),
            keyframes: Keyframes::new(Duration::from_secs_f64(settings::number(&config, "keyframe_seconds"))),
            sink: Paced::start(config),
            defaults: header.clone(),
            feed: Feed::default(),
            clips: Vec::new(),
            answers,
            bad_lines: BadLines::default(),
            payload: Vec::new(),
        };
        session.answer(Answer::Ready { enabled: session.is_enabled });
        header.into_iter().for_each(|header| session.begin(header));
        session.ask_for_keyframe();
        session
    }

    /// Acts on one line, or reports what is wrong with it.
    pub fn line(&mut self, number: u64, text: Result<&[u8], String>) {
        let (mut payload, mut request) = (mem::take(&mut self.payload), None);
        let mended = text.as_ref().ok().and_then(|text| mend(text));
        let text = mended.as_ref().map_or(text, |mended| Ok(mended.as_bytes()));
        let outcome = match text.clone().and_then(|text| jsonl::parse(text, &mut payload)) {
            Ok(line) => self.take(number, &line, &mut request),
            Err(cause) => {
                if text.map_or(true, may_be_part) {
                    self.keyframes.broke(&mut self.sink.host, &mut self.feed);
                }
                Err(cause)
            }
        };
        self.payload = payload;
        if let Err(message) = outcome {
            self.bad_lines.add(number, &message);
            self.answer(Answer::Error { request, line: number, message });
        }
        self.ask_for_keyframe();
    }

    /// The chores, between blocks of input and while there is none.
    pub fn tend(&mut self) {
        self.sink.ready().tend();
        self.pass_events_on();
        self.bad_lines.tend();
        self.ask_for_keyframe();
    }

    /// The input has been given up. In mid-line, a keyframe that is being given may lack parts.
    pub fn cut_short(&mut self, is_mid_line: bool) {
        if is_mid_line {
            self.feed.drop_keyframe();
        }
    }

    /// Seals every file, and gives the last answers.
    pub fn finish(mut self) {
        self.feed.catch_up(&mut self.sink);
        self.bad_lines.flush();
        self.sink.ready().shut_down();
        self.pass_events_on();
    }

    fn take(&mut self, number: u64, line: &Line<'_>, request: &mut Request) -> Result<(), String> {
        match line {
            Line::Blank => Ok(()),
            Line::Other(name, fields) => {
                *request = fields.request()?;
                let typed = Typed::parse(name, fields, self.defaults.as_ref())?;
                self.keyframes.end();
                self.act(number, typed, request)
            }
            _ if !self.sink.host.is_recording() => self.not_recording(),
            Line::Record(part) if part.keyframe => self.keyframe_part(number, line, part),
            _ => {
                self.keyframes.end();
                self.feed.take(&mut self.sink, number, line)
            }
        }
    }

    fn keyframe_part(&mut self, number: u64, line: &Line<'_>, part: &RecordLine<'_>) -> Result<(), String> {
        if self.feed.has_begun(part.tick) {
            self.keyframes.came_late(&mut self.sink.host, part);
            return self.feed.take(&mut self.sink, number, line);
        }
        if !self.keyframes.accepts(part) {
            return self.feed.take(&mut self.sink, number, &Line::Tick(part.tick));
        }
        let taken = self.feed.take(&mut self.sink, number, line);
        taken.inspect_err(|_| self.keyframes.broke(&mut self.sink.host, &mut self.feed))
    }

    fn not_recording(&self) -> Result<(), String> {
        let cause = "nothing is being recorded; send a \"header\" line first, or give --tick-rate";
        if self.is_enabled { Err(cause.into()) } else { Ok(()) }
    }

    fn act(&mut self, number: u64, Typed { tick, action }: Typed, request: &mut Request) -> Result<(), String> {
        match (&action, tick) {
            (Action::Header(_), _) => {}
            (Action::Clip { .. } | Action::Ban(_) | Action::Console(_), _) if !self.sink.host.is_recording() => {}
            _ if !self.sink.host.is_recording() => return self.not_recording(),
            // The offence's own tick is a natural thing to give, and no sign of a restarted counter.
            (Action::Clip { .. } | Action::Ban(_) | Action::Console(_), Some(tick)) if self.feed.is_past(tick) => {
                self.feed.catch_up(&mut self.sink);
            }
            (_, Some(tick)) => self.feed.check_order::<Paced>(tick).map(|()| self.feed.begin(&mut self.sink, tick))?,
            (_, None) => self.feed.catch_up(&mut self.sink),
        }
        let host = self.sink.ready();
        match action {
            Action::Header(header) => {
                self.begin(*header);
                tick.map_or(Ok(()), |tick| self.feed.take(&mut self.sink, number, &Line::Tick(tick)))?;
            }
            Action::Map(map) => host.change_map(&map),
            Action::Join { id, name } => host.join(&id, &name),
            Action::Leave { id, reason } => host.leave(&id, &reason),
            Action::Empty(is_empty) => host.set_empty(is_empty),
            Action::Log { kind, text, id, cancelled, audience } => {
                let activity = kind.as_deref().map_or(Activity::chat(&text), |kind| Activity::event(kind, &text));
                let activity = id.as_deref().into_iter().fold(activity, Activity::by);
                let activity = audience.as_deref().into_iter().fold(activity, Activity::with_audience);
                host.log(if cancelled { activity.cancelled() } else { activity });
            }
            Action::Clip { label, time } => {
                let clip = host.save_clip(&label, time);
                self.follow(clip, request.take());
            }
            Action::Ban(offence) => {
                let clip = host.save_evidence(offence);
                self.follow(clip, request.take());
            }
            Action::Console(line) => {
                let text = host.console(&line);
                self.answer(Answer::Reply { request: request.take(), text });
            }
        }
        // The host keeps only so many events, and one block of input can cause more.
        self.pass_events_on();
        Ok(())
    }

    fn begin(&mut self, header: Header) {
        self.feed.catch_up(&mut self.sink);
        self.feed = Feed::default();
        let host = self.sink.ready();
        // Before the first tick, the request that is out serves the new recording as well.
        if host.recorder().is_some_and(|recorder| recorder.tick().is_some()) {
            self.keyframes.begin_again();
        }
        host.begin(header.clone());
        // Otherwise the server would count as empty as soon as one who came later has left.
        for player in header.players() {
            self.sink.ready().join(player.id(), player.name());
        }
    }

    fn follow(&mut self, clip: SavedClip, request: Request) {
        if self.is_enabled {
            self.clips.push((clip, request));
        } else {
            // A host that is off has no events.
            Answer::of_clip(&clip, request).into_iter().for_each(|answer| self.answer(answer));
        }
    }

    fn pass_events_on(&mut self) {
        while let Some(event) = self.sink.host.next_event() {
            let request_for = |clip: &SavedClip| {
                let place = self.clips.iter().position(|(known, _)| known == clip)?;
                self.clips.swap_remove(place).1
            };
            Answer::of_event(event, request_for).into_iter().for_each(|answer| self.answer(answer));
        }
    }

    fn ask_for_keyframe(&mut self) {
        if self.keyframes.asks(&self.sink.host, &self.feed) {
            self.answer(Answer::Keyframe);
        }
    }

    fn answer(&self, answer: Answer) {
        self.answers.push(answer.worth(), answer.to_line());
    }
}

/// A typed line that is not UTF-8, with replacement characters: a player's name must not cost a ban its evidence.
/// A record's payload is never changed.
fn mend(line: &[u8]) -> Option<String> {
    str::from_utf8(line).err()?;
    let mended = String::from_utf8_lossy(line).into_owned();
    matches!(jsonl::parse(mended.as_bytes(), &mut Vec::new()), Ok(Line::Other(..) | Line::Mark(..))).then_some(mended)
}
