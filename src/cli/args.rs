//! The command line. `flagmatrix.toml` is read into the same structures, under the same names.

use super::values::{self, FailOn, Percent, Span, Variable};
use crate::model::Shard;
use clap::{Args, Parser, Subcommand, ValueEnum};
use regex::Regex;
use serde::Deserialize;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  flagmatrix scan ./mycrate -- input.txt
  flagmatrix scan --bench parse --filter small
  flagmatrix scan --axis opt-level=2,3 --axis lto=thin,fat
  flagmatrix explain --slow release --fast opt-level=s
  flagmatrix compare --base origin/main
  flagmatrix scan --build 'cc {flags} main.c -o {out}' --cell release:-O2 --cell debug:-O0

Exit codes: 0 nothing failing, 1 a failing finding, 2 bad usage, 3 could not measure,
130 interrupted.";

/// Finds build configurations that make a program slower than it should be.
#[derive(Parser)]
#[command(name = "flagmatrix", bin_name = "flagmatrix", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build a matrix of configurations, time them, and explain what is wrong
    #[command(after_help = EXAMPLES)]
    Scan {
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Say why one configuration is slower than another, or that it is not
    #[command(after_help = EXAMPLES)]
    Explain {
        /// The cell that seems slower
        #[arg(long, value_name = "CELL")]
        slow: String,
        /// The cell to compare it with
        #[arg(long, value_name = "CELL")]
        fast: String,
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Find what the working tree has made slower than a git revision
    #[command(after_help = EXAMPLES)]
    Compare {
        /// The revision to compare with
        #[arg(long, value_name = "GIT_REF")]
        base: String,
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Draw saved results again, or merge those of shards
    Report {
        #[arg(required = true, value_name = "RESULT.json")]
        results: Vec<PathBuf>,
        /// Where to write [default: beside a single result.json, else ./flagmatrix-report]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// What to print
        #[arg(long, default_value = "human")]
        format: Format,
    },
    /// Write a flagmatrix.toml for a crate, or a GitHub workflow
    Init {
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Write .github/workflows/flagmatrix.yml instead, which checks pull requests
        #[arg(long)]
        github: bool,
        /// Where the Action is: OWNER/NAME@REF or ./FOLDER [default: ./.github/actions/flagmatrix]
        #[arg(long, value_name = "USES", requires = "github")]
        action: Option<String>,
    },
    /// The steps of the GitHub Action
    #[command(hide = true)]
    Github {
        #[command(subcommand)]
        step: GithubStep,
    },
    /// Check the toolchain, sampling, disk space and noise of this machine
    Doctor {
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// Remove the builds and the report that flagmatrix made
    Clean {
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Remove the report in this directory too
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

/// The options are the Action's inputs, in which an empty text stands for none.
#[derive(Subcommand)]
pub enum GithubStep {
    /// Name the artifact and the cache
    Plan {
        #[command(flatten)]
        job: Job,
    },
    /// Compare on a pull request, scan otherwise, and set the outputs
    Measure {
        #[command(flatten)]
        job: Job,
        #[arg(long, default_value = "")]
        base: String,
        #[arg(long, default_value = "")]
        merge: String,
        #[arg(long)]
        out: PathBuf,
    },
    /// Write the job summary, the annotations and the comment
    Publish {
        #[command(flatten)]
        job: Job,
        #[arg(long, action = clap::ArgAction::Set, default_value_t = true)]
        comment: bool,
        result: PathBuf,
    },
}

#[derive(Args)]
pub struct Job {
    #[arg(long, default_value = "")]
    pub path: String,
    #[arg(long, default_value = "")]
    pub args: String,
    #[arg(long, default_value = "flagmatrix")]
    pub name: String,
}

impl Job {
    pub fn directory(&self) -> PathBuf {
        if self.path.is_empty() { "." } else { &self.path }.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
    Markdown,
}

#[derive(Debug, Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClockChoice {
    Wall,
    Cpu,
}

#[derive(Args)]
pub struct Options {
    /// The crate, or the directory that --build runs in
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Read this instead of the flagmatrix.toml beside the manifest
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// List the cells and workloads, and build nothing
    #[arg(long)]
    pub dry_run: bool,
    /// What to print; progress goes to stderr
    #[arg(long, default_value = "human")]
    pub format: Format,
    /// Take only this workload of flagmatrix.toml (repeats add)
    #[arg(long = "workload", value_name = "NAME", help_heading = "Workload")]
    pub workload_names: Vec<String>,
    #[command(flatten)]
    pub workload: WorkloadOptions,
    /// Vary a setting, as in lto=thin,fat (repeats multiply; `default` is the baseline's value)
    #[arg(long, value_name = "KEY=V1,V2", help_heading = "Matrix")]
    pub axis: Vec<String>,
    /// A cell such as dev or lto=fat,panic=abort; with --build, NAME:FLAGS (repeats add)
    #[arg(long, value_name = "CELL", help_heading = "Matrix")]
    pub cell: Vec<String>,
    #[command(flatten)]
    pub general: GeneralOptions,
}

#[derive(Args, Deserialize, Default, Clone)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Workload")]
pub struct WorkloadOptions {
    #[arg(skip)]
    pub name: Option<String>,
    /// The package of a workspace
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// Time this binary
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "values::typed_list")]
    pub bin: Vec<String>,
    /// Time this example
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "values::typed_list")]
    pub example: Vec<String>,
    /// Time each case of this benchmark
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "values::typed_list")]
    pub bench: Vec<String>,
    /// Time this integration test
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "values::typed_list")]
    pub test: Vec<String>,
    /// Time the benchmarks inside the library, or else its tests
    #[arg(long)]
    #[serde(deserialize_with = "values::switch")]
    pub lib: bool,
    /// Take only the benchmark cases or tests whose name holds this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub filter: Option<String>,
    /// Give this file to each run as standard input
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    /// Set a variable for the workload
    #[arg(long, value_name = "K=V")]
    #[serde(deserialize_with = "values::variables")]
    pub env: Vec<Variable>,
    /// Run the workload here
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Run this shell command, untimed, before each run
    #[arg(long, value_name = "CMD")]
    pub prepare: Option<String>,
    /// Use the time that the program prints: the number in the last match, or in its first group
    #[arg(long, value_name = "REGEX")]
    #[serde(deserialize_with = "values::typed")]
    pub self_timed: Option<Regex>,
    /// End a run after this long [default: 60s for the baseline, 300 times its time for the others]
    #[arg(long, value_name = "DURATION")]
    #[serde(deserialize_with = "values::typed")]
    pub timeout: Option<Span>,
    /// Accept these exit codes besides 0
    #[arg(long, value_name = "CODE,...", value_delimiter = ',')]
    #[serde(alias = "exit-codes", deserialize_with = "values::typed_list")]
    pub exit_code: Vec<i32>,
    /// What to compare [default: cpu, unless the workload waits or runs threads]
    #[arg(long)]
    pub clock: Option<ClockChoice>,
    /// Arguments for the workload
    #[arg(last = true)]
    #[serde(deserialize_with = "values::words")]
    pub args: Vec<String>,
}

