//! Turns a server's lines into calls on a host, and the host's results and events into answers.

mod direct;

use std::{convert::Infallible, mem, time::Duration};

use tickreel_recorder::Refusal;
use tickreel_text::loose_json;

pub use self::direct::OutOfOrder;
use super::{
    Priority,
    answer::Answer,
    bad_lines::BadLines,
    feed::Feed,
    keyframes::{Keyframes, may_be_part},
    leap::{Decision, Held, LeapGuard},
    loss::Loss,
    parse::{Line, RecordLine, STAFF, parse},
    sink::PacedHost,
    split::Splitter,
    typed::{Action, Request, Typed},
};
use crate::{Header, Host, HostEvent, Receipt, Recorder, SavedClip, config::Key};

/// The server's end of a [`Session`]. A [`LineQueue`](super::LineQueue) is one that keeps answers until they are taken.
pub trait Client {
    /// Whether the client is sent `keyframe` answers. One that calls [`Session::tick`] learns there when one is due.
    const TAKES_KEYFRAME_REQUESTS: bool = true;

    /// Takes an answer: one JSON object that is safe for a terminal, followed by a line feed.
    fn answer(&mut self, priority: Priority, line: String);

    /// Called before each call that may hand a chunk to the encoder. A client whose input can come faster than real
    /// time waits here for the encoder. By default nothing waits, as a game's tick needs.
    fn pace(&mut self, _recorder: &Recorder) {}
}

/// A [`Host`] that is driven by JSON Lines. A bad line that cannot be repaired is answered with an error and skipped,
/// and the demo notes a gap in its place.
///
/// ```
/// use tickreel_host::{Config, Host, jsonl::{LineQueue, Session}};
///
/// let mut session = Session::start(Host::start(Config::off()), None, LineQueue::for_answers());
/// session.feed(b"{\"type\":\"console\",\"text\":\"replay status\"}\n");
/// session.tend();
/// session.finish();
/// while let Some(answer) = session.client_mut().pop() {
///     print!("{answer}");
/// }
/// ```
pub struct Session<C> {
    sink: PacedHost<C>,
    /// Gives the game, map and tick rate that a `header` line leaves out.
    defaults: Option<Header>,
    splitter: Splitter,
    feed: Feed,
    keyframes: Keyframes,
    leaps: LeapGuard,
    /// The clips and the receipts that are under way, each with its line's `request`. The host bounds their number.
    clips: Vec<(SavedClip, Request)>,
    receipts: Vec<(Receipt, Request)>,
    skipped_lines: BadLines,
    kept_lines: BadLines,
    /// The number of the line that was last skipped, and why.
    last_skipped: Option<(u64, String)>,
    /// Reused for payloads that have to be decoded.
    payload: Vec<u8>,
}

impl<C: Client> Session<C> {
    /// Answers `ready`. With a `header` it begins a recording, and that header fills in what `header` lines leave out.
    pub fn start(host: Host, header: Option<Header>, client: C) -> Self {
        let keyframe_interval = host.config().map_or(Duration::ZERO, |config| config.seconds(Key::KeyframeSeconds));
        let mut session = Self {
            keyframes: Keyframes::new(keyframe_interval),
            sink: PacedHost { host, client },
            defaults: header.clone(),
            splitter: Splitter::default(),
            feed: Feed::default(),
            leaps: LeapGuard::new(),
            clips: Vec::new(),
            receipts: Vec::new(),
            skipped_lines: BadLines::new("skipped"),
            kept_lines: BadLines::new("kept despite a fault"),
            last_skipped: None,
            payload: Vec::new(),
        };
        session.answer(Answer::Ready { enabled: session.sink.host.is_enabled() });
        if let Some(header) = header {
            session.begin(header);
        }
        session.ask_for_keyframe();
        session
    }

    /// Acts on each line that ends in `bytes`, and keeps the start of a line that does not.
    pub fn feed(&mut self, bytes: &[u8]) {
        let mut splitter = mem::take(&mut self.splitter);
        let Ok(()) = splitter.feed(bytes, |number, line| {
            self.line(number, line);
            Ok::<_, Infallible>(())
        });
        self.splitter = splitter;
    }

    /// Whether the input so far ends in the middle of a line. At the input's end, feed a line feed to close that line.
    pub fn is_mid_line(&self) -> bool {
        self.splitter.is_mid_line()
    }

