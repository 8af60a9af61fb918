//! Keeps the moment in the link: in the address bar, or for a viewer in a frame by telling the page around it.

use std::{path::PathBuf, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{player::Moment, prelude::*};
use wasm_bindgen::JsValue;

use crate::{args::ViewerArgs, link, schedule::Show, session::Session, warnings::Warnings};

/// Safari refuses to change the address more than 100 times in 30 seconds, and a drag seeks in every frame.
const CHANGE_INTERVAL: Duration = Duration::from_millis(350);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Tick(u64),
    /// The start of the link's demo, or its newest tick if it is live.
    Default,
    /// The user has opened a demo that the link does not lead to.
    OtherDemo,
}

#[derive(Resource)]
struct Link {
    /// The path that the link's demo has in the [`Session`].
    demo: PathBuf,
    wanted: Place,
    written: Place,
    /// The earliest time for the next change.
    next_change: Duration,
}

pub(super) fn plugin(app: &mut App) {
    // Only a game that has handed its link to the viewer wants it changed.
    let args = app.world().resource::<ViewerArgs>();
    let url = args.file.as_ref().filter(|_| args.link_problems.is_some());
    let Some(source) = url.and_then(|url| args.urls.open(&url.to_string_lossy()).ok()) else { return };
    let place = if let Some(Moment::Tick(tick)) = args.at { Place::Tick(tick) } else { Place::Default };
    app.insert_resource(Link { demo: source.path().into(), wanted: place, written: place, next_change: default() })
        .add_observer(warn_of_missing_moment)
        .add_observer(seeked)
        .add_systems(Update, follow.in_set(Show::Gather));
}

/// Playback goes to the nearest tick that the demo has, which must not pass for the one that the link names.
fn warn_of_missing_moment(
    opened: On<DemoOpened>,
    (args, session, link): (Res<ViewerArgs>, Res<Session>, Res<Link>),
    mut warnings: ResMut<Warnings>,
) {
    let Some(at) = args.at.filter(|_| session.path.as_ref() == Some(&link.demo)) else { return };
    if opened.demo.ticks().is_none_or(|ticks| !ticks.contains(&at.tick_in(&opened.demo))) {
        warnings.add("This demo does not have the moment that the link names, so the nearest one is shown.");
    }
}

fn seeked(seeked: On<Seeked>, playback: Res<Playback>, mut link: ResMut<Link>) {
    let is_live = playback.player().is_some_and(|player| player.keeps_up());
    link.wanted = if is_live { Place::Default } else { Place::Tick(seeked.tick) };
}

fn follow(time: Res<Time<Real>>, playback: Res<Playback>, session: Res<Session>, mut link: ResMut<Link>) {
    let Some(player) = playback.player() else { return };
    if session.path.as_ref() != Some(&link.demo) {
        link.wanted = Place::OtherDemo;
    } else if player.is_paused() && !player.is_catching_up() {
        link.wanted = Place::Tick(player.target());
    }
    if link.wanted != link.written && time.elapsed() >= link.next_change {
        if let Err(error) = write(link.wanted) {
            warn!("cannot put the moment into the link: {error:?}");
        }
        link.written = link.wanted;
        link.next_change = time.elapsed() + CHANGE_INTERVAL;
    }
}

fn write(place: Place) -> Result<(), JsValue> {
    let Some(window) = web_sys::window() else { return Ok(()) };
    let tick = if let Place::Tick(tick) = place { Some(tick.to_string()) } else { None };
    if let Some(parent) = window.parent()?.filter(|parent| *parent != window) {
        let message = js_sys::Object::new();
        js_sys::Reflect::set(&message, &"type".into(), &"tickreel-moment".into())?;
        js_sys::Reflect::set(&message, &"tick".into(), &tick.map_or(JsValue::NULL, JsValue::from))?;
        // A sandboxed frame cannot know its parent's origin, and that page has chosen the demo itself.
        return parent.post_message(&message, "*");
    }
    let address = web_sys::Url::new(&window.location().href()?)?;
    let parameters = address.search_params();
    parameters.delete(link::AT);
    match tick {
        Some(tick) => parameters.set(link::TICK, &tick),
        None => parameters.delete(link::TICK),
    }
    if place == Place::OtherDemo {
        parameters.delete(link::DEMO);
    }
    let history = window.history()?;
    history.replace_state_with_url(&history.state()?, "", Some(&address.href()))
}
