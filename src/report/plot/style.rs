//! Colours and type. Blue against vermilion is safe for colour-blind readers, and every colour
//! is backed by a shape or a word.

use super::font::Pen;
use crate::model::{Kind, Verdict};
use plotters::style::RGBColor;

pub const INK: RGBColor = RGBColor(26, 30, 36);
pub const MUTED: RGBColor = RGBColor(92, 101, 112);
pub const FAINT: RGBColor = RGBColor(168, 175, 184);
pub const GRID: RGBColor = RGBColor(224, 228, 232);
pub const BAND: RGBColor = RGBColor(236, 238, 241);
pub const SLOW: RGBColor = RGBColor(196, 78, 0);
pub const FAST: RGBColor = RGBColor(0, 107, 176);

pub const TITLE: Pen = Pen { size: 29, bold: true, colour: INK };
pub const BODY: Pen = Pen { size: 19, bold: false, colour: INK };
pub const STRONG: Pen = BODY.bold_if(true);
pub const SMALL: Pen = Pen { size: 17, bold: false, colour: MUTED };

/// A glyph that is drawn centred on a point.
#[derive(Clone, Copy)]
pub struct Marker(pub char, pub RGBColor);

pub const SLOWER: Marker = Marker('▶', SLOW);
pub const FASTER: Marker = Marker('◀', FAST);
pub const SAME: Marker = Marker('●', MUTED);
pub const UNDECIDED: Marker = Marker('○', INK);
pub const BASELINE: Marker = Marker('■', INK);

pub fn verdict_marker(verdict: Option<Verdict>) -> Marker {
    match verdict {
        Some(Verdict::Slower) => SLOWER,
        Some(Verdict::Faster) => FASTER,
        Some(Verdict::Same) => SAME,
        Some(Verdict::Inconclusive) | None => UNDECIDED,
    }
}

pub fn kind_colour(kind: Kind) -> RGBColor {
    match kind {
        Kind::Opportunity => FAST,
        Kind::Difference | Kind::Layout => MUTED,
        _ => SLOW,
    }
}

/// A colour thinned with white: none of it at 0, all of it at 1.
pub fn tint(RGBColor(red, green, blue): RGBColor, strength: f64) -> RGBColor {
    let thin = |channel: u8| (255.0 - f64::from(255 - channel) * strength) as u8;
    RGBColor(thin(red), thin(green), thin(blue))
}
