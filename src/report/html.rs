//! The page: one file with its styles, script and pictures inside.

use super::ownership::{PAGE, is_log_name, signature};
use super::plot::Plot;
use super::text::{spans, visible};
use super::wording::evidence::{self, TimeRow};
use super::wording::table::{Row, Table, tables};
use super::wording::{self, advice, finding, or_dash, scan};
use crate::model::{Finding, FlagSide, Kind, ScanResult, Verdict};
use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

/// Beyond this many findings or tables, those that are no cause for alarm start out folded.
const UNFOLDED: usize = 4;
/// The ratio at either end of a row's bar.
const BAR_REACH: f64 = 8.0;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    result: &'a ScanResult,
    tables: Vec<Table<'a>>,
    plots: &'a [Plot],
}

pub fn page(result: &ScanResult, plots: &[Plot]) -> Result<String> {
    let page = Page { result, tables: tables(result), plots }.render()?;
    // The template escapes markup; this does the same for bidi and control characters.
    Ok(visible(&page))
}

impl Page<'_> {
    fn pictures(&self, finding: Option<usize>) -> Vec<&Plot> {
        self.plots.iter().filter(|plot| plot.finding == finding).collect()
    }

    fn pictures_of(&self, finding: &usize) -> Vec<&Plot> {
        self.pictures(Some(*finding))
    }

    fn encoded(&self, plot: &Plot) -> String {
        BASE64_STANDARD.encode(&plot.png)
    }

    fn shows_evidence(&self, found: &Finding) -> bool {
        self.result.findings.len() == 1 || found.fails && self.result.findings.len() <= UNFOLDED
    }

    fn shows_rows(&self, table: &Table) -> bool {
        self.tables.len() <= UNFOLDED || table.has_news()
    }

    fn kind_tone(&self, kind: &Kind) -> &'static str {
        match kind {
            Kind::Opportunity => "fast",
            Kind::Difference | Kind::Layout => "even",
            _ => "slow",
        }
    }

    fn row_tone(&self, row: &Row) -> &'static str {
        match row.verdict {
            Some(Verdict::Slower) => "slow",
            Some(Verdict::Faster) => "fast",
            _ => "even",
        }
    }

    fn flag_tone(&self, side: &FlagSide) -> &'static str {
        match side {
            FlagSide::Slow => "slow",
            FlagSide::Fast => "fast",
            FlagSide::Both => "even",
        }
    }

    /// The style of a bar from 1 to the row's ratio, on a logarithmic scale.
    fn ratio_bar(&self, row: &Row) -> String {
        let reach = row.ratio().map_or(0.0, |ratio| 50.0 * ratio.log(BAR_REACH).clamp(-1.0, 1.0));
        format!("margin-left:{:.1}%;width:{:.1}%", 50.0 + reach.min(0.0), reach.abs())
    }

    /// The widths of a row's two bars, in percent of the longest in the table.
    fn time_bars(&self, row: &TimeRow, rows: &[TimeRow]) -> [String; 2] {
        let longest =
            rows.iter().map(|row| row.slow.0.max(row.fast.0)).fold(f64::MIN_POSITIVE, f64::max);
        [row.slow, row.fast].map(|time| format!("{:.1}", 100.0 * time.0 / longest))
    }

    /// The columns after the ratio.
    fn extra_headings(&self, table: &Table) -> Vec<&'static str> {
        let of_base = ["base", "vs baseline"].into_iter().filter(|_| table.compares);
        of_base.chain(["size", "build", "memory"]).collect()
    }

    /// The text and the sort key under each of the extra headings.
    fn extra_figures(&self, table: &Table, row: &Row) -> Vec<(String, String)> {
        let head = row.measurement;
        let of_base = [
            (row.base_time.clone(), row.base.and_then(|base| base.time)),
            (or_dash(head.estimate().filter(|_| !row.is_baseline)), head.ratio),
        ];
        let costs = [
            (row.size(), head.size.map(|size| size.0 as f64)),
            (or_dash(head.build_time), head.build_time.map(|time| time.0)),
            (or_dash(head.peak_memory), head.peak_memory.map(|size| size.0 as f64)),
        ];
        let figures = of_base.into_iter().filter(|_| table.compares).chain(costs);
        figures.map(|(text, key)| (text, or_dash(key))).collect()
    }

    fn sort_key(&self, value: &Option<f64>) -> String {
        or_dash(*value)
    }

    /// A result from elsewhere must not link to anything but its own logs.
    fn log<'r>(&self, row: &Row<'r>) -> Option<&'r str> {
        let logs = [Some(row.measurement), row.base].into_iter().flatten();
        logs.filter_map(|row| row.log.as_deref()).find(|log| is_log_name(log))
    }
}