    /// The client that takes the answers.
    pub fn client_mut(&mut self) -> &mut C {
        &mut self.sink.client
    }

    /// Acts on one line, or reports what is wrong with it.
    fn line(&mut self, number: u64, text: Result<&[u8], String>) {
        let mut payload = mem::take(&mut self.payload);
        match text.map(|text| (text, parse(text, &mut payload))) {
            Ok((text, Ok(line))) => self.take_or_hold(number, text, &line),
            // A player must not escape the record through a name, a message or a move that the server cannot encode.
            Ok((text, Err(cause))) => match loose_json::mend(text) {
                Some(mended) => self.mended_line(number, mended.as_bytes(), cause),
                None => self.skip_unreadable(number, Some(text), cause),
            },
            Err(cause) => self.skip_unreadable(number, None, cause),
        }
        self.payload = payload;
        self.ask_for_keyframe();
    }

    /// Acts on the repaired text of a line that had the fault `cause`.
    fn mended_line(&mut self, number: u64, text: &[u8], cause: String) {
        match parse(text, &mut Vec::new()) {
            Ok(line) => {
                self.warn(number, None, format!("it was repaired: {cause}"));
                self.take_or_hold(number, text, &line);
            }
            Err(_) => self.skip_unreadable(number, Some(text), cause),
        }
    }

    /// Acts on a line, unless it must wait for the next tick to show whether its own is a stray.
    fn take_or_hold(&mut self, number: u64, text: &[u8], line: &Line<'_>) {
        while let Some((current, recorder)) = self.feed.current().zip(self.sink.host.recorder()) {
            match self.leaps.judge(number, text, line, current, recorder.header().tick_rate()) {
                Decision::Pass => break,
                Decision::Hold => return,
                Decision::Leap(held) => self.take_held(held, false),
                Decision::Stray(held) => self.take_held(held, true),
            }
        }
        self.take_or_skip(number, text, line, None);
    }

    fn take_held(&mut self, Held { tick, from, lines, .. }: Held, is_stray: bool) {
        for (number, text) in lines {
            let mut payload = Vec::new();
            // It has been parsed before.
            let Ok(mut line) = parse(&text, &mut payload) else { continue };
            if let Line::Record(RecordLine { tick: own, .. }) | Line::Mark { tick: own, .. } | Line::Tick(own) =
                &mut line
                && is_stray
                && *own == tick
            {
                *own = from;
            }
            self.take_or_skip(number, &text, &line, is_stray.then_some(tick));
        }
        if is_stray {
            self.sink.host.report_stray_tick(tick, from);
        }
    }

    /// `stray_tick` is a tick that a typed line is to be taken without.
    fn take_or_skip(&mut self, number: u64, text: &[u8], line: &Line<'_>, stray_tick: Option<u64>) {
        let mut request = None;
        if let Err(cause) = self.take(number, line, stray_tick, &mut request) {
            self.skip(number, Some(text), request, cause);
        }
        if let Some(warning) = self.feed.take_warning() {
            self.warn(number, None, warning);
        }
    }

    /// Skips a line that cannot be parsed, or that the client could not put together. It has no `text` if nothing of it
    /// is known, as when it was too long to keep.
    pub fn skip_unreadable(&mut self, number: u64, text: Option<&[u8]>, cause: String) {
        if text.is_none_or(may_be_part) {
            self.keyframes.note_skipped_part(&mut self.sink, &mut self.feed);
        }
        self.skip(number, text, None, cause);
    }

    /// Reports a skipped line to the demo, the log and the server.
    fn skip(&mut self, number: u64, text: Option<&[u8]>, request: Request, message: String) {
        if let Some(loss) = text.map_or(Some(Loss::UNKNOWN), Loss::of).filter(|_| self.sink.host.is_recording()) {
            self.feed.note_loss(&mut self.sink, loss);
        }
        self.skipped_lines.add(number, &message);
        self.last_skipped = Some((number, message.clone()));
        self.answer(Answer::Error { request, line: number, message });
    }

    /// Reports a fault that does not cost the line its effect.
    fn warn(&mut self, number: u64, request: Request, message: String) {
        self.kept_lines.add(number, &message);
        self.answer(Answer::Warning { request, line: number, message });
    }

