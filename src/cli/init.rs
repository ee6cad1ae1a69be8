//! `flagmatrix init`: a configuration file made from what the crate has, or a GitHub workflow.

use super::config::FILE_NAME;
use super::output::print;
use super::setup::directory_of;
use crate::analysis::policy::ExitStatus;
use crate::build::cargo::Project;
use crate::build::git::Repository;
use crate::model::{Target, TargetKind};
use crate::report::plain;
use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;

const OPENING: &str = r#"# Options for flagmatrix. Paths are relative to this file.
format = 1
matrix = "standard"  # or "quick", or "full"
threshold = 10       # percent

# Cells that you ship fail a scan when they are slow; a preset's do not.
# cells = ["lto=fat,codegen-units=1"]
"#;

const CLOSING: &str = r#"
# A known finding is reported, but fails nothing.
# [[accept]]
# kind = "inversion"
# cause = ["opt-level"]
# reason = "why it can stay"
"#;

const WORKFLOW: &str = include_str!("../../templates/workflow.yml");
const LOCAL_ACTION: &str = "./.github/actions/flagmatrix";

pub fn run(path: &Path) -> Result<ExitStatus> {
    let directory = directory_of(path)?;
    let project = Project::load(&directory)?;
    let targets: Vec<_> =
        project.default_packages().into_iter().flat_map(Project::targets_of).collect();
    let text = contents(&targets, project.metadata.packages.len() > 1);
    write_new(&directory.join(FILE_NAME), &text)?;
    Ok(ExitStatus::Clean)
}

pub fn workflow(path: &Path, action: Option<&str>) -> Result<ExitStatus> {
    let uses = action.unwrap_or(LOCAL_ACTION);
    let form = regex::Regex::new(r"^(\./[\w./-]*|[\w.-]+/[\w./-]+@[\w./-]+)$")?;
    anyhow::ensure!(form.is_match(uses), "`--action` takes OWNER/NAME@REF or ./FOLDER");
    let directory = directory_of(path)?;
    let repository = Repository::around(&directory)?;
    let steps = directory.strip_prefix(repository.root())?.iter().map(|s| s.to_string_lossy());
    let inside = std::iter::once(".".into()).chain(steps).collect::<Vec<_>>().join("/");
    anyhow::ensure!(!inside.contains("${{"), "GitHub would take {inside} for an expression");
    // A JSON string is a YAML string too.
    let quoted = serde_json::to_string(&inside)?;
    let text = WORKFLOW.replace("__ACTION__", uses).replace("__PATH__", &quoted);

    let folder = repository.root().join(".github/workflows");
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("could not make {}", folder.display()))?;
    write_new(&folder.join("flagmatrix.yml"), &text)?;
    if uses.starts_with("./") && !repository.root().join(uses).join("action.yml").is_file() {
        print(&format!(
            "It expects flagmatrix's sources in {uses}. Put them there, as files or as a \
             submodule, or change `uses:` to the OWNER/NAME@REF of a repository that holds them."
        ));
    }
    Ok(ExitStatus::Clean)
}

fn write_new(file: &Path, text: &str) -> Result<()> {
    anyhow::ensure!(!file.exists(), "{} exists already. Remove it to start again.", file.display());
    let written =
        std::fs::File::create_new(file).and_then(|mut new| new.write_all(text.as_bytes()));
    written.with_context(|| format!("could not write {}", file.display()))?;
    print(&plain(&format!("wrote {}", file.display())));
    Ok(())
}

/// Binaries and benchmarks are switched on. Examples are too, where there is nothing else.
fn contents(targets: &[Target], with_package: bool) -> String {
    let is_made_to_run =
        |target: &Target| matches!(target.kind, TargetKind::Bin | TargetKind::Bench);
    let has_such = targets.iter().any(is_made_to_run);
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let mut text = OPENING.to_owned();
    for target in targets.iter().filter(|target| target.kind != TargetKind::Lib) {
        let is_ambiguous = targets
            .iter()
            .any(|t| t.name == target.name && t != target && t.kind != TargetKind::Lib);
        let prefix = if is_ambiguous {
            format!("{}-{}-", target.package, target.kind.option())
        } else {
            String::new()
        };
        let mut lines =
            vec!["[[workload]]".to_owned(), format!("name = {}", quoted(&(prefix + &target.name)))];
        lines.extend(with_package.then(|| format!("package = {}", quoted(&target.package))));
        lines.push(format!("{} = {}", target.kind.option(), quoted(&target.name)));
        let is_on = is_made_to_run(target) || (!has_such && target.kind == TargetKind::Example);
        text.push('\n');
        text.extend(lines.iter().map(|line| format!("{}{line}\n", if is_on { "" } else { "# " })));
        text += match target.kind {
            _ if !is_on => "",
            TargetKind::Bench => "# filter = \"part of a case's name\"\n",
            _ => "# args = [\"input.txt\"]\n# stdin = \"input.txt\"\n",
        };
    }
    text + CLOSING
}
