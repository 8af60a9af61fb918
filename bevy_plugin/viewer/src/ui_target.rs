//! Tells a root UI node which camera draws it, and at what scale and size.
//!
//! Bevy has one `UiScale` for all cameras, and the viewer needs one scale for the game's UI and another for the controls.
//! The components that hold a root's values have no constructors, so their fields are set through reflection.

use bevy::{
    app::Propagate,
    prelude::*,
    ui::{ComputedUiRenderTargetInfo, ComputedUiTargetCamera},
};

pub(crate) fn target_camera(camera: Entity) -> Propagate<ComputedUiTargetCamera> {
    let mut target = ComputedUiTargetCamera::default();
    set_field(&mut target, "camera", camera);
    Propagate(target)
}

pub(crate) fn target_info(scale_factor: f32, physical_size: UVec2) -> Propagate<ComputedUiRenderTargetInfo> {
    let mut info = ComputedUiRenderTargetInfo::default();
    set_field(&mut info, "scale_factor", scale_factor);
    set_field(&mut info, "physical_size", physical_size);
    Propagate(info)
}

fn set_field<T: Reflect>(component: &mut impl Struct, name: &str, value: T) {
    match component.get_field_mut(name) {
        Some(field) => *field = value,
        None => bevy::log::error_once!("the replay controls cannot be placed: this Bevy's UI has no field {name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bevy_has_the_fields() {
        let (camera, info) = (World::new().spawn_empty().id(), target_info(0.5, UVec2::new(3, 4)).0);
        assert_eq!(target_camera(camera).0.get(), Some(camera));
        assert_eq!((info.scale_factor(), info.physical_size()), (0.5, UVec2::new(3, 4)));
    }
}
