//! Buttons, and small helpers that change a node only when it must change.

use bevy::{ecs::system::IntoObserverSystem, picking::hover::Hovered, prelude::*, ui_widgets::observe};

use super::{
    pointer::{Clicked, Scrolled},
    theme::{self, ViewerFonts},
};
use crate::{action::ViewerAction, schedule::Show};

pub const BUTTON_HEIGHT: f32 = 30.0;

/// A clickable node's colours: at rest, and under the pointer.
#[derive(Component, Clone, Copy, PartialEq)]
#[require(Hovered, BackgroundColor)]
pub struct Look(pub Color, pub Color);

impl Look {
    pub const FLAT: Self = Self(Color::NONE, theme::HOVER);
    pub const RAISED: Self = Self(theme::RAISED, theme::HOVER);
    pub const LIT: Self = Self(theme::SELECTED, theme::TRACK);
    pub const PRIMARY: Self = Self(theme::ACCENT, theme::ACCENT_HOVER);

    pub fn lit_if(lit: bool) -> Self {
        if lit { Self::LIT } else { Self::FLAT }
    }
}

/// What a click on the node does.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Does(pub ViewerAction);

/// On a node whose content the mouse wheel scrolls.
#[derive(Component)]
#[require(ScrollPosition)]
pub struct Scrolls;

/// A hidden node that an optional part of the viewer fills, if the app has that part.
#[derive(Component, Clone, Copy, PartialEq)]
#[require(Node { display: Display::None, ..default() })]
pub enum Slot {
    BookmarkButton,
    BookmarkCard,
    BookmarkLane,
    DemoList,
    ListButton,
}

pub(super) fn plugin(app: &mut App) {
    app.add_observer(act).add_observer(scroll).add_systems(Update, restyle.in_set(Show::Finish));
}

/// A button's layout.
pub fn button_node() -> Node {
    Node {
        height: px(BUTTON_HEIGHT),
        min_width: px(BUTTON_HEIGHT + 2.0),
        padding: UiRect::horizontal(px(8)),
        column_gap: px(6),
        flex_shrink: 0.0,
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        border_radius: BorderRadius::all(px(6)),
        ..default()
    }
}

/// A button that triggers `action`. Its `Name` is the action's.
pub fn button(action: ViewerAction, look: Look, content: impl Bundle) -> impl Bundle {
    (Does(action), Name::new(format!("{action:?}")), look, button_node(), children![content])
}

/// The button that closes the demo, in a game that can be played.
pub fn back_to_game(fonts: &ViewerFonts) -> impl Bundle + use<> {
    button(ViewerAction::CloseDemo, Look::LIT, theme::line(&fonts.regular, 13.0, theme::TEXT, "Back to the game"))
}

/// A smaller button that runs `on_click`.
pub fn small_button<M: Send + Sync + 'static>(
    name: &'static str,
    content: impl Bundle,
    on_click: impl IntoObserverSystem<Clicked, (), M> + Sync,
) -> impl Bundle {
    (Name::new(name), Look::FLAT, Node { height: px(24), ..button_node() }, observe(on_click), children![content])
}

/// Children side by side, centred on one line.
pub fn row(gap: f32) -> Node {
    Node { align_items: AlignItems::Center, column_gap: px(gap), ..default() }
}

/// A node that takes the remaining width of a row, and clips what does not fit.
pub fn filler() -> Node {
    Node { flex_grow: 1.0, flex_basis: px(0), min_width: px(0), overflow: Overflow::clip_x(), ..row(10.0) }
}

pub fn dot(colour: Color) -> impl Bundle {
    let node = Node { width: px(8), height: px(8), flex_shrink: 0.0, border_radius: BorderRadius::MAX, ..default() };
    (node, BackgroundColor(colour), Pickable::IGNORE)
}

/// A box that floats over the rest, hidden at first.
pub fn card(node: Node) -> impl Bundle {
    let node =
        Node { display: Display::None, border: UiRect::all(px(1)), border_radius: BorderRadius::all(px(8)), ..node };
    (node, BackgroundColor(theme::RAISED), BorderColor::all(theme::TRACK))
}

/// A node that centres a card in its parent, and that the pointer passes through.
pub fn centred(align_items: AlignItems) -> impl Bundle {
    let node = Node {
        position_type: PositionType::Absolute,
        width: percent(100),
        height: percent(100),
        padding: UiRect::all(px(12)),
        justify_content: JustifyContent::Center,
        align_items,
        ..default()
    };
    (node, Pickable::IGNORE)
}

// Bevy runs layout and text shaping for every node that is marked as changed, so these two write only a real change.

pub fn set_shown(node: &mut Mut<Node>, shown: bool) {
    node.reborrow().map_unchanged(|node| &mut node.display).set_if_neq(if shown {
        Display::Flex
    } else {
        Display::None
    });
}

pub fn set_text(text: &mut Mut<Text>, new: &str) {
    if text.0 != new {
        new.clone_into(&mut text.0);
    }
}

fn act(mut click: On<Clicked>, buttons: Query<&Does>, mut commands: Commands) {
    if let Ok(Does(action)) = buttons.get(click.entity) {
        click.propagate(false);
        if click.button == PointerButton::Primary {
            commands.trigger(*action);
        }
    }
}

fn scroll(wheel: On<Scrolled>, mut lists: Query<(&mut ScrollPosition, &ComputedNode), With<Scrolls>>) {
    if let Ok((mut position, node)) = lists.get_mut(wheel.entity) {
        let room = ((node.content_size().y - node.size().y) * node.inverse_scale_factor()).max(0.0);
        position.y = (position.y + wheel.pixels).clamp(0.0, room);
    }
}

fn restyle(mut nodes: Query<(&Look, &Hovered, &mut BackgroundColor), Or<(Changed<Look>, Changed<Hovered>)>>) {
    for (Look(rest, hover), hovered, mut background) in &mut nodes {
        background.0 = *if hovered.get() { hover } else { rest };
    }
}
