//! The `shulin` command.

fn main() -> std::process::ExitCode {
    shulin_cli::run(std::env::args_os()).into()
}
