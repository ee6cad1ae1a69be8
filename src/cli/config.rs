//! `flagmatrix.toml`, and matrix files.

use super::args::{GeneralOptions, WorkloadOptions};
use super::values;
use crate::model::{Key, Kind, did_you_mean};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub const FILE_NAME: &str = "flagmatrix.toml";
const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 4 << 20;
const LISTS_OF_TABLES: [&str; 6] = ["workload", "workloads", "cell", "cells", "accept", "expect"];

#[derive(Default)]
pub struct Config {
    /// Paths in the file are relative to this. Absent where there is no file.
    pub directory: Option<PathBuf>,
    pub general: GeneralOptions,
    /// What holds for every workload that does not say otherwise.
    pub defaults: WorkloadOptions,
    pub matrix: MatrixFile,
    pub lists: Lists,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Lists {
    #[serde(alias = "workloads")]
    pub workload: Vec<WorkloadOptions>,
    pub accept: Vec<Accept>,
    pub expect: Vec<Expect>,
    format: Option<u32>,
}

#[derive(Deserialize)]
pub struct Accept {
    pub reason: String,
    #[serde(default, deserialize_with = "values::typed")]
    pub kind: Option<Kind>,
    pub workload: Option<String>,
    pub cell: Option<String>,
    #[serde(default, deserialize_with = "values::typed_list")]
    pub cause: Vec<String>,
}

/// `fast` should not be slower than `slow`.
#[derive(Deserialize)]
pub struct Expect {
    pub fast: String,
    pub slow: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MatrixFile {
    #[serde(alias = "cell")]
    pub cells: Vec<Spanned<toml::Value>>,
    pub alone: Vec<Spanned<String>>,
    #[serde(alias = "axis")]
    pub axes: BTreeMap<Spanned<String>, toml::Value>,
    #[serde(skip)]
    pub source: Source,
}

/// A cell for the user's own command, with commands of its own.
#[derive(Deserialize)]
pub struct CellTable {
    pub name: String,
    #[serde(default, deserialize_with = "values::words")]
    pub flags: Vec<String>,
    pub build: Option<String>,
    pub run: Option<String>,
}

/// The text of a file, for saying where a mistake is.
#[derive(Default, Clone)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Source {
        Source { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Source> {
        let name = path.display().to_string();
        let read = || {
            ensure!(std::fs::metadata(path)?.len() <= MAX_BYTES, "it is larger than 4 MiB");
            Ok(std::fs::read(path)?)
        };
        let bytes = read().with_context(|| format!("could not read {name}"))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!is_damaged, "{name} is not UTF-8. Save it in that encoding.");
        Ok(Source { name, text: text.into_owned() })
    }

    pub fn at(&self, span: std::ops::Range<usize>) -> String {
        let before = self.text.as_bytes().get(..span.start).unwrap_or_default();
        format!("{}, line {}", self.name, memchr::memchr_iter(b'\n', before).count() + 1)
    }

    fn table(&self, keys: &[&str]) -> Result<Spanned<DeTable<'_>>> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.fault(&error))?;
        let format = table.get_ref().get("format").and_then(|value| value.get_ref().as_integer());
        if let Some(format) =
            format.filter(|format| format.as_str().parse::<u32>().is_ok_and(|n| n > FORMAT))
        {
            bail!(
                "{} has format {format}, and this flagmatrix reads {FORMAT}. Upgrade flagmatrix.",
                self.name
            );
        }
        self.check_keys(table.get_mut(), keys)?;
        Ok(table)
    }

