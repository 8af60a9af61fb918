//! One player or thing in the view from above: a dot in the team's colour, a line for the facing, and a name.

use bevy::prelude::*;

use crate::ui::{
    theme::{self, ViewerFonts},
    widgets::{set_shown, set_text},
};

const DOT_SIZE: f32 = 10.0;
/// From the dot's middle to the tip of the facing line.
const FACING_LENGTH: f32 = 16.0;
/// A name is centred in a box this wide, so that its place does not depend on its measured width.
const NAME_WIDTH: f32 = 200.0;

/// What a marker shows.
#[derive(Clone, PartialEq)]
pub struct Look {
    /// In logical pixels from the view's top left corner.
    pub place: Vec2,
    pub yaw: Option<f32>,
    pub colour: Color,
    /// A thing such as a ball is a square, so that it does not differ from a player by colour alone.
    pub is_player: bool,
    pub name: String,
}

/// The entities of one marker. Markers are reused, and hidden while they are not needed.
pub struct Marker {
    root: Entity,
    dot: Entity,
    /// A node around the dot that is turned, and the line in it that points right.
    turned: Entity,
    facing: Entity,
    name: Entity,
}

pub type Parts<'w, 's> = Query<
    'w,
    's,
    (
        &'static mut Node,
        &'static mut UiTransform,
        &'static mut BackgroundColor,
        Option<(&'static mut Text, &'static mut TextColor)>,
    ),
    With<Part>,
>;

#[derive(Component)]
#[require(Pickable = Pickable::IGNORE)]
pub struct Part;

/// The colour that a team's name says, or else one for its `number` among the demo's teams.
pub fn team_colour(name: &str, number: usize) -> Color {
    let named = [("red", theme::BAD), ("blue", theme::ACCENT), ("green", theme::GOOD), ("yellow", theme::CAUTION)];
    let named = named.into_iter().find(|(colour, _)| name.eq_ignore_ascii_case(colour));
    // Every fourth of the palette, then its neighbours, so that two teams get colours that are far apart.
    named.map_or_else(|| theme::channel(number * 4 + number / 2), |(_, colour)| colour)
}

/// A node of this size whose middle is at its parent's top left corner.
fn around(size: Vec2) -> Node {
    let (left, top) = (px(-size.x / 2.0), px(-size.y / 2.0));
    Node { position_type: PositionType::Absolute, left, top, width: px(size.x), height: px(size.y), ..default() }
}

impl Marker {
    pub fn spawn(view: Entity, fonts: &ViewerFonts, commands: &mut Commands) -> Self {
        let hidden = Node { display: Display::None, ..around(Vec2::splat(DOT_SIZE)) };
        let root = commands.spawn((Part, Name::new("marker"), hidden, ChildOf(view))).id();
        let middle = Node { left: percent(50), top: percent(50), ..around(Vec2::ZERO) };
        let middle = commands.spawn((middle, Pickable::IGNORE, ChildOf(root))).id();
        let turned = commands.spawn((Part, around(Vec2::splat(2.0 * FACING_LENGTH)), ChildOf(middle))).id();
        let line = Node { left: percent(50), top: px(FACING_LENGTH - 1.0), ..around(Vec2::new(FACING_LENGTH, 2.0)) };
        let facing = commands.spawn((Part, Name::new("facing"), line, ChildOf(turned))).id();
        let dot = commands.spawn((Part, around(Vec2::splat(DOT_SIZE)), ChildOf(middle))).id();
        let above =
            Node { top: px(-24), justify_content: JustifyContent::Center, ..around(Vec2::new(NAME_WIDTH, 16.0)) };
        let above = commands.spawn((above, Pickable::IGNORE, ChildOf(middle))).id();
        let name = commands.spawn((Part, theme::line(&fonts.regular, 11.0, theme::TEXT, ""), ChildOf(above))).id();
        Self { root, dot, turned, facing, name }
    }

    /// Shows `look`, or with `None` hides the marker. Only what has changed is written, since that costs a layout.
    pub fn show(&self, look: Option<&Look>, parts: &mut Parts) {
        let Ok([mut root, mut dot, mut turned, mut facing, name]) =
            parts.get_many_mut([self.root, self.dot, self.turned, self.facing, self.name])
        else {
            return;
        };
        set_shown(&mut root.0, look.is_some());
        let Some(look) = look else { return };
        // Whole pixels keep the name sharp.
        root.1.set_if_neq(UiTransform::from_translation(Val2::px(look.place.x.round(), look.place.y.round())));
        let radius = if look.is_player { BorderRadius::MAX } else { BorderRadius::all(px(2)) };
        dot.0.map_unchanged(|node| &mut node.border_radius).set_if_neq(radius);
        dot.2.set_if_neq(BackgroundColor(look.colour));
        facing.2.set_if_neq(BackgroundColor(look.colour));
        set_shown(&mut turned.0, look.yaw.is_some());
        // The screen's y is down, so its angles run clockwise.
        turned.1.set_if_neq(UiTransform::from_rotation(Rot2::radians(-look.yaw.unwrap_or(0.0))));
        if let Some((mut text, mut colour)) = name.3 {
            set_text(&mut text, &look.name);
            colour.set_if_neq(TextColor(theme::TEXT.with_alpha(look.colour.alpha())));
        }
    }
}
