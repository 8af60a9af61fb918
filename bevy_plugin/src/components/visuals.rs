//! One call for the components that make an entity look as it does.

mod limits;

use bevy::{
    camera::visibility::RenderLayers,
    prelude::*,
    reflect::{GetTypeRegistration, Typed},
    sprite::{Anchor, SpriteMesh, Text2dShadow},
    sprite_render::Material2d,
    text::{FontHinting, LetterSpacing, LineHeight, TextBounds},
};
use bevy_mesh::MeshTag;

use super::{reflect::Reflected, register::Sealed, stage, wire::Decoded};
use crate::{Codec, RecordAppExt, RecordAs, RecordReflectExt, Watchable};

/// Registers what entities look like. It needs the `visuals` feature, and for 3D the `pbr` feature.
pub trait RecordVisualsExt: Sealed {
    /// Records the components of Bevy that decide how a [`Recorded`](crate::Recorded) entity looks, with the meshes,
    /// materials and images that the game makes at run time. `docs/bevy-visuals.md` lists them.
    ///
    /// `Transform` is recorded as `transform` and interpolated, and the other names start with `bevy-`. If the game
    /// registers one of these types itself, before or after this call, the game's registration holds.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tickreel::prelude::*;
    /// App::new().record_visuals().record_reflected::<Name>(RecordAs::new("name").with_audience("staff"));
    /// ```
    fn record_visuals(&mut self) -> &mut Self;

    /// Records a 2D material of the game's own: the component `MeshMaterial2d<M>`, and the assets of the type `M`.
    fn record_material_2d<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Material2d + FromReflect + Typed + GetTypeRegistration;

    /// Records a 3D material of the game's own: the component `MeshMaterial3d<M>`, and the assets of the type `M`.
    #[cfg(feature = "pbr")]
    fn record_material_3d<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Material + FromReflect + Typed + GetTypeRegistration;
}

impl RecordVisualsExt for App {
    fn record_visuals(&mut self) -> &mut Self {
        self.record_component_with("transform", Codec::<Transform>::serde().by_default());
        if !stage::is_interpolated::<Transform>(self.world()) {
            self.interpolate_transform();
        }
        add::<Visibility>(self, "bevy-visibility");
        add::<Name>(self, "bevy-name");
        add::<RenderLayers>(self, "bevy-render-layers");
        self.record_component_with("bevy-watchable", Codec::<Watchable>::serde().by_default());
        add_2d(self);
        add_text(self);
        add_ui(self);
        #[cfg(feature = "pbr")]
        add_3d(self);
        self
    }

    fn record_material_2d<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Material2d + FromReflect + Typed + GetTypeRegistration,
    {
        let name = name.into();
        self.record_asset::<M>(name.name()).record_reflected::<MeshMaterial2d<M>>(name)
    }

    #[cfg(feature = "pbr")]
    fn record_material_3d<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Material + FromReflect + Typed + GetTypeRegistration,
    {
        let name = name.into();
        self.record_asset::<M>(name.name()).record_reflected::<MeshMaterial3d<M>>(name)
    }
}

fn add_2d(app: &mut App) {
    add_checked::<Sprite>(app, "bevy-sprite", limits::sprite);
    add::<SpriteMesh>(app, "bevy-sprite-mesh");
    add::<Anchor>(app, "bevy-anchor");
    add::<Mesh2d>(app, "bevy-mesh-2d");
    add::<MeshTag>(app, "bevy-mesh-tag");
    add::<MeshMaterial2d<ColorMaterial>>(app, "bevy-color-material");
}

fn add_text(app: &mut App) {
    add::<Text2d>(app, "bevy-text-2d");
    add::<Text2dShadow>(app, "bevy-text-2d-shadow");
    add::<Text>(app, "bevy-text");
    add::<TextShadow>(app, "bevy-text-shadow");
    add::<TextSpan>(app, "bevy-text-span");
    add_checked::<TextFont>(app, "bevy-text-font", limits::font);
    add::<TextColor>(app, "bevy-text-color");
    add::<TextBackgroundColor>(app, "bevy-text-background-color");
    add::<TextLayout>(app, "bevy-text-layout");
    add::<TextBounds>(app, "bevy-text-bounds");
    add::<LineHeight>(app, "bevy-line-height");
    add::<LetterSpacing>(app, "bevy-letter-spacing");
    add::<FontHinting>(app, "bevy-font-hinting");
    add::<Underline>(app, "bevy-underline");
    add::<UnderlineColor>(app, "bevy-underline-color");
    add::<Strikethrough>(app, "bevy-strikethrough");
    add::<StrikethroughColor>(app, "bevy-strikethrough-color");
}

fn add_ui(app: &mut App) {
    add_checked::<Node>(app, "bevy-node", limits::node);
    add::<UiTransform>(app, "bevy-ui-transform");
    add::<ImageNode>(app, "bevy-image-node");
    add::<BackgroundColor>(app, "bevy-background-color");
    add::<BackgroundGradient>(app, "bevy-background-gradient");
    add::<BorderColor>(app, "bevy-border-color");
    add::<BorderGradient>(app, "bevy-border-gradient");
    add::<Outline>(app, "bevy-outline");
    add::<BoxShadow>(app, "bevy-box-shadow");
    add::<ScrollPosition>(app, "bevy-scroll-position");
    add::<ZIndex>(app, "bevy-z-index");
    add::<GlobalZIndex>(app, "bevy-global-z-index");
}

#[cfg(feature = "pbr")]
fn add_3d(app: &mut App) {
    use bevy::light::{CascadeShadowConfig, NotShadowCaster, NotShadowReceiver, RectLight};

    add::<Mesh3d>(app, "bevy-mesh-3d");
    add::<MeshMaterial3d<StandardMaterial>>(app, "bevy-standard-material");
    add::<PointLight>(app, "bevy-point-light");
    add::<SpotLight>(app, "bevy-spot-light");
    add::<RectLight>(app, "bevy-rect-light");
    add::<DirectionalLight>(app, "bevy-directional-light");
    add_checked::<CascadeShadowConfig>(app, "bevy-shadow-cascades", limits::cascades);
    add::<NotShadowCaster>(app, "bevy-not-shadow-caster");
    add::<NotShadowReceiver>(app, "bevy-not-shadow-receiver");
}

fn add<C: Component + FromReflect + Typed + GetTypeRegistration>(app: &mut App, name: &'static str) {
    add_checked::<C>(app, name, |_| Ok(()));
}

fn add_checked<C>(app: &mut App, name: &'static str, check: fn(&C) -> Decoded<()>)
where
    C: Component + FromReflect + Typed + GetTypeRegistration,
{
    app.record_component_with(name, Codec::of(Reflected::new(true, check)).by_default());
}
