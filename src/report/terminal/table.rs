//! The tables of cells, or a line for each workload where there are many.

use super::screen::{Screen, WIDTH, pad_left, pad_right};
use super::{BAD, BOLD, DIM, GOOD, PLAIN, kind_style};
use crate::model::ScanResult;
use crate::report::text::{counted, elide, one_line};
use crate::report::wording::scan;
use crate::report::wording::table::{Row, Table, select, tables};
use unicode_width::UnicodeWidthStr;

/// About a screenful.
const ROWS: usize = 24;
/// Next to a digest, a table only has to show its news.
const ROWS_BESIDE_DIGEST: usize = 6;
const GAP: &str = "  ";

pub fn all(screen: &mut Screen, result: &ScanResult) {
    let tables = tables(result);
    let selection = select(&tables);
    if selection.digest {
        digest(screen, &tables);
    }
    for table in selection.full {
        cells(screen, result, table, if selection.digest { ROWS_BESIDE_DIGEST } else { ROWS });
    }
    screen.gap();
    for id in scan::cell_legend(result) {
        screen.line(&[(DIM, id)]);
    }
}

fn cells(screen: &mut Screen, result: &ScanResult, table: &Table, limit: usize) {
    let rows = table.excerpt(limit);
    let mut headings = table.headings(result).map(|heading| one_line(&heading));
    if headings[1].width() > 24 {
        headings[1] = "vs baseline".to_owned();
    }
    let columns = Columns::new(&headings, &rows);
    screen.gap();
    screen.paragraph(BOLD, &format!("{} ({})", table.workload, table.conditions()));
    screen.line(&[(DIM, &pad_right("cell", columns.name)), (DIM, &columns.join(&headings))]);
    for row in &rows {
        columns.print(screen, row);
    }
    if rows.len() < table.rows.len() {
        let more = counted(table.rows.len() - rows.len(), "more cell");
        screen.line(&[(DIM, &format!("{more} in the report"))]);
    }
}

struct Columns {
    name: usize,
    figures: [usize; 3],
}

impl Columns {
    fn new(headings: &[String; 3], rows: &[&Row]) -> Columns {
        let mut figures = headings.each_ref().map(|heading| heading.width());
        for row in rows {
            let used = if row.is_sentence { 1 } else { 3 };
            for (width, figure) in figures.iter_mut().zip(row.figures()).take(used) {
                *width = figure.width().max(*width);
            }
        }
        let marks = rows.iter().map(|row| row.mark().len()).max().unwrap_or(0);
        let room = WIDTH.saturating_sub(figures.iter().sum::<usize>() + marks + 2 * GAP.len() + 2);
        let fitting = rows.iter().map(|row| row.name.width()).filter(|width| *width <= room);
        // The columns move apart where there is room to spare.
        let name = fitting.max().unwrap_or(0).max("cell".len());
        let spare = room.saturating_sub(name);
        figures[0] += 1 + usize::from(spare > 0);
        figures[2] += 1 + usize::from(spare > 1);
        Columns { name, figures }
    }

    fn join(&self, [time, comparison, last]: &[String; 3]) -> String {
        let [a, b, c] = self.figures;
        [&pad_left(time, a), GAP, &pad_right(comparison, b), &pad_left(last, c), GAP].concat()
    }

    fn print(&self, screen: &mut Screen, row: &Row) {
        let mut name = one_line(row.name);
        // An id is never cut, so a long one gets a line to itself.
        if name.width() > self.name {
            screen.line(&[(PLAIN, &std::mem::take(&mut name))]);
        }
        let name = pad_right(&name, self.name);
        if row.is_sentence {
            let lead = [&name, &pad_left(&row.time, self.figures[0]), GAP].concat();
            let style = if scan::has_failed(row.measurement) { BAD } else { DIM };
            let text = [&row.comparison, row.mark()].join(GAP);
            if text.split(' ').all(|word| lead.width() + word.width() <= WIDTH)
                && lead.width() < WIDTH
            {
                screen.hanging((PLAIN, &lead), style, text.trim_end());
            } else {
                screen.line(&[(PLAIN, &lead)]);
                screen.hanging((PLAIN, "    "), style, text.trim_end());
            }
        } else {
            let other = if row.mark() == "improvement" { GOOD } else { DIM };
            let mark = (row.finding.map_or(other, kind_style), row.mark());
            screen.line(&[(PLAIN, &name), (PLAIN, &self.join(&row.figures())), mark]);
        }
        if let Some(remark) = row.remark() {
            screen.hanging((PLAIN, "    "), DIM, &remark);
        }
    }
}

fn digest(screen: &mut Screen, tables: &[Table]) {
    let widest = |width: fn(&Table) -> usize| tables.iter().map(width).max().unwrap_or(0);
    let digest_width = widest(|table| table.digest().width()).min(36);
    let mark_width = widest(|table| table.kinds().first().map_or(0, |kind| kind.name().len()));
    let room = WIDTH - 9 - digest_width - mark_width - 3 * GAP.len();
    let name_width = widest(|table| table.workload.width()).clamp("workload".len(), room);
    let columns = |name: &str, time: &str, digest: &str| {
        let name = pad_right(&elide(&one_line(name), name_width), name_width);
        [&name, &pad_left(time, 9), &pad_right(&elide(digest, digest_width), digest_width), ""]
            .join(GAP)
    };
    screen.gap();
    screen.line(&[(DIM, &columns("workload", "baseline", "cells"))]);
    for table in tables {
        let text = columns(table.workload, &table.baseline_time(), &table.digest());
        let mark = table.kinds().first().map(|kind| (kind_style(*kind), kind.name()));
        screen.line(&[(PLAIN, &text), mark.unwrap_or((PLAIN, ""))]);
    }
}
