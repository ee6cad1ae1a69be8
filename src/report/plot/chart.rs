//! The layout that most plots share: labelled rows, one horizontal axis, and words at the right.

use super::canvas::{Canvas, LEFT, RIGHT, middle};
use super::font::Pen;
use super::scale::{Scale, ratio_label};
use super::style::{BAND, BODY, FAINT, GRID, Marker, SMALL, STRONG, tint};
use crate::model::Estimate;
use plotters::style::RGBColor;
use std::ops::Range;

const GUTTER: i32 = 24;
const LABEL_ROOM: i32 = 400;
const NOTE_ROOM: i32 = 320;
const TICK_SPACING: i32 = 76;

/// The words of one row.
pub struct Lane {
    pub label: String,
    pub note: String,
    /// Makes the row stand out in this colour.
    pub emphasis: Option<RGBColor>,
}

impl Lane {
    fn pen(&self) -> Pen {
        self.emphasis.map_or(BODY, |colour| STRONG.coloured(colour))
    }
}

pub struct Chart {
    /// The pixels of each lane.
    pub rows: Vec<Range<i32>>,
    /// The pixels between the labels and the notes.
    pub span: Range<i32>,
    body: Range<i32>,
}

impl Chart {
    /// Draws the words of the lanes, and leaves the space between them for marks.
    pub fn new(canvas: &mut Canvas, lanes: &[Lane], least_height: i32) -> Chart {
        let widest = |text: fn(&Lane) -> &str, room: i32| {
            let lines = lanes.iter().flat_map(|lane| {
                let lines = lane.pen().wrap(text(lane), room, 3);
                lines.into_iter().map(|line| lane.pen().width(&line))
            });
            lines.max().unwrap_or(0)
        };
        let span = LEFT + widest(|lane| &lane.label, LABEL_ROOM) + GUTTER
            ..RIGHT - widest(|lane| &lane.note, NOTE_ROOM) - GUTTER;
        let top = canvas.extend(16).end;
        let mut rows = Vec::new();
        for lane in lanes {
            let pen = lane.pen();
            let label = pen.wrap(&lane.label, LABEL_ROOM, 3);
            let note = pen.wrap(&lane.note, NOTE_ROOM, 3);
            let lines = label.len().max(note.len()) as i32;
            let row = canvas.extend(least_height.max(lines * pen.line_height() + 12));
            if let Some(colour) = lane.emphasis {
                canvas.fill(LEFT - 10..RIGHT + 10, row.clone(), tint(colour, 0.1));
            }
            canvas.fill(LEFT - 10..RIGHT + 10, row.start..row.start + 1, BAND);
            canvas.lines((LEFT, middle(&row)), &label, pen);
            canvas.lines((span.end + GUTTER, middle(&row)), &note, pen);
            rows.push(row);
        }
        Chart { rows, span, body: top..canvas.height() }
    }

    pub fn axis(
        &self,
        canvas: &mut Canvas,
        scale: &Scale,
        label: impl Fn(f64) -> String,
        name: &str,
    ) {
        let below = canvas.extend(60).start;
        horizontal_axis(canvas, scale, self.body.start..below, label, name);
    }

    /// A logarithmic axis of ratios, with the threshold as a band around 1.
    pub fn ratio_axis(
        &self,
        canvas: &mut Canvas,
        estimates: impl Iterator<Item = Estimate>,
        threshold: f64,
        name: &str,
    ) -> Scale {
        let edge = 1.0 + threshold / 100.0;
        // A wide interval runs off the axis instead of squeezing the other rows.
        let values = estimates.flat_map(|Estimate { ratio, interval: [low, high] }| {
            [ratio, low.max(ratio / 2.0), high.min(ratio * 2.0)]
        });
        let scale = Scale::logarithmic(values.chain([edge * 1.1, 0.9 / edge]), self.span.clone());
        canvas.fill(scale.at(edge.recip())..scale.at(edge), self.body.clone(), GRID);
        self.axis(canvas, &scale, ratio_label, name);
        canvas.fill(scale.at(1.0)..scale.at(1.0) + 1, self.body.clone(), FAINT);
        scale
    }
}

/// Grid lines over `body`, with their labels and the name of the axis in the 60 pixels below.
pub fn horizontal_axis(
    canvas: &mut Canvas,
    scale: &Scale,
    body: Range<i32>,
    label: impl Fn(f64) -> String,
    name: &str,
) {
    for tick in scale.ticks(TICK_SPACING) {
        let x = scale.at(tick);
        canvas.fill(x..x + 1, body.start..body.end + 5, GRID);
        canvas.centred((x, body.end + 18), &SMALL.fit(&label(tick), TICK_SPACING - 4), SMALL);
    }
    canvas.fill(scale.pixels.clone(), body.end..body.end + 1, FAINT);
    let centre = middle(&scale.pixels);
    let room = 2 * (centre - LEFT).min(RIGHT - centre);
    canvas.centred((centre, body.end + 44), &SMALL.fit(name, room), SMALL);
}

/// A ratio with its interval, on a stem from 1 that makes its size plain.
pub fn whisker(canvas: &mut Canvas, scale: &Scale, y: i32, estimate: Estimate, marker: Marker) {
    let [low, high] = estimate.interval.map(|bound| scale.at(bound));
    let (one, x) = (scale.at(1.0), scale.at(estimate.ratio));
    canvas.fill(one.min(x)..one.max(x), y - 4..y + 4, tint(marker.1, 0.28));
    canvas.fill(low..high, y - 1..y + 1, marker.1);
    for end in [low, high].into_iter().filter(|end| (end - x).abs() > 8) {
        canvas.fill(end - 1..end + 1, y - 6..y + 6, marker.1);
    }
    canvas.marker((x, y), marker);
}
