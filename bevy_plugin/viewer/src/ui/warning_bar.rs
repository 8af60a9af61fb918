//! The bar, below the top bar, that says what is wrong with the demo until the user dismisses it.

use bevy::prelude::*;

use super::{
    pointer::Clicked,
    theme::{self, ViewerFonts},
    widgets::{filler, row, set_shown, set_text, small_button},
};
use crate::{schedule::Show, warnings::Warnings};

#[derive(Component)]
struct Bar;

#[derive(Component)]
struct Words;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, show.in_set(Show::Update));
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let node = Node { display: Display::None, padding: UiRect::axes(px(16), px(6)).with_right(px(10)), ..row(10.0) };
    let words = (Words, Name::new("warnings"), filler(), theme::paragraph(&fonts.regular, 13.0, theme::CAUTION, ""));
    let dismiss = |_: On<Clicked>, mut warnings: ResMut<Warnings>| *warnings = default();
    let dismiss =
        small_button("dismiss warnings", theme::line(&fonts.regular, 12.0, theme::ACCENT, "Dismiss"), dismiss);
    (Bar, node, BackgroundColor(theme::RAISED), children![words, dismiss])
}

fn show(warnings: Res<Warnings>, mut bar: Single<&mut Node, With<Bar>>, mut words: Single<&mut Text, With<Words>>) {
    let text = warnings.text();
    set_shown(&mut bar, !text.is_empty());
    set_text(&mut words, &text);
}
