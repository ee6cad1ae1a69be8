//! The plots of one finding: its samples, its experiments, and where its time goes.

use super::canvas::{Canvas, middle};
use super::chart::{Chart, Lane, whisker};
use super::scale::{Scale, trimmed};
use super::style::{self, BODY, FAST, INK, Marker, SLOW, SMALL, tint};
use crate::model::{Experiment, Finding, ScanResult, Seconds};
use crate::report::text::{counted, elide};
use crate::report::wording::evidence::{self, TimeRow};
use crate::report::wording::{clock_name, clock_of, finding, sides};

type FindingPlot = fn(&ScanResult, &Finding) -> Option<Canvas>;

pub const PLOTS: [(&str, FindingPlot); 4] = [
    ("samples", samples),
    ("experiments", experiments),
    ("functions", functions),
    ("modules", modules),
];

const DOTS: usize = 1000;
const EXPERIMENTS: usize = 24;

fn samples(result: &ScanResult, found: &Finding) -> Option<Canvas> {
    let samples = found.samples.as_ref()?;
    let series = [(&samples.slow, SLOW), (&samples.fast, FAST)];
    let medians = [median(&samples.slow)?, median(&samples.fast)?];
    let clock = clock_of(result, &found.workload);
    let mut canvas = Canvas::titled(&finding::conclusion(result, found));
    canvas.paragraph("Each dot is one run; the bar marks the median.", BODY);
    let lanes = [0, 1].map(|side| Lane {
        label: sides(result, found)[side].to_owned(),
        note: format!("{}, {}", clock.show(medians[side]), counted(series[side].0.len(), "run")),
        emphasis: None,
    });
    let chart = Chart::new(&mut canvas, &lanes, 96);
    let all = samples.slow.iter().chain(&samples.fast).copied();
    let scale = Scale::from_zero(all, chart.span.clone());
    chart.axis(&mut canvas, &scale, |value| trimmed(&clock.show(value)), clock_name(clock));
    for (((values, colour), median), row) in series.into_iter().zip(medians).zip(&chart.rows) {
        for (index, value) in (0..).zip(values.iter().step_by(values.len().div_ceil(DOTS))) {
            // Steps of the golden ratio spread any number of dots evenly over the row.
            let offset = ((f64::from(index) * 0.618).fract() * 60.0) as i32 - 30;
            canvas.dot((scale.at(*value), middle(row) + offset), colour);
        }
        let x = scale.at(median);
        canvas.fill(x - 1..x + 1, row.start + 7..row.end - 7, INK);
    }
    Some(canvas)
}

fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some(f64::midpoint(*sorted.get(sorted.len() / 2)?, sorted[(sorted.len() - 1) / 2]))
}

fn experiments(result: &ScanResult, found: &Finding) -> Option<Canvas> {
    let steps: Vec<_> = found.cause.experiments.iter().take(EXPERIMENTS).collect();
    steps.iter().find(|step| step.estimate.is_some())?;
    let title = match finding::culprit(found) {
        Some(culprit) if found.cause.unsure => format!("The cause seems to be {culprit}"),
        Some(culprit) => format!("The cause is {culprit}"),
        None => "No setting was shown to be the cause".to_owned(),
    };
    let mut canvas = Canvas::titled(&title);
    let conclusion = finding::conclusion(result, found);
    canvas.paragraph(&format!("{conclusion}. Each experiment changes only what it names."), BODY);
    let lane = |step: &&Experiment| Lane {
        label: evidence::experiment_name(result, found, step),
        note: evidence::experiment_outcome(step),
        emphasis: (step.reproduces == Some(true)).then_some(SLOW),
    };
    let whole = found.estimate().map(|estimate| Lane {
        label: "the whole difference".to_owned(),
        note: estimate.to_string(),
        emphasis: None,
    });
    let marker = |step: &Experiment| match step.reproduces {
        Some(true) => style::SLOWER,
        Some(false) => style::SAME,
        None => style::UNDECIDED,
    };
    let marks = steps.iter().map(|step| step.estimate.map(|estimate| (estimate, marker(step))));
    let marks: Vec<_> =
        marks.chain([found.estimate().map(|all| (all, Marker('◆', INK)))]).collect();
    let chart =
        Chart::new(&mut canvas, &steps.iter().map(lane).chain(whole).collect::<Vec<_>>(), 38);
    let estimates = marks.iter().flatten().map(|(estimate, _)| *estimate);
    let axis = "slow time over fast time, log scale";
    let scale = chart.ratio_axis(&mut canvas, estimates, result.threshold, axis);
    for (mark, row) in marks.into_iter().zip(&chart.rows) {
        if let Some((estimate, marker)) = mark {
            whisker(&mut canvas, &scale, middle(row), estimate, marker);
        }
    }
    Some(canvas)
}

fn functions(result: &ScanResult, found: &Finding) -> Option<Canvas> {
    paired_bars(result, found, &evidence::functions(found), "time per function")
}

fn modules(result: &ScanResult, found: &Finding) -> Option<Canvas> {
    let rows = Some(evidence::modules(found)).filter(|rows| rows.len() > 1)?;
    paired_bars(result, found, &rows, "time per crate and library")
}

fn paired_bars(
    result: &ScanResult,
    found: &Finding,
    rows: &[TimeRow],
    axis: &str,
) -> Option<Canvas> {
    let top = rows.first().filter(|top| top.gain().0 > 0.0)?;
    let [slow, fast] = sides(result, found);
    let title =
        format!("{} takes {} longer in {slow} than in {fast}", elide(top.name, 56), top.gain());
    let mut canvas = Canvas::titled(&title);
    if !top.remark.is_empty() {
        canvas.paragraph(&top.remark, BODY);
    }
    let lane = |(index, row): (usize, &TimeRow)| Lane {
        label: row.name.to_owned(),
        note: evidence::signed(row.gain()),
        emphasis: (index == 0).then_some(SLOW),
    };
    let chart = Chart::new(&mut canvas, &rows.iter().enumerate().map(lane).collect::<Vec<_>>(), 52);
    // The end of the span is kept for the figure beside the longest bar.
    let span = chart.span.start..chart.span.end - 60;
    let scale = Scale::from_zero(rows.iter().flat_map(|row| [row.slow.0, row.fast.0]), span);
    chart.axis(&mut canvas, &scale, |value| trimmed(&Seconds(value).to_string()), axis);
    let pale = tint(FAST, 0.55);
    for (row, pixels) in rows.iter().zip(&chart.rows) {
        for (time, colour, y) in
            [(row.slow, SLOW, middle(pixels) - 10), (row.fast, pale, middle(pixels) + 10)]
        {
            let end = scale.at(time.0);
            canvas.fill(chart.span.start..end, y - 8..y + 8, colour);
            canvas.text((end + 6, y), &SMALL.fit(&time.to_string(), 80), SMALL);
        }
    }
    canvas.legend(&[
        (Marker('■', SLOW), &format!("upper bar: {slow}")),
        (Marker('■', pale), &format!("lower bar: {fast}")),
    ]);
    Some(canvas)
}
