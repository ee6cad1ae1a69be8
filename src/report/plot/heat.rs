//! Draws a grid of ratios as a heat map, with each figure written in its tile.

use super::canvas::{Canvas, LEFT, RIGHT, middle};
use super::style::{BAND, BODY, FAINT, FAST, INK, MUTED, Marker, SLOW, SMALL, tint};
use crate::model::{Status, Verdict};
use crate::report::wording::table::Row;
use crate::report::wording::times;
use plotters::style::WHITE;
use std::ops::Range;

/// The most columns that leave a tile room for its figure.
pub const COLUMNS: usize = 14;
const NARROWEST_TILE: i32 = 60;
const WIDEST_TILE: i32 = 170;
const TILE_HEIGHT: i32 = 28;
const GUTTER: i32 = 16;
/// Ratios beyond this one get no deeper colour.
const SATURATED: f64 = 4.0;

pub struct Grid<'a> {
    /// One for each of a line's labels.
    pub headings: Vec<String>,
    /// What the columns have in common, such as "opt-level". May be empty.
    pub across: String,
    pub columns: Vec<String>,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub labels: Vec<String>,
    pub tiles: Vec<Option<&'a Row<'a>>>,
}

pub fn draw(canvas: &mut Canvas, grid: &Grid) {
    let count = grid.columns.len().max(1) as i32;
    let labels = label_columns(grid, RIGHT - LEFT - count * NARROWEST_TILE);
    let start = labels.last().map_or(LEFT, |last| last.end + GUTTER);
    let width = ((RIGHT - start) / count).min(WIDEST_TILE);
    let tiles: Vec<_> =
        (0..count).map(|i| start + i * width..start + (i + 1) * width - 2).collect();
    let y = column_names(canvas, grid, &tiles);
    for (heading, column) in grid.headings.iter().zip(&labels) {
        canvas.text((column.start, y), &SMALL.fit(heading, column.end - column.start), SMALL);
    }
    let mut above: &[String] = &[];
    for line in &grid.lines {
        let rows = canvas.extend(TILE_HEIGHT);
        let repeated = line.labels.iter().zip(above).take_while(|(a, b)| a == b).count();
        for (index, (label, column)) in line.labels.iter().zip(&labels).enumerate() {
            let pen = SMALL.coloured(if index < repeated { FAINT } else { INK });
            canvas.text(
                (column.start, middle(&rows)),
                &pen.fit(label, column.end - column.start),
                pen,
            );
        }
        for (row, columns) in line.tiles.iter().zip(&tiles) {
            if let Some(row) = row {
                tile(canvas, row, columns.clone(), rows.start..rows.end - 2);
            }
        }
        above = &line.labels;
    }
    canvas.extend(8);
    canvas.legend(&[
        (Marker('■', tint(FAST, 0.5)), "faster, below 1x"),
        (Marker('■', tint(SLOW, 0.5)), "slower, above 1x"),
        (Marker('=', MUTED), "no difference"),
        (Marker('?', MUTED), "inconclusive"),
        (Marker('□', INK), "finding"),
    ]);
}

fn label_columns(grid: &Grid, room: i32) -> Vec<Range<i32>> {
    let needed = |(index, heading): (usize, &String)| {
        let labels = grid.lines.iter().filter_map(|line| line.labels.get(index));
        labels.chain([heading]).map(|text| SMALL.width(&SMALL.fit(text, room))).max().unwrap_or(0)
            + GUTTER
    };
    let widths: Vec<_> = grid.headings.iter().enumerate().map(needed).collect();
    let total = widths.iter().sum::<i32>().max(room);
    let mut x = LEFT;
    let column = |width: &i32| {
        let start = x;
        x += width * room / total;
        start..x - GUTTER
    };
    widths.iter().map(column).collect()
}

/// Returns the height at which the headings of the labels belong.
fn column_names(canvas: &mut Canvas, grid: &Grid, tiles: &[Range<i32>]) -> i32 {
    canvas.extend(12);
    let named = || grid.columns.iter().zip(tiles);
    if named().all(|(name, tile)| SMALL.width(name) < tile.end - tile.start) {
        if let (Some(first), Some(last), false) =
            (tiles.first(), tiles.last(), grid.across.is_empty())
        {
            let y = middle(&canvas.extend(22));
            let across = SMALL.fit(&grid.across, last.end - first.start);
            canvas.centred(((first.start + last.end) / 2, y), &across, SMALL);
        }
        let y = middle(&canvas.extend(TILE_HEIGHT));
        for (name, tile) in named() {
            let pen = SMALL.coloured(INK);
            canvas.centred((middle(tile), y), &pen.fit(name, tile.end - tile.start), pen);
        }
        return y;
    }
    // Long names form a staircase, each with a line down to its column, so none has to be turned.
    let stairs = canvas.extend(22 * tiles.len() as i32 + 22);
    for (step, (name, tile)) in (1..).zip(named()) {
        let (x, y) = (middle(tile), stairs.end - 22 * step - 14);
        let name =
            if grid.across.is_empty() { name.clone() } else { format!("{}={name}", grid.across) };
        canvas.right_aligned((x - 12, y), &SMALL.fit(&name, x - 12 - LEFT), SMALL.coloured(INK));
        canvas.fill(x - 8..x, y..y + 1, FAINT);
        canvas.fill(x..x + 1, y..stairs.end, FAINT);
    }
    stairs.end - 13
}

fn tile(canvas: &mut Canvas, row: &Row, x: Range<i32>, y: Range<i32>) {
    let ratio = row.ratio().unwrap_or(1.0);
    // Only findings get the full colour, or a slow `dev` would outshine them.
    let distance = (ratio.ln().abs() / SATURATED.ln()).min(1.0);
    let strength = if row.finding.is_some() { 1.0 } else { 0.12 + 0.4 * distance };
    let (text, colour) = match (row.measurement.status, row.ratio().and(row.verdict)) {
        (Status::BuildFailed | Status::RunFailed | Status::TimedOut, _) => ("failed".into(), None),
        (_, None) => ("-".into(), None),
        _ if row.comparison == "baseline" => ("1x".into(), None),
        (_, Some(Verdict::Same)) => ("=".into(), None),
        (_, Some(Verdict::Inconclusive)) => (times(ratio).replace('x', "?"), None),
        (_, Some(Verdict::Slower)) => (times(ratio), Some(SLOW)),
        (_, Some(Verdict::Faster)) => (times(ratio), Some(FAST)),
    };
    canvas.fill(x.clone(), y.clone(), colour.map_or(BAND, |colour| tint(colour, strength)));
    let ink = match colour {
        Some(_) if row.finding.is_some() => WHITE,
        Some(_) => BODY.colour,
        None => MUTED,
    };
    let pen = SMALL.coloured(ink).bold_if(row.finding.is_some());
    canvas.centred((middle(&x), middle(&y)), &pen.fit(&text, x.end - x.start - 2), pen);
    if row.finding.is_some() {
        canvas.frame(x.start - 1..x.end + 1, y.start - 1..y.end + 1, 3, INK);
    }
}
