//! The keys of a Cargo profile, and the one spelling of each value.

use super::did_you_mean;
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::fmt;

/// The value of a key that nobody set, where cargo has no word for that.
pub const UNSET: &str = "default";

pub type Settings = BTreeMap<Key, String>;

/// The order is that in which a cell's settings are written.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    OptLevel,
    OverflowChecks,
    DebugAssertions,
    TargetCpu,
    Lto,
    CodegenUnits,
    Panic,
    Debug,
    Strip,
    SplitDebuginfo,
    Incremental,
    Rpath,
    Toolchain,
    BuildOverride(Box<Key>),
    Package(String, Box<Key>),
}

const NAMES: [(&str, Key); 13] = [
    ("opt-level", Key::OptLevel),
    ("overflow-checks", Key::OverflowChecks),
    ("debug-assertions", Key::DebugAssertions),
    ("target-cpu", Key::TargetCpu),
    ("lto", Key::Lto),
    ("codegen-units", Key::CodegenUnits),
    ("panic", Key::Panic),
    ("debug", Key::Debug),
    ("strip", Key::Strip),
    ("split-debuginfo", Key::SplitDebuginfo),
    ("incremental", Key::Incremental),
    ("rpath", Key::Rpath),
    ("toolchain", Key::Toolchain),
];

impl Key {
    pub fn parse(text: &str) -> Result<Key> {
        let text = text.trim();
        if let Some((scope, inner)) = text.rsplit_once('.') {
            let inner = Key::parse(inner)?;
            if !inner.is_per_package() {
                bail!("cargo can't set `{inner}` for one package, as `{text}` asks");
            }
            return match scope.strip_prefix("package.") {
                Some(name) => Ok(Key::Package(name.trim_matches('"').into(), Box::new(inner))),
                None if scope.replace('_', "-") == "build-override" => {
                    Ok(Key::BuildOverride(Box::new(inner)))
                }
                None => bail!("unknown setting `{text}`. Did you mean `package.NAME.{inner}`?"),
            };
        }
        let name = text.to_lowercase().replace('_', "-");
        match NAMES.iter().find(|(known, _)| *known == name) {
            Some((_, key)) => Ok(key.clone()),
            None => {
                let nearest = did_you_mean(&name, NAMES.iter().map(|(known, _)| *known));
                bail!("unknown setting `{text}`.{nearest}")
            }
        }
    }

    /// Whether `[profile.X.package.NAME]` accepts this key.
    pub fn is_per_package(&self) -> bool {
        use Key::*;
        matches!(self, OptLevel | OverflowChecks | DebugAssertions | CodegenUnits)
            || matches!(self, Debug | Strip | SplitDebuginfo | Incremental)
    }

    /// The key without the package or `build-override` that it is limited to.
    pub fn unscoped(&self) -> &Key {
        match self {
            Key::BuildOverride(inner) | Key::Package(_, inner) => inner,
            key => key,
        }
    }

    /// Cargo can't unset a key, so this stands for none.
    pub fn nearest_to_unset(&self) -> &'static str {
        match self.unscoped() {
            Key::CodegenUnits => "16",
            Key::Strip => "none",
            Key::SplitDebuginfo => "off",
            _ => "false",
        }
    }

    /// The one spelling of `typed` as a value of this key.
    pub fn value(&self, typed: &str) -> Result<String> {
        let typed = typed.trim().trim_matches(['"', '\'']);
        let lower = typed.to_lowercase();
        let word = match lower.as_str() {
            "on" | "yes" | "y" => "true",
            "off" if matches!(self.unscoped(), Key::Lto | Key::SplitDebuginfo) => "off",
            "off" | "no" | "n" => "false",
            word => word,
        };
        let (word, valid): (&str, &[&str]) = match (self.unscoped(), word) {
            (Key::TargetCpu, _) if !word.is_empty() => return Ok(lower),
            (Key::Toolchain, _) if !word.is_empty() => return Ok(typed.to_owned()),
            (Key::TargetCpu | Key::Toolchain, _) => bail!("`{self}` needs a value"),
            (Key::CodegenUnits, _) => match word.parse::<std::num::NonZeroU32>() {
                Ok(count) => return Ok(count.to_string()),
                Err(_) => bail!("`{typed}` is no value for `{self}`. Use a whole number from 1."),
            },
            (Key::Lto, "true") => return Ok("fat".into()),
            (Key::Debug, "0" | "none") => return Ok("false".into()),
            (Key::Debug, "1") => return Ok("limited".into()),
            (Key::Debug, "2" | "full") => return Ok("true".into()),
            (Key::Strip, "true") => return Ok("symbols".into()),
            (Key::Strip, "false") => return Ok("none".into()),
            (Key::OptLevel, _) => (word, &["0", "1", "2", "3", "s", "z"]),
            (Key::Lto, _) => (word, &["false", "off", "thin", "fat"]),
            (Key::Panic, _) => (word, &["unwind", "abort"]),
            (Key::Strip, _) => (word, &["none", "debuginfo", "symbols"]),
            (Key::SplitDebuginfo, _) => (word, &["off", "packed", "unpacked"]),
            (Key::Debug, _) => {
                (word, &["false", "line-directives-only", "line-tables-only", "limited", "true"])
            }
            _ => (word, &["true", "false"]),
        };
        if !valid.contains(&word) {
            bail!("`{typed}` is no value for `{self}`. Use one of: {}.", valid.join(", "));
        }
        Ok(word.to_owned())
    }

    /// The TOML line that sets this key inside `[profile.X]`.
    pub fn toml(&self, value: &str) -> String {
        match self {
            Key::Package(name, inner) => {
                format!("package.{}.{}", toml_key(name), inner.toml(value))
            }
            Key::BuildOverride(inner) => format!("build-override.{}", inner.toml(value)),
            _ if value.parse::<u32>().is_ok() || value.parse::<bool>().is_ok() => {
                format!("{self} = {value}")
            }
            _ => format!("{self} = {}", toml::Value::from(value)),
        }
    }
}

