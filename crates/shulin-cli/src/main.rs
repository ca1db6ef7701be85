//! The `shulin` command.

#[global_allocator]
static ALLOCATOR: shulin_cli::Allocator = shulin_cli::Allocator;

fn main() -> std::process::ExitCode {
    shulin_cli::run(std::env::args_os()).into()
}
