//! The controls.

use std::{path::PathBuf, time::Duration};

use bevy::prelude::*;
use tickreel_player::{ChannelFilter, Demo, DemoPlayer, Error, Follower, PartSource, printable};

use super::{Opener, State};
use crate::{DemoGrew, DemoOpened, Playback, PlaybackFailed, StateReset, components::stage};

/// Steers playback: `commands.queue(PlaybackCommand::Seek(1842))`.
///
/// Controls that come while a file is opening wait for it. With no demo they do nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PlaybackCommand {
    /// Closes the demo and opens this file in the background, with the parts of its match that follow it. It plays from
    /// its start, at 1x, with all channels. Files that do not chain on are logged, and are the demo's
    /// [`strays`](Demo::strays). A match that is still being recorded is followed, with a [`DemoGrew`] now and then.
    Open(PathBuf),
    /// Likewise, with only this file.
    OpenFile(PathBuf),
    /// Likewise with any source, such as a URL from `tickreel-remote`.
    OpenSource(PartSource),
    /// Likewise with a demo that is already open, such as one in memory.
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
    /// Sets the speed, held between 0.25 and 8.
    SetSpeed(f64),
    /// Pauses and moves by this many ticks.
    Step(i64),
    /// Goes to the state after this tick. It replaces a seek that has not arrived.
    Seek(u64),
    /// Plays a live demo's newest ticks, at 1x.
    GoLive,
    /// Chooses the channels that play.
    SetChannels(ChannelFilter),
}

impl Command for PlaybackCommand {
    type Out = ();

    fn apply(self, world: &mut World) {
        match self {
            Self::Open(path) => open(world, path.clone(), || Follower::open(path)),
            Self::OpenFile(path) => open(world, path.clone(), || Follower::new(PartSource::open(path)?.alone())),
            Self::OpenSource(source) => open(world, source.path().into(), || Follower::new(source)),
            Self::Load(demo) => {
                close(world);
                adopt(world, Ok(demo), None, Vec::new());
            }
            Self::Close => close(world),
            Self::Refuse(cause) => {
                let tick = world.resource::<Playback>().tick;
                close(world);
                fail(world, Error::payload(printable(&cause), tick), None);
            }
            control => control.steer(&mut world.resource_mut::<Playback>()),
        }
    }
}

impl PlaybackCommand {
    fn steer(self, playback: &mut Playback) {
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
            playback.owed = Duration::ZERO;
        }
    }
}

fn open(world: &mut World, path: PathBuf, open: impl FnOnce() -> Result<Follower, Error> + Send + 'static) {
    close(world);
    let mut playback = world.resource_mut::<Playback>();
    (playback.state, playback.opener) = (State::Opening { path, queued: Vec::new() }, Some(Opener::start(open)));
}

fn close(world: &mut World) {
    let mut playback = world.resource_mut::<Playback>();
    (playback.owed, playback.tick, playback.opener) = (Duration::ZERO, None, None);
    if let State::Open(_) = std::mem::replace(&mut playback.state, State::Closed) {
        playback.has_closed = true;
        stage::clear_closed(world);
        world.trigger(StateReset { tick: None });
    }
}

/// Takes the demo from the opening thread once it has one, and each longer one after that.
pub(super) fn take_news(world: &mut World) {
    let Some(news) = world.resource::<Playback>().opener.as_ref().and_then(Opener::take) else { return };
    let playback = world.resource_mut::<Playback>().into_inner();
    playback.opener.take_if(|_| !news.as_ref().is_ok_and(Demo::is_live));
    if let State::Open(player) = &mut playback.state {
        match news.and_then(|demo| player.extend(demo.clone()).map(|()| demo)) {
            Ok(demo) => world.trigger(DemoGrew { demo }),
            Err(error) => fail(world, error, None),
        }
    } else if let State::Opening { path, queued } = std::mem::replace(&mut playback.state, State::Closed) {
        adopt(world, news, Some(path), queued);
    }
    world.flush();
}

fn adopt(world: &mut World, opened: Result<Demo, Error>, path: Option<PathBuf>, queued: Vec<PlaybackCommand>) {
    let mut playback = world.resource_mut::<Playback>();
    let of_this_build =
        |demo: Demo| playback.build.as_ref().map_or(Ok(()), |build| demo.require_build(build)).map(|()| demo);
    match opened.and_then(of_this_build) {
        Ok(demo) => {
            demo.strays().iter().for_each(|stray| warn!("{}", printable(&stray.to_string())));
            playback.state = State::Open(Box::new(DemoPlayer::new(demo.clone())));
            queued.into_iter().for_each(|control| control.steer(&mut playback));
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
