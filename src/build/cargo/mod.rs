//! Builds cells with cargo. `docs/architecture.md` explains the arrangement.

mod artifact;
mod builder;
mod invocation;
mod link;
mod project;
mod reuse;
mod screening;
mod seed;
mod sources;
mod toolchain;
mod tree;
mod unit;
mod wrapper;

pub use builder::CargoBuilder;
pub use invocation::CargoOptions;
pub use project::Project;
pub use toolchain::Toolchain;

/// Stands in for rustc or the linker if this process was started as one, and gives the exit code.
pub fn serve() -> Option<anyhow::Result<i32>> {
    link::serve().or_else(wrapper::serve)
}