    /// Refuses unknown keys, and spells `a_b` as `a-b`.
    fn check_keys(&self, table: &mut DeTable, valid: &[&str]) -> Result<()> {
        for (key, mut value) in std::mem::take(table) {
            let (span, name) = (key.span(), key.get_ref().to_lowercase().replace('_', "-"));
            if !valid.contains(&&*name) {
                let remedy = match Key::parse(&name) {
                    Ok(setting) => format!(" To vary it, put `{setting} = [...]` under `[axes]`."),
                    Err(_) if keys_of::<GeneralOptions>().contains(&&*name) => {
                        " It holds for the whole scan, so it goes above the first table of \
                         flagmatrix.toml."
                            .into()
                    }
                    Err(_) => did_you_mean(&name, valid.iter().copied()),
                };
                bail!("{}: unknown key `{}`.{remedy}", self.at(span), key.get_ref());
            }
            let inner = match &*name {
                "workload" | "workloads" => keys_of::<WorkloadOptions>(),
                "accept" => keys_of::<Accept>(),
                "expect" => keys_of::<Expect>(),
                _ => keys_of::<CellTable>(),
            };
            let is_lone_table = value.get_ref().is_table() && LISTS_OF_TABLES.contains(&&*name);
            ensure!(
                !is_lone_table,
                "{}: there can be several, so write `[[{name}]]`",
                self.at(span)
            );
            if let DeValue::Array(items) = value.get_mut() {
                for item in items.iter_mut() {
                    if let DeValue::Table(item) = item.get_mut() {
                        self.check_keys(item, inner)?;
                    }
                }
            }
            let is_repeat =
                table.insert(Spanned::new(span.clone(), name.clone().into()), value).is_some();
            ensure!(!is_repeat, "{}: `{name}` is given twice", self.at(span));
        }
        Ok(())
    }

    fn part<T: DeserializeOwned>(&self, table: &Spanned<DeTable>) -> Result<T> {
        T::deserialize(toml::de::Deserializer::from(table.clone()))
            .map_err(|error| self.fault(&error))
    }

    fn fault(&self, error: &toml::de::Error) -> anyhow::Error {
        let span = error.span().unwrap_or_default();
        let start = self
            .text
            .get(..span.start)
            .and_then(|before| before.rfind('\n'))
            .map_or(0, |at| at + 1);
        let line: String =
            self.text[start..].lines().next().unwrap_or_default().chars().take(100).collect();
        anyhow!("{}: {}\n    {}", self.at(span), error.message(), line.trim())
    }
}

impl MatrixFile {
    pub fn parse(source: &Source) -> Result<MatrixFile> {
        let matrix = source.part(&source.table(keys_of::<MatrixFile>())?)?;
        Ok(MatrixFile { source: source.clone(), ..matrix })
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Config> {
        let source = Source::read(path)?;
        let keys = [
            keys_of::<GeneralOptions>(),
            keys_of::<WorkloadOptions>(),
            keys_of::<MatrixFile>(),
            keys_of::<Lists>(),
        ];
        let table = source.table(&keys.concat())?;
        let directory = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let mut config = Config {
            general: source.part(&table)?,
            defaults: source.part(&table)?,
            matrix: MatrixFile { source: source.clone(), ..source.part(&table)? },
            lists: source.part(&table)?,
            directory: Some(directory.clone()),
        };
        let anchor =
            |path: &mut Option<PathBuf>| *path = path.take().map(|path| directory.join(path));
        anchor(&mut config.general.out);
        for workload in config.lists.workload.iter_mut().chain([&mut config.defaults]) {
            let is_blank = workload.name.as_ref().is_some_and(|name| name.trim().is_empty());
            ensure!(!is_blank, "{}: a workload's name is empty", source.name);
            anchor(&mut workload.stdin);
            anchor(&mut workload.cwd);
        }
        for accept in &config.lists.accept {
            ensure!(
                !accept.reason.trim().is_empty(),
                "{}: each [[accept]] needs a reason",
                source.name
            );
            let is_narrow = accept.kind.is_some()
                || accept.workload.is_some()
                || accept.cell.is_some()
                || !accept.cause.is_empty();
            ensure!(
                is_narrow,
                "{}: each [[accept]] needs a kind, workload, cell or cause",
                source.name
            );
        }
        Ok(config)
    }
}

/// The keys that serde knows for the structure `T`.
fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Probe<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: de::Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("only the keys are wanted"))
        }

        fn deserialize_struct<V: de::Visitor<'de>>(
            self,
            _: &str,
            keys: &'static [&str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &[&str] = &[];
    let _ = T::deserialize(Probe(&mut keys));
    keys
}
