//! Playback: commands set a target, and pulling events moves towards it.

mod clock;
mod event;
mod walk;

use std::{fmt, time::Duration};

pub use event::{PlaybackEvent, PlaybackStatus};

use self::{clock::Clock, walk::Walk};
use crate::{ChannelFilter, Demo, Error, ErrorKind, cursor::Cursor};

/// How far behind a live demo's last tick the player stays: the second that a chunk takes to come, and a little for
/// the network.
const LIVE_MARGIN: Duration = Duration::from_millis(1250);
/// A player that is at most this far behind a live demo's last tick counts as keeping up.
const LIVE_LAG_MAX: Duration = Duration::from_secs(4);

/// Plays a demo. It has no clock and calls nothing back: give it elapsed time or a command, and pull events.
///
/// Position T is the state **after** all records of tick T. A new player is playing, with the demo's first tick ready.
///
/// ```no_run
/// # use std::time::Duration;
/// use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};
///
/// let mut player = DemoPlayer::new(Demo::open("match.reel")?);
/// let mut state = Vec::new();
/// player.seek(1842);
/// while let Some(event) = player.next_event()? {
///     match event {
///         PlaybackEvent::Reset { .. } => state.clear(),
///         PlaybackEvent::Record(record) => state.push(record),
///         _ => {}
///     }
/// }
/// // Then, on each frame:
/// player.advance(Duration::from_millis(16));
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub struct DemoPlayer {
    cursor: Cursor,
    /// The game's filter. The cursor's may be wider, until the next reset.
    filter: ChannelFilter,
    /// Whether the cursor's filter differs from the game's, so that records must be filtered here.
    narrowed: bool,
    applies_keyframes: bool,
    clock: Clock,
    /// `None` until the state has been reset for the current target.
    walk: Option<Walk>,
    /// The tick at whose end events stop coming.
    target: u64,
    seek: Option<Seek>,
    paused: bool,
    buffering: bool,
    /// `Finished` or `Failed`, until the next seek.
    ending: Option<PlaybackStatus>,
}

#[derive(Clone, Copy)]
struct Seek {
    /// Whether the tick that was asked for lies past the demo's last.
    beyond_end: bool,
}

impl DemoPlayer {
    /// The lowest speed.
    pub const SPEED_MIN: f64 = 0.25;
    /// The highest speed.
    pub const SPEED_MAX: f64 = 8.0;

    /// A player at the start of `demo`.
    pub fn new(demo: Demo) -> Self {
        Self {
            filter: ChannelFilter::all(),
            narrowed: false,
            applies_keyframes: false,
            clock: Clock::new(demo.header().tick_rate()),
            walk: None,
            target: demo.ticks().map_or(0, |ticks| *ticks.start()),
            seek: None,
            paused: false,
            buffering: false,
            ending: None,
            cursor: Cursor::new(demo, ChannelFilter::all(), true),
        }
    }

    /// The demo that is being played.
    pub fn demo(&self) -> &Demo {
        self.cursor.demo()
    }

    /// Lets real time pass. Time counts only while playing: not in a seek, paused, buffering or waiting.
    pub fn advance(&mut self, elapsed: Duration) {
        if self.status() == PlaybackStatus::Playing && self.seek.is_none() {
            let ticks = self.clock.advance(elapsed);
            self.target = self.clamp(self.target.saturating_add(ticks));
            self.cursor.fetch_ahead();
            if self.is_at_live_end() && self.speed() > 1.0 {
                // The player has caught up with the match, and a higher speed would only stutter.
                self.set_speed(1.0);
            }
        }
    }

    /// Goes on in a longer copy of its demo from a [`Follower`](crate::Follower), without a reset. It fails for any
    /// other demo.
    pub fn extend(&mut self, demo: Demo) -> Result<(), Error> {
        self.cursor.extend(demo)?;
        self.target = self.clamp(self.target);
        Ok(())
    }

