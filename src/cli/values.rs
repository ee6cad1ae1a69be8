//! Option values, read the same way from the command line and from `flagmatrix.toml`.

use crate::model::setting::toml_text;
use crate::model::{Kind, Shard, did_you_mean};
use anyhow::{Context, Error, Result, ensure};
use serde::{Deserialize, Deserializer, de};
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

/// A length of time such as `90s` or `1m 30s`. A bare number is seconds.
#[derive(Debug, Clone, Copy)]
pub struct Span(pub Duration);

#[derive(Debug, Clone, Copy)]
pub struct Percent(pub f64);

/// A kind of finding, or `none`.
#[derive(Debug, Clone, Copy)]
pub struct FailOn(pub Option<Kind>);

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Span> {
        let duration = match text.trim().parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text.trim()).ok(),
        };
        let sound = Duration::from_micros(1)..Duration::from_secs(365 * 24 * 3600);
        let duration = duration.filter(|duration| sound.contains(duration));
        duration
            .map(Span)
            .with_context(|| format!("`{text}` is not a length of time such as `30s` or `5m`"))
    }
}

impl FromStr for Percent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Percent> {
        let percent = text.trim().trim_end_matches('%').trim().parse().ok();
        let percent = percent.filter(|percent| (0.5..=100_000.0).contains(percent));
        percent.map(Percent).with_context(|| {
            format!("`{text}` is not a percentage from 0.5 up. For 10%, write `10`")
        })
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Kind> {
        let (word, kinds) = (text.trim(), <Kind as clap::ValueEnum>::value_variants());
        let kind = kinds.iter().find(|kind| kind.name().eq_ignore_ascii_case(word));
        kind.copied().with_context(|| {
            let names = kinds.iter().map(|kind| kind.name());
            format!("`{word}` is no kind of finding.{}", did_you_mean(word, names))
        })
    }
}

impl FromStr for FailOn {
    type Err = Error;

    fn from_str(text: &str) -> Result<FailOn> {
        let is_kind = !text.trim().eq_ignore_ascii_case("none");
        is_kind.then(|| text.parse()).transpose().map(FailOn)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard> {
        let numbers = text
            .split_once('/')
            .and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        let (index, count) = numbers.context("a shard is K/N, such as `2/3`")?;
        ensure!((1..=count).contains(&index), "shards are numbered from 1 to {count}");
        Ok(Shard { index, count })
    }
}

impl FromStr for Variable {
    type Err = Error;

    /// A bare name passes the variable on, which keeps its value out of commands and reports.
    fn from_str(text: &str) -> Result<Variable> {
        let (name, value) = match text.split_once('=') {
            Some((name, value)) => (name, value.to_owned()),
            None => (
                text,
                std::env::var(text).with_context(|| format!("write `{text}=VALUE`, or set it"))?,
            ),
        };
        ensure!(!name.is_empty(), "write a variable as NAME=VALUE");
        Ok(Variable { name: name.into(), value })
    }
}

/// Reads a TOML string, number or boolean as the command line would.
pub fn typed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    source: D,
) -> Result<Option<T>, D::Error> {
    toml_text(&toml::Value::deserialize(source)?).parse().map(Some).map_err(de::Error::custom)
}

/// The same for a list, where one value may stand for a list of one.
pub fn typed_list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    source: D,
) -> Result<Vec<T>, D::Error> {
    let value = toml::Value::deserialize(source)?;
    if value.is_table() {
        return Err(de::Error::custom("expected a value or a list, not a table"));
    }
    texts(&value).iter().map(|text| text.parse().map_err(de::Error::custom)).collect()
}

pub fn texts(value: &toml::Value) -> Vec<String> {
    value
        .as_array()
        .map_or_else(|| vec![toml_text(value)], |list| list.iter().map(toml_text).collect())
}

/// A list of arguments, or one string to be split as a shell would.
pub fn words<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    match toml::Value::deserialize(source)? {
        toml::Value::String(text) => {
            shlex::split(&text).ok_or(de::Error::custom("a quote is not closed"))
        }
        list => Ok(texts(&list)),
    }
}

pub fn variables<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Variable>, D::Error> {
    match toml::Value::deserialize(source)? {
        toml::Value::Table(table) => Ok(table
            .into_iter()
            .map(|(name, value)| Variable { name, value: toml_text(&value) })
            .collect()),
        list => texts(&list).iter().map(|text| text.parse().map_err(de::Error::custom)).collect(),
    }
}

/// A boolean, which may be written `"on"` or `"yes"` as in a setting.
pub fn switch<'de, D: Deserializer<'de>>(source: D) -> Result<bool, D::Error> {
    let text = toml_text(&toml::Value::deserialize(source)?);
    let value = crate::model::Key::Rpath.value(&text);
    value.map(|value| value == "true").map_err(|_| de::Error::custom("expected true or false"))
}