    fn warn_of_unknown_field(&mut self, number: u64, request: &Request, unknown: Option<&str>) {
        if let Some(unknown) = unknown {
            self.warn(number, request.clone(), format!("its text is recorded for {STAFF} only: {unknown}"));
        }
    }

    /// Runs the host's periodic work and passes its events on. Call it after each block of input, and a few times a
    /// second while there is none.
    pub fn tend(&mut self) {
        if let Some(held) = self.leaps.tend(self.feed.current()) {
            self.take_held(held, false);
        }
        self.sink.ready().tend();
        self.pass_events_on();
        self.skipped_lines.tend();
        self.kept_lines.tend();
        self.ask_for_keyframe();
    }

    /// Says that input was lost, as after a read error. A keyframe that is being given may lack parts, so it is dropped.
    pub fn note_lost_input(&mut self) {
        self.feed.drop_keyframe(&mut self.sink);
    }

    /// Shuts the host down and gives the last answers. A line without its line feed counts as lost input.
    ///
    /// Returns whether every thread of the host has ended, which only a hung disk prevents.
    pub fn finish(&mut self) -> bool {
        if let Some(held) = self.leaps.finish() {
            self.take_held(held, false);
        }
        if self.is_mid_line() {
            self.note_lost_input();
        }
        self.feed.begin_held_tick(&mut self.sink);
        self.skipped_lines.flush();
        self.kept_lines.flush();
        let have_ended = self.sink.ready().shut_down_threads();
        self.pass_events_on();
        have_ended
    }

    fn take(
        &mut self,
        number: u64,
        line: &Line<'_>,
        stray_tick: Option<u64>,
        request: &mut Request,
    ) -> Result<(), String> {
        match line {
            Line::Blank => Ok(()),
            Line::Other(name, fields) => {
                *request = fields.request()?;
                let mut typed = Typed::parse(name, fields, self.defaults.as_ref())?;
                typed.tick = typed.tick.filter(|tick| Some(*tick) != stray_tick);
                self.keyframes.note_other_line();
                self.warn_of_unknown_field(number, request, typed.unknown.as_deref());
                self.act(number, typed, request)
            }
            _ if !self.sink.host.is_recording() => self.not_recording(),
            Line::Record(part) if part.keyframe => self.take_keyframe_part(number, line, part),
            _ => {
                if let Line::Mark { unknown, .. } = line {
                    self.warn_of_unknown_field(number, request, unknown.as_deref());
                }
                self.keyframes.note_other_line();
                self.feed.take(&mut self.sink, number, line)?;
                if let Line::Record(record) = line {
                    for (fault, count) in record.position_faults() {
                        self.warn(number, None, format!("{count} bad position(s): {fault}"));
                    }
                }
                Ok(())
            }
        }
    }

    fn take_keyframe_part(&mut self, number: u64, line: &Line<'_>, part: &RecordLine<'_>) -> Result<(), String> {
        if self.feed.has_begun(part.tick) {
            self.keyframes.note_late_part(&mut self.sink.host, part.tick, part.reset);
            return self.feed.take(&mut self.sink, number, line);
        }
        if !self.keyframes.note_part(part.tick) {
            if part.reset {
                self.feed.note_loss(&mut self.sink, Loss::UNKNOWN);
            }
            return self.feed.take(&mut self.sink, number, &Line::Tick(part.tick));
        }
        let taken = self.feed.take(&mut self.sink, number, line);
        taken.inspect_err(|_| self.keyframes.note_skipped_part(&mut self.sink, &mut self.feed))
    }

    /// The outcome of a line that needs a recording when there is none. A host that is off ignores such lines.
    fn not_recording(&self) -> Result<(), String> {
        let cause = "nothing is being recorded; send a \"header\" line first, or give --tick-rate";
        if self.sink.host.is_enabled() { Err(cause.into()) } else { Ok(()) }
    }

