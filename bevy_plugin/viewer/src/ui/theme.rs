//! Colours and fonts.

use bevy::{
    prelude::*,
    text::{FontHinting, LineHeight},
};

const fn rgb(hex: u32) -> Color {
    Color::srgb_u8((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub const BACKGROUND: Color = rgb(0x0e1116);
pub const PANEL: Color = rgb(0x171b22);
pub const RAISED: Color = rgb(0x232933);
pub const HOVER: Color = rgb(0x323b49);
pub const LINE: Color = rgb(0x2a313c);
pub const TRACK: Color = rgb(0x3a4352);
pub const TEXT: Color = rgb(0xe8ebf0);
pub const DIM: Color = rgb(0x98a2b3);
pub const FAINT: Color = rgb(0x7b8596);
pub const ACCENT: Color = rgb(0x4da3ff);
pub const ACCENT_HOVER: Color = rgb(0x7dbcff);
pub const SELECTED: Color = rgb(0x1f3552);
pub const GOOD: Color = rgb(0x4cd08a);
pub const CAUTION: Color = rgb(0xf2b84b);
pub const BAD: Color = rgb(0xff6b6b);
pub const LIVE: Color = rgb(0xc5221f);
pub const WITHHELD: Color = rgb(0xb48cff);
/// Everything from a client's recording is pink, which no mark of the server's is.
pub const CLIENT: Color = rgb(0xf58fc7);
pub const CLIENT_PANEL: Color = rgb(0x241822);
pub const CLIENT_LIT: Color = rgb(0x4a2a40);

/// Colours that are distinct on a dark background. Red is left out, since it is reserved for bans.
const PALETTE: [Color; 8] = [
    rgb(0x5cc8e8),
    rgb(0xc79bff),
    rgb(0x7bd88f),
    rgb(0xf2b84b),
    rgb(0xff9466),
    rgb(0x8fa8ff),
    rgb(0xc9d96a),
    rgb(0xf58fc7),
];
/// How many of the palette's colours marks use. They leave out the pink, which looks red in a thin line.
const MARK_COLOURS: usize = 7;

/// The colour of the `number`th channel.
pub fn channel(number: usize) -> Color {
    PALETTE[number % PALETTE.len()]
}

/// A colour for each kind of mark, chosen by its name so that a kind mostly looks the same in a clip and in its match.
pub fn mark_kinds<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Color> {
    let mut taken = [false; MARK_COLOURS];
    let colour = |name: &str| {
        if name.eq_ignore_ascii_case("ban") {
            return BAD;
        }
        // FNV-1a, which unlike the standard hasher is the same in every build.
        let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let own = hash as usize % MARK_COLOURS;
        let free = (own..own + MARK_COLOURS).map(|at| at % MARK_COLOURS).find(|at| !taken[*at]).unwrap_or(own);
        taken[free] = true;
        PALETTE[free]
    };
    names.map(colour).collect()
}

/// The controls' fonts: DejaVu, unless the game inserts this resource before the app runs.
///
/// A character that these fonts lack is taken from the system's fonts, and shows as a box if none has it.
#[derive(Resource, Clone, Debug)]
pub struct ViewerFonts {
    /// The font for most text.
    pub regular: Handle<Font>,
    /// The font for headings.
    pub bold: Handle<Font>,
    /// The font for times and hashes.
    pub mono: Handle<Font>,
}

impl FromWorld for ViewerFonts {
    /// Loads DejaVu. This also works in an app without `ViewerPlugin`.
    fn from_world(world: &mut World) -> Self {
        let mut assets = world.resource_mut::<Assets<Font>>();
        let faces = [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()];
        let [regular, bold, mono] = faces.map(|face| assets.add(Font::from_bytes(face.to_vec())));
        Self { regular, bold, mono }
    }
}

pub(super) fn load_fonts(world: &mut World) {
    world.init_resource::<ViewerFonts>();
}

/// Text on one line. Its height is fixed, so that the layout stays put when a taller fallback font is used.
pub fn line(font: &Handle<Font>, size: f32, colour: Color, text: &str) -> impl Bundle + use<> {
    styled(font, size, colour, text, LineBreak::NoWrap)
}

/// Text that wraps, even inside a long word.
pub fn paragraph(font: &Handle<Font>, size: f32, colour: Color, text: &str) -> impl Bundle + use<> {
    styled(font, size, colour, text, LineBreak::WordOrCharacter)
}

fn styled(font: &Handle<Font>, size: f32, colour: Color, text: &str, linebreak: LineBreak) -> impl Bundle + use<> {
    let font = TextFont { font: font.clone().into(), ..TextFont::from_font_size(size) };
    let height = LineHeight::Px((size * 1.35).round());
    (
        Text::new(text),
        font,
        TextColor(colour),
        TextLayout::linebreak(linebreak),
        height,
        FontHinting::Disabled,
        Pickable::IGNORE,
    )
}
