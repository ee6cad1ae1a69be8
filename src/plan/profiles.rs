//! The user's Cargo profiles, as manifest, configuration and environment leave them.

use crate::model::setting::{UNSET, toml_text};
use crate::model::{CargoCell, Key, Settings, did_you_mean};
use anyhow::{Result, bail};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default)]
pub struct Profiles {
    declared: BTreeMap<String, Declared>,
    /// What the user's rustflags state. They come last, so they beat every profile.
    pub forced: Settings,
    /// The CPU that rustc compiles for when none is named.
    pub default_cpu: String,
}

#[derive(Debug, Clone, Default)]
struct Declared {
    inherits: Option<String>,
    settings: Settings,
}

const BUILT_IN: [&str; 4] = ["dev", "release", "test", "bench"];

impl Profiles {
    pub fn new(default_cpu: &str, forced: Settings) -> Profiles {
        Profiles { declared: BTreeMap::new(), forced, default_cpu: default_cpu.into() }
    }

    /// Lays the `[profile]` table of a manifest or configuration file over what is known.
    pub fn add_file(&mut self, file: &toml::Table) {
        for (name, table) in
            file.get("profile").and_then(toml::Value::as_table).into_iter().flatten()
        {
            self.declared.entry(name.clone()).or_default();
            self.add_value(name, String::new(), table);
        }
    }

    fn add_value(&mut self, profile: &str, path: String, value: &toml::Value) {
        let Some(table) = value.as_table() else {
            return self.set(profile, &path, &toml_text(value));
        };
        for (name, inner) in table {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            self.add_value(profile, path, inner);
        }
    }

    /// Takes in a `CARGO_PROFILE_*` variable, and ignores any other.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        let Some(rest) = name.strip_prefix("CARGO_PROFILE_") else { return };
        let rest = rest.to_lowercase().replace('_', "-");
        for profile in self.names() {
            if let Some(key) = rest.strip_prefix(&format!("{}-", profile.replace('_', "-"))) {
                self.set(&profile, &key.replace("build-override-", "build-override."), value);
            }
        }
    }

    /// Keys and values that mean nothing here are cargo's to complain about.
    fn set(&mut self, profile: &str, key: &str, value: &str) {
        let declared = self.declared.entry(profile.into()).or_default();
        if key == "inherits" {
            declared.inherits = Some(value.into());
        } else if let Ok(key) = Key::parse(key)
            && let Ok(value) = key.value(value)
        {
            declared.settings.insert(key, value);
        }
    }

    fn names(&self) -> Vec<String> {
        BUILT_IN.map(String::from).into_iter().chain(self.declared.keys().cloned()).collect()
    }

    pub fn check_exists(&self, profile: &str) -> Result<()> {
        let names = self.names();
        if names.iter().any(|name| name == profile) {
            return Ok(());
        }
        if let Ok(key) = Key::parse(profile) {
            bail!("`{profile}` needs a value: write the cell as `{key}=VALUE`");
        }
        let nearest = did_you_mean(profile, names.iter().map(String::as_str));
        bail!("there is no profile `{profile}`.{nearest}")
    }

    /// Everything in force in `cell`, whether it names it or not.
    pub fn effective(&self, cell: &CargoCell) -> Settings {
        let mut lineage = vec![cell.profile.as_str()];
        while let Some(parent) = lineage.last().and_then(|name| self.parent(name)) {
            if lineage.contains(&parent) {
                break;
            }
            lineage.push(parent);
        }
        let mut settings = self.defaults(lineage.last() == Some(&"dev"));
        for declared in lineage.iter().rev().filter_map(|name| self.declared.get(*name)) {
            settings.extend(declared.settings.clone());
        }
        settings.extend(self.forced.clone());
        settings.extend(cell.settings.clone());
        settings
    }

    fn parent(&self, profile: &str) -> Option<&str> {
        match profile {
            "dev" | "release" => None,
            "test" => Some("dev"),
            "bench" => Some("release"),
            _ => self.declared.get(profile)?.inherits.as_deref(),
        }
    }

    pub fn defaults(&self, dev: bool) -> Settings {
        let on_in_dev = if dev { "true" } else { "false" };
        let defaults = [
            (Key::OptLevel, if dev { "0" } else { "3" }),
            (Key::OverflowChecks, on_in_dev),
            (Key::DebugAssertions, on_in_dev),
            (Key::TargetCpu, &self.default_cpu),
            (Key::Lto, "false"),
            (Key::CodegenUnits, UNSET),
            (Key::Panic, "unwind"),
            (Key::Debug, on_in_dev),
            (Key::Incremental, on_in_dev),
        ];
        defaults.into_iter().map(|(key, value)| (key, value.to_owned())).collect()
    }

    /// `cell` with `settings` laid over it, naming only what its profile does not have already.
    pub fn with(
        &self,
        cell: &CargoCell,
        settings: impl IntoIterator<Item = (Key, String)>,
    ) -> CargoCell {
        let own = self.effective(&CargoCell::bare(&cell.profile));
        let mut cell = cell.clone();
        for (key, value) in settings {
            if own.get(&key).map_or(UNSET, String::as_str) == value {
                cell.settings.remove(&key);
            } else {
                let value = if value == UNSET { spelled_out(&key, &own) } else { value };
                cell.settings.insert(key, value);
            }
        }
        cell.settings.retain(|key, value| own.get(key) != Some(value));
        cell
    }
}

/// What stands for an unset `key` in a profile with the settings `own`.
fn spelled_out(key: &Key, own: &Settings) -> String {
    let inherited =
        own.get(key.unscoped()).filter(|value| key != key.unscoped() && *value != UNSET);
    inherited.cloned().unwrap_or(key.nearest_to_unset().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_sources_win_and_custom_profiles_inherit() {
        let mut profiles = Profiles::new("x86-64", Settings::from([(Key::Panic, "abort".into())]));
        let manifest = "[profile.release]\nlto = true\nopt-level = 2\n\
            [profile.release.package.dep]\nopt-level = 1\n[profile.my-dist]\ninherits = 'release'";
        profiles.add_file(&manifest.parse().unwrap());
        profiles.add_file(&"profile.release.opt-level = 's'".parse().unwrap());
        profiles.add_variable("CARGO_PROFILE_MY_DIST_CODEGEN_UNITS", "1");
        let settings = profiles.effective(&CargoCell::bare("my-dist"));
        let value = |key| settings[&Key::parse(key).unwrap()].as_str();
        let keys = ["lto", "opt-level", "codegen-units", "panic", "package.dep.opt-level"];
        assert_eq!(keys.map(value), ["fat", "s", "1", "abort", "1"]);
        assert!(profiles.check_exists("my-dis").unwrap_err().to_string().contains("`my-dist`"));
    }
}
