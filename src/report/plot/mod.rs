//! The PNG plots. A plot that would say nothing is left out.

mod canvas;
mod chart;
mod evidence;
mod font;
mod heat;
mod matrix;
mod overview;
mod scale;
mod style;
mod tradeoff;

use super::ownership::signature;
use super::wording::scan;
use super::wording::table::{Table, tables};
use crate::model::ScanResult;
use anyhow::Result;
use canvas::Canvas;

/// Nobody opens more pictures than these; the page and `result.json` have the rest.
const PLOTTED_WORKLOADS: usize = 4;
const PLOTTED_FINDINGS: usize = 6;

type WorkloadPlot = fn(&ScanResult, &Table) -> Option<Canvas>;

const WORKLOAD_PLOTS: [(&str, WorkloadPlot); 3] =
    [("overview", overview::draw), ("axes", matrix::by_axes), ("tradeoff", tradeoff::draw)];
const MATRIX: &str = "matrix";

pub struct Plot {
    pub name: String,
    pub title: String,
    /// The index of the finding that it belongs to.
    pub finding: Option<usize>,
    pub png: Vec<u8>,
}

pub fn plots(result: &ScanResult) -> Result<Vec<Plot>> {
    let mut plots = Vec::new();
    let mut add = |stem: String, finding: Option<usize>, canvas: Option<Canvas>| -> Result<()> {
        let Some(mut canvas) = canvas else { return Ok(()) };
        sign_off(&mut canvas, result);
        let name = format!("{stem}.png");
        let png = canvas.encode(signature(&name))?;
        plots.push(Plot { name, title: canvas.title, finding, png });
        Ok(())
    };
    let tables = tables(result);
    add(MATRIX.to_owned(), None, matrix::by_workloads(result, &tables))?;
    for (index, table) in most_telling(result, &tables).into_iter().enumerate() {
        for (stem, draw) in WORKLOAD_PLOTS {
            add(workload_stem(stem, index), None, draw(result, table))?;
        }
    }
    for (index, finding) in result.findings.iter().enumerate().take(PLOTTED_FINDINGS) {
        for (stem, draw) in evidence::PLOTS {
            add(finding_stem(stem, index), Some(index), draw(result, finding))?;
        }
    }
    Ok(plots)
}

/// Whether some result would have a plot of this name.
pub fn is_plot_name(name: &str) -> bool {
    let of_workloads = (0..PLOTTED_WORKLOADS)
        .flat_map(|index| WORKLOAD_PLOTS.map(|(stem, _)| workload_stem(stem, index)));
    let of_findings = (0..PLOTTED_FINDINGS)
        .flat_map(|index| evidence::PLOTS.map(|(stem, _)| finding_stem(stem, index)));
    let mut stems = of_workloads.chain(of_findings).chain([MATRIX.to_owned()]);
    name.strip_suffix(".png").is_some_and(|name| stems.any(|stem| stem == name))
}

fn workload_stem(stem: &str, index: usize) -> String {
    if index == 0 { stem.to_owned() } else { format!("{stem}-{}", index + 1) }
}

fn finding_stem(stem: &str, index: usize) -> String {
    format!("finding-{}-{stem}", index + 1)
}

/// Workloads in the order of their findings. Of many, those without news are left to the matrix.
fn most_telling<'t, 'a>(result: &ScanResult, tables: &'t [Table<'a>]) -> Vec<&'t Table<'a>> {
    let first_finding = |table: &Table| {
        result.findings.iter().position(|finding| finding.workload == table.workload)
    };
    let mut ranked: Vec<_> = tables.iter().collect();
    ranked.sort_by_cached_key(|table| {
        (first_finding(table).unwrap_or(usize::MAX), !table.has_news())
    });
    if ranked.len() > PLOTTED_WORKLOADS {
        let with_news = ranked.iter().filter(|table| table.has_news()).count();
        ranked.truncate(with_news.clamp(1, PLOTTED_WORKLOADS));
    }
    ranked
}

/// Says where a picture comes from, since it may be pasted elsewhere on its own.
fn sign_off(canvas: &mut Canvas, result: &ScanResult) {
    let partial = if result.complete { "" } else { "partial result" };
    let parts = [
        partial,
        &scan::title(result),
        &result.machine.toolchain,
        &result.machine.cpu,
        "flagmatrix",
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    canvas.extend(10);
    canvas.paragraph(&parts.join("  ·  "), font::Pen { size: 15, ..style::SMALL });
    canvas.extend(20);
}