#[derive(Args, Deserialize, Default)]
#[serde(default, rename_all = "kebab-case")]
pub struct GeneralOptions {
    /// quick, standard, full or a file [default: standard]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Matrix")]
    pub matrix: Option<String>,
    /// The profile that you ship [default: release]
    #[arg(long, value_name = "NAME", help_heading = "Matrix")]
    pub profile: Option<String>,

    /// Features to enable
    #[arg(short = 'F', long, value_name = "FEATURES", help_heading = "Building")]
    #[serde(deserialize_with = "values::typed_list")]
    pub features: Vec<String>,
    /// Enable all features
    #[arg(long, help_heading = "Building")]
    #[serde(deserialize_with = "values::switch")]
    pub all_features: bool,
    /// Leave the default features out
    #[arg(long, help_heading = "Building")]
    #[serde(deserialize_with = "values::switch")]
    pub no_default_features: bool,
    /// Fail if Cargo.lock is missing or out of date
    #[arg(long, help_heading = "Building")]
    #[serde(deserialize_with = "values::switch")]
    pub locked: bool,
    /// Keep cargo off the network
    #[arg(long, help_heading = "Building")]
    #[serde(deserialize_with = "values::switch")]
    pub offline: bool,
    /// Build with this shell command instead of cargo, as in 'cc {flags} main.c -o {out}'
    #[arg(long, value_name = "CMD", help_heading = "Building")]
    pub build: Option<String>,
    /// With --build: run this instead of {out}
    #[arg(long, value_name = "CMD", help_heading = "Building")]
    pub run: Option<String>,
    /// Build every cell in full, without screening
    #[arg(long, help_heading = "Building")]
    #[serde(deserialize_with = "values::switch")]
    pub exact: bool,