    fn act(&mut self, number: u64, Typed { tick, action, .. }: Typed, request: &mut Request) -> Result<(), String> {
        let past_tick = tick.filter(|tick| self.feed.is_past(*tick));
        match (&action, tick) {
            (Action::Header(_), _) => {}
            (Action::Clip { .. } | Action::Ban(_) | Action::Receipt | Action::Console { .. }, _)
                if !self.sink.host.is_recording() => {}
            _ if !self.sink.host.is_recording() => return self.not_recording(),
            // A ban may name the tick of its offence. That is no restarted counter, so the line acts on the current tick.
            (Action::Clip { .. } | Action::Ban(_) | Action::Receipt | Action::Console { .. }, _)
                if past_tick.is_some() =>
            {
                self.feed.begin_held_tick(&mut self.sink);
            }
            (_, Some(tick)) => {
                self.feed.check_order::<PacedHost<C>>(tick).map(|()| self.feed.begin(&mut self.sink, tick))?
            }
            (_, None) => self.feed.begin_held_tick(&mut self.sink),
        }
        let host = self.sink.ready();
        match action {
            Action::Header(header) => {
                self.begin(*header);
                tick.map_or(Ok(()), |tick| self.feed.take(&mut self.sink, number, &Line::Tick(tick)))?;
            }
            Action::Map(map) => host.change_map(&map),
            Action::Outline(outline) => host.set_outline(outline),
            Action::Join { id, name } => host.join(&id, &name),
            Action::Leave { id, reason } => host.leave(&id, &reason),
            Action::Empty(is_empty) => host.set_empty(is_empty),
            Action::Log(log) => host.log(log.activity()),
            Action::Mark(mark) => host.mark(&mark),
            Action::Clip { label, time } => {
                let clip = host.save_clip(&label, time);
                self.answer_when_saved(clip, request.take());
            }
            Action::Ban(offence) => {
                let clip = host.save_evidence(if let Some(tick) = past_tick { offence.at_tick(tick) } else { offence });
                self.answer_when_saved(clip, request.take());
            }
            Action::Receipt => {
                let receipt = host.receipt();
                self.answer_when_given(receipt, request.take());
            }
            Action::Gap(count) => {
                if let Some(recorder) = host.recorder_mut() {
                    recorder.note_lost_records(count, Refusal::DroppedByGame);
                }
            }
            Action::Console { line, by } => {
                let text = host.console_by(&line, by.as_deref());
                self.answer(Answer::Reply { request: request.take(), text });
            }
        }
        // The host keeps only so many events, and one block of input can cause more.
        self.pass_events_on();
        Ok(())
    }

    fn begin(&mut self, header: Header) {
        self.feed.begin_held_tick(&mut self.sink);
        self.feed = Feed::default();
        let host = self.sink.ready();
        // Before the first tick, a keyframe request that is still open serves the new recording as well.
        if host.recorder().is_some_and(|recorder| recorder.tick().is_some()) {
            self.keyframes.begin_again();
        }
        host.begin(header);
        host.record_starting_roster();
    }

    fn answer_when_saved(&mut self, clip: SavedClip, request: Request) {
        if self.sink.host.is_enabled() {
            self.clips.push((clip, request));
        } else if let Some(answer) = Answer::of_clip(&clip, request) {
            // A host that is off has no events, and its clips fail at once.
            self.answer(answer);
        }
    }

    fn answer_when_given(&mut self, receipt: Receipt, request: Request) {
        if self.sink.host.is_enabled() {
            self.receipts.push((receipt, request));
        } else if let Some(answer) = Answer::of_event(HostEvent::Receipt(receipt), request) {
            self.answer(answer);
        }
    }

    fn pass_events_on(&mut self) {
        while let Some(event) = self.sink.host.next_event() {
            let request = match &event {
                HostEvent::Clip(clip) => take_request(&mut self.clips, clip),
                HostEvent::Receipt(receipt) => take_request(&mut self.receipts, receipt),
                _ => None,
            };
            if let Some(answer) = Answer::of_event(event, request) {
                self.answer(answer);
            }
        }
    }

    fn ask_for_keyframe(&mut self) {
        if C::TAKES_KEYFRAME_REQUESTS && self.keyframes.take_request(&self.sink.host, &self.feed) {
            self.answer(Answer::Keyframe);
        }
    }

    fn answer(&mut self, answer: Answer) {
        self.sink.client.answer(answer.priority(), answer.to_line());
    }
}

/// The `request` of the line that asked for a clip or a receipt, which is then no longer under way.
fn take_request<T: PartialEq>(under_way: &mut Vec<(T, Request)>, wanted: &T) -> Request {
    let place = under_way.iter().position(|(known, _)| known == wanted)?;
    under_way.swap_remove(place).1
}
