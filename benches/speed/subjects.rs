//! The crates of the benchmark, and the work that each is given.

use crate::common::{self, command, timed};
use std::fs;
use std::path::Path;

pub struct Subject {
    pub name: &'static str,
    /// Empty for a fixture.
    version: &'static str,
    /// Cargo's options, which flagmatrix takes too.
    pub features: &'static [&'static str],
    /// The file that gets a new first line.
    edited: &'static str,
    pub work: Work,
}

pub enum Work {
    /// It reads the file `input`, if anything.
    Binary {
        arguments: &'static [&'static str],
        input: fn() -> Vec<u8>,
    },
    Criterion {
        bench: &'static str,
        case: &'static str,
    },
}

const fn binary(arguments: &'static [&'static str], input: fn() -> Vec<u8>) -> Work {
    Work::Binary { arguments, input }
}

pub const SUBJECTS: [Subject; 6] = [
    Subject {
        name: "calibrated",
        version: "",
        features: &[],
        edited: "src/main.rs",
        work: binary(&["40000000"], Vec::new),
    },
    Subject {
        name: "pulldown-cmark",
        version: "0.13.6",
        features: &[],
        edited: "src/lib.rs",
        work: binary(&["input"], markdown),
    },
    Subject {
        name: "b3sum",
        version: "1.8.7",
        features: &[],
        edited: "src/main.rs",
        work: binary(&["--no-mmap", "--num-threads", "1", "--no-names", "input"], || {
            vec![0; 128 << 20]
        }),
    },
    Subject {
        name: "hexyl",
        version: "0.17.0",
        features: &[],
        edited: "src/lib.rs",
        work: binary(&["--color=always", "--terminal-width=80", "input"], || random_bytes(1 << 20)),
    },
    Subject {
        name: "semver",
        version: "1.0.28",
        features: &[],
        edited: "src/lib.rs",
        work: Work::Criterion { bench: "parse", case: "parse VersionReq" },
    },
    Subject {
        name: "fend",
        version: "1.5.9",
        features: &["--no-default-features", "--features=native-tls"],
        edited: "src/main.rs",
        work: binary(&["14000!"], Vec::new),
    },
];

impl Subject {
    /// Downloads are done here, so that neither side pays for them.
    pub fn set_up(&self, directory: &Path) {
        let source = match self.version {
            "" => common::fixture(self.name),
            version => {
                timed(
                    command("cargo", directory).args(["info", &format!("{}@{version}", self.name)]),
                );
                let config = cargo_config2::Config::load().unwrap();
                let registries =
                    fs::read_dir(config.cargo_home().unwrap().join("registry/src")).unwrap();
                let mut places = registries
                    .map(|entry| entry.unwrap().path().join(format!("{}-{version}", self.name)));
                places.find(|place| place.exists()).unwrap()
            }
        };
        common::copy_sources(&source, directory);
        timed(command("cargo", directory).arg("fetch"));
        let commit =
            "git init -q; git add -f .; git -c user.name=b -c user.email=b@b commit -qm base";
        timed(command("sh", directory).args(["-ec", commit]));
        if let Work::Binary { input, .. } = self.work {
            fs::write(directory.join("input"), input()).unwrap();
        }
    }

    pub fn edit(&self, directory: &Path) {
        let file = directory.join(self.edited);
        fs::write(&file, format!("// An edit.\n{}", fs::read_to_string(&file).unwrap())).unwrap();
    }

    /// The end of a flagmatrix command line.
    pub fn options(&self) -> Vec<&str> {
        let work = match self.work {
            Work::Binary { arguments, .. } => [&["--"], arguments].concat(),
            Work::Criterion { bench, case } => vec!["--bench", bench, "--filter", case],
        };
        [self.features, &work].concat()
    }
}

fn random_bytes(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.u8(..)).collect()
}

/// About 3 MB of headings, prose, lists and code.
fn markdown() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let words = [
        "harbour",
        "*lamp*",
        "of",
        "**winter**",
        "`gravel`",
        "the",
        "[orchard](trees.html)",
        "signal",
        "and",
        "&amp;",
    ];
    let mut sentence = |length| {
        (0..length).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ")
    };
    let section = |_| {
        format!(
            "## {}\n\n{}\n\n- {}\n- {}\n\n```\n{}\n```\n\n",
            sentence(3),
            sentence(60),
            sentence(8),
            sentence(8),
            sentence(10)
        )
    };
    (0..4000).map(section).collect::<String>().into_bytes()
}
