//! Slots: nodes of the HUD that are rebuilt only when their content changes, since laying out text is slow.

use bevy::{ecs::system::SystemParam, picking::hover::Hovered, prelude::*};
use bevy_tickreel_viewer::ViewerFonts;

use crate::{layout::Layout, style};

/// Something that a [`Slot`] can show.
pub trait Content: PartialEq + Send + Sync + 'static {
    fn spawn(&self, slot: &mut ChildSpawnerCommands, pen: &Pen);
}

#[derive(Component)]
pub struct Slot<C> {
    index: usize,
    pub content: Option<C>,
}

impl<C> Slot<C> {
    pub fn new(index: usize) -> Self {
        Self { index, content: None }
    }
}

/// Spawns `count` slots that the pointer passes through.
pub fn spawn_slots<C: Content>(parent: &mut ChildSpawnerCommands, count: usize) {
    for index in 0..count {
        parent.spawn((Slot::<C>::new(index), group(Node { flex_shrink: 0.0, max_width: percent(100), ..default() })));
    }
}

#[derive(SystemParam)]
pub struct Slots<'w, 's, C: Content> {
    commands: Commands<'w, 's>,
    fonts: Res<'w, ViewerFonts>,
    layout: Res<'w, Layout>,
    slots: Query<'w, 's, (Entity, &'static mut Slot<C>)>,
}

impl<C: Content> Slots<'_, '_, C> {
    /// Gives each slot the content for its index.
    pub fn fill(&mut self, content_for: impl Fn(usize) -> Option<C>) {
        let pen = Pen { fonts: &self.fonts, scale: self.layout.scale };
        for (entity, mut slot) in &mut self.slots {
            let content = content_for(slot.index);
            if content != slot.content {
                let mut entity = self.commands.entity(entity);
                entity.despawn_children();
                if let Some(new) = &content {
                    entity.with_children(|slot| new.spawn(slot, &pen));
                }
                slot.content = content;
            }
        }
    }
}

/// Makes text and lengths at the layout's scale.
pub struct Pen<'a> {
    pub fonts: &'a ViewerFonts,
    pub scale: f32,
}

impl Pen<'_> {
    pub fn px(&self, length: f32) -> Val {
        px((length * self.scale).round())
    }

    pub fn font(&self, face: &Handle<Font>, size: f32) -> TextFont {
        TextFont::from_font_size((size * self.scale).round()).with_font(face.clone())
    }

    pub fn text(&self, text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
        line(text.into(), self.font(&self.fonts.regular, size), color)
    }

    pub fn bold(&self, text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
        line(text.into(), self.font(&self.fonts.bold, size), color)
    }

    pub fn mono(&self, text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
        line(text.into(), self.font(&self.fonts.mono, size), color)
    }

    /// A rounded plate of this height, with its children in a row.
    pub fn plate(&self, height: f32, border: Color) -> impl Bundle {
        let node = Node {
            height: self.px(height),
            margin: UiRect::vertical(self.px(2.0)),
            padding: UiRect::horizontal(self.px(height * 0.35)),
            column_gap: self.px(height * 0.28),
            align_items: AlignItems::Center,
            border: UiRect::all(px(1)),
            border_radius: BorderRadius::all(self.px(5.0)),
            overflow: Overflow::clip(),
            ..default()
        };
        (group(node), BackgroundColor(style::PANEL), BorderColor::all(border))
    }
}

fn line(text: String, font: TextFont, color: Color) -> impl Bundle {
    (Text(text), font, TextColor(color), TextLayout::no_wrap(), Pickable::IGNORE)
}

/// A node that the pointer passes through.
pub fn group(node: Node) -> impl Bundle {
    (node, Pickable::IGNORE)
}

/// Marks a node that is highlighted under the pointer.
#[derive(Component)]
pub struct Shaded;

/// Makes a node take clicks.
pub fn button() -> impl Bundle {
    (Shaded, Pickable::default(), Hovered::default())
}

pub fn shade(mut buttons: Query<(&Hovered, &mut BackgroundColor), With<Shaded>>) {
    for (hovered, mut background) in &mut buttons {
        background.set_if_neq(BackgroundColor(if hovered.get() { style::HOVERED } else { style::PANEL }));
    }
}