    /// Plays a live demo's newest ticks, at 1x. It does nothing if the demo is not live.
    pub fn go_live(&mut self) {
        if self.demo().is_live() {
            let margin = self.demo().header().tick_rate().ticks_in(LIVE_MARGIN);
            self.seek(self.clamp(u64::MAX).saturating_sub(margin));
            self.set_speed(1.0);
            self.play();
        }
    }

    /// Whether the player is playing a live demo, within a few seconds of its newest tick.
    pub fn keeps_up(&self) -> bool {
        let lag = self.demo().header().tick_rate().duration_of(self.clamp(u64::MAX) - self.target);
        self.demo().is_live() && !self.paused && lag <= LIVE_LAG_MAX
    }

    fn is_at_live_end(&self) -> bool {
        self.demo().is_live() && self.target == self.clamp(u64::MAX)
    }

    /// Stops time. Events that were already due still come.
    pub fn pause(&mut self) {
        self.paused = true;
    }

    /// Lets time count again.
    pub fn play(&mut self) {
        self.paused = false;
    }

    /// Sets the speed, clamped between [`SPEED_MIN`](Self::SPEED_MIN) and [`SPEED_MAX`](Self::SPEED_MAX).
    pub fn set_speed(&mut self, speed: f64) {
        self.clock.set_speed(speed);
    }

    /// Pauses and moves by `ticks`. Forwards they play as usual, and backwards is a seek.
    pub fn step(&mut self, ticks: i64) {
        self.pause();
        let target = self.target.saturating_add_signed(ticks);
        if ticks < 0 || self.seek.is_some() || self.ending == Some(PlaybackStatus::Failed) {
            self.seek(target);
        } else {
            self.target = self.clamp(target);
            self.clock.align();
        }
    }

    /// Goes to the state after `tick`, clamped to the demo's ticks. That is exactly the state that playing from the
    /// start gives. A later seek replaces one that has not arrived.
    ///
    /// The player resets to the last keyframe before `tick` and catches up from there. It plays on instead if `tick` is
    /// ahead, and there is no keyframe on the way or `tick` is at most a second away.
    pub fn seek(&mut self, tick: u64) {
        let target = self.clamp(tick);
        let demo = self.cursor.demo();
        let restart_tick = demo.start_for(target).map_or(0, |number| demo.segments()[number].first_tick);
        let near = demo.header().tick_rate().ticks_in(Duration::from_secs(1));
        // Without a walk, the next event is a reset.
        self.walk.take_if(|walk| {
            let from = walk.earliest_stop();
            target < from || (restart_tick > from && target - from > near)
        });
        self.seek = Some(Seek { beyond_end: tick > target });
        self.target = target;
        self.ending = None;
        self.buffering = false;
        self.clock.align();
    }

    /// Chooses the channels to play. If that lets a new channel through, the player seeks to where it is, so that the
    /// state is never stale.
    pub fn set_channels(&mut self, filter: ChannelFilter) {
        if filter.widens(&self.filter) && self.walk.take().is_some() {
            self.seek(self.target);
        }
        self.narrowed = filter != *self.cursor.filter();
        self.filter = filter;
    }

    /// Has linear playback reset to every keyframe, and not only to reset keyframes. That corrects a simulation which
    /// drifts from the recorded one.
    pub fn set_apply_keyframes(&mut self, applies_keyframes: bool) {
        self.applies_keyframes = applies_keyframes;
    }

