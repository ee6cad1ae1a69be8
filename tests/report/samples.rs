//! Made-up results in the shapes that real scans have.

use flagmatrix::model::*;

pub const HOSTILE: &str =
    "</script><b id=injected>Vec<T>|`a` @name \x1b[2J\u{202e}\n::error::x ##[group] 100%";

const EVERYTHING: &str = "release,target-cpu=native,lto=fat,codegen-units=1,panic=abort";

pub fn estimate(ratio: f64) -> Estimate {
    Estimate { ratio, interval: [ratio * 0.96, ratio * 1.04] }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn runs(time: f64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(time.to_bits());
    (0..14).map(|_| time * (0.97 + 0.09 * random.f64() * random.f64())).collect()
}

fn cell(id: &str) -> CellRecord {
    let defaults = ["opt-level=3", "lto=false", "overflow-checks=false", "debug-assertions=false"];
    let settings =
        defaults.into_iter().chain(id.split(',')).filter_map(|part| part.split_once('='));
    CellRecord {
        id: id.to_owned(),
        settings: settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
        matters: id == "release",
        flags: Vec::new(),
    }
}

fn timed(workload: &str, cell: &str, ratio: f64) -> Measurement {
    let verdict = match ratio {
        ..0.87 => Verdict::Faster,
        0.94..1.06 => Verdict::Same,
        1.15.. => Verdict::Slower,
        _ => Verdict::Inconclusive,
    };
    let slimmer = if cell.contains("lto=fat") { 70_000 } else { 0 };
    let size = if cell == "dev" { 3_980_000 } else { 441_000 + 900 * cell.len() as u64 - slimmer };
    let build =
        if cell == "dev" { 1.1 } else { 2.4 + cell.len() as f64 / 30.0 + slimmer as f64 / 3e4 };
    Measurement {
        workload: workload.to_owned(),
        cell: cell.to_owned(),
        status: Status::Ok,
        verdict: Some(verdict),
        ratio: Some(ratio),
        interval: Some(if cell == "release" { [1.0; 2] } else { estimate(ratio).interval }),
        time: Some(0.412 * ratio),
        samples: runs(0.412 * ratio),
        peak_memory: Some(Bytes(2_400_000)),
        size: Some(Bytes(size)),
        build_time: Some(Seconds(build)),
        ..Measurement::default()
    }
}

fn scan(
    workloads: &[String],
    cells: &[String],
    mut ratio: impl FnMut(usize, usize) -> f64,
) -> ScanResult {
    let mut measurements = Vec::new();
    for (w, workload) in workloads.iter().enumerate() {
        for (c, cell) in cells.iter().enumerate() {
            measurements.push(timed(workload, cell, if c == 0 { 1.0 } else { ratio(w, c) }));
        }
    }
    let workload = |name: &String| WorkloadRecord {
        name: name.clone(),
        command: format!("{name} readings.csv"),
        clock: Clock::Wall,
        noise: Some(1.2),
    };
    ScanResult {
        format: FORMAT,
        complete: true,
        subject: "sensor_score".into(),
        baseline: cells[0].clone(),
        threshold: 10.0,
        seed: 7,
        machine: Machine {
            cpu: "Example CPU at 3.0 GHz".into(),
            cores: 8,
            os: "linux x86_64".into(),
            toolchain: "rustc 1.95.0".into(),
            flagmatrix: "0.1.0".into(),
        },
        cells: cells.iter().map(|id| cell(id)).collect(),
        workloads: workloads.iter().map(workload).collect(),
        measurements,
        ..ScanResult::default()
    }
}

pub fn change(key: &str, slow: &str, fast: &str) -> SettingChange {
    SettingChange { key: key.into(), slow: Some(slow.into()), fast: Some(fast.into()) }
}

fn bare(kind: Kind, workload: &str, [slow, fast]: [&str; 2], ratio: f64) -> Finding {
    Finding {
        kind,
        workload: workload.into(),
        slow: Some(slow.into()),
        fast: Some(fast.into()),
        ratio: Some(ratio),
        interval: Some(estimate(ratio).interval),
        samples: Some(PairSamples { slow: runs(0.412), fast: runs(0.412 / ratio) }),
        again: format!("flagmatrix explain ./sensor_score --slow {slow} --fast {fast}"),
        ..Finding::default()
    }
}

fn hot_code(location: &Location) -> LoopPair {
    let side = |instructions: &[(&str, u32)]| {
        let source = Some("if sample > limit { score += sample.powf(1.7) }".to_owned());
        let head = [
            CodeLine::Label { name: ".L1".into() },
            CodeLine::Source { location: location.clone(), text: source },
        ];
        let body = instructions.iter().map(|&(text, samples)| CodeLine::Instruction {
            text: text.into(),
            samples,
            share: f64::from(samples) / 100.0,
        });
        head.into_iter().chain(body).chain([CodeLine::Gap { instructions: 12 }]).collect()
    };
    LoopPair {
        function: "sensor_score::score_burst".into(),
        slow: side(&[
            ("movsd xmm0, [rbx+r14*8]", 2),
            ("call pow", 71),
            ("call exp", 25),
            ("andpd xmm0, xmm1", 0),
            ("jne .L1", 2),
        ]),
        fast: side(&[("movsd xmm0, [rsp+0x48]", 46), ("ucomisd xmm0, xmm1", 30), ("jbe .L1", 24)]),
    }
}

pub fn inversion(workload: &str) -> Finding {
    let location = Location { file: "src/main.rs".into(), line: 31, in_project: true };
    let function = |name: &str, slow, fast| FunctionTime {
        name: name.into(),
        slow: Seconds(slow),
        fast: Seconds(fast),
        ..FunctionTime::default()
    };
    let libm = |name: &str, time| ChargedTime {
        name: name.into(),
        library: "libm".into(),
        time: Seconds(time),
    };
    let module = |name: &str, slow, fast| ModuleTime {
        name: name.into(),
        slow: Seconds(slow),
        fast: Seconds(fast),
    };
    let flag = |flag: &str, side, guilty| FlagLine { flag: flag.into(), side, guilty };
    let experiment = |key: &str, value: &str, ratio: f64| Experiment {
        cell: format!("release,{key}={value}"),
        changed: strings(&[key]),
        estimate: Some(estimate(ratio)),
        reproduces: Some(ratio > 2.0),
    };
    let long_symbol = format!(
        "<{}Vec<T> as core::iter::Iterator>::fold",
        "core::iter::adapters::map::Map<".repeat(6)
    );
    Finding {
        fails: true,
        placement: Some(Placement::Checked { layouts: 6, at_best: false, estimate: estimate(3.8) }),
        cause: Cause {
            settings: strings(&["opt-level"]),
            differing: vec![
                change("opt-level", "3", "0"),
                change("overflow-checks", "false", "true"),
                change("debug-assertions", "false", "true"),
            ],
            experiments: vec![
                experiment("overflow-checks", "true", 1.01),
                experiment("debug-assertions", "true", 0.98),
                experiment("opt-level", "0", 3.7),
            ],
            ..Cause::default()
        },
        flags: vec![
            flag("-C embed-bitcode=no", FlagSide::Both, false),
            flag("-C debuginfo=2", FlagSide::Fast, false),
            flag("-C opt-level=3", FlagSide::Slow, true),
        ],
        functions: vec![
            FunctionTime {
                location: Some(location.clone()),
                charged: vec![libm("pow", 0.28), libm("exp", 0.1)],
                ..function("sensor_score::score_burst", 0.396, 0.056)
            },
            function("sensor_score::main", 0.011, 0.014),
            function(&long_symbol, 0.005, 0.036),
        ],
        modules: vec![module("libm", 0.38, 0.004), module("sensor_score", 0.027, 0.066), module("core", 0.005, 0.036)],
        code: Some(hot_code(&location)),
        hints: vec![Hint {
            id: "library-calls".into(),
            text: "the calls run on every pass of the loop; in dev they run only when the branch is taken".into(),
            evidence: strings(&["call pow: 71% of samples", "call exp: 25% of samples"]),
            remedy: "move the rare branch's body into a #[cold] #[inline(never)] function".into(),
        }],
        ..bare(Kind::Inversion, workload, ["release", "dev"], 3.9)
    }
}

/// `explain` on two cells.
pub fn pair() -> ScanResult {
    let result = scan(&strings(&["sensor_score"]), &strings(&["release", "dev"]), |_, _| 0.26);
    ScanResult { mode: Mode::Explain, findings: vec![inversion("sensor_score")], ..result }
}

const STANDARD: [(&str, f64); 13] = [
    ("release", 1.0),
    ("dev", 0.26),
    ("release,opt-level=2", 1.01),
    ("release,opt-level=s", 1.42),
    ("release,overflow-checks=true", 1.0),
    ("release,debug-assertions=true", 1.09),
    ("release,target-cpu=native", 0.97),
    ("release,lto=thin", 1.02),
    ("release,lto=fat", 0.74),
    ("release,codegen-units=1", 0.99),
    ("release,panic=abort", 1.0),
    ("release,overflow-checks=true,debug-assertions=true", 1.21),
    (EVERYTHING, 0.69),
];

/// The default matrix, with one row of every sort.
pub fn standard() -> ScanResult {
    let name = "sensor_score";
    let mut result =
        scan(&strings(&[name]), &STANDARD.map(|(id, _)| id.to_owned()), |_, c| STANDARD[c].1);
    let rows = &mut result.measurements;
    rows[4].same_as = Some("release".into());
    rows[5].detail = Some("About 20 s more would decide it.".into());
    rows[7] = Measurement { screened: true, size: None, build_time: None, ..rows[7].clone() };
    rows[10] = Measurement {
        workload: name.into(),
        cell: STANDARD[10].0.into(),
        status: Status::BuildFailed,
        detail: Some("a dependency needs unwinding".into()),
        log: Some("logs/panic-abort.log".into()),
        ..Measurement::default()
    };
    let mut opportunity = bare(Kind::Opportunity, name, ["release", "release,lto=fat"], 1.35);
    opportunity.cause.settings = strings(&["lto"]);
    opportunity.cause.differing = vec![change("lto", "false", "fat")];
    opportunity.also = vec![Sighting {
        workload: name.into(),
        cells: ["release".into(), EVERYTHING.into()],
        ratio: Some(1.45),
    }];
    result.findings = vec![inversion(name), opportunity];
    let best = Recommendation {
        cell: "release,lto=fat".into(),
        gain: estimate(1.35),
        size: Some(Bytes(384_500)),
        build_time: Some(Seconds(5.2)),
        paste: "# Cargo.toml\n[profile.release]\nlto = \"fat\"\n".into(),
        gives_up: strings(&["quick incremental builds"]),
    };
    result.advice = vec![Advice { workload: name.into(), best: Some(best) }];
    result
}

/// 144 cells: the product of five axes.
pub fn product() -> ScanResult {
    let axes: [(&str, &[&str]); 5] = [
        ("opt-level", &["3", "0", "1", "2", "s", "z"]),
        ("overflow-checks", &["false", "true"]),
        ("debug-assertions", &["false", "true"]),
        ("target-cpu", &["default", "native"]),
        ("lto", &["false", "thin", "fat"]),
    ];
    let mut ids = strings(&["release"]);
    for (key, values) in axes {
        let varied = |id: &String| {
            let others = values[1..].iter().map(|value| format!("{id},{key}={value}"));
            [id.clone()].into_iter().chain(others).collect::<Vec<_>>()
        };
        ids = ids.iter().flat_map(varied).collect();
    }
    let effects =
        [("level=0", 9.0), ("level=1", 1.5), ("level=z", 1.9), ("checks", 1.2), ("fat", 0.82)];
    let mut result = scan(&strings(&["poly_eval"]), &ids, |_, c| {
        let id = &ids[c];
        let planted = if id.contains("native") && !id.contains("level") { 2.6 } else { 1.0 };
        let present = effects.iter().filter(|(part, _)| id.contains(part));
        planted * present.map(|(_, factor)| factor).product::<f64>()
    });
    let mut found =
        bare(Kind::Inversion, "poly_eval", ["release,target-cpu=native", "release"], 2.6);
    found.cause.settings = strings(&["target-cpu"]);
    found.cause.differing = vec![change("target-cpu", "native", "default")];
    result.findings = vec![found];
    result
}

/// A benchmark suite in the default matrix.
pub fn suite(workloads: usize) -> ScanResult {
    let names: Vec<_> = (0..workloads)
        .map(|n| format!("parse/{}/{n}", ["small", "nested_block_quotes_with_links"][n % 2]))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut result = scan(&names, &STANDARD.map(|(id, _)| id.to_owned()), |w, c| match (w, c) {
        (1, 1) => 0.26,
        (_, 1) => 6.0 + 20.0 * random.f64(),
        (_, 3 | 11) => 1.0 + random.f64(),
        _ => 0.95 + 0.115 * random.f64(),
    });
    result.findings = vec![inversion(&names[1])];
    result.advice = names.into_iter().map(|workload| Advice { workload, best: None }).collect();
    result
}

/// `compare`, with a regression, an improvement, an old finding and a fixed one.
pub fn comparison() -> ScanResult {
    let name = "sensor_score";
    let ids = strings(&["release", "dev", "release,lto=fat", "release,opt-level=s"]);
    let mut result = scan(&strings(&[name]), &ids, |_, c| [1.0, 0.26, 0.7, 1.4][c]);
    let changes = [
        (Verdict::Slower, 1.6),
        (Verdict::Same, 1.0),
        (Verdict::Faster, 0.7),
        (Verdict::Same, 1.01),
    ];
    let mut bases = Vec::new();
    for (head, (verdict, ratio)) in result.measurements.iter_mut().zip(changes) {
        let time = head.time.map(|time| time / ratio);
        bases.push(Measurement { revision: Some(Revision::Base), time, ..head.clone() });
        head.revision = Some(Revision::Head);
        head.versus_base =
            Some(Change { verdict, estimate: estimate(ratio), identical: ratio == 1.0 });
    }
    result.measurements.extend(bases);
    let regression = bare(Kind::Regression, name, ["release"; 2], 1.6);
    result.findings = vec![
        Finding { fails: true, new: Some(true), ..regression },
        Finding { fails: false, new: Some(false), ..inversion(name) },
    ];
    result.fixed = vec![bare(Kind::Inversion, name, ["release,lto=fat", "release"], 1.3)];
    result.base = Some(BaseRevision { name: "main".into(), commit: "0123456789abcdef".into() });
    ScanResult { mode: Mode::Compare, ..result }
}

pub fn behaviour() -> Finding {
    Finding {
        kind: Kind::Behaviour,
        workload: "sensor_score".into(),
        cells: strings(&["release", "release,overflow-checks=true"]),
        fails: true,
        cause: Cause {
            settings: strings(&["overflow-checks"]),
            differing: vec![change("overflow-checks", "true", "false")],
            ..Cause::default()
        },
        difference: Some(OutputDifference {
            what: "exit status".into(),
            values: ["0".into(), "101".into()],
            message: Some("attempt to add with overflow".into()),
        }),
        ..Finding::default()
    }
}

/// Applies `edit` to every value in the result's JSON that has none inside it.
pub fn edited(result: &ScanResult, edit: &dyn Fn(&str, &mut serde_json::Value)) -> ScanResult {
    use serde_json::Value;
    fn visit(key: &str, value: &mut Value, edit: &dyn Fn(&str, &mut Value)) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| visit(key, item, edit)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(key, field)| visit(key, field, edit))
            }
            _ => edit(key, value),
        }
    }
    let mut json = serde_json::to_value(result).unwrap();
    visit("", &mut json, edit);
    serde_json::from_value(json).unwrap()
}

/// Hostile text before and after every string that is free to hold any.
pub fn hostile() -> ScanResult {
    let mut result = standard();
    result.findings.push(behaviour());
    result.mode = Mode::Explain;
    result.notes = strings(&["note"]);
    result.errors = strings(&["error"]);
    edited(&result, &|key, value| {
        let is_keyword =
            ["mode", "status", "verdict", "kind", "side", "type", "clock"].contains(&key);
        if let (Some(text), false) = (value.as_str(), is_keyword) {
            *value = format!("::{text}{HOSTILE}").into();
        }
    })
}
