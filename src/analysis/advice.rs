//! A cell as lines to paste, and what shipping it would give up.

use crate::model::setting::{UNSET, toml_key};
use crate::model::{CargoCell, Cell, Key};
use crate::plan::{Delta, Space};

pub fn paste(space: &Space, baseline: &Cell, best: &Cell) -> String {
    let (Cell::Cargo(from), Cell::Cargo(changed)) = (baseline, &toward(space, baseline, best))
    else {
        return match best {
            Cell::Command(cell) if !cell.flags.is_empty() => cell.flag_text(),
            _ => best.to_string(),
        };
    };
    let (mut profile, mut parts) = (Vec::new(), Vec::new());
    for (key, value) in &changed.settings {
        match key {
            Key::TargetCpu => parts.push(format!(
                "# .cargo/config.toml, after any rustflags that you have\n\
                 [build]\nrustflags = [{}]",
                toml::Value::from(format!("-Ctarget-cpu={value}"))
            )),
            Key::Toolchain => {
                let field = if value.contains(['/', '\\']) { "path" } else { "channel" };
                let value = toml::Value::from(value.as_str());
                parts.push(format!("# rust-toolchain.toml\n[toolchain]\n{field} = {value}"));
            }
            _ => profile.push(key.toml(value)),
        }
    }
    if !profile.is_empty() {
        let name = toml_key(&from.profile);
        parts.insert(0, format!("# Cargo.toml\n[profile.{name}]\n{}", profile.join("\n")));
    }
    parts.join("\n\n")
}

/// `best` as settings over the baseline's profile.
fn toward(space: &Space, baseline: &Cell, best: &Cell) -> Cell {
    space.apply(baseline, best, &space.deltas(baseline, best).iter().collect::<Vec<_>>())
}

pub fn package_override(cell: &CargoCell, package: &str, settings: &[(Key, String)]) -> String {
    let lines: Vec<_> = settings.iter().map(|(key, value)| key.toml(value)).collect();
    format!(
        "[profile.{}.package.{}]\n{}",
        toml_key(&cell.profile),
        toml_key(package),
        lines.join("\n")
    )
}

pub fn gives_up(space: &Space, baseline: &Cell, best: &Cell) -> Vec<String> {
    let cost = |delta: &Delta| match (delta, delta.values()) {
        (Delta::Setting { key, to, .. }, _) => match (key.unscoped(), to.as_str()) {
            (Key::TargetCpu, cpu) if cpu == space.profiles.default_cpu || cpu == UNSET => None,
            (Key::TargetCpu, "native") => {
                Some("portability: it runs only on CPUs like this one".into())
            }
            (Key::TargetCpu, cpu) => {
                Some(format!("portability: it needs a CPU with the features of {cpu}"))
            }
            (Key::Panic, "abort") => {
                Some("unwinding: a panic ends the process, and no destructors run".into())
            }
            (Key::OverflowChecks, "false") => {
                Some("overflow checks: arithmetic wraps silently".into())
            }
            (Key::DebugAssertions, "false") => Some("debug assertions".into()),
            (Key::OverflowChecks, "true") => Some("wrapping: an overflow now panics".into()),
            (Key::DebugAssertions, "true") => Some("a failing debug_assert! now panics".into()),
            (Key::OptLevel, "0" | "1") => Some("optimisation of all the other code".into()),
            _ => None,
        },
        (_, [_, Some(flag)]) if flag.starts_with("-march") || flag.starts_with("-mcpu") => {
            Some(format!("portability: `{flag}` needs a CPU with those features"))
        }
        (_, [_, Some(flag)]) if flag == "-ffast-math" || flag == "-Ofast" => {
            Some("exact floating-point results".into())
        }
        _ => None,
    };
    space.deltas(baseline, best).iter().filter_map(cost).collect()
}