    /// The next event on the way to the target; `None` once the target is reached, or while buffering or waiting.
    ///
    /// One call reads no further than the end of the current tick, which is at most one new segment unless the tick
    /// itself spans several. After an error there are no events until the next seek.
    pub fn next_event(&mut self) -> Result<Option<PlaybackEvent>, Error> {
        if self.ending.is_some() || (self.demo().is_live() && self.demo().ticks().is_none()) {
            return Ok(None);
        }
        let event = self.find_event();
        self.buffering = event.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotReady);
        if self.buffering {
            return Ok(None);
        }
        if event.is_err() {
            self.walk = None;
            self.seek = None;
            self.ending = Some(PlaybackStatus::Failed);
        }
        event
    }

    fn find_event(&mut self) -> Result<Option<PlaybackEvent>, Error> {
        let Some(walk) = &mut self.walk else { return self.reset() };
        while walk.position.is_none_or(|position| position < self.target) {
            let skip_limit = if self.seek.is_some() { self.target } else { u64::MAX };
            match walk.step(&mut self.cursor, skip_limit, self.applies_keyframes)? {
                Some(PlaybackEvent::Record(record))
                    if self.narrowed && !self.filter.allows(record.channel().name()) => {}
                Some(event) => {
                    self.target = self.target.max(walk.position.unwrap_or(0));
                    return Ok(Some(event));
                }
                None => {}
            }
        }
        // Damage has cut the demo short of such a target, and that must not pass for arriving.
        if self.seek.take().is_some_and(|seek| !seek.beyond_end || self.demo().damage().is_none()) {
            return Ok(Some(PlaybackEvent::Seeked { tick: self.target }));
        }
        if self.target == self.clamp(u64::MAX) && !self.demo().is_live() { self.finish() } else { Ok(None) }
    }

    fn reset(&mut self) -> Result<Option<PlaybackEvent>, Error> {
        // Time or steps before the first event must not make it start later than the first tick.
        let from = if self.seek.is_some() { self.target } else { 0 };
        if let Some(segment) = self.demo().start_for(from) {
            if std::mem::take(&mut self.narrowed) {
                self.cursor.set_filter(self.filter.clone());
            }
            self.cursor.jump(segment);
            self.walk = Walk::start(&mut self.cursor)?;
        }
        match &self.walk {
            Some(walk) => Ok(Some(PlaybackEvent::Reset { tick: walk.earliest_stop() })),
            None => self.finish(),
        }
    }

    fn finish(&mut self) -> Result<Option<PlaybackEvent>, Error> {
        self.seek = None;
        self.ending = Some(PlaybackStatus::Finished);
        self.clock.align();
        self.demo().damage().cloned().map_or(Ok(Some(PlaybackEvent::Finished)), Err)
    }

    fn clamp(&self, tick: u64) -> u64 {
        self.demo().ticks().map_or(0, |ticks| tick.clamp(*ticks.start(), *ticks.end()))
    }

    /// What the player is doing.
    pub fn status(&self) -> PlaybackStatus {
        match self.ending {
            Some(ending) => ending,
            None if self.buffering => PlaybackStatus::Buffering,
            None if self.paused => PlaybackStatus::Paused,
            None if self.is_at_live_end() => PlaybackStatus::Waiting,
            None => PlaybackStatus::Playing,
        }
    }

    /// Whether the player has been paused, even if its [`status`](Self::status) says something else.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether a seek is under way. Its events are needed for the state, and their effects should be muted.
    pub fn is_catching_up(&self) -> bool {
        self.seek.is_some()
    }

    /// The last tick that has been played in full; `None` from a reset until there is one.
    pub fn position(&self) -> Option<u64> {
        self.walk.as_ref()?.position
    }

    /// The position that the player will be at once all events are pulled.
    pub fn target(&self) -> u64 {
        self.target
    }

    /// How far time has got towards the next tick, from 0 up to 1, for interpolation.
    pub fn fraction(&self) -> f64 {
        self.clock.fraction()
    }

    /// The speed; 1 is real time.
    pub fn speed(&self) -> f64 {
        self.clock.speed()
    }

    /// The channels that play.
    pub fn channels(&self) -> &ChannelFilter {
        &self.filter
    }
}

impl fmt::Debug for DemoPlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DemoPlayer")
            .field("position", &self.position())
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}