    /// Differences within this many percent count as none [default: 10]
    #[arg(long, value_name = "PERCENT", help_heading = "Verdict")]
    #[serde(deserialize_with = "values::typed")]
    pub threshold: Option<Percent>,
    /// End the scan after this long, builds included
    #[arg(long, value_name = "DURATION", help_heading = "Verdict")]
    #[serde(deserialize_with = "values::typed")]
    pub budget: Option<Span>,
    /// The kinds of finding that fail, or none [default: inversion,behaviour,regression]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', help_heading = "Verdict")]
    #[serde(deserialize_with = "values::typed_list")]
    pub fail_on: Vec<FailOn>,
    /// Name the flag, but not the package, function and instructions
    #[arg(long, help_heading = "Verdict")]
    #[serde(deserialize_with = "values::switch")]
    pub no_explain: bool,
    /// Take only part K of N of the workloads
    #[arg(long, value_name = "K/N", help_heading = "Verdict")]
    #[serde(deserialize_with = "values::typed")]
    pub shard: Option<Shard>,
    /// Repeat the random order of an earlier scan
    #[arg(long, value_name = "N", help_heading = "Verdict")]
    #[serde(deserialize_with = "values::typed")]
    pub seed: Option<u64>,
    /// Where to write the report [default: flagmatrix/report in cargo's target directory]
    #[arg(long, value_name = "DIR", help_heading = "Options")]
    pub out: Option<PathBuf>,
}

fn first_filled<T>(own: Vec<T>, fallback: Vec<T>) -> Vec<T> {
    if own.is_empty() { fallback } else { own }
}

impl WorkloadOptions {
    pub fn names_targets(&self) -> bool {
        self.lib
            || [&self.bin, &self.example, &self.bench, &self.test]
                .iter()
                .any(|names| !names.is_empty())
    }

    /// These options, with `fallback`'s wherever they say nothing.
    pub fn or(self, fallback: WorkloadOptions) -> WorkloadOptions {
        let targets = if self.names_targets() { self.clone() } else { fallback.clone() };
        WorkloadOptions {
            name: self.name.or(fallback.name),
            package: self.package.or(fallback.package),
            filter: self.filter.or(fallback.filter),
            stdin: self.stdin.or(fallback.stdin),
            env: [fallback.env, self.env].concat(),
            cwd: self.cwd.or(fallback.cwd),
            prepare: self.prepare.or(fallback.prepare),
            self_timed: self.self_timed.or(fallback.self_timed),
            timeout: self.timeout.or(fallback.timeout),
            exit_code: first_filled(self.exit_code, fallback.exit_code),
            clock: self.clock.or(fallback.clock),
            args: first_filled(self.args, fallback.args),
            ..targets
        }
    }

    /// The words that say how a workload is run. Values of variables are left out, because the
    /// words end up in reports.
    pub fn how_to_run(&self) -> Vec<String> {
        let text = |path: &PathBuf| path.display().to_string();
        let clock = |clock: ClockChoice| format!("{clock:?}").to_lowercase();
        let options = [
            ("--stdin", self.stdin.as_ref().map(text)),
            ("--cwd", self.cwd.as_ref().map(text)),
            ("--prepare", self.prepare.clone()),
            ("--self-timed", self.self_timed.as_ref().map(Regex::to_string)),
            ("--timeout", self.timeout.map(|span| humantime::format_duration(span.0).to_string())),
            ("--clock", self.clock.map(clock)),
        ];
        let variables = self.env.iter().map(|variable| ("--env", Some(variable.name.clone())));
        let codes = self.exit_code.iter().map(|code| ("--exit-code", Some(code.to_string())));
        spell(options.into_iter().chain(variables).chain(codes))
    }
}

impl GeneralOptions {
    pub fn or(self, fallback: GeneralOptions) -> GeneralOptions {
        GeneralOptions {
            matrix: self.matrix.or(fallback.matrix),
            profile: self.profile.or(fallback.profile),
            features: first_filled(self.features, fallback.features),
            all_features: self.all_features || fallback.all_features,
            no_default_features: self.no_default_features || fallback.no_default_features,
            locked: self.locked || fallback.locked,
            offline: self.offline || fallback.offline,
            build: self.build.or(fallback.build),
            run: self.run.or(fallback.run),
            exact: self.exact || fallback.exact,
            threshold: self.threshold.or(fallback.threshold),
            budget: self.budget.or(fallback.budget),
            fail_on: first_filled(self.fail_on, fallback.fail_on),
            no_explain: self.no_explain || fallback.no_explain,
            shard: self.shard.or(fallback.shard),
            seed: self.seed.or(fallback.seed),
            out: self.out.or(fallback.out),
        }
    }

    /// The words that a finding's command needs to get the same builds and verdicts.
    pub fn how_to_build(&self) -> Vec<String> {
        let options = [
            ("--profile", self.profile.clone()),
            ("--build", self.build.clone()),
            ("--run", self.run.clone()),
            ("--threshold", self.threshold.map(|percent| percent.0.to_string())),
        ];
        let features = self.features.iter().map(|feature| ("--features", Some(feature.clone())));
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--offline", self.offline),
        ];
        let switches = switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.to_owned());
        spell(options.into_iter().chain(features)).into_iter().chain(switches).collect()
    }
}

pub fn spell<'a>(options: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    options
        .into_iter()
        .filter_map(|(name, value)| Some([name.to_owned(), value?]))
        .flatten()
        .collect()
}
