//! The `shulin` command, as a library so that the Python package can install it too.

mod allocator;
mod args;
mod commands;
mod failure;
mod output;
mod session;

use std::ffi::OsString;

use clap::Parser;
use shulin_report::text::printable;

pub use crate::allocator::Allocator;
use crate::args::{Cli, Command};
use crate::session::Session;

/// Runs the command, whose name is the first argument, and returns its exit status: 0, 1 for bad
/// data, or 2 for bad usage. It takes over Ctrl-C for the whole process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    allocator::take_over_failures();
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            // The message quotes the argument at fault, which may be a file's name.
            let shown = arguments.iter().map(|word| printable(&word.to_string_lossy()));
            let _ = Cli::try_parse_from(shown).err().as_ref().unwrap_or(&usage).print();
            return usage.exit_code() as u8;
        }
    };
    let session = Session::new(cli.threads, cli.json, &arguments);
    let outcome = match cli.command {
        Command::Train(args) => commands::train(*args, &session),
        Command::Tree(args) => commands::tree(*args, &session),
        Command::Predict(args) => commands::predict(args, &session),
        Command::Evaluate(args) => commands::evaluate(args, &session),
        Command::Curves(args) => commands::curves(args, &session),
        Command::Neighbours(args) => commands::neighbours(args, &session),
        Command::Importance(args) => commands::importance(args, &session),
        Command::Proximity(args) => commands::proximity(args, &session),
        Command::Explain(args) => commands::explain(args, &session),
        Command::Effects(args) => commands::effects(args, &session),
        Command::Impute(args) => commands::impute(args, &session),
        Command::Schema(args) => commands::schema(args, &session),
        Command::Report(args) => commands::report(args, &session),
        Command::Completions { shell } => commands::completions(shell, &session),
        Command::Man { output } => commands::man(output, &session),
        Command::Show(args) => commands::show(&args, &session),
        Command::Export(args) => commands::export(&args, &session),
    };
    outcome.map_or_else(failure::Failure::report, |()| 0)
}
