//! Arranges measurements for a heat map: cells by workloads, or axis by axis.

use super::canvas::Canvas;
use super::heat::{self, COLUMNS, Grid, Line};
use super::style::BODY;
use crate::model::{CellRecord, ScanResult};
use crate::report::text::counted;
use crate::report::wording::finding;
use crate::report::wording::table::{Row, Table};
use std::collections::{BTreeSet, HashMap, HashSet};

const LINES: usize = 160;
/// The values that neither numbers nor the alphabet put in their natural order.
const WEAKEST_FIRST: [&str; 5] = ["default", "off", "false", "thin", "fat"];

pub fn by_workloads(result: &ScanResult, tables: &[Table]) -> Option<Canvas> {
    let first = tables.first().filter(|_| tables.len() > 1)?;
    let rows =
        || tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table.workload, row)));
    rows().find(|(_, row)| row.ratio().is_some())?;
    let lookup: HashMap<_, _> = rows().map(|(workload, row)| ((workload, row.name), row)).collect();
    let workloads = || rows().map(|(workload, row)| (workload, row.is_news()));
    let cells = || rows().map(|(_, row)| (row.name, row.is_news()));
    let cell_count = notable(cells(), usize::MAX).len();
    let cells_across = cell_count < tables.len();
    let (down, across) = match cells_across {
        true => (notable(workloads(), LINES), notable(cells(), COLUMNS)),
        false => (notable(cells(), LINES), notable(workloads(), COLUMNS)),
    };
    let line = |name: &&str| {
        let key = |column| if cells_across { (*name, column) } else { (column, *name) };
        let tiles = across.iter().map(|column| lookup.get(&key(*column)).copied()).collect();
        Line { labels: vec![name.to_string()], tiles }
    };
    let grid = Grid {
        headings: vec![if cells_across { "workload" } else { "cell" }.to_owned()],
        across: String::new(),
        columns: across.iter().map(|name| name.to_string()).collect(),
        lines: down.iter().map(line).collect(),
    };
    let marked = tables.iter().filter(|table| !table.kinds().is_empty()).count();
    let all = counted(tables.len(), "workload");
    let (title, mut caption) = match result.findings.first() {
        Some(found) => {
            (finding::headline(result, found), format!("Findings on {marked} of {all}. "))
        }
        None => (format!("No findings on {all}"), String::new()),
    };
    caption += &format!("Each figure is a cell's time relative to {}.", first.reference(result));
    if down.len() * across.len() < cell_count * tables.len() {
        caption += " Not all fit; those with findings were kept first.";
    }
    Some(draw(&title, &caption, &grid))
}

/// At most `limit` distinct names in their order, with preference for those that have news.
fn notable<'a>(names: impl Iterator<Item = (&'a str, bool)>, limit: usize) -> Vec<&'a str> {
    let (mut order, mut seen, mut news) = (Vec::new(), HashSet::new(), HashSet::new());
    for (name, is_news) in names {
        order.extend(seen.insert(name).then_some(name));
        news.extend(is_news.then_some(name));
    }
    let mut ranked = order.clone();
    ranked.sort_by_key(|name| !news.contains(name));
    let kept: HashSet<_> = ranked.into_iter().take(limit).collect();
    order.retain(|name| kept.contains(name));
    order
}

struct Axis<'a> {
    key: &'a str,
    values: Vec<&'a str>,
}

/// Only for a matrix that is, nearly, the product of two or more axes.
pub fn by_axes(result: &ScanResult, table: &Table) -> Option<Canvas> {
    let cells = cells_of_baseline_profile(result);
    let mut axes = axes(&cells, &result.baseline);
    let size = axes.iter().try_fold(1_usize, |size, axis| size.checked_mul(axis.values.len()))?;
    let widest = axes.iter().enumerate().filter(|(_, axis)| axis.values.len() <= COLUMNS);
    let across = axes.remove(widest.max_by_key(|(_, axis)| axis.values.len())?.0);
    let line_count = size / across.values.len();
    if axes.is_empty() || cells.len() < 5 || cells.len() < size - size / 4 || line_count > LINES {
        return None;
    }
    table.rows.iter().find(|row| !row.is_baseline && row.ratio().is_some())?;
    let rows: HashMap<_, _> = table.rows.iter().map(|row| (&row.measurement.cell, row)).collect();
    let mut lookup: HashMap<Vec<&str>, &Row> = HashMap::new();
    for cell in &cells {
        let place = axes.iter().chain([&across]).map(|axis| value(cell, axis.key)).collect();
        lookup.extend(rows.get(&cell.id).map(|row| (place, *row)));
    }
    let line = |labels: Vec<&str>| {
        let tile = |column: &&str| lookup.get(&[&labels[..], &[*column]].concat()).copied();
        Line {
            tiles: across.values.iter().map(tile).collect(),
            labels: labels.iter().map(|label| label.to_string()).collect(),
        }
    };
    let grid = Grid {
        headings: axes.iter().map(|axis| axis.key.to_owned()).collect(),
        across: across.key.to_owned(),
        columns: across.values.iter().map(|value| value.to_string()).collect(),
        lines: combinations(&axes).into_iter().map(line).collect(),
    };
    let title = match result.findings.iter().find(|found| found.workload == table.workload) {
        Some(found) => finding::headline(result, found),
        None => format!("{}: {}", table.workload, table.digest()),
    };
    let caption = format!("Each figure is a cell's time relative to {}.", table.reference(result));
    Some(draw(&title, &caption, &grid))
}

/// Leaves out `dev`, which stands beside the product and would add axes of its own.
fn cells_of_baseline_profile(result: &ScanResult) -> Vec<&CellRecord> {
    let profile = result.baseline.split(',').next();
    result.cells.iter().filter(|cell| cell.id.split(',').next() == profile).collect()
}

/// The settings that vary. The baseline has no say, because it need not be part of the product.
fn axes<'a>(cells: &[&'a CellRecord], baseline: &str) -> Vec<Axis<'a>> {
    let others = || cells.iter().filter(|cell| cell.id != baseline);
    let keys: BTreeSet<_> = others().flat_map(|cell| cell.settings.keys()).collect();
    let axis = |key: &'a String| {
        let mut values: Vec<_> = others().map(|cell| value(cell, key)).collect();
        let strength = |value: &str| WEAKEST_FIRST.iter().position(|known| *known == value);
        values.sort_by_key(|v| {
            (v.parse().unwrap_or(u64::MAX), strength(v).unwrap_or(usize::MAX), *v)
        });
        values.dedup();
        Axis { key, values }
    };
    keys.into_iter().map(axis).filter(|axis| axis.values.len() > 1).collect()
}

fn value<'a>(cell: &'a CellRecord, key: &str) -> &'a str {
    cell.settings.get(key).map_or("default", String::as_str)
}

fn combinations<'a>(axes: &[Axis<'a>]) -> Vec<Vec<&'a str>> {
    axes.iter().fold(vec![Vec::new()], |starts, axis| {
        let longer = |start: &Vec<&'a str>| -> Vec<Vec<&'a str>> {
            axis.values.iter().map(|value| [&start[..], &[*value]].concat()).collect()
        };
        starts.iter().flat_map(longer).collect()
    })
}

fn draw(title: &str, caption: &str, grid: &Grid) -> Canvas {
    let mut canvas = Canvas::titled(title);
    canvas.paragraph(caption, BODY);
    heat::draw(&mut canvas, grid);
    canvas
}
