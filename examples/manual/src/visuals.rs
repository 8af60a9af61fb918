//! `docs/bevy-visuals.md`.

use bevy::{prelude::*, render::render_resource::AsBindGroup, sprite_render::Material2d};
use bevy_tickreel::prelude::*;

#[derive(Component, Reflect)]
#[reflect(no_auto_register)]
struct Joint([Entity; 2]);

#[derive(Asset, AsBindGroup, Reflect, Clone)]
#[reflect(no_auto_register)]
struct Glow {}

impl Material2d for Glow {}

fn register(app: &mut App) {
    app.record_visuals()
        .record_reflected::<Joint>("joint")
        .record_resource_with::<ClearColor>("sky", Codec::reflect())
        .record_material_2d::<Glow>("glow");
}
