//! Text in an embedded font, so that a plot looks the same on every machine.
//!
//! Glyphs are rasterised here, once each. Plotters' own text drops the side bearings, which
//! spaces letters unevenly, and rasterises a glyph anew each time.

use crate::report::text::{elide, fill, one_line};
use ab_glyph::{Font, FontRef, ScaleFont, point};
use plotters::style::RGBColor;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("the embedded fonts are valid"))
});

/// Glyphs start on thirds of a pixel, which keeps small text evenly spaced.
const PHASES: u8 = 3;

/// A character, its size, whether it is bold, and its phase.
type GlyphKey = (char, u8, bool, u8);

thread_local! {
    static GLYPHS: RefCell<HashMap<GlyphKey, Rc<Glyph>>> = RefCell::default();
}

pub struct Glyph {
    advance: f32,
    /// The middle of the ink, from the origin on the baseline.
    pub centre: (i32, i32),
    /// Offsets from the origin, with their coverage out of 255.
    pub ink: Vec<(i32, i32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Pen {
    /// The height of a line without leading, in pixels.
    pub size: u8,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Pen {
    pub const fn coloured(self, colour: RGBColor) -> Pen {
        Pen { colour, ..self }
    }

    pub const fn bold_if(self, bold: bool) -> Pen {
        Pen { bold, ..self }
    }

    pub fn line_height(self) -> i32 {
        i32::from(self.size) * 6 / 5
    }

    pub fn glyph(self, c: char, phase: u8) -> Rc<Glyph> {
        GLYPHS.with_borrow_mut(|glyphs| {
            let entry = glyphs.entry((c, self.size, self.bold, phase));
            entry.or_insert_with(|| Rc::new(self.rasterise(c, phase))).clone()
        })
    }

    fn rasterise(self, c: char, phase: u8) -> Glyph {
        let face = FACES[usize::from(self.bold)].as_scaled(f32::from(self.size));
        let mut glyph = face.scaled_glyph(c);
        glyph.position = point(f32::from(phase) / f32::from(PHASES), 0.0);
        let mut raster = Glyph { advance: face.h_advance(glyph.id), centre: (0, 0), ink: vec![] };
        if let Some(outline) = face.outline_glyph(glyph) {
            let bounds = outline.px_bounds();
            let (left, top) = (bounds.min.x as i32, bounds.min.y as i32);
            raster.centre = (left + bounds.width() as i32 / 2, top + bounds.height() as i32 / 2);
            outline.draw(|x, y, coverage| {
                let coverage = (coverage.min(1.0) * 255.0) as u32;
                if coverage > 0 {
                    raster.ink.push((left + x as i32, top + y as i32, coverage));
                }
            });
        }
        raster
    }

    /// The glyphs of a text, each with its distance from the start.
    pub fn typeset(self, text: &str) -> impl Iterator<Item = (i32, Rc<Glyph>)> {
        text.chars().scan(0.0_f32, move |x, c| {
            let glyph = self.glyph(c, (x.fract() * f32::from(PHASES)) as u8);
            let start = *x as i32;
            *x += glyph.advance;
            Some((start, glyph))
        })
    }

    pub fn width(self, text: &str) -> i32 {
        text.chars().map(|c| self.glyph(c, 0).advance).sum::<f32>().ceil() as i32
    }

    /// The text on one line, shortened until it fits.
    pub fn fit(self, text: &str, pixels: i32) -> String {
        // No glyph is narrower than this, so measuring more would be wasted.
        let mut columns = pixels.max(0) as usize / 3;
        let text = elide(&one_line(text), columns);
        columns = columns.min(text.len());
        loop {
            let shortened = elide(&text, columns);
            let width = self.width(&shortened);
            if width <= pixels || columns <= 1 {
                return shortened;
            }
            columns = (columns * pixels.max(0) as usize / width.max(1) as usize).min(columns - 1);
        }
    }

    /// The text on at most `limit` lines, broken at spaces or after the commas of a cell id.
    pub fn wrap(self, text: &str, pixels: i32, limit: usize) -> Vec<String> {
        let text = elide(&one_line(text), 600);
        // Stands in for "no space here" while the words are filled; `one_line` leaves none.
        const JOINT: &str = "\0 ";
        let joined = |line: &str| line.replace(JOINT, "").replace('\0', "");
        let breakable = text.replace(',', &format!(",{JOINT}"));
        let mut lines = fill(breakable.split(' '), |line| self.width(&joined(line)) <= pixels);
        if lines.len() > limit {
            let rest = lines.split_off(limit - 1).join(" ");
            lines.push(rest);
        }
        lines.iter().map(|line| self.fit(joined(line).trim(), pixels)).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::report::plot::style::BODY;

    #[test]
    fn wrapped_text_stays_within_its_room() {
        for text in ["release,lto=fat,codegen-units=1,panic=abort", &"W".repeat(200), "a b"] {
            let lines = BODY.wrap(text, 220, 2);
            assert!(lines.len() <= 2 && lines.iter().all(|line| BODY.width(line) <= 220));
        }
        assert_eq!(BODY.wrap("release,lto=fat", 100, 2), ["release,", "lto=fat"]);
        assert_eq!(BODY.wrap("a,b [1, 2]", 500, 2), ["a,b [1, 2]"]);
    }
}
