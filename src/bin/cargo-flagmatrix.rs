//! The same program under the name that `cargo flagmatrix` looks for.

fn main() -> std::process::ExitCode {
    flagmatrix::cli::main()
}
