//! Colours, and players' text made to fit.

use arena::{PlayerView, Team};
use bevy::prelude::*;
use bevy_tickreel::player::printable;

pub const BACKGROUND: Color = Color::srgb_u8(0x0e, 0x11, 0x16);
pub const PANEL: Color = Color::srgb_u8(0x17, 0x1b, 0x22);
pub const HOVERED: Color = Color::srgb_u8(0x25, 0x2b, 0x36);
pub const SELECTED: Color = Color::srgb_u8(0x2e, 0x38, 0x48);
pub const BORDER: Color = Color::srgb_u8(0x2a, 0x31, 0x3d);
pub const TEXT: Color = Color::srgb_u8(0xe8, 0xeb, 0xf0);
pub const DIM: Color = Color::srgb_u8(0x98, 0xa2, 0xb3);
pub const WARNING: Color = Color::srgb_u8(0xff, 0xc5, 0x3d);
const DANGER: Color = Color::srgb_u8(0xff, 0x5c, 0xc8);

/// The most room that a name takes, in average letters.
const NAME_LETTERS: usize = 16;
/// An average letter's width, as a share of the font's size.
const LETTER_EMS: f32 = 0.6;

pub fn team(team: Team) -> Color {
    match team {
        Team::Red => Color::srgb_u8(0xff, 0x62, 0x5f),
        Team::Blue => Color::srgb_u8(0x4d, 0xa3, 0xff),
    }
}

/// A team's colour for text. It is lighter, so that it can be read at a small size.
pub fn team_text(team: Team) -> Color {
    match team {
        Team::Red => Color::srgb_u8(0xff, 0x9d, 0x99),
        Team::Blue => Color::srgb_u8(0x93, 0xc6, 0xff),
    }
}

pub fn mark(kind: &str) -> Color {
    if kind == "ban" { DANGER } else { WARNING }
}

fn letters(c: char) -> usize {
    // From this code point on, most characters are as wide as they are tall.
    if c >= '\u{2e80}' { 2 } else { 1 }
}

/// Text from a demo, made printable and cut to the room of so many average letters.
pub fn fit(text: &str, letters_max: usize) -> String {
    let start = text.char_indices().nth(letters_max + 1).map_or(text, |(end, _)| &text[..end]);
    let (mut fitted, mut used) = (String::new(), 0);
    for c in printable(start).chars() {
        used += letters(c);
        if used > letters_max {
            fitted.pop();
            fitted.push('…');
            break;
        }
        fitted.push(c);
    }
    fitted
}

pub fn name(name: &str) -> String {
    fit(name, NAME_LETTERS)
}

/// A player's name, or their number where it is blank or the roster is filtered out.
pub fn name_of(view: &PlayerView) -> String {
    let named = view.member.filter(|member| !member.name.trim().is_empty());
    named.map_or_else(|| format!("Player {}", view.id.0), |member| name(&member.name))
}

/// About how wide `text` is. The true width is known only after layout, which is a frame too late.
pub fn width(text: &str, font_size: f32) -> f32 {
    text.chars().map(letters).sum::<usize>() as f32 * font_size * LETTER_EMS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_and_cut_to_its_room() {
        assert_eq!(fit("abcde", 5), "abcde");
        assert_eq!(fit("abcdef", 5), "abcd…");
        assert_eq!(fit("こだまこだま", 6), "こだ…");
        assert_eq!(fit("a\nb", 5), r"a\nb");
        assert_eq!(fit(&"\u{202e}".repeat(50_000), 5), r"\u{2…");
    }
}
