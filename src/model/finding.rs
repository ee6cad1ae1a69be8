//! A finding: what, how sure, which flag, which function, why, and what to do.

use super::{Estimate, FunctionTime, Hint, LoopPair, ModuleTime, Unavailable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Output or exit status depends on the cell.
    #[serde(alias = "behavior")]
    #[value(alias = "behavior")]
    Behaviour,
    /// A cell is slower on the head than on the base.
    Regression,
    /// The cell that should not be slower is.
    #[default]
    Inversion,
    /// A cell beats the baseline.
    Opportunity,
    /// The pair given to `explain` differs, and no other kind applies.
    Difference,
    /// The work was optimised away, so only process start-up was timed.
    Vanished,
    /// A difference that goes away when the same code is placed elsewhere.
    Layout,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Behaviour => "behaviour",
            Kind::Regression => "regression",
            Kind::Inversion => "inversion",
            Kind::Opportunity => "opportunity",
            Kind::Difference => "difference",
            Kind::Vanished => "vanished",
            Kind::Layout => "layout",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: Kind,
    pub workload: String,
    /// Absent in a `behaviour` finding. A `regression` has its cell as both `slow` and `fast`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slow: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fast: Option<String>,
    /// In a `behaviour` finding: the two cells that differ, the one nearer the baseline first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<String>,
    pub fails: bool,
    /// In `compare`: whether the head was shown to have brought this about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
    /// The reason under which `flagmatrix.toml` accepts this finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// The slow side's time over the fast side's.
    pub ratio: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// The fresh samples that confirmed the finding, in the unit of the workload's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<PairSamples>,
    /// Absent where the ratio is too large for placement to explain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placement: Option<Placement>,
    /// Its `settings` are empty where no setting is to blame, as in `layout` and `regression`.
    pub cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<OutputDifference>,
    /// Other pairs and workloads that show the same cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Sighting>,
    /// The real compiler flags of both sides. In a `behaviour` finding, `slow` stands for the
    /// second of `cells`.
    #[serde(default)]
    pub flags: Vec<FlagLine>,
    /// Sorted by time gained, with library time charged to the caller.
    #[serde(default)]
    pub functions: Vec<FunctionTime>,
    /// Time per crate and shared library.
    #[serde(default)]
    pub modules: Vec<ModuleTime>,
    /// The hot code of the first function on both sides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<LoopPair>,
    /// The likeliest first. Empty, with `code` present, means that no known pattern matched.
    #[serde(default)]
    pub hints: Vec<Hint>,
    /// Evidence that could not be had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Unavailable>,
    /// The command that repeats this finding.
    pub again: String,
}

impl Finding {
    pub fn estimate(&self) -> Option<Estimate> {
        Some(Estimate { ratio: self.ratio?, interval: self.interval? })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairSamples {
    pub slow: Vec<f64>,
    pub fast: Vec<f64>,
}

/// What became of a difference when both sides were linked again under random layouts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "status")]
pub enum Placement {
    Checked {
        layouts: usize,
        /// The ratio is between each side's fastest layout, and not the median over all.
        #[serde(default)]
        at_best: bool,
        #[serde(flatten)]
        estimate: Estimate,
    },
    NotChecked {
        reason: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// A smallest set of keys that explains the difference. Where the user's own command builds,
    /// the flags themselves.
    pub settings: Vec<String>,
    /// Other sets that explain it too.
    pub alternatives: Vec<Vec<String>>,
    /// The one package whose setting matters, where there are several.
    pub package: Option<String>,
    /// Manifest lines that give `package` the fast side's settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_override: Option<String>,
    /// Every setting in which the two cells differ, guilty or not.
    #[serde(default)]
    pub differing: Vec<SettingChange>,
    /// Some experiment stayed undecided, so a part of `settings` might be enough, and the other
    /// settings are not all cleared.
    #[serde(default)]
    pub unsure: bool,
    #[serde(default)]
    pub experiments: Vec<Experiment>,
}

/// One setting's value on each side. In a `behaviour` finding, `slow` stands for the second of
/// `cells`. A flag that only one side has is its own key, with `None` on the other side.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    pub key: String,
    pub slow: Option<String>,
    pub fast: Option<String>,
}

/// One step of the search for a cause: the cell nearer the baseline, with some keys changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Experiment {
    pub cell: String,
    pub changed: Vec<String>,
    /// How much of the difference it brought about, slow over fast like the finding's ratio.
    pub estimate: Option<Estimate>,
    /// Absent where it did not build, or stayed undecided.
    pub reproduces: Option<bool>,
}

/// How two cells differ in behaviour. Both values follow the order of the finding's `cells`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OutputDifference {
    /// What differs, such as "exit status" or "line 3 of stdout".
    pub what: String,
    pub values: [String; 2],
    /// The panic message, or the end of stderr of the side that failed.
    pub message: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sighting {
    pub workload: String,
    /// Slow then fast, or as in `cells`.
    pub cells: [String; 2],
    pub ratio: Option<f64>,
}

/// One line of the diff of compiler flags.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FlagLine {
    pub flag: String,
    pub side: FlagSide,
    pub guilty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FlagSide {
    Both,
    Slow,
    Fast,
}
