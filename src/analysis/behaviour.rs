//! Whether two builds compute the same thing, where output may also vary from run to run.
//!
//! A line counts only if it is the same in every run of each build. Durations and the paths of
//! our own builds are blanked first, since they can be steady and still differ between builds.

use crate::model::{Exit, Observation, Output, OutputDifference, Workload};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

/// Runs of each build before a difference is believed. Output that varies at random between two
/// forms passes eight with a chance of 1 in 30,000.
const RUNS_FOR_OUTPUT: usize = 8;
const RUNS_FOR_EXIT: usize = 4;

static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"\d[\d.,]*(?:e[-+]?\d+)?";
    let units =
        r"[nuµμm]?s|[nmu]?secs?|(?:nano|micro|milli)?seconds?|nanos|micros|millis|ticks|cycles";
    let words = "elapsed|took|time|duration|latency|throughput|speed|_ms|_us|_ns|secs|seconds";
    let unit = format!(r" ?(?:{units}|[a-z]* ?(?:/|per )(?:s|sec|second))(?-u:\b)");
    let patterns = [
        format!(" *{number}{unit}"),
        format!(r"(?:{words})(?-u:\b)[^\d\n]{{0,16}}{number}(?::{number})*(?:{unit})?"),
        r"\d\d:\d\d:\d\d(?:\.\d+)?".into(),
        r"flagmatrix[/\\](?:run|cells|mirror|base)[/\\]\S*".into(),
    ];
    Regex::new(&format!("(?i){}", patterns.join("|"))).expect("a valid pattern")
});

/// What stayed the same over the runs of one build.
pub struct Conduct {
    pub first: Observation,
    runs: usize,
    exit: Option<Exit>,
    /// Made when first needed, since most builds print the very same bytes.
    shape: Option<Shape>,
}

/// Each part is absent once it has varied.
#[derive(Clone)]
struct Shape {
    lines: Vec<Option<u64>>,
    count: Option<usize>,
    /// The lines in any order.
    bag: Option<u64>,
    middle: Option<Option<u64>>,
}

pub enum Likeness {
    Same,
    /// They differ so far, but more runs must show that this is no chance.
    Unsure,
    Different(OutputDifference),
}

impl Conduct {
    pub fn new(first: Observation) -> Conduct {
        Conduct { exit: Some(first.exit), runs: 1, shape: None, first }
    }

    pub fn runs(&self) -> usize {
        self.runs
    }

    /// False if the runs did not all end alike.
    pub fn is_steady(&self) -> bool {
        self.exit.is_some()
    }

    pub fn add(&mut self, run: &Observation, workload: &Workload) {
        self.runs += 1;
        self.exit = self.exit.filter(|exit| *exit == run.exit);
        if run.stdout != self.first.stdout {
            let (own, new) = (self.shape(workload), Shape::of(&run.stdout, workload));
            for (line, new) in own.lines.iter_mut().zip(&new.lines) {
                keep_if_same(line, new);
            }
            keep_if_same(&mut own.count, &new.count);
            keep_if_same(&mut own.bag, &new.bag);
            keep_if_same(&mut own.middle, &new.middle);
        }
    }

    fn shape(&mut self, workload: &Workload) -> &mut Shape {
        self.shape.get_or_insert_with(|| Shape::of(&self.first.stdout, workload))
    }
}

fn keep_if_same<T: PartialEq>(own: &mut Option<T>, new: &Option<T>) {
    own.take_if(|own| Some(&*own) != new.as_ref());
}

impl Shape {
    fn of(output: &Output, workload: &Workload) -> Shape {
        let text = output.text();
        let text = workload.self_timed.as_ref().map_or(Cow::from(&text), |own| blank(own, &text));
        let text = blank(&INCIDENTAL, &text);
        let lines: Vec<_> = text.lines().map(|line| Some(xxh3_64(line.as_bytes()))).collect();
        Shape {
            count: Some(lines.len()),
            bag: Some(lines.iter().flatten().fold(0, |sum: u64, line| sum.wrapping_add(*line))),
            middle: Some(output.middle),
            lines,
        }
    }
}

/// Keeps line breaks, so that line numbers stay true.
fn blank<'a>(pattern: &Regex, text: &'a str) -> Cow<'a, str> {
    pattern.replace_all(text, |found: &regex::Captures| "\n".repeat(found[0].matches('\n').count()))
}

pub fn compare(near: &mut Conduct, far: &mut Conduct, workload: &Workload) -> Likeness {
    let (difference, needed) = match (near.exit, far.exit) {
        (Some(a), Some(b)) if a != b => {
            let failed = if far.first.accepted { &near.first } else { &far.first };
            let (what, message) = ("exit status".into(), last_words(&failed.stderr));
            let values = [a, b].map(|exit| exit.to_string());
            (Some(OutputDifference { what, values, message }), RUNS_FOR_EXIT)
        }
        // A harness prints nothing but timings.
        (Some(_), Some(_)) if workload.case.is_none() && near.first.stdout != far.first.stdout => {
            (stdout_difference(near, far, workload), RUNS_FOR_OUTPUT)
        }
        _ => (None, 0),
    };
    match difference {
        None => Likeness::Same,
        Some(_) if near.runs.min(far.runs) < needed => Likeness::Unsure,
        Some(difference) => Likeness::Different(difference),
    }
}

