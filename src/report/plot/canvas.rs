//! A picture of fixed width that grows downwards as it is drawn.

use super::font::{Glyph, Pen};
use super::style::{BODY, Marker, SMALL, TITLE};
use anyhow::Result;
use plotters::prelude::{BitMapBackend, Color, DrawingBackend, RGBColor};
use std::ops::Range;

pub const WIDTH: i32 = 1200;
pub const LEFT: i32 = 36;
pub const RIGHT: i32 = WIDTH - LEFT;

pub struct Canvas {
    /// Red, green and blue for each pixel.
    pixels: Vec<u8>,
    pub title: String,
}

impl Canvas {
    pub fn titled(title: &str) -> Canvas {
        let mut canvas = Canvas { pixels: Vec::new(), title: title.to_owned() };
        canvas.extend(28);
        canvas.paragraph(title, TITLE);
        canvas.extend(8);
        canvas
    }

    pub fn height(&self) -> i32 {
        self.pixels.len() as i32 / (3 * WIDTH)
    }

    /// Adds white space at the bottom, and returns the rows that it covers.
    pub fn extend(&mut self, height: i32) -> Range<i32> {
        let top = self.height();
        self.pixels.extend_from_slice(&vec![255; (3 * WIDTH * height) as usize]);
        top..top + height
    }

    pub fn paragraph(&mut self, text: &str, pen: Pen) {
        let lines = pen.wrap(text, RIGHT - LEFT, 3);
        let rows = self.extend(lines.len() as i32 * pen.line_height() + 3);
        self.lines((LEFT, middle(&rows)), &lines, pen);
    }

    /// A line of markers with their meanings.
    pub fn legend(&mut self, entries: &[(Marker, &str)]) {
        let y = middle(&self.extend(36));
        let mut x = LEFT;
        for (marker, meaning) in entries {
            let meaning = SMALL.fit(meaning, (RIGHT - x - 24).min(520));
            self.marker((x + 8, y), *marker);
            self.text((x + 24, y), &meaning, SMALL);
            x += SMALL.width(&meaning) + 52;
        }
    }

    /// Draws from `x` rightwards, with the middle of the line at `y`.
    pub fn text(&mut self, (x, y): (i32, i32), text: &str, pen: Pen) {
        let baseline = y + i32::from(pen.size) * 3 / 10;
        for (offset, glyph) in pen.typeset(text) {
            self.stamp((x + offset, baseline), &glyph, pen.colour);
        }
    }

    pub fn centred(&mut self, (x, y): (i32, i32), text: &str, pen: Pen) {
        self.text((x - pen.width(text) / 2, y), text, pen);
    }

    pub fn right_aligned(&mut self, (x, y): (i32, i32), text: &str, pen: Pen) {
        self.text((x - pen.width(text), y), text, pen);
    }

    /// Draws lines of text with the middle of the block at `y`.
    pub fn lines(&mut self, (x, y): (i32, i32), lines: &[String], pen: Pen) {
        let first = y - (lines.len() as i32 - 1) * pen.line_height() / 2;
        for (index, line) in (0..).zip(lines) {
            self.text((x, first + index * pen.line_height()), line, pen);
        }
    }

    pub fn marker(&mut self, (x, y): (i32, i32), Marker(shape, colour): Marker) {
        let glyph = Pen { size: 21, ..BODY }.glyph(shape, 0);
        self.stamp((x - glyph.centre.0, y - glyph.centre.1), &glyph, colour);
    }

    pub fn fill(&mut self, x: Range<i32>, y: Range<i32>, colour: RGBColor) {
        if !x.is_empty() && !y.is_empty() {
            // Drawing into memory cannot fail.
            let _ = self.backend().draw_rect((x.start, y.start), (x.end, y.end), &colour, true);
        }
    }

    pub fn frame(&mut self, x: Range<i32>, y: Range<i32>, thickness: i32, colour: RGBColor) {
        self.fill(x.clone(), y.start..y.start + thickness, colour);
        self.fill(x.clone(), y.end - thickness..y.end, colour);
        self.fill(x.start..x.start + thickness, y.clone(), colour);
        self.fill(x.end - thickness..x.end, y, colour);
    }

    /// A see-through dot, so that a crowd of them shows its density.
    pub fn dot(&mut self, centre: (i32, i32), colour: RGBColor) {
        let _ = self.backend().draw_circle(centre, 5, &colour.mix(0.55), true);
    }

    fn backend(&mut self) -> BitMapBackend<'_> {
        let size = (WIDTH as u32, self.height() as u32);
        BitMapBackend::with_buffer(&mut self.pixels, size)
    }

    fn stamp(&mut self, (x, y): (i32, i32), glyph: &Glyph, RGBColor(red, green, blue): RGBColor) {
        let height = self.height();
        for &(dx, dy, coverage) in &glyph.ink {
            let (x, y) = (x + dx, y + dy);
            if !(0..WIDTH).contains(&x) || !(0..height).contains(&y) {
                continue;
            }
            let at = 3 * (y * WIDTH + x) as usize;
            let blend = |old: u8, new: u8| {
                ((old as u32 * (255 - coverage) + new as u32 * coverage) / 255) as u8
            };
            let pixel = &mut self.pixels[at..at + 3];
            pixel[0] = blend(pixel[0], red);
            pixel[1] = blend(pixel[1], green);
            pixel[2] = blend(pixel[2], blue);
        }
    }

    /// The picture as a PNG that holds `comment` in its first bytes.
    pub fn encode(&self, comment: String) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, self.height() as u32);
        encoder.set_color(png::ColorType::Rgb);
        // Flat colours compress well without a filter or a long search.
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::NoFilter);
        encoder.add_text_chunk("Comment".to_owned(), comment)?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        Ok(bytes)
    }
}

pub fn middle(range: &Range<i32>) -> i32 {
    (range.start + range.end) / 2
}
