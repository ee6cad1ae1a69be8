//! What was sampled in one build: the input of an explanation.

use super::Instruction;
use crate::model::{Location, Seconds};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Debug, Default)]
pub struct Profile {
    pub samples: Vec<Sample>,
    /// System time that could not be traced to any function.
    pub kernel: Seconds,
}

impl Profile {
    pub fn time(&self) -> Seconds {
        Seconds(self.samples.iter().map(|sample| sample.time.0).sum::<f64>() + self.kernel.0)
    }
}

/// All the samples that have one stack.
#[derive(Debug)]
pub struct Sample {
    /// Innermost first, and never empty. Frames of run-time libraries are left out.
    pub stack: Vec<Rc<Site>>,
    /// What ran on behalf of the innermost site, if not its own instruction.
    pub charge: Option<Charge>,
    pub count: u32,
    /// For each run.
    pub time: Seconds,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Charge {
    pub name: String,
    pub library: String,
}

/// The module name for the timed binary. Its file name differs between cells, and this must not.
pub const EXECUTABLE: &str = "executable";
/// The module name for system time.
pub const KERNEL: &str = "kernel";

impl Charge {
    pub fn page_faults() -> Charge {
        Charge { name: "page faults".into(), library: KERNEL.into() }
    }
}

/// An address in a function.
#[derive(Debug)]
pub struct Site {
    pub function: Rc<Function>,
    pub address: u64,
    /// Inlined functions, innermost first, then the function itself. Empty without debug info.
    pub frames: Vec<Frame>,
}

impl Site {
    pub fn inlined(&self) -> &[Frame] {
        self.frames.split_last().map_or(&[], |(_, inlined)| inlined)
    }
}

/// A function that has machine code of its own.
#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// The executable or shared library.
    pub module: String,
    /// Tells apart the files of one build.
    pub image: usize,
    /// Empty where there is no code to read.
    pub addresses: Range<u64>,
    /// Where its source begins.
    pub start: Option<Frame>,
}

impl Function {
    /// Functions without a symbol cannot be paired across builds, so a module's all count as one.
    pub fn stand_in_name(module: &str) -> String {
        format!("[{module}]")
    }

    pub fn is_nameless(&self) -> bool {
        self.name == Function::stand_in_name(&self.module)
    }
}

/// A line in a function of the source, inlined or not.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Qualified only if the debug info says so: line tables alone do not.
    pub name: Rc<str>,
    /// The name without path or generic arguments, which is the same in every build.
    pub stem: Rc<str>,
    pub file: Rc<SourceFile>,
    /// Zero for code that belongs to no one line.
    pub line: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub path: PathBuf,
    /// What the user is shown; never absolute.
    pub short: Rc<str>,
    pub origin: Origin,
    pub package: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Project,
    Dependency,
    /// The language's standard library, or system headers.
    Standard,
}

/// A function of the source, as it can be recognised in any build: file and stem.
pub type SourceFunction = (Rc<str>, Rc<str>);
/// File and line.
pub type SourceLine = (Rc<str>, u32);

impl Frame {
    pub fn source_function(&self) -> SourceFunction {
        (self.file.short.clone(), self.stem.clone())
    }

    pub fn source_line(&self) -> SourceLine {
        (self.file.short.clone(), self.line)
    }

    pub fn is_standard(&self) -> bool {
        self.file.origin == Origin::Standard
    }

    pub fn is_closure(&self) -> bool {
        self.stem.starts_with('{')
    }

    pub fn location(&self) -> Location {
        let in_project = self.file.origin == Origin::Project;
        Location { file: self.file.short.to_string(), line: self.line, in_project }
    }
}

/// Of frames given innermost first, the one that tells the user most: their own code if any.
pub fn telling_frame<'a>(frames: impl IntoIterator<Item = &'a Frame>) -> Option<&'a Frame> {
    frames.into_iter().filter(|frame| frame.line != 0).min_by_key(|frame| frame.is_standard())
}

/// The files of one build. They are read on demand, as few functions are ever looked at.
pub trait Code {
    fn instructions(&self, function: &Function) -> Vec<Instruction>;
    fn frames(&self, function: &Function, address: u64) -> Vec<Frame>;
    /// A function by name, whether it was sampled or not.
    fn find(&self, name: &str) -> Option<Rc<Function>>;
    /// Whether the program's own code has debug info, without which inlining is invisible.
    fn has_lines(&self) -> bool;
    fn source_text(&self, file: &SourceFile, line: u32) -> Option<String>;
}

#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub profile: &'a Profile,
    pub code: &'a dyn Code,
}
