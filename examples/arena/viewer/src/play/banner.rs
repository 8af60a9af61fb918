//! The line that says what the client is doing.

use arena_net::{Killcam, Live, Me};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel_viewer::ViewerFonts;

use crate::{
    hud::slot::{Pen, group},
    layout::Layout,
    style,
};

/// How long the controls are explained.
const HINT_SECONDS: f32 = 8.0;

#[derive(Component, Clone, PartialEq)]
pub struct Banner {
    heading: &'static str,
    text: String,
    color: Color,
    area: Rect,
}

pub fn show(
    mut commands: Commands,
    (state, me, live, killcam): (Res<State<ClientState>>, Option<Res<Me>>, Res<Live>, Option<Res<Killcam>>),
    (layout, fonts, time): (Res<Layout>, Res<ViewerFonts>, Res<Time<Real>>),
    shown: Option<Single<(Entity, &Banner)>>,
    mut joined_at: Local<Option<f32>>,
) {
    let since_joining = me.map(|_| time.elapsed_secs() - *joined_at.get_or_insert(time.elapsed_secs()));
    let line = match (state.get(), since_joining, killcam) {
        (ClientState::Disconnected, None, _) => {
            Some(("NOT CONNECTED", "No server answered, or it is full or of another build".into(), style::WARNING))
        }
        (ClientState::Disconnected, ..) => {
            Some(("DISCONNECTED", "The server has stopped, or has removed you".into(), style::WARNING))
        }
        (_, None, _) => Some(("CONNECTING", "Waiting for the server".into(), style::DIM)),
        (_, _, Some(killcam)) => {
            let killer = live.0.player(killcam.killer).map_or("someone who has left".into(), |it| style::name_of(&it));
            Some(("KILLCAM", format!("Killed by {killer}"), style::WARNING))
        }
        (_, Some(..HINT_SECONDS), _) => {
            Some(("WASD", "Walk. Aim with the mouse, and click to fire".into(), style::DIM))
        }
        _ => None,
    };
    let banner = line.map(|(heading, text, color)| Banner { heading, text, color, area: layout.map });
    if shown.as_ref().map(|shown| shown.1) == banner.as_ref() {
        return;
    }
    if let Some(shown) = shown {
        commands.entity(shown.0).despawn();
    }
    let Some(banner) = banner else { return };
    let pen = Pen { fonts: &fonts, scale: layout.scale };
    let place = Node {
        position_type: PositionType::Absolute,
        left: px(banner.area.min.x),
        top: px(banner.area.min.y + 8.0),
        width: px(banner.area.width()),
        justify_content: JustifyContent::Center,
        ..default()
    };
    let texts = children![pen.bold(banner.heading, 13.0, banner.color), pen.text(&banner.text, 13.0, style::TEXT)];
    let plate = (pen.plate(32.0, banner.color), texts);
    commands.spawn((Name::new("banner"), group(place), children![plate])).insert(banner.clone());
}
