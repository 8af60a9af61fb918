//! What stays on the map for a while after a kill, a sharp turn or a mark. Each fades by the demo's ticks.

use std::f32::consts::TAU;

use arena::{Angle, PlayerView, SharpTurn, to_units};
use bevy::prelude::*;

use crate::{
    canvas::{Ink, heading},
    field::Painter,
    labels::{Label, Topic},
    scene::Scene,
    style,
};

const KILL_SECONDS: f32 = 0.5;
const TURN_SECONDS: f32 = 1.5;
/// How long the line of a turn's new aim is shown: briefly, since it does not move and soon points at nobody.
const RAY_SECONDS: f32 = 0.4;
/// The length of the line of a turn's new aim, in units.
const RAY_LENGTH: f32 = 600.0;

/// An effect's opacity: full for most of its life, and then fading to nothing.
fn strength(progress: f32) -> f32 {
    ((1.0 - progress) / 0.4).min(1.0)
}

/// A ring that spreads from each victim.
pub fn kills(painter: &mut Painter) {
    let scene = painter.scene;
    for kill in &scene.replay.state.feed.kills {
        let Some(progress) = scene.progress(kill.tick, KILL_SECONDS) else { continue };
        let fell =
            |view: &PlayerView| !view.player.is_alive() && view.member.is_some_and(|who| who.name == kill.victim);
        let Some(victim) = scene.replay.players().find(fell) else { continue };
        let ink = Ink::from(style::team(victim.player.team)).faded((1.0 - progress).powi(2));
        painter.canvas.ring(painter.place(&victim), painter.radius * (1.0 + 2.5 * progress.sqrt()), 2.0, ink);
    }
}

/// A sharp turn's place in the window.
struct Wedge {
    turn: SharpTurn,
    strength: f32,
    centre: Vec2,
    radius: f32,
    start: f32,
    sweep: f32,
}

fn wedges(painter: &Painter) -> Vec<Wedge> {
    let scene: &Scene = painter.scene;
    let wedge = |turn: &SharpTurn| {
        // The wedge moves with the player, or it would seem to belong to whoever walks there next.
        let centre = painter.place(&scene.replay.player(turn.player)?);
        Some(Wedge {
            turn: *turn,
            strength: strength(scene.progress(turn.tick, TURN_SECONDS)?),
            centre,
            radius: (110.0 * painter.view.scale()).clamp(52.0, 150.0),
            start: painter.view.on_screen(turn.from.radians()),
            sweep: turn.from.turn_to(turn.to) as f32 / Angle::TURN as f32 * TAU,
        })
    };
    scene.replay.state.feed.turns.iter().filter_map(wedge).collect()
}

/// For each sharp turn, the wedge that the aim crossed: from a dashed line before to a solid one after.
pub fn turns(painter: &mut Painter) {
    for Wedge { turn, strength, centre, radius, start, sweep, .. } in wedges(painter) {
        let (ink, end) = (Ink::from(style::WARNING).faded(strength), start + sweep);
        if let Some(progress) = painter.scene.progress(turn.tick, RAY_SECONDS) {
            let (origin, ink) = (to_units(turn.position.into()), ink.faded(1.0 - progress));
            let reach = origin + turn.to.direction() * painter.sight(origin, turn.to.radians(), RAY_LENGTH);
            let [from, to] = [origin, reach].map(|point| painter.view.to_window(point));
            painter.canvas.streak(from, to, 2.0, [ink, ink.faded(0.3)]);
        }
        let canvas = &mut painter.canvas;
        canvas.sweep(centre, start, sweep, &[(0.0, ink.faded(0.02)), (radius, ink.faded(0.16))]);
        canvas.arc(centre, radius, start, sweep, 2.0, ink);
        for dash in 0..6 {
            let at = |share: f32| centre + heading(start) * radius * (dash as f32 + share) / 6.0;
            canvas.line(at(0.45), at(1.0), 1.5, ink);
        }
        canvas.line(centre, centre + heading(end) * radius, 2.0, ink);

        let (tip, back) = (centre + heading(end) * radius, end - sweep.signum() * 10.0 / radius);
        for side in [-5.0, 5.0] {
            canvas.line(tip, centre + heading(back) * (radius + side), 2.0, ink);
        }
    }
}

/// Each wedge's degrees, on a plate that covers whoever walks there.
pub fn turn_labels(painter: &mut Painter) {
    for Wedge { turn, strength, centre, radius, start, sweep, .. } in wedges(painter).into_iter().rev() {
        let (text, size) = (format!("{}° in one tick", turn.degrees()), (13.0 * painter.layout.scale).round());
        let half = Vec2::new(style::width(&text, size) / 2.0 + 6.0, size * 0.85).round();
        let outward = heading(start + sweep / 2.0);
        let mut place = centre + outward * (radius + 6.0 + half.dot(outward.abs()));
        let mut area = painter.layout.map_in_window();
        if area.contains(centre) {
            area.max.y -= painter.layout.notices_height();
            place = place.max(area.min + half).min(area.max - half);
        }
        let plate = Rect::from_center_half_size(place.round(), half);
        painter.canvas.rect(plate, Ink::from(style::WARNING).faded(strength));
        let (topic, color) =
            (Topic::Turn(turn.tick, turn.player), style::BACKGROUND.with_alpha(strength.sqrt().sqrt()));
        painter.labels.push(Label { topic, text, centre: plate.center(), size, bold: true, color });
    }
}

/// Rings the subject of a mark, and the player who is followed.
pub fn highlight(painter: &mut Painter, player: &PlayerView) {
    let (centre, radius) = (painter.place(player), painter.radius * 2.1 + 4.0);
    if let Some((mark, progress)) = painter.scene.mark_on(player) {
        painter.canvas.ring(centre, radius, 2.0, Ink::from(style::mark(mark.kind())).faded(strength(progress)));
    } else if painter.view.following() == Some(player.id) {
        painter.canvas.ring(centre, radius, 1.5, Ink::from(style::TEXT).faded(0.6));
    }
}
