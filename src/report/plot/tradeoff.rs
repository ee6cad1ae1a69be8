//! Time against binary size and build time, with the cells that nothing beats marked.

use super::canvas::{Canvas, LEFT, RIGHT, middle};
use super::chart::horizontal_axis;
use super::scale::{Scale, ratio_label, trimmed};
use super::style::{BASELINE, BODY, FAINT, FAST, GRID, Marker, SMALL, STRONG};
use crate::model::{ScanResult, Seconds, Verdict};
use crate::report::text::counted;
use crate::report::wording::table::{Row, Table};
use crate::report::wording::{or_dash, times};
use std::ops::Range;

const UNBEATEN: Marker = Marker('◆', FAST);
const BEATEN: Marker = Marker('●', FAINT);
/// The cells that get a letter and a line in the key.
const LETTERS: &str = "ABCDEFGHJK";

struct Point<'a> {
    row: &'a Row<'a>,
    ratio: f64,
    /// KiB of binary, and seconds of build.
    costs: [f64; 2],
}

impl Point<'_> {
    /// Timing noise must not decide, so a time that was not shown to differ counts as equal.
    fn merits(&self) -> [f64; 3] {
        let differs = matches!(self.row.verdict, Some(Verdict::Faster | Verdict::Slower));
        [if differs { self.ratio } else { 1.0 }, self.costs[0], self.costs[1]]
    }

    fn beats(&self, other: &Point) -> bool {
        let (ours, theirs) = (self.merits(), other.merits());
        ours != theirs && ours.iter().zip(theirs).all(|(ours, theirs)| *ours <= theirs)
    }
}

pub fn draw(result: &ScanResult, table: &Table) -> Option<Canvas> {
    let mut points: Vec<_> = table.rows.iter().filter_map(point).collect();
    if table.compares || points.len() < 3 {
        return None;
    }
    points.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
    let (unbeaten, beaten): (Vec<_>, Vec<_>) =
        points.iter().partition(|point| !points.iter().any(|other| other.beats(point)));
    let baseline = points.iter().find(|point| point.row.is_baseline);
    let others = unbeaten.iter().copied().filter(|point| !point.row.is_baseline);
    let lettered: Vec<_> = LETTERS.chars().zip(baseline.into_iter().chain(others)).collect();
    let reference = table.reference(result);
    let title = match baseline.and_then(|baseline| unbeaten.iter().find(|p| p.beats(baseline))) {
        Some(winner) => {
            format!("{} matches or beats {reference} on time, size and build time", winner.row.name)
        }
        None if baseline.is_some() => {
            format!("No cell beats {reference} on time, size and build time at once")
        }
        None => format!(
            "Nothing beats {} on time, size and build time at once",
            counted(unbeaten.len(), "cell")
        ),
    };
    let mut canvas = Canvas::titled(&title);
    canvas.paragraph(&format!("{}: lower and further left is better.", table.workload), BODY);
    let top = canvas.extend(40);
    canvas.text(
        (LEFT, top.end - 16),
        &SMALL.fit(&format!("time relative to {reference}, log scale"), RIGHT - LEFT),
        SMALL,
    );
    let body = canvas.extend(340);
    canvas.extend(60);
    let vertical = Scale::logarithmic(points.iter().map(|point| point.ratio), body.end..body.start);
    for (cost, span) in [LEFT + 64..600, 636..RIGHT].into_iter().enumerate() {
        let horizontal = Scale::logarithmic(points.iter().map(|point| point.costs[cost]), span);
        panel(&mut canvas, cost, &horizontal, &vertical);
        let place = |point: &Point| (horizontal.at(point.costs[cost]), vertical.at(point.ratio));
        let layers =
            [(&beaten, BEATEN), (&unbeaten, UNBEATEN), (&Vec::from_iter(baseline), BASELINE)];
        for (layer, marker) in layers {
            layer.iter().for_each(|point| canvas.marker(place(point), marker));
        }
        letter(
            &mut canvas,
            &lettered.iter().map(|(c, point)| (*c, place(point))).collect::<Vec<_>>(),
            &body,
        );
    }
    canvas.legend(&[
        (BASELINE, "baseline"),
        (UNBEATEN, "nothing beats it on all three"),
        (BEATEN, "beaten"),
    ]);
    key(&mut canvas, &lettered);
    Some(canvas)
}

fn point<'a>(row: &'a Row<'a>) -> Option<Point<'a>> {
    let (size, build) = (row.measurement.size?, row.measurement.build_time?);
    let is_own = row.is_trustworthy() && row.measurement.same_as.is_none();
    is_own.then_some(Point { row, ratio: row.ratio()?, costs: [size.0 as f64 / 1024.0, build.0] })
}

fn panel(canvas: &mut Canvas, cost: usize, horizontal: &Scale, vertical: &Scale) {
    for tick in vertical.ticks(36) {
        let y = vertical.at(tick);
        canvas.fill(horizontal.pixels.clone(), y..y + 1, GRID);
        if cost == 0 {
            canvas.right_aligned(
                (horizontal.pixels.start - 8, y),
                &SMALL.fit(&ratio_label(tick), 80),
                SMALL,
            );
        }
    }
    let body = vertical.pixels.end..vertical.pixels.start;
    if cost == 0 {
        let label = |size: f64| trimmed(&format!("{size:.1}"));
        horizontal_axis(canvas, horizontal, body, label, "binary size in KiB, log scale");
    } else {
        let label = |time| trimmed(&Seconds(time).to_string());
        horizontal_axis(canvas, horizontal, body, label, "CPU time to build, log scale");
    }
}

/// Puts each letter on the nearest free spot beside its point. In a crowd it may find none.
fn letter(canvas: &mut Canvas, points: &[(char, (i32, i32))], body: &Range<i32>) {
    const SPOTS: [(i32, i32); 8] =
        [(0, -20), (18, 0), (-18, 0), (0, 20), (17, -19), (-17, -19), (17, 19), (-17, 19)];
    let mut taken: Vec<_> = points.iter().map(|(_, place)| *place).collect();
    for (letter, (x, y)) in points {
        let is_free = |(x, y): &(i32, i32)| {
            body.contains(y)
                && taken.iter().all(|(tx, ty)| (tx - x).abs() >= 16 || (ty - y).abs() >= 18)
        };
        if let Some(spot) = SPOTS.map(|(dx, dy)| (x + dx, y + dy)).into_iter().find(is_free) {
            canvas.centred(spot, &letter.to_string(), STRONG);
            taken.push(spot);
        }
    }
}

fn key(canvas: &mut Canvas, lettered: &[(char, &Point)]) {
    for (letter, Point { row, ratio, .. }) in lettered {
        let name = BODY.wrap(row.name, 760, 2);
        let y = middle(&canvas.extend(name.len() as i32 * BODY.line_height() + 6));
        canvas.text((LEFT, y), &letter.to_string(), STRONG);
        canvas.lines((LEFT + 28, y), &name, BODY);
        let figures = [times(*ratio), row.size(), or_dash(row.measurement.build_time)];
        for (figure, x) in figures.iter().zip([RIGHT - 230, RIGHT - 110, RIGHT]) {
            canvas.right_aligned((x, y), &BODY.fit(figure, 100), BODY);
        }
    }
}
