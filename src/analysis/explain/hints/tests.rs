//! Every pattern on real machine code, from `fixtures/patterns`.

use crate::analysis::explain::*;
use crate::inspect::decode::{Architecture, decode};
use crate::model::{CodeLine, Explanation, Seconds};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// A build with one function.
struct Listing {
    function: Rc<Function>,
    instructions: Vec<Instruction>,
    lines: Vec<u32>,
    profile: Profile,
}

impl Listing {
    fn parse(architecture: Architecture, text: &str, seconds_per_sample: f64) -> Listing {
        let rows: Vec<Vec<&str>> = text.lines().map(|l| l.split_whitespace().collect()).collect();
        let hex: String = rows.iter().map(|row| row[2]).collect();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
        let mut listing = Listing {
            function: Rc::new(Function { name: "kernel".into(), ..Function::default() }),
            instructions: decode(architecture, &bytes, 0x1000),
            lines: rows.iter().map(|row| row[1].parse().unwrap()).collect(),
            profile: Profile::default(),
        };
        assert_eq!(listing.instructions.len(), rows.len());
        for (index, row) in rows.iter().enumerate() {
            let instruction = &mut listing.instructions[index];
            instruction.callee = instruction.is_call().then(|| row[row.len() - 1].to_owned());
            let charge =
                instruction.callee.clone().map(|name| Charge { name, library: "libc".into() });
            let (address, function) = (instruction.address, listing.function.clone());
            let site = Site { frames: listing.frames(&function, address), function, address };
            let count: u32 = row[0].parse().unwrap();
            let time = Seconds(f64::from(count) * seconds_per_sample);
            listing.profile.samples.push(Sample {
                stack: vec![Rc::new(site)],
                charge,
                count,
                time,
            });
        }
        listing.profile.samples.retain(|sample| sample.count > 0);
        listing
    }

    fn build(&self) -> Build<'_> {
        Build { profile: &self.profile, code: self }
    }
}

impl Code for Listing {
    fn instructions(&self, _: &Function) -> Vec<Instruction> {
        self.instructions.clone()
    }

    fn frames(&self, _: &Function, address: u64) -> Vec<Frame> {
        let index = self.instructions.iter().position(|i| i.address == address).unwrap();
        let (path, short) = ("main.rs".into(), "main.rs".into());
        let file = Rc::new(SourceFile { path, short, origin: Origin::Project, package: None });
        vec![Frame { name: "kernel".into(), stem: "kernel".into(), file, line: self.lines[index] }]
    }

    fn find(&self, _: &str) -> Option<Rc<Function>> {
        Some(self.function.clone())
    }

    fn has_lines(&self) -> bool {
        true
    }

    fn source_text(&self, _: &SourceFile, _: u32) -> Option<String> {
        None
    }
}

struct Fixture {
    name: String,
    architecture: Architecture,
    slow: String,
    fast: String,
}

impl Fixture {
    fn directory() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/patterns")
    }

    fn read(name: &str) -> Fixture {
        let text =
            std::fs::read_to_string(Fixture::directory().join(name)).unwrap().replace('\r', "");
        let (slow, fast) = text.split_once("\n\n").unwrap();
        let architecture =
            if name.contains("aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };
        Fixture { name: name.into(), architecture, slow: slow.into(), fast: fast.into() }
    }

    fn all() -> Vec<Fixture> {
        let entries = Fixture::directory().read_dir().unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let all: Vec<_> =
            names.filter(|n| n.ends_with(".txt")).map(|n| Fixture::read(&n)).collect();
        assert!(!all.is_empty());
        all
    }

    fn hint(&self) -> &str {
        self.name.split('.').next().unwrap()
    }

    /// `stretch` multiplies the time of the first listing.
    fn explain(&self, slow: &str, fast: &str, stretch: f64) -> Explanation {
        let slow = Listing::parse(self.architecture, slow, stretch * 1e-4);
        compare(slow.build(), Listing::parse(self.architecture, fast, 1e-4).build())
    }
}

#[test]
fn each_pattern_is_the_first_hint_for_its_code() {
    for fixture in Fixture::all() {
        let hints = fixture.explain(&fixture.slow, &fixture.fast, 1.0).hints;
        assert_eq!(hints[0].id, fixture.hint(), "{}: {hints:#?}", fixture.name);
        assert!(!hints[0].evidence.is_empty() && !hints[0].remedy.is_empty());
    }
}

#[test]
fn what_both_builds_do_is_not_blamed() {
    for fixture in Fixture::all() {
        for hint in fixture.explain(&fixture.slow, &fixture.slow, 2.0).hints {
            // Twice the time in a routine is a true finding, whatever code calls it.
            let fair = ["same-code", "library-calls", "soft-float"];
            assert!(fair.contains(&hint.id.as_str()), "{}: {hint:#?}", fixture.name);
        }
    }
}

#[test]
fn what_only_the_fast_build_does_is_not_blamed() {
    let one_sided = |f: &Fixture| !["same-code", "no-known-pattern"].contains(&f.hint());
    for fixture in Fixture::all().into_iter().filter(one_sided) {
        let hints = fixture.explain(&fixture.fast, &fixture.slow, 2000.0).hints;
        // Calls that are rare in the listing are not, once their time is stretched so far.
        let mut others = hints.iter().filter(|hint| hint.id != "library-calls");
        assert!(others.all(|hint| hint.id != fixture.hint()), "{}: {hints:#?}", fixture.name);
    }
}

#[test]
fn a_listing_has_labels_named_calls_and_source_lines() {
    for (name, call, jump) in [
        ("soft-float.x86_64.txt", "call __multf3", "jne .L1"),
        ("soft-float.aarch64.txt", "bl __multf3", "b.ne .L1"),
    ] {
        let fixture = Fixture::read(name);
        let lines = fixture.explain(&fixture.slow, &fixture.fast, 1.0).code.unwrap().slow;
        let shown = lines.iter().map(|line| match line {
            CodeLine::Label { name } => format!("{name}:"),
            CodeLine::Source { location, .. } => format!("line {}", location.line),
            CodeLine::Instruction { text, samples, .. } => format!("{samples} {text}"),
            CodeLine::Gap { instructions } => format!("{instructions} more"),
        });
        let mut shown: Vec<_> = shown.collect();
        // The loop's counter is spelled differently on each architecture.
        shown.remove(4);
        let (call, jump) = (format!("900 {call}"), format!("5 {jump}"));
        assert_eq!(shown, [".L1:", "line 1", &call, "line 9", &jump, "1 more"]);
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(64))]

    #[test]
    fn any_bytes_decode(bytes in proptest::collection::vec(0..=255u8, 400)) {
        assert_eq!(decode(Architecture::Aarch64, &bytes, 0x1000).len(), 100);
        assert!(!decode(Architecture::X86_64, &bytes, 0x1000).is_empty());
    }
}