fn stdout_difference(
    near: &mut Conduct,
    far: &mut Conduct,
    workload: &Workload,
) -> Option<OutputDifference> {
    let same_head = near.first.stdout.head == far.first.stdout.head;
    let (a, b) = (&*near.shape(workload), &*far.shape(workload));
    fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_some_and(|(a, b)| a != b)
    }
    // Lines can't be matched up where their number varies.
    let (count_a, count_b) = (a.count?, b.count?);
    let is_reordered = a.bag.is_some() && a.bag == b.bag;
    let is_cut = a.middle != Some(None) || b.middle != Some(None);
    let middle_differs = same_head && differ(a.middle, b.middle);
    let bag_differs = !is_cut && differ(a.bag, b.bag);
    let line = (0..count_a.min(count_b)).find(|&at| differ(a.lines[at], b.lines[at]));
    let line = line.or((count_a != count_b && !is_cut).then_some(count_a.min(count_b)));

    let outputs = [&near.first.stdout, &far.first.stdout];
    let in_head = outputs.map(|output| memchr::memchr_iter(b'\n', &output.head).count());
    let in_head = in_head[0].min(in_head[1]);
    let vague = |what: String| {
        let values = ["one text", "another"].map(String::from);
        Some(OutputDifference { what, values, message: None })
    };
    match line.filter(|&at| !is_reordered && (!is_cut || at < in_head || count_a == count_b)) {
        _ if middle_differs => vague(format!("stdout after line {in_head}")),
        Some(at) => {
            let what = match is_cut && at >= in_head {
                true => format!("line {} from the end of stdout", count_a - at),
                false => format!("line {} of stdout", at + 1),
            };
            Some(OutputDifference { what, values: quote(outputs, at), message: None })
        }
        None if bag_differs => vague("the lines of stdout, whose order varies".into()),
        None => None,
    }
}

/// Line `at` of both outputs, cut down to the part around the first difference.
fn quote(outputs: [&Output; 2], at: usize) -> [String; 2] {
    let lines =
        outputs.map(|output| output.text().lines().nth(at).unwrap_or("(end of output)").to_owned());
    let common = lines[0].chars().zip(lines[1].chars()).take_while(|(a, b)| a == b).count();
    let start = if common < 100 { 0 } else { common - 40 };
    lines.map(|line| {
        let part: String = line.chars().skip(start).take(160).collect();
        if start == 0 { part } else { format!("…{part}") }
    })
}

/// The panic message if there is one, or else the last lines.
pub fn last_words(stderr: &str) -> Option<String> {
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let words = match lines.iter().position(|line| line.contains("panicked at")) {
        Some(at) => {
            let both = lines[at..].iter().take(2).copied().collect::<Vec<_>>().join(" ");
            both[both.find("panicked at").unwrap_or(0)..].to_owned()
        }
        None => lines[lines.len().saturating_sub(3)..].join(" "),
    };
    (!words.is_empty()).then(|| words.chars().take(400).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Sample, Target, TargetKind};

    /// Each build prints its texts in turn.
    fn difference(near: &[&str], far: &[&str]) -> Option<OutputDifference> {
        let (name, package, directory) = Default::default();
        let target =
            Target { kind: TargetKind::Bin, name, package, directory, required_features: vec![] };
        let workload = Workload::plain(target, "".into());
        let run = |texts: &[&str], number: usize| Observation {
            exit: Exit::Code(0),
            accepted: true,
            stdout: Output { head: texts[number % texts.len()].into(), ..Output::default() },
            stderr: String::new(),
            sample: Sample::default(),
            peak_memory: None,
        };
        let (mut a, mut b) = (Conduct::new(run(near, 0)), Conduct::new(run(far, 0)));
        loop {
            match compare(&mut a, &mut b, &workload) {
                Likeness::Same => return None,
                Likeness::Different(difference) => return Some(difference),
                Likeness::Unsure => {
                    a.add(&run(near, a.runs()), &workload);
                    b.add(&run(far, b.runs()), &workload);
                }
            }
        }
    }

    #[test]
    fn a_steady_line_that_differs_is_found_among_lines_that_vary() {
        let found =
            difference(&["pid 1\nsum 10", "pid 2\nsum 10"], &["pid 3\nsum 11", "pid 4\nsum 11"])
                .unwrap();
        assert_eq!(
            (&*found.what, found.values),
            ("line 2 of stdout", ["sum 10", "sum 11"].map(String::from))
        );
        assert!(difference(&["sum 1 in 3ms"], &["sum 2 in 3ms"]).is_some());
        assert!(difference(&["a\nb", "b\na"], &["a\nc", "c\na"]).is_some());
        assert!(difference(&["a\n"], &["a\nb\n"]).is_some());
    }

    #[test]
    fn durations_order_and_our_own_paths_are_no_difference() {
        for (near, far) in [
            ("done in 3ms", "done in 1.2s"),
            ("elapsed: 12", "elapsed: 140"),
            ("took 120ms", "took 1.4s"),
            ("time:   9.5µs", "time: 811.0ms"),
            ("speed: 812 MB/s", "speed: 1.2 GB/s"),
            ("812 MB/s", "9 MB/s"),
            ("a\nb", "b\na"),
            ("/t/flagmatrix/run/0000001/x", "/t/flagmatrix/run/0000002/x"),
        ] {
            assert_eq!(difference(&[near], &[far]), None, "{near}");
        }
        assert_eq!(difference(&["{a, b}", "{b, a}"], &["{b, a}"]), None);
    }
}
