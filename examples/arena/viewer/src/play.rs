//! The client in a window: the player's input, and the live match or the killcam as the scene.

mod banner;
mod bug_report;

use arena::{Angle, TICK_HZ};
use arena_net::{Killcam, Live, Me, PlayerPlugin, Wish};
use bevy::prelude::*;
use bevy_tickreel_viewer::ViewerFonts;
pub use bug_report::BugReportPlugin;

use crate::{Look, View, drawing, scene, scene::Scene};

/// The whole client, for a player of this name. Add it after `DefaultPlugins`, and call [`arena_net::connect`].
#[derive(Debug)]
pub struct ArenaClientPlugin(pub String);

impl Plugin for ArenaClientPlugin {
    fn build(&self, app: &mut App) {
        let has_killcam = resource_exists::<Killcam>;
        let look = (scene::capture.run_if(has_killcam), capture_live.run_if(not(has_killcam)), follow, steer);
        let mut view = View::new(None);
        view.is_fixed = true;
        app.add_plugins((PlayerPlugin(self.0.clone()), drawing))
            .init_resource::<ViewerFonts>()
            .insert_resource(view)
            .add_systems(Update, look.chain().in_set(Look))
            .add_systems(Update, banner::show.after(Look));
    }
}

/// Shows the live match one tick behind the server, interpolating from the previous tick to the latest.
fn capture_live(live: Res<Live>, time: Res<Time<Real>>, mut scene: ResMut<Scene>) {
    let step = time.delta_secs() * TICK_HZ as f32;
    if scene.replay != live.0 {
        // A frame that is longer than a tick is on screen for longer than that tick's motion takes.
        scene.replay = live.0.clone();
        scene.tick = live.0.tick;
        scene.blend = (step / 2.0).min(1.0);
    } else if scene.blend < 1.0 {
        scene.blend = (scene.blend + step).min(1.0);
    }
}

fn follow(me: Option<Res<Me>>, killcam: Option<Res<Killcam>>, mut view: ResMut<View>) {
    let player = killcam.map(|killcam| killcam.killer).or(me.map(|me| me.0));
    if let Some(player) = player.filter(|player| view.following() != Some(*player)) {
        view.follow(player);
    }
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    me: If<Res<Me>>,
    (scene, view): (Res<Scene>, Res<View>),
    mut wish: ResMut<Wish>,
) {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
    let axis = |more, less| i8::from(keys.any_pressed(more)) - i8::from(keys.any_pressed(less));
    wish.walk = [axis([KeyD, ArrowRight], [KeyA, ArrowLeft]), axis([KeyW, ArrowUp], [KeyS, ArrowDown])];
    // A click can begin and end within one frame.
    wish.fire = buttons.pressed(MouseButton::Left) || buttons.just_pressed(MouseButton::Left);
    if let Some((pointer, player)) = window.cursor_position().zip(scene.replay.player(me.0.0)) {
        let towards = pointer - view.to_window(player.position_at(scene.blend));
        wish.aim = Angle::of(Vec2::new(towards.x, -towards.y));
    }
}
