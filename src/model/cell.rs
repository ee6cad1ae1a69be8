//! A cell: one configuration to build, and how it is written.

use super::{Key, Settings};
use anyhow::{Context, Result, bail};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cell {
    Cargo(CargoCell),
    Command(CommandCell),
}

/// A Cargo profile with settings laid over it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CargoCell {
    pub profile: String,
    pub settings: Settings,
}

/// A named list of flags for the user's own build command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CommandCell {
    pub name: String,
    pub flags: Vec<Flag>,
    /// Absent where there is nothing to build, as for a script.
    pub build: Option<String>,
    /// Absent where the built file is run as it is.
    pub run: Option<String>,
}

/// One flag: a word, or an option and its argument as in `-D NAME`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Flag(pub Vec<String>);

/// Options of gcc, clang and rustc whose argument may be the next word.
const TAKES_ARGUMENT: &str = "-D -U -I -L -l -x -C -Z -B -T -z -include -imacros -isystem -iquote \
    -idirafter -isysroot --sysroot --param -mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor \
    -target -arch -framework --cfg --edition";

impl CargoCell {
    /// Reads `dev`, `release,lto=fat` or `lto=fat`, which lies over `baseline`.
    pub fn parse(text: &str, baseline: &str) -> Result<CargoCell> {
        let mut cell = CargoCell::bare(baseline);
        let parts: Vec<_> = text.split(',').map(str::trim).filter(|p| !p.is_empty()).collect();
        if parts.is_empty() {
            bail!("a cell can't be empty. Write it as `dev`, `lto=fat` or `release,lto=fat`.");
        }
        for (position, part) in parts.into_iter().enumerate() {
            match part.split_once('=') {
                Some((key, value)) => {
                    let key = Key::parse(key)?;
                    if value.trim() == super::setting::UNSET {
                        continue;
                    }
                    let value = key.value(value)?;
                    if cell.settings.insert(key.clone(), value.clone()).is_some_and(|v| v != value)
                    {
                        bail!("the cell `{text}` gives `{key}` two values");
                    }
                }
                None if position == 0 && part == "debug" => cell.profile = "dev".into(),
                None if position == 0 => cell.profile = part.into(),
                None => bail!(
                    "`{part}` in the cell `{text}` is not KEY=VALUE. \
                     For several values of one key, use `--axis KEY=V1,V2`."
                ),
            }
        }
        Ok(cell)
    }

    pub fn bare(profile: &str) -> CargoCell {
        CargoCell { profile: profile.into(), settings: Settings::new() }
    }
}

impl CommandCell {
    /// Reads `NAME:FLAGS`, with the flags quoted as in a shell.
    pub fn parse(text: &str) -> Result<CommandCell> {
        let (name, flags) = text.split_once(':').unwrap_or((text, ""));
        let name = name.trim();
        if name.is_empty() || name.starts_with('-') || name.contains(char::is_whitespace) {
            bail!("with a build command a cell is NAME:FLAGS, such as `release:-O2`, not `{text}`");
        }
        Ok(CommandCell { name: name.into(), flags: Flag::list(flags)?, ..Default::default() })
    }

    /// Whether one of its commands has `{name}` in it.
    pub fn has_placeholder(&self, name: &str) -> bool {
        self.build.iter().chain(&self.run).any(|command| command.contains(&format!("{{{name}}}")))
    }

    /// The name and value of a flag `NAME=VALUE` that fills in `{NAME}` instead of `{flags}`.
    pub fn variable<'a>(&self, flag: &'a Flag) -> Option<(&'a str, &'a str)> {
        flag.0[0].split_once('=').filter(|(name, _)| self.has_placeholder(name))
    }

    pub fn flag_text(&self) -> String {
        self.flags.iter().map(Flag::to_string).collect::<Vec<_>>().join(" ")
    }
}

impl Flag {
    pub fn list(text: &str) -> Result<Vec<Flag>> {
        let words = shlex::split(text).with_context(|| format!("unclosed quote in `{text}`"))?;
        let mut words = words.into_iter();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let takes_argument = TAKES_ARGUMENT.split_whitespace().any(|option| option == word);
            let argument = if takes_argument { words.next() } else { None };
            flags.push(Flag([word].into_iter().chain(argument).collect()));
        }
        Ok(flags)
    }
}

/// `word` as one argument of a shell command, without quotes where it needs none.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_=+,./:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn shell_words<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shell_words(&self.0))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cell::Cargo(cell) => {
                f.write_str(&cell.profile)?;
                cell.settings.iter().try_for_each(|(key, value)| write!(f, ",{key}={value}"))
            }
            Cell::Command(cell) if cell.flags.is_empty() => f.write_str(&cell.name),
            Cell::Command(cell) => write!(f, "{}:{}", cell.name, cell.flag_text()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_cargo_cell_is_printed_in_one_order_and_spelling() {
        let cell = CargoCell::parse(" lto=true, opt_level = 2", "release").unwrap();
        assert_eq!(Cell::Cargo(cell).to_string(), "release,opt-level=2,lto=fat");
        assert!(CargoCell::parse("lto=thin,fat", "release").is_err());
        assert!(CargoCell::parse("lto=thin,lto=fat", "release").is_err());
    }

    #[test]
    fn an_option_and_its_argument_are_one_flag() {
        let cell = CommandCell::parse("r:-O2 -D NAME -I 'my dir'").unwrap();
        let flags: Vec<_> = cell.flags.iter().map(Flag::to_string).collect();
        assert_eq!(flags, ["-O2", "-D NAME", "-I 'my dir'"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_printed_cargo_cell_reads_back(
            text in "(dev,|dist,)?((opt.level|lto|panic|debug|package.a.opt-level|x)=(2|s|on|fat|abort),?){0,3}"
        ) {
            if let Ok(cell) = CargoCell::parse(&text, "release") {
                let printed = Cell::Cargo(cell.clone()).to_string();
                prop_assert_eq!(CargoCell::parse(&printed, "other").unwrap(), cell);
            }
        }

        #[test]
        fn a_printed_command_cell_reads_back(words in prop::collection::vec("[ -~é]{0,8}", 0..6)) {
            let cell = CommandCell::parse(&format!("name:{}", shell_words(&words))).unwrap();
            let read: Vec<_> = cell.flags.iter().flat_map(|flag| flag.0.clone()).collect();
            prop_assert_eq!(read, words);
            let printed = Cell::Command(cell.clone()).to_string();
            prop_assert_eq!(CommandCell::parse(&printed).unwrap(), cell);
        }
    }
}