/// `name` as one part of a dotted TOML key.
pub fn toml_key(name: &str) -> String {
    let bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if bare { name.to_owned() } else { toml::Value::from(name).to_string() }
}

/// A TOML value as it would be typed on the command line.
pub fn toml_text(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Package(name, inner) => write!(f, "package.{name}.{inner}"),
            Key::BuildOverride(inner) => write!(f, "build-override.{inner}"),
            key => f.write_str(NAMES.iter().find(|(_, k)| k == key).map_or("", |(name, _)| name)),
        }
    }
}

/// The code generation options among rustc's arguments, each as `-Cname` or `-Cname=value`.
pub fn codegen_flags<S: AsRef<str>>(arguments: &[S]) -> Vec<String> {
    let mut arguments = arguments.iter().map(AsRef::as_ref);
    let mut flags = Vec::new();
    while let Some(argument) = arguments.next() {
        let option = match argument {
            "-C" | "--codegen" => arguments.next(),
            "-O" => Some("opt-level=3"),
            "-g" => Some("debuginfo=2"),
            _ => argument.strip_prefix("-C").or_else(|| argument.strip_prefix("--codegen=")),
        };
        flags.extend(option.map(|option| format!("-C{option}")));
    }
    flags
}

/// The settings that `codegen_flags` state. As in rustc, the last word on each counts.
pub fn stated_by(flags: &[String]) -> Settings {
    let setting = |flag: &String| {
        let option = flag.strip_prefix("-C")?;
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        let key = if name == "debuginfo" { Key::Debug } else { Key::parse(name).ok()? };
        let value = key.value(value).ok()?;
        Some((key, value))
    };
    flags.iter().filter_map(setting).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(key: &str, value: &str) -> String {
        let key = Key::parse(key).unwrap();
        key.toml(&key.value(value).unwrap())
    }

    #[test]
    fn spellings_of_one_setting_agree() {
        assert_eq!(canonical("opt_level", "\"3\""), "opt-level = 3");
        assert_eq!(canonical("LTO", "true"), "lto = \"fat\"");
        assert_eq!(canonical("lto", "off"), "lto = \"off\"");
        assert_eq!(canonical("overflow-checks", "on"), "overflow-checks = true");
        assert_eq!(canonical("package.a@1.2.0.debug", "2"), "package.\"a@1.2.0\".debug = true");
    }

    #[test]
    fn mistakes_name_the_remedy() {
        assert!(Key::parse("opt-levl").unwrap_err().to_string().contains("`opt-level`"));
        assert!(Key::Lto.value("full").unwrap_err().to_string().contains("thin, fat"));
        assert!(Key::parse("package.a.lto").is_err());
    }

    #[test]
    fn the_last_flag_wins() {
        let flags = codegen_flags(&["-C", "opt-level=3", "--cfg", "x", "-Copt_level=1", "-Clto"]);
        let expected = [(Key::OptLevel, "1".to_owned()), (Key::Lto, "fat".to_owned())];
        assert_eq!(stated_by(&flags), Settings::from(expected));
    }
}
