//! The commands that control playback.

use std::{path::PathBuf, time::Duration};

use bevy::prelude::*;
use tickreel_player::{ChannelFilter, Demo, DemoPlayer, Error, PartSource, printable};

use super::{Opener, State, opener::Wanted};
use crate::{DemoGrew, DemoOpened, Playback, PlaybackFailed, StateReset, components::stage, replay};

/// Controls playback: `commands.queue(PlaybackCommand::Seek(1842))`.
///
/// Commands such as `Play` and `Seek` wait while a file is opening, and do nothing if there is no demo.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PlaybackCommand {
    /// Closes the demo and opens this file in the background, with the parts of its match that follow it. It plays from
    /// its start, at 1x, with all channels. Files that are named like parts but do not continue the match are logged,
    /// and listed in the demo's [`strays`](Demo::strays). A match that is still being recorded is followed, with a
    /// [`DemoGrew`] each time it grows.
    ///
    /// A browser has no paths, so there this fails with a [`PlaybackFailed`]. Use [`OpenSource`](Self::OpenSource).
    Open(PathBuf),
    /// Does what [`Open`](Self::Open) does, but with only this file and not the parts that follow it.
    OpenFile(PathBuf),
    /// Does what [`Open`](Self::Open) does, with any source, such as a URL from `tickreel-remote`. In a browser,
    /// the source comes from `browser::open_url` or `browser::open_files`.
    OpenSource(PartSource),
    /// Closes the demo and plays this one, which is already open, such as a demo in memory.
    Load(Demo),
    /// Closes the demo.
    Close,
    /// Closes the demo because the game cannot play it, with a [`PlaybackFailed`] that gives this cause.
    Refuse(String),
    /// Plays on.
    Play,
    /// Stops at the end of the current tick.
    Pause,
    /// Plays if paused, and pauses if playing.
    TogglePause,
    /// Sets the speed, which is clamped to between 0.25 and 8.
    SetSpeed(f64),
    /// Pauses and moves by this many ticks.
    Step(i64),
    /// Goes to the state after this tick. It replaces a seek that is under way.
    Seek(u64),
    /// Plays a live demo's newest ticks, at 1x.
    GoLive,
    /// Chooses the channels that play.
    SetChannels(ChannelFilter),
}

impl Command for PlaybackCommand {
    type Out = ();

    fn apply(self, world: &mut World) {
        let opens = matches!(self, Self::Open(_) | Self::OpenFile(_) | Self::OpenSource(_) | Self::Load(_));
        if opens && let Some(cause) = replay::obstacle(world) {
            return fail(world, Error::payload(cause, None), None);
        }
        match self {
            Self::Open(path) => open(world, Wanted::Match(path)),
            Self::OpenFile(path) => open(world, Wanted::File(path)),
            Self::OpenSource(source) => open(world, Wanted::Source(source)),
            Self::Load(demo) => {
                close(world);
                replay::enter(world);
                start_playing(world, Ok(demo), None, Vec::new());
            }
            Self::Close => close(world),
            Self::Refuse(cause) => {
                let tick = world.resource::<Playback>().tick;
                close(world);
                fail(world, Error::payload(printable(&cause), tick), None);
            }
            control => control.apply_control(&mut world.resource_mut::<Playback>()),
        }
    }
}

impl PlaybackCommand {
    fn apply_control(self, playback: &mut Playback) {
        let player = match &mut playback.state {
            State::Closed => return,
            State::Opening { queued, .. } => return queued.push(self),
            State::Open(player) => player,
        };
        match self {
            Self::Play => player.play(),
            Self::TogglePause if player.is_paused() => player.play(),
            Self::Pause | Self::TogglePause => player.pause(),
            Self::SetSpeed(speed) => player.set_speed(speed),
            Self::Step(ticks) => player.step(ticks),
            Self::Seek(tick) => player.seek(tick),
            Self::GoLive => player.go_live(),
            Self::SetChannels(filter) => player.set_channels(filter),
            Self::Open(_) | Self::OpenFile(_) | Self::OpenSource(_) | Self::Load(_) | Self::Close | Self::Refuse(_) => {
            }
        }
        if player.is_paused() || player.is_catching_up() {
            playback.backlog = Duration::ZERO;
        }
    }
}

fn open(world: &mut World, wanted: Wanted) {
    close(world);
    replay::enter(world);
    let mut playback = world.resource_mut::<Playback>();
    playback.state = State::Opening { path: wanted.path(), queued: Vec::new() };
    playback.opener = Some(Opener::start(wanted));
}

fn close(world: &mut World) {
    let mut playback = world.resource_mut::<Playback>();
    playback.backlog = Duration::ZERO;
    playback.tick = None;
    playback.opener = None;
    if let State::Open(_) = std::mem::replace(&mut playback.state, State::Closed) {
        playback.has_closed = true;
        stage::clear_closed(world);
        world.trigger(StateReset { tick: None });
    }
}

/// Takes the newest demo from the opener: first the opened one, and then each longer version of a live one.
pub(super) fn poll_opener(world: &mut World) {
    let Some(opened) = world.resource::<Playback>().opener.as_ref().and_then(Opener::take) else { return };
    let playback = world.resource_mut::<Playback>().into_inner();
    // The opener is needed only while the demo is live.
    playback.opener.take_if(|_| !opened.as_ref().is_ok_and(Demo::is_live));
    if let State::Open(player) = &mut playback.state {
        match opened.and_then(|demo| player.extend(demo.clone()).map(|()| demo)) {
            Ok(demo) => world.trigger(DemoGrew { demo }),
            Err(error) => fail(world, error, None),
        }
    } else if let State::Opening { path, queued } = std::mem::replace(&mut playback.state, State::Closed) {
        start_playing(world, opened, Some(path), queued);
    }
    world.flush();
}

/// Starts playing a demo that has been opened, and applies the commands that waited for it. Or it reports the error.
fn start_playing(world: &mut World, opened: Result<Demo, Error>, path: Option<PathBuf>, queued: Vec<PlaybackCommand>) {
    let mut playback = world.resource_mut::<Playback>();
    let of_this_build =
        |demo: Demo| playback.build.as_ref().map_or(Ok(()), |build| demo.require_build(build)).map(|()| demo);
    match opened.and_then(of_this_build) {
        Ok(demo) => {
            demo.strays().iter().for_each(|stray| warn!("{}", printable(&stray.to_string())));
            playback.state = State::Open(Box::new(DemoPlayer::new(demo.clone())));
            queued.into_iter().for_each(|control| control.apply_control(&mut playback));
            world.trigger(DemoOpened { demo });
        }
        Err(error) => {
            playback.opener = None;
            fail(world, error, path);
        }
    }
}

pub(super) fn fail(world: &mut World, error: Error, path: Option<PathBuf>) {
    match &path {
        Some(path) => warn!("{path:?}: {error}"),
        None => warn!("{error}"),
    }
    world.trigger(PlaybackFailed { error, path });
}
