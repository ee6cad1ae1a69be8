fn main() -> std::process::ExitCode {
    flagmatrix::cli::main()
}
